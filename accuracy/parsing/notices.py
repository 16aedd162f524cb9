"""What a reader of a table should be told about its log."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from accuracy.errors import LogError
from accuracy.parsing.draft import name_lines, name_some
from accuracy.parsing.model import Log
from accuracy.redaction import excerpt_of

SHOWN = 12


def is_placeholder(losses: ArrayLike) -> bool:
    """Pipeline ranks that do not hold the loss print a constant, mostly 0 or -1."""
    values = np.asarray(losses, dtype=np.float64)
    enough = len(values) > 2 or (len(values) == 2 and values[0] in (0, -1))
    return bool(enough and np.isfinite(values[0]) and (values == values[0]).all())


def require_rows(log: Log) -> None:
    if len(log.rows):
        return
    lines = [f"{log.path} has no training rows."]
    if error := log.last_error:
        lines.append(f"Its last error, on line {error.line}: {excerpt_of(error.message)}")
    lines += [f"Note: {note}" for note in (*log.notes, *log_warnings(log))]
    lines.append(
        "Hint: a training row looks like `step=1 loss=4.85`. If yours has other names, give --step-field and "
        "--loss-field, or a --pattern. In a parallel run, another rank may log the loss."
    )
    raise LogError("\n  ".join(lines))


def describe(log: Log) -> Iterator[str]:
    """Say what was found."""
    rows, count = log.rows, len(log.segment_lines)
    size = "1 row" if len(rows) == 1 else f"{len(rows)} rows"
    yield f"{size}, steps {rows['step'].min()} to {rows['step'].max()}{_precision(log)}"
    if "rank" in rows and len(ranks := sorted(rows["rank"].unique())) > 1:
        named = name_some(map(str, ranks))
        yield f"{len(ranks)} ranks print to this file ({named}). The column `rank` tells them apart"
    if count > 1:
        yield f"the trainer seems to have started {count} times. To judge the log, give --segments last, N or stitch"
        for number, line in enumerate(log.segment_lines[:SHOWN], 1):
            steps = rows["step"][rows["segment"] == number]
            content = f"{len(steps)} rows, steps {steps.iloc[0]} to {steps.iloc[-1]}" if len(steps) else "no rows"
            yield f"segment {number}, from line {line}: {content}"
    if log.by_epoch:
        known_by = " and ".join(log.counters)
        yield f"the step starts again in each {log.counters[0]}, so a row is known by its {known_by} together"
    if gaps := (log.gaps or {}).get("loss"):
        yield f'{len(gaps)} steps from {gaps[0]} to {gaps[-1]} hold the placeholder "nan", and have no row'
    yield from (*log.choices, *log.notes)


def _precision(log: Log) -> str:
    losses, resolution = log.rows["loss"].to_numpy(), log.resolution["loss"]
    units = resolution.unit(losses[np.isfinite(losses)])
    if not len(units):
        return ""
    if resolution.float32:
        return ", loss stored as float32"
    if units.min() == units.max():
        return f", loss printed to {units.max():g}"
    return f", loss printed with {resolution.digits} digits"


def log_warnings(log: Log) -> Iterator[str]:
    """Say what to distrust."""
    for damage in log.damaged[:SHOWN]:
        text = f": {excerpt_of(damage.text)}" if damage.text else ""
        yield f"line {damage.line} looks like a training row, but is incomplete or garbled{text}"
    if more := [damage.line for damage in log.damaged[SHOWN:]]:
        yield f"more rows are incomplete or garbled ({name_lines(more)})"
    yield from log.warnings
    yield from _row_warnings(log)
    if log.failure and len(log.rows):
        yield f"the log ends in an error, on line {log.failure.line}: {excerpt_of(log.failure.message)}"


def _row_warnings(log: Log) -> Iterator[str]:
    rows, lines = log.rows, log.rows["line"].to_numpy()
    for metric in filter(log.cells.__contains__, ["loss", "grad_norm"]):
        if (not_finite := ~np.isfinite(rows[metric].to_numpy()) & log.cells[metric].printed[rows.index]).any():
            yield f"the {metric} is not finite ({name_lines(lines[not_finite])})"
    curve = [name for name in ("segment", "rank") if name in rows]
    # Steps that only rise need no search for repeats, which is slow in a long log.
    if not (np.diff(rows["step"].to_numpy()) > 0).all() and (again := rows.duplicated([*curve, *log.counters])).any():
        yield (
            f"a step comes more than once ({name_lines(lines[again.to_numpy()])}). "
            "If several ranks print to this file, start each line with its rank, as in `[rank1]:`"
        )
    losses = rows[[*curve, "loss"]]
    sizes = losses.groupby(curve)["loss"].transform("size")
    constant = [group for _, group in losses[sizes > 1].groupby(curve) if is_placeholder(group["loss"])]
    for group in constant[:SHOWN]:
        where = ", ".join(f"{name} {group[name].iloc[0]}" for name in curve)
        yield (
            f"the loss is constant at {group['loss'].iloc[0]:g} ({where}), so it cannot serve as a truth. "
            "In a pipeline, read the log of the last stage"
        )
