"""Pretrain PaddleNLP's GPT in one mode, and log what the checker needs."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import paddle

from accuracy.workloads import device, log
from accuracy.workloads.checkpoint import save_checkpoint
from accuracy.workloads.data import Batch, Corpus
from accuracy.workloads.dygraph import DygraphTrainer
from accuracy.workloads.evaluation import Evaluator
from accuracy.workloads.flags import Flags, parse_flags
from accuracy.workloads.static_parallel import StaticParallelTrainer
from accuracy.workloads.static_single import StaticSingleTrainer
from accuracy.workloads.trainer import Step, Trainer
from accuracy.workloads.weights import Weights, norm, weights_digest


def main(argv: Sequence[str]) -> None:
    flags = parse_flags(argv)
    device.join(flags.mode)
    log.values("env", device.environment())
    log.values("flag", asdict(flags.shape) | asdict(flags.recipe))
    paddle.seed(flags.recipe.seed)

    corpus = Corpus(flags.recipe, flags.shape.vocab_size)
    log.note(f"Data: {flags.recipe.input_dir or 'the seeded corpus'}; end-of-text token: {corpus.end_of_text}")
    log.values("fact", {"data_digest": corpus.digest()})

    trainer: Trainer
    if flags.mode.graph == "dygraph":
        trainer = DygraphTrainer(flags)
    elif flags.mode.ranks == 1:
        trainer = StaticSingleTrainer(flags)
    else:
        trainer = StaticParallelTrainer(flags)
    train(trainer, corpus, flags)


def train(trainer: Trainer, corpus: Corpus, flags: Flags) -> None:
    loop = flags.loop
    evaluator = Evaluator(flags)
    weights = trainer.weights()
    size = sum(array.size for array in weights.values())
    log.values("fact", {"weights_digest": weights_digest(weights), "model_parameters": size})

    for number in range(1, loop.max_steps + 1):
        batch = corpus.training_batch(number)
        shard_columns = _shard_columns(evaluator, weights, batch, loop.report_shards)
        started = time.perf_counter()
        step = trainer.step(batch)
        seconds = time.perf_counter() - started
        weights = trainer.weights()

        if number == 1:
            log.values("fact", asdict(trainer.holdings()) | _step_facts(step, batch))
        if _due(number, loop.logging_freq):
            log.training_row(number, corpus.batches_per_epoch, step, seconds, norm(weights.values()), shard_columns)
        if _due(number, loop.eval_freq):
            batches = [corpus.held_out_batch(index) for index in range(loop.eval_iters)]
            mean = np.average(evaluator.losses(weights, batches), weights=[held.tokens for held in batches])
            log.evaluation_row(number, float(mean))
        if _due(number, loop.save_steps) and paddle.distributed.get_rank() == 0:
            save_checkpoint(Path(loop.output_dir, f"model_{number}"), weights, flags.shape)


def _due(number: int, frequency: int) -> bool:
    return frequency > 0 and number % frequency == 0


def _shard_columns(evaluator: Evaluator, weights: Weights, batch: Batch, count: int) -> dict[str, float]:
    """What each of `count` data-parallel ranks should log for this batch."""
    if not count:
        return {}
    shards = batch.split(count)
    columns: dict[str, list[float]] = {
        "tokens": [shard.tokens for shard in shards],
        "loss": evaluator.losses(weights, shards),
    }
    return {f"{name}_shard{index}of{count}": columns[name][index] for name in columns for index in range(count)}


def _step_facts(step: Step, batch: Batch) -> dict[str, str]:
    """Name the slice of the batch that this rank was really fed, by finding its rows in the batch."""
    shards = batch.split(len(batch.inputs) // len(step.fed.inputs))
    matches = [index for index, shard in enumerate(shards) if np.array_equal(shard.inputs, step.fed.inputs)]
    rank = paddle.distributed.get_rank()
    index = rank if rank in matches else next(iter(matches), "none")  # Repetitive data can match twice.
    return {
        "data_shard": f"{index}/{len(shards)}",
        "grad_norm_source": "paddle" if step.grad_norm_is_paddles else "ours",
    }
