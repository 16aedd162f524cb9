"""Hold a whole run against what is expected of it. A pass is earned by values that were really compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.judge.curve import NO_STEPS, Column, Window, without
from accuracy.judge.expected import Expected, left_out_steps
from accuracy.judge.facts import changed_facts
from accuracy.judge.logs import RunLogs
from accuracy.judge.overflow import judge_gradient
from accuracy.judge.probed import (
    changed_tensors,
    comparable_columns,
    health_findings,
    no_longer_printed,
    old_truth_notes,
)
from accuracy.judge.values import ComparedValues, compare_by_noise, compare_values, noise_notes
from accuracy.parsing.notices import is_placeholder
from accuracy.results.findings import Finding, Kind, name_steps
from accuracy.results.model import NoiseReport
from accuracy.results.trace import Integers, Trace, leading
from accuracy.suite.limit import Limit, widest_measured_limit
from accuracy.truth.changes import loosened_limits

# Past this relative difference, an unchecked metric counts as wrong for the diagnosis.
UNCHECKED_RTOL = 1e-4
# Past this one, a metric that decides nothing or that passed is worth a note.
FAR_OFF = 0.1
# A pass is one-sided if this share of at least so many steps lies on one side.
ONE_SIDED_SHARE = 0.9
ONE_SIDED_STEPS = 10
RECORD_AGAIN = ". If the suite is right, record the truth again with `accuracy update --reason TEXT`"


@dataclass(frozen=True)
class Comparison:
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    traces: tuple[Trace, ...] = ()
    noise: tuple[NoiseReport, ...] = ()

    @property
    def _losses(self) -> list[Trace]:
        return [trace for trace in self.traces if trace.metric == "loss" and trace.compared.any()]

    @property
    def max_abs_diff(self) -> float | None:
        return max((float(trace.diff[trace.compared].max()) for trace in self._losses), default=None)

    @property
    def resolution(self) -> float | None:
        """The last printed place of the loss."""
        return max((float(trace.unit[trace.compared].max()) for trace in self._losses), default=None) or None

    @property
    def margin(self) -> float | None:
        return max((trace.margin for trace in self.traces if trace.checked and trace.margin is not None), default=None)


def compare_run(logs: RunLogs, expected: Expected) -> Comparison:
    """Hold every rank, the ranks combined and the recorded facts against one expectation."""
    expected = expected.up_to(logs.run.spec.last_step)
    findings, notes, traces = list(expected.findings), list(expected.notes), []
    if placeholder := _placeholder(expected):
        return Comparison((*findings, placeholder), tuple(notes))
    if expected.origin:
        coverage, coverage_notes = _coverage(logs, expected)
        findings += [*coverage, *changed_facts(logs.run, logs.curves, expected.origin.facts, expected.name)]
        findings += _ranks_gone_nan(logs, expected)
        notes += [*coverage_notes, *_truth_notes(logs, expected)]

    excused, gradient_findings, warnings = _overflows(logs, expected)
    findings += gradient_findings
    notes += warnings

    noise = []
    columns, loss_notes = comparable_columns(logs, expected)
    notes += loss_notes
    for name, column in columns:
        if column.metric == "grad_norm":
            overflows = np.concatenate([excused[rank] for rank in excused if column.rank in (rank, None)])
            column = column.only(~np.isin(column.steps, overflows))
        if compared := _compare_column(logs, name, column, expected):
            traces.append(compared.trace)
            if compared.trace.checked:
                findings += compared.findings or _beyond_a_seeing_limit(logs, compared.trace, expected.name)
            notes += compared.notes if compared.noise else _value_notes(logs, compared, expected)
            noise += [compared.noise] if compared.noise else []
    if expected.exists and not findings and not logs.findings:
        findings += [
            *_never_compared(logs, traces, is_loss_left_out=len(columns) < len(logs.columns))
        ] or _beyond_the_logs(logs, expected)
        # Once a curve has moved, most tensors have too, so they are looked at only now.
        findings = findings or changed_tensors(logs, expected)
    notes += old_truth_notes(logs, expected) if findings else []
    findings += health_findings(logs, expected)
    if not findings:
        notes += [*noise_notes(noise), *_one_sided(traces, expected)]
    return Comparison(tuple(findings), tuple(dict.fromkeys(notes)), tuple(traces), tuple(noise))


def _overflows(logs: RunLogs, expected: Expected) -> tuple[dict[int, Integers], list[Finding], list[str]]:
    """Return the steps at which each rank's gradient norm is excused from the comparison, with findings and notes."""
    excused, findings, notes = {}, [], []
    for curve in logs.curves:
        if "grad_norm" in curve.columns:
            wanted = expected.column("grad_norm", curve.rank)
            rows, own_findings, warnings = judge_gradient(curve, wanted, "grad_norm" in logs.limits)
            excused[curve.rank] = curve.columns["grad_norm"].steps[rows]
            findings += own_findings
            notes += warnings
    return excused, findings, notes


