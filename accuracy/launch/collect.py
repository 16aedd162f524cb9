"""The logs of a run that writes them where it likes. Nothing from before the launch is taken."""

import glob
import hashlib
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from accuracy.files import natural_order
from accuracy.suite.model import Run

# File systems round a modification time down, some to two seconds.
CLOCK_SLACK_SECONDS = 2
TAIL_BYTES = 2**20


def matching_files(globs: Sequence[str], start: Path) -> list[Path]:
    """In the order of the globs, and of the numbers in the names."""
    found = [
        path
        for pattern in globs
        for path in sorted(map(start.joinpath, glob.glob(pattern, root_dir=start, recursive=True)), key=natural_order)  # noqa: PTH207
    ]
    return list({path.resolve(): path for path in found if path.is_file()}.values())


def by_rank(run: Run, files: Sequence[Path]) -> dict[int, Path]:
    return dict(zip(run.reporters, files, strict=True) if len(files) == len(run.reporters) else enumerate(files))


@dataclass(frozen=True)
class _Before:
    changed_ns: int
    size: int
    tail: bytes


class Collector:
    def __init__(self, run: Run, own_folder: Path) -> None:
        self._run, self._own_folder = run, own_folder.resolve()
        self._launched = time.time()
        self._before = {}
        for path in self._files():
            stat = path.stat()
            self._before[path] = _Before(stat.st_mtime_ns, stat.st_size, _tail(path, stat.st_size))

    def fresh(self) -> dict[int, Path]:
        return by_rank(self._run, list(filter(self._is_fresh, self._files())))

    def stale(self) -> list[str]:
        return [os.path.relpath(path) for path in self._files() if not self._is_fresh(path)]

    def start_of(self, path: Path) -> int:
        """Where this launch began to write: after the old content, if it appended."""
        before = self._before.get(path)
        with suppress(OSError):
            if before and path.stat().st_size < before.size:
                # It was emptied. A deterministic trainer will write the old content again, and perhaps more.
                del self._before[path]
            elif before and path.stat().st_size > before.size and _tail(path, before.size) == before.tail:
                return before.size
        return 0

    def copy_into(self, folder: Path) -> None:
        for rank, path in self.fresh().items():
            with path.open("rb") as source, (folder / f"workerlog.{rank}").open("wb") as copy:
                source.seek(self.start_of(path))
                shutil.copyfileobj(source, copy)

    def _files(self) -> list[Path]:
        """A wide glob must not find our own copies."""
        files = matching_files(self._run.globs, self._run.cwd)
        return [path for path in files if not path.resolve().is_relative_to(self._own_folder)]

    def _is_fresh(self, path: Path) -> bool:
        try:
            stat = path.stat()
        except OSError:
            return False
        before = self._before.get(path)
        untouched = before is not None and (before.changed_ns, before.size) == (stat.st_mtime_ns, stat.st_size)
        return not untouched and stat.st_mtime >= self._launched - CLOCK_SLACK_SECONDS


def _tail(path: Path, end: int) -> bytes:
    with path.open("rb") as file:
        start = file.seek(max(0, end - TAIL_BYTES))
        return hashlib.sha256(file.read(end - start)).digest()
