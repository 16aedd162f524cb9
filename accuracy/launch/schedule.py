"""Launch runs side by side, as far as the cores and GPUs go. One run's end never stops another."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import current_thread, main_thread
from typing import Protocol

from accuracy.errors import AccuracyError
from accuracy.launch.machine import gpus_needed
from accuracy.launch.process import Job, Launch, Process
from accuracy.launch.status import Status, write_status

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Capacity:
    jobs: int
    gpus: Sequence[str] = ()


class Watcher(Protocol):
    def watch(self, process: Process) -> None:
        """Called many times a second for each running job, which it may stop."""

    def ended(self, job: Job, status: Status) -> None:
        """Called once for every job, started or not."""


def run_jobs(jobs: Sequence[Job], launch: Launch, capacity: Capacity, watcher: Watcher) -> int | None:
    """Return the signal that stopped us, if one did."""
    waiting, running = list(jobs), list[Process]()
    with _stop_signals() as received:
        try:
            while running or (waiting and not received):
                while not received and (chosen := _next(waiting, running, launch, capacity)):
                    waiting.remove(chosen[0])
                    running += _start(*chosen, launch, watcher)
                time.sleep(POLL_SECONDS)
                for process in list(running):
                    if received:
                        process.stop("interrupted")
                    ended = process.has_ended()
                    watcher.watch(process)
                    if ended:
                        running.remove(process)
                        watcher.ended(process.job, process.finish())
        finally:
            for process in running:
                process.finish()
        for job in waiting:
            _never_ran(job, Status(state="interrupted"), watcher)
    return next(iter(received), None)


def _next(
    waiting: Sequence[Job], running: Sequence[Process], launch: Launch, capacity: Capacity
) -> tuple[Job, list[str]] | None:
    """Take the first job that fits. None overtakes one that must run alone, since it may prepare for them."""
    if len(running) >= capacity.jobs or any(process.job.run.spec.alone for process in running):
        return None
    free = [gpu for gpu in capacity.gpus if all(gpu not in process.gpus for process in running)]
    for job in waiting:
        if job.run.spec.alone and running:
            return None
        # Runs with the same globs would write to the same files.
        clashes = job.run.globs and any(process.job.run.globs == job.run.globs for process in running)
        if (needed := gpus_needed(job.run, launch.device)) <= len(free) and not clashes:
            return job, free[:needed]
    return None


def _start(job: Job, gpus: Sequence[str], launch: Launch, watcher: Watcher) -> list[Process]:
    try:
        return [Process(job, launch, gpus)]
    except (OSError, AccuracyError) as error:
        _never_ran(job, Status(state="not_started", commit=launch.commit, problem=str(error)), watcher)
        return []


def _never_ran(job: Job, status: Status, watcher: Watcher) -> None:
    with suppress(AccuracyError):
        write_status(job.folder, status)
    watcher.ended(job, status)


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Collect the signals that ask us to stop, so that the workers are ended and the reports written."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM] if current_thread() is main_thread() else []
    if numbers and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Ignored under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
