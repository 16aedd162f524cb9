"""For `compare`: one log, table or run folder against another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from accuracy.judge.curves import Outcome, Steps, by_running_index, compare_curves
from accuracy.judge.diagnosis import METRICS, diagnosed
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.pairing import Curve, Side, curves_of, mean_of_ranks, pair_ranks
from accuracy.judge.process import ending
from accuracy.judge.result import RunResult
from accuracy.judge.rows import chosen_segments
from accuracy.parsing.model import DamagedLine, Log
from accuracy.suite.limit import Limit
from accuracy.suite.schema import Segments
from accuracy.truth.changes import Origin

HINT_RTOL = 1e-4


@dataclass(frozen=True)
class Rules:
    limit: Limit = field(default_factory=Limit)
    metrics: Sequence[str] = ("loss",)
    steps: Steps = field(default_factory=Steps)
    segments: Segments | None = None
    rank: int | None = None
    mean_of_ranks: bool = False


def judge_sides(expected: Side, actual: Side, rules: Rules) -> RunResult:
    findings, curves = list[Finding](), []
    for side, other in (expected, actual), (actual, expected):
        choice = _segment_choice(side, other, rules.segments)
        own, found = curves_of(side, choice, rules.rank)
        findings += [*_ending(side), *found, *_damage(list(own.values()), choice, rules)]
        own, found = mean_of_ranks(own, rules.metrics) if rules.mean_of_ranks else (own, [])
        findings += found
        curves.append(own)
    pairing = pair_ranks(curves[0], curves[1], (expected, actual))
    outcomes = {metric: list(_outcomes(pairing.pairs, metric, rules)) for metric in rules.metrics}
    every = [outcome for found in outcomes.values() for outcome in found]
    findings += [*pairing.findings, *(finding for outcome in every for finding in outcome.findings)]
    notes = [*pairing.notes, *(note for outcome in every for note in outcome.notes), *_log_notes(expected, actual)]
    changes = tuple(_origin(curves[0]).changes_to(_origin(curves[1])))
    traces = tuple(trace for outcome in every for trace in outcome.traces)
    # Metrics that were not asked for decide nothing, but they help to name the stage.
    hints = [
        trace
        for metric in METRICS
        if metric not in rules.metrics
        for outcome in _outcomes(pairing.pairs, metric, replace(rules, limit=_hint_limit(rules.limit)))
        for trace in outcome.traces
    ]
    result = RunResult(
        name=actual.path.absolute().name,
        task="compare",
        folder=actual.path,
        findings=tuple(dict.fromkeys(findings)),
        steps=max((outcome.steps for outcome in every), default=0),
        loss_limit=rules.limit,
        max_abs_diff=max((one.max_abs_diff for one in outcomes["loss"] if one.max_abs_diff is not None), default=None),
        resolution=max((one.resolution for one in outcomes["loss"] if one.resolution is not None), default=None),
        environment=_origin(curves[1]).environment,
        notes=tuple(dict.fromkeys(notes)),
        margin=max((trace.margin for trace in traces if trace.margin is not None), default=None),
        since=str(expected.path) if changes else None,
        changes=changes,
        traces=(*traces, *hints),
    )
    return diagnosed(result, result.traces, len(curves[1]))


def _hint_limit(limit: Limit) -> Limit:
    return Limit(rtol=max(HINT_RTOL, limit.rtol))


def _origin(curves: Mapping[int, Curve]) -> Origin:
    statements = [one for curve in list(curves.values())[:1] for one in curve.log.statements]
    flags, environment = ({one.name: one.value for one in statements if one.kind == kind} for kind in ("flag", "env"))
    return Origin(flags, {}, environment, None)


def _segment_choice(side: Side, other: Side, choice: Segments | None) -> Segments | None:
    """A segment's number concerns the side that has several."""
    single, other_single = (all(len(log.segment_lines) == 1 for log in one.logs.values()) for one in (side, other))
    return None if single and not other_single else choice


def _outcomes(pairs: Sequence[tuple[Curve, Curve]], metric: str, rules: Rules) -> Iterator[Outcome]:
    for pair in pairs:
        if indexed := by_running_index(*pair):
            yield Outcome((), ("steps start again in each epoch, so `step` here counts the rows of all epochs from 1",))
        yield compare_curves(*(indexed or pair), metric, rules.limit, rules.steps)


def _ending(side: Side) -> Iterator[Finding]:
    """A run folder answers for how its run ended, as in `check`."""
    status = side.status
    for kind, message in ending(status) if status else ():
        yield Finding(kind, f"{side.path}: {message}", file=side.path)
    for rank, log in side.logs.items():
        if side.is_folder and not status and (failure := log.failure):
            message = f"{log.path} ends in an error: {failure.message}"
            yield Finding(Kind.CRASH, message, rank, file=log.path, line=failure.line, excerpt=failure.excerpt)


def _damage(curves: Sequence[Curve], choice: Segments | None, rules: Rules) -> Iterator[Finding]:
    def matters(one: DamagedLine, log: Log) -> bool:
        """A line cut before its step is out of the range only if a row beyond the range precedes or follows it."""
        if one.segment not in chosen_segments(log, choice):
            return False
        first, last, steps = rules.steps.first or 0, rules.steps.last, log.rows["step"]
        if log.by_epoch:
            return True
        if one.step is not None:
            return first <= one.step and (last is None or one.step <= last)
        near = steps[log.rows["segment"] == one.segment]
        before, after = near[log.rows["line"] < one.line], near[log.rows["line"] > one.line]
        return not (last is not None and (before >= last).any()) and not (first and (after <= first).any())

    for log in {id(curve.log): curve.log for curve in curves}.values():
        if one := next((one for one in log.damaged if matters(one, log)), None):
            message = f"{log.path}: a cut or garbled line"
            yield Finding(Kind.CUT_LINE, message, file=log.path, line=one.line, excerpt=(one.text,) * bool(one.text))


def _log_notes(*sides: Side) -> Iterator[str]:
    for side in sides:
        if side.is_folder and side.status is None:
            yield f"{side.path}: exit status unknown"
        for log in side.logs.values():
            ending = [f"it ends in an error: {log.failure.message[:200]}"] if log.failure and not side.is_folder else []
            yield from (f"{log.path}: {note}" for note in (*log.choices, *log.warnings, *ending))
