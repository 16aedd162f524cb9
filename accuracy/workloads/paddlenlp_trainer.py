"""PaddleNLP's own `Trainer`: its sampler, loop, optimizer, schedule, evaluation and checkpoints. We only watch.

It takes the flags of `pretrain`. Its loss is the mean of the micro-batches' means, so the runs of one recipe must
have the same --micro_batch_size.
"""

import argparse
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any
from unittest import mock

import numpy as np
import paddle
import paddlenlp.version  # noqa: F401  The Trainer reads this, and expects the package to have imported it.
from paddle.distributed import fleet, parallel_helper
from paddlenlp.trainer import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from accuracy.workloads import amp, corrections, device, log
from accuracy.workloads.cpu import collectives, sharded_checkpoint, sharding_devices, tensor_parallel
from accuracy.workloads.data import Batch, Corpus
from accuracy.workloads.errors import require
from accuracy.workloads.flags import Flags, flags_from, parser
from accuracy.workloads.models import family_of
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.expert_parallel import form_expert_groups
from accuracy.workloads.modes.gathering import add_others, join_split
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.modes.watching import LayerWatch, clip_norms, local_size
from accuracy.workloads.weights import Weights, as_array, set_weights, shapes_of, weights_digest
from accuracy.workloads.whole_model import WholeModel

STEPS_PER_EPOCH = 6
ROUTES = ("dygraph", "expert_parallel", "dygraph_fleet", "pipeline", "group_sharded")
NOT_TAKEN = (
    *("loader_samples", "dropout_seeds", "incr_every_n_steps", "decr_every_n_nan_or_inf", "tensor_parallel_output"),
    *("split_param", "fleet_options", "pause_after", "resume_from", "report_shards"),
)
SCHEDULES = {"cosine": "cosine", "linear": "linear", "paddle_polynomial": "polynomial", "none": "constant"}


def main(argv: Sequence[str]) -> None:
    options = parser()
    options.add_argument("--stop_after", type=int, default=0, help="save a checkpoint after this step, and stop")
    options.add_argument("--resume_from_checkpoint", help="the folder checkpoint-N that --stop_after wrote")
    options.add_argument("--plain_checkpoint", action="store_true", help="save each rank's state, not a unified one")
    args = options.parse_args(argv)
    flags = flags_from(args)
    _check(flags)
    for name in NOT_TAKEN:
        require(getattr(args, name) == options.get_default(name), f"the Trainer takes no --{name}; leave it out")
    family = family_of(flags)
    device.join(flags.mode.device, flags.mode.ranks)
    log.values("flag", flags.logged())
    for name, reason in flags.mode.idle_flags():
        log.values("fact", {f"note.{name}": f"--{name} has no effect: {reason}"})
    amp.prepare(flags)
    corrections.apply(flags.mode.corrections)

    corpus = Corpus(flags.recipe, flags.shape.vocab_size)
    log.values("fact", corpus.facts())
    weights = WholeModel(family).initial_weights(flags.recipe.model_name_or_path)
    arguments = _form_groups(flags, _settings(flags) | _saving(args))
    mp_rank = max(0, arguments.tensor_parallel_rank)
    build = family.build_pipeline if flags.mode.pp_degree > 1 else family.build
    model = build(
        tensor_parallel_degree=flags.mode.mp_degree,
        tensor_parallel_rank=mp_rank,
        sequence_parallel=flags.mode.sequence_parallel,
    )
    # A rank that keeps its random start must get the weights from the checkpoint, or from the first replica.
    is_copy = flags.mode.broadcast_weights and arguments.dataset_rank > 0 and not flags.mode.use_expert_parallel
    if not args.resume_from_checkpoint and not is_copy:
        set_weights(_held_parameters(family, model), weights, mp_rank)

    training = Rows([corpus.training_batch(step) for step in range(1, STEPS_PER_EPOCH + 1)])
    trainer = SameOrderTrainer(
        model,
        args=arguments,
        train_dataset=training,
        eval_dataset=Rows([corpus.held_out_batch(0)]),
        callbacks=[StopAfterSaving()],
    )
    trainer.remove_callback(PrinterCallback)  # Its lines would be a second row for each step.
    trainer.add_callback(Watch(trainer, family, weights))
    trainer.train(args.resume_from_checkpoint)


