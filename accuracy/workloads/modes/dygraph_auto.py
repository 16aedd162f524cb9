"""Dynamic semi-automatic parallel: dp or mp on distributed tensors. Every rank gets the whole batch's loss."""

from typing import Any

import paddle.distributed as dist

from accuracy.workloads import amp
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.placement import Placement
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.weights import Weights


def build(flags: Flags, family: Family, weights: Weights) -> "DygraphAutoTrainer":
    trainer = DygraphAutoTrainer(family, family.build(), weights)
    if trainer.scaler:
        trainer.scaler = dist.shard_scaler(trainer.scaler)
        # `unscale_` would go round the method that was just replaced, to one that refuses distributed tensors.
        trainer.scaler.unscale_ = trainer.scaler._unscale
    return trainer


class DygraphAutoTrainer(DygraphTrainer):
    def load(self, weights: Weights) -> dict[str, Any]:
        self._placement = Placement(self.family)
        return self._placement.load(self.model, weights)

    def is_copy(self, parameter: Any) -> bool:
        return False  # Each rank takes its part from its own whole weights.

    def backward(self, batch: Batch) -> tuple[float, Batch]:
        inputs, labels, fed = self._placement.feed(batch)
        with amp.autocast(self.flags.recipe):
            loss = self.model(input_ids=inputs, labels=labels)[0]
        self.backward_from(loss)
        return float(dist.reshard(loss, self._placement.mesh, [dist.Replicate()])._local_value()), fed

    def facts(self) -> Facts:
        return super().facts() | self._placement.facts()
