"""Read what the probe recorded on each rank, and put the ranks' parts of each tensor together.

The probe runs no collective, so a rank knows only its own batch and its own part of the model. Some ranks hold copies
of one part, which must count once, and others hold different parts, which must be added up.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accuracy.probe import rank_files
from accuracy.probe.metrics import ABSENT, MEASURES, UNKNOWN

# Inside a run's folder.
PROBE_FOLDER = "probe"
# A gradient this far below the typical one holds only rounding, which Adam then scales up to a whole update. The bias
# of attention's keys is such a parameter: its true gradient is zero. The keys say whether the arithmetic is coarse.
NEGLIGIBLE = {False: 1e-5, True: 1e-3}

Record = dict[str, Any]
# It has a row for each step, and a column for each trained parameter.
Table = NDArray[np.float64]


@dataclass(frozen=True)
class Described:
    """One rank's part of a parameter or buffer. accuracy/probe/state.py and recorder.py explain the fields."""

    name: str
    role: str
    size: int
    group: str
    part: str
    has_master: bool
    # A tensor of no module has no root.
    root: str | None = None
    layer: str = ""
    is_buffer: bool = False


@dataclass
class RankRecords:
    launch: Record = field(default_factory=dict)
    # The records of each step's turns. Most steps have one.
    steps: dict[int, list[Record]] = field(default_factory=dict)
    # What was saved between steps, and how the process ended.
    between_steps: list[Record] = field(default_factory=list)
    described: dict[str, Described] = field(default_factory=dict)
    # The column of each trained parameter in this rank's tables.
    columns: dict[str, int] = field(default_factory=dict)
    problem: str | None = None

    def add(self, record: Record) -> None:
        self.launch = self.launch or record.get("launch", {})
        self.problem = self.problem or record.get("problem")
        for name, about in record.pop("described", {}).items():
            if name not in self.described or self.described[name].role != "updated":
                self.described[name] = Described(**about)
        if trained := record.pop("trained", None):
            record["columns"] = np.array([self.columns.setdefault(name, len(self.columns)) for name in trained])
            record["measures"] = np.array(list(trained.values()), np.float64)
        if "step" in record:
            self.steps.setdefault(record["step"], []).append(record)
        elif "after_step" in record:
            self.between_steps.append(record)

    @property
    def turns(self) -> list[Record]:
        return [turn for turns in self.steps.values() for turn in turns]

    @cached_property
    def measures(self) -> dict[str, Table]:
        """The probe's MEASURES, and `present`, which is 1 where the optimizer had the parameter in that step."""
        values = np.zeros((len(MEASURES) + 1, len(self.steps), len(self.columns)))
        for row, turns in enumerate(self.steps.values()):
            for turn in turns:
                if "measures" in turn:
                    values[:-1, row, turn["columns"]] = turn["measures"].T
                    values[-1, row, turn["columns"]] = 1
        return dict(zip((*MEASURES, "present"), values, strict=True))

    @cached_property
    def first_rows(self) -> NDArray[np.int64]:
        """The row in which each parameter was first trained."""
        return np.asarray(self.measures["present"].argmax(axis=0))

    def at_start(self, measure: str) -> NDArray[np.float64]:
        return np.asarray(self.measures[measure][self.first_rows, np.arange(len(self.columns))])

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.columns:
            names[self.described[name].group].append(name)
        return dict(names)

    def piece(self, group: str) -> tuple[str, bytes]:
        """Two ranks hold copies of a group if the framework names no different parts, and their weights began alike."""
        names = self.groups[group]
        starts = self.at_start("old_checksum")[[self.columns[name] for name in names]]
        return self.described[names[0]].part, np.sort(starts).tobytes()

    @cached_property
    def state(self) -> dict[str, NDArray[np.float64]]:
        """For each tensor that no optimizer has, the sum of squares and the checksum at each step since it was seen."""
        first_rows: dict[str, int] = {}
        values: dict[str, NDArray[np.float64]] = {}
        for row, turns in enumerate(self.steps.values()):
            for name, sums in (item for turn in turns for item in turn.get("state", {}).items()):
                first_rows.setdefault(name, row)
                values.setdefault(name, np.zeros((len(self.steps), 2)))[row:] = sums
        return {name: values[name][first_rows[name] :] for name in values if name not in self.columns}

    def history(self, name: str, last_step: int | None = None) -> list[list[float]]:
        """Return a tensor's sum of squares and checksum each time that it was measured, up to a step or to the end."""
        is_wanted = np.array([last_step is None or step <= last_step for step in self.steps])
        if name in self.columns:
            column = self.columns[name]
            is_wanted &= self.measures["present"][:, column] > 0
            before_and_after = ("old_weight", "old_checksum", "weight", "checksum")
            rows = np.stack([self.measures[key][is_wanted, column] for key in before_and_after], axis=1).reshape(-1, 2)
        else:
            rows = self.state.get(name, np.zeros((0, 2)))
            rows = rows[is_wanted[len(is_wanted) - len(rows) :]]
        at_the_end = self.between_steps[-1]["live"] if self.between_steps and last_step is None else {}
        return [*rows.tolist(), *([at_the_end[name]] if name in at_the_end else [])]

    def has_changed(self, name: str) -> bool:
        """As text, NaN is equal to NaN."""
        return len({repr(sums) for sums in self.history(name)}) > 1


def read_records(probe_folder: Path) -> dict[int, RankRecords]:
    ranks = {}
    for rank, path in rank_files(probe_folder).items():
        records = ranks[rank] = RankRecords()
        with path.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                try:
                    record = json.loads(line)
                except ValueError:
                    break  # The rank is still writing this line, or was killed over it.
                records.add(record)
    return ranks


