"""Keep weight decay on the parameters that sharding stage 3 slices.

Stage 3 hands AdamW each slice under the name `slice@<parameter>`. An `apply_decay_param_fun` that
knows the model's names does not know that one, so the slices do not decay.
"""

from typing import Any

from paddle.distributed.fleet.meta_parallel.sharding import group_sharded_stage3
from paddle.optimizer import AdamW

from accuracy.workloads.patching import expect_in_source

EFFECT = "sliced parameters keep their weight decay"
PREFIX = "slice@"


def install() -> None:
    expect_in_source(group_sharded_stage3, f'"{PREFIX}" + param.name')
    stock = AdamW.__init__

    def with_model_names(optimizer: Any, *args: Any, apply_decay_param_fun: Any = None, **kwargs: Any) -> None:
        decays = apply_decay_param_fun and (lambda name: apply_decay_param_fun(name.removeprefix(PREFIX)))
        stock(optimizer, *args, apply_decay_param_fun=decays, **kwargs)

    AdamW.__init__ = with_model_names
