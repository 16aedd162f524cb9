"""The frame of one command's result: which runs it covers, its folder, and its reports while the runs go on."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from accuracy.files import file_name
from accuracy.judge.ending import RunLogs
from accuracy.launch.folder import lasting_name, new_folder
from accuracy.launch.process import Job
from accuracy.report.outputs import FILE_NAMES, Output, write_outputs
from accuracy.results.findings import Kind
from accuracy.results.model import Invocation, RunResult
from accuracy.results.store import DamagedResultError, read_result
from accuracy.runs.select import Request, Selection
from accuracy.suite.model import Run, Suite


def new_invocation(command: str, suite: Suite, selection: Selection, request: Request) -> Invocation:
    not_run, partly_run = suite.left_out(run.name for run in selection.runs)
    is_experiment = command in ("calibrate", "faults")
    return Invocation(
        command=command,
        started=datetime.datetime.now().astimezone(),
        log_dir=lasting_name(request.logs[0]) if request.logs else request.log_root,
        partial=is_experiment or request.failed or request.bisect or bool(request.against or request.base),
        against=str(request.against) if request.against else None,
        base=request.base,
        tasks_not_run=not_run,
        tasks_partly_run=partly_run,
        skipped=tuple(selection.skipped),
    )


def as_launched(invocation: Invocation, logs: Sequence[RunLogs]) -> tuple[Invocation, float]:
    """For `--logs`: return the invocation with the start of the one that trained, and how long that took."""
    with suppress(DamagedResultError):
        launched = read_result(invocation.log_dir)
        skipped = [name for name in launched.skipped if all(name != found.run.name for found in logs)]
        update = {"started": launched.started, "skipped": tuple(dict.fromkeys([*invocation.skipped, *skipped]))}
        return invocation.model_copy(update=update), launched.seconds
    return invocation, sum(found.status.seconds for found in logs if found.status)


@dataclass(frozen=True)
class Workspace:
    """An invocation that trains, with its own folder."""

    invocation: Invocation
    runs: Sequence[Run]
    # The files that its result belongs in.
    outputs: Sequence[Output]

    @property
    def folder(self) -> Path:
        return self.invocation.log_dir

    @property
    def jobs(self) -> list[Job]:
        return [Job(run, self.folder / file_name(run.name), run.name) for run in self.runs]

    @property
    def seconds(self) -> float:
        now = datetime.datetime.now().astimezone()
        return round((now - (self.invocation.started or now)).total_seconds(), 2)

    def write_draft(self, judged: Mapping[str, RunResult]) -> None:
        """A checker that is killed leaves the finished runs in its reports, and never a pass."""
        why = f"the {self.invocation.command} did not finish"
        runs = [
            judged.get(run.name) or RunResult.broken(run.name, run.task, self.folder / run.name, Kind.UNFINISHED, why)
            for run in self.runs
        ]
        files = [output for output in self.outputs if not output.is_stream]
        write_outputs(self.invocation.result(runs=runs, finished=False), files)

    def save(self, runs: Sequence[RunResult], folder: Path | None = None) -> None:
        """Write the result.json of this folder, or of one inside it."""
        result = self.invocation.result(runs=runs, seconds=self.seconds, log_dir=folder or self.folder)
        write_outputs(result, [Output("json", result.log_dir / FILE_NAMES["json"])])


@contextmanager
def open_workspace(invocation: Invocation, runs: Sequence[Run], request: Request) -> Iterator[Workspace]:
    with new_folder(request.log_root) as folder:
        own = [Output(form, folder / name) for form, name in FILE_NAMES.items() if request.reports or form == "json"]
        workspace = Workspace(invocation.model_copy(update={"log_dir": folder}), runs, [*own, *request.outputs])
        workspace.write_draft({})  # A bad path shows before the training.
        yield workspace
