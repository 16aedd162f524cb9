"""Get the evidence of some runs, by launching them or from an existing folder."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.errors import LogError, UsageError
from accuracy.flows.request import DEFAULT_LOG_ROOT, Request
from accuracy.flows.sources import run_folder, worker_logs
from accuracy.judge.evidence import Evidence, Examined
from accuracy.judge.examine import examine
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.result import Result, RunResult
from accuracy.launch.folder import git_commit, new_folder
from accuracy.launch.process import Launch, launch_run, stop_signals
from accuracy.launch.status import OUTPUT_FILE, Status, read_status, write_status
from accuracy.parsing.log import Log, last_step, read_log
from accuracy.report.json_file import RESULT_FILE
from accuracy.report.outputs import Output, write_outputs
from accuracy.report.progress import progress
from accuracy.suite.load import BUILT_IN, INSTALLED
from accuracy.suite.model import Run, Suite


@dataclass(frozen=True)
class Invocation:
    """Examined runs, with the frame of their result and the files that it goes to."""

    runs: Sequence[Examined]
    frame: Result
    outputs: Sequence[Output]

    def result(self, runs: Sequence[RunResult]) -> Result:
        return replace(self.frame, runs=tuple(runs))


def gather(command: str, suite: Suite, runs: Sequence[Run], request: Request) -> Invocation:
    launch = None if request.logs else _launch_settings(suite, request)
    folder = _lasting_name(request.logs) if request.logs else new_folder(request.log_root or DEFAULT_LOG_ROOT)
    unfinished = (Finding(Kind.UNFINISHED, "the check did not finish"),)
    pending = tuple(RunResult(run.name, run.task, folder / run.name, unfinished) for run in runs)
    frame = Result(command, folder, pending, tuple(suite.left_out(runs)))
    outputs = [*([Output("json", folder / RESULT_FILE)] if launch else []), *request.outputs]
    if launch:
        # A bad path shows before the training, and a killed checker leaves no older pass in these files.
        write_outputs(frame, [output for output in outputs if output.path.is_file() or _is_free(output.path)])
        frame = replace(frame, stopped_by_signal=_launch_all(runs, folder, launch))
    evidence = [_read_evidence(run, run_folder(folder, run.name)) for run in runs]
    examined = [examine(one, request.platform, request.segments) for one in evidence]
    return Invocation(examined, frame, outputs)


def _is_free(path: Path) -> bool:
    """False for a pipe or a device, which can take only one report."""
    return not path.exists() or path.is_dir()


def _lasting_name(folder: Path) -> Path:
    """Reports must not name `latest`, which tomorrow is another folder."""
    return folder.parent / folder.readlink() if folder.is_symlink() else folder


def _launch_settings(suite: Suite, request: Request) -> Launch:
    python = request.python and shutil.which(request.python)
    if request.python and not python:
        raise UsageError(f"--python {request.python} is not an executable. Give the path of a Python interpreter.")
    project = Path.cwd() if INSTALLED and suite.path == BUILT_IN else suite.path.parent
    # Not resolved: following the link would leave the interpreter's virtual environment.
    python = python and os.path.abspath(python)  # noqa: PTH100
    return Launch(python, request.timeout, request.trainer_flags, git_commit(project))


def _launch_all(runs: Sequence[Run], folder: Path, launch: Launch) -> int | None:
    """Launch one run after another, whatever became of the last. Return the signal that stopped us."""
    with stop_signals() as received:
        for number, run in enumerate(runs, 1):
            if received:
                write_status(folder / run.name, Status(state="interrupted"))
            else:
                _launch_one(run, folder / run.name, launch, f"[{number}/{len(runs)}] {run.name}", received)
    return next(iter(received), None)


def _launch_one(run: Run, folder: Path, launch: Launch, label: str, received: Sequence[int]) -> None:
    with progress(label, len(run.steps)) as show_step:

        def keep_going() -> bool:
            show_step(last_step(folder / "workerlog.0"))
            return not received

        launch_run(run, folder, launch, keep_going)
        keep_going()


def _read_evidence(run: Run, folder: Path) -> Evidence:
    logs: dict[int, Log] = {}
    unreadable = {}
    for rank, path in worker_logs(folder).items():
        try:
            logs[rank] = read_log(path)
        except LogError as error:
            unreadable[rank] = str(error)
    try:
        output = read_log(folder / OUTPUT_FILE)
    except LogError:
        output = None  # It only helps to explain a crash.
    return Evidence(run, folder, read_status(folder), logs, unreadable, output)
