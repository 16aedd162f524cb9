"""What a run is held against: the stored truth, or another run."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.judge.evidence import Examined
from accuracy.judge.facts import changed_facts
from accuracy.judge.findings import Finding, Kind, name_steps
from accuracy.judge.ranks import combined_column, rank_columns
from accuracy.judge.series import Column, Comparison, compare_column
from accuracy.parsing.notices import is_placeholder
from accuracy.suite.model import Run, shard_column
from accuracy.truth.changes import Origin
from accuracy.truth.schema import Truth


@dataclass(frozen=True, eq=False)
class Baseline:
    name: str
    # One row a step: the whole batch's metrics, and each data shard's where they are known.
    table: pd.DataFrame
    origin: Origin
    truth: Truth | None = None
    # The truth's revision or the other invocation's folder, which all runs of a check share.
    since: str | None = None

    @classmethod
    def of_truth(cls, truth: Truth) -> "Baseline":
        return cls("the truth", truth.table(), Origin.of(truth), truth, f"truth revision {truth.revision}")

    @classmethod
    def of_run(cls, examined: Examined, folder: Path | None = None) -> "Baseline":
        """The run must have no findings. `folder` holds its invocation, where that is not the one being judged."""
        columns = {name: column.values for name, column in reversed(list(checked_columns(examined)))}
        last = {name: values[~values.index.duplicated(keep="last")] for name, values in columns.items()}
        order = dict.fromkeys([*examined.run.column_limits(examined.platform), *sorted(last)])
        table = pd.DataFrame({name: last[name] for name in order}).sort_index()
        if folder is None:
            return cls(examined.run.name, table, examined.origin)
        return cls(str(folder / examined.run.name), table, examined.origin, since=str(folder))


NOTHING = Baseline("nothing", pd.DataFrame(), Origin({}, {}, {}, None))


def compare_run(examined: Examined, baseline: Baseline) -> Comparison:
    """Hold every rank, the ranks combined and the recorded facts against a baseline."""
    run = examined.run
    limits = run.column_limits(examined.platform)
    absent = pd.Series(dtype=float)
    compared = [
        compare_column(column, baseline.table.get(name, absent), limits[column.metric], baseline.name)
        for name, column in checked_columns(examined)
    ]
    losses = [one for one in compared if one.traces[0].metric == "loss" and one.max_abs_diff is not None]
    findings = [*_gaps(run, examined.platform, baseline), *(finding for one in compared for finding in one.findings)]
    for curve in examined.curves:
        findings += changed_facts(run, curve, baseline.origin.facts, baseline.name)
    return Comparison(
        tuple(findings),
        max((one.max_abs_diff or 0.0 for one in losses), default=None),
        max((one.resolution for one in losses if one.resolution), default=None),
        tuple(trace for one in compared for trace in one.traces),
    )


def judges_each_rank(run: Run, baseline: Baseline) -> bool:
    return not run.logs_own("loss") or shard_column("loss", 0, run.shard_count) in baseline.table


def checked_columns(examined: Examined) -> Iterator[tuple[str, Column]]:
    """Yield each checked column of a run, with the name of its counterpart in a baseline."""
    run = examined.run
    for metric in run.column_limits(examined.platform):
        own = run.logs_own(metric)
        for rank, column in rank_columns(examined.curves, metric).items():
            yield shard_column(metric, run.shards[rank], run.shard_count) if own else metric, column
        if own and (combined := combined_column(run, examined.curves, metric)):
            yield metric, combined


def _gaps(run: Run, platform: str, baseline: Baseline) -> Iterator[Finding]:
    """Loop over what the run declares, so that nothing escapes by being absent from the baseline."""
    names = list(run.column_limits(platform))
    for metric in filter(run.logs_own, run.limits(platform)):
        shards = [shard_column(metric, shard, run.shard_count) for shard in range(run.shard_count)]
        if run.shard_count in run.recipe.shard_counts or any(name in baseline.table for name in shards):
            names += shards
    declared = pd.Index(np.array(run.steps, np.int64))
    needed = baseline.table.index.intersection(declared) if baseline.truth and baseline.truth.sparse else declared
    holes = baseline.table.reindex(index=needed, columns=list(dict.fromkeys(names))).isna()
    if steps := tuple(holes.index[holes.any(axis="columns")].tolist()):
        metrics = ", ".join(holes.columns[holes.any()])
        yield Finding(Kind.MISSING_TRUTH, f"{baseline.name} lacks {metrics} at {name_steps(steps)}", steps=steps)
    if beyond := baseline.table.index.difference(declared).tolist():
        message = f"{baseline.name} has {name_steps(beyond)}, which the suite no longer declares"
        yield Finding(Kind.MISSING_STEP, message, steps=tuple(beyond))
    if "loss" in baseline.table and is_placeholder(baseline.table["loss"]):
        yield Finding(
            Kind.PLACEHOLDER, f"the loss of {baseline.name} is constant, like a placeholder. Record a real one"
        )
    if facts := run.unrecorded(baseline.origin.facts):
        yield Finding(Kind.MISSING_TRUTH, f"{baseline.name} lacks the facts {', '.join(facts)}")
