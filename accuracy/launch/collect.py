"""The logs of a run that writes them where it likes. Nothing from before the launch is taken.

Size, time and content cannot tell what a run did to an old log. A deterministic trainer writes the old bytes again,
which looks like `touch`; and if it writes one line more, that looks like an append. What differs is that a rewrite
first empties the file. Linux shows this without any change to the file: when a file is emptied, it drops the private
copies of its mapped pages. So we map the first page, mark our copy, and look afterwards whether the mark is still
there.
"""

import glob
import hashlib
import heapq
import mmap
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from pathlib import Path

import psutil

from accuracy.files import natural_order
from accuracy.launch.folder import MARKER
from accuracy.parsing.log import Options
from accuracy.suite.run import Run

# File systems round a modification time down, some to two seconds.
CLOCK_SLACK_SECONDS = 2
# Each takes a file descriptor while the run lasts.
WATCHED_FILES = 128
RANK_IN_NAME = re.compile(r"(?:rank|workerlog)[._-]?(\d{1,5})(?!\d)", re.IGNORECASE)
# The last is MLflow's file of the loss, which has no suffix.
LOG_NAME = re.compile(r".*\.(?:csv|tsv|jsonl?|ndjson|log|txt|out)|.*\.tfevents\..*|workerlog\.\d+|\w*loss")
NEVER_LOGS = ("node_modules", "site-packages", "__pycache__")
# A project may hold a data set, so a search for logs is bounded. The folders that changed last come first.
FOLDERS, ENTRIES_A_FOLDER = 2000, 1000
WILDCARD = re.compile(r"[*?]|\[[^]]*\]")

TAIL_BYTES = 2**20
# On any other, a writer may be on another machine, and an open file may keep the run from removing its folder.
LOCAL_FILE_SYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "tmpfs", "overlay")


def options_of(run: Run) -> Options:
    return Options() if run.spec.probe else Options(**run.spec.read.model_dump())


def matching_files(globs: Sequence[str], start: Path) -> list[Path]:
    """In the order of the globs, and of the numbers in the names."""
    found = [
        path
        for pattern in globs
        for path in sorted(map(start.joinpath, glob.glob(pattern, root_dir=start, recursive=True)), key=natural_order)  # noqa: PTH207
    ]
    return list({path.resolve(): path for path in found if path.is_file()}.values())


def log_like_files(roots: Sequence[Path]) -> Iterator[Path]:
    """Yield the files below some folders whose names could be those of logs, but none from a folder of ours."""
    waiting = [(-float("inf"), root) for root in sorted(roots) if root.is_dir()]
    for _ in range(FOLDERS):
        if not waiting:
            return
        _, folder = heapq.heappop(waiting)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in islice(entries, ENTRIES_A_FOLDER):
                if entry.name.startswith(".") or entry.name in NEVER_LOGS:
                    continue
                if entry.is_dir(follow_symlinks=False) and not Path(entry.path, MARKER).exists():
                    heapq.heappush(waiting, (-entry.stat().st_mtime, folder / entry.name))
                elif LOG_NAME.fullmatch(entry.name):
                    yield folder / entry.name


def by_rank(run: Run, files: Sequence[Path]) -> dict[int, Path]:
    """A file that is named for a rank is that rank's, and stands in for no other. The rest go by their order."""
    if are_one_event_log(run, files):
        return {run.reporters[0]: files[0]}
    named = [int(found[1]) for path in files if (found := RANK_IN_NAME.search(path.name))]
    # One stream of all ranks may well be called `lora_rank8.log`.
    is_one_stream = len(files) == 1 and any(rank >= run.spec.ranks for rank in named)
    if run.spec.ranks > 1 and len(set(named)) == len(files) and not is_one_stream:
        return dict(zip(named, files, strict=True))
    return dict(zip(run.reporters, files, strict=True) if len(files) == len(run.reporters) else enumerate(files))


