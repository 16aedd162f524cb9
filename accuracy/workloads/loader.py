"""Global batches through Paddle's own `DataLoader` and `DistributedBatchSampler`.

Two samplers, as of two data-parallel ranks, each fill half of every batch. They do so in every mode, since
the sampler repeats samples to even out its ranks, and another number of them would train on other data.
"""

from typing import Any

import numpy as np
import paddle

from accuracy.workloads.data import IGNORED_LABEL, PADDING_TOKEN, Batch, Corpus
from accuracy.workloads.errors import require
from accuracy.workloads.flags import Recipe

SAMPLERS = 2


class LoadedCorpus(Corpus):
    def __init__(self, recipe: Recipe, vocab_size: int) -> None:
        super().__init__(recipe, vocab_size)
        require(
            recipe.loader_samples <= len(self._training),
            f"--loader_samples must be at most the corpus's {len(self._training)} training samples",
        )
        dataset = _Samples(self.samples(self._training[: recipe.loader_samples]))
        self._loaders = []
        for rank in range(SAMPLERS):
            rows = recipe.global_batch_size // SAMPLERS
            # Without padding, a short last batch could not be filled up.
            drop_last = not recipe.padded_rows
            sampler = paddle.io.DistributedBatchSampler(dataset, rows, SAMPLERS, rank, True, drop_last)
            sampler.set_epoch(recipe.seed)  # The epoch seeds the order. From here on the sampler counts by itself.
            self._loaders.append(paddle.io.DataLoader(dataset, batch_sampler=sampler))
        require(self.batches_per_epoch > 0, "--loader_samples must be at least --global_batch_size")
        self._batches: list[Batch] = []

    @property
    def batches_per_epoch(self) -> int:
        return len(self._loaders[0])

    def training_batch(self, step: int) -> Batch:
        while len(self._batches) < step:
            epoch = [self._joined(halves) for halves in zip(*self._loaders, strict=True)]
            if len(epoch) != self.batches_per_epoch:
                raise RuntimeError(f"the DataLoader has the length {self.batches_per_epoch}, and gave {len(epoch)}")
            self._batches += epoch
        return self._batches[step - 1]

    def held_out_batch(self, index: int) -> Batch:
        """The last third of the rows has no label that counts, as if the batch were short."""
        batch = super().held_out_batch(index)
        batch.labels[len(batch.labels) * 2 // 3 :] = IGNORED_LABEL
        return batch

    def _joined(self, halves: tuple[dict[str, Any], ...]) -> Batch:
        """Fill a short half with rows that are all padding, since a pipeline needs batches of one size."""
        blanks = {"inputs": PADDING_TOKEN, "labels": IGNORED_LABEL, "mask": False}
        missing = self._recipe.global_batch_size // SAMPLERS - len(halves[0]["inputs"])
        arrays = {}
        for name in halves[0]:
            filled = [
                np.pad(half[name].numpy(), [(0, missing), (0, 0)], constant_values=blanks[name]) for half in halves
            ]
            arrays[name] = np.concatenate(filled)
        return Batch(**arrays)


class _Samples(paddle.io.Dataset):  # type: ignore[misc]
    def __init__(self, batch: Batch) -> None:
        self._arrays = {name: array for name, array in vars(batch).items() if array is not None}

    def __len__(self) -> int:
        return len(self._arrays["inputs"])

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {name: array[index] for name, array in self._arrays.items()}
