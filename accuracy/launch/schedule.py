"""Launch runs side by side, as far as the cores and GPUs go. One run's end never stops another."""

import signal
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from threading import current_thread, main_thread

from accuracy.errors import AccuracyError
from accuracy.launch.collect import may_share_files
from accuracy.launch.machine import gpus_needed
from accuracy.launch.process import Job, Launch, Process
from accuracy.launch.server import fork_servers
from accuracy.launch.status import Status, write_status

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Ended:
    job: Job
    status: Status


def run_jobs(jobs: Sequence[Job], launch: Launch, signals: Sequence[int]) -> Generator[Process | Ended, None, None]:
    """Yield each running process many times a second, and every job once when it has ended or will never start.

    Once `signals` holds one, the runs are stopped. They are also stopped when the caller closes the iterator.
    """
    waiting, running = list(jobs), list[Process]()
    servers = ExitStack()
    try:
        server_variables = servers.enter_context(fork_servers(jobs, launch))
        while running or (waiting and not signals):
            while not signals and (chosen := _next(waiting, running, launch)):
                job, gpus = chosen
                waiting.remove(job)
                try:
                    running.append(Process(job, launch, gpus, server_variables.get(job, {})))
                except (OSError, AccuracyError) as error:
                    yield _never_ran(job, Status(state="not_started", commit=launch.commit, problem=str(error)))
            time.sleep(POLL_SECONDS)
            for process in list(running):
                if signals:
                    process.stop("interrupted")
                has_ended = process.has_ended()
                yield process
                if has_ended:
                    running.remove(process)
                    yield Ended(process.job, process.finish())
    finally:
        for process in running:
            process.finish()
        servers.close()
    for job in waiting:
        yield _never_ran(job, Status(state="interrupted"))


@contextmanager
def stop_signals() -> Iterator[list[int]]:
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


def _next(waiting: Sequence[Job], running: Sequence[Process], launch: Launch) -> tuple[Job, list[str]] | None:
    """Take the first job that fits. None overtakes one that must run alone, since it may prepare for them."""
    if len(running) >= launch.jobs or any(process.job.run.spec.alone for process in running):
        return None
    free = [gpu for gpu in launch.gpus if all(gpu not in process.gpus for process in running)]
    for job in waiting:
        if job.run.spec.alone and running:
            return None
        # Side by side, one run could pass on the log that another wrote.
        clashes = any(may_share_files(job.run, process.job.run) for process in running)
        if (needed := gpus_needed(job.run, launch.device)) <= len(free) and not clashes:
            return job, free[:needed]
    return None


def _never_ran(job: Job, status: Status) -> Ended:
    with suppress(AccuracyError):
        write_status(job.folder, status)
    return Ended(job, status)
