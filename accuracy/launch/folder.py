"""The folder of one invocation under the log root."""

import itertools
import subprocess
import time
from pathlib import Path

from accuracy.errors import AccuracyError


def new_folder(log_root: Path) -> Path:
    """Make a folder that no other invocation has, and point `latest` at it.

    It becomes `latest` at once: a night that dies must not leave yesterday's pass in that place.
    """
    try:
        log_root.mkdir(parents=True, exist_ok=True)
        folder = _claim(log_root, time.strftime("%Y-%m-%dT%H%M%S"))
        link = log_root / f".latest.{folder.name}"
        link.symlink_to(folder.name)
        link.replace(log_root / "latest")
    except OSError as error:
        raise AccuracyError(
            f"cannot make a folder and its `latest` link in {log_root}: {error.strerror}. Choose another --log-root."
        ) from error
    return folder


def _claim(log_root: Path, stamp: str) -> Path:
    for attempt in itertools.count(1):
        folder = log_root / (stamp if attempt == 1 else f"{stamp}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def git_commit(folder: Path) -> str | None:
    """Describe the commit that a folder is checked out at, if it is in a git repository."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
