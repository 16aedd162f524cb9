"""Let sharding stage 2 divide each gradient by the number of ranks once.

It divides float16 gradients as they arrive. At the first gradient of another type it turns to dividing all of them in
the optimizer, also those that it has divided already.
"""

from typing import Any

from paddle.distributed.fleet.meta_parallel.sharding.group_sharded_stage2 import GroupShardedStage2

from accuracy.workloads.patching import expect_in_source

EFFECT = "stage 2 averages each gradient once in a model with weights of two types"


def install() -> None:
    stock = GroupShardedStage2.__init__
    expect_in_source(stock, "self.scale_in_opt = False")

    def scaling_in_the_optimizer(model: Any, *args: Any, **kwargs: Any) -> None:
        stock(model, *args, **kwargs)
        model.scale_in_opt = True

    GroupShardedStage2.__init__ = scaling_in_the_optimizer