def _compare_column(logs: RunLogs, name: str, column: Column, expected: Expected) -> ComparedValues | None:
    wanted = expected.column(name, column.rank)
    if wanted and logs.judges_by_noise(column.metric):
        repeats = [own for repeat in expected.repeats if (own := repeat.column(name, column.rank))]
        return compare_by_noise(column, wanted, repeats, expected.name)
    if limit := logs.limits.get(column.metric):
        # A column with no counterpart is still drawn.
        wanted = wanted or Column(column.metric, NO_STEPS, np.zeros(0))
        return compare_values(column, wanted, limit, expected.name, takes_coarse_run=not logs.has_suite)
    # Nothing says whether the tokens of several ranks are each the whole batch's or add up to it.
    has_unknown_share = column.metric == "tokens" and len(logs.curves) > 1 and logs.run.shard_count == 1
    if wanted is None or (has_unknown_share and not expected.by_rank):
        return None
    limit = Limit(rtol=max(UNCHECKED_RTOL, logs.limits.get("loss", Limit()).rtol))
    return compare_values(column, wanted, limit, expected.name, checked=False)


def _ranks_gone_nan(logs: RunLogs, expected: Expected) -> Iterator[Finding]:
    """`validate` has reported a rank whose loss is NaN at only some steps."""
    for column in logs.unreported_losses:
        lost = ~np.isfinite(column.values)
        if lost.all() and column.rank in expected.finite_ranks.get(logs.run.name, ()):
            yield column.not_finite(lost)


def _beyond_a_seeing_limit(logs: RunLogs, trace: Trace, against: str) -> Iterator[Finding]:
    """A limit that `calibrate` stored, in any release, never excuses a difference as large as a real bug's."""
    metric = trace.metric.partition("_shard")[0]
    if not trace.compared.any() or metric not in logs.run.calibrated_limits(logs.platform):
        return
    by_hand = logs.run.limits_by_hand(logs.platform)[metric].allowed(trace.steps, trace.expected)
    widest = np.fmax(widest_measured_limit(metric, trace.expected), by_hand)
    if (rows := trace.compared & ~trace.bad & (trace.diff > widest)).any():
        message = (
            f"{metric} differs from {against} by up to {trace.relative[rows].max():.0%} at "
            f"{name_steps(trace.steps[rows])}. Its calibrated limit allows that, and so cannot tell a bug from noise. "
            "Remove the limit from `calibrated` in the suite, and run `accuracy calibrate` again"
        )
        yield Finding(kind=Kind.CANNOT_TELL, message=message, rank=trace.rank, metric=metric)


def _placeholder(expected: Expected) -> Finding | None:
    for columns in expected.by_rank.values() or [expected.columns]:
        if "loss" in columns and is_placeholder(columns["loss"].values):
            message = (
                f"the loss of {expected.name} is constant, like a placeholder, and cannot be the truth. "
                "Use the log of a rank that computes the loss"
            )
            return Finding(kind=Kind.PLACEHOLDER, message=message, metric="loss", file=columns["loss"].file)
    return None


