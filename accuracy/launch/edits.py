"""Say whether the installed source of a framework was edited, which its version number does not show."""

import base64
import csv
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

# The names in a run's environment, and the distribution that each stands for.
FRAMEWORKS = {
    "paddle": "paddlepaddle",
    "paddlepaddle": "paddlepaddle",
    "paddlepaddle-gpu": "paddlepaddle",
    "paddlenlp": "paddlenlp",
    "paddleformers": "paddleformers",
    "torch": "torch",
    "transformers": "transformers",
    "deepspeed": "deepspeed",
}
SHOWN_FILES = 4


def edit_notices(environments: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """Take what the runs trained with, and yield a sentence for each framework that is not as pip installed it."""
    installations = {
        (folder, FRAMEWORKS[name])
        for environment in {tuple(environment.items()): environment for environment in environments}.values()
        for folder in _package_folders(environment)
        for name in environment.keys() & FRAMEWORKS
    }
    for folder, name in sorted(installations):
        records = [*folder.glob(f"{name}-*.dist-info/RECORD"), *folder.glob(f"{name}_gpu-*.dist-info/RECORD")]
        if edited := sorted(file for record in records for file in _edited_files(record)):
            more = f" and {len(edited) - SHOWN_FILES} more files" if len(edited) > SHOWN_FILES else ""
            yield f"The source of {name} was edited after it was installed: {', '.join(edited[:SHOWN_FILES])}{more}."
        elif not records and name == "paddlepaddle" and (folder / "paddle").is_dir():
            yield f"Paddle in {folder} was not installed by pip, so it may not be the version that it names."


def _package_folders(environment: Mapping[str, str]) -> list[Path]:
    if "paddle_path" in environment:
        return [Path(environment["paddle_path"]).parent]
    if "python_path" in environment:
        return list(Path(environment["python_path"]).parent.parent.glob("lib/python*/site-packages"))
    return []


def _edited_files(record: Path) -> Iterator[str]:
    """A distribution's RECORD has the digest of each file. Only the files that were written after it are read."""
    installed_at = record.stat().st_mtime
    for name, digest, _ in csv.reader(record.read_text(encoding="utf-8").splitlines()):
        if name.endswith(".py") and digest.startswith("sha256="):
            file = record.parent.parent / name
            with suppress(OSError):
                if file.stat().st_mtime > installed_at and digest != f"sha256={_digest(file)}":
                    yield name


def _digest(file: Path) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).rstrip(b"=").decode()
