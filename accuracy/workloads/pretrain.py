"""Pretrain one of PaddleNLP's models in one mode, and log what the checker needs."""

import importlib
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import paddle

from accuracy.workloads import amp, corrections, device, dropout, log
from accuracy.workloads.checkpoint import SHARDED_FOLDER, paused_step, save_checkpoint, save_paused_step
from accuracy.workloads.data import Batch, Corpus
from accuracy.workloads.flags import Flags, parse_flags
from accuracy.workloads.loader import LoadedCorpus
from accuracy.workloads.models import family_of
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.gathering import mean_over_ranks
from accuracy.workloads.modes.trainer import Evaluating, Facts, Resumable, Step, Trainer
from accuracy.workloads.weights import Weights, weights_digest
from accuracy.workloads.whole_model import WholeModel


def main(argv: Sequence[str]) -> None:
    flags = parse_flags(argv)
    recipe, resume_from = flags.recipe, flags.loop.resume_from
    family = start_up(flags)
    paddle.seed(recipe.seed)

    corpus = (LoadedCorpus if recipe.loader_samples else Corpus)(recipe, flags.shape.vocab_size)
    log.note(f"Data: {recipe.input_dir or 'the seeded corpus'}; end-of-text token: {corpus.end_of_text}")
    log.values("fact", corpus.facts())
    done = paused_step(Path(resume_from)) if resume_from else 0
    whole_model = WholeModel(family)
    # One card resumes from whole weights. Several get theirs from what they saved, and from nowhere else.
    resumes_whole = resume_from and flags.mode.ranks == 1
    weights = whole_model.initial_weights(resume_from if resumes_whole else recipe.model_name_or_path)

    # Only the chosen mode is imported, so that a Paddle which breaks one mode's imports breaks no other.
    mode = importlib.import_module(f"accuracy.workloads.modes.{flags.mode.route}")
    trainer: Trainer = mode.build(flags, family, weights)
    if recipe.dropout_seeds:
        dropout.seed(flags)
    if resume_from:
        source = _resume(cast(Resumable, trainer), corpus, flags, done)
        log.values("fact", {"resumed_after_step": done, "resumed_from": source})
    train(trainer, corpus, whole_model, flags, done + 1)


def start_up(flags: Flags) -> Family:
    """Meet the other ranks, say in the log what will be trained, and put the stand-ins and corrections in place."""
    family = family_of(flags)
    device.join(flags.mode.device, flags.mode.ranks)
    log.values("flag", flags.logged())
    for name, reason in flags.mode.idle_flags():
        log.values("fact", {f"note.{name}": f"--{name} has no effect: {reason}"})
    amp.prepare(flags)
    corrections.apply(flags.mode.corrections)
    return family


def train(trainer: Trainer, corpus: Corpus, whole_model: WholeModel, flags: Flags, first: int) -> None:
    loop = flags.loop
    weights = initial = trainer.weights()
    last = min(loop.last_step or loop.max_steps, loop.max_steps)
    for number in range(first, last + 1):
        batch = corpus.training_batch(number)
        columns = _shard_columns(whole_model, weights, batch, loop.report_shards)
        started = time.perf_counter()
        masks: Facts = {}
        with dropout.watch_masks(masks) if number == first and flags.recipe.dropout_seeds else nullcontext():
            step = trainer.step(batch)
        seconds = time.perf_counter() - started

        if number == first:
            facts = _first_facts(initial, step, batch) | trainer.facts() | masks
            log.values("fact", {("resumed_" if first > 1 else "") + name: facts[name] for name in facts})
        if loop.report_held_out:
            columns["held_out_loss"] = cast(Evaluating, trainer).evaluate(corpus.held_out_batch(0))
        weights = trainer.weights()
        if loop.report_whole_batch:
            step = replace(step, loss=mean_over_ranks(step.loss, step.fed.tokens), fed=batch)
        if _due(number, loop.logging_freq):
            log.training_row(number, corpus.batches_per_epoch, step, seconds, weights, columns)
        if _due(number, loop.eval_freq):
            batches = [corpus.held_out_batch(index) for index in range(loop.eval_iters)]
            mean = np.average(whole_model.losses(weights, batches), weights=[held.tokens for held in batches])
            log.evaluation_row(number, float(mean))
        folder = Path(loop.output_dir, f"model_{number}")
        if (_due(number, loop.save_steps) or number == loop.pause_after) and paddle.distributed.get_rank() == 0:
            save_checkpoint(folder, weights, flags.shape)
        if number == loop.pause_after:
            cast(Resumable, trainer).save_state(folder)
            if paddle.distributed.get_rank() == 0:
                save_paused_step(folder, number)
            return
    log.values("fact", whole_model.family.final_facts(initial, weights))


def _resume(trainer: Resumable, corpus: Corpus, flags: Flags, done: int) -> str:
    folder = Path(flags.loop.resume_from)
    if (folder / SHARDED_FOLDER).is_dir():
        # Paddle loads such a state into tensors that exist, and Adam makes its own in the first step.
        trainer.step(corpus.training_batch(1))
    if not flags.loop.save_again:
        return trainer.load_state(folder)
    again = Path(flags.loop.output_dir, f"model_{done}_again")
    with paddle.utils.unique_name.guard():  # The second load must find the same names free as a new process would.
        trainer.load_state(folder)
        trainer.save_state(again)
    return f"{trainer.load_state(again)}, saved again"


def _due(number: int, frequency: int) -> bool:
    return frequency > 0 and number % frequency == 0


def _shard_columns(whole_model: WholeModel, weights: Weights, batch: Batch, count: int) -> dict[str, float]:
    """What each of `count` data-parallel ranks should log for this batch."""
    if not count:
        return {}
    shards = batch.split(count)
    columns: dict[str, list[float]] = {
        "tokens": [shard.tokens for shard in shards],
        "loss": whole_model.losses(weights, shards),
    }
    return {f"{name}_shard{index}of{count}": columns[name][index] for name in columns for index in range(count)}


def _first_facts(initial: Weights, step: Step, batch: Batch) -> Facts:
    return {
        "weights_digest": weights_digest(initial),
        "model_parameters": sum(array.size for array in initial.values()),
        "data_shard": _data_shard(step.fed, batch),
        "grad_norm_source": "paddle" if step.grad_norm_is_paddles else "ours",
    }


def _data_shard(fed: Batch, batch: Batch) -> str:
    """Name the slice of the batch that this rank was really fed, by finding its rows in the batch."""
    shards = batch.split(len(batch.inputs) // len(fed.inputs))
    matches = [index for index, shard in enumerate(shards) if np.array_equal(shard.inputs, fed.inputs)]
    due = paddle.distributed.get_rank() * len(shards) // paddle.distributed.get_world_size()
    index = due if due in matches else next(iter(matches), "none")  # Repetitive data can match twice.
    return f"{index}/{len(shards)}"
