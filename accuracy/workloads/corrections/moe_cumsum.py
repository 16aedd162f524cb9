"""Let PaddleNLP's MoE gate run on Paddle 3.2.2 and later.

There `cumsum` of int32 values gives int64, which the gate then cannot multiply by its int32 mask.
"""

from typing import Any

import paddle
from paddlenlp.transformers import moe_gate

from accuracy.workloads.patching import Overlay, expect_in_source

EFFECT = "`cumsum` keeps the type of the gate's mask"


def install() -> None:
    expect_in_source(moe_gate.PretrainedMoEGate._priority, "paddle.cumsum(")

    def cumsum_in_same_type(values: Any, axis: int) -> Any:
        return paddle.cumsum(values, axis, dtype=values.dtype)

    moe_gate.paddle = Overlay(moe_gate.paddle, cumsum=cumsum_in_same_type)
