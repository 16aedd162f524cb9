"""Dynamic graph: one card, or data parallel through `paddle.DataParallel`. The other dygraph modes extend it."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import paddle

from accuracy.workloads import amp
from accuracy.workloads.checkpoint import GENERATOR_FILE, OPTIMIZER_FILE
from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import NORM_FROM_CLIP_ONLY, Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.gathering import join_split
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import LayerWatch, clip_norms, local, local_size
from accuracy.workloads.optimizer import build_optimizer
from accuracy.workloads.weights import Weights, as_array, norm, set_weights, shapes_of


def build(flags: Flags, family: Family, weights: Weights) -> "DygraphTrainer":
    trainer = DygraphTrainer(family, family.build(), weights)
    if flags.mode.ranks > 1:
        trainer.model = paddle.DataParallel(trainer.model, find_unused_parameters=family.has_unused_parameters)
    return trainer


class DygraphTrainer:
    """A mode replaces `model`, `optimizer` and `scaler` by what Paddle wraps them in."""

    def __init__(self, family: Family, model: Any, weights: Weights) -> None:
        self.family, self.flags = family, family.flags
        self.shapes = shapes_of(weights)
        self.model = model
        self.parameters = self.load(weights)
        if self.flags.mode.broadcast_weights:
            for parameter in filter(self.is_copy, self.parameters.values()):
                parameter.set_value(paddle.zeros_like(parameter))
        self.optimizer, self.schedule = build_optimizer(self.parameters, self.flags)
        amp.decorate(self.flags.recipe, model, self.optimizer)
        self.scaler = amp.build_scaler(self.flags.recipe)
        self.overflows = amp.Overflows(self.flags.recipe, self.parameters)
        self.adamw = self.optimizer
        if self.flags.mode.use_recompute:
            model.recompute_enable()
        self._watch = LayerWatch(family, model)
        self._gradients_held = 0

    def load(self, weights: Weights) -> dict[str, Any]:
        """Set the model's parameters, and return them under the names that they have in the whole model."""
        parameters = self.family.parameters(self.model)
        set_weights(parameters, weights)
        return parameters

    def is_copy(self, parameter: Any) -> bool:
        """Whether Paddle must overwrite this rank's parameter with another rank's when it wraps the model."""
        return self.shard_index() > 0

    def shard_index(self) -> int:
        return int(paddle.distributed.get_rank())

    def shard_of(self, batch: Batch) -> Batch:
        return batch.split(self.flags.mode.data_shards)[self.shard_index()]

    def step(self, batch: Batch) -> Step:
        self.overflows.step += 1
        loss, fed = self.backward(batch)
        learning_rate = self.adamw.get_lr()
        self._gradients_held = sum(local_size(parameter.grad) for parameter in self.parameters.values())
        our_norm = self._own_norm()
        columns = self.family.columns(self.parameters)
        with clip_norms(self.adamw) as norms:
            self.update()
        self.optimizer.clear_grad()
        self.schedule.step()
        step = Step(loss, learning_rate, norms[-1] if norms else our_norm, bool(norms), fed, columns)
        return amp.with_scale(step, self.scaler)

    def backward(self, batch: Batch) -> tuple[float, Batch]:
        """Accumulate the gradients. Return the loss to log, and the rows that this rank was fed."""
        shard = self.shard_of(batch)
        micro_batches = shard.split(self.flags.micro_batches)
        total = 0.0
        for micro in micro_batches:
            wait = isinstance(self.model, paddle.DataParallel) and micro is not micro_batches[-1]
            with self.model.no_sync() if wait else nullcontext():
                with amp.autocast(self.flags.recipe):
                    loss = self.forward(micro)
                # Paddle averages the data shards; weighting by tokens makes that the global mean.
                self.backward_from(loss * (micro.tokens * self.flags.mode.data_shards / batch.tokens))
            total += float(loss) * micro.tokens
        return total / shard.tokens, shard

    def forward(self, micro_batch: Batch) -> Any:
        return self.family.loss(self.model, micro_batch)

    def backward_from(self, loss: Any) -> None:
        (self.scaler.scale(loss) if self.scaler else loss).backward()

    def update(self) -> None:
        if self.scaler:
            self.scaler.step(self.optimizer)
            self.scaler.update()
        else:
            self.optimizer.step()

    def weights(self) -> Weights:
        return join_split({name: as_array(local(value)) for name, value in self.parameters.items()}, self.shapes)

    def facts(self) -> Facts:
        return {
            "parameters": sum(map(local_size, self.parameters.values())),
            "gradients": self._gradients_held,
            "optimizer_moments": sum(map(local_size, self.adamw._accumulators["moment1"].values())),
            "program_ops": 0,
            "model_class": type(self.model).__name__,
            **self._watch.facts(),
            **self.family.facts(),
            **amp.master_facts(self.adamw),
        }

    def save_state(self, folder: Path) -> None:
        paddle.save(self.optimizer.state_dict(), str(folder / OPTIMIZER_FILE))
        paddle.save(paddle.get_rng_state(), str(folder / GENERATOR_FILE))

    def load_state(self, folder: Path) -> str:
        if not (folder / OPTIMIZER_FILE).exists():
            raise InputError(f"{folder} has no {OPTIMIZER_FILE}. Resume it with the graph and degrees that saved it.")
        self.optimizer.set_state_dict(paddle.load(str(folder / OPTIMIZER_FILE)))
        if (folder / GENERATOR_FILE).exists():
            paddle.set_rng_state(paddle.load(str(folder / GENERATOR_FILE)))
        return "dygraph"

    def _own_norm(self) -> float | None:
        """Our own norm of the gradients, in case Paddle's clip computes none."""
        if self.flags.mode.route in NORM_FROM_CLIP_ONLY:
            return None
        if self.scaler:
            self.scaler.unscale_(self.optimizer)
        return norm(as_array(value.grad) for value in self.parameters.values() if value.grad is not None)
