"""Static graph on one card: a Program built by hand and run by Paddle's Executor."""

from pathlib import Path

import paddle

from accuracy.workloads import amp
from accuracy.workloads.checkpoint import OPTIMIZER_FILE, SCHEDULE_FILE
from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.program import ProgramProbe
from accuracy.workloads.modes.scope import moment_variables, static_mode, stored
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.optimizer import build_optimizer
from accuracy.workloads.weights import Weights, shapes_of

STATIC_PREFIX = "static_vars"


def build(flags: Flags, family: Family, weights: Weights) -> "StaticSingleTrainer":
    with static_mode():
        return StaticSingleTrainer(flags, family, weights)


class StaticSingleTrainer:
    def __init__(self, flags: Flags, family: Family, weights: Weights) -> None:
        self._program, startup = paddle.static.Program(), paddle.static.Program()
        size = [flags.recipe.global_batch_size, flags.recipe.max_seq_len]
        with paddle.static.program_guard(self._program, startup):
            inputs = paddle.static.data("inputs", size, "int64")
            labels = paddle.static.data("labels", size, "int64")
            model = family.build()
            with amp.autocast(flags.recipe):
                self._loss = model(input_ids=inputs, labels=labels)[0]
            optimizer, self._schedule = build_optimizer(dict(model.named_parameters()), flags)
            if flags.recipe.use_amp:
                scaler = amp.build_scaler(flags.recipe)
                scaler.minimize(paddle.amp.decorate(model, optimizer, level="O1")[1], scaler.scale(self._loss))
            else:
                optimizer.minimize(self._loss)
        self._executor = paddle.static.Executor()
        self._executor.run(startup)
        variables = {name: parameter.name for name, parameter in model.named_parameters()}
        for name, value in weights.items():
            stored(variables[name]).set(value, self._executor.place)
        self._probe = ProgramProbe(self._program, variables, shapes_of(weights))

    def step(self, batch: Batch) -> Step:
        with static_mode():
            loss, *values = self._executor.run(
                self._program,
                feed={"inputs": batch.inputs, "labels": batch.labels},
                fetch_list=[self._loss, *self._probe.fetches.values()],
            )
        self._schedule.step()
        return self._probe.step(loss, dict(zip(self._probe.fetches, values, strict=True)), batch)

    def weights(self) -> Weights:
        return self._probe.weights()

    def facts(self) -> Facts:
        return self._probe.facts()

    def save_state(self, folder: Path) -> None:
        with static_mode():
            paddle.static.save(self._program, str(folder / STATIC_PREFIX))
        paddle.save(self._schedule.state_dict(), str(folder / SCHEDULE_FILE))

    def load_state(self, folder: Path) -> str:
        if not (folder / SCHEDULE_FILE).exists():
            self._load_dygraph_state(folder / OPTIMIZER_FILE)
            return "dygraph"
        with static_mode():
            paddle.static.load(self._program, str(folder / STATIC_PREFIX), self._executor)
        self._schedule.set_state_dict(paddle.load(str(folder / SCHEDULE_FILE)))
        return "static"

    def _load_dygraph_state(self, path: Path) -> None:
        """Both modes give Adam's state the same variable names."""
        state = paddle.load(str(path), return_numpy=True)
        self._schedule.set_state_dict(state.pop("LR_Scheduler"))
        if missing := set(moment_variables()) - state.keys():
            raise InputError(f"{path} lacks {min(missing)}. Resume with the flags of the run that saved it.")
        for variable, value in state.items():
            stored(variable).set(value, self._executor.place)
