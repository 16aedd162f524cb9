"""Where a log starts again: new launches, as against new epochs and other ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from accuracy.parsing.model import Statement
from accuracy.parsing.numbers import Cells, Floats, Integers, Mask
from accuracy.parsing.sheet import Sheet


@dataclass(frozen=True)
class Launches:
    # The first line of each segment.
    lines: tuple[int, ...]
    by_epoch: bool

    def segment(self, lines: Integers) -> Integers:
        return np.searchsorted(np.array(self.lines), lines, side="right").astype(np.int64)


def rank_groups(columns: Mapping[str, Cells], size: int) -> list[Integers]:
    """Return each rank's rows."""
    if "rank" not in columns:
        return [np.arange(size)]
    ranks = np.nan_to_num(columns["rank"].values, nan=-1)
    order = np.argsort(ranks, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1)


def find_launches(
    lines: Integers, steps: Floats | None, columns: Mapping[str, Cells], may_reset: bool, sheet: Sheet
) -> Launches:
    """`may_reset` says that the step may count within an epoch."""
    stated = _stated_launches(sheet.statements)
    if sheet.is_table and "segment" in columns:  # Our own output.
        stated = lines[1:][np.diff(columns["segment"].values) > 0].tolist()
    restarts, by_epoch = list[tuple[int, int]](), False
    for rows in rank_groups(columns, len(lines)):
        at = lines[rows]
        epochs = np.diff(columns["epoch"].values[rows]) if "epoch" in columns else np.zeros(len(at[1:]))
        moves = epochs if steps is None else np.diff(steps[rows])
        if sheet.is_table and steps is not None and (moves < 0).any() and len(np.unique(steps[rows])) == len(rows):
            continue  # Sorted by something else.
        resets = (moves <= 0) & (epochs > 0) & may_reset
        banner = _between(at, marked(sheet, "launch"))
        if steps is None:
            again = (moves < 0) | banner
        else:
            again = ((moves < 0) | ((moves == 0) & _between(at, marked(sheet, "error")))) & ~resets
            again |= banner & (moves <= 0)
            # With no overlap there is nothing to choose between, and every row is judged.
            sheet.doubt("launched again, and the steps go on rising", at[1:][banner & ~again])
        new = again & ~_between(at, stated)
        restarts += zip(at[1:][new].tolist(), at[:-1][new].tolist(), strict=True)
        by_epoch |= bool((resets & ~again & ~_between(at, stated)).any())
    return Launches(tuple(sorted({1, *stated, *_first_of_each_launch(restarts)})), by_epoch)


def marked(sheet: Sheet, marker: str) -> list[int]:
    return [line for line, _ in sheet.markers.get(marker, [])]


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
