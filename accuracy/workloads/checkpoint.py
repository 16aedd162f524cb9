"""Read and write checkpoint folders. Anything missing, extra or of another shape is an error."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Shape
from accuracy.workloads.weights import Array, Shapes, Weights

DYGRAPH_FILE = "model_state.pdparams"
OPTIMIZER_FILE = "model_state.pdopt"
# What one rank holds of the model; and its random generators and loss scale.
OWN_WEIGHTS_FILE = "own_weights.pdparams"
PROGRESS_FILE = "progress.pdstate"
# A static program and a sharded state do not hold the schedule.
SCHEDULE_FILE = "schedule.pdstate"
SHARDED_FOLDER = "shards"
STEP_FILE = "step.txt"
# What `paddle.static.save` writes, and the folder of one file a variable that `save_persistables` writes.
STATIC_FILES = ("static_vars.pdparams", "static_vars")
PARAMETER_VARIABLE = re.compile(r"\w+\.[wb]_\d+")


def load_checkpoint(
    folder: Path, shapes: Shapes, variables: Mapping[str, str], rename: Callable[[Weights], Weights]
) -> tuple[Weights, str]:
    """Return the weights and where they came from.

    `variables` maps Paddle's variable names to the model's, and `rename` gives those to dygraph parameters.
    """
    static = next((folder / name for name in STATIC_FILES if (folder / name).exists()), None)
    path = static or folder / DYGRAPH_FILE
    if not path.exists():
        raise InputError(
            f"{folder} holds none of {', '.join(STATIC_FILES)} or {DYGRAPH_FILE}. "
            "Point --model_name_or_path at a checkpoint folder, or leave it out for seeded weights."
        )
    try:
        weights = _static_variables(path, variables) if static else rename(_dygraph_parameters(path))
    except Exception as error:  # Paddle lets whatever its unpickler raised through.
        raise InputError(f"cannot read the checkpoint {path}: {error}. Save it again.") from error
    if problems := _mismatches(weights, shapes):
        raise InputError(
            f"the checkpoint {path} does not match the model in {len(problems)} parameters: "
            f"{'; '.join(problems[:3])}. Use a matching checkpoint, or set the model's size flags."
        )
    return weights, f"{'static variables' if static else 'dygraph parameters'} in {path}"


def save_checkpoint(folder: Path, weights: Weights, shape: Shape) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    paddle.save(dict(weights), str(folder / DYGRAPH_FILE))
    (folder / "config.json").write_text(json.dumps(asdict(shape), indent=2))


def own_file(folder: Path, name: str) -> Path:
    """Return the path of this rank's file. Rank 0 has the plain name, as a single card does."""
    rank = paddle.distributed.get_rank()
    return folder / (f"rank{rank}.{name}" if rank else name)


def save_paused_step(folder: Path, step: int) -> None:
    """Written last, so that a folder with this file is whole."""
    (folder / STEP_FILE).write_text(f"{step}\n")


def paused_step(folder: Path) -> int:
    try:
        return int((folder / STEP_FILE).read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot resume from {folder}: {error}. Give a folder that --pause_after wrote.") from error


def _load(path: Path) -> Any:
    return paddle.load(str(path), return_numpy=True)


def _array(value: Any) -> Array:
    array = np.asarray(value)
    if array.dtype.kind != "f":
        # Paddle hands bfloat16 over as uint16, which a cast would turn into huge numbers.
        raise ValueError(f"it holds {array.dtype} values where float16, float32 or float64 is needed")
    return array.astype(np.float32)


def _static_variables(path: Path, variables: Mapping[str, str]) -> Weights:
    """Optimizer state lies beside the parameters and is passed over."""
    stored = {file.name: file for file in path.iterdir()} if path.is_dir() else _load(path)
    return {
        variables.get(name, name): _array(_load(value) if path.is_dir() else value)
        for name, value in stored.items()
        if PARAMETER_VARIABLE.fullmatch(name) or name in variables.values()
    }


def _dygraph_parameters(path: Path) -> Weights:
    return {name: _array(value) for name, value in _load(path).items()}


def _mismatches(weights: Weights, shapes: Shapes) -> list[str]:
    return [
        *(f"{name} is missing" for name in shapes if name not in weights),
        *(f"{name} is not in the model" for name in weights if name not in shapes),
        *(
            f"{name} has shape {weights[name].shape}, not {shape}"
            for name, shape in shapes.items()
            if name in weights and weights[name].shape != shape
        ),
    ]