def are_one_event_log(run: Run, files: Sequence[Path]) -> bool:
    """Each TensorBoard writer of a process starts a file of its own. Those of one folder are one log."""
    in_one_folder = len(files) > 1 and len({path.parent for path in files}) == 1
    return in_one_folder and len(run.reporters) == 1 and all(".tfevents." in path.name for path in files)


def copy_logs(run: Run, starts: Mapping[Path, int], folder: Path) -> None:
    """Copy each of these files, from its offset on, to its rank's `workerlog.N`."""
    files = list(starts)
    for rank, first in by_rank(run, files).items():
        with (folder / f"workerlog.{rank}").open("wb") as copy:
            for path in files if are_one_event_log(run, files) else [first]:
                with path.open("rb") as source:
                    source.seek(starts[path])
                    shutil.copyfileobj(source, copy)


def restore_paths(folder: Path, true_paths: Mapping[str, str]) -> None:
    """Make a run's logs name the working tree, and not the temporary copy in which it trained."""
    for path in filter(Path.is_file, folder.iterdir() if true_paths else []):
        text = original = path.read_bytes()
        for temporary, true in true_paths.items():
            text = text.replace(os.fsencode(temporary), os.fsencode(true))
        # A binary log, such as TensorBoard's, holds lengths and checksums that an edit would break.
        if text != original and b"\0" not in original:
            path.write_bytes(text)


def may_share_files(run: Run, other: Run) -> bool:
    """Whether some file could match a glob of each run. In doubt it could."""
    return any(
        _may_overlap(_parts(run, pattern), _parts(other, other_pattern))
        for pattern in run.globs
        for other_pattern in other.globs
    )


def _parts(run: Run, pattern: str) -> tuple[str, ...]:
    return (run.cwd / pattern).resolve().parts


def _may_overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    for ours, theirs in zip(first, second, strict=False):
        if "**" in (ours, theirs):
            return True
        if not _names_may_overlap(ours, theirs):
            return False
    return len(first) == len(second)


def _names_may_overlap(ours: str, theirs: str) -> bool:
    our_text, their_text = WILDCARD.split(ours), WILDCARD.split(theirs)
    if len(our_text) == 1 or len(their_text) == 1:
        return fnmatchcase(ours, theirs) or fnmatchcase(theirs, ours)
    # With a wildcard in each, only the text before the first and after the last can tell them apart.
    starts_fit = our_text[0].startswith(their_text[0]) or their_text[0].startswith(our_text[0])
    return starts_fit and (our_text[-1].endswith(their_text[-1]) or their_text[-1].endswith(our_text[-1]))


class FileState(Enum):
    UNTOUCHED = auto()
    APPENDED = auto()
    WRITTEN = auto()


class OldFile:
    def __init__(self, path: Path, watch: bool) -> None:
        self._path, self._before = path, path.stat()
        self.size = self._before.st_size
        self._tail = _tail(path, self.size)
        self._was_emptied = False
        # Whether the run may have written the same bytes again, where we could not watch it.
        self.is_in_doubt = False
        self._mark = None
        if watch and self.size and _is_local(path) and _marks_work():
            with suppress(OSError):
                self._mark = _Mark(path)

    def state(self, has_ended: bool) -> FileState:
        """The mark is read only after the run: reading it while the file is empty would end this process."""
        now = self._path.stat()
        self.is_in_doubt = False
        self._was_emptied |= now.st_size < self.size or now.st_ino != self._before.st_ino
        if self._was_emptied or (has_ended and self._mark and self._mark.is_gone()):
            return FileState.WRITTEN
        if (now.st_mtime_ns, now.st_size) == (self._before.st_mtime_ns, self.size):
            return FileState.UNTOUCHED
        if not self.size or _tail(self._path, self.size) != self._tail:
            return FileState.WRITTEN
        if now.st_size > self.size:
            return FileState.APPENDED
        # It holds the same bytes as before. Unless it was seen to be emptied, they may be last night's.
        self.is_in_doubt = self._mark is None
        return FileState.UNTOUCHED if has_ended else FileState.WRITTEN

    def close(self) -> None:
        if self._mark:
            self._mark.page.close()


