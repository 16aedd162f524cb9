"""Which lines are whole rows, and which were cut or garbled.

A cut number still reads as a number, so only the other rows can tell: the line lacks their later fields, or the
number lacks their width.
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from accuracy.parsing.numbers import GARBLED, Cells, Integers, Mask, as_printed
from accuracy.parsing.sheet import Rows, Sheet

LARGEST_STEP = 2**53
# A kind of line that comes more often than this is a format, not an accident.
RARE_LINES, RARE_SHARE = 3, 0.01
# Fewer numbers than this, with fewer decimals than this, can be equally wide by chance.
CHANCE_ROWS, CHANCE_DECIMALS = 8, 6
# Puts the width of every whole number below that of any number with decimals.
WHOLE_NUMBERS = -1000


def sort_out(rows: Rows, step: str | None, loss: str | None, sheet: Sheet) -> tuple[Mask, Mask]:
    """Mark the table's rows and the damaged lines, and report the lines that are neither."""
    losses, steps = rows.column(loss), rows.column(step)
    with np.errstate(invalid="ignore"):
        has_step = (steps.values >= 0) & (steps.values < LARGEST_STEP) & (steps.values == np.floor(steps.values))
    is_last = np.zeros(len(rows), bool)
    is_last[-1:] = rows.lines[-1:] == sheet.open_line
    is_aside = rows.by_layout(layout.aside for layout in rows.layouts)
    is_short = _shortened(rows) & ~is_aside
    cut = _ends_inside_a_number(rows, is_short, is_last) & losses.present
    cut |= is_last & rows.by_layout(layout.incomplete for layout in rows.layouts)
    cut |= _interrupted(rows, loss, sheet)
    garbled = (rows.by_layout(layout.garbled for layout in rows.layouts) & ~is_aside) | (losses.styles == GARBLED)

    whole = losses.printed & ~garbled
    if step:
        whole &= has_step
        damaged = cut | (garbled & steps.present) | (losses.present & steps.present & ~has_step)
    else:
        damaged = cut | (garbled & losses.present & _looks_like(rows, whole, loss))
    if (lacking := is_short & ~whole).any():
        # `step 5` on a line of its own is no damage if step 5 has its row.
        damaged |= lacking & (losses.present | (steps.present & ~np.isin(steps.values, steps.values[whole])))

    rest = ~whole & ~damaged
    if loss and (skipped := rest & has_step & ~is_aside).any():
        skipped &= ~np.isin(steps.values, steps.values[whole])
        if sheet.is_table:  # Trackers give each kind of metric its own rows.
            sheet.pass_over(f"a step with no {loss}", rows.lines[skipped])
        else:
            sheet.doubt(f"no row for a step with no {loss}, as when it was skipped", rows.lines[skipped])
    step_name = "step" if str(step).startswith("#") else step
    sheet.doubt(f"no row for a {loss} with no {step_name}, as in a summary", rows.lines[rest & losses.printed])
    # A line that was cut and then ended keeps its place, so that its step is not also called missing.
    return whole & ~(cut & is_last), damaged


def _looks_like(rows: Rows, whole: Mask, loss: str | None) -> Mask:
    """With no step to go by, tell `{'loss': None, 'epoch': 0.2}` from the setting `loss: cross_entropy`."""
    companions = [cells.printed for name, cells in rows.columns.items() if name != loss and cells.printed[whole].any()]
    if companions:
        return np.asarray(np.any(companions, axis=0))
    return np.cumsum(whole) > 0


def _skeleton_counts(rows: Rows) -> Counter[str]:
    counts = Counter[str]()
    sizes = np.bincount(rows.layout_codes, minlength=len(rows.layouts)).tolist()
    for layout, size in zip(rows.layouts, sizes, strict=True):
        if size and not layout.garbled and not layout.aside:
            counts[layout.skeleton] += size
    return counts


