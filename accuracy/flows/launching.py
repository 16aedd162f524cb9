"""Launch jobs as a request asks, show their progress, and read each as it ends."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.flows.evidence import growing_evidence, options_of, read_evidence
from accuracy.flows.request import Request
from accuracy.judge.evidence import Examined
from accuracy.judge.examine import examine
from accuracy.launch.folder import git_commit
from accuracy.launch.machine import gpus_needed, jobs_that_fit, visible_gpus
from accuracy.launch.process import Job, Launch, Process
from accuracy.launch.schedule import Capacity, run_jobs
from accuracy.launch.status import Status
from accuracy.parsing.log import last_step
from accuracy.report.progress import Display, progress
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Run, Suite


@dataclass(frozen=True)
class Plan:
    request: Request
    launch: Launch
    capacity: Capacity


@dataclass(frozen=True)
class Hooks:
    # Whether a run that is still going has had a bad step.
    has_failed: Callable[[Examined], bool] | None = None
    ended: Callable[[Examined], None] = lambda _: None


def plan_launch(suite: Suite, runs: Sequence[Run], request: Request) -> Plan:
    """Refuse here whatever would make a launch pointless."""
    python = request.python and shutil.which(request.python)
    if request.python and not python:
        raise UsageError(f"--python {request.python} is not an executable. Give the path of a Python interpreter.")
    for run in runs:
        if not run.cwd.is_dir():
            raise UsageError(
                f"{run.name} runs in {run.cwd}, which is not a folder. Make it, or change the run's `cwd`."
            )
    # Not resolved: following the link would leave the interpreter's virtual environment.
    python = python and os.path.abspath(python)  # noqa: PTH100
    commit = git_commit(Path.cwd() if is_in_installed_package(suite.path) else suite.path.parent)
    device = _device_flag(request.trainer_flags) or ("gpu" if request.gpus else None)
    launch = Launch(python, request.timeout, request.stall_timeout, request.trainer_flags, commit, device)
    gpus = _gpus(runs, request, device)
    # GPUs that are named are meant to be filled.
    jobs = request.jobs or (len(gpus) if request.gpus else suite.jobs)
    return Plan(request, launch, Capacity(jobs_that_fit(runs) if jobs == "auto" else max(1, jobs), gpus))


def launch_jobs(jobs: Sequence[Job], plan: Plan, hooks: Hooks | None = None) -> tuple[list[Examined], int | None]:
    """Return each job's run, and the signal that stopped us."""
    numbered = [replace(job, label=f"[{number}/{len(jobs)}] {job.label}") for number, job in enumerate(jobs, 1)]
    with progress() as display:
        watcher = _Watcher(plan.request, hooks or Hooks(), display)
        stopped_by = run_jobs(numbered, plan.launch, plan.capacity, watcher)
    return [watcher.examined[job] for job in numbered], stopped_by


def _device_flag(flags: Sequence[str]) -> str | None:
    words = [word for flag in flags for word in flag.split("=", 1)]
    named = [value for name, value in pairwise(words) if name == "--device"]
    return named[-1] if named and named[-1] in ("cpu", "gpu", "xpu") else None


def _gpus(runs: Sequence[Run], request: Request, device: str | None) -> Sequence[str]:
    widest = max(runs, key=lambda run: gpus_needed(run, device))
    if not (needed := gpus_needed(widest, device)):
        return []
    if len(gpus := request.gpus or visible_gpus()) < needed:
        have = f"--gpus names {len(gpus)}" if request.gpus else f"this machine shows {len(gpus) or 'none'}"
        raise UsageError(
            f"{widest.name} needs {needed} GPU{'s' * (needed > 1)}, and {have}. "
            "Name their ids, as in --gpus 0,1, or leave the run out with --task."
        )
    return gpus


class _Watcher:
    def __init__(self, request: Request, hooks: Hooks, display: Display) -> None:
        self._request, self._hooks, self._display = request, hooks, display
        self._seen = dict[Job, int]()
        self._rests_until = dict[Job, float]()
        self.examined = dict[Job, Examined]()

    def watch(self, process: Process) -> None:
        job, began = process.job, time.monotonic()
        if self._seen.get(job) == process.written or began < self._rests_until.get(job, 0):
            return
        self._seen[job] = process.written
        logs = [path for path, _ in process.logs().values()] if process.written else []
        self._show(job, last_step(logs[-1], options_of(job.run)) if logs else None)
        if logs and self._hooks.has_failed:
            growing = examine(growing_evidence(process), self._request.platform, self._request.segments)
            if self._hooks.has_failed(growing):
                process.stop("failed_fast")
        # Reading takes its time from the training, so it gets a third at most.
        self._rests_until[job] = time.monotonic() + 2 * (time.monotonic() - began)

    def ended(self, job: Job, status: Status) -> None:
        # A script on several nodes may have left their statuses beside ours.
        evidence = read_evidence(job.run, [job.folder], None if status.ended_well else status)
        examined = self.examined[job] = examine(evidence, self._request.platform, self._request.segments)
        if job in self._seen:
            self._show(job, max((curve.rows.index.max() for curve in examined.curves if len(curve.rows)), default=None))
        self._display.remove(job.label)
        self._hooks.ended(examined)

    def _show(self, job: Job, step: int | None) -> None:
        self._display.show(job.label, step, job.run.steps[-1] if job.run.steps else 0)
