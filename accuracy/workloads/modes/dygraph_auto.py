"""Dynamic semi-automatic parallel: dp or mp on distributed tensors. Every rank gets the whole batch's loss."""

from typing import Any

import paddle.distributed as dist

from accuracy.workloads import amp, gpt
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.placement import Placement
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.weights import Weights


def build(flags: Flags, weights: Weights) -> "DygraphAutoTrainer":
    trainer = DygraphAutoTrainer(flags, gpt.build_model(flags), weights)
    trainer.scaler = trainer.scaler and dist.shard_scaler(trainer.scaler)
    return trainer


class DygraphAutoTrainer(DygraphTrainer):
    def load(self, weights: Weights) -> dict[str, Any]:
        self._placement = Placement(self.flags.mode)
        return self._placement.load(self.model, weights)

    def backward(self, batch: Batch) -> tuple[float, Batch]:
        inputs, labels, fed = self._placement.feed(batch)
        with amp.autocast(self.flags.recipe.use_amp):
            loss = self.model(input_ids=inputs, labels=labels)[0]
        self.backward_from(loss)
        return float(dist.reshard(loss, self._placement.mesh, [dist.Replicate()])._local_value()), fed

    def facts(self) -> Facts:
        return super().facts() | self._placement.facts()
