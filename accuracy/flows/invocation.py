"""Judge some runs, after launching them or from existing folders."""

import datetime
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.flows.evidence import find_evidence
from accuracy.flows.launching import Hooks, launch_jobs, plan_launch
from accuracy.flows.request import Request
from accuracy.judge.evidence import Examined
from accuracy.judge.examine import examine
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.result import Result, RunResult
from accuracy.launch.folder import new_folder
from accuracy.launch.process import Job
from accuracy.report.outputs import FILE_NAMES, Output, write_outputs
from accuracy.report.stored import DamagedResultError, read_result
from accuracy.suite.model import Run, Suite

Judge = Callable[[Sequence[Examined]], Sequence[RunResult]]


@dataclass(frozen=True)
class Invocation:
    runs: Sequence[Examined]
    result: Result
    # The files that the result belongs in.
    outputs: Sequence[Output]


def invoke(command: str, suite: Suite, runs: Sequence[Run], request: Request, judge: Judge) -> Invocation:
    frame = Result(
        command,
        request.log_root,
        (),
        tuple(suite.left_out(run.name for run in runs)),
        started=now(),
        partial=request.failed or request.bisect or request.against is not None,
    )
    return _read(frame, runs, request, judge) if request.logs else _launch(frame, suite, runs, request, judge)


def now() -> datetime.datetime:
    return datetime.datetime.now().astimezone()


def lasting_name(folder: Path) -> Path:
    """Reports must not name `latest`, which tomorrow is another folder."""
    return folder.parent / folder.readlink() if folder.is_symlink() else folder


def _read(frame: Result, runs: Sequence[Run], request: Request, judge: Judge) -> Invocation:
    folders = list(map(lasting_name, request.logs))
    examined = [examine(find_evidence(run, folders), request.platform, request.segments) for run in runs]
    seconds = sum(one.evidence.status.seconds for one in examined if one.evidence.status)
    if request.outputs:
        with suppress(DamagedResultError):
            launched = read_result(folders[0])
            frame, seconds = replace(frame, started=launched.started), launched.seconds
    result = replace(frame, folder=folders[0], runs=tuple(judge(examined)), seconds=seconds)
    return Invocation(examined, result, request.outputs)


def _launch(frame: Result, suite: Suite, runs: Sequence[Run], request: Request, judge: Judge) -> Invocation:
    plan, began = plan_launch(suite, runs, request), time.monotonic()
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(new_folder(request.log_root))
        except AccuracyError as error:
            _Draft(frame, runs, request.outputs, str(error)).write_if_possible()
            raise
        own = [Output(form, folder / name) for form, name in FILE_NAMES.items() if request.reports or form == "json"]
        frame, outputs = replace(frame, folder=folder), [*own, *request.outputs]
        draft = _Draft(frame, runs, outputs, "the check did not finish")
        draft.write()  # A bad path shows before the training.
        hooks = Hooks(_first_bad_step(judge, request) if request.fail_fast else None, lambda one: draft.add(one, judge))
        examined, stopped_by = launch_jobs([Job(run, folder / run.name, run.name) for run in runs], plan, hooks)
        seconds = round(time.monotonic() - began, 2)
        result = replace(frame, runs=tuple(judge(examined)), seconds=seconds, stopped_by_signal=stopped_by)
    return Invocation(examined, result, outputs)


def _first_bad_step(judge: Judge, request: Request) -> Callable[[Examined], bool]:
    def has_failed(growing: Examined) -> bool:
        spec = growing.run.spec
        # A known defect must be seen whole, and a later launch may replace this one.
        if spec.known_defect or (request.segments or spec.segments) == "last":
            return False
        return judge([growing])[0].first_bad_step is not None

    return has_failed


class _Draft:
    """The reports while the runs go on. A killed checker leaves the finished runs in them, and never a pass."""

    def __init__(self, frame: Result, runs: Sequence[Run], outputs: Sequence[Output], why: str) -> None:
        self._frame = replace(frame, finished=False)
        # A pipe or a device can take only one report.
        self._outputs = [one for one in outputs if one.path.is_file() or one.path.is_dir() or not one.path.exists()]
        unfinished = (Finding(Kind.UNFINISHED, why),)
        self._runs = {run.name: RunResult(run.name, run.task, frame.folder / run.name, unfinished) for run in runs}
        self._ended = dict[str, Examined]()

    def write(self) -> None:
        write_outputs(replace(self._frame, runs=tuple(self._runs.values())), self._outputs)

    def write_if_possible(self) -> None:
        with suppress(AccuracyError):
            self.write()

    def add(self, examined: Examined, judge: Judge) -> None:
        self._ended[examined.run.name] = examined
        if len(self._ended) < len(self._runs):
            pair = dict.fromkeys([examined.run.recipe.reference, examined.run.name])
            with suppress(AccuracyError):  # It comes again at the end.
                self._runs[examined.run.name] = judge([self._ended[name] for name in pair if name in self._ended])[-1]
                self.write()
