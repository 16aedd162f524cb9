"""The datasets that the Trainer gets, in the shapes that real data has."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.data import IGNORED_LABEL, Batch, Corpus

# masked: every label of two rows in four is masked, and so now and then a whole micro-batch's.
# short: each epoch and each evaluation ends on a batch that lacks two rows.
# short_evaluation: only each evaluation does, and it lacks three.
# stream: the training data is an iterable of no known length.
KINDS = ("plain", "masked", "short", "short_evaluation", "stream")
Row = dict[str, Any]


def datasets(corpus: Corpus, args: argparse.Namespace) -> tuple[Any, Any]:
    """Return the training data and the held-out data."""
    steps = args.max_steps if args.rows == "stream" else args.steps_per_epoch
    training = rows_of([corpus.training_batch(step) for step in range(1, steps + 1)])
    held_out = rows_of([corpus.held_out_batch(0)])
    if args.rows == "masked":
        for rows in training, held_out:
            for row in rows[0::4] + rows[1::4]:
                row["labels"] = np.full_like(row["labels"], IGNORED_LABEL)
    if args.rows == "short":
        training, held_out = training[:-2], held_out[:-2]
    if args.rows == "short_evaluation":
        held_out = held_out[:-3]
    return (Stream if args.rows == "stream" else Table)(training), Table(held_out)


def rows_of(batches: Sequence[Batch]) -> list[Row]:
    rows = []
    for batch in batches:
        for index in range(len(batch.inputs)):
            mask = {} if batch.mask is None else {"attention_mask": batch.mask[index].astype(np.float32)}
            rows.append({"input_ids": batch.inputs[index], "labels": batch.labels[index], **mask})
    return rows


class Table(paddle.io.Dataset):  # type: ignore[misc]
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Row:
        return self._rows[index]


class Stream(paddle.io.IterableDataset):  # type: ignore[misc]
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)
