"""A sheet of possible rows -> a log: its table, its damage, and all that was left out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.parsing import bars
from accuracy.parsing import vocabulary as words
from accuracy.parsing.choice import choose_loss, choose_step, loss_candidates, possible_steps
from accuracy.parsing.damage import LARGEST_STEP, sort_out
from accuracy.parsing.failure import Failure, find_failure
from accuracy.parsing.model import DamagedLine, Log
from accuracy.parsing.numbers import GARBLED, Cells, Floats, Mask
from accuracy.parsing.segments import Launches, find_launches, last_before
from accuracy.parsing.sheet import COUNT, EVALUATION, LOCAL_RANK, OUTER_COUNT, Bar, Rows, Sheet, name_some

OWN_COLUMNS = ("step", "segment", "line", "rank", "loss")


def assemble(path: Path, sheet: Sheet) -> Log:
    found, step, loss = _find_rows(sheet)
    kept, damaged = sort_out(found, step, loss, sheet)
    rows = _with_spread_metrics(found, kept, step, sheet) if step else found[kept]
    printed_steps = rows.columns[step].values if step else None
    launches = find_launches(rows, printed_steps, step not in words.GLOBAL_STEPS, sheet)
    steps = _numbered(rows, loss, launches, sheet) if printed_steps is None else printed_steps
    cells = _metrics(rows, step, loss, sheet)
    if not loss and sheet.names:
        sheet.note(f"the fields found are {name_some(sheet.names)}")

    # An error that training outlived did not end the process.
    last_row = rows.lines.max(initial=0)
    tail = [(line, text) for line, text in sheet.tail if line > last_row]
    errors = sheet.markers.get("error", [])
    segments = launches.segment(np.array([statement.line for statement in sheet.statements], np.int64)).tolist()
    after_resumes = np.unique(np.searchsorted(rows.lines, sheet.marked("resume")))
    return Log(
        path=path,
        table=_table(rows, steps, cells, launches, sheet),
        cells=cells,
        statements=tuple(replace(stated, segment=at) for stated, at in zip(sheet.statements, segments, strict=True)),
        damaged=tuple(sorted(_damaged_lines(found[damaged], step, launches, sheet), key=lambda bad: bad.line)),
        segment_lines=launches.lines,
        failure=find_failure(tail),
        last_lines=tuple(text for _, text in tail if text),
        last_error=find_failure(sheet.tail) or (Failure(*errors[-1], (), False) if errors else None),
        choices=tuple(sheet.choices),
        unconverted=tuple(name for name in sheet.names if not sheet.options.wants(name)),
        notes=(*sheet.notes, *(f"left out as {what}: {tally}" for what, tally in sheet.passed_over.items())),
        warnings=tuple(f"{what}: {tally}" for what, tally in sheet.doubts.items()),
        by_epoch=launches.by_epoch,
        gaps=_gaps(cells, steps, loss, sheet),
        resumed_at=tuple(int(steps[row]) for row in after_resumes if row < len(rows)),
        is_float32=sheet.is_float32,
        is_headerless=sheet.is_headerless,
        is_numbered=step is None,
        is_from_a_bar=bool(rows.by_layout(layout.bar == Bar.TQDM for layout in rows.layouts).any()),
    )


# ---- Which lines are about training, and what their step and loss are called.


def _find_rows(sheet: Sheet) -> tuple[Rows, str | None, str | None]:
    rows = _with_stated_epochs(_with_global_ranks(_renamed(sheet.take(), sheet)), sheet)
    rows = _without_secondary(_outside_evaluation(rows, sheet), sheet)
    rows = bars.one_row_a_keras_epoch(rows, sheet)
    rows, loss = choose_loss(rows, sheet)
    if loss is None:
        return rows, None, None
    step = choose_step(rows, loss, sheet)
    if step == "rank":
        step, rows = "step", rows.with_column("step", rows.columns["rank"]).without_column("rank")
    if step == COUNT and OUTER_COUNT in rows.columns and not rows.column("epoch").printed.any():
        rows = rows.with_column("epoch", rows.columns[OUTER_COUNT])
    rows = bars.without_redraws(rows, step, loss, sheet)
    return rows, step, loss


def _renamed(rows: Rows, sheet: Sheet) -> Rows:
    """Apply the user's names. A column that had one of these names gives way, and so do other steps."""
    renamed = {theirs: ours for theirs, ours in sheet.options.renamed.items() if theirs in rows.columns}
    displaced = {*renamed.values(), *(words.STEPS if "step" in renamed.values() else ())}
    names = {name: f"logged_{name}" if name in displaced else name for name in rows.columns} | renamed
    return replace(rows, columns={names[name]: cells for name, cells in rows.columns.items()})