def _check(flags: Flags) -> None:
    recipe, mode = flags.recipe, flags.mode
    require(
        mode.route in ROUTES and mode.sharding_stage < 3 and mode.virtual_pp_degree == 1,
        "the Trainer is run in dygraph, with dp, mp, a plain pipeline, expert parallel, or sharding stage 1 or 2. "
        "Change the mode's flags.",
    )
    require(recipe.lr_decay_style in SCHEDULES, f"for the Trainer, --lr_decay_style is one of {', '.join(SCHEDULES)}")
    require(recipe.grad_clip > 0 and recipe.grad_clip_style == "global", "the Trainer is run with a global clip only")
    require(not recipe.use_amp or recipe.amp_level != "O0", "the Trainer has no --amp_level O0; use O1 or O2")


def _settings(flags: Flags) -> dict[str, Any]:
    """The flags under the names of `TrainingArguments`."""
    recipe, mode = flags.recipe, flags.mode
    return {
        "device": mode.device,
        "seed": recipe.seed,
        "max_steps": flags.loop.max_steps,
        "per_device_train_batch_size": mode.micro_batch_size,
        "per_device_eval_batch_size": mode.micro_batch_size,
        "gradient_accumulation_steps": flags.micro_batches,
        "learning_rate": recipe.max_lr,
        "lr_end": recipe.min_lr,
        "lr_scheduler_type": SCHEDULES[recipe.lr_decay_style],
        "warmup_ratio": recipe.warmup_rate,
        "weight_decay": recipe.weight_decay,
        "max_grad_norm": recipe.grad_clip,
        "adam_beta1": recipe.adam_beta1,
        "adam_beta2": recipe.adam_beta2,
        "adam_epsilon": recipe.adam_epsilon,
        "fp16": recipe.use_amp and recipe.amp_dtype == "float16",
        "bf16": recipe.use_amp and recipe.amp_dtype == "bfloat16",
        "fp16_opt_level": recipe.amp_level,
        "scale_loss": recipe.scale_loss,
        "amp_master_grad": mode.main_grad,
        "recompute": mode.use_recompute,
        "tensor_parallel_degree": mode.mp_degree,
        "sequence_parallel": mode.sequence_parallel,
        "pipeline_parallel_degree": mode.pp_degree,
        "sharding": f"stage{mode.sharding_stage}" if mode.shards_state else "",
        "sharding_parallel_degree": mode.sharding_degree if mode.shards_state else -1,
        "use_expert_parallel": mode.use_expert_parallel,
        "logging_steps": 1,
        "evaluation_strategy": "steps",
        "disable_tqdm": True,
        "report_to": "none",
    }


def _saving(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "output_dir": args.output_dir,
        "save_strategy": "steps" if args.stop_after else "no",
        "save_steps": args.stop_after,
        "unified_checkpoint": not args.plain_checkpoint,
    }


def _form_groups(flags: Flags, settings: dict[str, Any]) -> Any:
    """Return the `TrainingArguments`. They start fleet only if the ranks have not met, and ours have."""
    if flags.mode.use_expert_parallel:
        form_expert_groups(flags)
    if flags.mode.route in ("dygraph", "expert_parallel"):
        return TrainingArguments(**settings)
    start_fleet = fleet.init

    def start_after_all(*args: Any, strategy: Any, **kwargs: Any) -> Any:
        not_met.stop()
        if device.on_cpu():
            for stand_in in collectives, tensor_parallel, sharded_checkpoint:
                stand_in.install()
            if flags.mode.route == "group_sharded":
                sharding_devices.install()
            strategy.hybrid_configs["mp_configs"].need_broadcast_data = False
            strategy.hybrid_configs["pp_configs"].use_batch_p2p_comm = False
        return start_fleet(*args, strategy=strategy, **kwargs)

    not_met = mock.patch.object(parallel_helper, "_is_parallel_ctx_initialized", return_value=False)
    not_met.start()
    with mock.patch.object(fleet, "init", start_after_all):
        return TrainingArguments(**settings)


