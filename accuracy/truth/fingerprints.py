"""A run's fingerprints, and the file that keeps those of a reference run beside its truth."""

import gzip
import hashlib
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from accuracy.errors import UsageError
from accuracy.files import write_atomically
from accuracy.launch.recording import read_records
from accuracy.suite.run import slug
from accuracy.truth.schema import Truth

SCHEMA: Final = 1
SUFFIX = ".fingerprints.json.gz"
STORED_STEPS = 50
# The first steps are stored whole. Later ones keep only the norm and one wave of each tensor, while there is room.
WHOLE_STEPS, BRIEF_NUMBERS = 2, 3
# Where that leaves fewer steps than this, only the first is whole.
ENOUGH_STEPS = 9
# The bytes that a file may take. Someone's own model, under the probe, has more layers than a built-in one.
ROOM, OWN_ROOM = 195_000, 2_000_000
MAX_UNPACKED_BYTES = 2**28

Shape = tuple[Annotated[int, Field(ge=0)], ...]
Numbers = Annotated[tuple[float, ...], Field(min_length=BRIEF_NUMBERS)]


class StepPrints(BaseModel):
    """One step on one rank. accuracy/probe/fingerprints.py describes the kinds, and arithmetic.py the numbers."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")

    # Whether some of the arithmetic had fewer digits than float32.
    coarse: bool = False
    # The sum of the losses that `backward` was called on, and what a pipeline divides the gradients by afterwards.
    loss: float | None = None
    late_divisor: int = Field(default=1, ge=1)
    # The activations' gradients are so many times too large.
    loss_scale: float | None = None
    # The kind and name of each tensor that came from outside the model.
    data: tuple[tuple[str, str], ...] = ()
    # The gradients of which the framework says that the ranks' values have still to be added up.
    partial: tuple[tuple[str, str], ...] = ()
    # The file and line of each module's `forward`.
    sources: dict[str, str | None] = Field(default_factory=dict)
    # Kind, name, call, shape and numbers, in the order in which the tensors were seen.
    tensors: tuple[tuple[str, str, int, Shape, Numbers], ...]
    # Where optimizers take turns, as in a GAN, all of the above is the first one's turn.
    later_turns: tuple["StepPrints", ...] = ()


# By step, and then by rank.
Fingerprints = dict[int, dict[int, StepPrints]]


class StoredFingerprints(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings")

    schema_version: Literal[1] = Field(alias="schema")
    # A digest of the truth's first losses. Those of another curve would point at changes long accepted.
    curve: str
    steps: Fingerprints


def recorded_fingerprints(probe_folder: Path) -> Fingerprints:
    """Return the steps that the probe fingerprinted, as far as every rank has come."""
    ranks = read_records(probe_folder)
    steps: Fingerprints = defaultdict(dict)
    for rank, records in ranks.items():
        for step, (first, *later) in records.steps.items():
            if "tensors" in first:
                steps[step][rank] = StepPrints.model_validate(first | {"later_turns": later})
    stepping = sum(bool(records.steps) for records in ranks.values())
    return {step: prints for step, prints in steps.items() if len(prints) == stepping}


def fingerprints_path(folder: Path, recipe: str, platform: str) -> Path:
    return folder / f"{recipe}.{slug(platform)}{SUFFIX}"


def load_fingerprints(folder: Path, truth: Truth) -> Fingerprints | None:
    """Return None if there are none, or if they were recorded with another curve."""
    path = fingerprints_path(folder, truth.recipe, truth.platform)
    if not path.exists():
        return None
    try:
        with gzip.open(path) as file:
            stored = StoredFingerprints.model_validate_json(file.read(MAX_UNPACKED_BYTES))
    except (OSError, EOFError, zlib.error, ValidationError) as error:
        raise UsageError(
            f"{path} is damaged, or has a newer schema than {SCHEMA}. Record it again with `accuracy update`."
        ) from error
    return stored.steps if stored.curve == _curve_digest(truth) else None


def has_fingerprints(folder: Path, truth: Truth) -> bool:
    try:
        return load_fingerprints(folder, truth) is not None
    except UsageError:
        return False


def save_fingerprints(folder: Path, truth: Truth, fingerprints: Fingerprints, room: int = ROOM) -> Path:
    kept = sorted(fingerprints.items())[:STORED_STEPS]
    content, count = _fitted(truth, kept, WHOLE_STEPS, room)
    if len(content) > room or count < min(len(kept), ENOUGH_STEPS):
        content, _ = _fitted(truth, kept, 1, room)
    path = fingerprints_path(folder, truth.recipe, truth.platform)
    write_atomically(path, content)
    return path


def _fitted(truth: Truth, kept: list[tuple[int, dict[int, StepPrints]]], whole: int, room: int) -> tuple[bytes, int]:
    """Return the file with as many steps as have room, but at least the whole ones, and their number."""
    steps = [
        (step, {rank: _for_storage(prints, is_whole=index < whole) for rank, prints in ranks.items()})
        for index, (step, ranks) in enumerate(kept)
    ]
    while len(content := _packed(truth, dict(steps))) > room and len(steps) > whole:
        steps = steps[: max(whole, len(steps) * room // len(content))]
    return content, len(steps)


def _for_storage(prints: StepPrints, is_whole: bool) -> StepPrints:
    """The paths of the sources hold only on this machine."""
    count = None if is_whole else BRIEF_NUMBERS
    tensors = tuple((*head, numbers[:count]) for *head, numbers in prints.tensors)
    later_turns = tuple(_for_storage(turn, is_whole) for turn in prints.later_turns)
    return prints.model_copy(update={"sources": {}, "tensors": tensors, "later_turns": later_turns})


def _packed(truth: Truth, steps: Fingerprints) -> bytes:
    stored = StoredFingerprints(schema=SCHEMA, curve=_curve_digest(truth), steps=steps)
    # With no time in the header, the same numbers give the same bytes.
    return gzip.compress(stored.model_dump_json(by_alias=True).encode(), mtime=0)


def _curve_digest(truth: Truth) -> str:
    losses = [(step, truth.table.value("loss", step)) for step in truth.table.steps[:STORED_STEPS].tolist()]
    return hashlib.sha256(repr(losses).encode()).hexdigest()[:16]
