"""Write a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path

from accuracy.errors import AccuracyError


def write_atomically(path: Path, content: bytes) -> None:
    """A kill or a full disk leaves the old file as it was."""
    try:
        if path.exists() and not path.is_file() and not path.is_dir():
            path.write_bytes(content)  # A pipe or a device, such as /dev/stdout.
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise AccuracyError(
            f"cannot write {path}: {error.strerror}. Check the path, its permissions and the free space."
        ) from error


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
