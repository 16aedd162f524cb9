"""Write a file whole or not at all, and one writer at a time; and sort files as people do."""

import errno
import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from accuracy.errors import AccuracyError

LOCK_SECONDS = 60


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold this from reading a file of the folder to saving it, so that two writers cannot lose a change."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / ".lock").acquire(timeout=LOCK_SECONDS)
    except Timeout as error:
        raise AccuracyError(f"another update has held {folder} for {LOCK_SECONDS} s. Try again after it.") from error
    except OSError as error:
        raise AccuracyError(f"cannot write to {folder}: {error.strerror}. Check its permissions.") from error
    with held:
        yield


def write_atomically(path: Path, content: bytes) -> None:
    """A kill or a full disk leaves the old file as it was."""
    write_all({path: content})


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Replace all of these files or none. Each is written under another name first, and only then are all renamed."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            if path.exists() and not path.is_file():
                path.write_bytes(content)  # A pipe or a device, such as /dev/stdout.
            else:
                drafts[path] = path.resolve().with_name(f".{uuid.uuid4().hex[:12]}.draft")
                _write_draft(drafts[path], content, like=path)
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise AccuracyError(
            f"cannot write {path}: {error.strerror}. Check the path, its permissions and the free space."
        ) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, content: bytes, like: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if like.exists():
        shutil.copymode(like, draft)


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts rank2.log before rank10.log."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def file_name(name: str) -> str:
    """Return the name of a run or recipe as a file can have it. Only a matrix makes names that are too long."""
    if len(name.encode()) <= 200 or "=" not in name:
        return name
    start = name.encode()[:180].decode(errors="ignore")
    return f"{start}+{hashlib.sha256(name.encode()).hexdigest()[:12]}"
