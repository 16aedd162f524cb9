"""The ranks of one run: their mean, and whether those that should agree do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from accuracy.judge.curve import Column, Curve
from accuracy.judge.values import compare_values
from accuracy.parsing.resolution import FLOAT64_DIGITS
from accuracy.results.findings import Finding, Kind, name_steps
from accuracy.results.trace import Floats, Integers
from accuracy.suite.run import Run, shard_column


def named_columns(
    run: Run, curves: Sequence[Curve], metrics: Sequence[str], mean_only: bool
) -> Iterator[tuple[str, Column]]:
    """Yield each rank's columns and the whole batch's, with the name of their counterpart in a truth."""
    for metric in metrics:
        takes_mean = run.logs_own(metric) or (mean_only and len(run.reporters) > 1)
        for column in [] if takes_mean and mean_only else _of_each_rank(curves, metric):
            shard = run.shards[column.rank or 0]
            yield shard_column(metric, shard, run.shard_count) if takes_mean else metric, column
        if takes_mean and (combined := combined_column(run, curves, metric)):
            yield metric, combined


def combined_column(run: Run, curves: Sequence[Curve], metric: str) -> Column | None:
    """Return the whole batch's value of a metric that each rank logs for its own shard.

    Tokens add up. The rest is weighted by tokens, because a plain mean of masked means is not the batch's mean.
    """
    columns = _of_each_rank(curves, metric)
    if len(columns) < len(run.reporters):
        return None
    steps = reduce(np.intersect1d, [column.steps for column in columns])
    values = np.array([column.at(steps) for column in columns])
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        if metric == "tokens":
            total = (values / _copies(run)).sum(axis=0)
        else:
            weights = _tokens(curves, steps) / _copies(run)
            # Counted from the first rank's value, equal values have exactly that mean.
            total = values[0] + ((values - values[0]) * weights).sum(axis=0) / weights.sum(axis=0)
    first = columns[0]
    lines = None if first.lines is None else first.lines[np.searchsorted(first.steps, steps)]
    resolution = first.resolution
    if resolution and metric == "tokens":
        resolution = replace(resolution, digits=FLOAT64_DIGITS)  # A sum is longer than its parts, and as fine.
    return replace(first, steps=steps, values=total, rank=None, lines=lines, resolution=resolution)


def weight_findings(run: Run, curves: Sequence[Curve]) -> Iterator[Finding]:
    """Tokens that cannot weigh the losses would leave them out of the mean, and so out of the comparison."""
    columns = _of_each_rank(curves, "loss")
    if not run.logs_own("loss") or len(columns) < len(run.reporters):
        return
    steps = reduce(np.intersect1d, [column.steps for column in columns])
    tokens = _tokens(curves, steps)
    unusable = ~(np.isfinite(tokens) & (tokens >= 0)).all(axis=0) | ~(tokens > 0).any(axis=0)
    if unusable.any():
        message = (
            f"the ranks' tokens are zero, negative or not finite at {name_steps(steps[unusable])}, "
            "so their losses have no mean. Log each rank's real count, or none"
        )
        yield Finding(kind=Kind.NOT_COMPARED, message=message, steps=steps[unusable], file=columns[0].file)
        return
    for column, counts in zip(columns, tokens, strict=True):
        if len(counts) and not counts.any():
            message = f"rank {column.rank} logs 0 tokens at every step, so its loss has no part in the ranks' mean"
            yield Finding(kind=Kind.NOT_COMPARED, message=message, rank=column.rank, file=column.file)


def agreement_findings(run: Run, curves: Sequence[Curve]) -> Iterator[Finding]:
    """Ranks that saw the same data must log the same loss, and all must hold the same replicated weights."""
    first_of_shard: dict[int, Column] = {}
    for column in _of_each_rank(curves, "loss"):
        first = first_of_shard.setdefault(run.shards[column.rank or 0] if run.logs_own("loss") else 0, column)
        if first is not column:
            yield from _disagreement(run, column, first)
    for metric in run.replicas:
        columns = _of_each_rank(curves, metric)
        for column in columns[1:]:
            for finding in _disagreement(run, column, columns[0]):
                message = (
                    f"the replicas drift apart: {metric} of rank {column.rank} differs from rank "
                    f"{columns[0].rank}'s at {name_steps(finding.steps)}"
                )
                yield finding.model_copy(update={"message": message})


def _disagreement(run: Run, column: Column, other: Column) -> Sequence[Finding]:
    """One program printed both, so no rounding is forgiven."""
    column, other = replace(column, resolution=None), replace(other, resolution=None)
    return compare_values(column, other, run.spec.rank_limit, f"rank {other.rank}", kind=Kind.RANKS_DISAGREE).findings


def _of_each_rank(curves: Sequence[Curve], metric: str) -> list[Column]:
    return [curve.columns[metric] for curve in curves if metric in curve.columns]


def _tokens(curves: Sequence[Curve], steps: Integers) -> Floats:
    """Return a row for each rank. Unless every rank logs its tokens at every step, all weigh the same."""
    columns = _of_each_rank(curves, "tokens")
    if len(columns) == len(curves) and all(np.isin(steps, column.steps).all() for column in columns):
        return np.array([column.at(steps) for column in columns])
    return np.ones((len(curves), len(steps)))


def _copies(run: Run) -> Floats:
    """Return a row for each rank, with the number of ranks that saw the same data, as under tensor parallel."""
    shards = [run.shards[rank] for rank in sorted(run.reporters)]
    return np.bincount(shards)[shards].astype(np.float64).reshape(-1, 1)
