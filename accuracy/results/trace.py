"""A compared column, kept for the diagnosis and the pictures."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainSerializer, PlainValidator, model_serializer, model_validator

from accuracy.results.findings import Record, finite

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# In result.json these are lists, with null for what is not finite.
StoredSteps = Annotated[
    Integers,
    PlainValidator(lambda steps: np.asarray(steps, np.int64).reshape(-1)),
    PlainSerializer(lambda steps: steps.tolist()),
]
StoredValues = Annotated[
    Floats,
    PlainValidator(lambda values: np.asarray(values, np.float64).reshape(-1)),
    PlainSerializer(lambda values: list(map(finite, values.tolist()))),
]


class Trace(Record):
    """One metric of one rank, or of the ranks combined (`rank` is None). What was not known is NaN."""

    metric: str
    rank: int | None
    steps: StoredSteps
    expected: StoredValues
    actual: StoredValues
    allowed: StoredValues
    # The last printed place at each step, on the coarser side. A result that was read back has none.
    unit: StoredValues = Field(default_factory=lambda: np.zeros(0), exclude=True)
    # An unchecked metric decides nothing, but it helps to name the stage.
    checked: bool = Field(default=True, exclude=True)
    # `allowed` is the band of the noise rules; and that was measured from the spread of repeats.
    is_band: bool = False
    is_measured: bool = Field(default=False, exclude=True)

    @model_validator(mode="after")
    def _has_a_value_for_each_step(self) -> "Trace":
        if not len(self.steps) == len(self.expected) == len(self.actual) == len(self.allowed):
            raise ValueError("a curve's lists differ in length")
        return self

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialize: Any) -> Any:
        return {key: value for key, value in serialize(self).items() if key != "is_band" or self.is_band}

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

    @cached_property
    def compared(self) -> Mask:
        return np.asarray(np.isfinite(self.expected) & np.isfinite(self.actual))

    @property
    def first_bad_step(self) -> int | None:
        return int(self.steps[self.bad][0]) if self.bad.any() else None

    @cached_property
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
        rows = np.unique(np.concatenate(kept))
        arrays: dict[str, Any] = {
            name: getattr(self, name)[rows] for name in ("steps", "expected", "actual", "allowed")
        }
        return Trace(metric=self.metric, rank=self.rank, checked=self.checked, is_band=self.is_band, **arrays)


def leading(traces: Iterable[Trace], metric: str) -> Trace | None:
    """Of one metric's ranks, take the one that went wrong first, or else came nearest to its limit."""

    def urgency(trace: Trace) -> tuple[float, float, bool]:
        step = trace.first_bad_step
        return -np.inf if step is None else -step, trace.margin or 0.0, trace.rank is None

    return max((trace for trace in traces if trace.metric == metric and len(trace.steps)), key=urgency, default=None)
