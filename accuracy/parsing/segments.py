"""Where a log starts again: new launches, as against new epochs and other ranks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accuracy.parsing.model import Statement
from accuracy.parsing.numbers import Floats, Integers, Mask
from accuracy.parsing.sheet import Rows, Sheet


@dataclass(frozen=True)
class Launches:
    # The first line of each segment.
    lines: tuple[int, ...]
    by_epoch: bool

    def segment(self, lines: Integers) -> Integers:
        return np.searchsorted(np.array(self.lines), lines, side="right").astype(np.int64)


def find_launches(rows: Rows, steps: Floats | None, may_reset: bool, sheet: Sheet) -> Launches:
    """`may_reset` says that the step may count within an epoch."""
    stated = _stated_launches(sheet.statements)
    if sheet.is_table and "segment" in rows.columns:  # Our own output.
        stated = rows.lines[1:][np.diff(rows.columns["segment"].values) > 0].tolist()
    restarts, by_epoch = list[tuple[int, int]](), False
    for own in rows.by_rank():
        lines = rows.lines[own]
        # Each of these has an entry for every row but the first, about the way from the row before.
        epochs = np.diff(rows.columns["epoch"].values[own]) if "epoch" in rows.columns else np.zeros(len(lines[1:]))
        moves = epochs if steps is None else np.diff(steps[own])
        if sheet.is_table and steps is not None and (moves < 0).any() and len(np.unique(steps[own])) == len(own):
            continue  # Sorted by something else.
        new_epoch = (moves <= 0) & (epochs > 0) & may_reset
        # A phase with its own name for the loss may count its own steps, and repeats nothing by that.
        new_epoch |= (moves <= 0) & _between(lines, sheet.phase_lines) & (steps is not None)
        banner = _between(lines, sheet.marked("launch"))
        if steps is None:
            again = (moves < 0) | banner
        else:
            again = ((moves < 0) | ((moves == 0) & _between(lines, sheet.marked("error")))) & ~new_epoch
            again |= banner & (moves <= 0)
            # With no overlap there is nothing to choose between, and every row is judged.
            sheet.doubt("launched again, and the steps go on rising", lines[1:][banner & ~again])
        unstated = ~_between(lines, stated)
        restarts += zip(lines[1:][again & unstated].tolist(), lines[:-1][again & unstated].tolist(), strict=True)
        by_epoch |= bool((new_epoch & ~again & unstated).any())
    return Launches(tuple(sorted({1, *stated, *_first_of_each_launch(restarts)})), by_epoch)


def last_before(lines: Integers, marks: Sequence[int]) -> Integers:
    """Return the last mark before each line, or 0."""
    return np.array([0, *marks], np.int64)[np.searchsorted(np.array(marks, np.int64), lines)]


def _between(lines: Integers, marks: Sequence[int]) -> Mask:
    """For each row but the first: is there a mark since the row before?"""
    if not marks:
        return np.zeros(len(lines[1:]), bool)
    return np.diff(np.searchsorted(np.array(marks), lines, side="right")) > 0


def _first_of_each_launch(restarts: Sequence[tuple[int, int]]) -> list[int]:
    """Every rank shows a restart, as its first line after and its last before. They are one launch."""
    starts = [1]
    for after, before in sorted(restarts):
        if before >= starts[-1]:
            starts.append(after)
    return starts


def _stated_launches(statements: Sequence[Statement]) -> list[int]:
    """A worker describes itself once, so this finds even a launch that died before its first step."""
    starts, names = [], set[str]()
    for statement in statements:
        if statement.kind == "env":
            if statement.name in names:
                starts.append(statement.line)
                names.clear()
            names.add(statement.name)
    return starts
