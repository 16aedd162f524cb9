"""The folders of invocations under the log root."""

import itertools
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from accuracy.errors import AccuracyError
from accuracy.files import natural_order

STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d{6}(?:-\d+)?")
# Says that we made the folder, and is locked while an invocation uses it.
MARKER = ".accuracy"
LATEST = "latest"


@contextmanager
def new_folder(log_root: Path) -> Iterator[Path]:
    """Make a folder that no other invocation has, and point `latest` at it.

    It becomes `latest` at once: a night that dies must not leave yesterday's pass in that place.
    """
    with ExitStack() as stack:
        try:
            log_root.mkdir(parents=True, exist_ok=True)
            folder = _claim(log_root, time.strftime("%Y-%m-%dT%H%M%S"))
            marker = stack.enter_context((folder / MARKER).open("wb"))
            with suppress(OSError):  # Where nothing can be locked, nothing is pruned either.
                _lock(marker, wait=True)
            link = log_root / f".{LATEST}.{folder.name}"
            link.symlink_to(folder.name)
            link.replace(log_root / LATEST)
        except OSError as error:
            raise AccuracyError(
                f"cannot make a folder and its `latest` link in {log_root}: {error.strerror}. "
                "Choose another --log-root."
            ) from error
        yield folder


def lasting_name(folder: Path) -> Path:
    """Reports must not name `latest`, which tomorrow is another folder."""
    return folder.parent / folder.readlink() if folder.is_symlink() else folder


def _lock(marker: BinaryIO, wait: bool) -> None:
    # Windows has no fcntl, and must still be able to parse and compare.
    import fcntl

    fcntl.flock(marker, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _claim(log_root: Path, stamp: str) -> Path:
    """Count on from the last of this second, so that names stay in order when earlier ones were pruned."""
    taken = [int(path.name.removeprefix(stamp).lstrip("-") or 1) for path in _stamped(log_root) if stamp in path.name]
    for attempt in itertools.count(max(taken, default=0) + 1):
        folder = log_root / (stamp if attempt == 1 else f"{stamp}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _stamped(log_root: Path) -> list[Path]:
    return sorted((path for path in log_root.iterdir() if STAMP.fullmatch(path.name)), key=natural_order)


def prune(log_root: Path, keep: int, is_night: Callable[[Path], bool]) -> list[Path]:
    """Remove the folders of ours that are older than the newest `keep` nights and not in use."""
    ours = [path for path in _stamped(log_root) if not path.is_symlink() and (path / MARKER).is_file()]
    nights = list(itertools.islice(filter(is_night, reversed(ours)), keep))
    removed = []
    for folder in ours[: ours.index(nights[-1])] if len(nights) == keep else []:
        with suppress(OSError), (folder / MARKER).open("ab") as marker:
            _lock(marker, wait=False)
            if not (log_root / LATEST).exists() or not folder.samefile(log_root / LATEST):
                shutil.rmtree(folder)
                removed.append(folder)
    return removed


def git_commit(folder: Path) -> str | None:
    """Describe the commit that a folder is checked out at, if it is in a git repository."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
