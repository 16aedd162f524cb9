"""Hold one column's values against another's: within a limit, or by the noise rules where the limit says `noise`.

The rounding of printed numbers is forgiven as far as that is safe.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from accuracy.judge.curve import Column
from accuracy.judge.noise_rules import NoiseVerdict, Outcome, judge_noise, percent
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
            f"{column.label} is printed only to the nearest {unit[coarse].max():g} on one side, which is too coarse to "
            f"compare it with {against} within its limit ({limit}). Print more digits"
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


def compare_by_noise(column: Column, expected: Column, repeats: Sequence[Column], against: str) -> ComparedValues:
    """Judge the steps that are finite in every run. Gaps and NaN in the pair are reported by those who find them."""
    sides = [expected, *repeats]
    values = np.array([side.at(column.steps) for side in sides])
    paired = np.isfinite(values[0]) & np.isfinite(column.values)
    rows = paired & np.isfinite(values).all(axis=0)
    unit = np.fmax.reduce([printed_unit(column, side, values[0])[0] for side in sides])
    findings = _incomplete_repeats(column, repeats, paired, against)

    centre, band, verdict = np.full(len(rows), np.nan), np.full(len(rows), np.nan), None
    if rows.any():
        verdict = judge_noise(column.steps[rows], values[:, rows], column.values[rows], unit[rows], column.metric)
        centre[rows], band[rows] = verdict.centre, verdict.band
    trace = Trace(
        metric=column.metric,
        rank=column.rank,
        steps=column.steps,
        expected=centre,
        actual=column.values,
        allowed=band,
        unit=unit,
        is_band=True,
        is_measured=verdict is not None and verdict.runs_measured > 1,
    )
    if verdict is None:
        return ComparedValues(trace, tuple(findings), forgave_rounding=False)

    report = NoiseReport(
        metric=column.metric,
        rank=column.rank,
        outcome=verdict.outcome.value,
        seen=verdict.seen,
        runs=verdict.runs_measured,
        detects_lasting=verdict.detects_lasting,
        detects_spike=verdict.detects_spike,
    )
    compared = ComparedValues(trace, (), forgave_rounding=False, noise=report)
    notes = []
    if verdict.outcome is Outcome.CHANGED:
        findings.append(_change(column, trace, verdict, against))
    elif verdict.outcome is Outcome.CANNOT_TELL and column.metric == "grad_norm":
        # The loss of the same run is judged too, and says whether anything can be told.
        notes.append(f"the difference in grad_norm cannot be told from noise: {verdict.seen}")
    elif verdict.outcome is Outcome.CANNOT_TELL:
        message = f"{column.label} cannot be told from noise: {verdict.seen}. To settle it, {verdict.remedy}"
        findings.append(_finding(Kind.CANNOT_TELL, column, message))
    elif column.metric.startswith("loss") and _is_coarse(unit[rows], centre[rows]):
        message = (
            f"{column.label} is printed only to the nearest {unit[rows].max():g}, which could hide a change of 1%. "
            "Print more digits"
        )
        findings.append(_finding(Kind.COARSE_LOG, column, message))
    if repeats and verdict.runs_measured == 1 and column.metric == "loss":
        notes.append("the repeats agree in every printed digit, so they measure no noise and count as one run")
    return replace(compared, findings=tuple(findings), notes=tuple(notes))


def noise_notes(reports: Sequence[NoiseReport]) -> list[str]:
    """Say for each metric that passed what was seen, and what would have been caught, on its least sensitive rank."""
    notes = []
    for metric in dict.fromkeys(report.metric for report in reports if "_shard" not in report.metric):
        own = [report for report in reports if report.metric == metric]
        if any(report.outcome != Outcome.NOISE.value for report in own):
            continue
        report = max(own, key=lambda report: report.detects_lasting or np.inf)
        source = f"the spread of {report.runs} runs" if report.runs > 1 else "one pair"
        lasting, spike = report.detects_lasting or np.inf, report.detects_spike or np.inf
        notes.append(
            f"{metric} shows {report.seen}. Judged from {source}, a lasting gap of {percent(lasting)} or a spike of "
            f"{percent(spike)} would have been caught; a smaller change may pass as noise"
        )
        if metric == "loss" and lasting > LARGEST_HIDDEN_LOSS_CHANGE:
            notes.append("Warning: the noise could hide a change of 1% of the loss. Give more repeats, or use one seed")
    return notes


def _incomplete_repeats(column: Column, repeats: Sequence[Column], paired: Mask, against: str) -> list[Finding]:
    """A gradient norm may overflow in one run and not in another, which only takes that step out."""
    findings = []
    for repeat in repeats if column.metric != "grad_norm" else ():
        if (lacking := paired & ~np.isfinite(repeat.at(column.steps))).any():
            steps = column.steps[lacking]
            message = (
                f"{repeat.file or f'a repeat of {against}'} lacks a finite {column.metric} at {name_steps(steps)}, "
                "so it cannot measure the noise. Leave it out, or run it again"
            )
            findings.append(Finding(kind=Kind.MISSING_TRUTH, message=message, metric=column.metric, steps=steps))
    return findings


def _is_coarse(unit: Floats, expected: Floats) -> bool:
    return bool(np.median(unit) >= LARGEST_HIDDEN_LOSS_CHANGE * np.median(np.abs(expected)))


def _finding(kind: Kind, column: Column, message: str) -> Finding:
    return Finding(kind=kind, message=message, rank=column.rank, metric=column.metric, file=column.file)


def _change(column: Column, trace: Trace, verdict: NoiseVerdict, against: str) -> Finding:
    bad = trace.compared.copy()
    bad[bad] = verdict.bad
    first, worst = int(bad.argmax()), int(np.where(trace.compared, trace.diff, 0).argmax())
    return column.finding(
        Kind.OUT_OF_TOLERANCE,
        f"{column.label} differs from {against} by more than noise: {verdict.seen}",
        bad,
        against=against,
        expected=float(trace.expected[first]),
        actual=float(trace.actual[first]),
        limit=Limit(noise=True),
        worst_step=int(trace.steps[worst]),
        worst_diff=float(trace.diff[worst]),
    )
