"""status.json: how a run ended, kept beside its logs."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from accuracy.files import write_atomically

STATUS_FILE = "status.json"
OUTPUT_FILE = "launcher.log"

State = Literal["running", "exited", "timeout", "interrupted", "unreadable"]


class Status(BaseModel):
    """Written as `running` before the launch, so that a killed checker leaves no pass behind."""

    model_config = ConfigDict(frozen=True)

    state: State
    exit_code: int | None = None
    seconds: float = 0.0
    commit: str | None = None
    python: str | None = None
    trainer_flags: list[str] = []


def write_status(folder: Path, status: Status) -> None:
    write_atomically(folder / STATUS_FILE, f"{status.model_dump_json(indent=2)}\n".encode())


def read_status(folder: Path) -> Status | None:
    try:
        return Status.model_validate_json((folder / STATUS_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValidationError):
        return Status(state="unreadable")
