"""The judge's answer for one run, and for a whole invocation."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from accuracy.judge.findings import Finding, Kind, Verdict, worst
from accuracy.judge.trace import Trace
from accuracy.suite.limit import Limit
from accuracy.truth.changes import Change


class Scope(str, Enum):
    """What a regression looks like beside the other runs of its recipe."""

    THIS_RUN = "this_run"
    EVERYTHING = "everything"
    BOTH = "both"
    UNKNOWN = "unknown"


class Stage(str, Enum):
    FORWARD = "forward"
    GRADIENT = "gradient"
    SCHEDULE = "schedule"
    OPTIMIZER = "optimizer"
    DRIFT = "drift"


@dataclass(frozen=True)
class RunResult:
    name: str
    task: str
    folder: Path
    findings: tuple[Finding, ...]
    reference: str = ""
    platform: str | None = None
    seconds: float = 0.0
    steps: int = 0
    loss_limit: Limit | None = None
    max_abs_diff: float | None = None
    # The largest difference of any metric, as a multiple of its limit.
    margin: float | None = None
    # The last printed place of the loss, on the coarser side.
    resolution: float | None = None
    reference_max_abs_diff: float | None = None
    scope: Scope | None = None
    # What the runs that moved have in common, such as `static`, if no other run has it.
    only: str | None = None
    stage: Stage | None = None
    evidence: str | None = None
    # The marker's reason, if the run fails as that says.
    known_defect: str | None = None
    corrections: Mapping[str, str] = field(default_factory=dict)
    truth_revision: int | None = None
    # What `changes` counts from: a revision of the truth, or another invocation.
    since: str | None = None
    commit: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    reproduce: str | None = None
    update: str | None = None
    # The numbered lines of the log around the leading finding.
    context: tuple[tuple[int, str], ...] = ()
    traces: tuple[Trace, ...] = ()
    # For a result that was read back, whose findings list only their first steps.
    bad_step_count: int | None = None

    @property
    def verdict(self) -> Verdict:
        if self.known_defect:
            return Verdict.KNOWN_DEFECT
        if any(finding.kind is Kind.OUTDATED_MARKER for finding in self.findings):
            return Verdict.BROKEN
        return worst(finding.kind.verdict for finding in self.findings)

    @property
    def bad_steps(self) -> list[int]:
        """The steps at which a checked metric is wrong."""
        moved = (finding for finding in self.findings if finding.kind.verdict is Verdict.REGRESSION)
        return sorted({step for finding in moved for step in finding.steps})

    @property
    def first_bad_step(self) -> int | None:
        moved = (finding for finding in self.findings if finding.kind.verdict is Verdict.REGRESSION)
        return min((finding.steps[0] for finding in moved if finding.steps), default=None)

    @property
    def leading_finding(self) -> Finding:
        """The finding to look at first: the earliest that decided the verdict."""
        deciding = [finding for finding in self.findings if finding.kind.verdict is self.verdict] or self.findings
        if self.verdict is Verdict.BROKEN:
            return deciding[0]
        return min(deciding, key=lambda finding: (finding.step or 0, finding.rank is None))


@dataclass(frozen=True)
class Result:
    command: str
    folder: Path
    runs: tuple[RunResult, ...]
    tasks_not_run: tuple[str, ...] = ()
    started: datetime.datetime | None = None
    seconds: float = 0.0
    finished: bool = True
    # A rerun, a step of a bisection or a comparison with another invocation.
    partial: bool = False
    stopped_by_signal: int | None = None
    # For the HTML report: what an update changed, and the nights before this one.
    preface: tuple[str, ...] = ()
    earlier: tuple["Result", ...] = ()

    @property
    def verdict(self) -> Verdict:
        whole = Verdict.PASS if self.runs and self.finished else Verdict.BROKEN
        return worst([whole, *(run.verdict for run in self.runs)])

    @property
    def is_night(self) -> bool:
        return self.command in ("check", "merge") and self.finished and not (self.partial or self.stopped_by_signal)