def _shortened(rows: Rows) -> Mask:
    """Mark the rare lines that are the beginning of a longer and commoner kind of line."""
    counts = _skeleton_counts(rows)
    # In sorted order, the lines that continue a skeleton follow it directly.
    continued: dict[str, int] = {}
    for longer, skeleton in pairwise(sorted(counts, reverse=True)):
        if skeleton and longer.startswith(skeleton):
            continued[skeleton] = counts[longer] + continued.get(longer, 0)
    rare = max(RARE_LINES, RARE_SHARE * len(rows))
    short = {skeleton for skeleton, longer in continued.items() if counts[skeleton] <= min(rare, longer)}
    return rows.by_layout(layout.skeleton in short for layout in rows.layouts)


def _ends_inside_a_number(rows: Rows, is_short: Mask, is_last: Mask) -> Mask:
    """Look at the last number of each short line, and of a last line that has no line end."""
    cut = np.zeros(len(rows), bool)
    for name in {rows.layouts[code].open_field for code in np.unique(rows.layout_codes[is_short | is_last])}:
        cells = rows.column(name)
        suspect = (is_short | is_last) & rows.by_layout(layout.open_field == name for layout in rows.layouts)
        others = cells[np.isfinite(cells.values) & ~suspect]
        if len(others.values):
            narrow = _widths(cells) < _widths(others).min()
            # Where widths vary, as with `repr`, a narrow number is no sign by itself.
            lost = narrow if _has_fixed_width(others) else is_short & (narrow | is_last)
            cut |= suspect & lost & np.isfinite(cells.values)
    return cut


def _interrupted(rows: Rows, loss: str | None, sheet: Sheet) -> Mask:
    """Mark the lines on which another writer cut into the loss, as in `step 2 loss 2.4 NCCL INFO ...`."""
    counts = _skeleton_counts(rows)
    if len(counts) < 2:
        return np.zeros(len(rows), bool)
    usual, most = counts.most_common(1)[0]
    rare = min(max(RARE_LINES, RARE_SHARE * len(rows)), most - 1)
    # Such a line is like the usual one up to its loss, and then goes another way.
    suspect = rows.by_layout(
        counts[layout.skeleton] <= rare
        and layout.loss_end > 0
        and usual.startswith(layout.skeleton[: layout.loss_end])
        and not usual.startswith(layout.skeleton)
        for layout in rows.layouts
    )
    losses = rows.column(loss)
    others = losses[np.isfinite(losses.values) & ~suspect]
    if not suspect.any() or len(others.values) < 2:
        return np.zeros(len(rows), bool)
    narrow = suspect & np.isfinite(losses.values) & (_widths(losses) < _widths(others).min())
    if np.ptp(_widths(others)) == 0:
        return np.asarray(narrow)
    sheet.doubt("the loss is shorter than any other, and other text follows it, as if it was cut", rows.lines[narrow])
    return np.zeros(len(rows), bool)


def _has_fixed_width(cells: Cells) -> bool:
    """Whether the numbers were printed by a format such as `%.4f`, and not as `repr` prints them."""
    widths = _widths(cells)
    if not (widths == widths[0]).all():
        return False
    decimals = int(widths[0])
    may_be_chance = len(widths) < CHANCE_ROWS and 0 < decimals < CHANCE_DECIMALS
    if not may_be_chance:
        return True
    # `repr` would have printed 2.20 as 2.2, so a last digit of 0 shows a format.
    return any(as_printed(value, decimals).endswith("0") for value in cells.values.tolist())


def _widths(cells: Cells) -> Integers:
    """Return a figure that falls when a number loses its end: its style, or for a whole number its digits."""
    with np.errstate(divide="ignore", invalid="ignore"):
        digits = np.nan_to_num(np.floor(np.log10(np.abs(cells.values))), posinf=0, neginf=0)
    return np.where(cells.styles > 0, cells.styles, WHOLE_NUMBERS + digits).astype(np.int64)
