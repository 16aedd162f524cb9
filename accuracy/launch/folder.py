"""The folders of checks and updates under the log root."""

import hashlib
import itertools
import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from accuracy.errors import AccuracyError, UsageError
from accuracy.files import natural_order

STAMP_FORMAT = "%Y-%m-%dT%H%M%S"
STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d{6}(?:-\d+)?")
# Says that we made the folder.
MARKER = ".accuracy"
LATEST = "latest"


@contextmanager
def new_folder(log_root: Path) -> Iterator[Path]:
    """Make a folder that no other command has, and point `latest` at it.

    It becomes `latest` at once: a night that dies must not leave yesterday's pass in that place.
    """
    latest = log_root / LATEST
    if os.path.lexists(latest) and not is_our_link(latest):
        raise UsageError(
            f"{latest} is not ours, and a link to each new check would replace it. Choose another --log-root."
        )
    with ExitStack() as stack:
        try:
            log_root.mkdir(parents=True, exist_ok=True)
            folder = _claim(log_root, time.strftime(STAMP_FORMAT))
            (folder / MARKER).touch()
            with suppress(OSError, NotImplementedError):  # Where nothing can be locked, nothing is pruned either.
                stack.enter_context(_lock_of(folder))
            link = log_root / f".{LATEST}.{folder.name}"
            link.symlink_to(folder.name)
            link.replace(latest)
        except OSError as error:
            raise AccuracyError(
                f"cannot make a folder and its `latest` link in {log_root}: {error.strerror}. "
                "Choose another --log-root."
            ) from error
        yield folder


def lasting_name(folder: Path) -> Path:
    """Reports must not name `latest`, which tomorrow is another folder."""
    return folder.parent / folder.readlink() if folder.is_symlink() else folder


def machine_name(log_root: Path) -> str:
    """Return a name that all checks under one log root of one host share, and that gives neither away."""
    return hashlib.sha256(os.fsencode(f"{platform.node()} {log_root.resolve()}")).hexdigest()[:12]


def is_our_link(path: Path) -> bool:
    return path.is_symlink() and bool(STAMP.fullmatch(path.readlink().name))


def _lock_of(folder: Path) -> BaseFileLock:
    """The folder is in use while someone holds this."""
    return FileLock(folder / ".lock")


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
        with suppress(OSError, NotImplementedError), _lock_of(folder).acquire(blocking=False):
            if not (log_root / LATEST).exists() or not folder.samefile(log_root / LATEST):
                shutil.rmtree(folder)
                removed.append(folder)
    return removed


def git_commit(folder: Path) -> str | None:
    """Describe the commit that a folder is checked out at, if it is in a git repository."""

    def git(*arguments: str) -> str:
        # Without that option, git would write its index, and could get in the way of the user's own git.
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=True).stdout.strip()

    try:
        commit = git("rev-parse", "--short=12", "HEAD")
        return f"{commit}-dirty" if git("status", "--porcelain", "--untracked-files=no") else commit
    except (OSError, subprocess.CalledProcessError):
        return None
