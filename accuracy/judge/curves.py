"""For `compare`: one curve against another, aligned by step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from accuracy.judge.findings import Finding, Kind, name_steps
from accuracy.judge.pairing import Curve
from accuracy.judge.series import Column, compare_column
from accuracy.judge.trace import Trace
from accuracy.parsing.notices import is_placeholder
from accuracy.parsing.numbers import EXPONENT, Cells, Floats, Integers, Mask
from accuracy.parsing.resolution import Resolution
from accuracy.suite.limit import Limit
from accuracy.yamlfile import suggestion


@dataclass(frozen=True)
class Steps:
    """The steps to compare. Both ends are included, and an end that is None is the data's."""

    first: int | None = None
    last: int | None = None

    def hold(self, steps: Integers) -> Mask:
        return (steps >= (self.first or 0)) & (steps <= (2**62 if self.last is None else self.last))


@dataclass(frozen=True)
class Outcome:
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    steps: int = 0
    max_abs_diff: float | None = None
    resolution: float | None = None
    traces: tuple[Trace, ...] = ()


@dataclass(frozen=True)
class _Series:
    """One metric of a curve, in the range."""

    curve: Curve
    metric: str
    steps: Integers
    lines: Integers
    cells: Cells
    # Steps that should have a value: the file lists them with none.
    gaps: Integers

    @cached_property
    def resolution(self) -> Resolution:
        return Resolution.of(self.cells)

    def finding(self, kind: Kind, problem: str, steps: Integers, lines: Integers | None = None) -> Iterator[Finding]:
        if len(steps):
            named = tuple(np.unique(steps).tolist())
            message = f"{self.curve.log.path}: {problem.replace('{}', name_steps(named))}"
            line = None if lines is None else int(lines[0])
            yield Finding(kind, message, self.curve.rank, self.metric, named, self.curve.log.path, line)

    def at_rows(self, kind: Kind, problem: str, rows: Mask) -> Iterator[Finding]:
        return self.finding(kind, problem, self.steps[rows], self.lines[rows])


def by_running_index(expected: Curve, actual: Curve) -> tuple[Curve, Curve] | None:
    """Where steps start again in each epoch, number the pairs of epoch and step that either side has."""
    if not (expected.log.by_epoch or actual.log.by_epoch) or not ("epoch" in expected.rows and "epoch" in actual.rows):
        return None
    keys = pd.concat([curve.rows[["epoch", "step"]] for curve in (expected, actual)])
    index = keys.assign(epoch=np.floor(keys["epoch"])).groupby(["epoch", "step"], dropna=False).ngroup().to_numpy() + 1
    return (
        replace(expected, rows=expected.rows.assign(step=index[: len(expected.rows)])),
        replace(actual, rows=actual.rows.assign(step=index[len(expected.rows) :])),
    )


def compare_curves(expected: Curve, actual: Curve, metric: str, limit: Limit, steps: Steps) -> Outcome:
    want, got = _series(expected, metric, steps), _series(actual, metric, steps)
    if want is None or got is None:
        return Outcome((_no_metric(expected if want is None else actual, metric),))
    if metric == "loss" and is_placeholder(expected.rows[expected.sources.get(metric, metric)]):
        message = (
            f"the loss in {expected.log.path} is constant, like a placeholder, and cannot be the truth. "
            "Take the log of a rank that holds the loss"
        )
        return Outcome((Finding(Kind.PLACEHOLDER, message, expected.rank, metric, file=expected.log.path),))
    coverage, notes = _coverage(want, got, steps)
    values = _values(want, got, limit)
    findings = (*_own_faults(want, Kind.MISSING_TRUTH), *_own_faults(got, Kind.NON_FINITE), *coverage, *values.findings)
    if not findings and not values.steps:
        findings = (Finding(Kind.MISSING_STEP, f"no step has a {metric} to compare. Widen --steps"),)
    return replace(values, findings=findings, notes=(*notes, *values.notes), steps=max(values.steps, len(want.steps)))


def _series(curve: Curve, metric: str, wanted: Steps) -> _Series | None:
    cells = curve.cells(metric)
    if cells is None:
        return None
    steps, lines = curve.rows["step"].to_numpy(), curve.rows["line"].to_numpy()
    listed = np.array((curve.log.gaps or {}).get(curve.sources.get(metric, metric), ()), np.int64)
    gaps = np.concatenate([listed, steps[cells.present & ~cells.printed]])
    kept = wanted.hold(steps) & cells.printed
    return _Series(curve, metric, steps[kept], lines[kept], cells[kept], gaps[wanted.hold(gaps)])


def _no_metric(curve: Curve, metric: str) -> Finding:
    message = f"{curve.log.path} has no {metric}. {suggestion(metric, [*curve.log.cells, *curve.log.unconverted])}"
    return Finding(Kind.MISSING_METRIC, message, curve.rank, metric, file=curve.log.path)


def _own_faults(series: _Series, non_finite: Kind) -> Iterator[Finding]:
    yield from series.at_rows(non_finite, f"{series.metric} is not finite at {{}}", ~np.isfinite(series.cells.values))
    if not (np.diff(series.steps) > 0).all():
        segments = np.searchsorted(series.curve.log.segment_lines, series.lines, side="right")
        repeated = pd.DataFrame({"segment": segments, "step": series.steps}).duplicated().to_numpy()
        yield from series.at_rows(Kind.REPEATED_STEP, "{} repeated", repeated)


