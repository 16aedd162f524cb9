"""Turn what the probe recorded into ordinary worker logs, in which every rank has the values of the whole training.

The gradient that the optimizer gets, the update and the weights are the same however a loop is written. The loss is
not: a loop may divide it late, or call `backward` on it twice. So the loss is held against what the trainer prints.
"""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from accuracy.errors import AccuracyError
from accuracy.files import write_atomically
from accuracy.launch.printed import Printed, read_printed
from accuracy.launch.recording import PROBE_FOLDER, RankRecords, Record, Recording, missing_ranks, read_records
from accuracy.launch.status import OUTPUT_FILE
from accuracy.parsing.log import Options
from accuracy.probe import UNSUPPORTED_FILE, done_file, rank_files
from accuracy.probe.metrics import ABSENT

# Inside a run's folder: the logs that the trainer wrote to ACCURACY_LOG_DIR.
TRAINER_FOLDER = "trainer"
WAY_OUT = "Without `probe: true` the trainer's own log is read"
# The `env` line that says where the loss comes from. Only with the first value is it sure to be the trainer's loss.
LOSS_SOURCE = "loss_source"
CONFIRMED, PRINTED, BACKWARD = "trainer", "printed", "backward"
# The `fact` line that lists the columns which the probe could not see in this run.
UNSEEN = "unseen_columns"
COLUMNS = (
    *("loss", "lr", "lr_sum", "loss_scale", "input_count", "input_checksum"),
    *("grad_norm", "clipped_grad_norm", "update_norm", "param_norm", "weights_crc"),
)
# Two sums of one loss, or the factors on two gradients, agree so far. The keys say whether the arithmetic is coarse.
ROUNDING = {False: 1e-5, True: 2e-2}
# With fewer digits, a printed loss is no match for the probe's own.
ENOUGH_DIGITS = 7

Floats = NDArray[np.float64]


def recorded_size(folder: Path) -> int:
    """It grows with every step, which shows that a silent trainer is alive."""
    return sum(path.stat().st_size for path in rank_files(folder / PROBE_FOLDER).values())