def _coverage(logs: RunLogs, expected: Expected) -> tuple[list[Finding], list[str]]:
    """Name every checked value that has no counterpart on the other side."""
    findings, notes = list[Finding](), list[str]()
    unknown: dict[str, list[Integers]] = {}
    for name, column in logs.columns:
        if column.metric not in logs.limits:
            continue
        wanted = expected.column(name, column.rank)
        if wanted is None and name != column.metric and not _needs_shards(logs, expected, column.metric):
            if column.metric == "loss":
                notes.append(f"{expected.name} has no loss for each data shard, so only the ranks' mean was judged")
            continue
        lacking = column.steps
        if wanted and logs.may_skip_steps(column.metric):
            lacking = without(column.steps, wanted.steps)
            findings += no_longer_printed(column, wanted)
        elif wanted:
            column, wanted = _without_unlogged_ending(column, wanted)
            unlisted = without(without(column.steps, wanted.steps), wanted.gaps)
            left_out = _left_out(logs, expected, wanted, unlisted)
            if len(left_out):
                compared_at = name_steps(wanted.steps)
                notes.append(f"{expected.name} is sparse, so {column.metric} was compared only at {compared_at}")
            lacking = np.concatenate([without(unlisted, left_out), wanted.gaps])
            findings += _unanswered(logs, column, wanted, expected)
        if len(lacking):
            unknown.setdefault(name, []).append(lacking)
    if unknown:
        steps = np.concatenate([steps for found in unknown.values() for steps in found])
        remedy = RECORD_AGAIN if logs.has_suite and expected.truth else ""
        remedy = remedy if logs.has_suite else ". To compare less, give --steps A:B"
        message = f"{expected.name} lacks {', '.join(unknown)} at {name_steps(steps)}{remedy}"
        findings.append(Finding(kind=Kind.MISSING_TRUTH, message=message, steps=steps))
    return list({finding.message: finding for finding in findings}.values()), notes


def _without_unlogged_ending(column: Column, wanted: Column) -> tuple[Column, Column]:
    """A golden file may list a last step that it has no value for. If both sides do, both ended before it."""
    shared = np.intersect1d(column.gaps, wanted.gaps)
    ending = shared[shared > wanted.all_steps.max(initial=0)]
    return replace(column, gaps=without(column.gaps, ending)), replace(wanted, gaps=without(wanted.gaps, ending))


def _needs_shards(logs: RunLogs, expected: Expected, metric: str) -> bool:
    """A truth must have every shard's column if the recipe records them, or if it has one of them."""
    count = logs.run.shard_count
    has_some = any(name.startswith(f"{metric}_shard") and name.endswith(f"of{count}") for name in expected.columns)
    return has_some or count in logs.run.recipe.shard_counts


def _left_out(logs: RunLogs, expected: Expected, wanted: Column, unlisted: Integers) -> Integers:
    if expected.sparse or not len(unlisted):
        # A truth says nothing of the steps after its last one.
        return np.asarray(unlisted[unlisted < wanted.all_steps.max(initial=0)])
    return left_out_steps(wanted.all_steps, unlisted) if not logs.has_suite else NO_STEPS


def _unanswered(logs: RunLogs, column: Column, wanted: Column, expected: Expected) -> Iterator[Finding]:
    """Name the expected steps that the run lacks. Where a suite declares the steps, `validate` has looked for those."""
    listed = np.concatenate([wanted.steps, wanted.gaps])
    if logs.has_suite:
        if len(steps := without(listed, logs.run.step_array)):
            message = f"{expected.name} has {name_steps(steps)}, which the suite no longer declares{RECORD_AGAIN}"
            yield Finding(kind=Kind.MISSING_STEP, message=message, steps=steps)
    elif len(steps := np.concatenate([without(listed, column.steps), column.gaps])):
        message = f"{column.file}: {column.label} is missing at {name_steps(steps)}. To compare less, give --steps A:B"
        yield Finding(
            kind=Kind.MISSING_STEP,
            message=message,
            rank=column.rank,
            metric=column.metric,
            steps=steps,
            file=column.file,
        )


