"""Give the base what is in no commit: data, build products and virtual environments.

Files are copied, so that the base cannot write to the working tree. What is too large for that is linked.
"""

import math
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from accuracy.base.checkout import Checkout
from accuracy.launch.folder import MARKER

COPIED_BYTES = 256 * 2**20
# A folder with more entries is linked as a whole.
MIRRORED_ENTRIES = 5000


class Untracked:
    def __init__(self, checkout: Checkout, with_new_modules: bool) -> None:
        """A module that is neither tracked nor ignored is usually one that the change has yet to add."""
        self._checkout = checkout
        # The original of each link, with the time at which it was last written.
        self._linked: dict[Path, int] = {}
        entries = [entry for entry in checkout.untracked() if not _is_disposable(checkout.root / entry)]
        not_ignored = set(checkout.untracked("--exclude-standard", "--no-empty-directory"))
        sizes = {entry: _file_sizes(checkout.root / entry) for entry in entries}
        self._too_large = _first_past_the_room(size for of_entry in sizes.values() for size in of_entry or [])
        # What both sides have and git does not ignore. It may belong to the change.
        self.doubtful = []
        for entry in entries:
            is_new = entry in not_ignored and not with_new_modules
            brought = list(self._bring(entry, sizes[entry] is None, without_modules=is_new))
            if brought and is_new:
                self.doubtful.append(entry)

    def written_through(self) -> list[Path]:
        """Return the originals that have changed since they were linked. Of a folder, only its own list shows."""
        return [name for name, time in self._linked.items() if self._last_written(name) != time]

    def _last_written(self, name: Path) -> int:
        with suppress(OSError):
            return (self._checkout.root / name).stat().st_mtime_ns
        return 0

    def _bring(self, name: Path, as_one_link: bool, without_modules: bool) -> Iterator[Path]:
        """Yield what was copied or linked. Whatever the base's commit has in its place stays."""
        source, target = self._checkout.root / name, self._checkout.tree / name
        if _is_disposable(source) or (without_modules and source.suffix == ".py"):
            return
        if os.path.lexists(target) and not (_is_folder(source) and _is_folder(target)):
            return
        # The base may have a file where the working tree has a folder, and a log may vanish while we copy.
        with suppress(FileExistsError, NotADirectoryError, FileNotFoundError):
            target.parent.mkdir(parents=True, exist_ok=True)
            if _is_folder(source) and (target.exists() or not as_one_link):
                target.mkdir(exist_ok=True)
                for child in source.iterdir():
                    yield from self._bring(name / child.name, as_one_link, without_modules)
                return
            is_small = source.is_file() and source.stat().st_size < self._too_large and not as_one_link
            if source.is_symlink() or (is_small and os.access(source, os.R_OK)):
                shutil.copy2(source, target, follow_symlinks=False)
            else:
                target.symlink_to(source)
                self._linked[name] = self._last_written(name)
            yield name


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_disposable(path: Path) -> bool:
    """Bytecode of the change's modules, or a folder that an invocation of ours made."""
    return path.name == "__pycache__" or os.path.lexists(path / MARKER)


def _file_sizes(path: Path) -> list[int] | None:
    """Return None for what is linked as a whole."""
    sizes, waiting, seen = [], [path], 0
    while waiting:
        entry, seen = waiting.pop(), seen + 1
        if seen + len(waiting) > MIRRORED_ENTRIES or entry.name == "pyvenv.cfg":
            return None
        try:
            if _is_folder(entry):
                waiting += [child for child in entry.iterdir() if not _is_disposable(child)]
            else:
                sizes.append(entry.lstat().st_size)
        except OSError:
            return None
    return sizes


def _first_past_the_room(sizes: Iterable[int]) -> float:
    """The smallest files are copied first. Return the size of the first one for which there is no room."""
    total = 0
    for size in sorted(sizes):
        total += size
        if total > COPIED_BYTES:
            return size
    return math.inf