def _with_global_ranks(rows: Rows) -> Rows:
    """`srun --label torchrun --tee` prints `0: [default1]:`, which is the node and then the rank on that node."""
    if LOCAL_RANK not in rows.columns:
        return rows
    nodes, local = rows.column("rank").values, rows.columns[LOCAL_RANK].values
    pairs = pd.DataFrame({"node": nodes, "local": local}).dropna().drop_duplicates()
    if pairs["node"].is_unique:
        return rows  # One rank of each node prints, or both prefixes name the rank.
    # A second prefix that no two nodes share is the global rank already.
    ranks = local if pairs["local"].is_unique else nodes * (pairs["local"].max() + 1) + local
    return rows.with_column("rank", Cells.of_counts(ranks))


def _with_stated_epochs(rows: Rows, sheet: Sheet) -> Rows:
    """Take the epoch from the headings between the rows, if the rows have none."""
    headings = sheet.markers.get("epoch", [])
    if not headings:
        return rows
    epochs = np.array([np.nan, *map(_epoch_of, (text for _, text in headings))])
    from_headings = Cells.of_counts(epochs[np.searchsorted(np.array(sheet.marked("epoch")), rows.lines)])
    own = rows.column("epoch")
    return rows.with_column("epoch", own.replaced(~own.present, from_headings))


def _epoch_of(heading: str) -> float:
    """The number may follow the word, as in `Epoch 3/5`, or stand alone as Chinese has it."""
    numbers = re.findall(r"(?i)epoch:? *(\d+)", heading) or re.findall(r"(\d+)(?:/\d+)?\D*$", heading)
    return float(numbers[-1]) if numbers else np.nan


def _outside_evaluation(rows: Rows, sheet: Sheet) -> Rows:
    if not (begins := sheet.marked("evaluation")):
        return rows
    ends = sorted(line for marker in ("training", "epoch", "launch", "error") for line in sheet.marked(marker))
    inside = last_before(rows.lines, begins) > last_before(rows.lines, ends)
    sheet.pass_over(EVALUATION, rows.lines[inside])
    return rows[~inside]


def _without_secondary(rows: Rows, sheet: Sheet) -> Rows:
    """An epoch's mean, or the loss in a bar's brackets, is a row only where the log has nothing better."""
    secondary = rows.by_layout(layout.secondary for layout in rows.layouts)
    if not secondary.any():
        return rows
    in_bar = secondary & rows.by_layout(layout.bar is not None for layout in rows.layouts)
    means = secondary & ~in_bar
    if not loss_candidates(rows[~secondary], sheet):
        secondary = in_bar if means.any() and loss_candidates(rows[means], sheet) else ~in_bar
    sheet.pass_over(EVALUATION, rows.lines[secondary & ~in_bar])
    sheet.pass_over("a progress bar", np.unique(rows.lines[secondary & in_bar]))
    return rows[~secondary]


# ---- The table.


def _with_spread_metrics(found: Rows, kept: Mask, step: str, sheet: Sheet) -> Rows:
    """Return the kept rows, with the metrics that their steps have on other rows, as Lightning's CSV has `lr`."""
    rows = found[kept]
    if len(rows) == len(found):
        return rows
    for name, cells in found.columns.items():
        if rows.columns[name].present.any() or words.EVALUATION_NAME.search(name) or sheet.options.is_key(name):
            continue
        if (givers := cells.printed & found.columns[step].printed).any():
            at = _places(found, givers, step).get_indexer(_places(found, kept, step))
            rows = rows.with_column(name, Cells.absent(len(rows)).replaced(at >= 0, cells[givers][at]))
    return rows


