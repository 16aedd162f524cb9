"""Describe a run from its logs, for when no suite does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from accuracy.errors import LogError
from accuracy.launch.printed import VALIDATION
from accuracy.parsing.log import Log, Options
from accuracy.parsing.notices import is_placeholder
from accuracy.runs.sources import Source
from accuracy.suite.run import Run
from accuracy.suite.schema import Reading, RecipeSpec, RunSpec

MAX_RANKS = 2**16
# As the built-in single-card runs have them. `init` then fits the limit of the loss to its size.
LIMITS = {"loss": {"atol": 1e-6}, "lr": {"rtol": 1e-5}, "grad_norm": {"rtol": 1e-4}, "param_norm": {"rtol": 1e-4}}
# The checksum is a sum of terms of about 1, one for each sample. Inputs that are floats round.
PROBE_LIMITS = LIMITS | {
    "lr_sum": {"rtol": 1e-5},
    "clipped_grad_norm": {"rtol": 1e-4},
    "update_norm": {"rtol": 1e-3},
    "input_count": {"atol": 0},
    "input_checksum": {"atol": 1e-4},
}


def lone_run(name: str, keys: dict[str, Any], task: str | None = None) -> Run:
    """Make a run outside any suite, which is its own reference."""
    spec = RunSpec.model_validate(keys)
    # The name may be a file's, which a suite would refuse.
    recipe = RecipeSpec.model_construct(reference=name, steps=spec.steps or 0, limits=spec.limits)
    return Run(name, task or name, Path.cwd(), spec, name, recipe)


def outline(source: Source) -> dict[str, Any]:
    """Return the keys of a suite's run that the logs decide: steps, ranks and limits."""
    working = {rank: log for rank, log in source.logs.items() if not is_idle(log)}
    if not working:
        raise LogError(f"the loss in {source.path} is constant, like a placeholder. Log the real loss.")
    first = next(iter(working.values()))
    keys: dict[str, Any] = {"steps": _steps(np.unique(first.numbered_through().rows["step"]).tolist())}
    ranks = max(rank for rank, log in source.logs.items() if len(log.rows)) + 1
    if ranks > 1:
        agree = all(np.array_equal(log.rows["loss"], first.rows["loss"]) for log in working.values())
        keys |= {"ranks": ranks, "combine": "equal" if agree else "mean"}
        if len(working) < ranks:
            keys["reports"] = list(working)
    printed = [log.printed.loc[log.rows.index] for log in working.values()]
    always = [name for name in LIMITS if all(name in table and table[name].all() for table in printed)]
    return keys | {"limits": {name: LIMITS[name] for name in always}}


def probed_outline(source: Source) -> dict[str, Any]:
    """Return the same for the logs that the probe made, with the facts that prove the run's mode."""
    keys, first = outline(source), source.logs[0]
    logged = [name for name in PROBE_LIMITS if name in first.rows and first.rows[name].notna().any()]
    if "loss_scale" in first.rows:
        # An overflow leaves this one without a value, and only `grad_norm` is forgiven for that.
        logged = [name for name in logged if name != "clipped_grad_norm"]
    keys["limits"] = {name: PROBE_LIMITS[name] for name in logged}
    # The trainer's other columns may be times, or one rank's own.
    for name in filter(VALIDATION.fullmatch, first.rows.columns):
        # Two good runs may round one unit of the last printed place apart.
        unit = first.resolution[name].unit(first.rows[name].dropna()).max(initial=0)
        is_fine_enough = unit < 0.02 * first.rows[name].abs().median()
        keys["limits"][name] = {"atol": float(f"{unit:.2g}") if is_fine_enough else 0.0, "rtol": 1e-4}
    if len(source.logs) > 1:
        keys["replicas"] = ["weights_crc"] if "weights_crc" in first.rows else []
        keys["facts"] = {line.name: {"equals": line.value} for line in first.statements if line.name == "parallel"}
    return keys


def reading_keys(options: Options) -> dict[str, Any]:
    """Return the `read` of a suite's run that reads as these options do."""
    given = {key: getattr(options, key) for key in Reading.model_fields}
    return {key: value for key, value in given.items() if value and value != getattr(Reading(), key)}


def is_idle(log: Log) -> bool:
    """Whether this is the log of a rank that does not hold the loss."""
    return log.rows.empty or is_placeholder(log.rows["loss"].to_numpy())


def reporting_ranks(source: Source) -> list[int]:
    """A folder must have a log for every rank up to its last. A shared stream has the ranks that it names."""
    if source.layout:
        return source.layout.reports
    ranks = source.logs if source.is_file else range(max(source.logs) + 1)
    return [rank for rank in ranks if rank < MAX_RANKS] or [0]


def share_a_loss(log: Log, other: Log) -> bool:
    """Ranks that saw the same data agree at the first step even if they part later, or at most steps if not there."""
    size = min(len(log.rows), len(other.rows))
    equal = np.isclose(log.rows["loss"].iloc[:size], other.rows["loss"].iloc[:size], rtol=1e-7, atol=0)
    return bool(equal[:1].all() or 2 * equal.sum() > size)


def data_shards(logs: Sequence[Log]) -> list[int]:
    """Return each rank's data shard: by its `fact data_shard`, or else by which ranks log the same loss."""
    stated = [line.value for log in logs for line in log.statements if (line.kind, line.name) == ("fact", "data_shard")]
    if len(stated) == len(logs):
        names = sorted(set(stated), key=lambda name: (len(name), name))
        return [names.index(name) for name in stated]
    leaders, shards = list[Log](), []
    for log in logs:
        shard = next((number for number, leader in enumerate(leaders) if share_a_loss(leader, log)), len(leaders))
        if shard == len(leaders):
            leaders.append(log)
        shards.append(shard)
    return shards


def _steps(steps: list[int]) -> int | dict[str, int] | list[int]:
    every = steps[1] - steps[0] if len(steps) > 1 else 1
    if steps != list(range(steps[0], steps[-1] + 1, every)):
        return steps
    return len(steps) if steps[0] == every == 1 else {"first": steps[0], "last": steps[-1], "every": every}
