"""Dynamic graph: one card, or data parallel through `paddle.DataParallel`. The other dygraph modes extend it."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import paddle

from accuracy.workloads import amp, gpt
from accuracy.workloads.checkpoint import OPTIMIZER_FILE
from accuracy.workloads.combinations import NORM_FROM_CLIP_ONLY
from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Flags
from accuracy.workloads.modes.gathering import join_split
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import LayerWatch, local, local_size, square_roots
from accuracy.workloads.vha import MIXING_WEIGHTS
from accuracy.workloads.weights import Weights, norm, shapes_of


def build(flags: Flags, weights: Weights) -> "DygraphTrainer":
    trainer = DygraphTrainer(flags, gpt.build_model(flags), weights)
    if flags.mode.ranks > 1:
        trainer.model = paddle.DataParallel(trainer.model)
    return trainer


class DygraphTrainer:
    """A mode replaces `model`, `optimizer` and `scaler` by what Paddle wraps them in."""

    def __init__(self, flags: Flags, model: Any, weights: Weights) -> None:
        self.flags = flags
        self.shapes = shapes_of(weights)
        self.model = model
        self.parameters = self.load(weights)
        self.optimizer, self.schedule = gpt.build_optimizer(self.parameters, flags)
        self.scaler = amp.scaler() if flags.recipe.use_amp else None
        self._adamw = self.optimizer
        if flags.mode.use_recompute:
            model.recompute_enable()
        self._watch = LayerWatch(
            model, flags.mode.micro_batch_size * flags.recipe.max_seq_len * flags.shape.hidden_size
        )
        self._gradients_held = 0

    def load(self, weights: Weights) -> dict[str, Any]:
        """Set the model's parameters, and return them under the names that they have in the whole model."""
        parameters = dict(self.model.named_parameters())
        gpt.set_weights(parameters, weights)
        return parameters

    def shard_of(self, batch: Batch) -> Batch:
        mode = self.flags.mode
        # Fleet numbers the ranks of one replica consecutively.
        return batch.split(mode.data_shards)[int(paddle.distributed.get_rank()) * mode.data_shards // mode.ranks]

    def step(self, batch: Batch) -> Step:
        loss, fed = self.backward(batch)
        learning_rate = self._adamw.get_lr()
        self._gradients_held = sum(local_size(parameter.grad) for parameter in self.parameters.values())
        our_norm, columns = self._measure_gradients()
        with square_roots() as roots:
            if self.scaler:
                self.scaler.step(self.optimizer)
                self.scaler.update()
            else:
                self.optimizer.step()
        self.optimizer.clear_grad()
        self.schedule.step()
        readable = len(roots) == 1
        return Step(loss, learning_rate, float(roots[0]) if readable else our_norm, readable, fed, columns)

    def backward(self, batch: Batch) -> tuple[float, Batch]:
        """Accumulate the gradients. Return the loss to log, and the rows that this rank was fed."""
        shard = self.shard_of(batch)
        micro_batches = shard.split(len(shard.inputs) // self.flags.mode.micro_batch_size)
        total = 0.0
        for micro in micro_batches:
            wait = isinstance(self.model, paddle.DataParallel) and micro is not micro_batches[-1]
            with self.model.no_sync() if wait else nullcontext():
                with amp.autocast(self.flags.recipe.use_amp):
                    loss = gpt.forward(self.model, micro)
                # Paddle averages the data shards; weighting by tokens makes that the global mean.
                self.backward_from(loss * (micro.tokens * self.flags.mode.data_shards / batch.tokens))
            total += float(loss) * micro.tokens
        return total / shard.tokens, shard

    def backward_from(self, loss: Any) -> None:
        (self.scaler.scale(loss) if self.scaler else loss).backward()

    def weights(self) -> Weights:
        return join_split({name: local(value).numpy() for name, value in self.parameters.items()}, self.shapes)

    def facts(self) -> Facts:
        return {
            "parameters": sum(map(local_size, self.parameters.values())),
            "gradients": self._gradients_held,
            "optimizer_moments": sum(map(local_size, self._adamw._accumulators["moment1"].values())),
            "program_ops": 0,
            **self._watch.facts(),
        }

    def save_state(self, folder: Path) -> None:
        paddle.save(self.optimizer.state_dict(), str(folder / OPTIMIZER_FILE))

    def load_state(self, folder: Path) -> str:
        if not (folder / OPTIMIZER_FILE).exists():
            raise InputError(f"{folder} has no {OPTIMIZER_FILE}. Resume a static run's state with --graph static.")
        self.optimizer.set_state_dict(paddle.load(str(folder / OPTIMIZER_FILE)))
        return "dygraph"

    def _measure_gradients(self) -> tuple[float | None, dict[str, float]]:
        """Return our own norm, for want of Paddle's, and the norm of VHA's mixing weights alone."""
        if self.flags.mode.route in NORM_FROM_CLIP_ONLY:
            return None, {}
        if self.scaler:
            self.scaler.unscale_(self.optimizer)
        gradients = {name: value.grad.numpy() for name, value in self.parameters.items() if value.grad is not None}
        mixing = [gradients[name] for name in gradients if name.endswith(MIXING_WEIGHTS)]
        return norm(gradients.values()), {"vha_grad_norm": norm(mixing)} if mixing else {}
