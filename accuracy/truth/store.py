"""The folder of truth files: one for each recipe and platform."""

from collections.abc import Iterable
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.files import write_atomically
from accuracy.suite.model import Run, slug
from accuracy.truth.schema import SCHEMA, Truth
from accuracy.yamlfile import OneLine, dump, read_document

HEADER = "# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.\n"


def truth_path(folder: Path, recipe: str, platform: str) -> Path:
    return folder / f"{recipe}.{slug(platform)}.yaml"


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
    for recipe, likely in {(run.recipe_name, platform or run.default_platform) for run in runs}:
        load_truth(folder, recipe, likely)


def save_truth(folder: Path, truth: Truth) -> None:
    write_atomically(truth_path(folder, truth.recipe, truth.platform), _dump(truth).encode())


def _dump(truth: Truth) -> str:
    data = truth.model_dump(by_alias=True, exclude_defaults=True, exclude={"limits", "steps"})
    if truth.steps:
        data["limits"] = {
            run: OneLine({metric: limit.written() for metric, limit in limits.items()})
            for run, limits in truth.limits.items()
        }
        data["steps"] = {
            step: OneLine(
                {name: int(value) if value is not None and value.is_integer() else value for name, value in row.items()}
            )
            for step, row in truth.steps.items()
        }
    return HEADER + dump(data)
