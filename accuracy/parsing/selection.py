"""Which of the lines that have a loss or a step are training rows?

The others are chatter that mentions a step, copies of a row, evaluation, the mean of an epoch, or redraws of a bar.
"""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from accuracy.parsing.choice import loss_candidates
from accuracy.parsing.draft import BAR_COUNT, BAR_TOTAL, COUNT, EVALUATION, Bar, DraftLog, Layout, Rows, last_before
from accuracy.parsing.numbers import Cells, Integers, Mask
from accuracy.parsing.vocabulary import Marker

AFTER_EVALUATION = (Marker.EVALUATION_ENDS, Marker.EPOCH_HEADING, Marker.LAUNCH, Marker.ERROR)


def without_chatter(rows: Rows, draft: DraftLog) -> Rows:
    """Of a console's lines with a step and no loss, keep those that look like a row or have a metric of one."""
    with_loss = [layout for layout in rows.layouts if layout.loss_end]
    templates = sorted({layout.template for layout in with_loss})
    first_names = {layout.first_two_names for layout in with_loss if len(layout.first_two_names) == 2}

    def looks_like_a_row(layout: Layout) -> bool:
        # In sorted order, a template that continues this one follows it directly.
        following = templates[bisect_left(templates, layout.template) :][:1]
        return "".join(following).startswith(layout.template) or layout.first_two_names in first_names

    layouts = [
        layout if looks_like_a_row(layout) else replace(layout, has_only_metrics=True) for layout in rows.layouts
    ]
    has_metric = rows.has_any(filter(draft.options.is_asked_for, rows.columns))
    return replace(rows, layouts=layouts)[
        has_metric | rows.by_layout(not layout.has_only_metrics for layout in layouts)
    ]


def without_copies(rows: Rows, draft: DraftLog) -> Rows:
    """A logger with two handlers prints every line twice. One row alone that comes twice stays, and is reported."""
    has_loss = rows.has_any(filter(draft.options.may_be_loss, rows.columns))
    has_loss &= rows.by_layout(layout.bar is None for layout in rows.layouts)
    has_step = rows.has_any([COUNT, *filter(draft.options.may_be_step, rows.columns)])
    is_copy = np.zeros(len(rows), bool)
    for positions in rows.by_rank():
        positions = positions[has_loss[positions]]
        repeats = np.arange(1, len(positions))
        for cells in rows.columns.values():
            before, after = cells.values[positions[repeats - 1]], cells.values[positions[repeats]]
            repeats = repeats[(before == after) | (np.isnan(before) & np.isnan(after))]
        if len(repeats) < 2:
            continue
        # How often each row comes in succession.
        counts = np.diff(np.delete(np.arange(len(positions)), repeats), append=len(positions))
        if has_step[positions[repeats]].all():
            is_copy[positions[repeats]] = (counts > 1).sum() >= max(2, len(counts) / 2)
        elif len(counts) > 2:
            # With no step, two rows can be equal by chance. So all rows must come the same number of times.
            is_copy[positions] = np.arange(len(positions)) % np.gcd.reduce(counts) > 0
    draft.leave_out("a copy of the row before it", rows.lines[is_copy])
    return rows[~is_copy]


def without_evaluation(rows: Rows, draft: DraftLog) -> Rows:
    """Leave out the evaluation that has no label on its own lines. The grammar has left out the rest."""
    if not draft.lines_of(Marker.EVALUATION_BEGINS, Marker.EVALUATION_HEADING):
        return rows
    ends = last_before(rows.lines, draft.lines_of(*AFTER_EVALUATION))
    is_evaluation = last_before(rows.lines, draft.lines_of(Marker.EVALUATION_BEGINS)) > ends
    has_loss = rows.by_layout(layout.loss_end > 0 for layout in rows.layouts) & ~is_evaluation
    headings = last_before(rows.lines, draft.lines_of(Marker.EVALUATION_HEADING))
    if (headings := np.where(headings > ends, headings, 0)[has_loss]).any():
        is_evaluation[has_loss] = _belongs_to_heading(rows[has_loss], headings, ends[has_loss], draft)
    draft.leave_out(EVALUATION, rows.lines[is_evaluation])
    return rows[~is_evaluation]


