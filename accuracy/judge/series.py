"""Hold one column against another, aligned by step."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from accuracy.judge.findings import Excess, Finding, Kind, name_steps
from accuracy.judge.trace import Trace
from accuracy.parsing.resolution import Resolution
from accuracy.suite.limit import Limit


@dataclass(frozen=True, eq=False)
class Column:
    """One metric of one rank, or of all ranks combined (`rank` is None), indexed by step. `lines` is alike."""

    metric: str
    values: "pd.Series[float]"
    lines: "pd.Series[int]"
    file: Path
    rank: int | None = None
    resolution: Resolution | None = None

    @property
    def label(self) -> str:
        return f"{'the ranks combined' if self.rank is None else f'rank {self.rank}'}: {self.metric}"


@dataclass(frozen=True)
class Comparison:
    findings: tuple[Finding, ...] = ()
    max_abs_diff: float | None = None
    # The last printed place of the column.
    resolution: float | None = None
    traces: tuple[Trace, ...] = ()


def compare_column(
    column: Column, expected: "pd.Series[float]", limit: Limit, against: str, slack: ArrayLike = 0.0
) -> Comparison:
    """Compare the steps that are finite on both sides. Gaps and NaN are reported by those who find them.

    `slack` widens the limit, for each of the column's values.
    """
    order = np.argsort(column.values.index.to_numpy(), kind="stable")
    steps, actual = column.values.index.to_numpy(np.int64)[order], column.values.to_numpy()[order]
    wanted = expected.reindex(column.values.index).to_numpy()[order]
    allowed = limit.allowed(steps, wanted) + np.broadcast_to(slack, order.shape)[order]
    finite = np.isfinite(wanted) & np.isfinite(actual)

    findings, coarsest = [], None
    if column.resolution and finite.any():
        unit = column.resolution.unit(wanted)
        coarsest = float(unit[finite].max())
        if (coarse := finite & (unit > allowed)).any():
            printed = (f"{value!r}".removesuffix(".0") for value in expected.tolist())
            coarse &= unit > Resolution.measure(printed).unit(wanted)
        if coarse.any():
            message = (
                f"{column.label} is printed to {unit[coarse].max():g}, more coarsely than {against} and "
                f"the limit ({limit}) need. Print more digits"
            )
            findings.append(Finding(Kind.COARSE_LOG, message, column.rank, column.metric, file=column.file))
            allowed = allowed + coarse * unit  # Rounding is no sign that the numbers moved.
    trace = Trace(column.metric, column.rank, steps, wanted, actual, allowed)
    if (bad := finite & trace.bad).any():
        pairs = {"expected": wanted, "actual": actual, "diff": trace.diff, "line": column.lines.to_numpy()[order]}
        findings.append(_excess_finding(column, pd.DataFrame(pairs, steps)[bad], limit, against))
    return Comparison(tuple(findings), float(trace.diff[finite].max()) if finite.any() else None, coarsest, (trace,))


def disagreement(column: Column, other: Column, limit: Limit) -> list[Finding]:
    """Compare two ranks that should log the same value."""
    expected = other.values[~other.values.index.duplicated(keep="last")]
    found = compare_column(replace(column, resolution=None), expected, limit, f"rank {other.rank}").findings
    return [replace(finding, kind=Kind.RANKS_DISAGREE) for finding in found]


def _excess_finding(column: Column, bad: pd.DataFrame, limit: Limit, against: str) -> Finding:
    first, steps = bad.iloc[0], tuple(bad.index.unique().tolist())
    excess = Excess(
        against=against,
        expected=float(first["expected"]),
        actual=float(first["actual"]),
        limit=limit.at(steps[0]),
        worst_step=int(bad.index.to_numpy()[bad["diff"].argmax()]),
        worst_diff=float(bad["diff"].max()),
    )
    message = (
        f"{column.label} disagrees with {against} at {name_steps(steps)}, "
        f"by up to {excess.worst_diff:.2g} at step {excess.worst_step} (limit {limit.at(excess.worst_step)})"
    )
    return Finding(
        Kind.OUT_OF_TOLERANCE, message, column.rank, column.metric, steps, column.file, int(first["line"]), excess
    )
