"""Static graph through fleet's meta-optimizers, the route of the 2021 suite. Each rank gets its own loss.

The meta-optimizers rewrite programs of Paddle's legacy IR, so this needs FLAGS_enable_pir_api=0.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.distributed import fleet
from paddle.distributed.fleet.layers.mpu import mp_ops

from accuracy.workloads import amp, device, legacy_ir
from accuracy.workloads.cpu import legacy_program
from accuracy.workloads.data import IGNORED_LABEL, Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.gathering import add_others, join_split
from accuracy.workloads.modes.scope import holdings, scalar, static_mode, stored
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.optimizer import build_optimizer
from accuracy.workloads.weights import Weights, piece_of, shapes_of

# Paddle marks the operators of a clip with this, and fleet finds them by it too.
CLIP_SCOPE = "gradient_clip"


def build(flags: Flags, family: Family, weights: Weights) -> "StaticFleetTrainer":
    legacy_ir.install()
    if device.on_cpu():
        legacy_program.install()
    with static_mode():
        return StaticFleetTrainer(flags, family, weights)


class StaticFleetTrainer:
    def __init__(self, flags: Flags, family: Family, weights: Weights) -> None:
        self._mode, self._shapes = flags.mode, shapes_of(weights)
        self._rank = paddle.distributed.get_rank()
        strategy = _strategy(flags)
        fleet.init(is_collective=True, strategy=strategy)
        mp_rank = self._rank % flags.mode.mp_degree
        model = family.build(tensor_parallel_degree=flags.mode.mp_degree, tensor_parallel_rank=mp_rank)
        parameters = dict(model.named_parameters())
        # Noted now, because sharding takes the other ranks' parameters out of the program.
        self._variables = {name: parameter.name for name, parameter in parameters.items()}
        pieces = {name: piece_of(weights[name], parameter.shape, mp_rank) for name, parameter in parameters.items()}
        loss = _weighted_loss(model, flags, mp_rank)
        optimizer, self._schedule = build_optimizer(parameters, flags)
        with _scratch_folder():  # The sharding optimizer dumps its programs into the working folder.
            fleet.distributed_optimizer(optimizer, strategy).minimize(loss)

        self._program, startup = paddle.static.default_main_program(), paddle.static.default_startup_program()
        if device.on_cpu():
            legacy_program.adapt(self._program)
            legacy_program.adapt(startup)
        self._executor = paddle.static.Executor()
        self._executor.run(startup)
        for name, tensor in self._held().items():
            tensor.set(pieces[name], self._executor.place)
        ops = self._program.global_block().ops
        learning_rate = next(op.input("LearningRate")[0] for op in ops if op.type == "adamw")
        clip_ops = [op for op in ops if op.has_attr("op_namescope") and CLIP_SCOPE in op.attr("op_namescope")]
        self._fetches = [loss.name, learning_rate, *(op.output("Out")[0] for op in clip_ops if op.type == "sqrt")]

    def step(self, batch: Batch) -> Step:
        shards = self._mode.data_shards
        shard = batch.split(shards)[self._rank % shards]
        # Fleet averages the ranks; this weight makes that the global mean.
        weight = np.float32(shards / batch.tokens)
        feed = {"inputs": shard.inputs, "labels": shard.labels, "token_weight": np.array([weight])}
        with static_mode():
            loss, learning_rate, *roots = map(scalar, self._executor.run(self._program, feed, self._fetches))
        self._schedule.step()
        readable = len(roots) == 1
        return Step(loss / float(weight) / shard.tokens, learning_rate, roots[0] if readable else None, readable, shard)

    def weights(self) -> Weights:
        held = join_split(self._held(), self._shapes)
        return add_others(held) if self._mode.shards_state else held

    def facts(self) -> Facts:
        return holdings(self._variables.values()) | {
            "program_ops": len(self._program.global_block().ops),
            "meta_optimizers": ",".join(fleet._get_applied_meta_list()),
        }

    def _held(self) -> dict[str, Any]:
        tensors = {name: stored(variable) for name, variable in self._variables.items()}
        return {name: tensor for name, tensor in tensors.items() if tensor is not None}


def _strategy(flags: Flags) -> Any:
    mode = flags.mode
    strategy = fleet.DistributedStrategy()
    strategy.amp, strategy.amp_configs = flags.recipe.use_amp, amp.LISTS | amp.scaling(flags.recipe)
    if mode.mp_degree > 1 and mode.mp_optimizer == "tensor_parallel":
        strategy.tensor_parallel = True
        strategy.tensor_parallel_configs = {"tensor_parallel_degree": mode.mp_degree}
    elif mode.mp_degree > 1 or mode.shards_state:
        strategy.sharding = True
        strategy.sharding_configs = {
            "sharding_degree": mode.sharding_degree,
            "mp_degree": mode.mp_degree,
            # The weights are sent a segment at a time. With the default of 32 MB, a tiny model would have only one.
            "segment_broadcast_MB": 0.2,
        }
    else:
        strategy.without_graph_optimization = True
    return strategy


def _weighted_loss(model: Any, flags: Flags, mp_rank: int) -> Any:
    """PaddleNLP's own criterion does not run in the legacy IR."""
    size = [flags.mode.micro_batch_size, flags.recipe.max_seq_len]
    inputs, labels = paddle.static.data("inputs", size, "int64"), paddle.static.data("labels", size, "int64")
    logits = _mp_logits(model, inputs, mp_rank) if flags.mode.mp_degree > 1 else model(inputs)
    losses = paddle.nn.functional.cross_entropy(
        logits, labels.unsqueeze(2), ignore_index=IGNORED_LABEL, reduction="none"
    )
    return paddle.sum(losses * paddle.static.data("token_weight", [1], "float32"))


def _mp_logits(model: Any, inputs: Any, mp_rank: int) -> Any:
    """Join the ranks' logits by adding them up, each padded with zeros: `c_concat` has no CPU kernel."""
    group = fleet.get_hybrid_communicate_group().get_model_parallel_group()
    hidden = mp_ops._c_identity(model.base_model(inputs), group=group)
    own = paddle.matmul(hidden, model.lm_head.weight, transpose_y=True)
    zeros = paddle.zeros([*inputs.shape, model.lm_head.weight.shape[0]])
    zeros.stop_gradient = True
    padded = paddle.concat([own if rank == mp_rank else zeros for rank in range(group.nranks)], axis=2)
    return mp_ops._mp_allreduce(padded, group=group)


@contextmanager
def _scratch_folder() -> Iterator[None]:
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)
