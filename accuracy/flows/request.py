"""What the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.flows.history import last_check
from accuracy.report.outputs import Output
from accuracy.report.stored import planned_runs
from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import Segments


@dataclass(frozen=True)
class Request:
    """A field for each option of the same name."""

    tasks: Sequence[str] = ()
    all_tasks: bool = False
    suite: Path | None = None
    groundtruth: Path | None = None
    logs: Sequence[Path] = ()
    platform: str | None = None
    segments: Segments | None = None

    log_root: Path = Path("logs")
    python: str | None = None
    timeout: float | None = None
    stall_timeout: float | None = None
    jobs: int | None = None
    gpus: Sequence[str] | None = None
    trainer_flags: Sequence[str] = ()

    against: Path | None = None
    failed: bool = False
    bisect: bool = False
    fail_fast: bool = False
    reports: bool = False
    outputs: Sequence[Output] = ()


def named_runs(suite: Suite, request: Request) -> list[Run]:
    """Return the runs that --task and --all name, if they name any."""
    named = [*(suite.all_tasks if request.all_tasks else []), *request.tasks]
    return suite.select(named) if named or request.all_tasks else []


def select_runs(suite: Suite, request: Request) -> list[Run]:
    """With `--logs` and no task named, take what that invocation planned, whether or not it is there."""
    for folder in request.logs:
        if not folder.is_dir():
            raise UsageError(f"--logs {folder} is not a folder. Give one that holds <run>/workerlog.N.")
    if len({folder.resolve() for folder in request.logs}) < len(request.logs):
        raise UsageError("--logs names one folder twice. Give each node's folder once.")
    named = named_runs(suite, request)
    if request.failed:
        return _failed_runs(suite, request, named)
    return named or suite.select([name for folder in request.logs for name in planned_runs(folder)] or suite.default)


def _failed_runs(suite: Suite, request: Request, among: Sequence[Run]) -> list[Run]:
    last = last_check(request.logs[0] if request.logs else request.log_root)
    names = [run.name for run in among] or [run.name for run in last.runs]
    if failed := [run.name for run in last.runs if run.verdict.is_red and run.name in names]:
        return suite.select(failed)
    raise UsageError(f"nothing{' selected' * bool(among)} failed in {last.folder}, so --failed has nothing to run.")
