"""The health checks on what training keeps beside the optimizer's parameters: buffers, copies and checkpoints.

Each check yields a name, and what is wrong there with its usual cause. health.py runs them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from accuracy.launch.recording import RankRecords, Record, Recording
from accuracy.probe.names import WRAPPED

Failures = Iterator[tuple[str, str]]


def not_finite(recording: Recording) -> Failures:
    """A mask may hold infinity from the start, and a module that nothing uses may hold anything."""
    cause = "Look for a division by zero, an overflow that no loss scaler skips, or memory that was never filled"
    for rank, records in recording.ranks.items():
        where = on_rank(recording, rank)
        copies = _copies_of_the_model(records)
        for name in records.columns:
            if len(rows := np.flatnonzero(~np.isfinite(recording.series(rank, name, "weight")))):
                yield name, f"{name} is not finite{where} from step {recording.steps[rows[0]]}. {cause}"
        for name in records.state:
            squares = [sums[0] for sums in records.history(name)]
            matters = records.described[name].root in ("", *copies)
            if not math.isfinite(squares[-1]) and (math.isfinite(squares[0]) or (matters and math.isnan(squares[-1]))):
                yield name, f"{name}, which no optimizer updates, is not finite{where}. {cause}"
        for save in records.between_steps:
            for tensor in save.get("saved", ()):
                if math.isnan(tensor["sums"][0]) and tensor["size"] > 1:
                    name = ".".join(tensor["path"])
                    yield name, f"{name} holds NaN in what was saved{where} after step {save['after_step']}. {cause}"


def stale_save(recording: Recording) -> Failures:
    """An earlier state that is saved whole, such as the best one, is no fault, unless it is the untrained one."""
    for rank, records in recording.ranks.items():
        for save in records.between_steps:
            for tensors in _saved_models(records, save):
                ages = {name: _age(records, save, name, tensor["sums"]) for name, tensor in tensors.items()}
                if "earlier" in ages.values() and "live" not in ages.values():
                    continue
                for name in [name for name, age in ages.items() if age in ("earlier", "initial")]:
                    message = (
                        f"what was saved as {'.'.join(tensors[name]['path'])}{on_rank(recording, rank)} after step "
                        f"{save['after_step']} is not the current {name}, but its {ages[name]} value. The state "
                        "was probably collected only once. Call `state_dict()` again for each checkpoint"
                    )
                    yield name, message


def _saved_models(records: RankRecords, save: Record) -> list[dict[str, Record]]:
    """Return the saved dictionaries that have the model's names, but for the live state of a copy such as an EMA."""
    dictionaries: dict[tuple[str, ...], dict[str, Record]] = defaultdict(dict)
    for tensor in save.get("saved", ()):
        name = ".".join(part for part in "".join(tensor["path"][-1:]).split(".") if part not in WRAPPED)
        if name in save["live"]:
            dictionaries[tuple(tensor["path"][:-1])][name] = tensor

    def is_state_of(root: str, tensors: Mapping[str, Record]) -> bool:
        return all(save["live"].get(f"{root}.{name}") == tensor["sums"] for name, tensor in tensors.items())

    others = {about.root for about in records.described.values() if about.root}
    return [tensors for tensors in dictionaries.values() if not any(is_state_of(root, tensors) for root in others)]


def _age(records: RankRecords, save: Record, name: str, sums: list[float]) -> str | None:
    """Say which value of a tensor was saved. It is None if the tensor never changed, or never had this value."""
    history = records.history(name, save["after_step"])
    if sums == save["live"][name]:
        return "live" if any(value != sums for value in history) else None
    if sums not in history:
        return None
    return "initial" if sums == history[0] else "earlier"


def copy_never_updated(recording: Recording) -> Failures:
    """A teacher or a reference model stands still too, but it is called in every step, or else is not saved."""
    for records in recording.ranks.values():
        saved = {
            tuple(tensor["sums"])
            for save in records.between_steps
            if save["after_step"] > 2
            for tensor in save.get("saved", ())
        }
        for root, names in _copies_of_the_model(records).items():
            is_called_often = sum(root in turn["called"] for turn in records.turns) > len(recording.steps) / 2
            is_saved = all(tuple(records.state[name][-1]) in saved for name in names)
            if is_saved and not is_called_often and not any(records.has_changed(name) for name in names):
                message = (
                    f"{root} is a copy of the model and is saved, but never changes. If it is an EMA, its update is "
                    "not called, does not write in place, or is too small for its precision"
                )
                yield root, message


def _copies_of_the_model(records: RankRecords) -> dict[str, list[str]]:
    """Return the parameters of each module that no optimizer trains, and that has the names of trained parameters."""
    copies = defaultdict(list)
    for name in records.state:
        root = records.described[name].root
        if root and name.removeprefix(f"{root}.") in records.columns:
            copies[root].append(name)
    return copies


def on_rank(recording: Recording, rank: int) -> str:
    return f" on rank {rank}" if len(recording.ranks) > 1 else ""
