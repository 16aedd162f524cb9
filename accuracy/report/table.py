"""A log's rows, with each number as finely as the log printed it."""

import csv
from collections.abc import Iterator
from typing import TextIO

from accuracy.parsing.model import Log
from accuracy.parsing.numbers import as_printed

BATCH_ROWS = 10_000


def column_order(log: Log) -> list[str]:
    return list(dict.fromkeys(["step", "loss", *log.table.columns]))


def write_csv(log: Log, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(column_order(log))
    for columns in _batches(log):
        writer.writerows(zip(*columns, strict=True))


def write_aligned(log: Log, file: TextIO) -> None:
    """The first rows set the widths, so that a long log starts to show at once."""
    names, widths = column_order(log), list[int]()
    for columns in _batches(log):
        rows = list(zip(*columns, strict=True))
        if not widths:
            widths = [max(map(len, [name, *column])) for name, column in zip(names, columns, strict=True)]
            rows.insert(0, tuple(names))
        file.writelines("  ".join(map(str.rjust, row, widths)).rstrip() + "\n" for row in rows)


def _batches(log: Log) -> Iterator[list[list[str]]]:
    for start in range(0, len(log.rows), BATCH_ROWS):
        rows = log.rows.iloc[start : start + BATCH_ROWS]
        yield [
            list(map(as_printed, rows[name].tolist(), log.cells[name].styles[rows.index].tolist()))
            if name in log.cells
            else list(map(str, rows[name].tolist()))
            for name in column_order(log)
        ]