def has_recorded_all(folder: Path) -> bool:
    """Whether every rank is past the last step that was asked for. Rank 0's file holds the number of ranks."""
    try:
        ranks = int(done_file(folder / PROBE_FOLDER, 0).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    return all(done_file(folder / PROBE_FOLDER, rank).exists() for rank in range(ranks))


class GrowingLogs:
    """The worker logs of a running trainer. Writing them reads every record, so it waits for a quarter more."""

    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options, self._size = folder, options, 0

    def refresh(self) -> None:
        with suppress(OSError, AccuracyError):
            if (size := recorded_size(self._folder)) > 1.25 * self._size:
                self._size = size
                write_worker_logs(self._folder, self._options)

    def finish(self) -> str | None:
        return write_worker_logs(self._folder, self._options)


def write_worker_logs(folder: Path, options: Options | None = None) -> str | None:
    """Write a `workerlog.N` for each rank, as far as all have come. Return why they cannot be judged, if so.

    `options` say how to read what the trainer printed.
    """
    ranks = read_records(folder / PROBE_FOLDER)
    problem = why_nothing_was_seen(folder / PROBE_FOLDER, ranks)
    if recording := Recording.of(ranks):
        with np.errstate(all="ignore"):
            problem = problem or _write_logs(folder, recording, options or Options())
    return problem and f"{problem}. {WAY_OUT}"


def why_nothing_was_seen(probe_folder: Path, ranks: Mapping[int, RankRecords]) -> str | None:
    """Return the reason why the probe stopped or missed the training, if it did."""
    for rank, records in ranks.items():
        if records.problem:
            return f"the probe stopped recording on rank {rank}: {records.problem}"
    if any(records.steps for records in ranks.values()):
        missing = missing_ranks(ranks)
        return f"the probe saw no step on rank {missing[0]}; all nodes must share the log folder" if missing else None
    if (probe_folder / UNSUPPORTED_FILE).exists():
        return f"the probe did not start: {(probe_folder / UNSUPPORTED_FILE).read_text(encoding='utf-8')}"
    if ranks:
        return (
            "the probe saw a backward pass but no optimizer step: it knows only the subclasses of "
            "torch.optim.Optimizer and paddle.optimizer.Optimizer, with a step that is not compiled"
        )
    return (
        "the probe saw no training. It needs PyTorch or Paddle's dynamic graph, with a backward pass and an optimizer "
        "step that are not compiled. It is loaded through PYTHONPATH, so the command must not replace that variable "
        "or use python -I, -E or -S"
    )


def _write_logs(folder: Path, recording: Recording, options: Options) -> str | None:
    printed = read_printed([folder / TRAINER_FOLDER / "workerlog.0", folder / OUTPUT_FILE], recording.steps, options)
    losses, source = _losses(recording, printed)
    if source == BACKWARD and printed.is_numbered:
        printed = Printed()  # Nothing shows that its rows are the steps.
    shared = {"loss": losses, **_inputs(recording), "lr_sum": _summed_rates(recording)}
    # The trainer's own columns keep the digits that they were printed with.
    own = {name: column for name, column in printed.columns.items() if name not in COLUMNS}
    for rank, records in recording.ranks.items():
        columns = shared | _scales_and_rates(records, recording) | _norms(recording, rank)
        rows = [[f"step={step}"] for step in recording.steps]
        for name, values in (*((name, columns[name]) for name in COLUMNS if name in columns), *own.items()):
            is_printed = name in own or (name == "loss" and source == PRINTED)
            for row, value in zip(rows, values, strict=True):
                row += [] if value is None else [f"{name}={_text(value, is_printed)}"]
        lines = [*_opening_lines(records.launch, source, _unseen(columns)), *map(" ".join, rows)]
        write_atomically(folder / f"workerlog.{rank}", "".join(f"{line}\n" for line in lines).encode())
    if len({len(records.steps) for records in recording.ranks.values()}) > 1:
        return "the ranks took different numbers of optimizer steps, so the probe cannot put them together"
    if None in losses:
        return (
            f"at step {recording.steps[losses.index(None)]} the probe saw an optimizer step but no loss: "
            "`backward` was not called on a scalar, and the trainer printed none"
        )
    return None


def _text(value: float, is_printed: bool) -> str:
    """Seventeen digits give back the float exactly, and tell the judge that no rounding is to be forgiven."""
    return repr(value) if is_printed or isinstance(value, int) else f"{value:.16e}"


def _unseen(columns: Mapping[str, object]) -> list[str]:
    """While the update can be judged, a run is not broken for lack of these."""
    optional = ("grad_norm", "clipped_grad_norm", "input_count", "input_checksum")
    return [name for name in optional if name not in columns] if "update_norm" in columns else []


def _opening_lines(launch: Record, loss_source: str, unseen: Sequence[str]) -> Iterator[str]:
    if launch.get("device"):
        yield f"env device={launch['device']}"
    for name, version in launch.get("versions", {}).items():
        if name != "device" and version.isprintable():
            yield f"env {name}={version}"
    yield f"env {LOSS_SOURCE}={loss_source}"
    yield f"fact world_size={launch.get('world_size')}"
    yield f"fact parallel={launch.get('parallel')}"
    if unseen:
        yield f"fact {UNSEEN}={','.join(unseen)}"


def _losses(recording: Recording, printed: Printed) -> tuple[list[float | None], str]:
    """Return each step's loss, and where it comes from.

    What the trainer prints may be one rank's loss, or one micro-batch's, and has few digits. So it serves to find the
    factor between the true loss and what `backward` was called on.
    """
    by_rank = [
        [
            [loss / turn["late_divisor"] for turn in records.steps[step] for loss in turn["losses"]]
            for step in recording.steps
        ]
        for records in recording.ranks.values()
    ]
    holders = [passes for passes in by_rank if all(passes)]
    theirs = printed.columns.get("loss", [None] * len(recording.steps))
    if not holders:
        return theirs, PRINTED
    sums = np.array([[sum(losses) for losses in passes] for passes in holders])
    mean = sums.sum(axis=0) / len(sums)
    if printed.log is None or not any(theirs):
        return mean.tolist(), BACKWARD

    wanted = np.array(theirs, np.float64)
    resolution = printed.log.resolution["loss"]
    slack = resolution.unit(wanted) + ROUNDING[recording.is_coarse] * np.abs(wanted)
    is_one_rank_enough = len(np.unique(sums, axis=0)) > 1 and any(_factor(own, wanted, slack) for own in sums)
    if factor := _factor(mean, wanted, slack):
        return (factor * mean).tolist(), BACKWARD if is_one_rank_enough and factor == 1 else CONFIRMED
    last_passes = np.array([losses[-1] for losses in holders[0]])
    is_a_share = is_one_rank_enough or _factor(last_passes, wanted, slack)
    if not is_a_share and None not in theirs and resolution.digits >= ENOUGH_DIGITS:
        return theirs, PRINTED
    return mean.tolist(), BACKWARD


def _factor(ours: Floats, printed: Floats, slack: Floats) -> float | None:
    """Return the simple factor, such as 1, 4 or 2/3, that turns our values into the printed ones at every step."""
    known = np.isfinite(printed) & np.isfinite(ours) & (ours != 0)
    ratio = float(np.median(printed[known] / ours[known])) if known.any() else 0.0
    fitting = (factor for factor in simple_factors(ratio) if (np.abs(factor * ours - printed) <= slack)[known].all())
    return next(fitting, None)


def simple_factors(ratio: float) -> list[float]:
    """Return the numbers near a ratio that a count of ranks or micro-batches could explain."""
    if not 0 < ratio < math.inf:
        return []
    return [max(1, round(ratio)), 1 / max(1, round(1 / ratio)), float(Fraction(ratio).limit_denominator(4))]


def _inputs(recording: Recording) -> dict[str, list[float | None]]:
    """Ranks that split the model were fed the same batch, and it counts once."""
    counts, checksums = list[float | None](), list[float | None]()
    for step in recording.steps:
        batches = {
            (sum(turn["input_count"] for turn in turns), sum(turn["input_checksum"] for turn in turns))
            for turns in (records.steps[step] for records in recording.ranks.values())
        }
        counts.append(sum(count for count, _ in batches))
        checksums.append(math.fsum(checksum for _, checksum in batches))
    return {"input_count": counts, "input_checksum": checksums} if any(counts) else {}


def _summed_rates(recording: Recording) -> list[float | None]:
    """Add up the different learning rates of all optimizers and groups, so that a change of any one shows."""
    sums: list[float | None] = []
    for row in range(len(recording.steps)):
        rates = np.unique(np.concatenate([records.measures["lr"][row] for records in recording.ranks.values()]))
        sums.append(None if ABSENT in rates and rates.max() <= 0 else math.fsum(rates[rates != ABSENT]))
    return sums


def _scales_and_rates(records: RankRecords, recording: Recording) -> dict[str, list[float | None]]:
    first_turns = [records.steps[step][0] for step in recording.steps]
    scales = [turn["loss_scale"] for turn in first_turns]
    # The judge forgives an overflow if the scale falls. In the last step, only the scale that came next can show that.
    later_scales = [record["next_scale"] for record in records.between_steps if record.get("next_scale")]
    if scales[-1] and later_scales:
        scales[-1] = min(scales[-1], later_scales[-1])
    return {"lr": [turn["lr"] for turn in first_turns], "loss_scale": scales}


def _norms(recording: Recording, rank: int) -> dict[str, list[float | None]]:
    if not recording.knows_layout:
        return {}
    updates = recording.whole("update", rank)[:, ~recording.negligible]
    norms = {"update_norm": _norm(updates), "param_norm": _norm(recording.whole("weight", rank))}
    if recording.used_gradient:
        norms["clipped_grad_norm"] = _norm(recording.whole(recording.used_gradient, rank))
        if (unclipped := _unclipped_norms(recording, rank, norms["clipped_grad_norm"])) is not None:
            norms["grad_norm"] = unclipped
    checksums = [zlib.crc32(row.tobytes()) for row in recording.whole("checksum", rank)]
    return {name: values.tolist() for name, values in norms.items()} | {"weights_crc": list(checksums)}


def _norm(squares: Floats) -> Floats:
    return np.asarray(np.sqrt(squares.sum(axis=1)))


def _unclipped_norms(recording: Recording, rank: int, used_norms: Floats) -> Floats | None:
    """Return the gradient's norm before the clip, or None if there is a clip whose input the probe did not see.

    A clip that the trainer wrote itself is known by its effect: wherever it acts, it leaves the same norm. Any other
    change after the backward pass, such as an all-reduce or a division by the tokens, finishes the gradient.
    """
    if recording.used_gradient != "gradient":
        return None if recording.has("unclipped_gradient") else used_norms
    used = recording.whole("gradient", rank)
    if recording.has("unclipped_gradient"):
        unclipped = recording.whole("unclipped_gradient", rank)
        return _norm(np.where(unclipped != 0, unclipped, used))
    if not recording.has("raw_gradient"):
        return used_norms
    raw = recording.whole("raw_gradient", rank)
    tolerance = ROUNDING[recording.is_coarse]
    factors = used_norms / _norm(raw)
    is_scaled = np.isclose(used, raw * factors[:, None] ** 2, rtol=tolerance, atol=0).all(axis=1)
    # Wherever the gradient changed, it may have been clipped.
    is_changed = np.isfinite(factors) & (~is_scaled | (factors < 1 - 1e-9))
    at_ceiling = is_changed & np.isclose(used_norms, used_norms[is_changed].max(initial=0), rtol=max(tolerance, 1e-4))
    if at_ceiling.sum() == 1:
        # A single step proves a clip only by a factor that is no whole ratio, and that no other step has.
        divisor = 1 / factors[at_ceiling][0]
        at_ceiling &= is_scaled & (is_changed.sum() == 1) & (abs(divisor - round(divisor)) > 1e-6)
    if not is_scaled[at_ceiling].all():
        return None
    return np.where(at_ceiling, _norm(raw), used_norms)
