"""PaddleNLP's own `Trainer`: its sampler, loop, optimizer, schedule, evaluation and checkpoints. We only watch.

It takes the flags of `pretrain`, and some of its own. Its loss is the mean of the micro-batches' means, so the runs
of one recipe must have the same --micro_batch_size, unless all rows have equally many labels.
"""

import argparse
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import paddle
import paddlenlp.version  # noqa: F401  The Trainer reads this, and expects the package to have imported it.
from paddlenlp.trainer import PrinterCallback, Trainer, TrainerCallback, set_seed

from accuracy.workloads import log
from accuracy.workloads.data import Corpus
from accuracy.workloads.errors import require
from accuracy.workloads.flags import flags_from, parser
from accuracy.workloads.models.family import Family
from accuracy.workloads.models.lora import LoRA
from accuracy.workloads.paddlenlp_trainer import arguments, rows
from accuracy.workloads.paddlenlp_trainer.watch import Watch, held_parameters
from accuracy.workloads.pretrain import start_up
from accuracy.workloads.relations.errors import relative_error
from accuracy.workloads.weights import Weights, set_weights
from accuracy.workloads.whole_model import WholeModel

NOT_TAKEN = (
    *("loader_samples", "dropout_seeds", "incr_every_n_steps", "decr_every_n_nan_or_inf"),
    *("split_param", "fleet_options", "pause_after", "resume_from", "report_shards"),
    *("save_again", "checkpoint_format", "report_held_out", "parameter_groups", "overlap_parameters"),
    *("buffer_max_size", "sync_comm", "exclude_layer", "varying_length", "save_dtype", "fully_shard"),
)


def main(argv: Sequence[str]) -> None:
    args = _parse(argv)
    flags = flags_from(args)
    arguments.check(flags)
    family = start_up(flags)

    corpus = Corpus(flags.recipe, flags.shape.vocab_size)
    log.values("fact", corpus.facts())
    weights = WholeModel(family).initial_weights(flags.recipe.model_name_or_path)
    training_arguments = arguments.training_arguments(flags, args)
    model = _build(family, training_arguments, weights, args)
    training, held_out = rows.datasets(corpus, args) if training_arguments.should_load_dataset else (None, None)
    trainer = SameOrderTrainer(model, args=training_arguments, train_dataset=training, eval_dataset=held_out)
    trainer.remove_callback(PrinterCallback)  # Its lines would be a second row for each step.
    if args.only_trainable:
        _leave_frozen_weights_out(trainer)
    if args.save_at_once:
        trainer.add_callback(SaveAtOnce(trainer))
    if args.stop_after:
        trainer.add_callback(StopAfterSaving())
    trainer.add_callback(Watch(trainer, family, weights, args.steps_per_epoch))
    trainer.train(_scattered(Path(args.resume_from_checkpoint)) if args.scattered else args.resume_from_checkpoint)
    if args.predict:
        log.values("fact", {"prediction_error": f"{_prediction_error(trainer, held_out):.3e}"})


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    options = parser()
    add = options.add_argument_group("trainer").add_argument
    add("--trainer", action="append", default=[], metavar="NAME=VALUE", help="a further field of TrainingArguments")
    add("--stop_after", type=int, default=0, help="save a checkpoint after this step, and stop")
    add("--resume_from_checkpoint", help="the folder checkpoint-N that --stop_after wrote")
    add("--save_at_once", action="store_true", help="after resuming, save into --output_dir at once, and stop")
    add("--scattered", action="store_true", help="resume as if each rank were a machine with some of the files")
    add("--plain_checkpoint", action="store_true", help="save each rank's state, not a unified one")
    add("--own_weights", action="store_true", help="keep PaddleNLP's initial weights")
    add("--freeze", default="", help="a regular expression for the names of the weights that do not train")
    add("--only_trainable", action="store_true", help="keep frozen weights from the optimizer, as fine-tuning does")
    add("--predict", action="store_true", help="after training, check what `predict` gathers from the ranks")
    add("--steps_per_epoch", type=int, default=6)
    add("--rows", choices=rows.KINDS, default="plain", help="what is special about the data")
    args = options.parse_args(argv)
    for name in NOT_TAKEN:
        require(getattr(args, name) == options.get_default(name), f"the Trainer takes no --{name}; leave it out")
    for name in "save_at_once", "scattered":
        require(
            not getattr(args, name) or bool(args.resume_from_checkpoint), f"--{name} needs --resume_from_checkpoint"
        )
    return args


