"""Global batches, from token files or a seeded corpus. Every rank sees the same ones."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Recipe
from accuracy.workloads.token_files import read_token_files

Tokens = NDArray[np.int64]

IGNORED_LABEL = -100
GPT2_END_OF_TEXT = 50256
SEEDED_SAMPLES = 512
PADDING_TOKEN = 0
HELD_OUT_ONE_IN = 20
# Fixed rather than --max_steps, so that a run that stops early does not also read as changed data.
DIGEST_STEPS = 20


@dataclass(frozen=True)
class Batch:
    inputs: Tokens
    labels: Tokens
    # False where a row is padded. None if no row is.
    mask: NDArray[np.bool_] | None = None

    @property
    def tokens(self) -> int:
        """The number of positions that count in the loss."""
        return int((self.labels != IGNORED_LABEL).sum())

    def split(self, parts: int) -> list["Batch"]:
        return [self.rows(indices) for indices in np.array_split(np.arange(len(self.inputs)), parts)]

    def padded_by(self, columns: int) -> "Batch":
        """Return the batch with more padding on the right, which changes no causal model's loss."""
        widths = [(0, 0), (0, columns)]
        return Batch(
            np.pad(self.inputs, widths, constant_values=PADDING_TOKEN),
            np.pad(self.labels, widths, constant_values=IGNORED_LABEL),
            None if self.mask is None else np.pad(self.mask, widths),
        )

    def rows(self, indices: NDArray[np.int_]) -> "Batch":
        return Batch(self.inputs[indices], self.labels[indices], None if self.mask is None else self.mask[indices])


class Corpus:
    """One stream of tokens, cut into samples. The last twentieth is held out for evaluation."""

    def __init__(self, recipe: Recipe, vocab_size: int) -> None:
        self._recipe = recipe
        self._vocab_size = vocab_size
        self.end_of_text = recipe.eos_token_id
        if recipe.input_dir:
            self._stream, lengths = read_token_files(Path(recipe.input_dir))
            if self.end_of_text is None:
                self.end_of_text = _end_of_text(self._stream, lengths)
        else:
            self._stream = _seeded_stream(recipe, vocab_size)
        samples = (len(self._stream) - 1) // recipe.max_seq_len
        if samples < 2:
            raise InputError(
                f"{recipe.input_dir} holds {len(self._stream)} tokens, too few for two samples. "
                "Add data or lower --max_seq_len."
            )
        training = samples - max(1, samples // HELD_OUT_ONE_IN)
        self._training = np.random.RandomState(recipe.seed).permutation(training)
        self._held_out = np.arange(training, samples)

    @property
    def batches_per_epoch(self) -> int:
        return max(1, len(self._training) // self._recipe.global_batch_size)

    def training_batch(self, step: int) -> Batch:
        return self._batch(self._training, (step - 1) % self.batches_per_epoch)

    def held_out_batch(self, index: int) -> Batch:
        return self._batch(self._held_out, index)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for step in range(1, DIGEST_STEPS + 1):
            batch = self.training_batch(step)
            digest.update(batch.inputs.tobytes() + batch.labels.tobytes())
            if batch.mask is not None:
                digest.update(batch.mask.tobytes())
        return f"sha256:{digest.hexdigest()[:16]}"

    def facts(self) -> dict[str, object]:
        batches = [self.training_batch(step) for step in range(1, DIGEST_STEPS + 1)]
        used = np.intersect1d([batch.inputs for batch in batches], [batch.labels for batch in batches])
        padding = [np.mean(~batch.mask[:, 0]) for batch in batches if batch.mask is not None]
        return {
            "data_digest": self.digest(),
            # The entries of the vocabulary that are never an input, or never a label.
            "unused_tokens": self._vocab_size - len(used),
            "left_padded_rows": f"{np.mean(padding) if padding else 0:.2f}",
            "batches_per_epoch": self.batches_per_epoch,
        }

    def _batch(self, samples: Tokens, index: int) -> Batch:
        rows = self._recipe.global_batch_size
        return self.samples(samples.take(np.arange(index * rows, (index + 1) * rows), mode="wrap"))

    def samples(self, numbers: Tokens) -> Batch:
        chosen, length = numbers[:, None], self._recipe.max_seq_len
        window = self._stream[chosen * length + np.arange(length + 1)].astype(np.int64)
        if window.min() < 0 or window.max() >= self._vocab_size:
            raise InputError(
                f"{self._recipe.input_dir} has token ids from {window.min()} to {window.max()}, but the "
                f"vocabulary has {self._vocab_size} entries. Set --vocab_size or use a matching checkpoint."
            )
        inputs = np.ascontiguousarray(window[:, :-1])
        masked = inputs == self.end_of_text
        if self._recipe.uneven_masks:
            masked |= np.arange(length) < chosen % length  # The samples come shuffled, and so do these lengths.
        batch = Batch(inputs, np.where(masked, IGNORED_LABEL, window[:, 1:]))
        return _padded(batch, chosen) if self._recipe.padded_rows else batch


def _padded(batch: Batch, numbers: Tokens) -> Batch:
    """Blank up to a quarter of each row at either end. Only padding on the left makes a causal model need a mask."""
    length = batch.inputs.shape[1]
    choices = length // 4 + 1
    left, right = numbers % choices, numbers // choices % choices
    mask = (left <= np.arange(length)) & (np.arange(length) < length - right)
    return Batch(np.where(mask, batch.inputs, PADDING_TOKEN), np.where(mask, batch.labels, IGNORED_LABEL), mask)


def _seeded_stream(recipe: Recipe, vocab_size: int) -> Tokens:
    """Tokens that mostly follow a fixed successor rule, so that the loss can fall.

    RandomState's stream is frozen across NumPy versions, and integer arithmetic is the same on any CPU.
    """
    random = np.random.RandomState(recipe.seed)
    length = SEEDED_SAMPLES * recipe.max_seq_len + 1
    stream: Tokens
    if recipe.whole_vocabulary:
        used = vocab_size
        stream = random.randint(0, used, length, dtype=np.int64)
    else:
        used = min(vocab_size, 199)
        stream = random.randint(0, used, (3, length), dtype=np.int64).prod(axis=0) // used**2
    for position in np.flatnonzero(random.randint(0, 5, length - 1)):
        stream[position + 1] = (stream[position] * 7 + 3) % used
    return stream


def _end_of_text(stream: Tokens, lengths: Tokens) -> int:
    ends = np.cumsum(lengths[:1000], dtype=np.int64) - 1
    last_tokens = np.unique(stream[ends])
    return int(last_tokens[0]) if len(ends) > 1 and len(last_tokens) == 1 else GPT2_END_OF_TEXT
