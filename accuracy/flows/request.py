"""What the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.report.json_file import planned_runs
from accuracy.report.outputs import Output
from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import Segments

DEFAULT_LOG_ROOT = Path("logs")


@dataclass(frozen=True)
class Request:
    tasks: Sequence[str] = ()
    all_tasks: bool = False
    suite: Path | None = None
    groundtruth: Path | None = None
    logs: Path | None = None
    log_root: Path | None = None
    python: str | None = None
    timeout: float | None = None
    platform: str | None = None
    segments: Segments | None = None
    trainer_flags: Sequence[str] = ()
    outputs: Sequence[Output] = ()


def select_runs(suite: Suite, request: Request) -> list[Run]:
    """With `--logs` and no task named, take what that invocation planned, whether or not it is there."""
    if request.logs and not request.logs.is_dir():
        raise UsageError(f"--logs {request.logs} is not a folder. Give one that holds <run>/workerlog.N.")
    named = [*(suite.all_tasks if request.all_tasks else []), *request.tasks]
    if named or request.all_tasks:
        return suite.select(named)
    return suite.select((planned_runs(request.logs) if request.logs else []) or suite.default)
