"""The probe: our code inside someone's PyTorch or Paddle trainer.

This package is a hook that `startup` loads by its location, so the trainer's interpreter needs nothing of ours
installed. It imports only the standard library, and is handed the framework that the trainer imported.

Each rank appends one JSON object a line to `rank.N.jsonl` in the probe's folder, and talks to no other rank. The
checker puts the ranks together afterwards.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .startup import with_hook

FOLDER_VARIABLE = "ACCURACY_PROBE"
STEPS_VARIABLE = "ACCURACY_PROBE_STEPS"
LAST_STEP_VARIABLE = "ACCURACY_PROBE_LAST_STEP"
STAND_INS_VARIABLE = "ACCURACY_CPU_STAND_INS"
# The reason why the probe could not start, left by any process.
UNSUPPORTED_FILE = "unsupported.txt"


def environment(
    folder: Path, inherited: Mapping[str, str], fingerprint_steps: Iterable[int] = (), last_step: int | None = None
) -> dict[str, str]:
    """Return the inherited variables, and those that switch the probe on.

    The probe records the metrics of every step or, if steps are named, the fingerprints of those steps. It records
    nothing after `last_step`, and says so with its `done_file`.
    """
    settings = {
        FOLDER_VARIABLE: str(folder.absolute()),
        STEPS_VARIABLE: ",".join(map(str, fingerprint_steps)),
        LAST_STEP_VARIABLE: str(last_step or ""),
    }
    return with_hook(inherited, Path(__file__).resolve().parent) | settings


def with_stand_ins(inherited: Mapping[str, str]) -> dict[str, str]:
    """Return the inherited variables, and those that give a Paddle trainer our stand-ins for the CPU."""
    paddle_on_gloo = {"PADDLE_DISTRI_BACKEND": "gloo", "FLAGS_tcp_store_using_libuv": "0"}
    return paddle_on_gloo | with_hook(inherited, Path(__file__).resolve().parent) | {STAND_INS_VARIABLE: "1"}


def start() -> None:
    if os.environ.get(STAND_INS_VARIABLE):
        stand_ins = importlib.import_module(".stand_ins", __name__)
        importlib.import_module(".patching", __name__).after_import("paddle", stand_ins.attach)
    if FOLDER_VARIABLE not in os.environ:
        return
    folder = Path(os.environ[FOLDER_VARIABLE])
    try:
        importlib.import_module(".install", __name__).install(folder)
    except Exception as error:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            reason = f"it does not run on Python {sys.version.split()[0]} ({error!r})"
            (folder / UNSUPPORTED_FILE).write_text(reason, encoding="utf-8")


def rank_file(folder: Path, rank: int) -> Path:
    return folder / f"rank.{rank}.jsonl"


def rank_files(folder: Path) -> dict[int, Path]:
    return dict(sorted((int(path.name.split(".")[1]), path) for path in folder.glob("rank.[0-9]*.jsonl")))


def done_file(folder: Path, rank: int) -> Path:
    """A rank writes the number of ranks into this file, once it has recorded all the steps that were asked for."""
    return folder / f"done.{rank}"
