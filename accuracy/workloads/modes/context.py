"""Each sequence split over ranks. Segment parallel exchanges heads for positions; a ring passes keys round."""

import importlib.util
from typing import Any

import paddle
from paddlenlp.transformers import segment_parallel_utils
from paddlenlp.transformers.context_parallel_utils import split_inputs_sequence_dim_load_balance
from paddlenlp.transformers.segment_parallel_utils import split_inputs_sequence_dim

from accuracy.workloads import device, log
from accuracy.workloads.cpu import all_to_all, mailbox, ring_attention
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph_fleet import FleetTrainer, init_fleet
from accuracy.workloads.patching import Overlay
from accuracy.workloads.weights import Weights


def build(flags: Flags, family: Family, weights: Weights) -> "ContextTrainer":
    parallel = init_fleet(flags)
    if flags.mode.ring_attention:
        parallel |= {"context_parallel_degree": flags.mode.sep_degree, "use_flash_attention": True}
        _prepare_ring(flags)
    else:
        parallel |= {"sep_parallel_degree": flags.mode.sep_degree}
        # A buffer that the exchange fails to fill then holds zeros, so that such a run repeats on any device.
        segment_parallel_utils.paddle = Overlay(paddle, empty_like=paddle.zeros_like)
        if device.on_cpu():
            all_to_all.install()
    return ContextTrainer(family, family.build(**parallel), weights)


def _prepare_ring(flags: Flags) -> None:
    """Flash attention has kernels only for 16 bits on a GPU, and its backward pass is in a package built by hand."""
    recipe = flags.recipe
    if device.on_cpu():
        mailbox.install()
    if device.on_cpu() or not recipe.use_amp or recipe.amp_level == "O0":
        ring_attention.install()
    elif importlib.util.find_spec("paddlenlp_ops") is None:
        ring_attention.install_backward()
        log.values("fact", {"emulated": "the backward pass of flash attention, because paddlenlp_ops is missing"})


class ContextTrainer(FleetTrainer):
    def forward(self, micro_batch: Batch) -> Any:
        """The model's criterion gathers the positions again, so every rank gets the loss of whole rows."""
        split = split_inputs_sequence_dim_load_balance if self.flags.mode.ring_attention else split_inputs_sequence_dim
        own = split({name: paddle.to_tensor(getattr(micro_batch, name)) for name in ("inputs", "labels")})
        return super().forward(Batch(own["inputs"].numpy(), own["labels"].numpy()))
