"""Findings, and the verdict that they add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from itertools import groupby
from pathlib import Path

from accuracy.suite.limit import Limit

SHOWN_RANGES = 6


class Verdict(str, Enum):
    PASS = "pass"
    REGRESSION = "regression"
    BROKEN = "broken"
    # Of a run only: it fails as its marker says, and leaves the whole verdict alone.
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
    return next((verdict for verdict in (Verdict.REGRESSION, Verdict.BROKEN) if verdict in found), Verdict.PASS)


class Kind(str, Enum):
    OUT_OF_TOLERANCE = "out_of_tolerance"
    NON_FINITE = "non_finite"
    RANKS_DISAGREE = "ranks_disagree"
    FACT_CHANGED = "fact_changed"
    FACT_OUT_OF_BOUNDS = "fact_out_of_bounds"

    CRASH = "crash"
    TIMEOUT = "timeout"
    STALLED = "stalled"
    UNFINISHED = "unfinished"
    UNREADABLE_LOG = "unreadable_log"
    MISSING_RANK = "missing_rank"
    EXTRA_RANK = "extra_rank"
    SEGMENTS = "segments"
    CUT_LINE = "cut_line"
    MISSING_STEP = "missing_step"
    REPEATED_STEP = "repeated_step"
    EXTRA_STEP = "extra_step"
    MISSING_METRIC = "missing_metric"
    COARSE_LOG = "coarse_log"
    MISSING_FACT = "missing_fact"
    MODE_NOT_PROVEN = "mode_not_proven"
    MISSING_TRUTH = "missing_truth"
    PLACEHOLDER = "placeholder"
    STALE_LOG = "stale_log"
    WRONG_DEVICE = "wrong_device"
    OUTDATED_MARKER = "outdated_marker"
    MISSING_RUN = "missing_run"
    MIXED_COMMITS = "mixed_commits"
    GATE_UNPROVEN = "gate_unproven"

    @property
    def verdict(self) -> Verdict:
        return Verdict.REGRESSION if self in MOVED else Verdict.BROKEN


MOVED = (Kind.OUT_OF_TOLERANCE, Kind.NON_FINITE, Kind.RANKS_DISAGREE, Kind.FACT_CHANGED, Kind.FACT_OUT_OF_BOUNDS)


@dataclass(frozen=True)
class Excess:
    """How a metric left its limit: the values at the first bad step, and the worst step."""

    against: str
    expected: float
    actual: float
    limit: Limit
    worst_step: int
    worst_diff: float


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong. It covers every step at which it is, and points at the first."""

    kind: Kind
    message: str
    rank: int | None = None
    metric: str | None = None
    steps: tuple[int, ...] = ()
    file: Path | None = None
    line: int | None = None
    excess: Excess | None = None
    excerpt: tuple[str, ...] = ()
    # A finding that was read back from result.json lists only its first step.
    unlisted_steps: int = 0

    @property
    def step(self) -> int | None:
        return self.steps[0] if self.steps else None


def name_steps(steps: Iterable[int]) -> str:
    """Return `step 3`, or `steps 3, 7-20`."""
    ordered = sorted(set(steps))
    spans = [[step for _, step in span] for _, span in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    names = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans[:SHOWN_RANGES]]
    more = f", ... ({len(ordered)} in all)" if len(spans) > SHOWN_RANGES else ""
    return f"{'step' if len(ordered) == 1 else 'steps'} {', '.join(names)}{more}" if ordered else "no steps"
