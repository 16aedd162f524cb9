"""`parse`: print a log's rows, with each number as finely as the log printed it."""

import argparse
import csv
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from accuracy.errors import printable
from accuracy.parsing.model import Log
from accuracy.parsing.notices import describe, log_warnings, require_rows
from accuracy.parsing.numbers import as_printed
from accuracy.runs.sources import read_file, reading_options

BATCH_ROWS = 10_000


def run(args: argparse.Namespace) -> int:
    log = read_file(args.log, reading_options(args))
    require_rows(log)
    with suppress(BrokenPipeError):  # `| head` is no failure.
        (write_csv if args.csv else write_aligned)(log, sys.stdout)
        sys.stdout.flush()
    for label, lines in ("note", describe(log)), ("warning", log_warnings(log)):
        for line in lines:
            print(f"{label}: {printable(line)}", file=sys.stderr)
    return 0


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
