"""From repeats of a run: how far two good runs lie apart at each step, and the limits that follow."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.judge.compare import compare_run
from accuracy.judge.expected import Expected
from accuracy.judge.validate import ValidatedRun
from accuracy.results.findings import Verdict
from accuracy.results.trace import Floats
from accuracy.suite.limit import PRINTING_SLACK, Bound, Limit, float32_step

# The limit over the largest difference that was seen.
HEADROOM = 3
FLOOR_FLOAT32_STEPS = 2
# A limit holds for a stretch of steps, because the largest of a few samples at one step is itself noisy.
STRETCHES = 6
SHORTEST_STRETCH = 4
GROWTH = 2
# Modes that differ by this much more than their repeats do may hide a bug.
SYSTEMATIC = 10


@dataclass(frozen=True)
class Stretch:
    """The figures are absolute for the loss and for counts, and otherwise relative."""

    first: int
    last: int
    noise: float
    limit: float

    @property
    def detects(self) -> float:
        """A change of this size shows even when the noise works against it."""
        return self.limit + self.noise


@dataclass(frozen=True)
class Noise:
    metric: str
    is_relative: bool
    by_step: Mapping[int, float]
    stretches: Sequence[Stretch]
    # The largest difference between repeats of one mode.
    within_modes: float

    @property
    def limit(self) -> Limit:
        key = "rtol" if self.is_relative else "atol"
        later = {stretch.first: Bound(**{key: stretch.limit}) for stretch in self.stretches[1:]}
        return Limit.model_validate({key: self.stretches[0].limit, "from_step": later})


@dataclass(frozen=True)
class Calibrated:
    """The proposal for one run. Its limits cover its repeats, and its distance from its reference."""

    name: str
    reference: str
    platform: str
    samples: int
    held_out: int
    false_alarms: int
    metrics: Sequence[Noise]
    old_limits: Mapping[str, Limit]

    @property
    def limits(self) -> dict[str, Limit]:
        return {noise.metric: noise.limit for noise in self.metrics}

    @property
    def systematic(self) -> list[str]:
        """The metrics whose limit would grow mostly to cover a steady difference between the modes."""
        return [
            noise.metric
            for noise in self.metrics
            if max(noise.by_step.values()) > SYSTEMATIC * noise.within_modes
            and noise.limit.is_looser_than(self.old_limits[noise.metric])
        ]


def calibrate(samples: Sequence[ValidatedRun], references: Sequence[ValidatedRun]) -> Calibrated:
    """The last third is held out, and judged against the first reference run as `update` would record it."""
    used = len(samples) - len(samples) // 3
    first, baselines = samples[0], [Expected.of_run(one, one.run.name) for one in references[:used]]
    old = first.run.limits(first.platform)
    metrics = [_noise(metric, old[metric], samples[:used], baselines) for metric in old]
    run = replace(first.run, calibrated={first.platform: {noise.metric: noise.limit for noise in metrics}})
    held_out = [replace(one, logs=replace(one.logs, run=run)) for one in samples[used:]]
    # Each also answers to the reference run of its own night.
    nights = [[baselines[0], Expected.of_run(one, one.run.name)] for one in references[used:]]
    alarms = sum(
        any(finding.verdict is Verdict.REGRESSION for base in night for finding in compare_run(one, base).findings)
        for one, night in zip(held_out, nights, strict=True)
    )
    return Calibrated(run.name, run.recipe.reference, first.platform, used, len(held_out), alarms, metrics, old)


def _noise(metric: str, old: Limit, samples: Sequence[ValidatedRun], baselines: Sequence[Expected]) -> Noise:
    steps = samples[0].run.step_array
    is_relative = metric not in ("loss", "tokens") and not (old.atol and not old.rtol)
    ours: dict[tuple[str, int | None], list[Floats]] = {}
    floor = np.zeros(len(steps))
    for sample in samples:
        for name, column in sample.columns:
            if column.metric == metric or column.metric.startswith(f"{metric}_shard"):
                values = column.at(steps)
                ours.setdefault((name, column.rank), []).append(values)
                printed = column.resolution.unit(values) if column.resolution else 0.0
                least = np.maximum(printed, (FLOOR_FLOAT32_STEPS + PRINTING_SLACK) * float32_step(values))
                floor = np.maximum(floor, _scaled(least, values, is_relative))

    noise, within = np.zeros(len(steps)), 0.0
    for (name, _), repeats in ours.items():
        own = np.array(repeats)
        known = [base.columns[name].at(steps) for base in baselines if name in base.columns]
        other = np.array(known) if known else own
        size = np.abs(other).min(axis=0)
        spreads = [_scaled(np.ptp(side, axis=0), size, is_relative) for side in (own, other)]
        apart = np.maximum(own.max(axis=0) - other.min(axis=0), other.max(axis=0) - own.min(axis=0))
        noise = np.maximum.reduce([noise, spreads[0], _scaled(apart, size, is_relative)])
        within = max(within, *(float(spread.max()) for spread in spreads))
    floor = floor * (metric != "tokens")  # A count is exact.
    by_step = dict(zip(steps.tolist(), noise.tolist(), strict=True))
    return Noise(metric, is_relative, by_step, _stretches(steps.tolist(), noise, floor), max(within, floor.max() / 2))


def _scaled(sizes: Floats, values: Floats, is_relative: bool) -> Floats:
    """Nothing is relative to zero, so such a step sets no limit and must match exactly."""
    return np.divide(sizes, np.abs(values), out=np.zeros(len(values)), where=values != 0) if is_relative else sizes


def _stretches(steps: Sequence[int], noise: Floats, floor: Floats) -> list[Stretch]:
    """A limit never falls, and rises only where the noise has doubled since the stretch began."""
    stretches, began_at = list[Stretch](), 0.0
    for part in np.array_split(np.arange(len(steps)), max(1, min(STRETCHES, len(steps) // SHORTEST_STRETCH))):
        seen = float(noise[: part[-1] + 1].max())
        limit = _rounded_up(max(HEADROOM * seen, float(floor[: part[-1] + 1].max())))
        if stretches and limit <= GROWTH * began_at:
            stretches[-1] = Stretch(stretches[-1].first, steps[part[-1]], seen, limit)
        else:
            stretches.append(Stretch(steps[part[0]], steps[part[-1]], seen, limit))
            began_at = limit
    return stretches


def _rounded_up(value: float) -> float:
    """To two digits."""
    if not value:
        return 0.0
    exponent = math.floor(math.log10(value)) - 1
    return float(f"{math.ceil(value / 10**exponent - 1e-9)}e{exponent}")
