"""Give split experts the gradients and the clip that they would have on one card.

An expert gets the tokens of all dp ranks, so its gradient is their sum, where every other gradient is their mean.
PaddleNLP's Trainer does not divide it, and lets each rank clip by a norm that lacks the other ranks' experts.
"""

from typing import Any

from paddle.distributed import fleet
from paddle.incubate.distributed.models.moe import ClipGradForMOEByGlobalNorm
from paddle.nn import ClipGradByGlobalNorm
from paddlenlp.transformers.moe_layer import MoELayer

from accuracy.workloads.patching import expect_in_source

EFFECT = "split experts get the mean gradient, and all of them count in the global norm"


def install() -> None:
    stock_marking, stock_clip = MoELayer._post_init, ClipGradByGlobalNorm._dygraph_clip
    expect_in_source(stock_marking, "p.expert =")

    def mark_and_average(layer: Any) -> None:
        stock_marking(layer)
        for parameter in filter(_is_split_expert, layer.parameters()):
            parameter.register_hook(lambda gradient: gradient / layer.expert_parallel_degree)

    def clip_with_all_experts(clip: Any, pairs: Any) -> Any:
        if not any(_is_split_expert(parameter) for parameter, _ in pairs):
            return stock_clip(clip, pairs)
        group = fleet.get_hybrid_communicate_group().get_data_parallel_group()
        return ClipGradForMOEByGlobalNorm(clip.clip_norm, _is_split_expert, group)(pairs)

    MoELayer._post_init = mark_and_average
    ClipGradByGlobalNorm._dygraph_clip = clip_with_all_experts


def _is_split_expert(parameter: Any) -> bool:
    return bool(getattr(parameter, "expert", False))
