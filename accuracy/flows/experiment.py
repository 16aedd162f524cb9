"""Launch some runs as they are, and variants of them, in one folder under the log root."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.errors import StoppedError
from accuracy.flows.invocation import now
from accuracy.flows.launching import launch_jobs, plan_launch
from accuracy.flows.request import Request
from accuracy.judge.evidence import Examined
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.result import Result, RunResult
from accuracy.launch.folder import new_folder
from accuracy.launch.process import Job
from accuracy.report.json_file import RESULT_FILE
from accuracy.report.outputs import Output, write_outputs
from accuracy.suite.model import Run, Suite


@dataclass(frozen=True)
class Experiment:
    frame: Result
    plain: Sequence[Examined]
    variants: Sequence[Examined]

    def save(self, runs: Sequence[RunResult], folder: Path | None = None) -> None:
        result = replace(self.frame, folder=folder or self.frame.folder, runs=tuple(runs))
        write_outputs(result, [Output("json", result.folder / RESULT_FILE)])


def run_experiment(
    command: str, suite: Suite, runs: Sequence[Run], variants: Callable[[Path], Sequence[Job]], request: Request
) -> Experiment:
    plan, began = plan_launch(suite, runs, request), time.monotonic()
    with new_folder(request.log_root) as folder:
        frame = Result(command, folder, (), tuple(suite.left_out(run.name for run in runs)), now(), partial=True)
        unfinished = (Finding(Kind.UNFINISHED, f"`{command}` did not finish"),)
        Experiment(replace(frame, finished=False), (), ()).save(
            [RunResult(run.name, run.task, folder / run.name, unfinished) for run in runs]
        )
        jobs = [*(Job(run, folder / run.name, run.name) for run in runs), *variants(folder)]
        examined, stopped_by = launch_jobs(jobs, plan)
    if stopped_by:
        raise StoppedError(stopped_by)
    frame = replace(frame, seconds=round(time.monotonic() - began, 2))
    return Experiment(frame, examined[: len(runs)], examined[len(runs) :])
