"""The runs of a matrix as a grid of value against value, which shows where the failures gather."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from accuracy.results.findings import Verdict
from accuracy.results.model import RunResult

# One option with one of its values.
Setting = tuple[str, str]


@dataclass
class Cell:
    """The runs in which two values meet."""

    runs: list[RunResult] = field(default_factory=list)
    is_cause: bool = False

    @property
    def failed(self) -> list[RunResult]:
        return [run for run in self.runs if run.verdict.is_red]

    @property
    def state(self) -> str:
        """`failed` if no run with both values passed; `mixed` if some did, so that these two alone are not to blame."""
        has_a_pass = any(run.verdict is Verdict.PASS for run in self.runs)
        if self.failed:
            return "mixed" if has_a_pass else "failed"
        return "pass" if has_a_pass else "known_defect" if self.runs else "empty"


@dataclass(frozen=True)
class Grid:
    matrix: str
    run_count: int
    settings: Sequence[Setting]
    # A value meets itself in all the runs that have it.
    cells: dict[tuple[Setting, Setting], Cell]


def grids(runs: Sequence[RunResult]) -> list[Grid]:
    """Return one for each matrix that has several runs."""
    by_matrix: dict[str, list[RunResult]] = {}
    for run in runs:
        if run.matrix:
            by_matrix.setdefault(run.matrix, []).append(run)
    return [_grid(matrix, own) for matrix, own in by_matrix.items() if len(own) > 1]


def _grid(matrix: str, runs: Sequence[RunResult]) -> Grid:
    seen = dict.fromkeys(setting for run in runs for setting in (run.options or {}).items())
    options = list(dict.fromkeys(option for option, _ in seen))
    settings = sorted(seen, key=lambda setting: options.index(setting[0]))
    cells = {pair: Cell() for pair in itertools.product(settings, settings)}
    for run in runs:
        values = (run.options or {}).items()
        for pair in itertools.product(values, values):
            cells[pair].runs.append(run)
        cause = list((run.cause or {}).items())
        for pair in itertools.permutations(cause, 2) if len(cause) > 1 else zip(cause, cause, strict=True):
            cells[pair].is_cause = True
    return Grid(matrix, len(runs), settings, cells)
