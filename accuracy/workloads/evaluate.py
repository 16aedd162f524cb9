"""The loss of fixed weights on two fixed batches, in a single model or in a pipeline. Nothing trains."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from accuracy.workloads import device, log
from accuracy.workloads.data import Batch
from accuracy.workloads.errors import require
from accuracy.workloads.flags import Flags, flags_from, parser
from accuracy.workloads.gpt2 import load_gpt2
from accuracy.workloads.models import family_of
from accuracy.workloads.models.gpt import EMBEDDING
from accuracy.workloads.modes import pipeline
from accuracy.workloads.weights import Weights, weights_digest
from accuracy.workloads.whole_model import WholeModel

# Where the first batch starts, as in PaddleNLP's own test of this mode.
FIRST_TOKEN = 100


def main(argv: Sequence[str]) -> None:
    arguments = parser()
    arguments.add_argument("--gpt2", help="a GPT-2 name on Hugging Face, or a folder")
    args = arguments.parse_args(argv)
    flags = flags_from(args)
    on_pipeline = flags.mode.route == "pipeline" and flags.mode.data_shards == 1
    require(
        not flags.recipe.use_amp and (flags.mode.ranks == 1 or on_pipeline),
        "the evaluation runs in float32, on one card or with --pp_degree above 1 and no data parallelism",
    )
    device.join(flags.mode.device, flags.mode.ranks)
    if args.gpt2:
        shape, weights = load_gpt2(args.gpt2)
        flags = replace(flags, shape=shape)
    else:
        weights = _whole_model(flags).initial_weights(flags.recipe.model_name_or_path)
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


def _whole_model(flags: Flags) -> WholeModel:
    """It is not split, so its vocabulary need not suit the mp degree."""
    one_card = replace(flags.mode, mp_degree=1, sequence_parallel=False, tensor_parallel_output=False)
    return WholeModel(family_of(replace(flags, mode=one_card)))


def _batches(flags: Flags) -> list[Batch]:
    """Rising token ids. The second batch ends on the vocabulary's last entry, which a split could lose."""
    rows, length, vocabulary = flags.recipe.global_batch_size, flags.recipe.max_seq_len, flags.shape.vocab_size
    offsets = np.arange(rows * length, dtype=np.int64).reshape(rows, length)
    starts = FIRST_TOKEN, vocabulary - 1 - offsets.size
    return [Batch((start + offsets) % vocabulary, (start + offsets + 1) % vocabulary) for start in starts]


def _single_losses(flags: Flags, weights: Weights, batches: Sequence[Batch]) -> list[float]:
    """In the pipeline's micro-batches, since a float32 sum in another order can by itself use up the limit."""
    model = _whole_model(flags)
    return [float(np.mean(model.losses(weights, batch.split(flags.micro_batches)))) for batch in batches]


def _pipeline_losses(flags: Flags, weights: Weights, batches: Sequence[Batch]) -> list[float]:
    """Pad the embedding until the mp ranks can share it; the loss leaves the padded rows' logits out."""
    vocabulary = flags.shape.vocab_size
    padding = -vocabulary % flags.mode.mp_degree
    flags = replace(flags, shape=replace(flags.shape, vocab_size=vocabulary + padding))
    if padding:
        require(EMBEDDING in weights, "--vocab_size must be a multiple of --mp_degree for this model")
        weights = {**weights, EMBEDDING: np.pad(weights[EMBEDDING], [(0, padding), (0, 0)])}
    model = pipeline.build(flags, family_of(flags), weights, real_vocabulary=vocabulary)
    losses = [model.evaluate(batch) for batch in batches]
    log.values("fact", model.facts())
    return losses
