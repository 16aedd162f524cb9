"""From samples of one metric: how far two good runs lie apart at each step, and the limit that follows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.judge.noise_rules import LASTING_RATIO, mean_by_thirds, worst_raggedness
from accuracy.results.trace import Floats, Integers
from accuracy.suite.limit import PRINTING_SLACK, Bound, Limit, float32_step, rounded_up, widest_measured_limit

# The limit over the largest difference that was seen.
HEADROOM = 3
# No limit is below this many float32 steps. Another order of sums explains a gap between modes of the second many.
FLOOR_FLOAT32_STEPS = 2
ROUNDING_FLOAT32_STEPS = 10
# A limit holds for a stretch of steps, because the largest of a few samples at one step is itself noisy.
STRETCHES = 6
SHORTEST_STRETCH = 4
# Neighbouring stretches share one limit if theirs are within this factor.
ALIKE = 1.5


@dataclass(frozen=True, eq=False)
class Samples:
    """One column, with a row for each sample. For a run that is its own reference, the two sides are the same."""

    own: Floats
    reference: Floats
    # The last printed place at each step.
    unit: Floats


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
class Gap:
    """A distance between a run and its reference that their noise does not explain."""

    step: int
    size: float
    noise: float


@dataclass(frozen=True, eq=False)
class Noise:
    metric: str
    is_relative: bool
    steps: Integers
    by_step: Floats
    stretches: Sequence[Stretch]
    old_limit: Limit
    # If not, the samples hold nothing that a limit could be measured from, and the old one stays.
    is_measured: bool
    unexplained: Gap | None
    # The median size of the values, in the units of the stretches.
    typical: float
    # The first step at which the limit would be so wide that a real bug could pass.
    blind_at: int | None = None

    @property
    def limit(self) -> Limit:
        if not self.is_measured:
            return self.old_limit
        key = "rtol" if self.is_relative else "atol"
        later = {stretch.first: Bound(**{key: stretch.limit}) for stretch in self.stretches[1:]}
        return Limit.model_validate({key: self.stretches[0].limit, "from_step": later})


def measure_noise(metric: str, old: Limit, steps: Integers, columns: Sequence[Samples]) -> Noise:
    """`columns` has each rank's and each shard's, since one limit holds for them all. An overflow is NaN."""
    is_relative = metric not in ("loss", "tokens") and not (old.atol and not old.rtol)
    noise, floor, old_sizes = np.zeros((3, len(steps)))
    varies, needs_more, gaps = False, False, []
    for column in columns:
        size = np.fmin.reduce(np.abs(column.reference))
        scale = _scale(size, is_relative)
        spread = np.fmax(_spread(column.own), _spread(column.reference))
        apart = np.fmax(_distance(column.own, column.reference), _distance(column.reference, column.own))
        # A count is exact.
        last_bit = np.zeros(len(steps)) if metric == "tokens" else float32_step(size)
        unit = np.zeros(len(steps)) if metric == "tokens" else column.unit

        noise = np.fmax(noise, np.fmax(spread, apart) * scale)
        floor = np.fmax(floor, np.fmax(unit, (FLOOR_FLOAT32_STEPS + PRINTING_SLACK) * last_bit) * scale)
        allowed = old.allowed(steps, size)
        old_sizes = np.fmax(old_sizes, allowed * scale)
        varies = varies or bool((spread > 0).any())
        needs_more = needs_more or bool((apart > allowed).any())
        rounding = np.fmax(1.001 * unit, ROUNDING_FLOAT32_STEPS * last_bit)
        gaps.append(_unexplained(steps, column, scale, rounding, allowed))

    is_measured = varies or needs_more
    stretches = _stretches(steps, noise, floor) if is_measured else _kept(steps, noise, old_sizes)
    unexplained = max(filter(None, gaps), key=lambda gap: gap.size, default=None)
    typical = 1.0 if is_relative else float(np.nanmedian(np.abs(columns[0].reference)))
    measured = Noise(metric, is_relative, steps, noise, stretches, old, is_measured, unexplained, typical)
    expected = columns[0].reference[0]
    widest = np.fmax(widest_measured_limit(metric, expected), old.allowed(steps, expected))
    is_blind = measured.limit.allowed(steps, expected) > widest
    return replace(measured, blind_at=int(steps[is_blind][0])) if is_blind.any() else measured


def _scale(size: Floats, is_relative: bool) -> Floats:
    """Nothing is relative to zero, so such a step sets no limit and must match exactly."""
    return np.divide(1.0, size, out=np.zeros(len(size)), where=size > 0) if is_relative else np.ones(len(size))


def _distance(above: Floats, below: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(above) - np.fmin.reduce(below))


def _spread(samples: Floats) -> Floats:
    return _distance(samples, samples)


def _unexplained(steps: Integers, column: Samples, scale: Floats, rounding: Floats, allowed: Floats) -> Gap | None:
    """Hold the gap between the two modes' means against the noise within each mode.

    A gap that the present limit passes needs no explanation, since a new limit would absorb nothing.
    """
    known = np.isfinite(column.own).all(axis=0) & np.isfinite(column.reference).all(axis=0)
    own, reference = (side[:, known] * scale[known] for side in (column.own, column.reference))
    harmless = (np.fmax(rounding, allowed) * scale)[known]
    gap = own.mean(axis=0) - reference.mean(axis=0)
    if not (np.abs(gap) > harmless).any():
        return None

    spread = np.maximum(_spread(own), _spread(reference))
    parts = _parts(len(gap))
    noise = np.repeat(_envelope(np.array([spread[part].max() for part in parts])), [len(part) for part in parts])
    if (outside := np.abs(gap) > np.maximum(HEADROOM * noise, harmless)).any():
        row = int(np.where(outside, np.abs(gap), 0).argmax())
        return Gap(int(steps[known][row]), float(abs(gap[row])), float(noise[row]))

    # Ragged noise averages out, so a gap that stays on one side shows even where no single step stands out.
    offsets = [np.array([mean_by_thirds(sample) for sample in side]) for side in (own, reference)]
    offset_noise = max(float(_spread(side).max()) for side in offsets)
    lasting = np.abs(mean_by_thirds(gap))
    explained = max(HEADROOM * offset_noise, LASTING_RATIO * worst_raggedness(gap))
    if (lasting > np.maximum(explained, mean_by_thirds(harmless))).any():
        return Gap(int(steps[known][lasting.argmax()]), float(lasting.max()), offset_noise)
    return None


def _parts(count: int) -> list[Integers]:
    return np.array_split(np.arange(count), max(1, min(STRETCHES, count // SHORTEST_STRETCH)))


def _envelope(seen: Floats) -> Floats:
    """Smooth the largest noise of each stretch. Rounding noise rises over a run, and that of seeds falls.

    A few curves can come close by chance. So a dip between two noisier stretches is filled, and no stretch counts as
    quieter than half of the one before it.
    """
    filled = np.minimum(np.maximum.accumulate(seen), np.maximum.accumulate(seen[::-1])[::-1])
    return np.asarray(np.maximum(filled, np.append(0.0, filled[:-1] / 2)))


def _stretches(steps: Integers, noise: Floats, floor: Floats) -> list[Stretch]:
    parts = _parts(len(steps))
    seen = np.array([noise[part].max() for part in parts])
    stretches, least = list[Stretch](), math.inf
    for part, own, smoothed in zip(parts, seen, _envelope(seen), strict=True):
        limit = rounded_up(max(HEADROOM * smoothed, floor[part].max()))
        stretch = Stretch(int(steps[part[0]]), int(steps[part[-1]]), float(own), limit)
        if stretches and max(limit, stretches[-1].limit) <= ALIKE * min(limit, least):
            before = stretches.pop()
            stretch = Stretch(before.first, stretch.last, max(before.noise, stretch.noise), max(before.limit, limit))
            least = min(limit, least)
        else:
            least = limit
        stretches.append(stretch)
    return stretches


def _kept(steps: Integers, noise: Floats, old_sizes: Floats) -> list[Stretch]:
    return [Stretch(int(steps[0]), int(steps[-1]), float(noise.max()), float(f"{old_sizes.max():.3g}"))]