def _never_compared(logs: RunLogs, traces: Sequence[Trace], is_loss_left_out: bool) -> Iterator[Finding]:
    """The last guard of a pass: each checked metric was compared, and none came out as NaN on the way."""
    for metric in [metric for metric in logs.limits if not (metric == "loss" and is_loss_left_out)]:
        own = [trace for trace in traces if trace.metric == metric]
        if not any(trace.compared.any() for trace in own):
            remedy = "" if logs.has_suite else ". Widen --steps"
            yield Finding(kind=Kind.MISSING_STEP, message=f"no step has a {metric} to compare{remedy}", metric=metric)
        for trace in own:
            if (lost := ~np.isfinite(trace.actual)).any():
                message = f"{metric} of the ranks combined is not finite at {name_steps(trace.steps[lost])}"
                yield Finding(kind=Kind.NOT_COMPARED, message=message, metric=metric, steps=trace.steps[lost])


def _beyond_the_logs(logs: RunLogs, expected: Expected) -> list[Finding]:
    """An end of the asked steps that lies a whole logging interval outside the rows is not there."""
    window = logs.window
    wanted = expected.column("loss", logs.curves[0].rank) if logs.curves else None
    if window == Window() or wanted is None:
        return []
    recorded = np.unique(wanted.all_steps)
    stride = int(recorded[-1] - recorded[-2]) if len(recorded) > 1 else 1
    ends = [window.first] if window.first and window.first <= recorded[0] - stride else []
    if window.last is not None and window.last >= recorded[-1] + stride:
        ends.append(window.last)
    message = f"neither side has {name_steps(ends)}, which --steps asks for"
    return [Finding(kind=Kind.MISSING_STEP, message=message, metric="loss", steps=ends)] if ends else []


def _value_notes(logs: RunLogs, compared: ComparedValues, expected: Expected) -> Iterator[str]:
    trace = compared.trace
    if not trace.compared.any():
        return
    if not (trace.checked and compared.findings):
        far = trace.compared & (trace.relative > FAR_OFF) & (trace.diff > trace.unit) & (trace.expected != 0)
        if far.any():
            row = int(np.where(far, trace.relative, 0).argmax())
            why = f"within its limit ({logs.limits[trace.metric]})" if trace.checked else "not checked"
            yield (
                f"{trace.metric} is {why}, but far off: {trace.actual[row]:.4g} at step {trace.steps[row]}, "
                f"where {expected.name} has {trace.expected[row]:.4g}"
            )
    unit = trace.unit[trace.compared].max()
    exceeds_limit = trace.metric == "loss" and unit > trace.allowed[trace.compared].max() * (1 + 1e-9)
    if trace.checked and unit and (compared.forgave_rounding or exceeds_limit or not logs.has_suite):
        forgiven = ", and the rounding of the coarser side was allowed" if compared.forgave_rounding else ""
        yield f"{trace.metric} was compared to {unit:g}, as finely as it is printed{forgiven}"


def _one_sided(traces: Sequence[Trace], expected: Expected) -> Iterator[str]:
    """Noise changes its sign. A gap that does not may be a bug that the limit is too wide for."""
    loss = leading(traces, "loss")
    # Runs with their own seeds lie on one side of each other for good, and their spread has measured that.
    if loss is None or loss.is_measured or loss.compared.sum() < ONE_SIDED_STEPS:
        return
    gaps, units = (loss.actual - loss.expected)[loss.compared], loss.unit[loss.compared]
    for side, count in ("above", (gaps > units / 2).sum()), ("below", (gaps < -units / 2).sum()):
        if count >= ONE_SIDED_SHARE * len(gaps):
            yield (
                f"the loss is within its limit, but lies {side} {expected.name} at {count} of {len(gaps)} steps, "
                f"by {abs(gaps.mean()):.2g} on average. Noise would lie on both sides, so this may be a small bug"
            )


def _truth_notes(logs: RunLogs, expected: Expected) -> Iterator[str]:
    if truth := expected.truth:
        for change in loosened_limits(truth, logs.run.name, logs.run.limits_in_force(logs.platform)):
            yield f"limit loosened since truth revision {truth.revision}: {change}"
