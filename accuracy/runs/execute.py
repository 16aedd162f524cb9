"""Launch jobs as a request asks, show their progress, and yield each one's logs as it ends."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from accuracy.errors import StoppedError, UsageError
from accuracy.judge.ending import RunLogs
from accuracy.launch.folder import git_commit
from accuracy.launch.machine import allocated_gpus, gpus_needed, jobs_that_fit, visible_gpus
from accuracy.launch.process import Job, Launch, Process
from accuracy.launch.schedule import Ended, run_jobs, stop_signals
from accuracy.parsing.log import last_step
from accuracy.redaction import redact_arguments
from accuracy.report.progress import Display, progress
from accuracy.runs.read import options_of, read_growing_run, read_run
from accuracy.runs.select import ALL_GPUS, Request
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Run, Suite


@dataclass(frozen=True)
class News:
    """What a job has logged."""

    job: Job
    logs: RunLogs
    # None once the job has ended.
    running: Process | None = None


@dataclass(frozen=True)
class Execution:
    news: Iterator[News]
    _signals: Sequence[int]

    @property
    def stopped_by(self) -> int | None:
        return self._signals[0] if self._signals else None


def plan_launch(suite: Suite, runs: Sequence[Run], request: Request) -> Launch:
    """Refuse here whatever would make a launch pointless."""
    python = request.python and shutil.which(request.python)
    if request.python and not python:
        raise UsageError(f"--python {request.python} is not an executable. Give the path of a Python interpreter.")
    for run in runs:
        options_of(run)
        if not run.cwd.is_dir():
            raise UsageError(
                f"{run.name} runs in {run.cwd}, which is not a folder. Make it, or change the run's `cwd`."
            )
    # Not resolved: following the link would leave the interpreter's virtual environment.
    python = python and os.path.abspath(python)  # noqa: PTH100
    commit = git_commit(Path.cwd() if is_in_installed_package(suite.path) else suite.path.parent)
    device = _device_flag(request.trainer_flags) or ("gpu" if request.gpus else None)
    gpus = _gpus(suite, runs, request, device)
    # GPUs that are named are meant to be filled.
    jobs = request.jobs or (len(gpus) if request.gpus else suite.spec.jobs)
    at_once = jobs_that_fit(runs) if jobs == "auto" else max(1, jobs)
    return Launch(python, request.timeout, request.stall_timeout, request.trainer_flags, commit, device, gpus, at_once)


@contextmanager
def execute(jobs: Sequence[Job], launch: Launch, while_running: bool = False) -> Iterator[Execution]:
    """Every job comes once in the news when it has ended, and before that too if `while_running` is set.

    Leaving the block stops whatever still runs.
    """
    with stop_signals() as signals, progress() as display, closing(run_jobs(jobs, launch, signals)) as events:
        yield Execution(_news(events, jobs, display, while_running), signals)


def execute_all(jobs: Sequence[Job], launch: Launch) -> list[RunLogs]:
    """Return the logs of the jobs in their order, unless a signal stops them."""
    with execute(jobs, launch) as execution:
        logs = {news.job: news.logs for news in execution.news}
    if execution.stopped_by:
        raise StoppedError(execution.stopped_by)
    return [logs[job] for job in jobs]


def _news(
    events: Iterator[Process | Ended], jobs: Sequence[Job], display: Display, while_running: bool
) -> Iterator[News]:
    labels = {job: f"[{number}/{len(jobs)}] {job.label}" for number, job in enumerate(jobs, 1)}
    bytes_seen, rests_until = dict[Job, int](), dict[Job, float]()
    for event in events:
        job, began = event.job, time.monotonic()
        final_step = job.run.steps[-1] if job.run.steps else 0
        if isinstance(event, Ended):
            # A script on several nodes may have left their statuses beside ours.
            logs = read_run(job.run, [job.folder], None if event.status.ended_well else event.status)
            if job in bytes_seen:
                reached = [int(log.rows["step"].max()) for log in logs.ranks.values() if len(log.rows)]
                display.show(labels[job], max(reached, default=None), final_step)
            display.remove(labels[job])
            yield News(job, logs)
        elif bytes_seen.get(job) != event.written and began >= rests_until.get(job, 0):
            bytes_seen[job] = event.written
            paths = [path for path, _ in event.logs().values()] if event.written else []
            display.show(labels[job], last_step(paths[-1], options_of(job.run)) if paths else None, final_step)
            if paths and while_running:
                yield News(job, read_growing_run(event), event)
            # Reading takes its time from the training, so it gets a third at most.
            rests_until[job] = time.monotonic() + 2 * (time.monotonic() - began)


def _device_flag(flags: Sequence[str]) -> str | None:
    words = [word for flag in flags for word in flag.split("=", 1)]
    named = [value for name, value in pairwise(words) if name == "--device"]
    return named[-1] if named and named[-1] in ("cpu", "gpu", "xpu") else None


def _gpus(suite: Suite, runs: Sequence[Run], request: Request, device: str | None) -> Sequence[str]:
    widest = max(runs, key=lambda run: gpus_needed(run, device))
    if not (needed := gpus_needed(widest, device)):
        return []
    named = None if request.gpus == ALL_GPUS else request.gpus
    gpus = named or visible_gpus()
    if len(gpus) < needed:
        have = f"--gpus names {len(gpus)}" if named else f"this machine shows {len(gpus) or 'none'}"
        problem = f"{widest.name} needs {needed} GPU{'s' if needed > 1 else ''}, and {have}."
        too_wide = [run.name for run in runs if gpus_needed(run, device) > len(gpus)]
        if len(too_wide) == len(runs) or not request.words:
            raise UsageError(f"{problem} Name their ids, as in --gpus 0,1, or choose other runs with --task.")
        raise UsageError(f"{problem} Name more, or leave out what does not fit:\n{_skipping(suite, too_wide, request)}")
    allocated = allocated_gpus()
    if allocated is not None and (outside := [gpu for gpu in gpus if gpu not in allocated]):
        given = ", ".join(allocated) or "none"
        raise UsageError(
            f"--gpus names {', '.join(outside)}, but CUDA_VISIBLE_DEVICES gives this job {given}, "
            "and the others may be someone else's. Name those, or say --gpus all."
        )
    return gpus


def _skipping(suite: Suite, runs: Sequence[str], request: Request) -> str:
    """Return the user's command with these runs skipped, by their task's name where that means the same."""
    tasks = [name for name in suite.tasks if set(suite.runs_of_task(name)) <= set(runs)]
    covered = suite.named(tasks)
    skips = [word for name in [*tasks, *(run for run in runs if run not in covered)] for word in ("--skip", name)]
    flags = ["--", *redact_arguments(request.trainer_flags)] if request.trainer_flags else []
    return shlex.join(["python", "-m", "accuracy", *request.words, *skips, *flags])
