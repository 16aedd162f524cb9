"""Count a weight that pipeline stages share once in the global norm.

Paddle means to mark the later copies, but looks for a variable's name in a list of attribute names. Sharding v2
would lose the mark again, since its slices take over only some attributes of their parameters.
"""

from typing import Any

from paddle.distributed.fleet.meta_optimizers.dygraph_optimizer import dygraph_sharding_optimizer
from paddle.distributed.fleet.meta_optimizers.dygraph_optimizer.hybrid_parallel_optimizer import HybridParallelClipGrad
from paddle.distributed.fleet.meta_parallel import PipelineLayer

from accuracy.workloads.patching import expect_in_source

EFFECT = "the tied embedding counts once in the global norm"


def install() -> None:
    stock = PipelineLayer._synchronize_shared_weights
    expect_in_source(stock, "self.shared_comm", "weight_attr")
    expect_in_source(HybridParallelClipGrad._dygraph_clip, "is_firstly_shared")

    def synchronize_and_mark(layer: Any) -> None:
        stock(layer)
        for shared in layer.shared_comm.values():
            for attribute in shared["weight_attr"]:
                getattr(shared["layer"], attribute).is_firstly_shared = layer.global_rank == min(shared["ranks"])

    sharding_v2 = dygraph_sharding_optimizer.DygraphShardingOptimizerV2
    stock_slice = sharding_v2._create_slice_param

    def slice_with_mark(optimizer: Any, parameter: Any) -> Any:
        piece = stock_slice(optimizer, parameter)
        piece.is_firstly_shared = getattr(parameter, "is_firstly_shared", True)
        return piece

    PipelineLayer._synchronize_shared_weights = synchronize_and_mark
    sharding_v2._create_slice_param = slice_with_mark