class _Mark:
    def __init__(self, path: Path) -> None:
        # Nothing is written. Opening it for writing makes an overlay file system show us the copy that the run gets.
        with path.open("r+b") as file:
            self.page = mmap.mmap(file.fileno(), 1, access=mmap.ACCESS_COPY)
        self.page[0] = self._value = self.page[0] ^ 0xFF

    def is_gone(self) -> bool:
        return self.page.size() == 0 or self.page[0] != self._value


@cache
def _marks_work() -> bool:
    """Try it once, since other systems keep the copy."""
    with suppress(OSError), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trial")
        path.write_bytes(b"old")
        mark = _Mark(path)
        with mark.page:
            was_there = not mark.is_gone()
            path.write_bytes(b"old")
            return was_there and mark.is_gone()
    return False


def _is_local(path: Path) -> bool:
    mounts = [mount for mount in _mounts() if path.resolve().is_relative_to(mount[0])]
    # Of two mounts at one place, the later covers the earlier.
    return bool(mounts) and max(reversed(mounts), key=lambda mount: len(mount[0]))[1] in LOCAL_FILE_SYSTEMS


@cache
def _mounts() -> list[tuple[str, str]]:
    return [(mount.mountpoint, mount.fstype) for mount in psutil.disk_partitions(all=True)]


def _tail(path: Path, end: int) -> bytes:
    with path.open("rb") as file:
        start = file.seek(max(0, end - TAIL_BYTES))
        return hashlib.sha256(file.read(end - start)).digest()


class Collector:
    """Make it before the launch. It changes none of the user's files."""

    def __init__(self, run: Run, own_folder: Path) -> None:
        self._run, self._own_folder = run, own_folder.resolve()
        self._launched = time.time()
        newest_first = sorted(self._files(), key=lambda path: -path.stat().st_mtime)
        self._old = {path: OldFile(path, watch=count < WATCHED_FILES) for count, path in enumerate(newest_first)}

    def fresh(self) -> dict[int, Path]:
        """Return the logs that seem to be the run's, while it goes on."""
        return by_rank(self._run, [path for path in self._files() if self._state(path) is not FileState.UNTOUCHED])

    def start_of(self, path: Path) -> int:
        """Where this launch began to write: after the old content, if it appended."""
        return self._old[path].size if self._state(path) is FileState.APPENDED else 0

    def copy_into(self, folder: Path) -> tuple[list[str], list[str]]:
        """Copy what the run wrote, once it has ended. Return the stale files, and those of them that are in doubt."""
        states = {path: self._state(path, has_ended=True) for path in self._files()}
        fresh = [path for path, state in states.items() if state is not FileState.UNTOUCHED]
        starts = {path: self._old[path].size if states[path] is FileState.APPENDED else 0 for path in fresh}
        copy_logs(self._run, starts, folder)
        stale = [os.path.relpath(path) for path, state in states.items() if state is FileState.UNTOUCHED]
        unproved = [os.path.relpath(path) for path in states if path in self._old and self._old[path].is_in_doubt]
        for old in self._old.values():
            old.close()
        return stale, unproved

    def _files(self) -> list[Path]:
        """A wide glob must not find our own copies."""
        files = matching_files(self._run.globs, self._run.cwd)
        return [path for path in files if not path.resolve().is_relative_to(self._own_folder)]

    def _state(self, path: Path, has_ended: bool = False) -> FileState:
        try:
            if path.stat().st_mtime < self._launched - CLOCK_SLACK_SECONDS:
                return FileState.UNTOUCHED  # It may have been moved into place.
            return self._old[path].state(has_ended) if path in self._old else FileState.WRITTEN
        except OSError:
            return FileState.UNTOUCHED
