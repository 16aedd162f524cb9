"""Which log file did the trial run write, and by what glob will the next run's be found?"""

import glob
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from accuracy.errors import LogError
from accuracy.launch.collect import (
    CLOCK_SLACK_SECONDS,
    LOG_NAME,
    RANK_IN_NAME,
    WATCHED_FILES,
    FileState,
    OldFile,
    log_like_files,
    matching_files,
)
from accuracy.parsing.log import Log, Options, read_log
from accuracy.parsing.notices import is_placeholder

FILES_READ, LARGEST_LOG = 200, 64 * 2**20
# What differs from run to run in a name: a date, a time or a random id, and else a counter as in `version_0`.
STAMP = re.compile(r"\d\d[-_:.]\d\d|\d{6}|[0-9a-f]{12}")
LEADING_WORDS = re.compile(r"(?:[A-Za-z]+[-_.])*")


@dataclass(frozen=True)
class WrittenLog:
    glob: str
    # Each file that the glob finds, and where the trial began to write in it.
    starts: dict[Path, int]
    log: Log


class Search:
    """Make it before the launch. It changes none of the user's files."""

    def __init__(self, command: Sequence[str]) -> None:
        self._words = [word.rpartition("=")[2] for word in command]
        self._launched = time.time()
        self._old = {path: OldFile(path, watch=True) for path in self._files()[:WATCHED_FILES]}

    def best_log(self, options: Options) -> WrittenLog | None:
        """Return the file with the most rows. Of equals, take one that names its steps, and then the finest."""
        starts = self._written()
        logs = {path: log for path in islice(starts, FILES_READ) if (log := _training_log(path, options))}
        if not logs:
            return None
        best = max(sorted(logs), key=lambda path: _merit(logs[path]))
        for pattern in self._glob(best), glob.escape(str(best)):
            # Several files are several ranks, which `checkpoint-*/trainer_state.json` are not.
            found = [path for path in map(_relative, matching_files([pattern], Path.cwd())) if path in starts]
            are_events = all(".tfevents." in path.name and path.parent == best.parent for path in found)
            if found == [best] or are_events or all(RANK_IN_NAME.search(str(path)) for path in found):
                return WrittenLog(pattern, {path: starts[path] for path in found}, logs[best])
        return None

    def close(self) -> None:
        for old in self._old.values():
            old.close()

    def _written(self) -> dict[Path, int]:
        starts = {}
        for path in self._files(since=self._launched - CLOCK_SLACK_SECONDS):
            state = self._old[path].state(has_ended=True) if path in self._old else FileState.WRITTEN
            if state is not FileState.UNTOUCHED:
                starts[path] = self._old[path].size if state is FileState.APPENDED else 0
        return starts

    def _files(self, since: float = 0) -> list[Path]:
        """Return the files that may be logs, newest first: here, and in the places that the command names."""
        places = [Path(word) for word in self._words if word and os.path.exists(word)]  # noqa: PTH110 (it never raises)
        places = [place for place in places if not Path.cwd().is_relative_to(place.resolve())]
        times = {}
        for path in map(_relative, [*places, *log_like_files([Path(), *places])]):
            with suppress(OSError):
                status = path.stat()
                is_log = LOG_NAME.fullmatch(path.name) and path.is_file() and os.access(path, os.R_OK)
                if is_log and status.st_mtime >= since and status.st_size <= LARGEST_LOG:
                    times[path] = status.st_mtime
        return sorted(times, key=lambda path: -times[path])

    def _glob(self, path: Path) -> str:
        """A name that the command spells out will be the same next time, unless it is a rank's."""
        spelt = {part for word in self._words for part in Path(word).parts}
        folders = [glob.escape(name) if name in spelt else _any_run(name) for name in path.parent.parts]
        if ".tfevents." in path.name:
            name = "*.tfevents.*"
        elif path.name in spelt:
            name = glob.escape(path.name)
        elif path.suffix[1:].isdigit():
            name = _any_run(path.name)
        else:
            name = _any_run(path.stem) + path.suffix
        return str(Path(*folders, name))


def _any_run(name: str) -> str:
    """`Jan05_02-00-11_host` becomes `*`, `run-20260105` `run-*`, and `version_0` `version_*`."""
    if STAMP.search(name):
        leading = LEADING_WORDS.match(name)
        return f"{leading[0] if leading else ''}*"
    return re.sub(r"\d+", "*", glob.escape(name))


def _relative(path: Path) -> Path:
    """Return the path as a suite in this folder would give it."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its name)
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole


def _training_log(path: Path, options: Options) -> Log | None:
    try:
        log = read_log(path, options)
    except LogError:
        return None
    # A summary such as `train_results.json` has one row, and any column of numbers would do as a file with no header.
    is_guess = log.is_headerless and "loss" not in path.name
    return None if len(log.rows) < 2 or is_guess or is_placeholder(log.rows["loss"]) else log


def _merit(log: Log) -> tuple[int, bool, int]:
    return len(log.rows), not log.is_numbered, log.resolution["loss"].digits
