"""Dynamic graph with sharding stage 2 (also gradients) or 3 (also parameters), through `group_sharded_parallel`.

`fully_shard` is a second form of stage 3. Beside data or tensor parallel, the groups are fleet's.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.distributed import fleet
from paddle.distributed.fleet.utils.hybrid_parallel_util import broadcast_mp_parameters

from accuracy.workloads import device
from accuracy.workloads.checkpoint import SHARDED_FOLDER
from accuracy.workloads.cpu import sharding_devices
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.dygraph_fleet import init_fleet, position_in_fleet
from accuracy.workloads.modes.gathering import all_gather, join_split
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.modes.watching import local_size
from accuracy.workloads.weights import Weights, as_array

LEVELS = {2: "os_g", 3: "p_g_os"}
# Stage 3 leaves whole every parameter up to this size. Its default, 2**20, would cover all of a tiny model.
SEGMENT_SIZE = 256


def build(flags: Flags, family: Family, weights: Weights) -> "GroupShardedTrainer":
    mode = flags.mode
    options: dict[str, Any] = {name: getattr(mode, name) for name in ("buffer_max_size", "sync_comm", "exclude_layer")}
    if device.on_cpu():
        sharding_devices.install()
    if mode.fully_shard:
        return _fully_sharded(GroupShardedTrainer(family, family.build(**init_fleet(flags)), weights))
    if mode.ranks == mode.sharding_degree:
        trainer = GroupShardedTrainer(family, family.build(), weights)
    else:
        trainer = GroupShardedTrainer(family, family.build(**init_fleet(flags)), weights, position_in_fleet(flags))
        groups = fleet.get_hybrid_communicate_group()
        options["group"] = groups.get_sharding_parallel_group()
        if mode.dp_degree > 1:
            options["dp_group"] = groups.get_data_parallel_group()
        if mode.mp_degree > 1:
            broadcast_mp_parameters(trainer.model, groups)

    # Unless it is told to, Paddle does not give the replicas the same buffers.
    options["sync_buffers"] = any(not hasattr(tensor, "trainable") for tensor in trainer.model.state_dict().values())
    trainer.model, trainer.optimizer, trainer.scaler = paddle.distributed.sharding.group_sharded_parallel(
        trainer.model,
        trainer.optimizer,
        LEVELS[mode.sharding_stage],
        trainer.scaler,
        segment_size=SEGMENT_SIZE,
        **options,
    )
    if mode.overlap_parameters:
        trainer.model._set_reduce_overlap(True)
        trainer.optimizer._set_broadcast_overlap(True, trainer.model, num_groups=1)
    return trainer


def _fully_sharded(trainer: "GroupShardedTrainer") -> "GroupShardedTrainer":
    """`paddle.distributed.fsdp.fully_shard` comes down to these two classes, but lets nobody set their options."""
    # It is new in Paddle 3.3, and an older Paddle must still be able to run the other stages.
    from paddle.distributed.fleet.meta_parallel.sharding import group_sharded_fully_shard as fsdp

    if device.on_cpu():
        sharding_devices.pretend_gpu(fsdp)
    options = {"segment_size": SEGMENT_SIZE, "device": trainer.flags.mode.device, "sync_buffers": True}
    trainer.model = fsdp.FullyShard(trainer.model, **options)
    fsdp.FullyShardOptimizer(trainer.optimizer, **options)
    return trainer


class GroupShardedTrainer(DygraphTrainer):
    """Between steps, stage 3 keeps of a parameter only a flat, padded slice: its `fw_storage`."""

    def weights(self) -> Weights:
        # A frozen parameter stays whole after the backward pass, and then has no slice.
        slices = {name: getattr(value, "fw_storage", None) for name, value in self.parameters.items()}
        pieces = {name: as_array(value) for name, value in self.parameters.items() if slices[name] is None}
        own = {name: as_array(slices[name]) for name in slices if name not in pieces}
        for name, everyones in all_gather(own, self.model._group).items():
            shape = self.parameters[name].shape
            pieces[name] = np.concatenate(everyones)[: math.prod(shape)].reshape(shape)
        return join_split({name: pieces[name] for name in self.parameters}, self.shapes, self.position.mp_group)

    def facts(self) -> Facts:
        held = (getattr(parameter, "fw_storage", parameter) for parameter in self.parameters.values())
        facts = super().facts() | {"parameters": sum(map(local_size, held))}
        facts["sliced_parameters"] = sum(hasattr(parameter, "fw_storage") for parameter in self.parameters.values())
        if self.flags.mode.overlap_parameters:
            facts["waiting_layers"] = sum(bool(layer._forward_pre_hooks) for layer in self.unwrapped.sublayers())
        return facts

    def save_state(self, folder: Path) -> None:
        if self.flags.mode.sharding_stage == 3:
            self.model.get_all_parameters(convert2cpu=True, with_freeze_param=True)
        super().save_state(folder)

    def load_state(self, folder: Path) -> str:
        """Stage 3 reads a sharded state into whole parameters, and then keeps its slices of them."""
        if self.flags.mode.sharding_stage != 3 or not (folder / SHARDED_FOLDER).is_dir():
            return super().load_state(folder)
        self.model.init_slice_param()
        source = super().load_state(folder)
        self.model.align_param_to_buffer_and_clear_slice_param()
        return source
