"""Global batches, from PaddleNLP's token files or a seeded corpus. Every rank sees the same ones."""

import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Recipe

Tokens = NDArray[np.int64]

IGNORED_LABEL = -100
GPT2_END_OF_TEXT = 50256
SEEDED_SAMPLES = 512
HELD_OUT_ONE_IN = 20
# Fixed rather than --max_steps, so that a run that stops early does not also read as changed data.
DIGEST_STEPS = 20


@dataclass(frozen=True)
class Batch:
    inputs: Tokens
    labels: Tokens

    @property
    def tokens(self) -> int:
        """The number of positions that count in the loss."""
        return int((self.labels != IGNORED_LABEL).sum())

    def split(self, parts: int) -> list["Batch"]:
        return list(map(Batch, np.array_split(self.inputs, parts), np.array_split(self.labels, parts)))


class Corpus:
    """One stream of tokens, cut into samples. The last twentieth is held out for evaluation."""

    def __init__(self, recipe: Recipe, vocab_size: int) -> None:
        self._recipe = recipe
        self._vocab_size = vocab_size
        self.end_of_text = recipe.eos_token_id
        if recipe.input_dir:
            self._stream, lengths = _read_token_files(Path(recipe.input_dir))
            if self.end_of_text is None:
                self.end_of_text = _end_of_text(self._stream, lengths)
        else:
            self._stream = _seeded_stream(recipe.seed, vocab_size, SEEDED_SAMPLES * recipe.max_seq_len + 1)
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
        return f"sha256:{digest.hexdigest()[:16]}"

    def _batch(self, samples: Tokens, index: int) -> Batch:
        rows, length = self._recipe.global_batch_size, self._recipe.max_seq_len
        chosen = samples.take(np.arange(index * rows, (index + 1) * rows), mode="wrap")[:, None]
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
        return Batch(inputs, np.where(masked, IGNORED_LABEL, window[:, 1:]))


def _seeded_stream(seed: int, vocab_size: int, length: int) -> Tokens:
    """Skewed tokens that follow a fixed successor rule four times in five, so the loss can fall.

    RandomState's stream is frozen across NumPy versions, and integer arithmetic is the same on any CPU.
    """
    random = np.random.RandomState(seed)
    used = min(vocab_size, 199)
    stream: Tokens = random.randint(0, used, (3, length), dtype=np.int64).prod(axis=0) // used**2
    for position in np.flatnonzero(random.randint(0, 5, length - 1)):
        stream[position + 1] = (stream[position] * 7 + 3) % used
    return stream


def _read_token_files(folder: Path) -> tuple[Tokens, Tokens]:
    found = sorted(folder.glob("*_ids.npy"))
    if len(found) != 1:
        raise InputError(
            f"--input_dir {folder} must be a folder with one <prefix>_ids.npy and its <prefix>_idx.npz; "
            f"found {', '.join(path.name for path in found) or 'no *_ids.npy'}. "
            "Leave the flag out for the seeded corpus."
        )
    ids = found[0]
    index = ids.with_name(ids.name.removesuffix("_ids.npy") + "_idx.npz")
    try:
        stream = np.load(ids, mmap_mode="r")
        with np.load(index) as arrays:
            lengths = arrays["lens"]
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {ids} with {index.name}: {error}. Write both files again.") from error
    if stream.ndim != 1 or stream.dtype.kind not in "iu" or lengths.sum() != len(stream):
        raise InputError(
            f"{index} lists {lengths.sum()} tokens, but {ids.name} holds {stream.dtype} values of shape "
            f"{stream.shape}. Use an index and a flat array of integer ids that were written together."
        )
    return stream, lengths


def _end_of_text(stream: Tokens, lengths: Tokens) -> int:
    ends = np.cumsum(lengths[:1000], dtype=np.int64) - 1
    last_tokens = np.unique(stream[ends])
    return int(last_tokens[0]) if len(ends) > 1 and len(last_tokens) == 1 else GPT2_END_OF_TEXT
