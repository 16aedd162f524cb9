"""What the parser is told, and what it answers."""

import codecs
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from accuracy.errors import UsageError
from accuracy.parsing import vocabulary as words
from accuracy.parsing.failure import Failure
from accuracy.parsing.numbers import Cells
from accuracy.parsing.resolution import Resolution
from accuracy.parsing.vocabulary import column_name


@dataclass(frozen=True)
class Options:
    step_field: str | None = None
    loss_field: str | None = None
    pattern: str | None = None
    # For a log that prints no step: the steps from one row to the next.
    step_interval: int = 1
    # The other columns to convert, under their common names. None: all.
    metrics: tuple[str, ...] | None = None
    # The name of one of Python's codecs. None: UTF-8.
    encoding: str | None = None
    # The log's name for a column, and ours: `{"optim/gnorm_before_clip": "grad_norm"}`.
    columns: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError) as error:
            raise UsageError(f"--encoding {self.encoding} is not known. Give one such as gbk or utf-16.") from error
        if self.step_interval < 1:
            raise UsageError(f"--step-interval is {self.step_interval}. Give the steps between two rows, at least 1.")
        try:
            groups = re.compile(self.pattern).groupindex if self.pattern is not None else None
        except (re.error, OverflowError, RecursionError) as error:
            raise UsageError(f"--pattern is not a regular expression: {error}.") from error
        if groups is not None and (self.loss or "loss") not in map(column_name, groups):
            raise UsageError(r"--pattern needs a group named loss, as in 'it (?P<step>\d+) L=(?P<loss>\S+)'.")

    @cached_property
    def step(self) -> str | None:
        return self.step_field and column_name(self.step_field)

    @cached_property
    def loss(self) -> str | None:
        return self.loss_field and column_name(self.loss_field)

    @cached_property
    def renamed(self) -> dict[str, str]:
        return {column_name(theirs): column_name(ours) for theirs, ours in self.columns.items()}

    def may_be_step(self, name: str) -> bool:
        name = self.renamed.get(name, name)
        return name == self.step if self.step else name in words.STEPS

    def may_be_loss(self, name: str) -> bool:
        name = self.renamed.get(name, name)
        return name == self.loss if self.loss else words.is_loss(name) or name in words.LAST_RESORTS

    def is_key(self, name: str) -> bool:
        """Whether a column can decide what the rows are."""
        return name in (*words.COUNTERS, "segment") or self.may_be_step(name) or self.may_be_loss(name)

    def is_asked_for(self, name: str) -> bool:
        """Whether the user named this column, or a metric that it may stand in for."""
        asked = ("lr", "grad_norm") if self.metrics is None else self.metrics
        return name in self.renamed or name in asked or words.stands_for(name) in asked

    def wants(self, name: str) -> bool:
        """Whether a column's values are needed. A name that starts with `#` is one of the parser's own."""
        if self.metrics is None or name.startswith("#") or "_shard" in name:
            return True
        return self.is_key(name) or self.is_asked_for(name) or words.may_count(name)

    def is_run_summary(self, names: Collection[str]) -> bool:
        """Hugging Face prints `train_runtime` at the end, but in every row too if it counts the tokens seen."""
        return words.RUN_SUMMARY in names and "loss" not in names


@dataclass(frozen=True)
class Statement:
    """A `fact`, `env` or `flag` line."""

    kind: str
    name: str
    value: str
    line: int
    segment: int = 1


@dataclass(frozen=True)
class DamagedLine:
    """A line that looks like a training row, but is truncated or garbled."""

    line: int
    text: str
    segment: int
    step: int | None = None
    rank: int | None = None


class _Resolutions(Mapping[str, Resolution]):
    """Measures a column when it is first asked for."""

    def __init__(self, cells: Mapping[str, Cells], is_float32: bool) -> None:
        self._cells, self._is_float32 = cells, is_float32
        self._known: dict[str, Resolution] = {}

    def __getitem__(self, name: str) -> Resolution:
        if name not in self._known:
            self._known[name] = replace(Resolution.of(self._cells[name]), float32=self._is_float32)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


@dataclass(frozen=True, eq=False)
class Log:
    path: Path
    # `step`, `segment` (from 1), `line`, `rank` if the lines name one, and the metrics, in file order.
    table: pd.DataFrame
    # The metrics of the table's rows, with how each value was printed.
    cells: Mapping[str, Cells]
    statements: tuple[Statement, ...] = ()
    damaged: tuple[DamagedLine, ...] = ()
    # The first line of each segment.
    segment_lines: tuple[int, ...] = (1,)
    failure: Failure | None = None
    last_lines: tuple[str, ...] = ()
    # The last error anywhere in the log, even one that the process outlived.
    last_error: Failure | None = None
    # What had to be decided, what else there is to say, and what a reader should distrust.
    choices: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # The fields that were seen, and not asked for.
    unconverted: tuple[str, ...] = ()
    # The step starts again in each epoch, or in each `phase` with its own name for the loss.
    by_epoch: bool = False
    # For each metric, the steps at which a golden file, a truth or a table has a placeholder for a value.
    gaps: Mapping[str, tuple[int, ...]] | None = None
    # A truth that says that it leaves steps out.
    sparse: bool = False
    # The step of the first row after each line that says that a checkpoint was loaded.
    resumed_at: tuple[int, ...] = ()
    # The values were stored as float32, not printed.
    is_float32: bool = False
    # Some rows are draws of a progress bar.
    is_from_a_bar: bool = False
    # The file is bare numbers, so what its columns are was assumed.
    is_headerless: bool = False
    # Nothing counts the steps, so the rows were numbered.
    is_numbered: bool = False

    @cached_property
    def printed(self) -> pd.DataFrame:
        """True where the row had the metric, which tells a logged NaN from a gap."""
        return pd.DataFrame({name: cells.printed for name, cells in self.cells.items()})

    @cached_property
    def resolution(self) -> Mapping[str, Resolution]:
        return _Resolutions(self.cells, self.is_float32)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The table without the rows of damaged lines, which it keeps for their step."""
        return (
            self.table[~self.table["line"].isin([damage.line for damage in self.damaged])]
            if self.damaged
            else self.table
        )

    @property
    def counters(self) -> list[str]:
        """The columns that tell one rank's rows apart within a segment, the slowest first."""
        return [name for name in ("phase", "epoch") if self.by_epoch and name in self.table] + ["step"]

    def of_rank(self, rank: int) -> "Log":
        of_rank = (self.table["rank"] == rank).to_numpy()
        return replace(
            self,
            table=self.table[of_rank].reset_index(drop=True),
            cells={name: cells[of_rank] for name, cells in self.cells.items()},
            damaged=tuple(damage for damage in self.damaged if damage.rank in (None, rank)),
        )

    def with_steps(self, steps: ArrayLike) -> "Log":
        """Return the same rows with other steps, one for each row of `table`."""
        table = self.table.assign(step=np.asarray(steps, np.int64))
        return replace(self, table=table, by_epoch=False, resumed_at=())

    def numbered_through(self) -> "Log":
        """Where the step starts again in each epoch, count each segment's rows from 1 instead."""
        if not self.by_epoch:
            return self
        choice = f"the step starts again in each {self.counters[0]}, so the rows are counted from 1 instead"
        return replace(self.with_steps(self.table.groupby("segment").cumcount() + 1), choices=(*self.choices, choice))
