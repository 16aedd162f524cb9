"""The process between the checker and a script, which leaves nothing behind.

It runs the script until that ends or its own standard input closes. The checker holds the other end
of that pipe, so the workers end even when the checker is killed outright.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

import psutil

from accuracy.launch.mounts import JOIN_VARIABLE, join_mounts
from accuracy.launch.network import enter_private_network, reason_for_host_network

PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.05
NOT_FOUND = 127  # As in a shell.
# Where Paddle's launcher dumps the environment, when a script points it at the log folder.
ENVIRONMENT_DUMPS = ("envlog.*", "backup_env.*.json", "*.log")

GRACE_SECONDS = 3.0


def guard_command(command: Sequence[str], folder: Path, private_network: bool) -> list[str]:
    # Not `-m`, which would prefer any accuracy.py in the working folder.
    start = f"import sys; sys.path[0] = sys.argv.pop(1); from {__name__} import main; main(*sys.argv[1:])"
    network = "private" if private_network else "shared"
    return [sys.executable, "-c", start, str(Path(__file__).parents[2]), str(folder), network, *command]


def main(folder: str, network: str, *command: str) -> None:
    if holder := os.environ.pop(JOIN_VARIABLE, ""):
        join_mounts(holder)
    if network == "private" and ((reason := reason_for_host_network()) or not enter_private_network()):
        reason = reason or "This system allows no private network namespace"
        print(f"{reason}; the run uses the host's loopback.", flush=True)
    # Orphans become our children. Where they cannot, they must be seen before they are orphaned.
    adopts = sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    stop_signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_signals.append(number))
    descendants = Descendants()
    try:
        # In a process group of its own, so that a script's `kill 0` ends its helpers and not this guard.
        script = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        print(f"error: cannot start {command[0]}: {error.strerror}. Check the run's command.", flush=True)
        sys.exit(NOT_FOUND)
    while script.poll() is None and not stop_signals and not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
        if not adopts:
            descendants.look()
    code = -signal.SIGTERM if script.returncode is None else script.returncode
    descendants.end()
    remove_environment_dumps(Path(folder))
    sys.exit(code if code >= 0 else 128 - code)


def remove_environment_dumps(folder: Path) -> None:
    for pattern in ENVIRONMENT_DUMPS:
        for path in folder.rglob(pattern):
            if path.is_file() and (path.suffix != ".log" or _starts_with_environment(path)):
                path.unlink()


def _starts_with_environment(path: Path) -> bool:
    """The launcher's `<job>.<pod>.log` can have any name, so it is known by its first line."""
    with path.open("rb") as file:
        return file.read(9) == b"environ({"


class Descendants:
    """Everything that one process started. Paddle's workers each have their own session and group.

    It remembers processes as it sees them, since an orphan can no longer be found from its parent.
    """

    def __init__(self, pid: int | None = None) -> None:
        self._root = psutil.Process(pid)
        self._seen: list[psutil.Process] = []

    def look(self) -> list[psutil.Process]:
        """Return those that are alive. A parent comes before its children, as it does in psutil's list."""
        with suppress(psutil.Error):
            self._seen = self._seen + self._root.children(recursive=True)
        self._seen = [process for process in dict.fromkeys(self._seen) if _alive(process)]
        return self._seen

    def end(self) -> None:
        """Ask each to stop, and kill those that have not after the grace period.

        Parents go first. A shell that outlived its command would start the script's next one.
        """
        started = monotonic()
        asked: set[psutil.Process] = set()
        while (alive := self.look()) and (waited := monotonic() - started) < 3 * GRACE_SECONDS:
            for process in alive:
                with suppress(psutil.Error):
                    if waited > GRACE_SECONDS:
                        process.kill()
                    elif process not in asked:
                        process.terminate()
            asked.update(alive)
            sleep(0.05)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
