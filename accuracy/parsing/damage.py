"""Which lines are whole rows, and which are truncated or garbled.

A number that lost its end still reads as a number, so only the other rows can tell: the line lacks their
later fields, or the number lacks their width.
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from accuracy.parsing.draft import DraftLog, Rows
from accuracy.parsing.numbers import GARBLED, Cells, Integers, Mask, as_printed

LARGEST_STEP = 2**53
# A kind of line that comes more often than this is a format, not an accident.
RARE_LINES, RARE_SHARE = 3, 0.01
# Fewer numbers than this, with fewer decimals than this, can be equally wide by chance.
CHANCE_ROWS, CHANCE_DECIMALS = 8, 6
# Puts the width of every whole number below that of any number with decimals.
WHOLE_NUMBERS = -1000


def find_damage(rows: Rows, step: str | None, loss: str | None, draft: DraftLog) -> tuple[Mask, Mask]:
    """Mark the table's rows and the damaged lines, and report the lines that are neither."""
    losses, steps = rows.column(loss), rows.column(step)
    with np.errstate(invalid="ignore"):
        has_step = (steps.values >= 0) & (steps.values < LARGEST_STEP) & (steps.values == np.floor(steps.values))
    is_last = np.zeros(len(rows), bool)
    is_last[-1:] = rows.lines[-1:] == draft.unterminated_line
    has_only_metrics = rows.by_layout(layout.has_only_metrics for layout in rows.layouts)
    is_short = _shortened(rows) & ~has_only_metrics
    truncated = _ends_inside_a_number(rows, is_short, is_last) & losses.present
    truncated |= is_last & rows.by_layout(layout.lacks_cells for layout in rows.layouts)
    truncated |= _interrupted(rows, loss, draft)
    garbled = (rows.by_layout(layout.is_garbled for layout in rows.layouts) & ~has_only_metrics) | (
        losses.styles == GARBLED
    )

    whole = losses.printed & ~garbled
    if step:
        whole &= has_step
        damaged = truncated | (garbled & steps.present) | (losses.present & steps.present & ~has_step)
    else:
        damaged = truncated | (garbled & losses.present & _looks_like(rows, whole, loss))
    if (lacking := is_short & ~whole).any():
        # `step 5` on a line of its own is no damage if step 5 has its row.
        damaged |= lacking & (losses.present | (steps.present & ~np.isin(steps.values, steps.values[whole])))

    rest = ~whole & ~damaged
    if loss and (skipped := rest & has_step & ~has_only_metrics).any():
        skipped &= ~np.isin(steps.values, steps.values[whole])
        if draft.is_table:  # Trackers give each kind of metric its own rows.
            draft.leave_out(f"a step with no {loss}", rows.lines[skipped])
        else:
            draft.warn(
                f"a step has no {loss}, so it was left out. The trainer may have skipped it", rows.lines[skipped]
            )
    step_name = "step" if str(step).startswith("#") else step
    draft.warn(
        f"a {loss} has no {step_name} beside it, so it was left out. It may be a summary",
        rows.lines[rest & losses.printed],
    )
    # A truncated line that has a line end keeps its place, so that its step is not also called missing.
    return whole & ~(truncated & is_last), damaged


def _looks_like(rows: Rows, whole: Mask, loss: str | None) -> Mask:
    """With no step to go by, tell `{'loss': None, 'epoch': 0.2}` from the setting `loss: cross_entropy`."""
    companions = [cells.printed for name, cells in rows.columns.items() if name != loss and cells.printed[whole].any()]
    if companions:
        return np.asarray(np.any(companions, axis=0))
    return np.cumsum(whole) > 0


def _template_counts(rows: Rows) -> Counter[str]:
    counts = Counter[str]()
    sizes = np.bincount(rows.layout_codes, minlength=len(rows.layouts)).tolist()
    for layout, size in zip(rows.layouts, sizes, strict=True):
        if size and not layout.is_garbled and not layout.has_only_metrics:
            counts[layout.template] += size
    return counts


def _shortened(rows: Rows) -> Mask:
    """Mark the rare lines that are the beginning of a longer and commoner kind of line."""
    counts = _template_counts(rows)
    # In sorted order, the lines that continue a template follow it directly.
    continued: dict[str, int] = {}
    for longer, template in pairwise(sorted(counts, reverse=True)):
        if template and longer.startswith(template):
            continued[template] = counts[longer] + continued.get(longer, 0)
    rare = max(RARE_LINES, RARE_SHARE * len(rows))
    short = {template for template, longer in continued.items() if counts[template] <= min(rare, longer)}
    return rows.by_layout(layout.template in short for layout in rows.layouts)


def _ends_inside_a_number(rows: Rows, is_short: Mask, is_last: Mask) -> Mask:
    """Look at the last number of each short line, and of a last line that has no line end."""
    truncated = np.zeros(len(rows), bool)
    for name in {rows.layouts[code].final_field for code in np.unique(rows.layout_codes[is_short | is_last])}:
        cells = rows.column(name)
        suspect = (is_short | is_last) & rows.by_layout(layout.final_field == name for layout in rows.layouts)
        others = cells[np.isfinite(cells.values) & ~suspect]
        if len(others.values):
            narrow = _widths(cells) < _widths(others).min()
            # Where widths vary, as with `repr`, a narrow number is no sign by itself.
            lost = narrow if _has_fixed_width(others) else is_short & (narrow | is_last)
            truncated |= suspect & lost & np.isfinite(cells.values)
    return truncated


def _interrupted(rows: Rows, loss: str | None, draft: DraftLog) -> Mask:
    """Mark the lines on which another writer cut into the loss, as in `step 2 loss 2.4 NCCL INFO ...`."""
    counts = _template_counts(rows)
    if len(counts) < 2:
        return np.zeros(len(rows), bool)
    usual, most = counts.most_common(1)[0]
    rare = min(max(RARE_LINES, RARE_SHARE * len(rows)), most - 1)
    # Such a line is like the usual one up to its loss, and then goes another way.
    suspect = rows.by_layout(
        counts[layout.template] <= rare
        and layout.loss_end > 0
        and usual.startswith(layout.template[: layout.loss_end])
        and not usual.startswith(layout.template)
        for layout in rows.layouts
    )
    losses = rows.column(loss)
    others = losses[np.isfinite(losses.values) & ~suspect]
    if not suspect.any() or len(others.values) < 2:
        return np.zeros(len(rows), bool)
    narrow = suspect & np.isfinite(losses.values) & (_widths(losses) < _widths(others).min())
    if np.ptp(_widths(others)) == 0:
        return np.asarray(narrow)
    draft.warn("other output may have interrupted a loss, which has fewer digits than any other", rows.lines[narrow])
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
