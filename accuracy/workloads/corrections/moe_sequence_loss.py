"""Count each expert's tokens in DeepSeek's auxiliary loss of a sequence.

The gate assigns 1 for each token where it should add 1. Every expert in use then counts as one token, and the
loss is a constant that balances nothing.
"""

from functools import partialmethod
from typing import Any
from unittest import mock

import paddle
from paddlenlp.transformers.moe_gate import MoEGateMixin

from accuracy.workloads.patching import expect_in_source

EFFECT = "the auxiliary loss of a sequence counts each expert's tokens"


def install() -> None:
    stock = MoEGateMixin._cal_seq_aux_loss
    expect_in_source(stock, ".put_along_axis_(")
    adding = partialmethod(paddle.Tensor.put_along_axis_, reduce="add")

    def with_counts(gate: Any, *args: Any) -> Any:
        with mock.patch.object(paddle.Tensor, "put_along_axis_", adding):
            return stock(gate, *args)

    MoEGateMixin._cal_seq_aux_loss = with_counts
