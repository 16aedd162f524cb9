"""A sheet of possible rows -> a log: its table, its damage, and all that was left out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.parsing import cuts
from accuracy.parsing.choice import choose_loss, choose_step, name_some
from accuracy.parsing.failure import Failure, find_failure
from accuracy.parsing.model import DamagedLine, Log
from accuracy.parsing.numbers import GARBLED, Cells, Floats, Integers, Mask
from accuracy.parsing.segments import Launches, find_launches, last_before, marked, rank_groups
from accuracy.parsing.sheet import Sheet
from accuracy.parsing.vocabulary import GLOBAL_STEPS

OWN_COLUMNS = ("step", "segment", "line", "rank", "loss")
LARGEST_STEP = 2**53


@dataclass(frozen=True)
class _Candidates:
    lines: Integers
    layouts: Integers
    columns: dict[str, Cells]

    def __getitem__(self, rows: Mask) -> "_Candidates":
        if rows.all():
            return self
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        return _Candidates(self.lines[rows], self.layouts[rows], columns)

    def column(self, name: str | None) -> Cells:
        return self.columns[name] if name in self.columns else Cells.absent(len(self.lines))


def assemble(path: Path, sheet: Sheet) -> Log:
    found = _outside_evaluation(_Candidates(*sheet.take()), sheet)
    loss = choose_loss(found.columns, sheet)
    step = choose_step(found.columns, found.column(loss).present, sheet) if loss else None
    if step == "rank":
        step, found.columns["step"] = "step", found.columns.pop("rank")
    kept, damaged = _sort_out(found, step, loss, sheet)
    rows = _with_stated_epochs(found[kept], sheet)
    printed_steps = rows.columns[step].values if step else None
    launches = find_launches(rows.lines, printed_steps, rows.columns, step not in GLOBAL_STEPS, sheet)
    steps = _numbered(rows, launches, sheet) if printed_steps is None else printed_steps
    cells = {"loss": rows.column(loss)} | {
        name: column
        for name, column in rows.columns.items()
        if name not in (*OWN_COLUMNS, step, loss) and column.printed.any()
    }
    if not loss and sheet.names:
        sheet.notes.append(f"the fields found are {name_some(sheet.names)}")
    # An error that training outlived did not end the process.
    tail = [(line, text) for line, text in sheet.tail if line > rows.lines.max(initial=0)]
    errors = sheet.markers.get("error", [])
    segments = launches.segment(np.array([one.line for one in sheet.statements], np.int64)).tolist()
    return Log(
        path=path,
        table=_table(rows, steps, cells, launches),
        cells=cells,
        statements=tuple(replace(one, segment=at) for one, at in zip(sheet.statements, segments, strict=True)),
        damaged=tuple(sorted(_damaged_lines(found[damaged], step, launches, sheet), key=lambda one: one.line)),
        segment_lines=launches.lines,
        failure=find_failure(tail),
        last_lines=tuple(text for _, text in tail if text),
        last_error=find_failure(sheet.tail) or (Failure(*errors[-1], (), False) if errors else None),
        choices=tuple(sheet.choices),
        unconverted=tuple(name for name in sheet.names if name not in found.columns),
        notes=(*sheet.notes, *(f"left out as {what}: {tally}" for what, tally in sheet.passed_over.items())),
        warnings=tuple(f"{what}: {tally}" for what, tally in sheet.doubts.items()),
        by_epoch=launches.by_epoch,
        gaps={"loss" if name == loss else name: gaps for name, gaps in sheet.gaps.items()},
    )


def _outside_evaluation(found: _Candidates, sheet: Sheet) -> _Candidates:
    if not (begins := marked(sheet, "evaluation")):
        return found
    ends = sorted(line for marker in ("training", "epoch", "launch", "error") for line in marked(sheet, marker))
    inside = last_before(found.lines, begins) > last_before(found.lines, ends)
    sheet.pass_over("evaluation or summary", found.lines[inside])
    return found[~inside]


def _sort_out(found: _Candidates, step: str | None, loss: str | None, sheet: Sheet) -> tuple[Mask, Mask]:
    """Mark the table's rows and the damaged lines, and report the lines that are neither."""
    losses, steps = found.column(loss), found.column(step)
    with np.errstate(invalid="ignore"):
        counts = (steps.values >= 0) & (steps.values < LARGEST_STEP) & (steps.values == np.floor(steps.values))
    has_step = counts if step else np.ones(len(counts), bool)
    short = cuts.shortened(found.layouts, sheet)
    last = found.lines == (sheet.open_line or 0)
    last[:-1] = False
    cut = cuts.cut_in_a_number(found.columns, found.layouts, short, last, sheet) & losses.present
    garbled = np.array([layout.garbled for layout in sheet.layouts])[found.layouts] | (losses.styles == GARBLED)
    whole = has_step & losses.printed & ~garbled
    damaged = cut | (garbled & (steps.present if step else losses.present)) | (losses.present & steps.present & ~counts)
    if (lacking := short & ~whole).any():  # `step 5` on a line of its own is no damage if step 5 has its row.
        damaged |= lacking & (losses.present | (steps.present & ~np.isin(steps.values, steps.values[whole])))

    rest = ~whole & ~damaged
    if loss and (skipped := rest & counts).any():
        skipped &= ~np.isin(steps.values, steps.values[whole])
        if sheet.is_table:  # Trackers give each kind of metric its own rows.
            sheet.pass_over(f"a step with no {loss}", found.lines[skipped])
        else:
            sheet.doubt(f"no row for a step with no {loss}, as when it was skipped", found.lines[skipped])
    sheet.doubt(f"no row for a {loss} with no {step}, as in a summary", found.lines[rest & losses.present])
    # A line that was cut and then ended keeps its place, so that its step is not also called missing.
    return whole & ~(cut & last), damaged


