"""Hold one column's values against another's, and forgive print rounding as far as that is safe."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from accuracy.judge.curve import Column
from accuracy.parsing.resolution import Resolution
from accuracy.results.findings import Finding, Kind, name_steps
from accuracy.results.model import NoiseReport
from accuracy.results.trace import Floats, Mask, Trace
from accuracy.suite.limit import Limit

# Rounding is never forgiven so far that a change of this share of the typical value would pass.
LARGEST_HIDDEN_LOSS_CHANGE = 0.01
# Norms and rates are often printed with two digits, and move far more than the loss when they are wrong.
LARGEST_HIDDEN_CHANGE = 0.1
# A round number such as 0.001 looks coarse, and its float32 value, 0.0010000000475, is the same number.
FLOAT32_ROUNDING = 2.0**-24


@dataclass(frozen=True)
class ComparedValues:
    trace: Trace
    findings: tuple[Finding, ...]
    # Whether one side prints fewer digits, so that its rounding was added to the limit.
    forgave_rounding: bool
    # Only from the noise rules.
    noise: NoiseReport | None = None
    notes: tuple[str, ...] = ()


def compare_values(
    column: Column,
    expected: Column,
    limit: Limit,
    against: str,
    *,
    kind: Kind = Kind.OUT_OF_TOLERANCE,
    takes_coarse_run: bool = True,
    checked: bool = True,
) -> ComparedValues:
    """Compare the steps that are finite on both sides. Gaps and NaN are reported by those who find them."""
    actual, wanted = column.values, expected.at(column.steps)
    compared = np.isfinite(wanted) & np.isfinite(actual)
    with np.errstate(invalid="ignore", over="ignore"):
        diff = np.abs(actual - wanted)
    allowed = limit.allowed(column.steps, wanted)
    unit, differs = printed_unit(column, expected, wanted)

    # Where the digits cannot tell, the run is broken, and the rounding is no sign that the numbers moved.
    coarse = np.zeros(len(actual), bool) if takes_coarse_run else compared & _too_few_digits(column, wanted, allowed)
    forgiven = differs & compared & ~coarse
    if forgiven.any():
        size = np.abs(wanted)
        share = LARGEST_HIDDEN_LOSS_CHANGE if column.metric.startswith("loss") else LARGEST_HIDDEN_CHANGE
        unsafe = forgiven & (allowed + unit > share * np.median(size[compared]))
        rounding = unit / 2 + 2 * np.spacing(size)
        slack = np.where(unsafe, np.minimum(rounding, FLOAT32_ROUNDING * size), rounding * forgiven)
        coarse |= unsafe & (diff > allowed + slack) & (diff <= allowed + rounding)
        allowed, forgiven = allowed + slack, forgiven & ~unsafe
    if coarse.any():
        allowed = allowed + coarse * unit

    values: dict[str, Any] = {"expected": wanted, "actual": actual, "allowed": allowed, "unit": unit}
    trace = Trace(metric=column.metric, rank=column.rank, checked=checked, steps=column.steps, **values)
    findings = []
    if coarse.any():
        message = (
            f"{column.label} is printed to {unit[coarse].max():g} on one side, which is too coarse to hold it "
            f"against {against} at the limit ({limit}). Print more digits"
        )
        findings.append(
            Finding(kind=Kind.COARSE_LOG, message=message, rank=column.rank, metric=column.metric, file=column.file)
        )
    if (bad := compared & (diff > allowed)).any():
        findings.append(_excess(kind, column, trace, bad, limit, against))
    return ComparedValues(trace, tuple(findings), bool(forgiven.any()))


def printed_unit(column: Column, expected: Column, wanted: Floats) -> tuple[Floats, Mask]:
    """Return the last printed place on the coarser side, and where the sides print differently."""
    alike = np.zeros(len(wanted), bool)
    if column.resolution is None:
        return np.zeros(len(wanted)), alike
    unit = column.resolution.unit(np.where(np.isfinite(column.values), column.values, wanted))
    if expected.resolution is None or expected.resolution == column.resolution:
        return unit, alike
    expected_unit = expected.resolution.unit(wanted)
    # 9.9999 and 10.0001 have other numbers of digits in one format, and 9.999 and 10.00 other decimals in another.
    differs = (unit != expected_unit) & (column.resolution.unit(wanted) != expected_unit)
    return np.fmax(unit, expected_unit), differs


def _too_few_digits(column: Column, wanted: Floats, allowed: Floats) -> Mask:
    """Mark where a run prints more coarsely than both its limit and its truth."""
    if column.resolution is None:
        return np.zeros(len(wanted), bool)
    unit = np.fmin(column.resolution.unit(wanted), column.resolution.unit(column.values))
    coarse = unit > allowed
    if coarse.any():
        coarse &= unit > Resolution.of_values(wanted).unit(wanted)
    return coarse


def _excess(kind: Kind, column: Column, trace: Trace, bad: Mask, limit: Limit, against: str) -> Finding:
    steps, diffs = trace.steps[bad], trace.diff[bad]
    worst_step, worst_diff = int(steps[diffs.argmax()]), float(diffs.max())
    message = (
        f"{column.label} disagrees with {against} at {name_steps(steps)}, "
        f"by up to {worst_diff:.2g} at step {worst_step} (limit {limit.at(worst_step)})"
    )
    return column.finding(
        kind,
        message,
        bad,
        against=against,
        expected=float(trace.expected[bad][0]),
        actual=float(trace.actual[bad][0]),
        limit=limit.at(int(steps[0])),
        worst_step=worst_step,
        worst_diff=worst_diff,
    )
