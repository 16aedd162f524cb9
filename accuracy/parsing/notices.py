"""What a reader of a table should be told about its log."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from accuracy.errors import LogError
from accuracy.parsing.model import Log
from accuracy.parsing.sheet import Tally, name_some

SHOWN = 12
EXCERPT_WIDTH = 300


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
        lines.append(f"Its last error, on line {error.line}: {error.message[:EXCERPT_WIDTH]}")
    lines += [f"Note: {note}" for note in (*log.notes, *log_warnings(log))]
    lines.append(
        "Hint: if training began, try another rank's log, name the fields with --step-field and --loss-field, "
        "or give a --pattern."
    )
    raise LogError("\n  ".join(lines))


def describe(log: Log) -> Iterator[str]:
    """Say what was found."""
    rows, count = log.rows, len(log.segment_lines)
    size = "1 row" if len(rows) == 1 else f"{len(rows)} rows"
    yield f"{size}, steps {rows['step'].min()} to {rows['step'].max()}{_precision(log)}"
    if "rank" in rows and len(ranks := sorted(rows["rank"].unique())) > 1:
        named = name_some(map(str, ranks))
        yield f"{len(ranks)} ranks are interleaved ({named}); the column `rank` separates them"
    if count > 1:
        yield f"{count} segments, as if launched again; to judge it, choose with --segments last, N or stitch"
        for number, line in enumerate(log.segment_lines[:SHOWN], 1):
            steps = rows["step"][rows["segment"] == number]
            content = f"{len(steps)} rows, steps {steps.iloc[0]} to {steps.iloc[-1]}" if len(steps) else "no rows"
            yield f"segment {number}, from line {line}: {content}"
    if log.by_epoch:
        known_by = " and ".join(log.counters)
        yield f"the step starts again in each {log.counters[0]}: every row is kept, and is known by its {known_by}"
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
    for one in log.damaged[:SHOWN]:
        text = f": {one.text[:EXCERPT_WIDTH]}" if one.text else ""
        yield f"line {one.line} looks like a training row, but is cut or cannot be read{text}"
    if more := [one.line for one in log.damaged[SHOWN:]]:
        yield f"more rows cannot be read: {Tally().add(more)}"
    yield from log.warnings
    yield from _row_warnings(log)
    if log.failure and len(log.rows):
        yield f"the log ends in an error, on line {log.failure.line}: {log.failure.message[:EXCERPT_WIDTH]}"


def _row_warnings(log: Log) -> Iterator[str]:
    rows = log.rows
    curve = [name for name in ("segment", "rank") if name in rows]
    if len(bad := rows["line"][~np.isfinite(rows["loss"])]):
        yield f"the loss is not finite: {Tally().add(bad.to_numpy())}"
    if "grad_norm" in rows:
        printed = log.cells["grad_norm"].printed[rows.index]
        if len(bad := rows["line"][~np.isfinite(rows["grad_norm"]) & printed]):
            yield f"grad_norm is not finite: {Tally().add(bad.to_numpy())}"
    place = [*curve, *log.counters]
    # Steps that only rise need no search for repeats, which is slow in a long log.
    if not (np.diff(rows["step"].to_numpy()) > 0).all() and len(repeats := rows["line"][rows.duplicated(place)]):
        yield f"a step comes again, as when unnamed ranks share a file: {Tally().add(repeats.to_numpy())}"
    losses = rows[[*curve, "loss"]]
    sizes = losses.groupby(curve)["loss"].transform("size")
    constant = [one for _, one in losses[sizes > 1].groupby(curve) if is_placeholder(one["loss"])]
    for one in constant[:SHOWN]:
        where = ", ".join(f"{name} {one[name].iloc[0]}" for name in curve)
        yield f"the loss is constant at {one['loss'].iloc[0]:g} ({where}), like a placeholder; it cannot be a truth"
