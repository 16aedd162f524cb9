"""A progress bar draws a row many times. Which draw is the row?"""

import numpy as np

from accuracy.parsing.numbers import Cells, Integers, Mask
from accuracy.parsing.segments import last_before
from accuracy.parsing.sheet import BAR_COUNT, BAR_TOTAL, COUNT, EVALUATION, Bar, Rows, Sheet


def without_redraws(rows: Rows, step: str | None, loss: str, sheet: Sheet) -> Rows:
    """Keep the last draw of each step in tqdm's bars."""
    drawn = rows.by_layout(layout.bar == Bar.TQDM for layout in rows.layouts) & rows.columns[loss].present
    if not drawn.any():
        return rows
    steps, losses = rows.column(step or BAR_COUNT).values, rows.columns[loss].values
    epochs = np.nan_to_num(rows.column("epoch").values)
    dropped = np.zeros(len(rows), bool)
    for own in rows.by_rank():
        draws = own[drawn[own]]
        if step == BAR_COUNT:
            # At 0, a bar shows the last epoch's loss, or in Lightning's first epoch a NaN that stands for none yet.
            at_zero = steps[draws] == 0
            is_fresh = (np.cumsum(~at_zero) == 0) & np.isfinite(losses[draws])
            dropped[draws[at_zero & ~is_fresh]] = True
            draws = draws[~dropped[draws]]
        overdrawn = draws[:-1][(np.diff(steps[draws]) == 0) & (np.diff(epochs[draws]) == 0)]
        sheet.doubt("a loss that is not finite was drawn over", rows.lines[overdrawn[~np.isfinite(losses[overdrawn])]])
        dropped[overdrawn] = True
    sheet.pass_over("a redraw of a progress bar", np.unique(rows.lines[dropped]))
    sheet.doubt(
        "the loss is read from a progress bar, which skips steps when they are fast and may round it; "
        "print it on lines of its own",
        rows.lines[drawn][:1],
    )
    return rows[~dropped]


def one_row_a_keras_epoch(rows: Rows, sheet: Sheet) -> Rows:
    """Under each `Epoch 3/5`, Keras draws the mean so far until the epoch ends. Any bar after that is `evaluate`."""
    drawn = rows.by_layout(layout.bar in (Bar.KERAS, Bar.KERAS_RUNNING) for layout in rows.layouts)
    if not drawn.any():
        return rows
    draws = np.flatnonzero(drawn)
    headings = last_before(rows.lines[draws], sheet.marked("epoch"))
    finished = rows.by_layout(layout.bar == Bar.KERAS for layout in rows.layouts)
    finished &= rows.column(BAR_COUNT).values == rows.column(BAR_TOTAL).values
    validated = rows.by_layout("val_" in layout.skeleton for layout in rows.layouts)
    kept = ~drawn
    if headings.any():
        for group in np.split(draws, np.flatnonzero(np.diff(headings)) + 1)[int(headings[0] == 0) :]:
            last = _last_draw(group, rows.lines, finished, validated)
            kept[last] = True
            sheet.pass_over(EVALUATION, np.unique(rows.lines[group[group > last]]))
        sheet.pass_over(EVALUATION, np.unique(rows.lines[draws[headings == 0]]))
        steps = Cells.of_counts(np.where(drawn, rows.column("epoch").values, np.nan))
        rows = rows.with_column("step", rows.column("step").replaced(drawn, steps))
        sheet.choices.append("the step is the epoch, and the loss is Keras' mean over it")
    else:
        # With one epoch there is no heading, and nothing tells `fit` from `evaluate`.
        is_last_on_its_line = np.diff(rows.lines, append=-1) != 0
        kept |= finished & is_last_on_its_line
        if (kept & drawn).sum() > 1:
            sheet.doubt("Keras' bars have no `Epoch` heading, so some may be evaluation", rows.lines[kept & drawn])
    return rows[kept].without_column(BAR_COUNT).without_column(COUNT)


def _last_draw(draws: Integers, lines: Integers, finished: Mask, validated: Mask) -> int:
    """Keras 3 draws the finished bar twice: in place, or else before and after the validation."""
    ends = draws[finished[draws]]
    if len(ends) == 0:
        return int(draws[-1])
    if validated[ends].any():
        return int(ends[validated[ends]][0])
    return int(ends[lines[ends] == lines[ends[0]]][-1])
