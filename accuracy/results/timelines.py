"""What several nights show that no single one does: when a run turned red, flakes and slow drift."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import Result, RunResult
from accuracy.truth.changes import Change, Origin

# Red, green and red again, or the reverse, and once more.
FLAKY_TURNS = 3
DRIFT_NIGHTS = 10
DRIFT_CORRELATION = 0.8
DRIFT_SHARE = 0.3

Entry = tuple[Result, RunResult]


@dataclass(frozen=True)
class Outage:
    """The latest stretch of red nights."""

    last_good: Entry | None
    first_bad: Entry
    mended: Result | None

    @property
    def changes(self) -> list[Change]:
        if self.last_good is None:
            return []
        old, new = (Origin({}, {}, run.environment, run.commit) for _, run in (self.last_good, self.first_bad))
        return old.changes_to(new)


@dataclass(frozen=True)
class Drift:
    nights: int
    # Shares of the limit.
    first: float
    last: float
    nights_left: int


@dataclass(frozen=True)
class Timeline:
    """One run on one platform."""

    name: str
    platform: str | None
    # The name, with the platform if the run has several.
    label: str
    # With the partial reruns, which can show a flake and count for nothing else.
    attempts: Sequence[Entry]

    @property
    def nights(self) -> list[Entry]:
        return [entry for entry in self.attempts if entry[0].is_night]

    def on(self, night: Result) -> RunResult | None:
        return next((run for result, run in self.attempts if result is night), None)

    @property
    def outage(self) -> Outage | None:
        nights = self.nights
        red = [run.verdict.is_red for _, run in nights]
        if not any(red):
            return None
        end = max(index for index, is_red in enumerate(red) if is_red)
        good = max((index for index in range(end) if not red[index]), default=-1)
        return Outage(nights[good] if good >= 0 else None, nights[good + 1], None if red[-1] else nights[end + 1][0])

    @property
    def is_flaky(self) -> bool:
        """It failed and then passed with nothing recorded changed, or it keeps turning."""
        runs = [run for _, run in self.attempts if not _lacks_truth(run)]
        for earlier, later in pairwise(runs):
            if earlier.verdict.is_red and not later.verdict.is_red and _same_set_up(earlier, later):
                return True
        red = [run.verdict.is_red for _, run in self.nights]
        return sum(before != after for before, after in pairwise(red)) >= FLAKY_TURNS

    @property
    def drift(self) -> Drift | None:
        """The newest passing nights under one truth come steadily nearer to the limit."""
        shares, nights = list[float](), self.nights
        for _, run in reversed(nights[-DRIFT_NIGHTS:]):
            if run.verdict is not Verdict.PASS or run.truth_revision != nights[-1][1].truth_revision:
                break
            shares.insert(0, _share_of_limit(run))
        if len(set(shares)) < 3 or not DRIFT_SHARE <= shares[-1] < math.inf:
            return None
        if not np.corrcoef(range(len(shares)), shares)[0, 1] >= DRIFT_CORRELATION:
            return None
        slope = np.polyfit(range(len(shares)), shares, 1)[0]
        return Drift(len(shares), shares[0], shares[-1], max(1, math.ceil((1 - shares[-1]) / slope)))


def timelines(results: Sequence[Result]) -> list[Timeline]:
    """`results` are in order of time. Each platform has its own line, or a green one would hide a red one."""
    by_name: dict[str, list[Entry]] = {}
    for result in results:
        for run in result.runs:
            by_name.setdefault(run.name, []).append((result, run))
    lines = []
    for name, entries in by_name.items():
        by_platform = _by_platform(entries)
        for platform, attempts in by_platform.items():
            label = name if len(by_platform) == 1 else f"{name} on {platform or 'an unknown device'}"
            lines.append(Timeline(name, platform, label, attempts))
    return [line for line in lines if line.nights]


def _by_platform(entries: Sequence[Entry]) -> dict[str | None, list[Entry]]:
    """A run that broke before it logged its device belongs to the one platform that the other nights name."""
    named = {run.platform for _, run in entries if run.environment or run.verdict is not Verdict.BROKEN}
    if len(named) == 1:
        return {named.pop(): list(entries)}
    by_platform: dict[str | None, list[Entry]] = {}
    for result, run in entries:
        by_platform.setdefault(run.platform, []).append((result, run))
    return by_platform


def _lacks_truth(run: RunResult) -> bool:
    return any(finding.kind is Kind.MISSING_TRUTH for finding in run.findings)


def _same_set_up(red: RunResult, green: RunResult) -> bool:
    """A run that crashed early has logged no environment, which is no sign that it changed."""
    same_environment = not red.environment or (red.environment, red.changes) == (green.environment, green.changes)
    return same_environment and (red.commit, red.since, red.loss_limit) == (green.commit, green.since, green.loss_limit)


def _share_of_limit(run: RunResult) -> float:
    limit = run.loss_limit
    is_plain = limit and limit.atol and not (limit.rtol or limit.from_step or limit.float32_steps)
    return max(run.margin or 0.0, (run.max_abs_diff or 0.0) / limit.atol if limit and is_plain else 0.0)
