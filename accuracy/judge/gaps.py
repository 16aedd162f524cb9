"""What one metric's gap proves, given its printed digits and its noise. The diagnosis reasons from this.

A printed number stands for a range. So a gap has a least size, which is what can be held against a stage, and a
greatest size, which is what can be said in a stage's defence. Every size here is relative to the expected value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from accuracy.judge.noise_rules import MOST_ROUNDING, raggedness
from accuracy.parsing.numbers import Floats, Integers, Mask
from accuracy.results.trace import Trace

# Between modes in float32 the loss differs by up to 7e-8, the gradient norm by 2.4e-7 and the parameter norm,
# which averages over every weight, by 1.6e-9. A metric that is not listed here is exact.
FLOAT32_ROUNDING = {"loss": 2e-7, "grad_norm": 2e-6, "clipped_grad_norm": 2e-6, "lr": 2e-6, "param_norm": 2e-8}
# The most that other kernels in 16 bits move each metric over the first steps.
EARLY_NOISE = {"loss": MOST_ROUNDING, "grad_norm": 3e-3, "clipped_grad_norm": 3e-3}
EARLY_STEPS = 6
# A gap is ragged if its change from step to step is at least this share of its size. A bug's gap is smoother.
RAGGED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Gap:
    """How far one metric of one rank lies from the expected one, at the steps where the expected value is known."""

    metric: str
    rank: int | None
    steps: Integers
    expected: Floats
    actual: Floats
    unit: Floats
    # Where the value is outside its limit. A metric that has no limit is never excused by one.
    is_outside_limit: Mask
    # Whether the first value has a limit that allows for more than the digits, and so says how large noise can be.
    has_first_limit: bool

    @classmethod
    def of(cls, trace: Trace, use_limits: bool) -> "Gap":
        known = np.isfinite(trace.expected)
        outside = trace.bad if use_limits and trace.checked else np.ones(len(known), bool)
        # Where repeats have measured the noise, a value is known no better than to their band.
        unit = np.nan_to_num(trace.allowed if trace.is_measured else trace.unit)[known]
        return cls(
            trace.metric,
            trace.rank,
            trace.steps[known],
            trace.expected[known],
            trace.actual[known],
            unit,
            outside[known],
            bool(use_limits and trace.checked and trace.allowed[known][0] > unit[0]),
        )

    @cached_property
    def scale(self) -> Floats:
        """A rate of 0, as at the start of a warm-up, takes the size of the largest one."""
        size = np.abs(self.expected)
        return np.where(size > 0, size, size.max() or 1.0)

    @cached_property
    def values(self) -> Floats:
        """A value that is not finite counts as very far off, so that sums over the gap stay finite."""
        with np.errstate(invalid="ignore", over="ignore"):
            gap = np.nan_to_num((self.actual - self.expected) / self.scale, nan=np.inf)
        return np.asarray(np.clip(gap, -1e30, 1e30))

    @cached_property
    def least(self) -> Floats:
        # Two values that are all but equal can be printed one unit apart. Decimals are not exact in binary.
        return np.asarray(np.maximum(np.abs(self.values) - 1.001 * self.unit / self.scale, 0.0))

    @cached_property
    def greatest(self) -> Floats:
        return np.asarray(np.abs(self.values) + self.unit / self.scale)

    @cached_property
    def rounding(self) -> float:
        return FLOAT32_ROUNDING.get(self.metric, 0.0)

    @cached_property
    def lacks_digits(self) -> bool:
        """Whether printing more digits could show more. A float32 has no more than about seven."""
        return bool((self.unit / self.scale).max() > FLOAT32_ROUNDING["loss"])

    @cached_property
    def starts_small(self) -> bool:
        """Whether the first steps are close enough that noise, if there is any, is not hidden under a larger gap."""
        return bool(np.abs(self.values[:EARLY_STEPS]).max() <= EARLY_NOISE.get(self.metric, 0.0))

    @cached_property
    def noise(self) -> float:
        """The size that rounding can explain: that of float32, or more where the first steps show more."""
        early = self.values[:EARLY_STEPS]
        # Noise is there from the first update on. A gap that begins later has another cause.
        is_noisy = self.starts_small and _is_ragged(early) and self.least[:2].max() > self.rounding
        return max(self.rounding, 3 * raggedness(early) if is_noisy else 0.0)

    @cached_property
    def is_wrong(self) -> Mask:
        # A gap before the first update that may be noise is a sample of the noise that the later steps have.
        is_sample = self.metric in EARLY_NOISE and self.steps[0] <= 1 and not self.starts_wrong
        noise = max(self.noise, 3 * self.least[0]) if is_sample else self.noise
        return np.asarray((self.least > noise) & self.is_outside_limit)

    @cached_property
    def onset(self) -> int | None:
        """The first step that is wrong beyond the digits, the noise and the limit."""
        return int(self.steps[self.is_wrong][0]) if self.is_wrong.any() else None

    @cached_property
    def starts_off(self) -> bool:
        """Whether the first value is off by more than the digits and the noise that shows."""
        return bool(self.least[0] > self.noise)

    @cached_property
    def starts_wrong(self) -> bool:
        """Whether the first value is off by more than any rounding, or by an amount that the next steps repeat."""
        is_steady = len(self.steps) > 2 and self.least[0] > 3 * raggedness(self.values[:EARLY_STEPS])
        # A limit may be wide because each run has its own seed, and then the first values differ too.
        is_large = self.least[0] > MOST_ROUNDING and self.is_outside_limit[0]
        return self.starts_off and bool(is_large or is_steady)

    def at(self, sizes: Floats, step: int) -> float:
        """Pick one step from `values`, `least` or `greatest`. It is NaN if the metric was not logged there."""
        found = sizes[self.steps == step]
        return float(found[-1]) if len(found) else np.nan

    def before(self, sizes: Floats, step: int) -> Floats:
        return sizes[self.steps < step]

    def whole_factor(self, step: int, likely: int) -> float | None:
        """Return 4 or 1/4 if that is the ratio of the values, as far as the digits and the noise can show."""
        ratio = 1 + self.at(self.values, step)
        slack = min(0.01, 1e-4 + 2 * self.at(self.unit / self.scale, step) + self.noise)
        factors = (factor for whole in [likely, *range(2, 65)] if whole > 1 for factor in (whole, 1 / whole))
        # The larger the factor, the closer are its neighbours, and the less a match proves.
        return next((factor for factor in factors if abs(ratio / factor - 1) < slack / max(1, factor / 8)), None)

    def shift(self) -> str | None:
        """Say "late" or "early" if the curve is the expected one, moved by one step."""
        if len(self.steps) < 4 or self.is_wrong.sum() < 2:
            return None
        usual_error = np.median(self.least[self.is_wrong])
        for way, ours, theirs in ("late", slice(1, None), slice(-1)), ("early", slice(-1), slice(1, None)):
            with np.errstate(invalid="ignore", over="ignore"):
                left = (np.abs(self.actual[ours] - self.expected[theirs]) - self.unit[theirs]) / self.scale[theirs]
            # Moving the curve back must take away nearly all of the error, and leave no step as wrong as before.
            if np.maximum(left, 0).mean() < 0.02 * usual_error and left.max() < usual_error:
                return way
        return None


def _is_ragged(gap: Floats) -> bool:
    return bool(gap.any() and len(gap) > 2 and raggedness(gap) >= RAGGED_SHARE * np.sqrt(np.mean(gap**2)))


def measure_gaps(traces: Sequence[Trace], use_limits: bool) -> dict[str, list[Gap]]:
    """Return the gaps of each metric's ranks. The rank that went wrong first, or else starts worst, leads."""
    by_metric: dict[str, list[Gap]] = {}
    for trace in traces:
        if np.isfinite(trace.expected).any():
            by_metric.setdefault(trace.metric, []).append(Gap.of(trace, use_limits))
    for ranks in by_metric.values():
        ranks.sort(key=lambda gap: (np.inf if gap.onset is None else gap.onset, -gap.least[0]))
    return by_metric
