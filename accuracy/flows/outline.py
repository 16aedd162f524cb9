"""Describe a run from one of its logs, for when no suite does."""

from pathlib import Path
from typing import Any

import numpy as np

from accuracy.errors import LogError
from accuracy.judge.pairing import Side, curves_of
from accuracy.parsing.notices import require_rows
from accuracy.suite.model import Run
from accuracy.suite.schema import RecipeSpec, RunSpec

# As the built-in single-card runs have them.
LIMITS = {"loss": {"atol": 1e-6}, "lr": {"rtol": 1e-5}, "grad_norm": {"rtol": 1e-4}, "param_norm": {"rtol": 1e-4}}


def outline(side: Side) -> dict[str, Any]:
    """Return the keys of a suite's run that the logs decide: steps, ranks and limits."""
    curves = [curve for curve in curves_of(side, "stitch", None)[0].values() if len(curve.rows)]
    if not curves:
        require_rows(next(iter(side.logs.values())))
    if not (working := [curve for curve in curves if not curve.is_idle]):
        raise LogError(f"the loss in {side.path} is constant, like a placeholder. Log the real loss.")
    rows = working[0].rows
    steps = np.arange(1, len(rows) + 1) if working[0].log.by_epoch else np.unique(rows["step"])
    printed = [curve.log.printed.loc[curve.rows.index] for curve in working]
    keys: dict[str, Any] = {"steps": _steps(steps.tolist())}
    if (ranks := max(curve.rank for curve in curves) + 1) > 1:
        agree = all(np.array_equal(curve.rows["loss"], rows["loss"]) for curve in working)
        keys |= {"ranks": ranks, "combine": "equal" if agree else "mean"}
        keys |= {"reports": [curve.rank for curve in working]} if len(working) < ranks else {}
    return keys | {
        "limits": {name: LIMITS[name] for name in LIMITS if all(name in one and one[name].all() for one in printed)}
    }


def lone_run(name: str, keys: dict[str, Any]) -> Run:
    """A run outside any suite, and its own reference."""
    spec = RunSpec.model_validate(keys)
    return Run(
        name, name, Path.cwd(), spec, name, RecipeSpec(reference=name, steps=spec.steps or 0, limits=spec.limits)
    )


def _steps(steps: list[int]) -> int | dict[str, int] | list[int]:
    every = steps[1] - steps[0] if len(steps) > 1 else 1
    if steps != list(range(steps[0], steps[-1] + 1, every)):
        return steps
    return len(steps) if steps[0] == every == 1 else {"first": steps[0], "last": steps[-1], "every": every}
