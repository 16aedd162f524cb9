"""One launched run: start it, look at it, stop it. No call waits for it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.launch.collect import Collector
from accuracy.launch.guard import guard_command, remove_environment_dumps
from accuracy.launch.status import OUTPUT_FILE, State, Status, write_status
from accuracy.launch.tree import Descendants
from accuracy.suite.load import PACKAGE
from accuracy.suite.model import Run

LOOK_SECONDS = 0.25


@dataclass(frozen=True)
class Launch:
    """What all runs of one invocation share."""

    python: str | None = None
    timeout: float | None = None
    stall_timeout: float | None = None
    trainer_flags: Sequence[str] = ()
    commit: str | None = None
    # For the runs that declare none.
    device: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """A run, and where this launch of it goes."""

    run: Run
    folder: Path
    label: str
    flags: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)


class Process:
    def __init__(self, job: Job, launch: Launch, gpus: Sequence[str]) -> None:
        """Raises OSError or AccuracyError if the run cannot start."""
        self.job, self.gpus, self._launch = job, gpus, launch
        self._status = Status(
            state="running",
            commit=launch.commit,
            python=launch.python,
            trainer_flags=[*job.flags, *launch.trainer_flags],
            device=job.run.spec.device or launch.device,
        )
        write_status(job.folder, self._status)
        self._collector = Collector(job.run, job.folder.parent) if job.run.globs else None
        self._stopped: State | None = None
        self._launched = self._looked = self._heard = time.monotonic()
        self._began = None if job.run.spec.queue_timeout else self._launched
        # The size of the logs, which tells a watcher when there is more to read.
        self.written = 0
        with (job.folder / ("workerlog.0" if job.run.logs_to_stdout else OUTPUT_FILE)).open("wb") as output:
            # In a session of its own, so that Ctrl-C reaches us alone and we stop the run in order.
            self._guard = subprocess.Popen(
                guard_command(self._command(), job.folder.absolute(), job.run.spec.private_network),
                cwd=job.run.cwd,
                env=self._environment(),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._descendants = Descendants(self._guard.pid)

    def logs(self) -> dict[int, tuple[Path, int]]:
        """Return each rank's growing log, with the offset at which this launch began."""
        if self._collector:
            return {rank: (path, self._collector.start_of(path)) for rank, path in self._collector.fresh().items()}
        paths = {rank: self.job.folder / f"workerlog.{rank}" for rank in range(self.job.run.spec.ranks)}
        return {rank: (path, 0) for rank, path in paths.items() if path.exists()}

    def has_ended(self) -> bool:
        if self._guard.poll() is not None:
            return True
        if (now := time.monotonic()) - self._looked > LOOK_SECONDS:
            self._looked = now
            self._descendants.look()
            if state := self._overdue(now):
                self.stop(state)
        return False

    def stop(self, state: State) -> None:
        """The guard ends everything when its input closes."""
        if self._guard.poll() is None:
            self._stopped = self._stopped or state
        if self._guard.stdin:
            self._guard.stdin.close()

    def finish(self) -> Status:
        """Stop the run if it has not ended, and record it."""
        self.stop("interrupted")
        code = self._guard.wait()
        self._descendants.end()  # The guard has done this and the next, unless it was killed itself.
        seconds = round(time.monotonic() - (self._began or self._launched), 2)
        status = self._status.model_copy(
            update={"state": self._stopped or "exited", "exit_code": code, "seconds": seconds}
        )
        try:
            remove_environment_dumps(self.job.folder)
            if self._collector:
                self._collector.copy_into(self.job.folder)
                status = status.model_copy(update={"stale": self._collector.stale()})
            write_status(self.job.folder, status)
        except (OSError, AccuracyError) as error:
            return status.model_copy(update={"problem": f"its logs could not be saved: {error}"})
        return status

    def _overdue(self, now: float) -> State | None:
        spec, written = self.job.run.spec, 0
        with suppress(OSError):
            written = sum(path.stat().st_size for path, _ in self.logs().values())
            # What a launcher prints shows life only until the workers speak for themselves.
            written = written or (0 if self._began is None else (self.job.folder / OUTPUT_FILE).stat().st_size)
        if written != self.written:
            self.written, self._heard, self._began = written, now, self._began or now
        if self._began is None:
            return "queued" if now - self._launched > (spec.queue_timeout or 0) else None
        if now - self._began > (self._launch.timeout or spec.timeout):
            return "timeout"
        return "stalled" if now - self._heard > (self._launch.stall_timeout or spec.stall_timeout) else None

    def _command(self) -> list[str]:
        run = self.job.run
        command = run.spec.command or ["bash", str(run.home / str(run.spec.script))]
        if self._launch.python and command[0] in ("python", "python3"):
            command = [self._launch.python, *command[1:]]
        return [*command, *self._status.trainer_flags]

    def _environment(self) -> dict[str, str]:
        ours = {
            "ACCURACY_PYTHON": self._launch.python or sys.executable,
            "ACCURACY_LOG_DIR": str(self.job.folder.absolute()),
            "ACCURACY_PACKAGE": str(PACKAGE),
            "PWD": str(self.job.run.cwd),
            "PYTHONUNBUFFERED": "1",  # Or a log in a file would grow only every few kilobytes.
        }
        ours |= {"ACCURACY_DEVICE": self._status.device} if self._status.device else {}
        ours |= {"CUDA_VISIBLE_DEVICES": ",".join(self.gpus)} if self.gpus else {}
        return {**os.environ, **ours, **self.job.run.spec.env, **self.job.env}
