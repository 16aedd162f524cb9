"""Dynamic graph through `fleet`: tensor and sequence parallel and sharding stage 1, with or without dp."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import paddle
from paddle.distributed import fleet
from paddle.distributed.fleet.utils.mix_precision_utils import MixPrecisionLayer, MixPrecisionOptimizer
from paddle.distributed.fleet.utils.sequence_parallel_utils import register_sequence_parallel_allreduce_hooks

from accuracy.workloads import device
from accuracy.workloads.checkpoint import SCHEDULE_FILE, SHARDED_FOLDER
from accuracy.workloads.cpu import collectives, fused_buffers, sharded_checkpoint, sharding_devices, tensor_parallel
from accuracy.workloads.errors import InputError, require
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.gathering import join_split
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.weights import Weights, as_array, set_weights


def build(flags: Flags, family: Family, weights: Weights) -> "FleetTrainer":
    parallel = init_fleet(flags)
    return FleetTrainer(family, family.build(**parallel), weights)


def init_fleet(flags: Flags) -> dict[str, Any]:
    """Form the groups, and return what the model's configuration must say about them."""
    if device.on_cpu():
        collectives.install()
        tensor_parallel.install()
        fused_buffers.install()
        if "sharding_configs.tensor_fusion" in flags.mode.fleet_options:
            sharding_devices.keep_storage_in_place()
    fleet.init(is_collective=True, strategy=_strategy(flags))
    return {
        "tensor_parallel_degree": flags.mode.mp_degree,
        "tensor_parallel_rank": fleet.get_hybrid_communicate_group().get_model_parallel_rank(),
        "tensor_parallel_output": flags.mode.tensor_parallel_output,
        "sequence_parallel": flags.mode.sequence_parallel,
    }


def _strategy(flags: Flags) -> Any:
    mode = flags.mode
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {
        f"{name}_degree": getattr(mode, f"{name}_degree") for name in ("dp", "mp", "pp", "sharding", "sep")
    }
    strategy.pipeline_configs = {
        "accumulate_steps": flags.micro_batches,
        "micro_batch_size": mode.micro_batch_size,
        "enable_partial_send_recv": False,  # Sequence parallel has split the activations already.
    }
    configs = strategy.hybrid_configs
    configs["sharding_configs"].split_param = mode.split_param
    if device.on_cpu():
        # These need a GPU. Every rank makes the same batches, single sends do the work of batched ones,
        # and a sum and a scale do that of an average.
        configs["mp_configs"].need_broadcast_data = False
        configs["pp_configs"].use_batch_p2p_comm = False
        configs["sharding_configs"].use_reduce_avg = False
    for option in mode.fleet_options:
        section, _, name = option.partition(".")
        try:
            setattr(configs[section], name, True)
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(
                f"--fleet_options names {option}, which is no switch of fleet's hybrid_configs. "
                "Write it as in pp_configs.delay_scale_loss."
            ) from error
    return strategy


class FleetTrainer(DygraphTrainer):
    def __init__(self, family: Family, model: Any, weights: Weights) -> None:
        self.groups = fleet.get_hybrid_communicate_group()
        self.unwrapped = model
        super().__init__(family, model, weights)
        if self.flags.mode.main_grad:
            MixPrecisionLayer(model, "bfloat16")  # It only hooks each parameter, and the weights keep their type.
            self.optimizer = MixPrecisionOptimizer(self.optimizer)
        if self.flags.mode.sequence_parallel:
            register_sequence_parallel_allreduce_hooks(model, self.flags.micro_batches, False)
        self.model = fleet.distributed_model(model)
        self.optimizer = fleet.distributed_optimizer(self.optimizer)
        self.scaler = self.scaler and fleet.distributed_scaler(self.scaler)

    def load(self, weights: Weights) -> dict[str, Any]:
        parameters = self.held_parameters()
        set_weights(parameters, weights, self.groups.get_model_parallel_rank())
        return parameters

    def held_parameters(self) -> dict[str, Any]:
        return self.family.parameters(self.unwrapped)

    def is_copy(self, parameter: Any) -> bool:
        if self.groups.get_model_parallel_rank() > 0 and not parameter.is_distributed:
            return True
        return self.shard_index() > 0 or (self.flags.mode.sep_degree > 1 and self.groups.get_sep_parallel_rank() > 0)

    def shard_index(self) -> int:
        sharding_rank = max(0, self.groups.get_sharding_parallel_rank())
        return int(self.groups.get_data_parallel_rank() * self.flags.mode.sharding_degree + sharding_rank)

    def weights(self) -> Weights:
        pieces = {name: as_array(parameter) for name, parameter in self.parameters.items()}
        return join_split(pieces, self.shapes, self.groups.get_model_parallel_group())

    def facts(self) -> Facts:
        facts = super().facts() | {"optimizer_class": type(self.optimizer._inner_opt).__name__}
        if self.flags.mode.fleet_options:
            facts["switches"] = "+".join(self._switches_taken_up())
        return facts

    def _switches_taken_up(self) -> Iterator[str]:
        """Yield each of --fleet_options that a layer, the model's wrapper or the optimizer holds as true."""
        holders = [vars(holder) for holder in (self.model, *self.unwrapped.sublayers(), self.optimizer._inner_opt)]
        for option in self.flags.mode.fleet_options:
            name = option.partition(".")[2]
            if any(held.get(name) or held.get(f"_{name}") for held in holders):
                yield name

    def save_state(self, folder: Path) -> None:
        """Each rank saves its own pieces of the weights and of Adam's state, and says where in the whole they lie."""
        paddle.distributed.save_state_dict(self._sharded_state(), str(folder / SHARDED_FOLDER), unique_id=0)
        if paddle.distributed.get_rank() == 0:
            paddle.save(self.schedule.state_dict(), str(folder / SCHEDULE_FILE))
        paddle.distributed.barrier()

    def load_state(self, folder: Path) -> str:
        require(
            (folder / SHARDED_FOLDER).is_dir(),
            f"{folder} has no {SHARDED_FOLDER}/, so one card saved it. Resume it on one card.",
        )
        self._allocate_moments()
        paddle.distributed.load_state_dict(self._sharded_state(), str(folder / SHARDED_FOLDER))
        self.schedule.set_state_dict(paddle.load(str(folder / SCHEDULE_FILE)))
        return "shards"

    def _sharded_state(self) -> dict[str, Any]:
        if device.on_cpu():
            sharded_checkpoint.install()
        weights = self.unwrapped.sharded_state_dict()
        return {**weights, **self.optimizer.sharded_state_dict(weights)}

    def _allocate_moments(self) -> None:
        """Paddle loads into tensors that exist, and Adam makes its own in the first step. This one spoils them all."""
        for parameter in self.parameters.values():
            if not parameter.stop_gradient:
                parameter.sum().backward()
        self.optimizer.step()
        self.optimizer.clear_grad()
