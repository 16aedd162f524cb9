"""A compared column, kept whole for the diagnosis and the pictures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from accuracy.parsing.numbers import Floats, Integers, Mask


@dataclass(frozen=True, eq=False)
class Trace:
    """One metric of one rank, or of the ranks combined (`rank` is None). What was not known is NaN."""

    metric: str
    rank: int | None
    steps: Integers
    expected: Floats
    actual: Floats
    allowed: Floats

    # Lets pydantic read a result back around its arrays.
    __pydantic_config__: ClassVar = {"arbitrary_types_allowed": True}

    @cached_property
    def diff(self) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.asarray(np.abs(self.actual - self.expected))

    @cached_property
    def relative(self) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            return np.where(self.diff == 0, 0.0, self.diff / np.abs(self.expected))

    @cached_property
    def bad(self) -> Mask:
        return np.asarray((self.diff > self.allowed) | ~np.isfinite(self.actual))

    @property
    def first_bad_step(self) -> int | None:
        return int(self.steps[self.bad][0]) if self.bad.any() else None

    @property
    def margin(self) -> float | None:
        """The largest difference as a multiple of its limit; None where the limit demands equality."""
        measured = np.isfinite(self.diff) & (self.allowed > 0)
        return float((self.diff[measured] / self.allowed[measured]).max()) if measured.any() else None

    def thinned(self, buckets: int) -> "Trace":
        """Keep the extremes of each stretch of steps, so that no spike is lost."""
        if len(self.steps) <= 4 * buckets:
            return self
        size = -(-len(self.steps) // buckets)
        kept = [np.array([0, len(self.steps) - 1]), np.flatnonzero(self.bad)[:1]]
        for values in self.actual, -self.actual, self.expected, -self.expected, self.diff:
            # A value that is not finite is the worst of its stretch.
            padded = np.pad(np.nan_to_num(values, nan=np.inf), (0, -len(values) % size), constant_values=-np.inf)
            kept.append(padded.reshape(-1, size).argmax(axis=1) + np.arange(0, len(values), size))
        at = np.unique(np.concatenate(kept))
        return replace(
            self, steps=self.steps[at], expected=self.expected[at], actual=self.actual[at], allowed=self.allowed[at]
        )


def leading(traces: Iterable[Trace], metric: str) -> Trace | None:
    """Of one metric's ranks, take the one that went wrong first, or else came nearest to its limit."""

    def urgency(trace: Trace) -> tuple[float, float, bool]:
        step = trace.first_bad_step
        return -np.inf if step is None else -step, trace.margin or 0.0, trace.rank is None

    return max((trace for trace in traces if trace.metric == metric and len(trace.steps)), key=urgency, default=None)
