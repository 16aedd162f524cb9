"""What became of planted bugs, and of harmless changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accuracy.judge.logs import RunLogs
from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import RunResult, Stage
from accuracy.results.trace import Floats

# The suite of 2021 barely left the start of its warm-up, and looked at the ranks' mean loss at two steps.
FLAGS_2021 = ("--max_lr", "1.5e-4", "--min_lr", "1e-5", "--warmup_rate", "0.01", "--decay_steps", "320000")
STEPS_2021 = np.array([1, 20])
# The planted code creates this file when it is first called. workloads/faults/planting.py has the name too.
RAN_FILE = "fault_ran"


@dataclass(frozen=True)
class Trial:
    name: str
    folder: Path
    result: RunResult
    # None for a control.
    shows_as: Stage | Kind | None = None
    # A run that is red without the bug proves nothing by being red with it.
    passes_unplanted: bool = True
    caught_in_2021: bool | None = None

    @property
    def ran(self) -> bool:
        """Whether the planted code was ever called. If not, the trial says nothing about the gate."""
        return (self.folder / self.result.name / RAN_FILE).exists()

    @property
    def caught(self) -> bool:
        """A bug that only crashed its own planting was not caught."""
        if not (self.ran and self.passes_unplanted):
            return False
        if isinstance(self.shows_as, Kind):
            return any(finding.kind is self.shows_as for finding in self.result.findings)
        return self.result.verdict is Verdict.REGRESSION


@dataclass(frozen=True)
class Proof:
    folder: Path
    faults: Sequence[Trial]
    controls: Sequence[Trial]
    seconds: float

    @property
    def verdict(self) -> Verdict:
        """`regression` if the gate passed a bug or failed a control; `broken` if a trial gave no answer."""
        missed = [trial for trial in self.faults if not trial.caught]
        verdicts = {trial.result.verdict for trial in self.controls}
        if Verdict.REGRESSION in verdicts or any(
            trial.ran and trial.result.verdict is Verdict.PASS for trial in missed
        ):
            return Verdict.REGRESSION
        return Verdict.BROKEN if missed or Verdict.BROKEN in verdicts else Verdict.PASS


def caught_in_2021(planted: RunLogs, plain: RunLogs) -> bool | None:
    """Both ran with FLAGS_2021. None if the run without the bug gave no losses."""
    expected, actual = _mean_loss(plain), _mean_loss(planted)
    if np.isnan(expected).any():
        return None
    run, status = plain.run, planted.status
    limit = 1e-6 if run.spec.ranks == 1 else 5e-6 if run.shard_count > 1 else 1e-7
    return not (status and status.ended_well and (np.abs(actual - expected) <= limit).all())


def _mean_loss(logs: RunLogs) -> Floats:
    losses = [curve.columns["loss"].at(STEPS_2021) for curve in logs.curves if "loss" in curve.columns]
    if len(losses) < len(logs.run.reporters):
        return np.full(len(STEPS_2021), np.nan)
    return np.asarray(np.mean(losses, axis=0))
