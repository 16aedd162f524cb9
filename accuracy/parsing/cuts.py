"""Lines that lost their end. A cut number still reads as a number, so only the other rows can tell."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from accuracy.parsing.numbers import Cells, Integers, Mask, as_printed
from accuracy.parsing.sheet import Sheet

# A shorter line that comes more often than this is a format, not an accident.
RARE_LINES, RARE_SHARE = 3, 0.01
CHANCE_ROWS, CHANCE_DECIMALS = 8, 6


def shortened(layouts: Integers, sheet: Sheet) -> Mask:
    """Mark the rare lines that are the beginning of a longer and commoner kind of line."""
    counts: dict[str, int] = {}
    sizes = np.bincount(layouts, minlength=len(sheet.layouts)).tolist()
    for layout, size in zip(sheet.layouts, sizes, strict=True):
        if size and not layout.garbled:
            counts[layout.skeleton] = counts.get(layout.skeleton, 0) + size
    # In sorted order, the lines that continue a skeleton follow it directly.
    continued: dict[str, int] = {}
    for longer, skeleton in pairwise(sorted(counts, reverse=True)):
        if skeleton and longer.startswith(skeleton):
            continued[skeleton] = counts[longer] + continued.get(longer, 0)
    rare = max(RARE_LINES, RARE_SHARE * len(layouts))
    short = {skeleton for skeleton, longer in continued.items() if counts[skeleton] <= min(rare, longer)}
    return np.array([layout.skeleton in short for layout in sheet.layouts])[layouts]


def cut_in_a_number(columns: Mapping[str, Cells], layouts: Integers, short: Mask, last: Mask, sheet: Sheet) -> Mask:
    """Mark the lines that end inside a number. `last` marks a last line with no line end."""
    cut = np.zeros(len(layouts), bool)
    open_fields = [layout.open_field for layout in sheet.layouts]
    open_fields[0] = _last_column(sheet)
    for name in {open_fields[layout] for layout in np.unique(layouts[short | last])} & columns.keys():
        cells = columns[str(name)]
        suspect = (short | last) & np.array([field == name for field in open_fields])[layouts]
        others = cells[np.isfinite(cells.values) & ~suspect]
        if len(others.values):
            narrow = _widths(cells) < _widths(others).min()
            # Where widths vary, as with `repr`, a narrow number is no sign by itself.
            lost = narrow if _has_fixed_width(others) else short & (narrow | last)
            cut |= suspect & lost & np.isfinite(cells.values)
    return cut


def _last_column(sheet: Sheet) -> str | None:
    """A table's last line, if it is text with no line end, ends in its last column."""
    return next(reversed(sheet.names), None) if sheet.texts.get(sheet.open_line or 0, "")[-1:].isdigit() else None


def _has_fixed_width(cells: Cells) -> bool:
    """A few short numbers can be equally wide by chance, unless one shows its padding."""
    widths = _widths(cells)
    if not (widths == widths[0]).all():
        return False
    if len(widths) >= CHANCE_ROWS or not 0 < widths[0] < CHANCE_DECIMALS:
        return True
    return any(as_printed(value, int(widths[0])).endswith("0") for value in cells.values.tolist())


def _widths(cells: Cells) -> Integers:
    """The style, or for a whole number its digits, counted up from below every style with decimals."""
    with np.errstate(divide="ignore", invalid="ignore"):
        digits = np.nan_to_num(np.floor(np.log10(np.abs(cells.values))), posinf=0, neginf=0)
    return np.where(cells.styles > 0, cells.styles, digits - 1000).astype(np.int64)
