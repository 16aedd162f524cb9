"""Launch one run and wait for it."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import current_thread, main_thread

from accuracy.launch.guard import POLL_SECONDS, guard_command, remove_environment_dumps
from accuracy.launch.status import OUTPUT_FILE, State, Status, write_status
from accuracy.launch.tree import Descendants
from accuracy.suite.load import PACKAGE
from accuracy.suite.model import Run


@dataclass(frozen=True)
class Launch:
    """What all runs of one invocation share."""

    python: str | None = None
    timeout: float | None = None
    trainer_flags: Sequence[str] = ()
    commit: str | None = None


def launch_run(run: Run, folder: Path, launch: Launch, keep_going: Callable[[], bool]) -> Status:
    """Run the script into a new folder. `keep_going` is asked several times a second."""
    status = Status(
        state="running", commit=launch.commit, python=launch.python, trainer_flags=list(launch.trainer_flags)
    )
    write_status(folder, status)
    environment = os.environ | {
        "ACCURACY_PYTHON": launch.python or sys.executable,
        "ACCURACY_LOG_DIR": str(folder.absolute()),
        "ACCURACY_PACKAGE": str(PACKAGE),
    }
    command = guard_command(["bash", str(run.script), *launch.trainer_flags], folder, run.spec.private_network)
    started = time.monotonic()
    with (folder / OUTPUT_FILE).open("wb") as output:
        # In a session of its own, so that Ctrl-C reaches us alone and we stop the run in order.
        guard = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        )
    descendants = Descendants(guard.pid)
    try:
        state = _watch(guard, descendants, started + (launch.timeout or run.spec.timeout), keep_going)
    finally:
        guard.communicate()
        # The guard has done both, unless it was killed itself.
        descendants.end()
        remove_environment_dumps(folder)
    seconds = round(time.monotonic() - started, 2)
    status = status.model_copy(update={"state": state, "exit_code": guard.returncode, "seconds": seconds})
    write_status(folder, status)
    return status


def _watch(
    guard: subprocess.Popen[bytes], descendants: Descendants, deadline: float, keep_going: Callable[[], bool]
) -> State:
    while guard.poll() is None:
        descendants.look()
        if not keep_going():
            return "interrupted"
        if time.monotonic() > deadline:
            return "timeout"
        with suppress(subprocess.TimeoutExpired):
            guard.wait(2 * POLL_SECONDS)
    return "exited"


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
