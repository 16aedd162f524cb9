"""Dynamic graph through `fleet`: tensor and sequence parallel and sharding stage 1, with or without dp."""

from collections.abc import Iterator
from typing import Any

from paddle.distributed import fleet
from paddle.distributed.fleet.utils.sequence_parallel_utils import register_sequence_parallel_allreduce_hooks

from accuracy.workloads import device
from accuracy.workloads.cpu import collectives, fused_buffers, sharding_devices, tensor_parallel
from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.dygraph import DygraphTrainer, Position
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.weights import Weights


def build(flags: Flags, family: Family, weights: Weights) -> "FleetTrainer":
    parallel = init_fleet(flags)
    return FleetTrainer(family, family.build(**parallel), weights)


def init_fleet(flags: Flags) -> dict[str, Any]:
    """Form the groups, and return what the model's configuration must say about them."""
    if device.on_cpu():
        collectives.install()
        tensor_parallel.install()
        fused_buffers.install()
        if flags.mode.fuses_parameters and not flags.mode.split_param:
            sharding_devices.keep_storage_in_place()
    fleet.init(is_collective=True, strategy=_strategy(flags))
    return {
        "tensor_parallel_degree": flags.mode.mp_degree,
        "tensor_parallel_rank": fleet.get_hybrid_communicate_group().get_model_parallel_rank(),
        "tensor_parallel_output": flags.mode.tensor_parallel_output,
        "sequence_parallel": flags.mode.sequence_parallel,
    }


def position_in_fleet(flags: Flags) -> Position:
    groups = fleet.get_hybrid_communicate_group()
    sharding_rank = max(0, groups.get_sharding_parallel_rank())
    return Position(
        data_shard=groups.get_data_parallel_rank() * flags.mode.sharding_degree + sharding_rank,
        mp_rank=groups.get_model_parallel_rank(),
        sep_rank=groups.get_sep_parallel_rank() if flags.mode.sep_degree > 1 else 0,
        mp_group=groups.get_model_parallel_group(),
    )


def _strategy(flags: Flags) -> Any:
    mode = flags.mode
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {
        f"{name}_degree": getattr(mode, f"{name}_degree") for name in ("dp", "mp", "pp", "sharding", "sep")
    }
    strategy.pipeline_configs = {
        "accumulate_steps": flags.micro_batches,
        "micro_batch_size": mode.micro_batch_size,
        "p2p_cache_shape": not mode.varying_length,
        "enable_partial_send_recv": not mode.sequence_parallel,  # That has split the activations already.
    }
    configs = strategy.hybrid_configs
    configs["sharding_configs"].split_param = mode.split_param
    configs["sharding_configs"].accumulate_steps = flags.micro_batches
    if device.on_cpu():
        # These need a GPU. Single sends do the work of batched ones, and a sum and a scale do that of an average.
        configs["pp_configs"].use_batch_p2p_comm = False
        configs["sharding_configs"].use_reduce_avg = False
    for path, value in mode.fleet_settings.items():
        section, _, name = path.rpartition(".")
        try:
            setattr(configs[section] if section else strategy.strategy.hybrid_configs, name, value)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"--fleet_options names {path}, which is no setting of fleet's hybrid_configs. "
                "Write it as in pp_configs.delay_scale_loss, or mp_configs.sync_mode=average."
            ) from error
    return strategy


class FleetTrainer(DygraphTrainer):
    def __init__(self, family: Family, model: Any, weights: Weights) -> None:
        super().__init__(family, model, weights, position_in_fleet(family.flags))
        mode = self.flags.mode
        if mode.sequence_parallel:
            register_sequence_parallel_allreduce_hooks(model, self.flags.micro_batches, False)
        self.model = fleet.distributed_model(model)
        self.optimizer = fleet.distributed_optimizer(self.optimizer)
        self.scaler = self.scaler and fleet.distributed_scaler(self.scaler)
        if mode.overlap_parameters and mode.split_param:
            self.optimizer._set_all_gather_overlap_forward(True, model)
        elif mode.overlap_parameters:
            self.optimizer._set_broadcast_overlap(True, model)

    def clear_gradients(self) -> None:
        releases = self.flags.mode.fleet_settings.get("sharding_configs.release_gradients")
        self.optimizer.clear_grad(set_to_zero=not releases)

    def facts(self) -> Facts:
        facts = super().facts() | {"optimizer_class": type(self.optimizer._inner_opt).__name__}
        if self.flags.mode.fleet_options:
            facts["switches"] = "+".join(self._switches_taken_up())
        if self.flags.mode.overlap_parameters:
            facts["waiting_layers"] = sum(bool(layer._forward_pre_hooks) for layer in self.unwrapped.sublayers())
        return facts

    def _switches_taken_up(self) -> Iterator[str]:
        """Yield each of --fleet_options that the model, a layer, the optimizer or one of its buffers holds as true."""
        optimizer = self.optimizer._inner_opt
        buffers = vars(optimizer).get("_comm_buffer_list", ())
        holders = [vars(holder) for holder in (self.model, *self.unwrapped.sublayers(), optimizer, *buffers)]
        for path, value in self.flags.mode.fleet_settings.items():
            name = path.partition(".")[2]
            if value is True and any(held.get(name) or held.get(f"_{name}") for held in holders):
                yield name
