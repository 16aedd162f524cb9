"""Health checks: rules that one run must meet by itself, with no truth and no reference.

Each check is a function of the probe's recording. It yields a name, and what is wrong there with its usual cause.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

import numpy as np

from accuracy.judge.health_of_state import Failures, copy_never_updated, not_finite, on_rank, stale_save
from accuracy.launch.recording import RankRecords, Recording
from accuracy.probe.metrics import ABSENT
from accuracy.results.findings import Finding, Kind
from accuracy.results.health import Health, name_some

MODEL = "(the model)"
# Layers that start at zero hand the gradient on one step late, and a warm-up from zero costs one more step.
STEPS_TO_REACH_ALL_LAYERS = 5
# A loss scaler is expected to skip fewer steps in a row than this.
TOO_MANY_OVERFLOWS = 5
# An update below this share of a weight may be lost to float32's rounding, which is no fault.
FLOAT32_RESOLUTION = 1e-6
DATA_PARALLEL = re.compile(r"DataParallel|FSDP|ZeRO|DeepSpeed|GroupSharded|\bdp\b|\bsharding\b|^none$")
SPLITS_A_SAMPLE = re.compile(r"'(tp|cp|sp)'|'\w+_cp'")


def check_health(recording: Recording, accepted: Sequence[str] = ()) -> list[Health]:
    """Return the failed checks. `accepted` has patterns such as `no_gradient` or `no_gradient:pooler.*`."""
    failed: dict[str, Health] = {}
    for check in (*ALWAYS_WRONG, *USUALLY_WRONG):
        with np.errstate(all="ignore"):
            for name, message in check(recording):
                health = Health(check=check.__name__, name=name, message=message, always_wrong=check in ALWAYS_WRONG)
                failed.setdefault(health.key, health)
    kept = [health for health in failed.values() if not is_accepted(health.key, accepted)]
    # A stale optimizer is why the updates stop, and the guess at another reason would mislead.
    if any(health.check == "stale_optimizer" for health in kept):
        kept = [health for health in kept if health.check != "updates_stop"]
    # These leave every parameter without a gradient or a movement, which would only bury the cause.
    if any(health.check in ("updates_stop", "stale_optimizer") for health in kept):
        kept = [health for health in kept if health.check not in ("no_optimizer", "no_gradient", "no_movement")]
    return kept


def is_accepted(key: str, patterns: Sequence[str]) -> bool:
    return any(pattern in (key, key.partition(":")[0]) or fnmatchcase(key, pattern) for pattern in patterns)


def describe_health(failed: Sequence[Health]) -> tuple[list[Finding], list[str]]:
    """Report each failed check once. One that is always a bug gives a finding, and the others give a warning."""
    findings, warnings = [], []
    for check in dict.fromkeys(health.check for health in failed):
        first, *others = (health for health in failed if health.check == check)
        likewise = f". The same holds for {name_some([health.name for health in others])}" if others else ""
        message = f"{first.message}{likewise}. If this is intended, add `accept: [{check}]` to the run in the suite"
        if first.always_wrong:
            findings.append(Finding(kind=Kind.UNHEALTHY, message=message, metric=check))
        else:
            warnings.append(f"Warning: {message}")
    return findings, warnings


def replicas_drift(recording: Recording) -> Failures:
    """The weights are taken as a step begins, because some trainers bring the copies together after the update."""
    if not recording.knows_layout:
        yield from _replicas_that_began_apart(recording)
        return
    drifts = []
    for name, first, other in recording.copies():
        ours, theirs = (recording.series(rank, name, "old_checksum") for rank in (first, other))
        both = recording.series(first, name, "present") * recording.series(other, name, "present") > 0
        if len(rows := np.flatnonzero(both & (ours != theirs) & np.isfinite(ours))):
            drifts.append((recording.steps[rows[0]] - 1, name, first, other))
    # The parameters that drift later only follow these.
    earliest = min((step for step, *_ in drifts), default=None)
    for step, name, first, other in [drift for drift in drifts if drift[0] == earliest]:
        message = (
            f"{name} differs between rank {first} and rank {other} after step {step}, though they began alike. Its "
            "gradient is probably not all-reduced. Check that the trainer calls the data-parallel wrapper, and not "
            "the model inside it, and that the reduction covers this parameter"
        )
        yield name, message


def _replicas_that_began_apart(recording: Recording) -> Failures:
    """If two ranks get exactly the same gradient for a parameter, they hold copies of it, and not parts."""
    first = recording.ranks[0]
    for rank, records in recording.ranks.items():
        for name in [name for name in first.groups.get("whole", ()) if name in records.columns]:
            gradients, starts = (
                [recording.series(side, name, measure) for side in (0, rank)]
                for measure in ("gradient", "old_checksum")
            )
            if gradients[0].max() > 0 and np.array_equal(gradients[0], gradients[1]) and starts[0][0] != starts[1][0]:
                message = (
                    f"{name} began with other values on rank {rank} than on rank 0, though both get the same gradient. "
                    "Seed the ranks alike before the model is built, or broadcast the weights"
                )
                yield name, message


def stale_optimizer(recording: Recording) -> Failures:
    for rank, records in recording.ranks.items():
        unused = [about for about in records.described.values() if about.root is None]
        # Master weights belong to no module either, but with them the model moves.
        for name in _parameters_left_out(recording, records) if unused else ():
            message = (
                f"{name} gets a gradient and never moves{on_rank(recording, rank)}, while the optimizer holds "
                f"{len(unused)} tensors that the model does not use. The optimizer was probably built before the "
                "parameters were replaced, as by sharding, a load with `assign`, or a forward pass under FSDP. "
                "Build it after that"
            )
            yield name, message


def updates_stop(recording: Recording) -> Failures:
    moved = np.flatnonzero((recording.whole("update") != 0).any(axis=1))
    first_still = moved[-1] + 1 if len(moved) else 0
    if cause := _why_nothing_moves(recording, slice(first_still, len(recording.steps))):
        when = f"from step {recording.steps[first_still]} on" if first_still else "in any step"
        yield MODEL, f"no parameter moves {when}. {cause}"
    records = recording.ranks[0]
    unused = records.between_steps[-1].get("unused_passes", 0) if records.between_steps else 0
    if unused > 2 * max(1, *(turn["backward_passes"] for turn in records.turns)):
        message = (
            f"{unused} backward passes after step {recording.steps[-1]} led to no update. "
            "A condition in the trainer, such as a test for overflow, probably skips the optimizer every time"
        )
        yield MODEL, message


def _why_nothing_moves(recording: Recording, rows: slice) -> str | None:
    """Return None where it is no fault: a schedule may end at zero, and a loss scaler may skip a few steps."""
    gradients = recording.whole("gradient")[rows]
    if not np.isfinite(gradients).all():
        return "The gradient is not finite, so each step is skipped" if len(gradients) >= TOO_MANY_OVERFLOWS else None
    if len(gradients) < 2:
        return None
    if not gradients.any():
        return "The optimizer gets no gradient. Look for `zero_grad` between `backward` and `step`, or for a `detach`"
    if recording.whole("lr")[rows].any(axis=1).sum() >= 2:
        return "The update is too small for the weights' precision, or the optimizer skips it"
    return (
        "The learning rate is zero: the schedule is too short, or is stepped too often" if len(gradients) > 2 else None
    )


def no_optimizer(recording: Recording) -> Failures:
    for records in recording.ranks.values():
        for name in _parameters_left_out(recording, records):
            message = (
                f"{name} gets a gradient, but no optimizer has it. It may have been added after the optimizer was "
                "built, or match no parameter group. Give it to the optimizer, or freeze it"
            )
            yield name, message


def _parameters_left_out(recording: Recording, records: RankRecords) -> list[str]:
    with_gradient = {name for turn in records.turns for name in turn["with_gradient"]}
    trained = {name for other in recording.ranks.values() for name in other.columns}
    left_out = [name for name in records.state if name in with_gradient and name not in trained]
    return [name for name in left_out if len(recording.steps) > 2 and not records.has_changed(name)]


def no_gradient(recording: Recording) -> Failures:
    gradients = dict(zip(recording.names, recording.whole("gradient").T != 0, strict=True))
    # An expert gets a gradient only when a token is sent to it. Its neighbours in the list show that.
    used_now_and_then = {
        _without_numbers(name) for name, steps in gradients.items() if steps.any() and not steps[steps.argmax() :].all()
    }
    had_tensor = {
        name
        for rank, records in recording.ranks.items()
        for name in records.columns
        if (recording.series(rank, name, "gradient") != ABSENT).any()
    }
    for records in recording.ranks.values():
        for name, about in records.described.items():
            if about.role == "free" or about.root is None or (name in gradients and gradients[name].any()):
                continue
            is_expert = re.search("expert|moe", name, re.IGNORECASE) or _without_numbers(name) in used_now_and_then
            if not is_expert and len(recording.steps) >= (STEPS_TO_REACH_ALL_LAYERS if name in had_tensor else 2):
                message = (
                    f"{name} is trainable, but gets no gradient in any step. Its layer is not used, or is cut off "
                    "from the loss by `detach` or `no_grad`"
                )
                yield name, message


def no_movement(recording: Recording) -> Failures:
    sizes = np.fmax(recording.whole("size")[0], 1)
    updates, weights, gradients = (
        np.sqrt(np.nan_to_num(recording.whole(measure), posinf=0).max(axis=0) / sizes)
        for measure in ("update", "weight", "gradient")
    )
    if len(recording.steps) < 3 or not updates.any() or not gradients.any():
        return
    typical_update, typical_gradient = np.median(updates[updates > 0]), np.median(gradients[gradients > 0])
    for name, weight, gradient in zip(recording.names, weights, gradients, strict=True):
        could_move = typical_update > FLOAT32_RESOLUTION * weight and gradient > 1e-3 * typical_gradient
        holders = [rank for rank, records in recording.ranks.items() if name in records.columns]
        if (
            could_move
            and not recording.described(name).has_master
            and all(_stands_still(recording, rank, name) for rank in holders)
        ):
            message = (
                f"{name} has a gradient, but is the same in every step. If it has 16 bits, its updates are probably "
                "rounded away, and it needs a float32 master copy. Otherwise, look for code that restores its old value"
            )
            yield name, message


def _stands_still(recording: Recording, rank: int, name: str) -> bool:
    """The weight is taken as each step begins, so that it counts what the trainer did to it after the update."""
    present = recording.series(rank, name, "present") > 0
    is_due = (recording.series(rank, name, "lr") != 0) & (recording.series(rank, name, "gradient") > 0)
    is_due &= np.isfinite(recording.series(rank, name, "gradient"))
    is_empty = not recording.ranks[rank].described[name].size
    return is_empty or (is_due[:-1].sum() >= 2 and len(set(recording.series(rank, name, "old_checksum")[present])) == 1)


def gradients_not_cleared(recording: Recording) -> Failures:
    for records in recording.ranks.values():
        turns = [turn for step in recording.steps[1:3] for turn in records.steps[step]]
        for name in records.columns if turns else ():
            if all(name in turn["uncleared"] for turn in turns):
                message = (
                    f"the gradient of {name} is still there when the next step begins, so the steps' gradients add "
                    "up. A call of `zero_grad` or `clear_grad` is missing, or does not cover this parameter"
                )
                yield name, message


def same_batch(recording: Recording) -> Failures:
    batches = {
        tuple(turn["input_checksum"] for step in recording.steps for turn in records.steps[step])
        for records in recording.ranks.values()
    }
    # An input that is the same in every step, such as a list of positions, is not the batch.
    if _is_data_parallel(recording) and len(batches) == 1 and len(set(*batches)) > 1:
        message = (
            f"all {len(recording.ranks)} data-parallel ranks get the same batch in every step. Give the sampler the "
            "rank, as DistributedSampler does, or draw the data with another seed on each rank"
        )
        yield "all ranks", message


def same_dropout(recording: Recording) -> Failures:
    states = {
        tuple(tuple(records.steps[step][0]["random_states"]) for step in recording.steps[:3])
        for records in recording.ranks.values()
    }
    if _is_data_parallel(recording) and len(states) == 1 and all(len(set(pair)) == 2 for pair in next(iter(states))):
        message = (
            f"all {len(recording.ranks)} data-parallel ranks draw the same random numbers in the forward pass, and so "
            "the same dropout masks. Once the model is built, add the rank to the seed"
        )
        yield "all ranks", message


def _is_data_parallel(recording: Recording) -> bool:
    """Ranks that only split the model or the sequence are right to share their batch."""
    splits_samples = any(SPLITS_A_SAMPLE.search(group) for group in recording.holders)
    has_copies = bool(DATA_PARALLEL.search(recording.parallel)) and recording.knows_layout
    return len(recording.ranks) > 1 and has_copies and not splits_samples


def untied_weights(recording: Recording) -> Failures:
    """Cloned blocks begin equal too, so only an embedding and a layer of another class count."""
    squares, sizes = recording.whole("old_weight"), recording.whole("size")[0]
    layers = [recording.described(name).layer for name in recording.names]
    is_embedding = np.array(["Embedding" in layer for layer in layers], bool)
    for first in np.flatnonzero(is_embedding & (squares[0] > 0) & (squares[0] != sizes)):
        began_alike = np.isclose(squares[0], squares[0, first], rtol=1e-12, atol=0) & (sizes == sizes[first])
        for second in np.flatnonzero(
            began_alike & ~is_embedding & ~np.isclose(squares[-1], squares[-1, first], 1e-12, 0)
        ):
            embedding, head = recording.names[first], recording.names[second]
            message = (
                f"{head} begins equal to {embedding}, but is a separate tensor and moves away from it. A load, a copy "
                "or sharding has probably broken their tie; tie them again afterwards"
            )
            yield head, message


def evaluation_mode(recording: Recording) -> Failures:
    """A part that is in evaluation mode from the start, such as a frozen BatchNorm, is meant to be."""
    for records in recording.ranks.values():
        modes = [set(records.steps[step][0]["evaluating"]) for step in recording.steps]
        last = records.steps[recording.steps[-1]][0]
        if switched := modes[-1] - modes[0]:
            name = min(switched) or MODEL
            first_step = recording.steps[next(row for row, mode in enumerate(modes) if min(switched) in mode)]
            message = (
                f"{min(switched) or 'the model'} trains in evaluation mode from step {first_step} on, which "
                "turns off dropout and fixes BatchNorm's statistics. Call `train()` after each evaluation"
            )
            yield name, message
        elif len(modes[-1]) == last["caring"] > 1:
            message = (
                "the model trains in evaluation mode, which turns off dropout and fixes BatchNorm's statistics. "
                "Call `train()` after a loader such as `from_pretrained`"
            )
            yield MODEL, message


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "", name)


Check = Callable[[Recording], Failures]
ALWAYS_WRONG: tuple[Check, ...] = (not_finite, replicas_drift, stale_optimizer, updates_stop, stale_save)
USUALLY_WRONG: tuple[Check, ...] = (
    *(no_optimizer, no_gradient, no_movement, gradients_not_cleared),
    *(same_batch, same_dropout, untied_weights, evaluation_mode, copy_never_updated),
)