def _with_stated_epochs(rows: _Candidates, sheet: Sheet) -> _Candidates:
    """Take the epoch from the headings between the rows, if the rows have none."""
    headings = sheet.markers.get("epoch", [])
    if not headings or rows.column("epoch").printed.any():
        return rows
    epochs = np.array([np.nan, *(float(re.findall(r"(?i)epoch:? +(\d+)", text)[-1]) for _, text in headings)])
    values = epochs[np.searchsorted(np.array(marked(sheet, "epoch")), rows.lines)]
    return replace(rows, columns=rows.columns | {"epoch": Cells(values, -np.isnan(values).astype(np.int16))})


def _numbered(rows: _Candidates, launches: Launches, sheet: Sheet) -> Floats:
    steps, interval = np.zeros(len(rows.lines)), sheet.options.step_interval
    for group in rank_groups(rows.columns, len(steps)):
        segments = launches.segment(rows.lines[group])
        steps[group] = interval * (np.arange(len(group)) - np.searchsorted(segments, segments) + 1)
    if len(steps):
        sheet.choices.append(
            f"no step is printed, so the rows are numbered {interval}, {2 * interval}, ...; "
            "--step-interval or --step-field changes that"
        )
    return steps


def _table(rows: _Candidates, steps: Floats, cells: Mapping[str, Cells], launches: Launches) -> pd.DataFrame:
    places = {"step": steps.astype(np.int64), "segment": launches.segment(rows.lines), "line": rows.lines}
    if (ranks := rows.column("rank")).printed.any():
        places["rank"] = np.clip(np.nan_to_num(ranks.values, nan=-1), -1, LARGEST_STEP).astype(np.int64)
    return pd.DataFrame({**places, **{name: column.values for name, column in cells.items()}}, copy=False)


def _damaged_lines(found: _Candidates, step: str | None, launches: Launches, sheet: Sheet) -> Iterator[DamagedLine]:
    def whole(value: float) -> int | None:
        return int(value) if value.is_integer() else None

    segments, steps = launches.segment(found.lines), found.column(step).values
    # A line that ends in its step may have been cut there.
    steps = np.where(np.array([one.open_field == step for one in sheet.layouts])[found.layouts], np.nan, steps)
    places = found.lines.tolist(), segments.tolist(), steps.tolist(), found.column("rank").values.tolist()
    for line, segment, at, rank in zip(*places, strict=True):
        yield DamagedLine(line, sheet.texts.get(line, ""), segment, whole(at), whole(rank))
    segments = launches.segment(np.array(list(sheet.unreadable), np.int64))
    for (line, text), segment in zip(sheet.unreadable.items(), segments.tolist(), strict=True):
        yield DamagedLine(line, text, segment)