def _belongs_to_heading(rows: Rows, headings: Integers, ends: Integers, draft: DraftLog) -> Mask:
    """Training often goes on under `Evaluating...` with no word, so a row there needs a second sign to be left out.

    For each row, `headings` has the line of the heading above it or 0, and `ends` the line that began its epoch.
    """
    step_names = [COUNT, *filter(draft.options.may_be_step, rows.columns)]
    has_counter = rows.has_any([*step_names, BAR_COUNT, "epoch"])
    # A row may have further fields at the step of an evaluation, so what follows its loss is not compared.
    counted = set(np.unique(rows.layout_codes[has_counter]).tolist())
    texts = [
        layout.template[: layout.loss_end if code in counted else None] for code, layout in enumerate(rows.layouts)
    ]
    wordings = np.unique(np.array(texts, object), return_inverse=True)[1][rows.layout_codes]
    is_first = (np.diff(headings, prepend=0) > 0) & rows.by_layout("train" not in text.lower() for text in texts)

    # One sign is a wording that comes only directly under such headings, and that either interrupts the log's usual
    # rows or stands alone with no counter.
    starts_a_stretch = is_first | (np.diff(wordings, prepend=-1) != 0)
    follows_heading = is_first[starts_a_stretch][np.cumsum(starts_a_stretch) - 1]
    totals = np.bincount(wordings)
    is_usual = wordings == totals.argmax()
    interrupts = np.bincount(wordings, ~is_usual & (np.cumsum(is_usual) % is_usual.sum() > 0)) > 0
    stands_alone = np.bincount(wordings, is_first & ~has_counter) == totals
    has_own_wording = ((np.bincount(wordings, follows_heading) == totals) & (interrupts | stands_alone))[wordings]
    if len(rows.by_rank()) > 1:
        return np.asarray(has_own_wording)  # Another rank's row may come late, so its step proves nothing.

    # The other sign is a step that does not rise: it repeats the row above the heading, or counts anew until `Epoch 3`.
    above = np.searchsorted(rows.lines, headings) - 1
    moves = np.array([rows.column(name).values - rows.column(name).values[above] for name in (*step_names, "epoch")])
    does_not_rise = follows_heading & (above >= 0) & (ends == ends[above]) & (wordings == wordings[above])
    does_not_rise &= (moves[:-1] <= 0).any(axis=0) & ~(moves > 0).any(axis=0)
    does_not_rise &= rows.by_layout(layout.bar is None for layout in rows.layouts)
    repeats = is_first & ~(moves < 0).any(axis=0)
    counts_anew = np.isin(ends, draft.lines_of(Marker.EPOCH_HEADING)) & ~np.isin(headings, headings[~does_not_rise])
    return np.asarray(has_own_wording | (does_not_rise & (repeats | counts_anew)))


def without_fallbacks(rows: Rows, draft: DraftLog) -> Rows:
    """An epoch's mean, or the loss in a bar's brackets, is a row only where the log has nothing better."""
    unneeded = rows.by_layout(layout.is_fallback for layout in rows.layouts)
    if not unneeded.any():
        return rows
    in_bar = unneeded & rows.by_layout(layout.bar is not None for layout in rows.layouts)
    means = unneeded & ~in_bar
    if not loss_candidates(rows[~unneeded], draft):
        unneeded = in_bar if means.any() and loss_candidates(rows[means], draft) else ~in_bar
    draft.leave_out(EVALUATION, rows.lines[unneeded & ~in_bar])
    draft.leave_out("a progress bar", np.unique(rows.lines[unneeded & in_bar]))
    return rows[~unneeded]


