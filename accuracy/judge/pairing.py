"""For `compare`: the curves of each side, and which of them answer to each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.judge.findings import Finding, Kind
from accuracy.judge.rows import chosen_segments, segments_finding
from accuracy.launch.status import Status
from accuracy.parsing.model import Log
from accuracy.parsing.notices import is_placeholder
from accuracy.parsing.numbers import Cells
from accuracy.suite.model import shard_column
from accuracy.suite.schema import Segments


@dataclass(frozen=True)
class Side:
    """A file, or a run's folder with a log for each rank."""

    path: Path
    logs: Mapping[int, Log]
    is_folder: bool = False
    status: Status | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """The rows of one rank in the chosen segments."""

    rank: int
    log: Log
    rows: pd.DataFrame
    # The column that stands for a metric, where that is another.
    sources: Mapping[str, str] = field(default_factory=dict)

    def cells(self, metric: str) -> Cells | None:
        name = self.sources.get(metric, metric)
        if name not in self.log.cells:
            return None
        return Cells(self.rows[name].to_numpy(), self.log.cells[name].styles[self.rows.index.to_numpy()])

    @property
    def is_idle(self) -> bool:
        """Whether this rank does not hold the loss."""
        return self.rows.empty or is_placeholder(self.rows["loss"])


@dataclass(frozen=True)
class Pairing:
    pairs: Sequence[tuple[Curve, Curve]] = ()
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()


def curves_of(side: Side, choice: Segments | None, rank: int | None) -> tuple[dict[int, Curve], list[Finding]]:
    """A side with one rank and one segment has nothing to choose from, so a choice concerns the other side."""
    curves, findings = dict[int, Curve](), []
    for number, log in side.logs.items():
        if rank is not None and len(side.logs) > 1 and number != rank:
            continue
        segments = chosen_segments(log, choice)
        if not segments:
            findings.append(_in_file(segments_finding(number, log, choice), log))
            continue
        rows = log.rows if len(segments) == len(log.segment_lines) else log.rows[log.rows["segment"].isin(segments)]
        if "rank" in rows and rows["rank"].nunique() > 1 and len(side.logs) == 1:
            curves |= {
                int(part["rank"].iloc[0]): Curve(int(part["rank"].iloc[0]), log, part)
                for _, part in rows.groupby("rank")
            }
        else:
            curves[number] = Curve(number, log, rows)
    if rank is not None and (len(curves) > 1 or len(side.logs) > 1) and not findings:
        curves = {number: curve for number, curve in curves.items() if number == rank}
        findings += [] if curves else [_missing(rank, side)]
    elif side.is_folder:
        findings += [_missing(number, side) for number in range(min(max(side.logs), 2**16)) if number not in side.logs]
    return curves, findings


def pair_ranks(expected: Mapping[int, Curve], actual: Mapping[int, Curve], sides: tuple[Side, Side]) -> Pairing:
    if not expected or not actual:
        return Pairing()
    if len(expected) == 1:
        return _against_one(next(iter(expected.values())), actual)
    findings = [_missing(rank, sides[1]) for rank in expected.keys() - actual.keys()]
    findings += [
        Finding(Kind.EXTRA_RANK, f"rank {rank} is not in {sides[0].path}", rank)
        for rank in actual.keys() - expected.keys()
    ]
    pairs = [(expected[rank], actual[rank]) for rank in sorted(expected.keys() & actual.keys())]
    idle = [one.rank for one, other in pairs if one.is_idle and np.array_equal(one.rows["loss"], other.rows["loss"])]
    if not idle or len(idle) == len(pairs):
        return Pairing(pairs, findings)
    note = f"rank {', '.join(map(str, idle))} logs no loss, or a constant placeholder, on both sides and was left out"
    return Pairing([pair for pair in pairs if pair[0].rank not in idle], findings, [note])


def mean_of_ranks(curves: Mapping[int, Curve], metrics: Sequence[str]) -> tuple[dict[int, Curve], list[Finding]]:
    """As the suite's `combine: mean`: tokens add up, and weigh the rest if every rank logs them."""
    if len(curves) < 2:
        return dict(curves), []
    first, *others = curves.values()
    if any(not np.array_equal(first.rows["step"], other.rows["step"]) for other in others):
        message = f"the ranks beside {first.log.path} do not log the same steps, so they have no mean"
        return {}, [Finding(Kind.MISSING_STEP, message, file=first.log.path)]
    tables = [curve.rows for curve in curves.values()]
    weights = np.array([table["tokens"] for table in tables]) if all("tokens" in table for table in tables) else None
    means = {}
    for name in filter(first.rows.__contains__, metrics):
        values = np.array([table.get(name, table["step"] * np.nan) for table in tables])
        with np.errstate(invalid="ignore"):
            shares = 1 / len(tables) if weights is None else weights / weights.sum(axis=0)
            means[name] = (values if name == "tokens" else values * shares).sum(axis=0)
    return {first.rank: replace(first, rows=first.rows.assign(**means))}, []


def _against_one(expected: Curve, actual: Mapping[int, Curve]) -> Pairing:
    """Each rank answers to the one curve, or to its own data shard's if that was recorded."""
    curves = list(actual.values())
    if all(_share_a_loss(curves[0], other) for other in curves[1:]):
        return Pairing([(expected, curve) for curve in curves])
    shards = [shard_column("loss", curve.rank, len(curves)) for curve in curves]
    if all(name in expected.log.cells for name in shards):
        return Pairing(list(_with_shards(expected, curves)), notes=["each rank was held against its data shard's loss"])
    note = "the ranks log different losses, and each was held against the one curve; see --rank and --combine mean"
    return Pairing([(expected, curve) for curve in curves], notes=[note])


def _with_shards(expected: Curve, curves: Sequence[Curve]) -> Iterator[tuple[Curve, Curve]]:
    for curve in curves:
        sources = {metric: shard_column(metric, curve.rank, len(curves)) for metric in ("loss", "tokens")}
        yield replace(expected, sources=sources), curve


def _share_a_loss(one: Curve, other: Curve) -> bool:
    """Ranks that log the whole batch's loss agree at the first step even if they part later."""
    size = min(len(one.rows), len(other.rows))
    equal = np.isclose(one.rows["loss"].iloc[:size], other.rows["loss"].iloc[:size], rtol=1e-7, atol=0)
    return bool(equal[:1].all() or 2 * equal.sum() > size)


def _missing(rank: int, side: Side) -> Finding:
    return Finding(Kind.MISSING_RANK, f"rank {rank} is missing from {side.path}; --rank compares one rank alone", rank)


def _in_file(finding: Finding, log: Log) -> Finding:
    return replace(finding, message=f"{log.path}:{finding.message.partition(':')[2]}")
