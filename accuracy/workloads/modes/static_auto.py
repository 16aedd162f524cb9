"""Static graph on several cards: dp, sharding and mp through `paddle.distributed.to_static`.

Every rank gets the loss of the whole global batch.
"""

import numpy as np
import paddle.distributed as dist
from paddle.distributed.auto_parallel.static.dist_input_spec import DistributedInputSpec

from accuracy.workloads import amp, device
from accuracy.workloads.cpu import static_groups, static_reshard
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.placement import Placement
from accuracy.workloads.modes.program import ProgramProbe
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.optimizer import build_optimizer
from accuracy.workloads.weights import Weights, shapes_of


def build(flags: Flags, family: Family, weights: Weights) -> "StaticAutoTrainer":
    if device.on_cpu():
        static_groups.install()
        static_reshard.install()
    return StaticAutoTrainer(flags, family, weights)


class StaticAutoTrainer:
    def __init__(self, flags: Flags, family: Family, weights: Weights) -> None:
        self._placement = Placement(family)
        model = family.build()
        parameters = self._placement.load(model, weights)
        optimizer, self._schedule = build_optimizer(parameters, flags)
        if flags.mode.shards_state:
            optimizer = self._placement.shard(optimizer)

        zeros = np.zeros([flags.recipe.global_batch_size, flags.recipe.max_seq_len], np.int64)
        example, _, _ = self._placement.feed(Batch(zeros, zeros))
        specs = [[DistributedInputSpec.from_dtensor(example, name)] for name in ("inputs", "labels")]
        strategy = dist.Strategy({"amp": {"enable": flags.recipe.use_amp, **amp.LISTS, **amp.scaling(flags.recipe)}})
        self._model = dist.to_static(model, None, model.criterion, optimizer, strategy, input_spec=specs)
        self._model.train()
        variables = {name: parameter.name for name, parameter in parameters.items()}
        self._probe = ProgramProbe(self._model._engine.main_program, variables, shapes_of(weights))
        for name, value in self._probe.fetches.items():
            self._model._fetch_value(value, name)

    def step(self, batch: Batch) -> Step:
        inputs, labels, fed = self._placement.feed(batch)
        loss = self._model(inputs, labels)
        self._schedule.step()  # Paddle's engine reads the schedule but never advances it.
        return self._probe.step(loss, self._model.outs, fed)

    def weights(self) -> Weights:
        return self._probe.weights()

    def facts(self) -> Facts:
        return self._probe.facts() | self._placement.facts()