def _held_parameters(family: Family, model: Any) -> dict[str, Any]:
    return family.stage_parameters(model) if family.flags.mode.pp_degree > 1 else family.parameters(model)


class Rows(paddle.io.Dataset):  # type: ignore[misc]
    def __init__(self, batches: Sequence[Batch]) -> None:
        self._rows = []
        for batch in batches:
            for row in range(len(batch.inputs)):
                mask = {} if batch.mask is None else {"attention_mask": batch.mask[row].astype(np.float32)}
                self._rows.append({"input_ids": batch.inputs[row], "labels": batch.labels[row], **mask})

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self._rows[index]


class SameOrderTrainer(Trainer):  # type: ignore[misc]
    """One card would shuffle with another sampler than several do, and so train on other batches."""

    def _get_train_sampler(self) -> Any:
        if self.args.world_size > 1:
            return super()._get_train_sampler()
        rows = self.args.per_device_train_batch_size
        return paddle.io.DistributedBatchSampler(self.train_dataset, rows, num_replicas=1, rank=0, shuffle=True)


class StopAfterSaving(TrainerCallback):  # type: ignore[misc]
    def on_save(self, _args: Any, _state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop = True


class Watch(TrainerCallback):  # type: ignore[misc]
    """Writes a row after each step's evaluation. The Trainer calls these methods in the order in which they stand."""

    def __init__(self, trainer: Any, family: Family, weights: Weights) -> None:
        self._trainer, self._family, self._shapes = trainer, family, shapes_of(weights)
        self._parameters = _held_parameters(family, trainer.model)
        self._layers = LayerWatch(family, trainer.model)
        self._overflows = amp.Overflows(family.flags.recipe, self._parameters)
        self._inputs: list[dict[str, Any]] = []
        self._watching = ExitStack()

    def on_train_begin(self, _args: Any, state: Any, _control: Any, **_: Any) -> None:
        self._done_before, self._initial = state.global_step, self._weights()
        self._adamw = self._trainer.optimizer
        # Sharding stage 2 keeps the optimizer that it wraps in `_optim`, and fleet's wrappers do in `_inner_opt`.
        self._adamw = vars(self._adamw).get("_optim", self._adamw)
        while hasattr(self._adamw, "_inner_opt"):
            self._adamw = self._adamw._inner_opt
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
        log.training_row(state.global_step, STEPS_PER_EPOCH, step, seconds, self._weights(), held_out)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        log.values("fact", self._family.final_facts(self._initial, self._weights()))

    def _whole_batch(self) -> Batch:
        """The rows that the data shards were fed since the last row of the log."""
        # Of a resumed epoch, the Trainer loads the batches that are done too, and passes over them.
        fed = self._inputs[-self._family.flags.micro_batches :]
        self._inputs = []
        shards = [[np.concatenate([inputs[name].numpy() for inputs in fed]) for name in ("input_ids", "labels")]]
        mode = self._family.flags.mode
        if mode.ranks > 1:
            own, shards = shards[0], []
            paddle.distributed.all_gather_object(shards, own)
        return Batch(*np.concatenate(shards[:: mode.mp_degree * mode.pp_degree], axis=1))

    def _weights(self) -> Weights:
        mode = self._family.flags.mode
        group = fleet.get_hybrid_communicate_group().get_model_parallel_group() if mode.mp_degree > 1 else None
        own = join_split({name: as_array(value) for name, value in self._parameters.items()}, self._shapes, group)
        return add_others(own) if mode.use_expert_parallel or mode.pp_degree > 1 else own

    def _facts(self) -> Facts:
        return {
            "after_step": self._done_before,
            "weights_digest": weights_digest(self._initial),
            "model_parameters": sum(array.size for array in self._initial.values()),
            "parameters": sum(map(local_size, self._parameters.values())),
            "optimizer_moments": sum(map(local_size, self._adamw._accumulators["moment1"].values())),
            "model_class": type(self._trainer.model_wrapped).__name__,
            **self._layers.facts(),
            **self._family.facts(),
            **amp.master_facts(self._adamw),
        }
