"""One launched run: start it, look at it, stop it. No call waits for it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from accuracy import probe
from accuracy.errors import AccuracyError
from accuracy.launch.collect import Collector, restore_paths
from accuracy.launch.guard import Descendants, guard_command, remove_environment_dumps
from accuracy.launch.old_numbers import OldNumbers
from accuracy.launch.probed import TRAINER_FOLDER, GrowingLogs, has_recorded_all, recorded_size
from accuracy.launch.recording import PROBE_FOLDER
from accuracy.launch.status import OUTPUT_FILE, Layout, State, Status, write_status
from accuracy.launch.trainer import Trainer
from accuracy.parsing.log import Options
from accuracy.redaction import redact_arguments, redact_value
from accuracy.suite.load import BUILT_IN, PACKAGE
from accuracy.suite.run import Run
from accuracy.suite.schema import LOG_DIR

LOOK_SECONDS, LIST_SECONDS = 0.25, 1.5
# Inherited variables that choose the build under test, or its behaviour. A run cannot be reproduced without them.
BUILD_VARIABLES = ("PYTHONPATH", "FLAGS_", "ACCURACY_FAULT", "ACCURACY_STOCK_START")


@dataclass(frozen=True)
class Launch:
    """What all runs of one command share."""

    python: str | None = None
    timeout: float | None = None
    stall_timeout: float | None = None
    trainer_flags: Sequence[str] = ()
    # Changes to the variables that the runs inherit. None takes a variable away.
    env: Mapping[str, str | None] = field(default_factory=dict)
    commit: str | None = None
    # For the runs that declare none.
    device: str | None = None
    # The GPUs that the runs share, and how many runs may go at once.
    gpus: Sequence[str] = ()
    jobs: int = 1


@dataclass(frozen=True, eq=False)
class Job:
    """A run, and where this launch of it goes."""

    run: Run
    folder: Path
    label: str
    flags: Sequence[str] = ()
    # None takes a variable away.
    env: Mapping[str, str | None] = field(default_factory=dict)
    # The probe takes the fingerprints of these steps, and the run is stopped after the last.
    fingerprint_steps: Sequence[int] = ()

    @property
    def logs_through_probe(self) -> bool:
        return self.run.spec.probe and not self.fingerprint_steps

    @property
    def last_step(self) -> int | None:
        """The step after which the trainer is stopped, if it is not left to end by itself."""
        if self.fingerprint_steps:
            return max(self.fingerprint_steps)
        return self.run.steps[-1] if self.run.spec.probe and self.run.spec.stop and self.run.steps else None


class Process:
    def __init__(self, job: Job, launch: Launch, gpus: Sequence[str], server: Mapping[str, str]) -> None:
        """Raises OSError or AccuracyError if the run cannot start."""
        self.job, self.gpus, self._launch = job, gpus, launch
        self._status = _first_status(job, launch)
        write_status(job.folder, self._status)
        self._collector = Collector(job.run, job.folder.parent) if job.run.globs else None
        self._probed = (
            GrowingLogs(job.folder, Options(**job.run.spec.read.model_dump())) if job.logs_through_probe else None
        )
        self._stopped: State | None = None
        self._launched = self._looked = self._listed = self._heard = time.monotonic()
        self._began = None if job.run.spec.queue_timeout else self._launched
        # The size of the logs, which tells a watcher when there is more to read.
        self.written = 0
        command, variables = self._command(), {**environment_of(job, launch, gpus), **server}
        # The built-in workers and the probe say themselves what they train with.
        says_itself = job.run.home == BUILT_IN.parent or job.run.spec.probe
        self.trainer = None if says_itself else Trainer(command, job.run.cwd, variables, self._status.device)
        self._old_numbers = None if says_itself else OldNumbers(job.run, job.folder)
        with (job.folder / ("workerlog.0" if job.run.logs_to_stdout else OUTPUT_FILE)).open("wb") as output:
            # In a session of its own, so that Ctrl-C reaches us alone and we stop the run in order.
            self._guard = subprocess.Popen(
                guard_command(command, job.folder.absolute(), job.run.spec.private_network),
                cwd=job.run.cwd,
                env=variables,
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
        if self._probed:
            self._probed.refresh()
        paths = {rank: self.job.folder / f"workerlog.{rank}" for rank in range(self.job.run.spec.ranks)}
        return {rank: (path, 0) for rank, path in paths.items() if path.exists()}

    def has_ended(self) -> bool:
        if self._guard.poll() is not None:
            return True
        if (now := time.monotonic()) - self._looked > LOOK_SECONDS:
            self._looked = now
            self._look_at_processes(now)
            if state := self._overdue(now):
                self.stop(state)
            elif self.job.last_step and has_recorded_all(self.job.folder):
                self.stop("interrupted")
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
        if self.job.logs_through_probe and self.job.last_step and has_recorded_all(self.job.folder):
            self._stopped, code = None, 0  # All that was asked for is there, however the trainer went on.
        self._descendants.end()  # The guard has done this and the next, unless it was killed itself.
        seconds = round(time.monotonic() - (self._began or self._launched), 2)
        trainer = self.trainer.environment() if self.trainer else {}
        status = self._status.model_copy(
            update={"state": self._stopped or "exited", "exit_code": code, "seconds": seconds, "trainer": trainer}
        )
        try:
            remove_environment_dumps(self.job.folder)
            if self._old_numbers:
                self._old_numbers.stop_watching()  # From here on we read the logs ourselves.
            if self._collector:
                stale, unproved = self._collector.copy_into(self.job.folder)
                status = status.model_copy(update={"stale": stale, "unproved": unproved})
            if self._old_numbers:
                status = status.model_copy(update={"copied_from": self._old_numbers.copied_from()})
            # After a crash, that the probe saw too little is only the aftermath.
            if self._probed and (problem := self._probed.finish()) and status.ended_well:
                status = status.model_copy(update={"problem": problem})
            write_status(self.job.folder, status)
            restore_paths(self.job.folder, self.job.run.true_paths)
        except (OSError, AccuracyError) as error:
            return status.model_copy(update={"problem": f"its logs could not be saved: {error}"})
        return status

    def _look_at_processes(self, now: float) -> None:
        """This reads every process of the machine, so it is done often only while a trainer must be identified."""
        if self.trainer:
            self.trainer.watch(self._descendants.look())
        elif now - self._listed > LIST_SECONDS:
            self._listed = now
            self._descendants.look()

    def _overdue(self, now: float) -> State | None:
        spec = self.job.run.spec
        if (written := self._bytes_written()) != self.written:
            self.written, self._heard = written, now
            self._began = self._began or now
        if self._began is None:
            return "queued" if now - self._launched > (spec.queue_timeout or 0) else None
        if now - self._began > (self._launch.timeout or spec.timeout):
            return "timeout"
        return "stalled" if now - self._heard > (self._launch.stall_timeout or spec.stall_timeout) else None

    def _bytes_written(self) -> int:
        """Until the workers write, what the launcher prints shows life. In a queue it does not: that is waiting."""
        try:
            if self.job.run.spec.probe:
                # A trainer that evaluates takes no step, and may show life by printing.
                by_workers = recorded_size(self.job.folder)
                by_workers += (self.job.folder / OUTPUT_FILE).stat().st_size if by_workers else 0
            else:
                by_workers = sum(path.stat().st_size for path, _ in self.logs().values())
            is_queued = self._began is None
            if by_workers or is_queued:
                return by_workers
            return (self.job.folder / OUTPUT_FILE).stat().st_size
        except OSError:
            return 0

    def _command(self) -> list[str]:
        run = self.job.run
        command = run.command
        if self._launch.python and command[0] in ("python", "python3"):
            command = [self._launch.python, *command[1:]]
        return [*command, *self.job.flags, *self._launch.trainer_flags]


def environment_of(job: Job, launch: Launch, gpus: Sequence[str]) -> dict[str, str]:
    ours = {
        "ACCURACY_PYTHON": launch.python or sys.executable,
        "ACCURACY_LOG_DIR": str(job.folder.absolute()),
        "ACCURACY_PACKAGE": str(PACKAGE),
        "ACCURACY_RANKS": str(job.run.spec.ranks),
        "PWD": str(job.run.cwd),
        "PYTHONUNBUFFERED": "1",  # Or a log in a file would grow only every few kilobytes.
    }
    if device := job.run.spec.device or launch.device:
        ours["ACCURACY_DEVICE"] = device
    if gpus:
        ours["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
        # Our ids are nvidia-smi's, which counts by bus. Inherited ones must keep the order that they came with.
        if "CUDA_VISIBLE_DEVICES" not in os.environ:
            ours["CUDA_DEVICE_ORDER"] = os.environ.get("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    if job.run.spec.probe:
        # The worker logs in the run's own folder are the probe's.
        own_logs = job.folder.absolute() / TRAINER_FOLDER
        ours["ACCURACY_LOG_DIR"] = str(own_logs)
        if job.run.spec.logs == [LOG_DIR]:
            own_logs.mkdir(exist_ok=True)
    merged = {**os.environ, **launch.env, **ours, **job.run.spec.env, **job.env}
    variables = {name: value for name, value in merged.items() if value is not None}
    if job.run.spec.cpu_stand_ins:
        variables = probe.with_stand_ins(variables)
    if job.run.spec.probe or job.fingerprint_steps:
        variables |= probe.environment(job.folder / PROBE_FOLDER, variables, job.fingerprint_steps, job.last_step)
    return variables


def _first_status(job: Job, launch: Launch) -> Status:
    run = job.run
    variables = {**os.environ, **launch.env}
    inherited = {
        name: value
        for name in sorted(variables)
        if name.startswith(BUILD_VARIABLES) and (value := variables[name]) is not None
    }
    return Status(
        state="running",
        started=time.time(),
        run=run.name,
        layout=Layout(
            ranks=run.spec.ranks,
            reports=run.reporters,
            shards=list(run.shards.values()),
            combine=run.spec.combine,
            is_one_stream=run.logs_to_stdout,
        ),
        commit=launch.commit,
        python=launch.python,
        gpus=list(launch.gpus),
        environment={name: redact_value(name, value) for name, value in inherited.items()},
        trainer_flags=redact_arguments([*job.flags, *launch.trainer_flags]),
        device=run.spec.device or launch.device,
    )
