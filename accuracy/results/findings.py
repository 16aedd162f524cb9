"""Findings, and the verdict that they add up to."""

import math
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_serializer, model_validator
from typing_extensions import Self

from accuracy.suite.limit import Limit

SHOWN_RANGES = 6


class Verdict(str, Enum):
    PASS = "pass"
    REGRESSION = "regression"
    BROKEN = "broken"
    # Of a run only: it fails as its `known_defect` says, and leaves the whole verdict alone.
    KNOWN_DEFECT = "known_defect"

    @property
    def exit_code(self) -> int:
        return {Verdict.REGRESSION: 1, Verdict.BROKEN: 3}.get(self, 0)

    @property
    def is_red(self) -> bool:
        return self.exit_code != 0


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """A regression wins: numbers that are known to have moved say more than numbers that are missing."""
    found = set(verdicts)
    if Verdict.REGRESSION in found:
        return Verdict.REGRESSION
    return Verdict.BROKEN if Verdict.BROKEN in found else Verdict.PASS


class Kind(str, Enum):
    OUT_OF_TOLERANCE = "out_of_tolerance"
    NON_FINITE = "non_finite"
    RANKS_DISAGREE = "ranks_disagree"
    FACT_CHANGED = "fact_changed"
    FACT_OUT_OF_BOUNDS = "fact_out_of_bounds"
    TENSOR_CHANGED = "tensor_changed"
    UNHEALTHY = "unhealthy"

    CRASH = "crash"
    TIMEOUT = "timeout"
    STALLED = "stalled"
    UNFINISHED = "unfinished"
    UNREADABLE_LOG = "unreadable_log"
    MISSING_RANK = "missing_rank"
    EXTRA_RANK = "extra_rank"
    FOREIGN_LOG = "foreign_log"
    SEGMENTS = "segments"
    CUT_LINE = "cut_line"
    MISSING_STEP = "missing_step"
    REPEATED_STEP = "repeated_step"
    EXTRA_STEP = "extra_step"
    MISSING_METRIC = "missing_metric"
    NOT_COMPARED = "not_compared"
    COARSE_LOG = "coarse_log"
    CANNOT_TELL = "cannot_tell"
    MISSING_FACT = "missing_fact"
    MODE_NOT_PROVEN = "mode_not_proven"
    MISSING_TRUTH = "missing_truth"
    BROKEN_BASE = "broken_base"
    CHANGE_NOT_TRAINED = "change_not_trained"
    PLACEHOLDER = "placeholder"
    STALE_LOG = "stale_log"
    WRONG_DEVICE = "wrong_device"
    OUTDATED_MARKER = "outdated_marker"
    MISSING_RUN = "missing_run"
    MIXED_COMMITS = "mixed_commits"
    GATE_UNPROVEN = "gate_unproven"


# These say that the numbers moved, which is a regression. Every other kind makes a run broken.
MOVED = (
    Kind.OUT_OF_TOLERANCE,
    Kind.NON_FINITE,
    Kind.RANKS_DISAGREE,
    Kind.FACT_CHANGED,
    Kind.FACT_OUT_OF_BOUNDS,
    Kind.TENSOR_CHANGED,
    Kind.UNHEALTHY,
)
ENDED_BADLY = (Kind.CRASH, Kind.TIMEOUT, Kind.STALLED, Kind.UNFINISHED, Kind.STALE_LOG)


def finite(value: float | None) -> float | None:
    """The difference of two huge finite values can overflow, and JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None


Size = Annotated[float | None, AfterValidator(finite)]


class Record(BaseModel):
    """A part of result.json. Keys that this version does not know are passed over."""

    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)

    def updated(self, **changes: Any) -> Self:
        """Return a copy with some other values. Unlike `model_copy`, this validates them."""
        return type(self)(**dict(self) | changes)


class Finding(Record):
    """One thing that is wrong. It covers every step at which it is, and points at the first."""

    kind: Kind
    message: str
    rank: int | None = None
    metric: str | None = None
    # The judge gives all the steps, as an array. Only the first and their number are stored.
    steps: Any = Field(default=(), exclude=True)
    step: int | None = None
    step_count: int = 0
    file: Path | None = None
    line: int | None = None
    excerpt: tuple[str, ...] = ()

    # Where a value left its limit: the values at the first bad step, and the worst step.
    against: str | None = None
    expected: Size = None
    actual: Size = None
    limit: Limit | None = None
    worst_step: int | None = None
    worst_diff: Size = None

    @property
    def verdict(self) -> Verdict:
        return Verdict.REGRESSION if self.kind in MOVED else Verdict.BROKEN

    @model_validator(mode="before")
    @classmethod
    def _count_steps(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not len(data.get("steps", ())):
            return data
        steps = np.unique(data["steps"])
        return data | {"steps": steps, "step": int(steps[0]), "step_count": len(steps)}

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialize: Any) -> Any:
        unused = () if self.limit else ("against", "expected", "actual", "limit", "worst_step", "worst_diff")
        return {key: value for key, value in serialize(self).items() if key not in unused}


def first_bad_step(findings: Iterable[Finding]) -> int | None:
    """Return the first step at which any number is wrong."""
    steps = [finding.step for finding in findings if finding.kind in MOVED and finding.step is not None]
    return min(steps, default=None)


def name_steps(steps: ArrayLike) -> str:
    """Return `step 3`, or `steps 3, 7-20`."""
    ordered = np.unique(steps)
    if not len(ordered):
        return "no steps"
    breaks = np.flatnonzero(np.diff(ordered) > 1) + 1
    ranges = np.split(ordered, breaks[:SHOWN_RANGES])[:SHOWN_RANGES]
    names = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in ranges]
    if len(breaks) >= SHOWN_RANGES:
        names.append(f"... ({len(ordered)} in all)")
    return f"{'step' if len(ordered) == 1 else 'steps'} {', '.join(names)}"
