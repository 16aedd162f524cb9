"""Data parallel in which each rank holds some of the experts, and an all-to-all takes each token to its own."""

from typing import Any

from paddle.distributed import fleet

from accuracy.workloads import device
from accuracy.workloads.cpu import all_to_all
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.dygraph_fleet import init_fleet
from accuracy.workloads.modes.gathering import add_others
from accuracy.workloads.weights import Weights


def build(flags: Flags, family: Family, weights: Weights) -> "ExpertParallelTrainer":
    form_expert_groups(flags)
    trainer = ExpertParallelTrainer(family, family.build(), weights)
    # Paddle's reduction passes over the experts, which PaddleNLP marks `no_sync`.
    trainer.model = fleet.distributed_model(trainer.model)
    return trainer


def form_expert_groups(flags: Flags) -> None:
    """From here on, PaddleNLP deals the experts of each new model out over fleet's dp group."""
    init_fleet(flags)
    if device.on_cpu():
        all_to_all.install()


class ExpertParallelTrainer(DygraphTrainer):
    def is_copy(self, tensor: Any) -> bool:
        return super().is_copy(tensor) and not getattr(tensor, "expert", False)

    def weights(self) -> Weights:
        return add_others(super().weights())
