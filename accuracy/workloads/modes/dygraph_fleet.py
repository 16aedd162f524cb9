"""Dynamic graph through `fleet`: tensor and sequence parallel, with or without dp, and sharding stage 1."""

from typing import Any

from paddle.distributed import fleet
from paddle.distributed.fleet.utils.sequence_parallel_utils import register_sequence_parallel_allreduce_hooks

from accuracy.workloads import device, gpt
from accuracy.workloads.cpu import collectives, tensor_parallel
from accuracy.workloads.flags import Flags
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.gathering import join_split
from accuracy.workloads.weights import Weights


def build(flags: Flags, weights: Weights) -> "FleetTrainer":
    parallel = init_fleet(flags)
    return FleetTrainer(flags, gpt.build_model(flags, **parallel), weights)


def micro_batches(flags: Flags) -> int:
    return flags.recipe.global_batch_size // flags.mode.data_shards // flags.mode.micro_batch_size


def init_fleet(flags: Flags) -> dict[str, Any]:
    """Form the groups, and return what the model's configuration must say about them."""
    mode = flags.mode
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {
        f"{name}_degree": getattr(mode, f"{name}_degree") for name in ("dp", "mp", "pp", "sharding")
    }
    strategy.pipeline_configs = {
        "accumulate_steps": micro_batches(flags),
        "micro_batch_size": mode.micro_batch_size,
        "enable_partial_send_recv": False,  # Sequence parallel has split the activations already.
    }
    if device.on_cpu():
        collectives.install()
        tensor_parallel.install()
        # Both need a GPU. Every rank makes the same batches, and single sends do the work of batched ones.
        strategy.hybrid_configs["mp_configs"].need_broadcast_data = False
        strategy.hybrid_configs["pp_configs"].use_batch_p2p_comm = False
    fleet.init(is_collective=True, strategy=strategy)
    return {
        "tensor_parallel_degree": mode.mp_degree,
        "tensor_parallel_rank": fleet.get_hybrid_communicate_group().get_model_parallel_rank(),
        "sequence_parallel": mode.sequence_parallel,
    }


class FleetTrainer(DygraphTrainer):
    def __init__(self, flags: Flags, model: Any, weights: Weights) -> None:
        self.groups = fleet.get_hybrid_communicate_group()
        super().__init__(flags, model, weights)
        if flags.mode.sequence_parallel:
            register_sequence_parallel_allreduce_hooks(model, micro_batches(flags), False)
        self.model = fleet.distributed_model(model)
        self.optimizer = fleet.distributed_optimizer(self.optimizer)
        self.scaler = self.scaler and fleet.distributed_scaler(self.scaler)

    def load(self, weights: Weights) -> dict[str, Any]:
        parameters = held_parameters(self.model)
        gpt.set_weights(parameters, weights, self.groups.get_model_parallel_rank())
        return parameters

    def weights(self) -> Weights:
        pieces = {name: parameter.numpy() for name, parameter in self.parameters.items()}
        return join_split(pieces, self.shapes, self.groups.get_model_parallel_group())


def held_parameters(model: Any) -> dict[str, Any]:
    """A pipeline stage numbers its layers from 0; only its state has the whole model's names."""
    return {name: parameter for name, parameter in model.state_dict().items() if not name.startswith("lm_head.")}
