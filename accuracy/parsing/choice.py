"""Which field is the loss, and which the step. It is decided once for the whole file."""

from collections.abc import Mapping

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing import vocabulary as words
from accuracy.parsing.draft import BAR_COUNT, COUNT, OUTER_COUNT, Bar, DraftLog, Rows, name_some
from accuracy.parsing.numbers import Cells, Floats, Mask
from accuracy.parsing.vocabulary import LAST_RESORTS, LOSSES, STEPS

# A bare number as large as this is a clock.
LARGEST_COUNT = 10**9
UNNAMED = {
    COUNT: "the bare number beside the loss",
    OUTER_COUNT: "the first bare number beside the loss",
    BAR_COUNT: "the count of the progress bar",
}


# ---- The loss


def choose_loss(rows: Rows, draft: DraftLog) -> tuple[Rows, str | None]:
    """Return the loss's name, and the rows with the values of any phase that calls it something else."""
    if draft.options.loss:
        return rows, draft.options.loss if draft.options.loss in rows.columns else None
    counts = loss_candidates(rows, draft)
    if not counts:
        return rows, None
    usual = _usual_names(rows, counts)
    chosen = usual[0] if usual else next(iter(counts))
    others = []
    for name in counts:
        if name == chosen:
            continue
        if (phase := _phase_under(name, chosen, rows, draft)).any():
            rows = _with_phase(rows, name, chosen, phase, draft)
        else:
            others.append(name)
    if others and not usual:
        raise LogError(f"several fields could be the loss: {name_some(counts)}. Choose one with --loss-field")
    if others:
        # A field called just `loss` is hardly a choice, and need not be mentioned in every night's report.
        remarks = draft.notes if chosen == "loss" else draft.choices
        remarks.append(f"the loss is the field {chosen}, not {name_some(others)}. Choose another with --loss-field")
    elif len(counts) == 1 and chosen not in LOSSES:
        draft.choices.append(f"the loss is the field {chosen}, since no other field is named like a loss")
    return rows, chosen


def loss_candidates(rows: Rows, draft: DraftLog) -> dict[str, int]:
    """Count the rows of each field that could be the loss."""
    has_step = rows.has_any(filter(draft.options.may_be_step, rows.columns))
    names = [name for name in rows.columns if draft.options.may_be_loss(name) and rows.columns[name].present.any()]
    if not draft.is_table:
        names = [name for name in names if name != "value" and not _is_a_setting(name, rows, has_step)]
    # modded-nanogpt's log starts with its own source. So where a usual name has steps, one without them is no loss.
    stepped = [name for name in names if name in LOSSES and (rows.columns[name].printed & has_step).sum() > 1]
    if stepped:
        names = [name for name in names if name not in LOSSES or (rows.columns[name].printed & has_step).any()]
    names = [name for name in names if rows.columns[name].printed.any()] or names
    names = [name for name in names if name not in LAST_RESORTS] or names
    return {name: int(rows.columns[name].present.sum()) for name in names}


def _is_a_setting(name: str, rows: Rows, has_step: Mask) -> bool:
    """Dumps of settings have lines such as `aux_loss: 0.01` and `loss: cross_entropy`, with no step."""
    cells = rows.columns[name]
    if (cells.present & has_step).any():
        return False
    counted = rows.has_any([COUNT, BAR_COUNT])
    if name not in LOSSES:
        return int((cells.printed & counted).sum()) < 2
    # A usual name is believed if it comes again, or shares its line as in `{'loss': 2.5, 'epoch': 0.1}`.
    others = [other.printed for other_name, other in rows.columns.items() if other_name != name]
    return int(cells.printed.sum()) < 2 and not any((cells.printed & printed).any() for printed in others)


def _usual_names(rows: Rows, counts: Mapping[str, int]) -> list[str]:
    known = [name for name in LOSSES if name in counts]
    # A name on a few stray lines does not outrank the one on most.
    most = max((counts[name] for name in known), default=0)
    usual = [name for name in known if 10 * counts[name] >= most]
    if usual[:2] == ["loss", "lm_loss"] and not (rows.columns["loss"].present & rows.columns["lm_loss"].present).any():
        del usual[0]  # DeepSpeed's engine repeats Megatron's loss more coarsely, on lines of its own.
    return usual


def _phase_under(name: str, chosen: str, rows: Rows, draft: DraftLog) -> Mask:
    """Mark the rows of a phase that calls its loss `name`, as nanochat's fine-tuning does after its pretraining.

    A phase is a stretch of steps. Another loss, or an epoch's mean, comes between the rows again and again.
    """
    ours, theirs = rows.columns[chosen].present, rows.columns[name].present
    nothing = np.zeros(len(rows), bool)
    if (ours & theirs).any():
        return nothing
    is_theirs = theirs[ours | theirs]
    starts = np.flatnonzero(np.diff(is_theirs, prepend=False) & is_theirs)
    steps = _first_steps(rows, draft)
    if np.isnan(steps[theirs]).all():
        is_several = name in LOSSES and np.isnan(steps[ours]).all() and theirs.sum() > len(starts)
    else:
        is_several = len(np.unique(steps[theirs & ~np.isnan(steps)])) > len(starts)
    if len(starts) <= 2 and is_several:
        return theirs
    # A single line counts too if it has a step of its own, or if it is where training broke.
    has_new_step = not np.isnan(steps[theirs]).any() and not np.isin(steps[theirs], steps[ours]).any()
    is_broken = not np.isfinite(rows.columns[name].values[theirs]).all() and np.isnan(steps[theirs]).any()
    if len(starts) == 1 and name in LOSSES and (has_new_step or is_broken):
        return theirs
    return nothing


