"""Is the difference between two curves noise? The rules of `--noise`, which judge a curve as a whole.

Rounding noise is ragged: its sign and size change from step to step, so it averages out. A change to the
mathematics leaves a gap that lasts, or one step far out of line. From one pair, the raggedness of the gap is the
measure of the noise. From repeats of the expected run, their spread is.

Every size here is relative to the expected value. docs/evaluation.md says how the constants were chosen.
"""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from accuracy.parsing.numbers import Floats, Integers, Mask

# Other kernels on one GPU model can leave a lasting gap of this size, so a smaller one is never an alarm.
LEAST_GAP = 1e-4
# A gap lasts if its mean over a third of the run is this many times its raggedness.
LASTING_RATIO = 2
# One step may be off by this many times the raggedness, but always by the first bound and never by the second.
SPIKE_RATIO = 6
SPIKE_BOUNDS = (1e-3, 5e-3)
# Rounding stays below this at step 1. Runs that drew other random numbers, as on another GPU model, are more
# ragged than this, and no further apart than the next.
MOST_ROUNDING = 4e-4
OTHER_SEED_GAP = 7e-3
# For this many steps rounding noise does not grow. After that, training may amplify it to the size of seed noise.
QUIET_STEPS = 100
# A gap that grows this many times in one step was not amplified by training.
SUDDEN = 50
# The band of many repeats, in standard deviations. Few repeats give a poor estimate, and so a wider band.
BAND_DEVIATIONS = 4.5
LEAST_DEVIATION = 1e-5
FEWEST_STEPS = 6
# If the repeats would let a lasting change of this size pass, nothing can be told. The second is the gradient norm's.
BLIND, BLIND_GRADIENT = 0.05, 0.5
# Values and gaps are cut off here, so that their squares and sums stay finite.
LARGEST_VALUE, LARGEST_GAP = 1e100, 1e6
# The gradient norm is noisier than the loss, and its sizes are all this many times as large.
GRADIENT_NOISE = 50


class Outcome(Enum):
    NOISE = "noise"
    CHANGED = "changed"
    CANNOT_TELL = "cannot tell"


@dataclass(frozen=True, eq=False)
class NoiseVerdict:
    outcome: Outcome
    # What was seen, as a phrase: "a spike of +1% at step 12".
    seen: str
    # Where the curve leaves the band, unless it is noise; and every step that is outside it or part of a lasting gap.
    first_step: int | None
    bad: Mask
    # The mean of the expected runs, and how far one step may lie from it, in the metric's own units.
    centre: Floats
    band: Floats
    # The smallest changes that would have been caught, even with the noise against them: one that
    # holds for the last third of the run, and one at a single step of typical noise.
    detects_lasting: float
    detects_spike: float
    # How many expected runs the noise was measured from; 1 if from the pair alone.
    runs_measured: int = 1
    # What would settle it, if the outcome is CANNOT_TELL.
    remedy: str | None = None


