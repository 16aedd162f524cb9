"""A rank's curve: the rows of its log that can be trusted, and what is wrong with the others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.parsing.log import Log, Statement
from accuracy.parsing.resolution import Resolution
from accuracy.redaction import redact_value
from accuracy.results.findings import Finding, Kind, name_steps
from accuracy.results.trace import Floats, Integers, Mask
from accuracy.suite.schema import Segments
from accuracy.yamlfile import suggestion

NO_STEPS: Integers = np.zeros(0, np.int64)
IF_INTENDED = "If that is right, correct `steps` in the suite, and record the truth again with `accuracy update`"


@dataclass(frozen=True)
class Window:
    """The steps to judge. Both ends are included, and an end that is None is open."""

    first: int | None = None
    last: int | None = None

    def holds(self, steps: Integers) -> Mask:
        return (steps >= (self.first or 0)) & (steps <= (2**62 if self.last is None else self.last))


@dataclass(frozen=True, eq=False)
class Column:
    """One metric of one rank, or of the ranks combined (`rank` is None)."""

    metric: str
    # In ascending order. Where stitched segments overlap, a step comes twice.
    steps: Integers
    values: Floats
    rank: int | None = None
    file: Path | None = None
    lines: Integers | None = None
    # None where nothing is known of the rounding, so that the values count as exact.
    resolution: Resolution | None = None
    # The steps that the file lists with no value.
    gaps: Integers = field(default_factory=lambda: NO_STEPS)
    # The steps that have a value, those outside the window included.
    all_steps: Integers = field(default_factory=lambda: NO_STEPS)

    @property
    def label(self) -> str:
        return f"{'the ranks combined' if self.rank is None else f'rank {self.rank}'}: {self.metric}"

    def at(self, steps: Integers) -> Floats:
        """Return the last value at each of these steps, or NaN where there is none."""
        if not len(self.steps):
            return np.full(len(steps), np.nan)
        if np.array_equal(steps, self.steps) and is_ascending(steps):
            return self.values
        rows = np.searchsorted(self.steps, steps, side="right") - 1
        return np.where(self.steps[rows] == steps, self.values[rows], np.nan)

    def only(self, rows: Mask) -> "Column":
        if rows.all():
            return self
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, steps=self.steps[rows], values=self.values[rows], lines=lines)

    def finding(self, kind: Kind, message: str, rows: Mask, **details: object) -> Finding:
        """Make a finding that points at the first of these rows."""
        line = None if self.lines is None else int(self.lines[rows][0])
        place = {"rank": self.rank, "metric": self.metric, "steps": self.steps[rows], "file": self.file, "line": line}
        return Finding.model_validate({"kind": kind, "message": message} | place | details)

    def not_finite(self, rows: Mask) -> Finding:
        message = f"{self.label} is {self.values[rows][0]} (not finite) at {name_steps(self.steps[rows])}"
        return self.finding(Kind.NON_FINITE, message, rows)


@dataclass(frozen=True, eq=False)
class Curve:
    rank: int
    log: Log
    columns: Mapping[str, Column]
    statements: tuple[Statement, ...]
    # The first step of each stitched segment but the first, and after each checkpoint that the log says was loaded.
    resumed_at: tuple[int, ...] = ()

    def stated(self, kind: str) -> dict[str, str]:
        """Return the values of the `fact`, `env` or `flag` lines."""
        return {line.name: redact_value(line.name, line.value) for line in self.statements if line.kind == kind}


def is_ascending(steps: Integers) -> bool:
    return bool((steps[1:] > steps[:-1]).all())


def without(steps: Integers, others: Integers) -> Integers:
    """Return the steps that are not among the others."""
    return NO_STEPS if np.array_equal(steps, others) else steps[~np.isin(steps, others)]


def chosen_segments(log: Log, choice: Segments | None) -> list[int]:
    every = list(range(1, len(log.segment_lines) + 1))
    if choice is None:
        return every if len(every) == 1 else []
    if isinstance(choice, int):
        return [choice] if choice in every else []
    return every if choice == "stitch" else every[-1:]


def chosen_rows(log: Log, segments: Sequence[int], window: Window) -> Mask:
    rows = window.holds(log.table["step"].to_numpy())
    if len(segments) < len(log.segment_lines):
        rows &= np.isin(log.table["segment"].to_numpy(), segments)
    return rows


def read_curve(
    rank: int,
    log: Log,
    declared: Integers | None,
    checked: Sequence[str],
    others: Sequence[str],
    choice: Segments | None,
    window: Window,
) -> tuple[Curve | None, list[Finding]]:
    """Keep the rows that can be trusted. A doubtful row is reported, and never compared.

    The log must hold exactly the `declared` steps, if any are, and the `checked` metrics. It may hold the `others`.
    """
    segments = chosen_segments(log, choice)
    if not segments:
        return None, [_segments_finding(rank, log, choice)]
    steps, chosen = log.table["step"].to_numpy(), chosen_rows(log, segments, window)
    printed = {name: log.printed[name].to_numpy() for name in [*checked, *others] if name in log.printed}
    logged = [name for name in printed if (printed[name] & chosen).any()]

    cut = chosen & ~log.table.index.isin(log.rows.index) if log.damaged else np.zeros(len(steps), bool)
    due = [name for name in checked if name in logged and declared is not None]
    lacking = [name for name in due if (chosen & ~printed[name]).any()]
    for name in lacking:
        cut |= chosen & ~printed[name]
    incomplete = f"has no {', '.join(lacking)}, which the other lines have" if lacking else "is incomplete"
    repeated = chosen & _repeated(log)
    extra = np.zeros(len(steps), bool) if declared is None else chosen & np.isin(steps, without(steps, declared))

    findings = list(_damage(rank, log, segments, window))
    for kind, rows, problem in [
        (Kind.CUT_LINE, cut, f"the line of {{}} {incomplete}"),
        (Kind.REPEATED_STEP, repeated, "the log has {} more than once"),
        (
            Kind.EXTRA_STEP,
            extra,
            "the log has {}, which the suite does not declare. " + IF_INTENDED,
        ),
    ]:
        if rows.any():
            message = f"rank {rank}: {problem.replace('{}', name_steps(steps[rows]), 1)}"
            line = int(log.table["line"].to_numpy()[rows][0])
            findings.append(Finding(kind=kind, message=message, rank=rank, steps=steps[rows], file=log.path, line=line))
    findings += _absences(rank, log, steps[chosen], declared, [name for name in checked if name not in logged])

    trusted = chosen & ~(cut | repeated | extra)
    columns = {name: _column(name, rank, log, trusted & printed[name], segments, window) for name in logged}
    statements = tuple(statement for statement in log.statements if statement.segment in segments)
    resumed = np.flatnonzero(np.diff(log.table["segment"].to_numpy()[chosen])) + 1
    resumed_at = sorted({*steps[chosen][resumed].tolist(), *log.resumed_at})
    return Curve(rank, log, columns, statements, tuple(resumed_at)), findings


def _column(name: str, rank: int, log: Log, rows: Mask, segments: Sequence[int], window: Window) -> Column:
    steps, values, lines = (log.table[key].to_numpy() for key in ("step", name, "line"))
    all_steps = steps
    if not (rows.all() and is_ascending(steps)):
        all_steps = steps[chosen_rows(log, segments, Window()) & log.printed[name].to_numpy()]
        order = np.flatnonzero(rows)[np.argsort(steps[rows], kind="stable")]
        steps, values, lines = steps[order], values[order], lines[order]
    gaps = np.array((log.gaps or {}).get(name, ()), np.int64)
    return Column(name, steps, values, rank, log.path, lines, log.resolution[name], gaps[window.holds(gaps)], all_steps)


def _repeated(log: Log) -> Mask:
    """Mark every row whose step comes more than once in its segment."""
    if is_ascending(log.table["step"].to_numpy()):
        return np.zeros(len(log.table), bool)
    return np.asarray(log.table.duplicated(["segment", "step"], keep=False))


def _absences(
    rank: int, log: Log, steps: Integers, declared: Integers | None, metrics: Sequence[str]
) -> Iterator[Finding]:
    if declared is not None and len(missing := without(declared, steps)):
        message = f"rank {rank}: the log lacks {name_steps(missing)}{'' if len(steps) else '; it has no training line'}"
        yield Finding(kind=Kind.MISSING_STEP, message=message, rank=rank, steps=missing, file=log.path)
    if declared is None and not len(steps):
        where = " at these steps. Widen --steps" if len(log.rows) else ""
        message = f"rank {rank}: the log has no training line{where}"
        yield Finding(kind=Kind.MISSING_STEP, message=message, rank=rank, file=log.path)
    if len(steps) and metrics:
        nearest = suggestion(metrics[0], [*log.printed.columns, *log.unconverted], before_list="It logs")
        message = f"rank {rank} does not log {', '.join(metrics)}, which the suite checks. {nearest}"
        yield Finding(kind=Kind.MISSING_METRIC, message=message, rank=rank, metric=metrics[0], file=log.path)


def _damage(rank: int, log: Log, segments: Sequence[int], window: Window) -> Iterator[Finding]:
    """Report the first line that looks like a row and cannot be read, unless it surely lies outside the window."""
    for damaged in log.damaged:
        if damaged.segment in segments and _may_hold(window, log, damaged.segment, damaged.line, damaged.step):
            message = f"rank {rank}: a line starts like a training step, but is cut off or garbled"
            excerpt = (damaged.text,) if damaged.text else ()
            yield Finding(
                kind=Kind.CUT_LINE, message=message, rank=rank, file=log.path, line=damaged.line, excerpt=excerpt
            )
            return


def _may_hold(window: Window, log: Log, segment: int, line: int, step: int | None) -> bool:
    if window == Window():
        return True
    if step is not None:
        return bool(window.holds(np.array([step]))[0])
    # The line was cut before its step, so only the rows around it can place it.
    rows: pd.DataFrame = log.rows[log.rows["segment"] == segment]
    is_after = window.last is not None and (rows["step"][rows["line"] < line] >= window.last).any()
    is_before = window.first is not None and (rows["step"][rows["line"] > line] <= window.first).any()
    return not (is_after or is_before)


def _segments_finding(rank: int, log: Log, choice: Segments | None) -> Finding:
    count = len(log.segment_lines)
    if choice is not None:
        message = f"rank {rank}: the log has no segment {choice}; it has {count}"
        return Finding(kind=Kind.SEGMENTS, message=message, rank=rank, file=log.path)
    repeats = log.table["step"][log.table.duplicated("step")]
    message = (
        f"rank {rank}: the log holds {count} segments, as if the trainer was started again"
        f"{f' ({name_steps(repeats)} repeated)' if len(repeats) else ''}. Choose with --segments last, N or stitch"
    )
    return Finding(kind=Kind.SEGMENTS, message=message, rank=rank, file=log.path, line=log.segment_lines[1])
