"""The limits that one run's samples call for, and how often they fail a sample that did not set them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.commands.calibrate.limits import Noise, Samples, measure_noise
from accuracy.judge.compare import compare_run
from accuracy.judge.expected import Expected
from accuracy.judge.logs import RunLogs
from accuracy.results.findings import Verdict
from accuracy.results.trace import Floats
from accuracy.suite.limit import Limit
from accuracy.suite.run import Run


@dataclass(frozen=True, eq=False)
class Sample:
    """One launch of a run, with the launch of its reference that goes with it. A reference goes with itself."""

    logs: RunLogs
    reference: RunLogs
    is_variant: bool


@dataclass(frozen=True)
class Proposal:
    """Its limits cover the run's samples, and its distance from its reference."""

    run: Run
    platform: str
    metrics: Sequence[Noise]
    # How many samples set the limits, and how many were left out because they equal an earlier one.
    samples: int
    identical: int
    held_out: int
    false_alarms: int

    @property
    def limits(self) -> dict[str, Limit]:
        """What would be stored."""
        own = self.run.platform_limits(self.platform)
        return {noise.metric: noise.limit for noise in self.metrics if noise.is_measured and noise.metric not in own}


def propose(samples: Sequence[Sample]) -> Proposal:
    """Of plain repeats, the last third is held out. Variants must all pass, so each is held out only in its turn."""
    distinct = _distinct(samples)
    if any(sample.is_variant for sample in distinct) and len(distinct) > 2:
        used = distinct
        trials = [(sample, [other for other in distinct if other is not sample]) for sample in distinct[1:]]
    else:
        used = distinct[: len(distinct) - len(distinct) // 3]
        trials = [(sample, used) for sample in distinct[len(used) :]]
    first = samples[0].logs
    alarms = sum(_raises_alarm(sample, others) for sample, others in trials)
    identical = len(samples) - len(distinct)
    return Proposal(first.run, first.platform, _measure(used), len(used), identical, len(trials), alarms)


def _distinct(samples: Sequence[Sample]) -> list[Sample]:
    """A sample that equals another in every checked value measures nothing, and would pass any test."""
    by_content: dict[bytes, Sample] = {}
    for sample in samples:
        sides = sample.logs, sample.reference
        values = (column.values for side in sides for _, column in side.columns if column.metric in side.limits)
        by_content.setdefault(b"".join(array.tobytes() for array in values), sample)
    return list(by_content.values())


def _measure(samples: Sequence[Sample]) -> list[Noise]:
    first = samples[0].logs
    references = [Expected.of_run(sample.reference, "") for sample in samples]
    return [
        measure_noise(metric, limit, first.run.step_array, _columns(metric, samples, references))
        for metric, limit in first.run.limits_by_hand(first.platform).items()
        if not limit.noise
    ]


def _columns(metric: str, samples: Sequence[Sample], references: Sequence[Expected]) -> list[Samples]:
    steps = samples[0].logs.run.step_array
    values: dict[tuple[str, int | None], list[Floats]] = {}
    unit = np.zeros(len(steps))
    for sample in samples:
        for name, column in sample.logs.columns:
            if column.metric == metric or column.metric.startswith(f"{metric}_shard"):
                values.setdefault((name, column.rank), []).append(column.at(steps))
                if column.resolution:
                    unit = np.fmax(unit, column.resolution.unit(column.at(steps)))
    columns = []
    for (name, _), own in values.items():
        known = [reference.columns[name].at(steps) for reference in references if name in reference.columns]
        columns.append(Samples(_without_overflows(own), _without_overflows(known or own), unit))
    return columns


def _without_overflows(rows: Sequence[Floats]) -> Floats:
    return np.where(np.isfinite(rows), rows, np.nan)


def _raises_alarm(sample: Sample, others: Sequence[Sample]) -> bool:
    """Judge it as a night would: against the first reference run, as `update` records it, and against its own."""
    limits = {noise.metric: noise.limit for noise in _measure(others)}
    run = sample.logs.run
    spec = run.spec.model_copy(update={"platform_limits": {sample.logs.platform: limits}})
    held = replace(sample.logs, run=replace(run, spec=spec))
    # A variant may have other flags and digests, and only its numbers are in question.
    both = (replace(Expected.of_run(side, ""), origin=None) for side in (others[0].reference, sample.reference))
    return any(
        finding.verdict is Verdict.REGRESSION for expected in both for finding in compare_run(held, expected).findings
    )
