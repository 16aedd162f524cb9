"""Clear the padding of sharding v2's gradient buffers too.

The clip multiplies whole slices, padding included. After an overflow its factor is NaN, and `clear_grad` clears only
the gradients themselves. The loss scaler does not look at the padding either, so the next step makes all weights NaN.
"""

from typing import Any

from paddle.distributed.fleet.meta_optimizers.dygraph_optimizer.dygraph_sharding_optimizer import (
    DygraphShardingOptimizerV2,
)

from accuracy.workloads.patching import expect_in_source

EFFECT = "an overflow leaves no NaN in the padding of sharding v2's buffers"


def install() -> None:
    stock = DygraphShardingOptimizerV2.clear_grad
    expect_in_source(stock, "p.main_grad.zero_()")

    def with_padding(optimizer: Any, set_to_zero: bool = True) -> None:
        stock(optimizer, set_to_zero)
        for buffer in optimizer._comm_buffer_list:
            if buffer.grad_storage is not None:
                buffer.grad_storage.zero_()

    DygraphShardingOptimizerV2.clear_grad = with_padding
