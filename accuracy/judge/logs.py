"""What one launch of a run left behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from accuracy.judge.curve import Column, Curve, Window
from accuracy.judge.diagnosis import METRICS
from accuracy.judge.ranks import named_columns
from accuracy.judge.tensors import tensor_figures
from accuracy.launch.probed import COLUMNS, UNSEEN
from accuracy.launch.recording import Recording
from accuracy.launch.status import Status
from accuracy.parsing.log import Log
from accuracy.parsing.notices import is_placeholder
from accuracy.results.findings import Finding
from accuracy.results.health import Health
from accuracy.suite.limit import Limit
from accuracy.suite.run import Run
from accuracy.truth.changes import Origin
from accuracy.truth.schema import Figures


@dataclass(frozen=True, eq=False)
class RunLogs:
    """Whoever reads the files gives the first fields, and then calls `validate`, which fills in the rest."""

    run: Run
    folder: Path
    status: Status | None = None
    ranks: Mapping[int, Log] = field(default_factory=dict)
    # Why a rank's log, which exists, could not be read.
    unreadable: Mapping[int, str] = field(default_factory=dict)
    # What the script and the launcher printed, if that may explain a crash.
    output: Log | None = None
    # What the probe recorded, if it supplied the metrics and the run ended well.
    recording: Recording | None = None
    # What the search for the logs found wrong, such as a file that two runs claim.
    search_findings: tuple[Finding, ...] = ()
    # It is one file that someone named, and not the folder of a run.
    is_file: bool = False

    # `compare` has no suite that says which steps and metrics are due, so the other side decides that. It may also
    # judge only some steps, or only the mean of the ranks.
    has_suite: bool = True
    window: Window = field(default_factory=Window)
    mean_only: bool = False

    platform: str = ""
    curves: tuple[Curve, ...] = ()
    # The losses of the ranks that do not report. They are compared with nothing, but NaN in them still counts.
    unreported_losses: tuple[Column, ...] = ()
    # What is wrong with these logs by themselves, before they are compared with anything.
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    health: tuple[Health, ...] = ()

    @property
    def is_absent(self) -> bool:
        return not self.ranks and self.status is None

    @property
    def recipe_key(self) -> tuple[str, str]:
        """Runs with the same key must compute the same numbers."""
        return self.run.recipe_name, self.platform

    @cached_property
    def limits(self) -> Mapping[str, Limit]:
        """The checked columns."""
        return {name: limit for name, limit in self.run.column_limits(self.platform).items() if name not in self.unseen}

    @property
    def unseen(self) -> list[str]:
        """The columns that the probe could not see in this run, which is then judged by the others."""
        statements = self.ranks[min(self.ranks)].statements if self.ranks and self.run.spec.probe else ()
        return [name for line in statements if line.name == UNSEEN for name in line.value.split(",")]

    def may_skip_steps(self, metric: str) -> bool:
        """Beside the probe's columns, one of the trainer's own, such as a validation loss, need not be in each row."""
        return self.run.spec.probe and metric not in COLUMNS

    @cached_property
    def tensors(self) -> Figures:
        return tensor_figures(self.recording) if self.recording else {}

    @property
    def stored_health(self) -> dict[str, list[str]]:
        """The failed health checks, as a truth holds them."""
        return {self.run.name: [health.key for health in self.health]} if self.recording else {}

    def judges_by_noise(self, metric: str) -> bool:
        """Where the loss is judged by its noise, so is a gradient norm that has no limit of its own."""
        limit = self.limits.get(metric) or (self.limits.get("loss") if metric == "grad_norm" else None)
        return limit is not None and limit.noise

    @property
    def as_mode(self) -> "RunLogs":
        """The run as it is held against its reference, which differs only if it has a truth of its own."""
        return replace(self, run=mode) if (mode := self.run.as_mode) else self

    @cached_property
    def columns(self) -> list[tuple[str, Column]]:
        """The columns to compare, each with the name of its counterpart in a truth. The checked ones come first."""
        metrics = list(dict.fromkeys([*self.limits, *METRICS]))
        return list(named_columns(self.run, self.curves, metrics, self.mean_only))

    @property
    def commit(self) -> str | None:
        return self.status.commit if self.status else None

    @property
    def has_placeholder(self) -> bool:
        """Whether a rank that reports logs a constant loss."""
        return any("loss" in curve.columns and is_placeholder(curve.columns["loss"].values) for curve in self.curves)

    @property
    def finite_ranks(self) -> list[int]:
        """The ranks that do not report, and whose loss is finite."""
        return [column.rank or 0 for column in self.unreported_losses if np.isfinite(column.values).all()]

    @property
    def was_stopped_early(self) -> bool:
        """Whether --fail-fast stopped it at its first bad step."""
        return self.status is not None and self.status.state == "failed_fast"

    def stated(self, kind: str) -> dict[str, str]:
        return self.curves[0].stated(kind) if self.curves else {}

    @property
    def environment(self) -> dict[str, str]:
        """What the run was seen to have, unless its log says otherwise."""
        seen, stated = dict(self.status.trainer if self.status else {}), self.stated("env")
        if "device" in stated:
            seen.pop("gpu", None)
        return stated | {name: value for name, value in seen.items() if name not in stated}

    @property
    def origin(self) -> Origin:
        return Origin(self.stated("flag"), self.run.recorded(self.stated("fact")), self.environment, self.commit)