def missing_ranks(ranks: Mapping[int, RankRecords]) -> list[int]:
    world_size = max((records.launch.get("world_size", 1) for records in ranks.values()), default=1)
    return [rank for rank in range(world_size) if rank not in ranks or not ranks[rank].steps]


class Recording:
    """The metrics' records of a whole run, as far as all of its ranks have come."""

    def __init__(self, ranks: Mapping[int, RankRecords]) -> None:
        self.ranks = ranks
        self.steps = min((list(records.steps) for records in ranks.values()), key=len)
        self.names = list(dict.fromkeys(name for records in ranks.values() for name in records.columns))
        self.is_coarse = any(turn["coarse"] for records in ranks.values() for turn in records.turns)
        self._columns = {name: column for column, name in enumerate(self.names)}
        # For each group of parameters, the sets of ranks that hold copies of one piece.
        self.holders: dict[str, list[list[int]]] = defaultdict(list)
        pieces: dict[tuple[str, object], list[int]] = defaultdict(list)
        for rank, records in ranks.items():
            for group in records.groups:
                pieces[group, records.piece(group)].append(rank)
        for (group, _), holders in pieces.items():
            self.holders[group].append(holders)
        self._wholes: dict[object, Table] = {}

    @classmethod
    def of(cls, ranks: Mapping[int, RankRecords]) -> "Recording | None":
        """There is none if a rank is missing, or if an earlier release, which recorded less, wrote the records."""
        ranks = {rank: records for rank, records in ranks.items() if records.steps}
        is_whole = not missing_ranks(ranks) and all("losses" in records.turns[0] for records in ranks.values())
        return cls(ranks) if is_whole else None

    @property
    def knows_layout(self) -> bool:
        """If the ranks' weights differ and no wrapper says why, a sum over them could count some twice."""
        return len(self.holders.get("whole", ())) < 2

    @property
    def parallel(self) -> str:
        return str(self.ranks[0].launch.get("parallel", "none"))

    def described(self, name: str) -> Described:
        """Describe a trained parameter, as the first rank that has it does."""
        return next(records.described[name] for records in self.ranks.values() if name in records.columns)

    def copies(self) -> Iterator[tuple[str, int, int]]:
        """Yield the name of each parameter that has copies, with the first rank that holds it and another one."""
        for group, pieces in self.holders.items():
            for first, *others in pieces:
                for rank in others:
                    for name in self.ranks[first].groups[group]:
                        if name in self.ranks[rank].columns:
                            yield name, first, rank

    def series(self, rank: int, name: str, measure: str) -> NDArray[np.float64]:
        return self.ranks[rank].measures[measure][: len(self.steps), self.ranks[rank].columns[name]]

    def counted(self, viewer: int = 0) -> tuple[tuple[str, int], ...]:
        """Choose one rank for each piece of each group. The viewer counts its own copy, so copies that drift show."""
        return tuple(
            (group, viewer if viewer in holders else holders[0])
            for group, pieces in self.holders.items()
            for holders in pieces
        )

    def whole(self, measure: str, viewer: int = 0) -> Table:
        """Add up a sum over each parameter's parts. An absent gradient counts as zero. `size` is the elements."""
        counted = self.counted(viewer)
        if (measure, counted) not in self._wholes:
            total = self._wholes[measure, counted] = np.zeros((len(self.steps), len(self.names)))
            for group, rank in counted:
                records = self.ranks[rank]
                names = records.groups[group]
                if measure == "size":
                    values = np.array([[records.described[name].size for name in names]], np.float64)
                else:
                    values = records.measures[measure][: len(self.steps), [records.columns[name] for name in names]]
                with np.errstate(invalid="ignore", over="ignore"):
                    is_mark = np.isin(values, (ABSENT, UNKNOWN)) & measure.endswith("gradient")
                    total[:, [self._columns[name] for name in names]] += np.where(is_mark, 0, values)
        return self._wholes[measure, counted]

    def has(self, measure: str) -> bool:
        """Whether any parameter has this gradient in any step."""
        return any(
            ((records.measures[measure] != ABSENT) & (records.measures["present"] > 0)).any()
            for records in self.ranks.values()
        )

    @cached_property
    def used_gradient(self) -> str | None:
        """Name the measure that holds the gradient which the update was made from, if one does.

        Some optimizers average the ranks' gradients themselves. Copies then get different gradients, and stay equal.
        """
        if any((records.measures["gradient"] == UNKNOWN).any() for records in self.ranks.values()):
            return None
        if self._copies_agree("gradient") or not self._copies_agree("old_checksum"):
            return "gradient"
        return "late_gradient" if self._copies_agree("late_gradient") and self.whole("late_gradient").any() else None

    @cached_property
    def negligible(self) -> NDArray[np.bool_]:
        """Mark the parameters whose gradient is only rounding. One that is exactly zero, like LoRA's first, is not."""
        gradients = self.whole(self.used_gradient or "gradient")
        norms = np.sqrt(np.where(np.isfinite(gradients), gradients, 0).max(axis=0, initial=0))
        if not norms.any():
            return np.zeros(len(self.names), bool)
        return np.asarray((norms > 0) & (norms < NEGLIGIBLE[self.is_coarse] * np.quantile(norms[norms > 0], 0.75)))

    def _copies_agree(self, measure: str) -> bool:
        return all(
            np.array_equal(self.series(first, name, measure), self.series(other, name, measure), equal_nan=True)
            for name, first, other in self.copies()
        )
