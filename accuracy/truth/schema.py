"""A truth, and its file as it is written. docs/reference/file-formats.md describes each key."""

import datetime
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Final, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator

from accuracy.suite.limit import Limit
from accuracy.suite.schema import Text
from accuracy.yamlfile import Model

SCHEMA: Final = 1
# These would differ on every machine, and say nothing about the numbers.
UNRECORDED_ENVIRONMENT = ("paddle_path", "python_path")
# The words for a value that was not recorded, and for a gradient norm at a step that loss scaling skipped.
GAP, OVERFLOW = "nan", "overflow"
REPEAT_COLUMN = re.compile(r"(.+)_repeat([2-9]|[1-9]\d{1,8})")

Values = TypeVar("Values")


def repeat_column(name: str, number: int) -> str:
    """Name the column that holds a metric of a further launch of the reference run. These count from 2."""
    return f"{name}_repeat{number}"


def column_of_run(name: str, run: str) -> str:
    """Name a column that holds for one run of the recipe alone, as in `loss_shard0of2@ddp`."""
    return f"{name}@{run}"


def by_repeat(columns: Mapping[str, Values]) -> list[dict[str, Values]]:
    """Return the columns of the recorded run, and then those of each repeat under their plain names."""
    found: dict[int, dict[str, Values]] = {1: {}}
    for name, values in columns.items():
        match = REPEAT_COLUMN.fullmatch(name)
        plain, number = (match[1], int(match[2])) if match and match[1] in columns else (name, 1)
        found.setdefault(number, {})[plain] = values
    return [found[number] for number in sorted(found)]


def _number_or_word(value: Any, as_number: ValidatorFunctionWrapHandler) -> Any:
    if value is None or value == GAP:
        return np.nan
    return np.inf if value == OVERFLOW else as_number(value)


Rows = dict[Annotated[int, Field(ge=0, lt=2**63)], dict[str, Annotated[float, WrapValidator(_number_or_word)]]]


@dataclass(frozen=True, eq=False)
class StepTable:
    """The recorded values in the order of their steps. A gap is NaN, and an overflow infinity."""

    steps: NDArray[np.int64]
    columns: Mapping[str, NDArray[np.float64]]

    @classmethod
    def of_rows(cls, rows: Mapping[int, Mapping[str, float]]) -> "StepTable":
        steps = sorted(rows)
        names = dict.fromkeys(name for row in rows.values() for name in row)
        columns = {name: np.array([rows[step].get(name, np.nan) for step in steps], np.float64) for name in names}
        return cls(np.array(steps, np.int64), columns)

    def value(self, name: str, step: int) -> float | None:
        row = int(np.searchsorted(self.steps, step))
        if name not in self.columns or row == len(self.steps) or self.steps[row] != step:
            return None
        return float(self.columns[name][row]) if np.isfinite(self.columns[name][row]) else None

    def keeping_columns_of(self, runs: Collection[str], old: "StepTable") -> "StepTable":
        """Add the old columns of some runs that were not trained again. They hold as long as the loss is the same."""
        if not np.array_equal(self.columns.get("loss", []), old.columns.get("loss", [])):
            return self
        kept = {name: values for name, values in old.columns.items() if name.partition("@")[2] in runs}
        return StepTable(self.steps, {**self.columns, **kept})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StepTable) or self.columns.keys() != other.columns.keys():
            return False
        pairs = [(self.steps, other.steps), *((self.columns[name], other.columns[name]) for name in self.columns)]
        return all(np.array_equal(ours, theirs, equal_nan=True) for ours, theirs in pairs)


class Printed(Model):
    """How finely a column was printed."""

    decimals: int = Field(ge=-400, le=400)
    digits: int = Field(ge=1, le=400)
    float32: bool = False


class Figure(Model):
    """One thing that training did to one tensor. accuracy/judge/tensors.py makes and compares these."""

    elements: int
    value: float
    # A difference of the value is measured as a share of this.
    scale: float


# By what was measured, and then by the tensor's name.
Figures = dict[str, dict[str, Figure]]


class Header(Model):
    """All of a truth but its steps."""

    schema_version: Literal[1] = Field(alias="schema")
    recipe: str
    platform: str
    revision: int = Field(ge=1)
    reason: str = Field(min_length=1)
    date: datetime.date
    commit: Text | None = None
    reference: str | None = None
    environment: dict[str, Text] = {}
    flags: dict[str, Text] = {}
    facts: dict[str, Text] = {}
    # For each run, the ranks that do not report and still logged a finite loss. NaN in those is a regression.
    finite_ranks: dict[str, list[int]] = {}
    # For each run under the probe, the health checks that it failed, as `check:name`.
    health: dict[str, list[str]] = {}
    tensors: Figures = {}
    limits: dict[str, dict[str, Limit]] = {}
    # For the columns whose values do not show it themselves.
    printed: dict[str, Printed] = {}
    # Only if this is said does a step that is left out go unchecked, and not count as a gap.
    sparse: bool = False


class TruthFile(Header):
    steps: Rows = {}


class Truth(Header):
    model_config = ConfigDict(arbitrary_types_allowed=True, populate_by_name=True)

    table: StepTable

    @property
    def launch_count(self) -> int:
        """How often the reference was launched for this truth."""
        return len(by_repeat(self.table.columns))

    @property
    def loss_spread(self) -> float:
        """The largest difference between the losses of those launches."""
        losses = [columns["loss"] for columns in by_repeat(self.table.columns) if "loss" in columns]
        return float(np.nan_to_num(np.ptp(losses, axis=0)).max()) if losses else 0.0
