"""The Python interface. docs/guides/noise.md describes it; every other module is internal."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

import pandas as pd
from pydantic import ValidationError
from typing_extensions import Unpack

from accuracy.commands import compare as command
from accuracy.commands.compare import Rules
from accuracy.commands.parse import column_order
from accuracy.errors import AccuracyError, UsageError
from accuracy.judge.curve import Window
from accuracy.parsing.model import Options
from accuracy.parsing.notices import describe, log_warnings, require_rows
from accuracy.report import text
from accuracy.results.findings import Verdict
from accuracy.runs.sources import read_file
from accuracy.suite.limit import Limit
from accuracy.yamlfile import suggestion

__all__ = ["AccuracyError", "Comparison", "LogWarning", "assert_matches", "compare", "parse"]


class LogWarning(UserWarning):
    """A log gave a table, but something in it should be distrusted."""


class _Reading(TypedDict, total=False):
    step_field: str | None
    loss_field: str | None
    pattern: str | None
    step_interval: int
    encoding: str | None


class _Judging(_Reading, total=False):
    atol: float
    rtol: float
    metrics: Sequence[str]
    limits: Mapping[str, Mapping[str, float]]
    steps: tuple[int | None, int | None]
    segments: Literal["last", "stitch"] | int | None
    rank: int | None
    combine: Literal["mean"] | None
    noise: bool
    repeats: Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Comparison:
    verdict: Literal["pass", "regression", "broken"]
    first_bad_step: int | None
    max_abs_diff: float | None
    # The last printed place of the coarser side's loss: the precision that was really compared.
    resolution: float | None
    report: str

    def __bool__(self) -> bool:
        """So that `assert compare(...)` cannot pass by accident."""
        return self.verdict == "pass"


def parse(log: str | os.PathLike[str], **reading: Unpack[_Reading]) -> pd.DataFrame:
    """Return every training row in file order. `attrs["notes"]` says how the log was read."""
    read = read_file(Path(log), Options(**reading))
    require_rows(read)
    for warning in log_warnings(read):
        warnings.warn(f"{read.path}: {warning}", LogWarning, stacklevel=2)
    table = read.rows[column_order(read)].reset_index(drop=True)
    table.attrs["notes"] = list(describe(read))
    return table


def compare(expected: str | os.PathLike[str], actual: str | os.PathLike[str], **how: Unpack[_Judging]) -> Comparison:
    """Judge a file or run folder against another, as `accuracy compare` does."""
    if unknown := how.keys() - _Judging.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}. {suggestion(min(unknown), _Judging.__optional_keys__)}")
    reading: dict[str, Any] = {key: value for key, value in how.items() if key in _Reading.__optional_keys__}
    options = Options(**reading)
    (run,) = command.compare(Path(expected), Path(actual), _rules(how), options).runs
    details = [] if run.verdict is Verdict.PASS else text.details(run)
    report = "\n".join([f"{run.name}: {run.verdict.value}, {text.headline(run)}", *details, *text.notes([run])])
    verdict = cast(Literal["pass", "regression", "broken"], run.verdict.value)
    return Comparison(verdict, run.first_bad_step, run.max_abs_diff, run.resolution, report)


def assert_matches(expected: str | os.PathLike[str], actual: str | os.PathLike[str], **how: Unpack[_Judging]) -> None:
    """Raise AssertionError, with the report, unless the comparison passes."""
    __tracebackhide__ = True
    if not (comparison := compare(expected, actual, **how)):
        raise AssertionError(comparison.report)


def _rules(how: _Judging) -> Rules:
    try:
        limit = Limit(atol=how.get("atol", 0.0), rtol=how.get("rtol", 0.0))
        own_limits = {name: Limit.model_validate(dict(bounds)) for name, bounds in how.get("limits", {}).items()}
    except ValidationError as error:
        raise UsageError("a limit is made of atol and rtol, which must be finite numbers of 0 or more.") from error
    segments, combine, metrics = how.get("segments"), how.get("combine"), how.get("metrics", ())
    if not (segments in (None, "last", "stitch") or isinstance(segments, int)) or combine not in (None, "mean"):
        raise UsageError("segments must be 'last', 'stitch' or a number from 1, and combine must be 'mean'.")
    window = Window(*how.get("steps", (None, None)))
    names = [metrics] if isinstance(metrics, str) else metrics
    repeats = how.get("repeats") or ()
    paths = [Path(repeats)] if isinstance(repeats, str | os.PathLike) else list(map(Path, repeats))
    noise = how.get("noise", False)
    return Rules(limit, names, own_limits, window, segments, how.get("rank"), combine == "mean", noise, paths)
