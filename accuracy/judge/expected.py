"""What a run is held against: the stored truth, or another run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from accuracy.judge.curve import NO_STEPS, Column, Curve, Window, is_ascending
from accuracy.judge.logs import RunLogs
from accuracy.judge.overflow import recovered_rows
from accuracy.parsing.resolution import Resolution
from accuracy.results.findings import Finding, Kind
from accuracy.results.trace import Floats, Integers
from accuracy.truth.changes import Origin
from accuracy.truth.schema import Figures, Truth, by_repeat, column_of_run

# Values such as 0.001 or 2.25 may be round by design, so they say nothing of how they were printed.
TELLING_DIGITS = 4
TELLING_VALUES = 5


@dataclass(frozen=True, eq=False)
class Expected:
    name: str
    # The whole batch's metrics, and each data shard's where they are known. An overflow is infinity.
    columns: Mapping[str, Column] = field(default_factory=dict)
    # For a run that is compared rank by rank, in place of `columns`.
    by_rank: Mapping[int, Mapping[str, Column]] = field(default_factory=dict)
    # None if there is nothing to compare with.
    origin: Origin | None = None
    truth: Truth | None = None
    # The truth's revision or the other side's path, from which changes are counted.
    since: str | None = None
    # It says that it leaves steps out.
    sparse: bool = False
    # Further runs of the same training, whose spread the noise rules measure.
    repeats: tuple["Expected", ...] = ()
    # For each run, the ranks that do not report and whose loss was finite all the same.
    finite_ranks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # Under the probe: the health checks that each run failed, and what training did to each tensor.
    health: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tensors: Figures = field(default_factory=dict)
    # What is wrong with it, or why there is none.
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def exists(self) -> bool:
        return self.origin is not None

    def column(self, name: str, rank: int | None) -> Column | None:
        if self.by_rank and rank is not None:
            return self.by_rank.get(rank, {}).get(name)
        return self.columns.get(name)

    def for_run(self, run: str) -> "Expected":
        """Give the columns that a truth has for this run alone their plain names."""
        suffix = column_of_run("", run)
        own = {name.removesuffix(suffix): column for name, column in self.columns.items() if name.endswith(suffix)}
        shared = {name: column for name, column in self.columns.items() if "_shard" not in name or "@" not in name}
        return self if len(shared) == len(self.columns) else replace(self, columns=shared | own)

    def up_to(self, last_step: int | None) -> "Expected":
        """Leave out the later steps. What training did to each tensor is summed over all steps, so that goes too."""
        if last_step is None:
            return self
        columns = {
            name: replace(column.only(column.steps <= last_step), gaps=column.gaps[column.gaps <= last_step])
            for name, column in self.columns.items()
        }
        note = "the tensors were not compared, because the run has a `last_step` and their figures cover all steps"
        return replace(self, columns=columns, tensors={}, notes=(*self.notes, note) if self.tensors else self.notes)

    @classmethod
    def lacking(cls, why: str) -> "Expected":
        return cls("nothing", findings=(Finding(kind=Kind.MISSING_TRUTH, message=why),))

    @classmethod
    def of_truth(cls, truth: Truth, window: Window | None = None) -> "Expected":
        columns, steps = {}, truth.table.steps
        inside = (window or Window()).holds(steps)
        for name, values in truth.table.columns.items():
            stated = truth.printed.get(name)
            resolution = Resolution(**dict(stated)) if stated else shown_resolution(values)
            known = ~np.isnan(values)
            rows, gaps = known & inside, steps[~known & inside]
            columns[name] = Column(
                name, steps[rows], values[rows], resolution=resolution, gaps=gaps, all_steps=steps[known]
            )
        since = f"truth revision {truth.revision}"
        own, *others = by_repeat(columns)
        repeats = tuple(cls("a repeat", columns) for columns in others)
        origin = Origin.of(truth)
        return cls(
            "the truth",
            own,
            origin=origin,
            truth=truth,
            since=since,
            sparse=truth.sparse,
            repeats=repeats,
            finite_ranks=truth.finite_ranks,
            health=truth.health,
            tensors=truth.tensors,
        )

    @classmethod
    def of_run(cls, logs: RunLogs, name: str, since: str | None = None) -> "Expected":
        columns: dict[str, Column] = {}
        for column_name, column in logs.columns:
            if column_name not in columns:
                columns[column_name] = _settled(column, logs.curves)
        return cls(
            name,
            columns,
            origin=logs.origin,
            since=since,
            finite_ranks={logs.run.name: logs.finite_ranks},
            health=logs.stored_health,
            tensors=logs.tensors,
        )

    @classmethod
    def of_each_rank(cls, logs: RunLogs, name: str) -> "Expected":
        by_rank = {
            curve.rank: {metric: _settled(column, [curve]) for metric, column in curve.columns.items()}
            for curve in logs.curves
        }
        return cls(
            name,
            by_rank=by_rank,
            origin=logs.origin,
            finite_ranks={logs.run.name: logs.finite_ranks},
            health=logs.stored_health,
            tensors=logs.tensors,
        )


# For a run that answers to its reference alone, or is being recorded.
NOTHING = Expected("nothing")


def shown_resolution(values: Floats) -> Resolution | None:
    """Return how finely some stored values were printed, if they show it. Trailing zeros are lost in a truth."""
    finite = values[np.isfinite(values)]
    if len(np.unique(finite)) < TELLING_VALUES:
        return None
    resolution = Resolution.of_values(finite)
    return resolution if resolution.digits >= TELLING_DIGITS else None


def left_out_steps(recorded: Integers, unknown: Integers) -> Integers:
    """Of the steps that a truth lacks, return those that it leaves out because it is sparse.

    A sparse truth is evenly spaced, or lacks at least as many steps as it has. One that is regular but for a hole
    has lost data, and none vouches for what comes after its end.
    """
    recorded = np.unique(recorded)
    strides = np.diff(recorded)
    if not len(strides):
        return NO_STEPS
    inside = unknown[(unknown > recorded[0]) & (unknown < recorded[-1])]
    # The first stride may be shorter, as in steps 1, 10, 20, 30.
    if (strides[1:] == strides[-1]).all() and strides[0] <= strides[-1]:
        # A log of every tenth step starts at 10, and so leaves out the nine before that too.
        leading = unknown[(unknown > recorded[0] - strides[0]) & (unknown < recorded[0])]
        return np.concatenate([leading, inside]) if len(inside) else NO_STEPS
    is_regular = np.unique(strides, return_counts=True)[1].max() > len(strides) / 2
    neighbours = np.maximum(np.append(0, strides[:-1]), np.append(strides[1:], 0))
    if is_regular and (strides > neighbours).any():
        return NO_STEPS
    return inside if len(inside) >= ((recorded >= unknown.min()) & (recorded <= unknown.max())).sum() else NO_STEPS


def _settled(column: Column, curves: Iterable[Curve]) -> Column:
    """Keep one value a step. An overflow becomes infinity, and any other value that is not finite a gap."""
    lost = ~np.isfinite(column.values)
    if lost.any():
        own = [curve for curve in curves if curve.columns.get("grad_norm") is column]
        overflows = recovered_rows(own[0]) if own else np.zeros(len(lost), bool)
        gaps = np.union1d(column.gaps, column.steps[lost & ~overflows])
        column = replace(column, values=np.where(overflows, np.inf, column.values), gaps=gaps).only(~lost | overflows)
    if is_ascending(column.steps):
        return column
    return column.only(np.append(column.steps[1:] != column.steps[:-1], True))
