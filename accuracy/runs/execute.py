"""Launch jobs, show their progress, and read each one's logs as it ends."""

import os
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from accuracy.errors import StoppedError, UsageError
from accuracy.judge.logs import RunLogs
from accuracy.launch.collect import options_of
from accuracy.launch.folder import git_commit
from accuracy.launch.machine import allocated_gpus, gpus_needed, is_gpu, jobs_that_fit, visible_gpus
from accuracy.launch.process import BUILD_VARIABLES, Job, Launch, Process
from accuracy.launch.schedule import Ended, run_jobs, stop_signals
from accuracy.launch.status import Status
from accuracy.parsing.log import last_step
from accuracy.redaction import REDACTED
from accuracy.report.progress import FEW_JOBS, Display, progress
from accuracy.runs.read import read_growing_run, read_run
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Suite
from accuracy.suite.run import Run

ALL_GPUS = ["all"]


@dataclass(frozen=True)
class LaunchOptions:
    """How the user wants the runs launched. The suite decides whatever is None."""

    python: str | None = None
    trainer_flags: Sequence[str] = ()
    gpus: Sequence[str] | None = None
    jobs: int | None = None
    timeout: float | None = None
    stall_timeout: float | None = None
    # Changes to the variables that the runs inherit. None takes a variable away.
    env: Mapping[str, str | None] = field(default_factory=dict)

    def as_recorded(self, run: Run, status: Status) -> "LaunchOptions":
        """Return the options that launch a run as its status.json says. What is redacted there stays as it is here."""
        has_secrets = any(REDACTED in flag for flag in status.trainer_flags)
        names = [name for name in {*os.environ, *status.environment} if name.startswith(BUILD_VARIABLES)]
        recorded = {name: status.environment.get(name) for name in sorted(names)}
        return replace(
            self,
            python=status.python,
            trainer_flags=self.trainer_flags if has_secrets else status.trainer_flags,
            gpus=self.gpus or recorded_gpus(run, status),
            env={name: value for name, value in recorded.items() if REDACTED not in (value or "")},
        )


class TooFewGpusError(UsageError):
    def __init__(self, problem: str, too_wide: Sequence[str]) -> None:
        super().__init__(f"{problem} Name their ids, as in --gpus 0,1, or choose other runs with --task.")
        self.problem, self.too_wide = problem, too_wide


def recorded_gpus(run: Run, status: Status) -> Sequence[str] | None:
    """Return the `--gpus` that puts a run on the device that it had. One that declares its device needs none."""
    if run.spec.device or not is_gpu(status.device):
        return None
    return status.gpus or ALL_GPUS


def plan_launch(suite: Suite, runs: Sequence[Run], options: LaunchOptions) -> Launch:
    """Decide what the options leave open, and refuse here whatever would make a launch pointless."""
    python = options.python and shutil.which(options.python)
    if options.python and not python:
        raise UsageError(f"--python {options.python} is not an executable. Give the path of a Python interpreter.")
    for run in runs:
        options_of(run)
        if not run.cwd.is_dir():
            raise UsageError(
                f"{run.name} runs in {run.cwd}, which is not a folder. Make it, or change the run's `cwd`."
            )
    device = _device_flag(options.trainer_flags) or ("gpu" if options.gpus else None)
    gpus = _choose_gpus(runs, options.gpus, device)
    # GPUs that are named are meant to be filled.
    jobs = options.jobs or (len(gpus) if options.gpus else suite.spec.jobs)
    return Launch(
        # The path is not resolved, because following the link would leave the interpreter's virtual environment.
        python=python and os.path.abspath(python),  # noqa: PTH100
        timeout=options.timeout,
        stall_timeout=options.stall_timeout,
        trainer_flags=options.trainer_flags,
        env=options.env,
        commit=git_commit(Path.cwd() if is_in_installed_package(suite.path) else suite.path.parent),
        device=device,
        gpus=gpus,
        jobs=jobs_that_fit(runs) if jobs == "auto" else max(1, jobs),
    )


