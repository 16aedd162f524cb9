"""status.json: how a run ended, kept beside its logs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from accuracy.files import write_atomically

STATUS_FILE = "status.json"
OUTPUT_FILE = "launcher.log"

State = Literal[
    "running", "exited", "timeout", "stalled", "queued", "failed_fast", "interrupted", "not_started", "unreadable"
]


class Status(BaseModel):
    """Written as `running` before the launch, so that a killed checker leaves no pass behind."""

    model_config = ConfigDict(frozen=True)

    state: State
    exit_code: int | None = None
    seconds: float = Field(default=0.0, allow_inf_nan=False)
    commit: str | None = None
    python: str | None = None
    trainer_flags: list[str] = []
    # The device that was asked for.
    device: str | None = None
    # What went wrong on our side of the launch.
    problem: str | None = None
    # Files that match the run's globs, and that it did not write.
    stale: list[str] = []
    # A script that runs on several machines writes status.node<I>.json on each.
    node: int = 0
    nodes: int = Field(default=1, le=2**16)

    @property
    def ended_well(self) -> bool:
        return self.state == "exited" and self.exit_code == 0 and not self.problem


def write_status(folder: Path, status: Status) -> None:
    write_atomically(folder / STATUS_FILE, f"{status.model_dump_json(indent=2)}\n".encode())


def read_status(folders: Sequence[Path]) -> Status | None:
    """Return the status of a run whose nodes wrote to these folders. It ended well only if every node did."""
    own = [status for folder in folders if (status := _read(folder / STATUS_FILE))]
    nodes = [
        status for folder in folders for path in sorted(folder.glob("status.node*.json")) if (status := _read(path))
    ]
    if not own and not nodes:
        return None
    status = next((one for one in own + nodes if not one.ended_well), (own + nodes)[0])
    absent = set(range(max((one.nodes for one in nodes), default=0))) - {one.node for one in nodes}
    if absent and not status.problem:
        problem = f"node {min(absent)} of {nodes[0].nodes} is missing. Give each node's folder with its own --logs"
        return status.model_copy(update={"problem": problem})
    return status


def _read(path: Path) -> Status | None:
    try:
        return Status.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValidationError):
        return Status(state="unreadable")
