"""Pass Qwen2-MoE's `norm_topk_prob` to its gate. The block keeps the setting to itself, and never reads it."""

from typing import Any

from paddlenlp.transformers.qwen2_moe.modeling import Qwen2MoeSparseMoEBlock

from accuracy.workloads.patching import expect_in_source

EFFECT = "Qwen2-MoE's gate follows `norm_topk_prob`"


def install() -> None:
    stock = Qwen2MoeSparseMoEBlock.__init__
    expect_in_source(stock, "self.norm_topk_prob")

    def tell_the_gate(block: Any, config: Any) -> None:
        stock(block, config)
        block.gate.norm_topk_prob = block.norm_topk_prob

    Qwen2MoeSparseMoEBlock.__init__ = tell_the_gate
