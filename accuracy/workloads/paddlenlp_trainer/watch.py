"""The callback that writes the log of a Trainer's run."""

import math
import time
from contextlib import ExitStack
from typing import Any

import numpy as np
import paddle
from paddle.distributed import fleet
from paddlenlp.peft import LoRAModel
from paddlenlp.trainer import TrainerCallback

from accuracy.workloads import amp, log
from accuracy.workloads.data import Batch
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.gathering import add_others, all_gather, join_split
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import LayerWatch, clip_norms, local_size
from accuracy.workloads.weights import Weights, as_array, checksum, shapes_of, weights_digest


def held_parameters(family: Family, model: Any) -> dict[str, Any]:
    return family.stage_parameters(model) if family.flags.mode.pp_degree > 1 else family.parameters(model)


def _wrapped_optimizers(optimizer: Any) -> list[Any]:
    """From the outermost wrapper to AdamW. Stage 2 keeps the next in `_optim`, and fleet does in `_inner_opt`."""
    inner = vars(optimizer).get("_optim") or vars(optimizer).get("_inner_opt")
    # Stage 3 wraps nothing, and points `_optim` at the optimizer itself.
    return [optimizer] if inner is None or inner is optimizer else [optimizer, *_wrapped_optimizers(inner)]


class Watch(TrainerCallback):  # type: ignore[misc]
    """Writes a row after each step's evaluation. The Trainer calls these methods in the order in which they stand."""

    def __init__(self, trainer: Any, family: Family, weights: Weights, steps_per_epoch: int) -> None:
        self._trainer, self._family, self._shapes = trainer, family, shapes_of(weights)
        self._steps_per_epoch = steps_per_epoch
        model = trainer.model.model if isinstance(trainer.model, LoRAModel) else trainer.model
        self._parameters = held_parameters(family, model)
        self._frozen = [name for name, parameter in self._parameters.items() if parameter.stop_gradient]
        self._layers = LayerWatch(family, model)
        self._overflows = amp.Overflows(family.flags.recipe, self._parameters)
        self._inputs: list[dict[str, Any]] = []
        self._watching = ExitStack()
        self._step_of_checksum: dict[int, int] = {}

    def on_train_begin(self, _args: Any, state: Any, _control: Any, **_: Any) -> None:
        self._done_before, self._initial = state.global_step, self._weights()
        self._optimizers = _wrapped_optimizers(self._trainer.optimizer)
        self._adamw = self._optimizers[-1]
        # Master weights that were made anew from the 16-bit ones would move the loss by less than its limit.
        log.values("fact", {f"loaded_{name}": value for name, value in amp.master_facts(self._adamw).items()})

    def on_step_begin(self, _args: Any, state: Any, _control: Any, **_: Any) -> None:
        self._overflows.step = state.global_step + 1
        self._started = time.perf_counter()

    def on_load_data_end(self, *_: Any, inputs: dict[str, Any], **__: Any) -> None:
        self._inputs.append(dict(inputs))  # A pipeline empties the original.

    def on_optimizer_begin(self, *_: Any, **__: Any) -> None:
        self._learning_rate = self._adamw.get_lr()
        self._columns = self._family.columns(self._parameters)
        self._norms = self._watching.enter_context(clip_norms(self._adamw))

    def on_step_end(self, _args: Any, state: Any, _control: Any, **_: Any) -> None:
        self._watching.close()
        if state.global_step == self._done_before + 1:
            prefix = "resumed_" if self._done_before else ""
            log.values("fact", {prefix + name: value for name, value in self._facts().items()})

    def on_log(self, *_: Any, logs: dict[str, float], **__: Any) -> None:
        if "loss" in logs:
            self._loss = logs["loss"]

    def on_evaluate(self, _args: Any, state: Any, _control: Any, metrics: dict[str, float], **_: Any) -> None:
        norm = self._norms[-1] if self._norms else None
        step = Step(self._loss, self._learning_rate, norm, True, self._whole_batch(), self._columns)
        step = amp.with_scale(step, self._trainer.scaler if self._trainer.do_grad_scaling else None)
        seconds = time.perf_counter() - self._started
        held_out = {"held_out_loss": metrics["eval_loss"]}
        weights = self._weights()
        self._step_of_checksum[checksum(weights)] = state.global_step
        log.training_row(state.global_step, self._steps_per_epoch, step, seconds, weights, held_out)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        final = self._weights()
        log.values("fact", {"ends_with_weights_of_step": self._step_of_checksum.get(checksum(final), "none")})
        moved = max((np.abs(final[name] - self._initial[name]).max() for name in self._frozen), default=0.0)
        log.values("fact", {"frozen_moved": f"{moved:.3e}"} | self._family.final_facts(self._initial, final))

    def _whole_batch(self) -> Batch:
        """The rows that the data shards were fed since the last row of the log."""
        # Of a resumed epoch, the Trainer loads the batches that are done too, and passes over them.
        fed = self._inputs[-self._trainer.args.gradient_accumulation_steps :]
        self._inputs = []
        own = [np.concatenate([inputs[name].numpy() for inputs in fed]) for name in ("input_ids", "labels")]
        everyones = [(self._trainer.args.dataset_rank, own)]
        if self._family.flags.mode.ranks > 1:
            paddle.distributed.all_gather_object(everyones, everyones.pop())
        return Batch(*np.concatenate(list(dict(everyones).values()), axis=1))

    def _weights(self) -> Weights:
        """Between steps, sharding stage 3 keeps of a parameter only a flat, padded slice: its `fw_storage`."""
        mode, parameters = self._family.flags.mode, self._parameters
        storages = {name: getattr(value, "fw_storage", None) for name, value in parameters.items()}
        sliced = {name: as_array(storage) for name, storage in storages.items() if storage is not None}
        pieces = {name: as_array(value) for name, value in parameters.items() if name not in sliced}
        for name, slices in all_gather(sliced, getattr(self._trainer, "sharding_group", None)).items():
            pieces[name] = np.concatenate(slices)[: math.prod(self._shapes[name])].reshape(self._shapes[name])
        group = fleet.get_hybrid_communicate_group().get_model_parallel_group() if mode.mp_degree > 1 else None
        own = join_split(pieces, self._shapes, group)
        return add_others(own) if mode.use_expert_parallel or mode.pp_degree > 1 else own

    def _facts(self) -> Facts:
        sharding = [optimizer for optimizer in self._optimizers if "Shard" in type(optimizer).__name__]
        held = [getattr(parameter, "fw_storage", parameter) for parameter in self._parameters.values()]
        return {
            "after_step": self._done_before,
            "weights_digest": weights_digest(self._initial),
            "model_parameters": sum(array.size for array in self._initial.values()),
            "parameters": sum(map(local_size, held)),
            "optimizer_moments": sum(map(local_size, self._adamw._accumulators["moment1"].values())),
            "model_class": type(self._trainer.model_wrapped).__name__,
            "optimizer_class": type(sharding[0] if sharding else self._adamw).__name__,
            "main_grads": sum(hasattr(parameter, "main_grad") for parameter in self._parameters.values()),
            "accumulation_steps": self._trainer.args.gradient_accumulation_steps,
            **self._layers.facts(),
            **self._family.facts(),
            **amp.master_facts(self._adamw),
        }
