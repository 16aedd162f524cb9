"""The judge's answer for one run, and for a whole invocation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from accuracy.judge.findings import Finding, Verdict, worst
from accuracy.suite.schema import Limit
from accuracy.truth.changes import Change


class Scope(str, Enum):
    """What a regression looks like beside the other runs of its recipe."""

    THIS_RUN = "this_run"
    EVERYTHING = "everything"
    BOTH = "both"
    UNKNOWN = "unknown"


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
    # The last printed place of the loss, on the coarser side.
    resolution: float | None = None
    reference_max_abs_diff: float | None = None
    scope: Scope | None = None
    truth_revision: int | None = None
    commit: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    reproduce: str | None = None
    update: str | None = None

    @property
    def verdict(self) -> Verdict:
        return worst(finding.kind.verdict for finding in self.findings)

    @property
    def bad_steps(self) -> list[int]:
        """The steps at which a checked metric is wrong."""
        moved = (finding for finding in self.findings if finding.kind.verdict is Verdict.REGRESSION)
        return sorted({step for finding in moved for step in finding.steps})


@dataclass(frozen=True)
class Result:
    command: str
    folder: Path
    runs: tuple[RunResult, ...]
    tasks_not_run: tuple[str, ...]
    stopped_by_signal: int | None = None

    @property
    def verdict(self) -> Verdict:
        return worst(run.verdict for run in self.runs) if self.runs else Verdict.BROKEN
