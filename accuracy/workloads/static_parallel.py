"""Static graph on several cards: dp, sharding and mp through `paddle.distributed.to_static`.

The model is unmodified. We say where each tensor lies, and Paddle derives every collective.
Every rank gets the loss of the whole global batch.
"""

from typing import Any

import paddle
import paddle.distributed as dist
from paddle.distributed.auto_parallel.static.dist_input_spec import DistributedInputSpec

from accuracy.workloads import gpt
from accuracy.workloads.cpu import static_groups, static_reshard
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.program import ProgramProbe
from accuracy.workloads.trainer import Holdings, Step
from accuracy.workloads.weights import Weights

COLUMN_PARALLEL = ("q_proj", "k_proj", "v_proj", "linear1")
ROW_PARALLEL = ("word_embeddings", "out_proj", "linear2")


class StaticParallelTrainer:
    def __init__(self, flags: Flags) -> None:
        mode = flags.mode
        if mode.device == "cpu":
            static_groups.install()
            static_reshard.install()
        split_weights = mode.mp_degree > 1
        self._mesh = dist.ProcessMesh(list(range(mode.ranks)), dim_names=["mp" if split_weights else "dp"])
        self._input_placement = dist.Replicate() if split_weights else dist.Shard(0)
        dist.set_mesh(self._mesh)

        model = gpt.build_model(flags)
        gpt.set_weights(model, gpt.initial_weights(model, flags.recipe))
        shapes = gpt.parameter_shapes(model)
        _place_parameters(model, self._mesh, split_weights)
        optimizer, self._schedule = gpt.build_optimizer(model, flags.recipe)
        if mode.use_sharding:
            optimizer = dist.shard_optimizer(optimizer, dist.ShardingStage1("dp", self._mesh))

        size = [flags.recipe.global_batch_size, flags.recipe.max_seq_len]
        example = self._place(paddle.zeros(size, "int64"))
        specs = [[DistributedInputSpec.from_dtensor(example, name)] for name in ("x", "y")]
        self._model = dist.to_static(model, None, model.criterion, optimizer, dist.Strategy(), input_spec=specs)
        self._model.train()
        variables = {name: parameter.name for name, parameter in model.named_parameters()}
        self._probe = ProgramProbe(self._model._engine.main_program, variables, shapes)
        for name, value in self._probe.fetches.items():
            self._model._fetch_value(value, name)

    def step(self, batch: Batch) -> Step:
        inputs, labels = self._place(batch.inputs), self._place(batch.labels)
        loss = self._model(inputs, labels)
        self._schedule.step()  # Paddle's engine reads the schedule but never advances it.
        fed = Batch(inputs._local_value().numpy(), labels._local_value().numpy())
        return self._probe.step(loss, self._model.outs, fed)

    def weights(self) -> Weights:
        return self._probe.weights()

    def holdings(self) -> Holdings:
        return self._probe.holdings()

    def _place(self, tokens: Any) -> Any:
        return dist.shard_tensor(paddle.to_tensor(tokens), self._mesh, [self._input_placement])


def _place_parameters(model: Any, mesh: Any, split_weights: bool) -> None:
    for path, layer in model.gpt.named_sublayers():
        for name, parameter in list(layer.named_parameters(include_sublayers=False)):
            placement = _mp_placement(path, name) if split_weights else dist.Replicate()
            setattr(layer, name, dist.shard_tensor(parameter, mesh, [placement]))
    # `shard_tensor` made a new embedding, which untied the output layer.
    model.lm_head.weight = model.gpt.embeddings.word_embeddings.weight


def _mp_placement(layer: str, parameter: str) -> Any:
    if layer.endswith(COLUMN_PARALLEL):
        return dist.Shard(1 if parameter == "weight" else 0)
    if layer.endswith(ROW_PARALLEL) and parameter == "weight":
        return dist.Shard(0)
    return dist.Replicate()
