"""Turn what the probe recorded on each rank into ordinary worker logs.

The probe runs no collective, so a rank knows only its own batch and its own part of the model. Here the ranks are put
together, and every rank's log gets the values of the whole training. Where ranks hold copies of one part, each log has
that rank's own copy, so copies that drift apart show.
"""

import json
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accuracy.errors import AccuracyError
from accuracy.files import write_atomically
from accuracy.probe import UNSUPPORTED_FILE, done_file, rank_files

# Inside a run's folder: what the probe recorded, and the logs that the trainer wrote to ACCURACY_LOG_DIR.
PROBE_FOLDER, TRAINER_FOLDER = "probe", "trainer"
NORMS = {"grad_norm": "gradient", "clipped_grad_norm": "clipped", "param_norm": "weights"}
WAY_OUT = "Without `probe: true` the trainer's own log is read"

Record = dict[str, Any]


@dataclass
class RankRecords:
    launch: Record = field(default_factory=dict)
    steps: list[Record] = field(default_factory=list)
    problem: str | None = None


def read_records(probe_folder: Path) -> dict[int, RankRecords]:
    ranks = {}
    for rank, path in rank_files(probe_folder).items():
        records = ranks[rank] = RankRecords()
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
            try:
                record = json.loads(line)
            except ValueError:
                break  # The rank is still writing this line, or was killed over it.
            records.launch = records.launch or record.get("launch", {})
            records.problem = records.problem or record.get("problem")
            if "step" in record:
                records.steps.append(record)
    return ranks


def recorded_size(folder: Path) -> int:
    """It grows with every step, which shows that a silent trainer is alive."""
    return sum(path.stat().st_size for path in rank_files(folder / PROBE_FOLDER).values())


def has_all_fingerprints(folder: Path) -> bool:
    """Rank 0's file holds the number of ranks."""
    try:
        ranks = int(done_file(folder / PROBE_FOLDER, 0).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    return all(done_file(folder / PROBE_FOLDER, rank).exists() for rank in range(ranks))


class GrowingLogs:
    """The worker logs of a running trainer. Writing them reads every record, so it waits for a twentieth more."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._size = folder, 0

    def refresh(self) -> None:
        with suppress(OSError, AccuracyError):
            if (size := recorded_size(self._folder)) > 1.05 * self._size:
                self._size = size
                write_worker_logs(self._folder)

    def finish(self) -> str | None:
        return write_worker_logs(self._folder)


def write_worker_logs(folder: Path) -> str | None:
    """Write a `workerlog.N` for each rank, as far as all have come. Return why they cannot be judged, if so."""
    ranks = read_records(folder / PROBE_FOLDER)
    problem = why_nothing_was_seen(folder / PROBE_FOLDER, ranks)
    if not ranks or _missing_ranks(ranks):
        return problem and f"{problem}. {WAY_OUT}"
    lines = {rank: list(_opening_lines(records.launch)) for rank, records in ranks.items()}
    for step in zip(*(records.steps for records in ranks.values()), strict=False):
        if (shared := _shared_values(step)) is None:
            problem = problem or (
                f"at step {step[0]['step']} the probe saw an optimizer step but no loss: "
                "it reads the loss from a call of `backward` on a scalar"
            )
            break
        for rank, record in zip(ranks, step, strict=True):
            lines[rank].append(_row(shared | _own_values(record, step)))
    for rank in ranks:
        write_atomically(folder / f"workerlog.{rank}", "".join(f"{line}\n" for line in lines[rank]).encode())
    if len({len(records.steps) for records in ranks.values()}) > 1:
        problem = (
            problem or "the ranks took different numbers of optimizer steps, so the probe cannot put them together"
        )
    return problem and f"{problem}. {WAY_OUT}"


def why_nothing_was_seen(probe_folder: Path, ranks: Mapping[int, RankRecords]) -> str | None:
    """Return the reason why the probe stopped or missed the training, if it did."""
    for rank, records in ranks.items():
        if records.problem:
            return f"the probe stood aside on rank {rank}: {records.problem}"
    if any(records.steps for records in ranks.values()):
        missing = _missing_ranks(ranks)
        return f"the probe saw no step on rank {missing[0]}; all nodes must share the log folder" if missing else None
    if (probe_folder / UNSUPPORTED_FILE).exists():
        return f"the probe did not start: {(probe_folder / UNSUPPORTED_FILE).read_text(encoding='utf-8')}"
    if ranks:
        return (
            "the probe saw a backward pass but no optimizer step: it knows only the subclasses of "
            "torch.optim.Optimizer and paddle.optimizer.Optimizer, with a step that is not compiled"
        )
    return (
        "the probe saw no training. It is loaded as `sitecustomize` through PYTHONPATH, so not under python -I, -E or "
        "-S, nor where the command replaces PYTHONPATH; and it reads only PyTorch and Paddle's dynamic graph"
    )


def _missing_ranks(ranks: Mapping[int, RankRecords]) -> list[int]:
    world_size = max(records.launch.get("world_size", 1) for records in ranks.values())
    return [rank for rank in range(world_size) if rank not in ranks or not ranks[rank].steps]


def _opening_lines(launch: Record) -> Iterator[str]:
    if launch.get("device"):
        yield f"env device={launch['device']}"
    for name, version in launch.get("versions", {}).items():
        if name != "device" and version.isprintable():
            yield f"env {name}={version}"
    yield f"fact world_size={launch.get('world_size')}"
    yield f"fact parallel={launch.get('parallel')}"


def _shared_values(step: Sequence[Record]) -> dict[str, float | None] | None:
    """The frameworks average the ranks' gradients, so the loss that is trained is the plain mean of theirs."""
    losses = [record["loss"] / record["late_divisor"] for record in step if record["loss"] is not None]
    if not losses:
        return None
    # Ranks that split the model were fed the same batch, and it counts once.
    batches = sorted({(record["input_count"], record["input_checksum"]) for record in step if record["input_count"]})
    return {
        "step": step[0]["step"],
        "loss": sum(losses) / len(losses),
        "input_count": sum(count for count, _ in batches) if batches else None,
        "input_checksum": math.fsum(checksum for _, checksum in batches) if batches else None,
    }


def _own_values(own: Record, step: Sequence[Record]) -> dict[str, float | None]:
    values = {"lr": own["lr"], "loss_scale": own["loss_scale"]}
    parts: dict[str, dict[int, Record]] = defaultdict(dict)
    for record in (*step, own):
        for group, part in record["groups"].items():
            if record is own or part["piece"] not in parts[group]:
                parts[group][part["piece"]] = part
    if not parts or len(parts.get("whole", ())) > 1:
        # The ranks hold different weights, and no wrapper says which are copies. A sum could count some twice.
        return values
    whole_model = [part for group in parts.values() for part in group.values()]
    for metric, key in NORMS.items():
        squares = [part[key] for part in whole_model]
        values[metric] = None if None in squares else math.sqrt(sum(squares))
    return values | {"weights_crc": zlib.crc32(str([part["checksum"] for part in whole_model]).encode())}


def _row(values: Mapping[str, float | None]) -> str:
    """Seventeen digits give back the float exactly, and tell the judge that no rounding is to be forgiven."""
    fields = []
    for name, value in values.items():
        if value is not None:
            fields.append(f"{name}={value}" if isinstance(value, int) else f"{name}={value:.16e}")
    return " ".join(fields)
