"""Turn what a reader found into a log: its table, its launches, its damaged lines, and all that was left out."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.parsing import selection
from accuracy.parsing import vocabulary as words
from accuracy.parsing.choice import choose_loss, choose_step
from accuracy.parsing.damage import LARGEST_STEP, find_damage
from accuracy.parsing.draft import COUNT, LOCAL_RANK, OUTER_COUNT, Bar, DraftLog, Rows, name_lines, name_some
from accuracy.parsing.failure import Failure, find_failure
from accuracy.parsing.model import DamagedLine, Log
from accuracy.parsing.numbers import GARBLED, Cells, Floats, Mask
from accuracy.parsing.steps import (
    find_launches,
    number_rows,
    segments_of,
    with_epochs_of_headings,
    with_exact_steps,
    with_mentioned_epochs,
)
from accuracy.parsing.vocabulary import Marker

OWN_COLUMNS = ("step", "segment", "line", "rank", "loss")


def assemble(path: Path, draft: DraftLog) -> Log:
    candidates, step, loss = _find_rows(draft)
    is_row, is_damaged = find_damage(candidates, step, loss, draft)
    rows = candidates[is_row]
    if step:
        rows = _with_metrics_of_other_lines(candidates, is_row, step, draft)
        rows, step = with_exact_steps(with_mentioned_epochs(rows, step, draft), step, draft)
    launches, by_epoch = find_launches(rows, step, draft)
    steps = rows.columns[step].values if step else number_rows(rows, loss, launches, draft)
    metrics = _metrics(rows, step, loss, draft)
    if not loss and draft.names:
        draft.note(f"the fields found are {name_some(draft.names)}")

    places = {"step": steps.astype(np.int64), "segment": segments_of(rows.lines, launches), "line": rows.lines}
    if (ranks := rows.column("rank")).printed.any():
        places["rank"] = np.clip(np.nan_to_num(ranks.values, nan=-1), -1, LARGEST_STEP).astype(np.int64)
    if draft.phase_lines and by_epoch:
        places["phase"] = np.searchsorted(draft.phase_lines, rows.lines, side="right") + 1

    # An error that training outlived did not end the process.
    last_row = rows.lines.max(initial=0)
    tail = [(line, text) for line, text in draft.tail if line > last_row]
    errors = list(draft.markers[Marker.ERROR].items())
    segments = segments_of([statement.line for statement in draft.statements], launches).tolist()
    after_resumes = np.unique(np.searchsorted(rows.lines, draft.lines_of(Marker.RESUME)))
    return Log(
        path=path,
        table=pd.DataFrame({**places, **{name: cells.values for name, cells in metrics.items()}}, copy=False),
        cells=metrics,
        statements=tuple(replace(stated, segment=at) for stated, at in zip(draft.statements, segments, strict=True)),
        damaged=_damaged_lines(candidates[is_damaged], step, launches, draft),
        segment_lines=launches,
        failure=find_failure(tail),
        last_lines=tuple(text for _, text in tail if text),
        last_error=find_failure(draft.tail) or (Failure(*errors[-1], (), False) if errors else None),
        choices=tuple(draft.choices),
        unconverted=tuple(name for name in draft.names if not draft.options.wants(name)),
        notes=(*draft.notes, *(f"left out as {what}: {name_lines(lines)}" for what, lines in draft.left_out.items())),
        warnings=tuple(f"{problem} ({name_lines(lines)})" for problem, lines in draft.warnings.items()),
        by_epoch=by_epoch,
        gaps=_gaps(metrics, steps, loss, draft),
        resumed_at=tuple(int(steps[row]) for row in after_resumes if row < len(rows)),
        is_float32=draft.is_float32,
        is_headerless=draft.is_headerless,
        is_numbered=step is None,
        is_from_a_bar=bool(rows.by_layout(layout.bar == Bar.TQDM for layout in rows.layouts).any()),
    )


def _find_rows(draft: DraftLog) -> tuple[Rows, str | None, str | None]:
    """Return the lines that are about training, and what their step and their loss are called."""
    rows = selection.without_chatter(draft.take_rows(), draft)
    rows = _with_global_ranks(_renamed(rows, draft))
    rows = selection.without_copies(rows, draft)
    rows = selection.without_evaluation(rows, draft)
    rows = selection.without_fallbacks(with_epochs_of_headings(rows, draft), draft)
    rows = selection.with_one_row_per_keras_epoch(rows, draft)
    rows, loss = choose_loss(rows, draft)
    if loss is None:
        return rows, None, None
    step = choose_step(rows, loss, draft)
    if step == "rank":
        step, rows = "step", rows.with_column("step", rows.columns["rank"]).without_column("rank")
    if step == COUNT and OUTER_COUNT in rows.columns and not rows.column("epoch").printed.any():
        rows = rows.with_column("epoch", rows.columns[OUTER_COUNT])
    return selection.without_redraws(rows, step, loss, draft), step, loss


def _renamed(rows: Rows, draft: DraftLog) -> Rows:
    """Apply the user's names. A column that had one of these names gives way, and so do other steps."""
    renamed = {theirs: ours for theirs, ours in draft.options.renamed.items() if theirs in rows.columns}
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


