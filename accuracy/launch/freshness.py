"""What a run did to a log file that was there before it.

Size, time and content cannot tell. A deterministic trainer writes the old bytes again, which looks like `touch`; and
if it writes one line more, that looks like an append. What differs is that a rewrite first empties the file. Linux
shows this without any change to the file: when a file is emptied, it drops the private copies of its mapped pages. So
we map the first page, mark our copy, and look afterwards whether the mark is still there.
"""

import hashlib
import mmap
import tempfile
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from pathlib import Path

import psutil

TAIL_BYTES = 2**20
# On any other, a writer may be on another machine, and an open file may keep the run from removing its folder.
LOCAL_FILE_SYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "tmpfs", "overlay")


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
