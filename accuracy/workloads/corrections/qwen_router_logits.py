"""Let Qwen2-MoE train with its load-balancing loss.

Where the model expects each block's router logits, the block returns a scalar loss, which the model cannot use.
"""

from typing import Any

import paddle
from paddlenlp.transformers.qwen2_moe.modeling import Qwen2MoeSparseMoEBlock

from accuracy.workloads.patching import expect_in_source

EFFECT = "Qwen2-MoE's load-balancing loss gets the router's logits"


def install() -> None:
    stock = Qwen2MoeSparseMoEBlock.forward
    expect_in_source(stock, ", l_aux\n")

    def with_logits(block: Any, hidden: Any) -> tuple[Any, Any]:
        output, _ = stock(block, hidden)
        return output, paddle.matmul(hidden, block.gate.weight).flatten(stop_axis=1)

    Qwen2MoeSparseMoEBlock.forward = with_logits
