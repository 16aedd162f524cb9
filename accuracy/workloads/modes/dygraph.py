"""Dynamic graph: one card, or data parallel through `paddle.DataParallel`. The other dygraph modes extend it."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paddle
from paddle.distributed.fleet.layers.mpu.random import get_rng_state_tracker
from paddle.distributed.fleet.utils.hybrid_parallel_util import fused_allreduce_gradients
from paddle.distributed.fleet.utils.mix_precision_utils import MixPrecisionLayer, MixPrecisionOptimizer

from accuracy.workloads import amp, device
from accuracy.workloads.checkpoint import OPTIMIZER_FILE, OWN_WEIGHTS_FILE, PROGRESS_FILE, SHARDED_FOLDER, own_file
from accuracy.workloads.cpu import sharded_checkpoint
from accuracy.workloads.data import Batch
from accuracy.workloads.errors import require
from accuracy.workloads.flags import NORM_FROM_CLIP_ONLY, Flags
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.gathering import join_split, mean_over_ranks
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import LayerWatch, clip_norms, local, local_size
from accuracy.workloads.optimizer import build_optimizer
from accuracy.workloads.weights import Weights, as_array, norm, set_weights, shapes_of


def build(flags: Flags, family: Family, weights: Weights) -> "DygraphTrainer":
    trainer = DygraphTrainer(family, family.build(), weights)
    if flags.mode.ranks > 1:
        trainer.model = paddle.DataParallel(trainer.model, find_unused_parameters=family.has_unused_parameters)
    return trainer


@dataclass(frozen=True)
class Position:
    """Where one rank stands among the others."""

    data_shard: int
    mp_rank: int = 0
    sep_rank: int = 0
    mp_group: Any = None


class DygraphTrainer:
    """A mode replaces `model`, `optimizer` and `scaler` by what Paddle wraps them in."""

    def __init__(self, family: Family, model: Any, weights: Weights, position: Position | None = None) -> None:
        self.family, self.flags = family, family.flags
        self.position = position or Position(paddle.distributed.get_rank())
        self.shapes = shapes_of(weights)
        self.model = self.unwrapped = model
        self.parameters = self.load(weights)
        self.optimizer, self.schedule = build_optimizer(self.parameters, self.flags)
        self.adamw = self.optimizer
        amp.decorate(self.flags.recipe, model, self.optimizer, self.flags.mode.save_dtype)
        self.scaler = amp.build_scaler(self.flags.recipe)
        self.overflows = amp.Overflows(self.flags.recipe, self.parameters)

        # Sharding cuts the weights up when it wraps the model, so a rank's own must be back before that.
        resume_from = self.flags.loop.resume_from
        if resume_from and (path := own_file(Path(resume_from), OWN_WEIGHTS_FILE)).exists():
            model.set_state_dict(paddle.load(str(path)))
        if self.flags.mode.broadcast_weights:
            for tensor in filter(self.is_copy, model.state_dict(use_hook=False).values()):
                tensor.set_value(paddle.zeros_like(tensor))
        if self.flags.mode.main_grad:
            MixPrecisionLayer(model, "bfloat16")  # It only hooks each parameter, and the weights keep their type.
            self.optimizer = MixPrecisionOptimizer(self.optimizer)
        if self.flags.mode.use_recompute:
            model.recompute_enable()
        self._watch = LayerWatch(family, model)
        self._gradients_held = 0

    def load(self, weights: Weights) -> dict[str, Any]:
        """Set the model's parameters, and return them under the names that they have in the whole model."""
        parameters = self.held_parameters()
        set_weights(parameters, weights, self.position.mp_rank)
        return parameters

    def held_parameters(self) -> dict[str, Any]:
        return self.family.parameters(self.unwrapped)

    def is_copy(self, tensor: Any) -> bool:
        """Whether Paddle must overwrite this rank's parameter or buffer with that of another rank."""
        is_split = getattr(tensor, "is_distributed", False)
        position = self.position
        return position.data_shard > 0 or position.sep_rank > 0 or (position.mp_rank > 0 and not is_split)

    def shard_of(self, batch: Batch) -> Batch:
        return batch.split(self.flags.mode.data_shards)[self.position.data_shard]

    def step(self, batch: Batch) -> Step:
        self.overflows.step += 1
        loss, fed = self.backward(batch)
        learning_rate = self.adamw.get_lr()
        self._gradients_held = sum(local_size(parameter.grad) for parameter in self.parameters.values())
        our_norm = self._own_norm()
        columns = self.family.columns(self.parameters)
        with clip_norms(self.adamw) as norms:
            self.update()
        self.clear_gradients()
        self.schedule.step()
        step = Step(loss, learning_rate, norms[-1] if norms else our_norm, bool(norms), fed, columns)
        return amp.with_scale(step, self.scaler)

    def backward(self, batch: Batch) -> tuple[float, Batch]:
        """Accumulate the gradients. Return the loss to log, and the rows that this rank was fed."""
        shard = self.shard_of(batch)
        micro_batches = shard.split(self.flags.micro_batches)
        is_wrapped = isinstance(self.model, paddle.DataParallel)
        reduces_afterwards = is_wrapped and self._rules_out_reducer()
        total = 0.0
        for micro in micro_batches:
            wait = reduces_afterwards or (is_wrapped and micro is not micro_batches[-1])
            with self.model.no_sync() if wait else nullcontext():
                with amp.autocast(self.flags.recipe):
                    loss = self.forward(micro)
                # Paddle averages the data shards; weighting by tokens makes that the global mean.
                self.backward_from(loss * (micro.tokens * self.flags.mode.data_shards / batch.tokens))
            total += float(loss) * micro.tokens
        if reduces_afterwards:
            fused_allreduce_gradients(list(self.parameters.values()), None)
        return total / max(1, shard.tokens), shard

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

    def clear_gradients(self) -> None:
        self.optimizer.clear_grad()

    def evaluate(self, batch: Batch) -> float:
        shard = self.shard_of(batch)
        self.model.eval()
        with paddle.no_grad(), amp.autocast(self.flags.recipe):
            loss = float(self.forward(shard))
        self.model.train()
        return mean_over_ranks(loss, shard.tokens)

    def weights(self) -> Weights:
        pieces = {name: as_array(local(value)) for name, value in self.parameters.items()}
        return join_split(pieces, self.shapes, self.position.mp_group)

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
        if self.flags.loop.checkpoint_format == "sharded":
            paddle.distributed.save_state_dict(self.sharded_state(), str(folder / SHARDED_FOLDER), unique_id=0)
        else:
            paddle.save(self.unwrapped.state_dict(), str(own_file(folder, OWN_WEIGHTS_FILE)))
            paddle.save(self.optimizer.state_dict(), str(own_file(folder, OPTIMIZER_FILE)))
        progress = {
            "step": self.overflows.step,
            "generator": paddle.get_rng_state(),
            "named_generators": get_rng_state_tracker().get_states_tracker(),
            "scaler": self.scaler and self.scaler.state_dict(),
            "schedule": self.schedule.state_dict(),
        }
        paddle.save(progress, str(own_file(folder, PROGRESS_FILE)))
        if self.flags.mode.ranks > 1:
            paddle.distributed.barrier()

    def load_state(self, folder: Path) -> str:
        path, is_sharded = own_file(folder, PROGRESS_FILE), (folder / SHARDED_FOLDER).is_dir()
        if is_sharded and not path.exists():
            path = folder / PROGRESS_FILE  # Fewer ranks saved it.
        require(path.exists(), f"{folder} has no {path.name}. Resume it with the graph and degrees that saved it.")
        progress = paddle.load(str(path), return_numpy=True)
        if is_sharded:
            paddle.distributed.load_state_dict(self.sharded_state(), str(folder / SHARDED_FOLDER))
            self.schedule.set_state_dict(progress["schedule"])
        else:
            self.optimizer.set_state_dict(paddle.load(str(own_file(folder, OPTIMIZER_FILE))))
        self.overflows.step = progress["step"]
        paddle.set_rng_state(progress["generator"])
        tracker = get_rng_state_tracker()
        if progress["named_generators"].keys() == tracker.states_.keys():  # Another layout has other generators.
            tracker.set_states_tracker(progress["named_generators"])
        if self.scaler:
            self.scaler.load_state_dict(progress["scaler"])
        return "shards" if is_sharded else "dygraph"

    def sharded_state(self) -> dict[str, Any]:
        """Return this rank's pieces of the weights and of Adam's state, each with its place in the whole."""
        if device.on_cpu():
            sharded_checkpoint.install()
        weights = self.unwrapped.sharded_state_dict()
        return {**weights, **self.optimizer.sharded_state_dict(weights)}

    def _rules_out_reducer(self) -> bool:
        """Whether `DataParallel` cannot reduce during the backward pass. Paddle's manual then has us do so after it."""
        mode, recipe = self.flags.mode, self.flags.recipe
        recomputes_parameters = mode.use_recompute and mode.recompute_granularity != "core_attn"
        # The reducer is in C++, where the emulation cannot mend gloo's sum of float16 values.
        is_emulated_float16 = mode.emulate_amp and device.on_cpu() and recipe.amp_dtype == "float16"
        return (recomputes_parameters and mode.recompute_function != "hooks") or is_emulated_float16

    def _own_norm(self) -> float | None:
        """Our own norm of the gradients, in case Paddle's clip computes none."""
        if self.flags.mode.route in NORM_FROM_CLIP_ONLY:
            return None
        if self.scaler:
            self.scaler.unscale_(self.optimizer)
        return norm(as_array(value.grad) for value in self.parameters.values() if value.grad is not None)
