"""Make sense of the step counter: it may be missing, be rounded, or start again with each epoch or a new launch."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing.choice import possible_steps
from accuracy.parsing.draft import DraftLog, Rows, name_some
from accuracy.parsing.model import Statement
from accuracy.parsing.numbers import CAPITAL, EXPONENT, Cells, Floats, Integers, Mask
from accuracy.parsing.vocabulary import EPOCH_NUMBER, GLOBAL_STEPS, Marker


def with_epochs_of_headings(rows: Rows, draft: DraftLog) -> Rows:
    """Take the epoch from the headings between the rows, where the rows have none."""
    if not (headings := draft.markers[Marker.EPOCH_HEADING]):
        return rows
    epochs, printed = _epochs_above(rows, headings), rows.column("epoch")
    return rows.with_column("epoch", printed.replaced(~printed.present, Cells.of_counts(epochs)))


def with_mentioned_epochs(rows: Rows, step: str, draft: DraftLog) -> Rows:
    """Where the step goes back just as the lines between the rows name a later epoch, a new epoch has begun."""
    mentions = draft.markers[Marker.EPOCH_MENTION]
    if not mentions or step in GLOBAL_STEPS or rows.column("epoch").printed.any():
        return rows
    epochs = _epochs_above(rows, mentions)
    if np.isnan(epochs[:1]).all() and not np.isnan(epochs).all():
        # This log names each epoch when it ends.
        epochs = np.nan_to_num(epochs + 1, nan=float(np.nanmin(epochs)))
    with_epochs = rows.with_column("epoch", Cells.of_counts(epochs))
    return with_epochs if ((rows.differences(step) < 0) & (with_epochs.differences("epoch") > 0)).any() else rows


def _epochs_above(rows: Rows, lines: Mapping[int, str]) -> Floats:
    """For each row, return the epoch that the last of these lines above it names. Chinese has the number alone."""
    numbers = [EPOCH_NUMBER.findall(text) or re.findall(r"(\d+)(?:/\d+)?\D*$", text) for text in lines.values()]
    epochs = np.array([np.nan, *(float(found[-1]) if found else np.nan for found in numbers)])
    return epochs[np.searchsorted(np.array(list(lines)), rows.lines)]


def with_exact_steps(rows: Rows, step: str, draft: DraftLog) -> tuple[Rows, str | None]:
    """Continue the exact steps through the rounded ones, which the grammar has respelt: `750, 1K, 1K` has 1250."""
    cells = rows.columns[step]
    is_rounded = (cells.styles >= EXPONENT) & (cells.values >= 1000)
    if draft.is_table or not is_rounded.any():
        return rows, step
    if draft.options.step_interval > 1:
        return rows.without_column(step), None
    steps, first_line = cells.values.copy(), rows.lines[is_rounded][0]
    units = np.where(is_rounded, np.where(steps < 1e6, 1e3, 1e6) / 10.0 ** (cells.styles % CAPITAL), 1)
    for positions in rows.by_rank():
        count = int(is_rounded[positions].argmax())
        exact, rounded = [0.0, 0.0, *steps[positions[:count]]], positions[count:]
        continued = exact[-1] + (exact[-1] - exact[-2]) * np.arange(1, len(rounded) + 1)
        if count and (np.abs(continued - steps[rounded]) < units[rounded]).all():
            steps[rounded] = continued
        elif is_rounded[positions].any() and (np.diff(steps[positions]) == 0).any():
            raise LogError(
                f"from line {first_line} the step is rounded, as in `step:2K`, so rows cannot be told apart by it. "
                "Give the steps from one row to the next with --step-interval N"
            )
    if (steps != cells.values).any():
        draft.choices.append(f"from line {first_line} the step is rounded, so it is continued from the exact steps")
    return rows.with_column(step, Cells.of_counts(steps)), step


def number_rows(rows: Rows, loss: str | None, launches: Sequence[int], draft: DraftLog) -> Floats:
    """Return the steps of a log that prints none. Each rank counts from the start of each launch."""
    steps, interval = np.zeros(len(rows)), draft.options.step_interval
    for positions in rows.by_rank():
        segments = segments_of(rows.lines[positions], launches)
        steps[positions] = interval * (np.arange(len(positions)) - np.searchsorted(segments, segments) + 1)
    if loss and len(rows):
        numbered = f"so the rows are numbered {interval}, {2 * interval} and so on"
        if names := possible_steps(rows, loss):
            remedy = f"If the step is {name_some(names)}, give --step-field {names[0]}"
            draft.choices.append(f"no field is named like a step, {numbered}. {remedy}")
        else:
            draft.choices.append(
                f"no step is printed, {numbered}. To change that, give --step-interval or --step-field"
            )
    return steps


def find_launches(rows: Rows, step: str | None, draft: DraftLog) -> tuple[tuple[int, ...], bool]:
    """Return the first line of each launch, and whether the step starts again in each epoch."""
    stated = _stated_launches(draft.statements)
    if draft.is_table and "segment" in rows.columns:  # This is the output of `accuracy parse`.
        stated = rows.lines[1:][np.diff(rows.columns["segment"].values) > 0].tolist()
    restarts, by_epoch = list[tuple[int, int]](), False
    for positions in rows.by_rank():
        lines = rows.lines[positions]
        # Each of the arrays below has an entry for every row but the first, about the way from the row before.
        epochs = (
            np.diff(rows.columns["epoch"].values[positions]) if "epoch" in rows.columns else np.zeros(len(lines[1:]))
        )
        has_banner = _is_between(lines, draft.lines_of(Marker.LAUNCH))
        if step is None:
            new_epoch, again = np.zeros(len(epochs), bool), (epochs < 0) | has_banner
        else:
            steps = rows.columns[step].values[positions]
            moves = np.diff(steps)
            if draft.is_table and (moves < 0).any() and len(np.unique(steps)) == len(steps):
                continue  # The table is sorted by something else.
            # A phase with its own name for the loss may count its own steps, as an epoch does.
            new_epoch = (moves <= 0) & (
                ((epochs > 0) & (step not in GLOBAL_STEPS)) | _is_between(lines, draft.phase_lines)
            )
            after_error = _is_between(lines, draft.lines_of(Marker.ERROR))
            again = (((moves < 0) | ((moves == 0) & after_error)) & ~new_epoch) | (has_banner & (moves <= 0))
            # With no overlap there is nothing to choose between, and every row is judged.
            draft.warn("the trainer was launched again, and its steps go on rising", lines[1:][has_banner & ~again])
        unstated = ~_is_between(lines, stated)
        restarts += zip(lines[1:][again & unstated].tolist(), lines[:-1][again & unstated].tolist(), strict=True)
        by_epoch |= bool((new_epoch & ~again & unstated).any())

    # Every rank shows a restart, as its first line after it and its last line before. Together they are one launch.
    starts = [1]
    for after, before in sorted(restarts):
        if before >= starts[-1]:
            starts.append(after)
    return tuple(sorted({*stated, *starts})), by_epoch


def segments_of(lines: Sequence[int] | Integers, launches: Sequence[int]) -> Integers:
    """Return the launch that each line belongs to, counted from 1."""
    return np.searchsorted(np.array(launches), lines, side="right").astype(np.int64)


def _is_between(lines: Integers, marks: Sequence[int]) -> Mask:
    """For each row but the first, return whether a marked line lies between it and the row before."""
    if not marks:
        return np.zeros(len(lines[1:]), bool)
    return np.diff(np.searchsorted(np.array(marks), lines, side="right")) > 0


def _stated_launches(statements: Sequence[Statement]) -> list[int]:
    """A worker prints each `env` line once, so this finds even a launch that died before its first step."""
    starts, last_lines = [], dict[str, int]()
    for statement in statements:
        if statement.kind == "env":
            # A line that comes again at once is the copy that a second handler prints.
            if last_lines.get(statement.name, statement.line) < statement.line - 1:
                starts.append(statement.line)
                last_lines.clear()
            last_lines[statement.name] = statement.line
    return starts