def _leave_frozen_weights_out(trainer: Any) -> None:
    """`set_optimizer_grouped_parameters` would also let the norms decay, and so leave the recipe's curve."""
    trainer.create_scheduler(trainer.args.max_steps)
    trained = [weight for weight in trainer.model.parameters() if not weight.stop_gradient]
    with mock.patch.object(trainer.model, "parameters", return_value=trained):
        trainer.create_optimizer()


def _prediction_error(trainer: Any, held_out: Any) -> float:
    """The logits of all rows must come back once each, and in order, though the sampler repeats one to even them."""
    held_out = rows.Table(list(held_out)[1:])
    trainer.compute_metrics = lambda _: {}  # Without this, it keeps only the loss.
    gathered = trainer.predict(held_out).predictions
    logits = trainer.model(paddle.to_tensor([row["input_ids"] for row in held_out]))[0]
    return relative_error(gathered, logits.numpy())


def _scattered(checkpoint: Path) -> str:
    """Return a copy with only this rank's share of the tensors' files. The Trainer must send it the rest."""
    rank, ranks = paddle.distributed.get_rank(), paddle.distributed.get_world_size()
    os.environ.update(PADDLE_LOCAL_SIZE="1", PADDLE_RANK_IN_NODE="0")
    copy = checkpoint.parent / f"machine{rank}" / checkpoint.name
    shutil.copytree(checkpoint, copy)
    for number, file in enumerate(sorted(copy.glob("*.safetensors"))):
        if number % ranks != rank:
            file.unlink()
    return str(copy)


def _build(family: Family, training_arguments: Any, weights: Weights, args: argparse.Namespace) -> Any:
    mode, mp_rank = family.flags.mode, max(0, training_arguments.tensor_parallel_rank)
    if args.own_weights:
        set_seed(training_arguments.seed)  # As PaddleNLP's training scripts do.
    model = (family.build_pipeline if mode.pp_degree > 1 else family.build)(
        tensor_parallel_degree=mode.mp_degree,
        tensor_parallel_rank=mp_rank,
        tensor_parallel_output=mode.tensor_parallel_output,
        sequence_parallel=mode.sequence_parallel,
        virtual_pp_degree=mode.virtual_pp_degree,
    )
    parameters = held_parameters(family, model)
    # A weight that keeps its random start must come from the checkpoint, or from the first replica.
    is_copy = mode.broadcast_weights and training_arguments.dataset_rank > 0 and not mode.use_expert_parallel
    if not is_copy and not args.own_weights:
        # A checkpoint of adapters holds only those.
        is_saved = family.is_adapter if isinstance(family, LoRA) else bool
        unsaved = {name: parameter for name, parameter in parameters.items() if not is_saved(name)}
        set_weights(unsaved if args.resume_from_checkpoint else parameters, weights, mp_rank)
    for name, parameter in parameters.items():
        if args.freeze and re.search(args.freeze, name):
            parameter.stop_gradient = True
    return family.wrapper if isinstance(family, LoRA) else model


class SameOrderTrainer(Trainer):  # type: ignore[misc]
    """One card would shuffle with another sampler than several do, and so train on other batches."""

    def _get_train_sampler(self) -> Any:
        if self.args.world_size > 1:
            return super()._get_train_sampler()
        size = self.args.per_device_train_batch_size
        return paddle.io.DistributedBatchSampler(self.train_dataset, size, num_replicas=1, rank=0, shuffle=True)


class StopAfterSaving(TrainerCallback):  # type: ignore[misc]
    def on_save(self, _args: Any, _state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop = True


class SaveAtOnce(TrainerCallback):  # type: ignore[misc]
    """Saves what was just loaded, as a job does that converts a checkpoint or is stopped before its first step."""

    def __init__(self, trainer: Any) -> None:
        self._trainer = trainer

    def on_train_begin(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        self._trainer._save_checkpoint(self._trainer.model_wrapped)
        if args.world_size > 1:
            paddle.distributed.barrier()
        log.values("fact", {"saved_again": Path(args.output_dir, f"checkpoint-{state.global_step}").is_dir()})
        raise SystemExit