def _with_metrics_of_other_lines(candidates: Rows, is_row: Mask, step: str, draft: DraftLog) -> Rows:
    """Return the rows, with the metrics that their steps have on other lines, as Lightning's CSV has `lr`."""
    rows = candidates[is_row]
    if len(rows) == len(candidates):
        return rows
    for name, cells in candidates.columns.items():
        if rows.columns[name].present.any() or words.EVALUATION_NAME.search(name) or draft.options.is_key(name):
            continue
        if (has_metric := cells.printed & candidates.columns[step].printed).any():
            at = _places(candidates, has_metric, step).get_indexer(_places(candidates, is_row, step))
            rows = rows.with_column(name, Cells.absent(len(rows)).replaced(at >= 0, cells[has_metric][at]))
    return rows


def _places(rows: Rows, chosen: Mask, step: str) -> pd.MultiIndex:
    """Name each row by its rank, its step, and how often these came before, as they do after a restart."""
    ranks = np.nan_to_num(rows.column("rank").values[chosen], nan=-1)
    places = pd.DataFrame({"rank": ranks, "step": rows.columns[step].values[chosen]})
    return pd.MultiIndex.from_frame(places.assign(turn=places.groupby(["rank", "step"]).cumcount()))


def _metrics(rows: Rows, step: str | None, loss: str | None, draft: DraftLog) -> dict[str, Cells]:
    metrics = {"loss": rows.column(loss)}
    for name, cells in rows.columns.items():
        if name not in (*OWN_COLUMNS, step, loss) and not name.startswith("#") and cells.printed.any():
            metrics[name] = cells
    # A stand-in keeps its own name as well, since a suite may check it under that one.
    for name in list(metrics):
        if (metric := words.stands_for(name)) and metric not in metrics:
            metrics[metric] = metrics[name]
            draft.choices.append(f"{metric} is the field {name}")
    return metrics


def _gaps(cells: Mapping[str, Cells], steps: Floats, loss: str | None, draft: DraftLog) -> dict[str, tuple[int, ...]]:
    gaps = {"loss" if name == loss else draft.options.renamed.get(name, name): at for name, at in draft.gaps.items()}
    for name, column in cells.items():
        if (garbled := column.styles == GARBLED).any():
            gaps[name] = tuple(sorted({*gaps.get(name, ()), *map(int, steps[garbled])}))
    return gaps


def _damaged_lines(rows: Rows, step: str | None, launches: Sequence[int], draft: DraftLog) -> tuple[DamagedLine, ...]:
    def as_whole(values: Floats) -> list[int | None]:
        return [int(value) if value.is_integer() else None for value in values.tolist()]

    # A line that ends in its step may have lost digits of it.
    ends_in_step = rows.by_layout(layout.final_field == step for layout in rows.layouts)
    steps, ranks = np.where(ends_in_step, np.nan, rows.column(step).values), rows.column("rank").values
    found = zip(rows.lines.tolist(), as_whole(steps), as_whole(ranks), strict=True)
    damaged = [
        DamagedLine(line, draft.texts.get(line, ""), bisect(launches, line), at, rank) for line, at, rank in found
    ]
    damaged += [DamagedLine(line, text, bisect(launches, line)) for line, text in draft.unreadable.items()]
    return tuple(sorted(damaged, key=lambda damage: damage.line))