def without_redraws(rows: Rows, step: str | None, loss: str, draft: DraftLog) -> Rows:
    """Keep the last draw of each step in tqdm's bars."""
    drawn = rows.by_layout(layout.bar == Bar.TQDM for layout in rows.layouts) & rows.columns[loss].present
    if not drawn.any():
        return rows
    steps, losses = rows.column(step or BAR_COUNT).values, rows.columns[loss].values
    epochs = np.nan_to_num(rows.column("epoch").values)
    dropped = np.zeros(len(rows), bool)
    for positions in rows.by_rank():
        draws = positions[drawn[positions]]
        if step == BAR_COUNT:
            # At 0, a bar shows the last epoch's loss, or in Lightning's first epoch a NaN that stands for none yet.
            at_zero = steps[draws] == 0
            is_fresh = (np.cumsum(~at_zero) == 0) & np.isfinite(losses[draws])
            dropped[draws[at_zero & ~is_fresh]] = True
            draws = draws[~dropped[draws]]
        overdrawn = draws[:-1][(np.diff(steps[draws]) == 0) & (np.diff(epochs[draws]) == 0)]
        draft.warn(
            "a progress bar showed a loss that is not finite", rows.lines[overdrawn[~np.isfinite(losses[overdrawn])]]
        )
        dropped[overdrawn] = True
    draft.leave_out("a redraw of a progress bar", np.unique(rows.lines[dropped]))
    draft.warn(
        "the loss is read from a progress bar, which skips fast steps and may round the loss. "
        "Print it on lines of its own",
        rows.lines[drawn][:1],
    )
    return rows[~dropped]


def with_one_row_per_keras_epoch(rows: Rows, draft: DraftLog) -> Rows:
    """Under each `Epoch 3/5`, Keras draws the mean so far until the epoch ends. Any bar after that is `evaluate`."""
    drawn = rows.by_layout(layout.bar in (Bar.KERAS, Bar.KERAS_RUNNING) for layout in rows.layouts)
    if not drawn.any():
        return rows
    draws = np.flatnonzero(drawn)
    headings = last_before(rows.lines[draws], draft.lines_of(Marker.EPOCH_HEADING))
    finished = rows.by_layout(layout.bar == Bar.KERAS for layout in rows.layouts)
    finished &= rows.column(BAR_COUNT).values == rows.column(BAR_TOTAL).values
    validated = rows.by_layout("val_" in layout.template for layout in rows.layouts)
    kept = ~drawn
    if headings.any():
        for group in np.split(draws, np.flatnonzero(np.diff(headings)) + 1)[int(headings[0] == 0) :]:
            last = _last_draw(group, rows.lines, finished, validated)
            kept[last] = True
            draft.leave_out(EVALUATION, np.unique(rows.lines[group[group > last]]))
        draft.leave_out(EVALUATION, np.unique(rows.lines[draws[headings == 0]]))
        steps = Cells.of_counts(np.where(drawn, rows.column("epoch").values, np.nan))
        rows = rows.with_column("step", rows.column("step").replaced(drawn, steps))
        draft.choices.append("the step is the epoch, and the loss is Keras' mean over it")
    else:
        # With one epoch there is no heading, and nothing tells `fit` from `evaluate`.
        is_last_on_its_line = np.diff(rows.lines, append=-1) != 0
        kept |= finished & is_last_on_its_line
        if (kept & drawn).sum() > 1:
            draft.warn("Keras' bars have no `Epoch` heading, so some may be evaluation", rows.lines[kept & drawn])
    return rows[kept].without_column(BAR_COUNT).without_column(COUNT)


def _last_draw(draws: Integers, lines: Integers, finished: Mask, validated: Mask) -> int:
    """Keras 3 draws the finished bar twice: in place, or else before and after the validation."""
    ends = draws[finished[draws]]
    if len(ends) == 0:
        return int(draws[-1])
    if validated[ends].any():
        return int(ends[validated[ends]][0])
    return int(ends[lines[ends] == lines[ends[0]]][-1])