def _with_phase(rows: Rows, name: str, chosen: str, phase: Mask, draft: DraftLog) -> Rows:
    draft.choices.append(
        f"the loss is the field {chosen}, and {name} from line {rows.lines[phase][0]}. --loss-field reads only one"
    )
    with_loss = phase | rows.columns[chosen].present
    draft.phase_lines = sorted([*draft.phase_lines, *rows.lines[with_loss][1:][np.diff(phase[with_loss])].tolist()])
    # The phase may have another name for its step, too.
    own_steps = [step for step in STEPS if (rows.column(step).printed & rows.columns[chosen].present).any()]
    if own_steps and not (rows.columns[own_steps[0]].present & phase).any():
        steps = Cells.of_counts(_first_steps(rows, draft))
        rows = rows.with_column(own_steps[0], rows.columns[own_steps[0]].replaced(phase, steps))
    return rows.with_column(chosen, rows.columns[chosen].replaced(phase, rows.columns[name])).without_column(name)


def _first_steps(rows: Rows, draft: DraftLog) -> Floats:
    """Return each row's step under the best name that the row has."""
    steps = np.full(len(rows), np.nan)
    for name in [draft.options.step] if draft.options.step else STEPS:
        if name in rows.columns:
            steps = np.where(np.isnan(steps), rows.columns[name].values, steps)
    return steps


# ---- The step


def choose_step(rows: Rows, loss: str, draft: DraftLog) -> str | None:
    """Return the column that holds the step, or None if the rows must be numbered."""
    with_loss = rows[rows.columns[loss].present]
    if asked := draft.options.step:
        if not with_loss.column(asked).printed.any():
            raise LogError(
                f"no line with a loss has the field {asked}. Give --step-field one of: {name_some(draft.names)}"
            )
        return asked
    if named := _named_step(with_loss, draft):
        return named
    # `100: loss 2.5` looks like Slurm's prefix, but no job has a new rank on every line.
    ranks = with_loss.column("rank").values
    if not draft.is_table and len(ranks) > 2 and (np.diff(ranks) > 0).all():
        draft.choices.append("the number in front of each line is taken as its step")
        return "rank"
    # Someone who gives the steps between rows wants them numbered.
    if draft.options.step_interval > 1:
        return None
    return _counting_field(with_loss, draft)


def _named_step(rows: Rows, draft: DraftLog) -> str | None:
    counts = {name: int(rows.columns[name].printed.sum()) for name in STEPS if name in rows.columns}
    most = max(counts.values(), default=0)
    if most < min(2, len(rows) / 2):
        return None
    common = [name for name, count in counts.items() if 2 * count >= most]
    chosen = common[0]
    # With gradient accumulation, LitGPT prints `iter 3 step 1` and then `iter 4 step 1`.
    if len(common) > 1 and _share_of_repeats(rows, chosen) >= 1 / 4:
        chosen = next((name for name in common if _share_of_repeats(rows, name) == 0), chosen)
    others = [name for name, count in counts.items() if count and name not in (chosen, "batch")]
    if others or chosen == "batch":
        beside = f", not {name_some(others)}" if others else ""
        draft.choices.append(f"the step is the field {chosen}{beside}. Choose another with --step-field")
    return chosen


def _share_of_repeats(rows: Rows, name: str) -> float:
    """A bar draws a row many times, so there a repeat is no sign."""
    drawn_once = rows[rows.by_layout(layout.bar is None for layout in rows.layouts)]
    moves = drawn_once.differences(name)
    return float((moves == 0).mean()) if len(moves) else 0.0


def _counting_field(rows: Rows, draft: DraftLog) -> str | None:
    """With no usual name for the step, look for a number that counts."""
    for name in [*filter(words.may_count, rows.columns), *UNNAMED]:
        if _counts(rows, name):
            what = UNNAMED.get(name, f"the field {name}")
            draft.choices.append(f"the step is {what}, which counts up. Choose another with --step-field or --pattern")
            return name
    return None


def possible_steps(rows: Rows, loss: str) -> list[str]:
    """Return the fields that rise as a step does, though their names do not say that they are one."""
    names = [name for name in rows.columns if name not in (loss, "rank", "segment") and not name.startswith("#")]
    return [name for name in names if len(rows) > 2 and _counts(rows, name)]


def _counts(rows: Rows, name: str) -> bool:
    """Whether a field is a whole number on most rows, and rises but for new epochs and rare restarts."""
    cells = rows.column(name)
    values = cells.values[cells.printed]
    if 2 * len(values) <= len(rows) or not ((values >= 0) & (values == np.floor(values))).all():
        return False
    if name == BAR_COUNT:
        return True
    rows = rows[cells.printed]
    moves = rows.differences(name)
    if len(moves) == 0:
        return name not in UNNAMED
    rises = moves[moves > 0]
    if name in UNNAMED:
        # Seconds and running totals rise too, but not by even strides.
        _, alike = np.unique(rises, return_counts=True)
        if values.max() >= LARGEST_COUNT or 2 * alike.max(initial=0) < len(rises):
            return False
    if rows.by_layout(layout.bar == Bar.TQDM for layout in rows.layouts).all():
        # A bar draws each step many times. A number that changes far less often than its count is the epoch.
        return len(rises) > 0 and 2 * len(rises) >= (rows.differences(BAR_COUNT) > 0).sum()
    epochs = rows.differences("epoch" if rows.column("epoch").printed.any() else OUTER_COUNT)
    setbacks = ((moves <= 0) & ~(epochs > 0)).sum()
    # A log of one row an epoch prints `100/100` each time.
    return len(rises) > 0 and setbacks <= max(len(moves) // 10, 1 if len(moves) >= 4 else 0)
