"""The columns of a run: each rank's own, and the ranks combined."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from accuracy.judge.evidence import RankCurve
from accuracy.judge.findings import Finding, name_steps
from accuracy.judge.series import Column, disagreement
from accuracy.suite.model import Run


def rank_columns(curves: Sequence[RankCurve], metric: str) -> dict[int, Column]:
    return {
        curve.rank: Column(
            metric, curve.rows[metric], curve.rows["line"], curve.log.path, curve.rank, curve.log.resolution[metric]
        )
        for curve in curves
        if metric in curve.rows
    }


def combined_column(run: Run, curves: Sequence[RankCurve], metric: str) -> Column | None:
    """Return the whole batch's value of a metric that each rank logs for its own shard.

    Tokens add up. Losses are weighted by tokens, because a plain mean of masked means is not the
    batch's mean; ranks that log no tokens weigh the same.
    """
    one_a_shard = {run.shards[curve.rank]: curve for curve in reversed(curves) if metric in curve.rows}
    if len(one_a_shard) < run.shard_count:
        return None
    tables = [curve.rows[~curve.rows.index.duplicated(keep="last")] for curve in one_a_shard.values()]

    def side_by_side(name: str) -> pd.DataFrame:
        return pd.concat([table[name] for table in tables], axis="columns", join="inner", ignore_index=True)

    values = side_by_side(metric)
    if metric != "tokens":
        weighted = all("tokens" in table for table in tables)
        weights = side_by_side("tokens") if weighted else pd.DataFrame(np.ones(values.shape), values.index)
        values = values * weights.div(weights.sum(axis="columns"), axis="index")
    total = values.sum(axis="columns", skipna=False)
    return Column(metric, total, tables[-1]["line"].reindex(total.index), list(one_a_shard.values())[-1].log.path)


def agreement_findings(run: Run, curves: Sequence[RankCurve]) -> Iterator[Finding]:
    """Ranks that saw the same data must log the same loss, and all must hold the same replicated weights."""
    first_of_group: dict[int, Column] = {}
    for rank, column in rank_columns(curves, "loss").items():
        first = first_of_group.setdefault(run.shards[rank] if run.logs_own("loss") else 0, column)
        if first is not column:
            yield from disagreement(column, first, run.spec.rank_limit)
    for metric in run.replicas:
        columns = list(rank_columns(curves, metric).values())
        for column in columns[1:]:
            for finding in disagreement(column, columns[0], run.spec.rank_limit):
                message = (
                    f"the replicas drift apart: {metric} of rank {column.rank} differs from rank "
                    f"{columns[0].rank}'s at {name_steps(finding.steps)}"
                )
                yield replace(finding, message=message)
