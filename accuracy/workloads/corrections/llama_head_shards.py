"""Tell Paddle's sharded checkpoint that Llama's output layer is split over the tp ranks.

Paddle asks each layer for its `sharded_state_dict`. `LlamaLMHead` has none of its own, so its halves are taken
for replicas, and only one of them is saved.
"""

from typing import Any

from paddle.distributed.flex_checkpoint.dcp.sharded_weight import build_sharded_state_dict
from paddlenlp.transformers.llama.modeling import LlamaLMHead

from accuracy.workloads.patching import expect_in_source

EFFECT = "a checkpoint holds every tp rank's part of Llama's output layer"


def install() -> None:
    expect_in_source(LlamaLMHead, "self.weight.is_distributed", "self.weight.split_axis")

    def sharded_state_dict(head: Any, structured_name_prefix: str = "") -> Any:
        axes = {"weight": head.weight.split_axis} if head.weight.is_distributed else {}
        return build_sharded_state_dict(head.state_dict(), axes, structured_name_prefix)

    LlamaLMHead.sharded_state_dict = sharded_state_dict
