"""What a run left behind, and the part of it that can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from accuracy.judge.findings import Finding
from accuracy.launch.status import Status
from accuracy.parsing.log import Log, Statement
from accuracy.suite.model import Run
from accuracy.truth.changes import Origin


@dataclass(frozen=True)
class Evidence:
    run: Run
    folder: Path
    status: Status | None = None
    logs: Mapping[int, Log] = field(default_factory=dict)
    # Why a rank's log, which exists, could not be read.
    unreadable: Mapping[int, str] = field(default_factory=dict)
    # What the script and the launcher printed.
    output: Log | None = None
    # Findings of the search for the logs.
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class RankCurve:
    rank: int
    log: Log
    # The whole, unambiguous rows of declared steps, indexed by step: `line` and the checked columns.
    rows: pd.DataFrame
    statements: tuple[Statement, ...]

    def stated(self, kind: str) -> dict[str, str]:
        return {statement.name: statement.value for statement in self.statements if statement.kind == kind}


@dataclass(frozen=True)
class Examined:
    """A run, with everything that is wrong with it before it is compared with anything."""

    evidence: Evidence
    platform: str
    curves: tuple[RankCurve, ...]
    findings: tuple[Finding, ...]

    @property
    def run(self) -> Run:
        return self.evidence.run

    @property
    def commit(self) -> str | None:
        return self.evidence.status.commit if self.evidence.status else None

    def stated(self, kind: str) -> dict[str, str]:
        return self.curves[0].stated(kind) if self.curves else {}

    @property
    def origin(self) -> Origin:
        return Origin(self.stated("flag"), self.run.recorded(self.stated("fact")), self.stated("env"), self.commit)
