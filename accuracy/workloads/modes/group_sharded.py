"""Dynamic graph with sharding stage 2 (also gradients) or 3 (also parameters), through `group_sharded_parallel`."""

import math

import numpy as np
import paddle

from accuracy.workloads import device
from accuracy.workloads.cpu import sharding_devices
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.gathering import all_gather
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.modes.watching import local_size
from accuracy.workloads.weights import Weights, as_array

LEVELS = {2: "os_g", 3: "p_g_os"}
# Stage 3 leaves whole every parameter up to this size. Its default, 2**20, would cover all of a tiny model.
SEGMENT_SIZE = 256


def build(flags: Flags, family: Family, weights: Weights) -> "GroupShardedTrainer":
    if device.on_cpu():
        sharding_devices.install()
    trainer = GroupShardedTrainer(family, family.build(), weights)
    trainer.model, trainer.optimizer, trainer.scaler = paddle.distributed.sharding.group_sharded_parallel(
        trainer.model, trainer.optimizer, LEVELS[flags.mode.sharding_stage], trainer.scaler, segment_size=SEGMENT_SIZE
    )
    return trainer


class GroupShardedTrainer(DygraphTrainer):
    """Between steps, stage 3 keeps of a parameter only a flat, padded slice: its `fw_storage`."""

    def weights(self) -> Weights:
        sliced = {name: value.fw_storage for name, value in self.parameters.items() if hasattr(value, "fw_storage")}
        weights = {name: as_array(value) for name, value in self.parameters.items() if name not in sliced}
        for name, slices in all_gather({name: as_array(sliced[name]) for name in sliced}).items():
            shape = self.shapes[name]
            weights[name] = np.concatenate(slices)[: math.prod(shape)].reshape(shape)
        return {name: weights[name] for name in self.parameters}

    def facts(self) -> Facts:
        held = (getattr(parameter, "fw_storage", parameter) for parameter in self.parameters.values())
        return super().facts() | {"parameters": sum(map(local_size, held))}