def execute(
    jobs: Sequence[Job],
    launch: Launch,
    on_end: Callable[[RunLogs], None] | None = None,
    has_failed: Callable[[RunLogs], bool] | None = None,
) -> tuple[list[RunLogs], int | None]:
    """Return the logs of the jobs in their order, and the signal that stopped them, if one did.

    `on_end` is told of each job as it ends. `has_failed` is asked while a job runs, and stops it by saying yes.
    """
    ended: dict[Job, RunLogs] = {}
    with stop_signals() as signals, progress(len(jobs)) as display, closing(run_jobs(jobs, launch, signals)) as events:
        watcher = _Watcher(jobs, display, has_failed)
        for event in events:
            if not isinstance(event, Ended):
                watcher.look_at(event)
                continue
            # A script on several nodes may have left their statuses beside ours.
            logs = read_run(event.job.run, [event.job.folder], None if event.status.ended_well else event.status)
            ended[event.job] = logs
            watcher.show_end(event.job, logs)
            if on_end:
                on_end(logs)
    return [ended[job] for job in jobs], signals[0] if signals else None


def execute_all(jobs: Sequence[Job], launch: Launch) -> list[RunLogs]:
    """For a caller that has nothing to report if a signal stops the jobs."""
    logs, stopped_by = execute(jobs, launch)
    if stopped_by:
        raise StoppedError(stopped_by)
    return logs


class _Watcher:
    """Reads the logs of running jobs, to show how far each is and to stop one that has failed."""

    def __init__(self, jobs: Sequence[Job], display: Display, has_failed: Callable[[RunLogs], bool] | None) -> None:
        self._labels = {job: f"[{number}/{len(jobs)}] {job.label}" for number, job in enumerate(jobs, 1)}
        self._display, self._has_failed = display, has_failed
        self._bytes_seen: dict[Job, int] = {}
        self._rests_until: dict[Job, float] = {}

    def look_at(self, process: Process) -> None:
        job, began = process.job, time.monotonic()
        if self._bytes_seen.get(job) == process.written or began < self._rests_until.get(job, 0):
            return
        self._bytes_seen[job] = process.written
        paths = [path for path, _ in process.logs().values()] if process.written else []
        self._show(job, last_step(paths[-1], options_of(job.run)) if paths and len(self._labels) <= FEW_JOBS else None)
        if paths and self._has_failed and self._has_failed(read_growing_run(process)):
            process.stop("failed_fast")
        # Reading takes its time from the training, so it gets a third at most.
        self._rests_until[job] = time.monotonic() + 2 * (time.monotonic() - began)

    def show_end(self, job: Job, logs: RunLogs) -> None:
        if job in self._bytes_seen:
            reached = [int(log.rows["step"].max()) for log in logs.ranks.values() if len(log.rows)]
            self._show(job, max(reached, default=None))
        self._display.remove(self._labels[job])

    def _show(self, job: Job, step: int | None) -> None:
        self._display.show(self._labels[job], step, job.run.steps[-1] if job.run.steps else 0)


def _device_flag(flags: Sequence[str]) -> str | None:
    words = [word for flag in flags for word in flag.split("=", 1)]
    named = [value for name, value in pairwise(words) if name == "--device"]
    return named[-1] if named and named[-1] in ("cpu", "gpu", "xpu") else None


def _choose_gpus(runs: Sequence[Run], asked: Sequence[str] | None, device: str | None) -> Sequence[str]:
    widest = max(runs, key=lambda run: gpus_needed(run, device))
    if not (needed := gpus_needed(widest, device)):
        return []
    named = None if asked == ALL_GPUS else asked
    gpus = named or visible_gpus()
    if len(gpus) < needed:
        have = f"--gpus names {len(gpus)}" if named else f"this machine shows {len(gpus) or 'none'}"
        too_wide = [run.name for run in runs if gpus_needed(run, device) > len(gpus)]
        raise TooFewGpusError(f"{widest.name} needs {needed} GPU{'s' if needed > 1 else ''}, and {have}.", too_wide)
    allocated = allocated_gpus()
    if allocated is not None and (outside := [gpu for gpu in gpus if gpu not in allocated]):
        given = ", ".join(allocated) or "none"
        raise UsageError(
            f"--gpus names {', '.join(outside)}, but CUDA_VISIBLE_DEVICES gives this job {given}, "
            "and the others may be someone else's. Name those, or say --gpus all."
        )
    return gpus
