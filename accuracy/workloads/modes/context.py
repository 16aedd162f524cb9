"""Each sequence split over ranks. Segment parallel exchanges heads for positions; a ring passes keys round."""

from typing import Any

import paddle
from paddlenlp.transformers import segment_parallel_utils
from paddlenlp.transformers.context_parallel_utils import split_inputs_sequence_dim_load_balance
from paddlenlp.transformers.segment_parallel_utils import split_inputs_sequence_dim

from accuracy.workloads import device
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
        if device.on_cpu():
            mailbox.install()
            ring_attention.install()
    else:
        parallel |= {"sep_parallel_degree": flags.mode.sep_degree}
        # A buffer that the exchange fails to fill then holds zeros, so that such a run repeats on any device.
        segment_parallel_utils.paddle = Overlay(paddle, empty_like=paddle.zeros_like)
        if device.on_cpu():
            all_to_all.install()
    return ContextTrainer(family, family.build(**parallel), weights)


class ContextTrainer(FleetTrainer):
    def forward(self, micro_batch: Batch) -> Any:
        """The model's criterion gathers the positions again, so every rank gets the loss of whole rows."""
        split = split_inputs_sequence_dim_load_balance if self.flags.mode.ring_attention else split_inputs_sequence_dim
        own = split({name: paddle.to_tensor(getattr(micro_batch, name)) for name in ("inputs", "labels")})
        return super().forward(Batch(own["inputs"].numpy(), own["labels"].numpy()))
