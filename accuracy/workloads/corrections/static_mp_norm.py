"""Keep the split gradients of every mp rank in the static `ShardingOptimizer`'s global norm.

So that replicated gradients count once, ranks after the first drop each gradient that is not marked
`is_distributed`. Only the parameters carry that mark, so those ranks drop everything.
"""

from typing import Any

from paddle.distributed.fleet.meta_optimizers.sharding.gradient_clip_helper import GradientClipHelper
from paddle.nn import ClipGradByGlobalNorm

from accuracy.workloads.patching import expect_in_source

EFFECT = "every mp rank adds its split gradients to the global norm"


def install() -> None:
    expect_in_source(GradientClipHelper.sync_global_norm, "is_distributed")
    stock = ClipGradByGlobalNorm._static_clip

    def mark_and_clip(clip: Any, pairs: Any) -> Any:
        for parameter, gradient in pairs:
            gradient.is_distributed = parameter.is_distributed
        return stock(clip, pairs)

    ClipGradByGlobalNorm._static_clip = mark_and_clip
