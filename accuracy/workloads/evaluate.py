"""The loss of fixed weights on two fixed batches, in a single model or in a pipeline. Nothing trains."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from accuracy.workloads import device, gpt, log
from accuracy.workloads.arguments import flags_from, parser
from accuracy.workloads.checkpoint import EMBEDDING
from accuracy.workloads.combinations import refuse_bad_combinations
from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError
from accuracy.workloads.evaluation import Evaluator
from accuracy.workloads.flags import Flags
from accuracy.workloads.gpt2 import load_gpt2
from accuracy.workloads.modes import pipeline
from accuracy.workloads.modes.dygraph_fleet import micro_batches
from accuracy.workloads.weights import Weights, weights_digest

# Where the first batch starts, as in PaddleNLP's own test of this mode.
FIRST_TOKEN = 100


def main(argv: Sequence[str]) -> None:
    arguments = parser()
    arguments.add_argument("--gpt2", help="a GPT-2 name on Hugging Face, or a folder")
    args = arguments.parse_args(argv)
    flags = flags_from(args)
    if flags.recipe.use_amp or (flags.mode.ranks > 1 and flags.mode.route != "pipeline"):
        raise InputError("the evaluation runs in float32, on one card or with --pp_degree above 1")
    device.join(flags.mode.device, flags.mode.ranks)
    if args.gpt2:
        shape, weights = load_gpt2(args.gpt2)
        flags = replace(flags, shape=shape)
    else:
        weights = gpt.initial_weights(Evaluator(flags).model, flags.recipe.model_name_or_path, flags.recipe.seed)
    log.values("flag", asdict(flags.shape) | {"gpt2": args.gpt2, "max_seq_len": flags.recipe.max_seq_len})
    size = sum(array.size for array in weights.values())
    log.values("fact", {"weights_digest": weights_digest(weights), "model_parameters": size})

    batches = _batches(flags)
    if flags.mode.ranks == 1:
        losses = _single_losses(flags, weights, batches)
    else:
        losses = _pipeline_losses(flags, weights, batches)
    for number, (loss, batch) in enumerate(zip(losses, batches, strict=True), 1):
        log.loss_row(number, loss, batch.tokens)


def _batches(flags: Flags) -> list[Batch]:
    """Rising token ids. The second batch ends on the vocabulary's last entry, which a split could lose."""
    rows, length, vocabulary = flags.recipe.global_batch_size, flags.recipe.max_seq_len, flags.shape.vocab_size
    offsets = np.arange(rows * length, dtype=np.int64).reshape(rows, length)
    starts = FIRST_TOKEN, vocabulary - 1 - offsets.size
    return [Batch((start + offsets) % vocabulary, (start + offsets + 1) % vocabulary) for start in starts]


def _single_losses(flags: Flags, weights: Weights, batches: Sequence[Batch]) -> list[float]:
    """In the pipeline's micro-batches, since a float32 sum in another order can by itself use up the limit."""
    refuse_bad_combinations(flags)
    evaluator = Evaluator(flags)
    return [float(np.mean(evaluator.losses(weights, batch.split(micro_batches(flags))))) for batch in batches]


def _pipeline_losses(flags: Flags, weights: Weights, batches: Sequence[Batch]) -> list[float]:
    """Pad the embedding until the mp ranks can share it; the loss leaves the padded rows' logits out."""
    vocabulary = flags.shape.vocab_size
    padding = -vocabulary % flags.mode.mp_degree
    flags = replace(flags, shape=replace(flags.shape, vocab_size=vocabulary + padding))
    refuse_bad_combinations(flags)
    padded = {**weights, EMBEDDING: np.pad(weights[EMBEDDING], [(0, padding), (0, 0)])}
    model = pipeline.build(flags, padded, real_vocabulary=vocabulary)
    losses = [model.evaluate(batch) for batch in batches]
    log.values("fact", model.facts())
    return losses