def _coverage(want: _Series, got: _Series, asked: Steps) -> tuple[list[Finding], list[str]]:
    """Name the steps that either side lacks. Only a sparse truth may lack any, and only between its ends."""
    narrow = f"{want.metric} is missing at {{}}. To compare less, give --steps A:B"
    if np.array_equal(want.steps, got.steps) and not len(want.gaps) and not len(got.gaps):
        missing = unknown = want.gaps
    else:
        missing = np.setdiff1d(np.concatenate([want.steps, got.gaps]), got.steps)
        unknown = np.setdiff1d(got.steps, np.concatenate([want.steps, want.gaps]))
    skipped = unknown if want.curve.log.sparse else _left_out(want, unknown)
    lacking = np.concatenate([np.setdiff1d(unknown, skipped), want.gaps])
    findings = [*got.finding(Kind.MISSING_STEP, narrow, missing), *want.finding(Kind.MISSING_TRUTH, narrow, lacking)]
    if not findings and (beyond := _beyond(want, asked)):
        message = f"neither side has {name_steps(beyond)}, which --steps asks for"
        findings.append(Finding(Kind.MISSING_STEP, message, got.curve.rank, want.metric, tuple(beyond)))
    if not len(skipped):
        return findings, []
    return findings, [
        f"{want.curve.log.path} is sparse, so {want.metric} was compared only at {name_steps(want.steps.tolist())}"
    ]


def _left_out(want: _Series, unknown: Integers) -> Integers:
    """A truth is sparse if it is evenly spaced or lacks most steps. One that lacks a few has lost them."""
    recorded = np.unique(want.curve.rows["step"].to_numpy()) if len(unknown) else unknown
    strides = np.diff(recorded)
    if not len(strides):
        return unknown[:0]
    is_even = bool((strides[1:] == strides[-1]).all() and strides[0] <= strides[-1])
    inside = unknown[(unknown > recorded[0]) & (unknown < recorded[-1])]
    if is_even:  # A log of every tenth step starts at 10.
        return np.asarray(unknown[(unknown > recorded[0] - strides[0]) & (unknown < recorded[-1]) & (len(inside) > 0)])
    return inside if len(inside) >= len(want.steps) else unknown[:0]


def _beyond(want: _Series, asked: Steps) -> list[int]:
    """An end of the asked range that lies a whole logging interval outside the rows is not there."""
    recorded = np.sort(want.curve.rows["step"].to_numpy()) if asked != Steps() else want.steps[:0]
    if not len(recorded):
        return []
    stride = max(1, int(recorded[-1] - recorded[-2])) if len(recorded) > 1 else 1
    early = [asked.first] if asked.first and asked.first <= recorded[0] - stride else []
    return early + ([asked.last] if asked.last is not None and asked.last >= recorded[-1] + stride else [])


def _values(want: _Series, got: _Series, limit: Limit) -> Outcome:
    """Forgive the rounding of the coarser side, if one is coarser. Every stitched row is judged."""
    ours, theirs = _matches(want.steps, got.steps)
    known = np.isfinite(want.cells.values[ours])
    ours, theirs = ours[known], theirs[known]
    if not len(ours):
        return Outcome(())
    expected, actual = want.cells.values[ours], got.cells.values[theirs]
    units = want.resolution.unit(expected), got.resolution.unit(np.where(np.isfinite(actual), actual, expected))
    slack = _rounding(want, got, expected, np.maximum(*units))
    steps = pd.Index(got.steps[theirs])
    column = Column(
        got.metric, pd.Series(actual, steps), pd.Series(got.lines[theirs], steps), got.curve.log.path, got.curve.rank
    )
    comparison = compare_column(column, pd.Series(expected, steps), limit, str(want.curve.log.path), slack)
    coarser = want if units[0].max() >= units[1].max() else got
    unit = float(np.maximum(*units).max())
    note = f"{got.metric} was compared to {unit:g}, as finely as {coarser.curve.log.path} prints it"
    note += "; the coarser side's rounding was forgiven" if slack.any() else ""
    return Outcome(comparison.findings, (note,), len(ours), comparison.max_abs_diff, unit, comparison.traces)


def _rounding(want: _Series, got: _Series, expected: Floats, units: Floats) -> Floats:
    """Half a unit where the sides print differently. Judged at one value, since 9.99 and 10.00 print alike."""
    one, other = want.resolution, got.resolution
    if one == other or (one.decimals == other.decimals and _is_fixed(want.cells) and _is_fixed(got.cells)):
        return np.zeros(len(expected))
    differs = one.unit(expected) != other.unit(expected)
    return np.where(differs, units / 2 + 2 * np.spacing(np.abs(expected)), 0.0)


def _is_fixed(cells: Cells) -> bool:
    styles = cells.styles[np.isfinite(cells.values)]
    return bool((styles == styles[0]).all() and styles[0] < EXPONENT)


def _matches(expected: Integers, actual: Integers) -> tuple[Integers, Integers]:
    """Return the positions of the rows that share a step."""
    if np.array_equal(expected, actual):
        return np.arange(len(expected)), np.arange(len(actual))
    last = np.flatnonzero(~pd.Index(expected).duplicated(keep="last"))
    found = pd.Index(expected[last]).get_indexer(pd.Index(actual))
    return last[found[found >= 0]], np.flatnonzero(found >= 0)
