"""status.json: how a run ended, kept beside its logs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from accuracy.files import write_atomically
from accuracy.redaction import redact_document

STATUS_FILE = "status.json"
OUTPUT_FILE = "launcher.log"

State = Literal[
    "running", "exited", "timeout", "stalled", "queued", "failed_fast", "interrupted", "not_started", "unreadable"
]


class Layout(BaseModel):
    """The suite's keys for a run's ranks, so that `compare` needs no suite to know which logs there must be."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    ranks: int = Field(ge=1, le=2**16)
    reports: list[int]
    shards: list[int]
    combine: Literal["equal", "mean", "one"]
    # All ranks print to standard output, which is kept as workerlog.0.
    is_one_stream: bool = False

    @model_validator(mode="after")
    def _fits_together(self) -> "Layout":
        in_range = all(0 <= number < self.ranks for number in (*self.reports, *self.shards))
        if not (self.reports and in_range and len(self.shards) == len(self.reports)):
            raise ValueError("each reporting rank needs a shard, and both count from 0")
        return self


class Status(BaseModel):
    """Written as `running` before the launch, so that a killed checker leaves no pass behind."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    state: State
    exit_code: int | None = None
    seconds: float = Field(default=0.0, allow_inf_nan=False)
    # When it was launched, in seconds since 1970.
    started: float | None = None
    # The run that was launched here. Its logs answer for no other.
    run: str | None = None
    layout: Layout | None = None
    commit: str | None = None
    # What it takes to launch it again, without secrets: --python, --gpus, the variables that choose a build, the flags.
    python: str | None = None
    gpus: list[str] = []
    environment: dict[str, str] = {}
    trainer_flags: list[str] = []
    # The device that was asked for.
    device: str | None = None
    # The Python, the packages and the GPU that the run was seen to have, under the names of `env` lines.
    trainer: dict[str, str] = {}
    # What went wrong on our side of the launch.
    problem: str | None = None
    # Files that match the run's globs, and that it did not write.
    stale: list[str] = []
    # Files of which it could not be proved that it wrote them.
    unproved: list[str] = []
    # Old files that it read, and whose losses it then logged as its own.
    copied_from: list[str] = []
    # A script that runs on several machines writes status.node<I>.json on each.
    node: int = 0
    nodes: int = Field(default=1, le=2**16)

    @property
    def ended_well(self) -> bool:
        return self.state == "exited" and self.exit_code == 0 and not self.problem


def write_status(folder: Path, status: Status) -> None:
    # Unlike pydantic, `json` can write and read an argument that is not UTF-8.
    write_atomically(folder / STATUS_FILE, f"{json.dumps(redact_document(status.model_dump()), indent=2)}\n".encode())


def read_status(folders: Sequence[Path]) -> Status | None:
    """Return the status of a run whose nodes wrote to these folders. It ended well only if every node did."""
    own = [status for folder in folders if (status := _read(folder / STATUS_FILE))]
    nodes = [
        status for folder in folders for path in sorted(folder.glob("status.node*.json")) if (status := _read(path))
    ]
    if not own and not nodes:
        return None
    status = next((status for status in own + nodes if not status.ended_well), (own + nodes)[0])
    absent = set(range(max((node.nodes for node in nodes), default=0))) - {node.node for node in nodes}
    if absent and not status.problem:
        problem = f"node {min(absent)} of {nodes[0].nodes} is missing. Give each node's folder with its own --logs"
        return status.model_copy(update={"problem": problem})
    return status


def _read(path: Path) -> Status | None:
    try:
        return Status.model_validate(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError):
        return Status(state="unreadable")
