"""What the user asked for, and the runs that this means."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.judge.curve import Policy
from accuracy.launch.machine import is_gpu
from accuracy.launch.status import Status, read_status
from accuracy.report.outputs import Output, outputs_from
from accuracy.results.model import Result
from accuracy.results.store import last_check, planned_runs
from accuracy.suite.load import load_suite
from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import Segments

ALL_GPUS = ["all"]


@dataclass(frozen=True)
class Request:
    """A field for each option of the same name."""

    tasks: Sequence[str] = ()
    all_tasks: bool = False
    skip: Sequence[str] = ()
    suite: Path | None = None
    groundtruth: Path | None = None
    logs: Sequence[Path] = ()
    platform: str | None = None
    segments: Segments | None = None
    encoding: str | None = None

    log_root: Path = Path("logs")
    python: str | None = None
    timeout: float | None = None
    stall_timeout: float | None = None
    jobs: int | None = None
    gpus: Sequence[str] | None = None
    trainer_flags: Sequence[str] = ()

    against: Path | None = None
    base: str | None = None
    accept_new_truth: bool = False
    failed: bool = False
    bisect: bool = False
    fail_fast: bool = False
    locate: bool = False
    reports: bool = False
    outputs: Sequence[Output] = ()
    # The command and its options as they were typed, for an error that offers a corrected command.
    words: Sequence[str] = ()

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Request":
        given = {field.name: getattr(args, field.name) for field in fields(cls) if hasattr(args, field.name)}
        request = cls(**given, outputs=outputs_from(args))
        if request.logs and request.trainer_flags:
            raise UsageError(
                "--logs launches nothing, so the flags after -- would have no effect. Leave one of them out."
            )
        if request.base and (request.logs or request.against):
            raise UsageError("--base trains both sides itself. To judge existing logs, use --logs and --against alone.")
        if request.accept_new_truth and not request.base:
            raise UsageError("--accept-new-truth needs --base. Without that, the truth is the standard anyway.")
        if request.accept_new_truth and request.fail_fast:
            raise UsageError("--fail-fast would stop the runs that --accept-new-truth must see whole. Leave it out.")
        return request

    @property
    def policy(self) -> Policy:
        return Policy(self.platform, self.segments)


@dataclass(frozen=True)
class Selection:
    runs: Sequence[Run]
    # The names of the runs that --skip took away.
    skipped: Sequence[str] = ()


def requested_suite(request: Request) -> Suite:
    suite = load_suite(request.suite)
    return replace(suite, overrides={"encoding": request.encoding})


def named_runs(suite: Suite, request: Request) -> list[Run]:
    """Return the runs that --task and --all name, if they name any."""
    names = [*(suite.all_tasks if request.all_tasks else []), *request.tasks]
    return suite.select(names) if names or request.all_tasks else []


def select_runs(suite: Suite, request: Request) -> Selection:
    """With `--logs` and no task named, take what that invocation planned, whether or not it is there."""
    for folder in request.logs:
        if not folder.is_dir():
            raise UsageError(f"--logs {folder} is not a folder. Give one that holds <run>/workerlog.N.")
    if len({folder.resolve() for folder in request.logs}) < len(request.logs):
        raise UsageError("--logs names one folder twice. Give each node's folder once.")
    runs = named_runs(suite, request)
    if request.failed:
        runs = _failed_runs(suite, request, runs)
    elif not runs:
        planned = [name for folder in request.logs for name in planned_runs(folder)]
        runs = suite.select(planned or suite.default_tasks)
    return _without_skipped(suite, runs, request.skip)


def as_last_launched(request: Request, runs: Sequence[Run]) -> Request:
    """For `--failed`: a rerun with another interpreter or on another device would answer another question."""
    night = _last_check(request).log_dir
    for run in runs:
        if status := read_status([night / run.name]):
            python, gpus = request.python or status.python, request.gpus or gpus_of(run, status)
            request = replace(request, python=python, gpus=gpus)
    return request


def gpus_of(run: Run, status: Status) -> Sequence[str] | None:
    """Return the `--gpus` that puts a run on the device that it had. One that declares its device needs none."""
    if run.spec.device or not is_gpu(status.device):
        return None
    return status.gpus or ALL_GPUS


def _last_check(request: Request) -> Result:
    return last_check(request.logs[0] if request.logs else request.log_root, with_reruns=True)


def _failed_runs(suite: Suite, request: Request, among: Sequence[Run]) -> list[Run]:
    last = _last_check(request)
    names = [run.name for run in among] or [run.name for run in last.runs]
    if failed := [run.name for run in last.runs if run.verdict.is_red and run.name in names]:
        return suite.select(failed)
    nothing = "nothing selected" if among else "nothing"
    raise UsageError(f"{nothing} failed in {last.log_dir}, so --failed has nothing to run.")


def _without_skipped(suite: Suite, runs: Sequence[Run], skip: Sequence[str]) -> Selection:
    unwanted = suite.named(skip)
    left = [run for run in runs if run.name not in unwanted]

    def has_counterpart(run: Run) -> bool:
        """Without a stored truth, a run and its reference are compared with each other alone."""
        others = [other for other in left if other.recipe_name == run.recipe_name and other is not run]
        return (
            run.recipe.stored_truth
            or run.spec.has_only_facts
            or any(run.is_reference or other.is_reference for other in others)
        )

    kept = list(filter(has_counterpart, left))
    if not kept:
        raise UsageError("--skip leaves nothing to judge. Skip less, or name more with --task.")
    return Selection(kept, [run.name for run in runs if run not in kept])
