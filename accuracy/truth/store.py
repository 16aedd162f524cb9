"""The folder of truth files: one for each recipe and platform."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from accuracy.errors import AccuracyError, UsageError
from accuracy.files import write_atomically
from accuracy.suite.model import Run
from accuracy.truth.schema import SCHEMA, Truth
from accuracy.yamlfile import Dumper, read_document

LOCK_SECONDS = 60
HEADER = "# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.\n"


def truth_path(folder: Path, recipe: str, platform: str) -> Path:
    return folder / f"{recipe}.{_slug(platform)}.yaml"


def load_truth(folder: Path, recipe: str, platform: str) -> Truth | None:
    path = truth_path(folder, recipe, platform)
    if not path.exists():
        return None
    document = read_document(path, SCHEMA)
    truth = document.validate(Truth)
    if truth_path(folder, truth.recipe, truth.platform) != path:
        raise document.error(
            ["recipe" if truth.recipe != recipe else "platform"],
            f"this is the truth of {truth.recipe} on {truth.platform}, under the name of another. "
            "Move it away and record this one with `accuracy update`.",
        )
    return truth


def refuse_malformed(folder: Path, runs: Iterable[Run], platform: str | None) -> None:
    """Load the truth that these runs will most likely need, so that a bad file costs no training."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give --groundtruth the folder that holds the truth files.")
    for recipe, likely in {(run.spec.recipe, platform or run.spec.platform) for run in runs}:
        load_truth(folder, recipe, likely)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold this from reading a revision to saving the next, so that two updates cannot lose one."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / ".lock").acquire(timeout=LOCK_SECONDS)
    except Timeout as error:
        raise AccuracyError(f"another update has held {folder} for {LOCK_SECONDS} s. Try again after it.") from error
    except OSError as error:
        raise AccuracyError(f"cannot write to {folder}: {error.strerror}. Choose another --groundtruth.") from error
    with held:
        yield


def save_truth(folder: Path, truth: Truth) -> None:
    write_atomically(truth_path(folder, truth.recipe, truth.platform), _dump(truth).encode())


def _slug(platform: str) -> str:
    return re.sub(r"\W+", "-", platform.lower()).strip("-")


class _OneLine(dict[str, Any]):
    """A mapping that is written on one line, so that a diff shows one line a step."""


Dumper.add_representer(
    _OneLine, lambda dumper, row: dumper.represent_mapping("tag:yaml.org,2002:map", row, flow_style=True)
)


def _dump(truth: Truth) -> str:
    data = truth.model_dump(by_alias=True, exclude_defaults=True)
    data["limits"] = {
        run: _OneLine({metric: limit or {"atol": 0} for metric, limit in limits.items()})
        for run, limits in data.pop("limits", {}).items()
    }
    data["steps"] = {
        step: _OneLine({name: int(value) if value.is_integer() else value for name, value in row.items()})
        for step, row in data.pop("steps").items()
    }
    return HEADER + yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=2**30)