def judge_noise(steps: Integers, repeats: Floats, actual: Floats, unit: Floats, metric: str = "loss") -> NoiseVerdict:
    """Judge one curve against one or more expected runs, which are the rows of `repeats`. All values are finite.

    `unit` is the last printed place of the coarsest log, at each step.
    """
    repeats, actual = (np.clip(values, -LARGEST_VALUE, LARGEST_VALUE) for values in (repeats, actual))
    gap = _measure_gap(steps, repeats, actual, unit, GRADIENT_NOISE if metric.startswith("grad_norm") else 1)
    # Repeats that agree in every printed digit measure nothing, so they count as one run.
    has_spread = bool((np.ptp(repeats, axis=0) > 1.5 * unit).any())
    limits = _limits_from_repeats(gap, repeats) if has_spread else _limits_from_pair(gap)
    verdict = replace(_judge_within(gap, limits), runs_measured=len(repeats) if has_spread else 1)

    if _starts_apart(gap, limits, has_spread):
        seen = (
            f"the curves differ by {percent(abs(gap.values[0]))} already at step {steps[0]}, as with another GPU "
            "model or another seed, and a bug of that size would look the same"
        )
        remedy = "run both sides on one GPU model with one seed, or give repeats that each have their own seed"
        return replace(verdict, outcome=Outcome.CANNOT_TELL, seen=seen, first_step=int(steps[0]), remedy=remedy)
    blind = BLIND_GRADIENT if metric.startswith("grad_norm") else BLIND
    if verdict.outcome is Outcome.NOISE and has_spread and _widest_lasting_gap(gap, limits, repeats) > blind:
        seen = f"the repeats lie so far apart that a change of {percent(blind)} could pass as noise"
        remedy = "leave out a repeat that diverged or strays from the others, or give more repeats"
        return replace(verdict, outcome=Outcome.CANNOT_TELL, seen=seen, remedy=remedy)
    if verdict.outcome is Outcome.NOISE or has_spread:
        return verdict
    if len(steps) < FEWEST_STEPS and np.abs(gap.values).max() <= gap.looseness * SPIKE_BOUNDS[1]:
        seen = f"{verdict.seen}, but {len(steps)} steps are too few to measure the noise"
        return replace(verdict, outcome=Outcome.CANNOT_TELL, seen=seen, remedy="log more steps, or give repeats")
    if _may_be_amplified(gap):
        seen = f"{verdict.seen}, but over {steps[-1] - steps[0]:,} steps training can amplify rounding that far"
        remedy = f"give repeats of the expected run, or compare only the first {QUIET_STEPS} steps"
        return replace(verdict, outcome=Outcome.CANNOT_TELL, seen=seen, remedy=remedy)
    return verdict


def percent(size: float, sign: str = "") -> str:
    """Write a relative size with two digits, and never with an exponent: 0.0012%."""
    digits = np.format_float_positional(100 * size, precision=2, fractional=False, trim="-", sign=bool(sign))
    return f"{digits}%"


@dataclass(frozen=True, eq=False)
class _Gap:
    """The run's distance from the centre at each step. `values` and `unit` are shares of `scale`."""

    steps: Integers
    centre: Floats
    scale: Floats
    values: Floats
    unit: Floats
    looseness: float

    def first(self, count: int) -> "_Gap":
        part = slice(count)
        return _Gap(
            self.steps[part], self.centre[part], self.scale[part], self.values[part], self.unit[part], self.looseness
        )

    @property
    def quiet_count(self) -> int:
        """How many of the logged steps come too early for training to have amplified any rounding."""
        return int(np.searchsorted(self.steps, self.steps[0] + QUIET_STEPS, side="right"))


@dataclass(frozen=True, eq=False)
class _Limits:
    # For each step, and for the mean over each third of the run, by the third's first step.
    step: Floats
    lasting: Floats


def _measure_gap(steps: Integers, repeats: Floats, actual: Floats, unit: Floats, looseness: float) -> _Gap:
    centre = repeats.mean(axis=0)
    # Where a curve comes near zero, a share of its own value would make any rounding look large.
    scale = np.maximum(np.abs(centre), 0.1 * np.abs(centre).mean() or 1.0)
    values = np.clip(actual - centre, -LARGEST_GAP * scale, LARGEST_GAP * scale) / scale
    return _Gap(steps, centre, scale, values, unit / scale, looseness)


def _limits_from_pair(gap: _Gap) -> _Limits:
    ragged = worst_raggedness(gap.values)
    least, most = (gap.looseness * bound for bound in SPIKE_BOUNDS)
    lasting = max(gap.looseness * LEAST_GAP, LASTING_RATIO * ragged)
    step = np.where(gap.steps <= 1, gap.looseness * MOST_ROUNDING, np.clip(SPIKE_RATIO * ragged, least, most))
    return _Limits(step + gap.unit, np.maximum(lasting, mean_by_thirds(gap.unit)))


