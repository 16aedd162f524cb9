"""Dynamic semi-automatic parallel: dp, sharding and mp on distributed tensors. Each rank gets the batch's loss."""

from typing import Any

import numpy as np
import paddle.distributed as dist

from accuracy.workloads import amp, device
from accuracy.workloads.cpu import dynamic_reshard, sharded_checkpoint
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.gathering import whole_array
from accuracy.workloads.modes.placement import Placement
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.weights import Weights


def build(flags: Flags, family: Family, weights: Weights) -> "DygraphAutoTrainer":
    if device.on_cpu():
        dynamic_reshard.install()
        sharded_checkpoint.install()
    trainer = DygraphAutoTrainer(family, family.build(), weights)
    if flags.mode.shards_state:
        trainer.optimizer = trainer.placement.shard(trainer.optimizer)
    if trainer.scaler:
        trainer.scaler = dist.shard_scaler(trainer.scaler)
        # `unscale_` would go round the method that was just replaced, to one that refuses distributed tensors.
        trainer.scaler.unscale_ = trainer.scaler._unscale
    return trainer


class DygraphAutoTrainer(DygraphTrainer):
    def load(self, weights: Weights) -> dict[str, Any]:
        self.placement = Placement(self.family)
        return self.placement.load(self.model, weights)

    def is_copy(self, tensor: Any) -> bool:
        return False  # Each rank takes its part from its own whole weights.

    def backward(self, batch: Batch) -> tuple[float, Batch]:
        # Each micro-batch has rows of every data shard, and Paddle gives a rank those of its own.
        rows = np.arange(len(batch.inputs)).reshape(self.flags.mode.data_shards, self.flags.micro_batches, -1)
        total, fed = 0.0, []
        for numbers in rows.swapaxes(0, 1):
            micro = batch.rows(numbers.ravel())
            inputs, labels, own = self.placement.feed(micro)
            with amp.autocast(self.flags.recipe):
                loss = self.model(input_ids=inputs, labels=labels)[0]
            self.backward_from(loss * (micro.tokens / batch.tokens))
            total += float(whole_array(loss)) * micro.tokens
            fed.append(own)
        inputs, labels = np.concatenate([own.inputs for own in fed]), np.concatenate([own.labels for own in fed])
        return total / batch.tokens, Batch(inputs, labels)

    def weights(self) -> Weights:
        return {name: whole_array(parameter) for name, parameter in self.parameters.items()}

    def facts(self) -> Facts:
        return super().facts() | self.placement.facts()

    def sharded_state(self) -> dict[str, Any]:
        """A distributed tensor knows its own place in the whole."""
        moments = {name: value for name, value in self.optimizer.state_dict().items() if name != "LR_Scheduler"}
        return {**self.model.state_dict(), **moments}
