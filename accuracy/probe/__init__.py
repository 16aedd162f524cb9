"""The probe: our code inside someone's PyTorch or Paddle trainer.

Python imports `startup/sitecustomize.py` into every process that has `environment()`. That file loads this package by
its location, so the trainer's interpreter needs nothing of ours installed. The package imports only the standard
library, and is handed the framework that the trainer imported.

Each rank appends one JSON object a line to `rank.N.jsonl` in the probe's folder, and talks to no other rank. The
checker puts the ranks together afterwards.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

FOLDER_VARIABLE = "ACCURACY_PROBE"
STEPS_VARIABLE = "ACCURACY_PROBE_STEPS"
# The reason why the probe could not start, left by any process.
UNSUPPORTED_FILE = "unsupported.txt"


def environment(folder: Path, inherited: Mapping[str, str], fingerprint_steps: Iterable[int] = ()) -> dict[str, str]:
    """Return the variables that switch the probe on, for a process that would otherwise get `inherited`.

    The probe records the metrics of every step or, if steps are named, the fingerprints of those steps.
    """
    search_path = [str(Path(__file__).resolve().parent / "startup"), inherited.get("PYTHONPATH")]
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        FOLDER_VARIABLE: str(folder.absolute()),
        STEPS_VARIABLE: ",".join(map(str, fingerprint_steps)),
    }


def rank_file(folder: Path, rank: int) -> Path:
    return folder / f"rank.{rank}.jsonl"


def rank_files(folder: Path) -> dict[int, Path]:
    return dict(sorted((int(path.name.split(".")[1]), path) for path in folder.glob("rank.[0-9]*.jsonl")))


def done_file(folder: Path, rank: int) -> Path:
    """A rank writes the number of ranks into this file, after the last fingerprints that were asked for."""
    return folder / f"done.{rank}"