def _limits_from_repeats(gap: _Gap, repeats: Floats) -> _Limits:
    count = len(repeats)
    # The new run has noise of its own, and the mean of the repeats has some too.
    width = BAND_DEVIATIONS * (1 + (count - 1) ** -1.5) * np.sqrt(1 + 1 / count)
    own = repeats.std(axis=0, ddof=1) / gap.scale
    # A few repeats can agree at one step by chance, so each step has at least the mean spread of its neighbours.
    deviation = np.maximum(own, _local_mean(own, len(own) // 5))
    step = width * (deviation + gap.looseness * LEAST_DEVIATION) + gap.unit
    # A spread that is ragged averages out, and a lasting gap then shows before any one step leaves the band.
    offsets = np.array([mean_by_thirds((repeat - gap.centre) / gap.scale) for repeat in repeats]).std(axis=0, ddof=1)
    return _Limits(step, np.maximum(_limits_from_pair(gap).lasting, 2 * width * offsets.max()))


def _judge_within(gap: _Gap, limits: _Limits) -> NoiseVerdict:
    thirds = mean_by_thirds(gap.values)
    # At worst a change has the other sign than the gap that is there, and must first make up for it.
    sure_to_show = limits.step + np.abs(gap.values)
    detects_lasting = min(limits.lasting[-1] + abs(thirds[-1]), sure_to_show[len(thirds) - 1 :].min())
    detects_spike = np.median(sure_to_show)
    bad = _bad_steps(gap, limits)
    if not bad.any():
        outcome, first_step = Outcome.NOISE, None
        seen = f"noise of {percent(np.abs(gap.values).max())} at most" if gap.values.any() else "no difference"
    else:
        departure = int(bad.argmax())
        outcome, first_step = Outcome.CHANGED, int(gap.steps[departure])
        seen = _describe(gap, limits, departure)
    band = limits.step * gap.scale
    return NoiseVerdict(outcome, seen, first_step, bad, gap.centre, band, float(detects_lasting), float(detects_spike))


def _bad_steps(gap: _Gap, limits: _Limits) -> Mask:
    outside = np.abs(gap.values) > limits.step
    lasts = np.abs(mean_by_thirds(gap.values)) > limits.lasting
    if lasts.any():
        # The first third whose mean is too large holds at least one step that is too large by itself.
        start = int(lasts.argmax())
        outside[start:] |= np.abs(gap.values[start:]) > limits.lasting[start]
    return np.asarray(outside)


def _describe(gap: _Gap, limits: _Limits, departure: int) -> str:
    steps, values = gap.steps, gap.values
    worst = int(np.abs(values).argmax())
    outside = np.abs(values) > limits.step
    without_spikes = np.abs(mean_by_thirds(np.where(outside, 0, values))) <= limits.lasting
    if outside.any() and outside.sum() <= max(1, len(steps) // 20) and without_spikes.all() and not outside[-1]:
        worst = int(np.where(outside, np.abs(values), 0).argmax())
        if worst == 0:
            return f"a gap of {percent(values[0], '+')} already at step {steps[0]}"
        return f"a spike of {percent(values[worst], '+')} at step {steps[worst]}"
    if departure >= len(steps) / 2:
        worst = departure + int(np.abs(values[departure:]).argmax())
        return f"a late departure from step {steps[departure]}, which reaches {percent(values[worst], '+')}"
    thirds = mean_by_thirds(values)
    start = int((np.abs(thirds) / limits.lasting).argmax())
    if abs(thirds[start]) > limits.lasting[start] or abs(thirds[start]) > raggedness(values):
        end = start + len(steps) - len(thirds)
        return f"a lasting gap of {percent(thirds[start], '+')} over steps {steps[start]} to {steps[end]}"
    return f"a scatter of up to {percent(abs(values[worst]))} on both sides, from step {steps[departure]}"


def _starts_apart(gap: _Gap, limits: _Limits, has_spread: bool) -> bool:
    """Say whether the gap is of the kind that other random numbers leave, which no rule can tell from a bug."""
    least, most = gap.looseness * MOST_ROUNDING, gap.looseness * OTHER_SEED_GAP
    first, ragged = abs(gap.values[0]), raggedness(gap.values)
    if has_spread and (first <= limits.step[0] or np.median(limits.step) > gap.looseness * SPIKE_BOUNDS[0]):
        # The repeats have seeds of their own, so they have measured this kind of noise.
        return False
    if first <= gap.looseness * LEAST_GAP + gap.unit[0] or ragged <= least + np.median(gap.unit):
        return False
    is_long = gap.quiet_count < len(gap.steps)
    return bool(first <= most and np.abs(mean_by_thirds(gap.values)).max() <= most and (is_long or ragged <= most))


def _widest_lasting_gap(gap: _Gap, limits: _Limits, repeats: Floats) -> float:
    """Return how far a run could lie from the expected one, for its last third, and still pass."""
    last_third = limits.step[-max(1, len(gap.steps) // 3) :]
    # The band lies around the mean of the repeats, which a stray one pulls away from the expected run.
    off_centre = abs(mean_by_thirds((repeats[0] - gap.centre) / gap.scale)[-1])
    return float(min(limits.lasting[-1], np.median(last_third)) + off_centre)


def _may_be_amplified(gap: _Gap) -> bool:
    """Say whether a long run left its limits only as amplified rounding does: late, by degrees and raggedly."""
    quiet, last_third = gap.quiet_count, gap.values[-max(1, len(gap.steps) // 3) :]
    if quiet == len(gap.steps) or abs(last_third.mean()) > gap.looseness * OTHER_SEED_GAP:
        return False
    if quiet < FEWEST_STEPS:
        # The log is too sparse to show how the gap began.
        return True
    start = gap.first(quiet)
    if _bad_steps(start, _limits_from_pair(start)).any():
        return False
    largest_so_far = np.maximum.accumulate(np.maximum(np.abs(gap.values), gap.looseness * LEAST_DEVIATION + gap.unit))
    is_sudden = (largest_so_far[1:] > SUDDEN * largest_so_far[:-1]).any()
    return not is_sudden and raggedness(last_third) > gap.looseness * LEAST_GAP


def raggedness(values: Floats) -> float:
    """Estimate the deviation of the part of a gap that changes from step to step. A spike does not raise it."""
    if len(values) < FEWEST_STEPS // 2:
        return 0.0
    changes = np.abs(np.diff(values))
    return float(np.sqrt(np.mean(np.minimum(changes, 3 * np.quantile(changes, 0.7)) ** 2) / 2))


def worst_raggedness(values: Floats) -> float:
    """Noise may grow along the run, so its most ragged third counts, where a third has enough steps to tell."""
    parts = np.array_split(values, 3) if len(values) >= 3 * FEWEST_STEPS else [values]
    return max(raggedness(part) for part in parts)


def lasts(values: Floats, least: float) -> bool:
    """Say whether a gap stays on one side for a third of the run, by more than `least` and than its noise allows."""
    return bool(np.abs(mean_by_thirds(values)).max() > max(least, LASTING_RATIO * worst_raggedness(values)))


def mean_by_thirds(values: Floats) -> Floats:
    """Return the mean over every stretch that is a third of the run long."""
    width = max(1, len(values) // 3)
    sums = np.concatenate([[0.0], np.cumsum(values)])
    return np.asarray((sums[width:] - sums[:-width]) / width)


def _local_mean(values: Floats, reach: int) -> Floats:
    """Return, for each value, the mean of those up to `reach` places on either side."""
    sums = np.concatenate([[0.0], np.cumsum(values)])
    places = np.arange(len(values))
    first, end = np.maximum(places - max(1, reach), 0), np.minimum(places + max(1, reach) + 1, len(values))
    return np.asarray((sums[end] - sums[first]) / (end - first))