def _places(rows: Rows, chosen: Mask, step: str) -> pd.MultiIndex:
    """Name each row by its rank, its step, and how often these came before, as they do after a restart."""
    ranks = np.nan_to_num(rows.column("rank").values[chosen], nan=-1)
    places = pd.DataFrame({"rank": ranks, "step": rows.columns[step].values[chosen]})
    return pd.MultiIndex.from_frame(places.assign(turn=places.groupby(["rank", "step"]).cumcount()))


def _numbered(rows: Rows, loss: str | None, launches: Launches, sheet: Sheet) -> Floats:
    steps, interval = np.zeros(len(rows)), sheet.options.step_interval
    for own in rows.by_rank():
        segments = launches.segment(rows.lines[own])
        steps[own] = interval * (np.arange(len(own)) - np.searchsorted(segments, segments) + 1)
    if loss and len(rows):
        numbered = f"so the rows are numbered {interval}, {2 * interval}, ..."
        if names := possible_steps(rows, loss):
            sheet.choices.append(
                f"no field is named as the step, {numbered}; {name_some(names)} may count the steps, "
                f"and --step-field {names[0]} takes it"
            )
        else:
            sheet.choices.append(f"no step is printed, {numbered}; --step-interval or --step-field changes that")
    return steps


def _metrics(rows: Rows, step: str | None, loss: str | None, sheet: Sheet) -> dict[str, Cells]:
    metrics = {"loss": rows.column(loss)}
    for name, cells in rows.columns.items():
        if name not in (*OWN_COLUMNS, step, loss) and not name.startswith("#") and cells.printed.any():
            metrics[name] = cells
    # A stand-in keeps its own name as well, since a suite may check it under that one.
    for name in list(metrics):
        if (metric := words.stands_for(name)) and metric not in metrics:
            metrics[metric] = metrics[name]
            sheet.choices.append(f"{metric} is the field {name}")
    return metrics


def _table(rows: Rows, steps: Floats, cells: Mapping[str, Cells], launches: Launches, sheet: Sheet) -> pd.DataFrame:
    places = {"step": steps.astype(np.int64), "segment": launches.segment(rows.lines), "line": rows.lines}
    if (ranks := rows.column("rank")).printed.any():
        places["rank"] = np.clip(np.nan_to_num(ranks.values, nan=-1), -1, LARGEST_STEP).astype(np.int64)
    if sheet.phase_lines and launches.by_epoch:
        places["phase"] = np.searchsorted(sheet.phase_lines, rows.lines, side="right") + 1
    return pd.DataFrame({**places, **{name: column.values for name, column in cells.items()}}, copy=False)


def _gaps(cells: Mapping[str, Cells], steps: Floats, loss: str | None, sheet: Sheet) -> dict[str, tuple[int, ...]]:
    gaps = {"loss" if name == loss else sheet.options.renamed.get(name, name): at for name, at in sheet.gaps.items()}
    for name, column in cells.items():
        if (garbled := column.styles == GARBLED).any():
            gaps[name] = tuple(sorted({*gaps.get(name, ()), *map(int, steps[garbled])}))
    return gaps


def _damaged_lines(rows: Rows, step: str | None, launches: Launches, sheet: Sheet) -> Iterator[DamagedLine]:
    def whole(value: float) -> int | None:
        return int(value) if value.is_integer() else None

    # A line that ends in its step may have been cut there.
    ends_in_step = rows.by_layout(layout.open_field == step for layout in rows.layouts)
    steps = np.where(ends_in_step, np.nan, rows.column(step).values)
    segments, ranks = launches.segment(rows.lines), rows.column("rank").values
    for line, segment, at, rank in zip(
        rows.lines.tolist(), segments.tolist(), steps.tolist(), ranks.tolist(), strict=True
    ):
        yield DamagedLine(line, sheet.texts.get(line, ""), segment, whole(at), whole(rank))
    segments = launches.segment(np.array(list(sheet.unreadable), np.int64))
    for (line, text), segment in zip(sheet.unreadable.items(), segments.tolist(), strict=True):
        yield DamagedLine(line, text, segment)
