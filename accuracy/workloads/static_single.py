"""Static graph on one card: a Program built by hand and run by Paddle's Executor."""

from collections.abc import Iterator
from contextlib import contextmanager

import paddle

from accuracy.workloads import gpt
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.program import ProgramProbe, stored
from accuracy.workloads.trainer import Holdings, Step
from accuracy.workloads.weights import Weights


class StaticSingleTrainer:
    def __init__(self, flags: Flags) -> None:
        self._program, startup = paddle.static.Program(), paddle.static.Program()
        size = [flags.recipe.global_batch_size, flags.recipe.max_seq_len]
        with _static_mode(), paddle.static.program_guard(self._program, startup):
            inputs = paddle.static.data("inputs", size, "int64")
            labels = paddle.static.data("labels", size, "int64")
            model = gpt.build_model(flags)
            self._loss = model(input_ids=inputs, labels=labels)[0]
            optimizer, self._schedule = gpt.build_optimizer(model, flags.recipe)
            optimizer.minimize(self._loss)
        with _static_mode():
            self._executor = paddle.static.Executor()
            self._executor.run(startup)
        variables = {name: parameter.name for name, parameter in model.named_parameters()}
        for name, value in gpt.initial_weights(model, flags.recipe).items():
            stored(variables[name]).set(value, self._executor.place)
        self._probe = ProgramProbe(self._program, variables, gpt.parameter_shapes(model))

    def step(self, batch: Batch) -> Step:
        with _static_mode():
            loss, *values = self._executor.run(
                self._program,
                feed={"inputs": batch.inputs, "labels": batch.labels},
                fetch_list=[self._loss, *self._probe.fetches.values()],
            )
        self._schedule.step()
        return self._probe.step(loss, dict(zip(self._probe.fetches, values, strict=True)), batch)

    def weights(self) -> Weights:
        return self._probe.weights()

    def holdings(self) -> Holdings:
        return self._probe.holdings()


@contextmanager
def _static_mode() -> Iterator[None]:
    """The loop around the trainer evaluates and saves in dynamic mode."""
    paddle.enable_static()
    try:
        yield
    finally:
        paddle.disable_static()
