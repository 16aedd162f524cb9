"""Notice a run that wrote a fresh log, and filled it with the numbers of an earlier launch.

A trainer that resumes from its finished output folder trains no step and saves its history again. A script may copy
last night's log into place after its trainer was killed. Neither shows in the new file, since a deterministic trainer
writes the same numbers too. What differs is that such a run first reads the old file. Linux tells us that through
inotify; on other systems nothing is noticed.
"""

import ctypes
import os
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from accuracy.errors import LogError
from accuracy.launch.collect import log_like_files, matching_files, options_of
from accuracy.launch.folder import MARKER
from accuracy.launch.status import STATUS_FILE, read_status
from accuracy.parsing.log import read_log
from accuracy.suite.run import Run

# The newest files are watched. Their content is kept in memory, since the run may overwrite them.
WATCHED_FILES, LARGEST_FILE = 32, 16 * 2**20
# A watch reports only what happens to its file first: a read, or a write.
IN_ACCESS, IN_MODIFY, IN_ONESHOT = 0x1, 0x2, 0x80000000
EVENT = struct.Struct("iIII")


class OldNumbers:
    def __init__(self, run: Run, folder: Path) -> None:
        """Make it just before the run is launched into this folder. It changes none of the user's files."""
        self._run, self._folder = run, folder
        self._watched: dict[int, tuple[Path, bytes]] = {}
        self._read_first: list[tuple[Path, bytes]] = []
        self._events = None
        paths = _old_logs(run, folder) if sys.platform == "linux" else []
        libc = ctypes.CDLL(None) if paths else None
        if libc and (descriptor := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) >= 0:
            self._events = os.fdopen(descriptor, "rb", buffering=0)
            for path in paths:
                with suppress(OSError):
                    content = path.read_bytes()
                    watch = libc.inotify_add_watch(descriptor, os.fsencode(path), IN_ACCESS | IN_MODIFY | IN_ONESHOT)
                    self._watched[watch] = path, content

    def stop_watching(self) -> None:
        if self._events:
            with self._events:
                events = EVENT.iter_unpack(self._events.read(2**16) or b"")
            self._read_first = [self._watched[watch] for watch, mask, _, _ in events if mask & IN_ACCESS]

    def copied_from(self) -> list[str]:
        """Once the run's logs are in its folder: name the old files that it read, and whose losses it logged."""
        if not self._read_first:
            return []
        logged = [losses for path in self._folder.glob("workerlog.*") if len(losses := self._losses(path)) > 1]
        copied = []
        with tempfile.TemporaryDirectory() as scratch:
            for path, content in self._read_first:
                as_it_was = Path(scratch, path.name)
                as_it_was.write_bytes(content)
                old = self._losses(as_it_was)
                if any(np.array_equal(old, losses, equal_nan=True) for losses in logged):
                    copied.append(os.path.relpath(path))
        return copied

    def _losses(self, path: Path) -> list[float]:
        try:
            return list(read_log(path, options_of(self._run)).rows["loss"])
        except LogError:
            return []


def _old_logs(run: Run, folder: Path) -> list[Path]:
    """Return the files that may hold an earlier launch's numbers, the newest first.

    These are the run's own logs, their namesakes in the folders below them, as in `checkpoint-20/trainer_state.json`,
    and whatever looks like a log and was written while an earlier launch ran. A file that the user put there is none
    of these, so a run may print a saved log on purpose.
    """
    check_folder = next((parent for parent in folder.resolve().parents if (parent / MARKER).exists()), None)
    launches = list(_earlier_launches(check_folder, folder.name)) if check_folder else []
    own = [path.resolve() for path in matching_files(run.globs, run.cwd)]
    times = {}
    for path in {
        *own,
        *(path.resolve() for path in log_like_files([run.cwd.resolve(), *{path.parent for path in own}])),
    }:
        with suppress(OSError):
            stat = path.stat()
            is_namesake = any(path.name == log.name and path.is_relative_to(log.parent) for log in own)
            is_from_a_launch = any(start <= stat.st_mtime < end for start, end in launches)
            if (is_namesake or is_from_a_launch) and 0 < stat.st_size <= LARGEST_FILE:
                times[path] = stat.st_mtime
    return sorted(times, key=lambda path: (path not in own, -times[path]))[:WATCHED_FILES]


def _earlier_launches(check_folder: Path, run_folder: str) -> Iterator[tuple[float, float]]:
    """Yield when each launch began and ended: those of this run in the log root, and all of this check."""
    for folder in [*check_folder.iterdir(), *(other / run_folder for other in check_folder.parent.iterdir())]:
        status = read_status([folder]) if folder.is_dir() else None
        if status and status.started and status.state != "running":
            yield status.started, (folder / STATUS_FILE).stat().st_mtime
