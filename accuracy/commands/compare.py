"""`compare`: describe a run from two logs, tables or folders, and let the judge hold one against the other."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from accuracy.commands.next_steps import context_of
from accuracy.errors import LogError, UsageError
from accuracy.judge.curve import Window
from accuracy.judge.diagnosis import INPUTS
from accuracy.judge.expected import Expected
from accuracy.judge.logs import RunLogs
from accuracy.judge.validate import ALWAYS_READ, validate
from accuracy.judge.verdict import judge
from accuracy.parsing.log import Log, Options
from accuracy.parsing.notices import is_placeholder
from accuracy.parsing.text import STDIN
from accuracy.parsing.vocabulary import column_name
from accuracy.redaction import excerpt_of
from accuracy.report.outputs import deliver, outputs_from
from accuracy.results.findings import Finding, Kind
from accuracy.results.model import Result, RunResult
from accuracy.runs.describe import data_shards, is_idle, lone_run, reporting_ranks, share_a_loss
from accuracy.runs.read import marked_ranks
from accuracy.runs.sources import Source, is_truth, read_source, reading_options
from accuracy.suite.limit import Limit
from accuracy.suite.run import shard_column
from accuracy.suite.schema import Segments
from accuracy.truth.store import read_truth

# The keys of a suite's run that say how its ranks relate.
Ranks = dict[str, Any]
# No rounding of the model's arithmetic reaches these, so --noise excuses nothing in them.
NOISELESS = ("lr", *INPUTS)
NO_LIMIT = "with no limit, the losses must be equal. To allow a difference, give --atol, --rtol or --noise"


class _NoSuchRankError(LogError):
    """A side has several ranks, and not the one that --rank names."""


@dataclass(frozen=True)
class Rules:
    # For the loss and the metrics, unless `own_limits` has another.
    limit: Limit = field(default_factory=Limit)
    metrics: Sequence[str] = ()
    own_limits: Mapping[str, Limit] = field(default_factory=dict)
    window: Window = field(default_factory=Window)
    segments: Segments | None = None
    rank: int | None = None
    mean_of_ranks: bool = False
    # Judge the loss, and each metric that is given no bound, by its noise; with these further expected runs.
    noise: bool = False
    repeats: Sequence[Path] = ()

    def limits(self, options: Options) -> dict[str, Limit]:
        """Return the checked metrics under their common names."""
        asked = dict.fromkeys(["loss", *self.metrics], self.limit)
        if self.noise:
            exact = self.limit == Limit()
            noisy = [name for name in asked if name == "loss" or (exact and column_name(name) not in NOISELESS)]
            asked |= dict.fromkeys(noisy, Limit(noise=True))
        asked |= self.own_limits
        return {"loss" if column_name(name) == options.loss else column_name(name): asked[name] for name in asked}


def run(args: argparse.Namespace) -> int:
    rules = Rules(
        limit=Limit(atol=args.atol, rtol=args.rtol),
        metrics=[name for names in args.metric for name in names.split(",") if name.strip()],
        own_limits={name: Limit(**bounds) for name, bounds in args.limit},
        window=Window(*args.steps),
        segments=args.segments,
        rank=args.rank,
        mean_of_ranks=args.combine == "mean",
        noise=args.noise,
        repeats=args.repeats,
    )
    return deliver(compare(args.expected, args.actual, rules, reading_options(args)), outputs_from(args))


def compare(expected: Path, actual: Path, rules: Rules, options: Options) -> Result:
    """An unreadable side is a broken result and no exception, so that the reports are still written."""
    if expected == actual == STDIN:
        raise UsageError("only one side can be standard input. Name a file for the other.")
    if rules.rank is not None and not 0 <= rules.rank < 2**16:
        raise UsageError(f"there is no rank {rules.rank}. Ranks count from 0.")
    limits, name = rules.limits(options), actual.absolute().name
    _refuse_wrong_noise_options(expected, actual, rules, limits)
    try:
        judged_run, wanted = read_sides(expected, actual, rules, options)
        for repeat in rules.repeats:
            wanted = _with_repeat(wanted, read_sides(repeat, actual, rules, options)[1])
    except LogError as error:
        summary, *details = str(error).split("\n  ")
        kind = Kind.MISSING_RANK if isinstance(error, _NoSuchRankError) else Kind.UNREADABLE_LOG
        findings = (Finding(kind=kind, message=summary, excerpt=tuple(details)),)
        result = RunResult(name=name, task="compare", log_dir=actual, findings=findings, loss_limit=limits["loss"])
    else:
        (judged,) = judge([judged_run], [wanted])
        needs_limit = any(finding.metric == "loss" and finding.limit == Limit() for finding in judged.findings)
        notes = [*judged.notes, NO_LIMIT] if needs_limit else judged.notes
        result = judged.updated(notes=notes, context=context_of(judged, options.encoding))
    return Result(command="compare", log_dir=actual, runs=(result,))


def read_sides(expected: Path, actual: Path, rules: Rules, options: Options) -> tuple[RunLogs, Expected]:
    """Return what the judge needs: the actual side as a run, and what is expected of it."""
    limits, name = rules.limits(options), actual.absolute().name
    options = replace(options, metrics=(*limits, *ALWAYS_READ))
    if is_truth(expected):
        truth = read_truth(expected)
        wanted = Expected.of_truth(truth, rules.window)
        wanted = replace(wanted, name=str(expected), since=str(expected), truth=None)
        (ours,) = _narrowed([read_source(actual, options)], rules)
        wanted = wanted.for_run(ours.status.run or "") if ours.status else wanted
        ours = replace(ours, logs={rank: log.numbered_through() for rank, log in ours.logs.items()})
        segments = rules.segments
        ranks, notes = _ranks_against_one_curve(ours, wanted, rules)
    else:
        theirs, ours = _by_running_index(_narrowed([read_source(path, options) for path in (expected, actual)], rules))
        segments = _segment_choice(ours, theirs, rules)
        if _go_rank_by_rank(theirs, ours, rules):
            ranks, notes = _ranks_side_by_side(theirs, ours)
            wanted = _expected_of(theirs, ours, ranks, limits, rules, by_rank=True)
        else:
            wanted = _expected_of(theirs, ours, _own_ranks(theirs, rules), limits, rules, by_rank=False)
            ranks, notes = _ranks_against_one_curve(ours, wanted, rules)
    judged_run = _validated(name, ours, ranks | {"limits": limits, "segments": segments}, rules)
    # A truth knows the run by its name in the suite, and an expected run is named after its path.
    name_in_truth = ours.status.run if is_truth(expected) and ours.status else None
    finite_ranks = {name: wanted.finite_ranks.get(name_in_truth or str(expected), ())}
    return judged_run, replace(wanted, notes=(*wanted.notes, *notes), finite_ranks=finite_ranks)


def _refuse_wrong_noise_options(expected: Path, actual: Path, rules: Rules, limits: Mapping[str, Limit]) -> None:
    if rules.repeats and not rules.noise:
        raise UsageError("repeats are samples of noise, and only --noise uses them. Add it, or leave them out.")
    if rules.noise and (not limits["loss"].noise or (rules.limit != Limit() and not rules.metrics)):
        raise UsageError("--noise takes the place of a limit for the loss. Give one or the other.")
    paths = [path.resolve() for path in rules.repeats]
    if len(set(paths) - {expected.resolve(), actual.resolve()}) < len(paths):
        raise UsageError("a log is named twice. Each --repeat must be a run of its own.")
    if rules.repeats and STDIN in (actual, *rules.repeats):
        raise UsageError("with repeats, only the expected side can be standard input. Name files for the others.")


def _with_repeat(wanted: Expected, repeat: Expected) -> Expected:
    """A repeat that is broken, or that lacks a loss which the expected side has, makes the comparison broken."""
    findings = [*wanted.findings, *repeat.findings]
    for rank in wanted.by_rank or [None]:
        loss = repeat.column("loss", rank)
        if not repeat.findings and (
            loss is None or is_placeholder(loss.values) or repeat.by_rank.keys() != wanted.by_rank.keys()
        ):
            message = f"{repeat.name} does not repeat {wanted.name}: it has other ranks, or no real loss"
            findings.append(Finding(kind=Kind.MISSING_TRUTH, message=message))
            return replace(wanted, findings=tuple(findings))
    return replace(wanted, repeats=(*wanted.repeats, repeat, *repeat.repeats), findings=tuple(findings))


def _validated(name: str, source: Source, keys: dict[str, Any], rules: Rules) -> RunLogs:
    logs = RunLogs(
        lone_run(name, keys, task="compare"),
        source.path,
        source.status,
        source.logs,
        output=source.output,
        search_findings=source.findings,
        is_file=source.is_file,
        has_suite=False,
        window=rules.window,
        mean_only=rules.mean_of_ranks,
    )
    return validate(logs)


def _expected_of(
    theirs: Source, ours: Source, ranks: Ranks, limits: Mapping[str, Limit], rules: Rules, by_rank: bool
) -> Expected:
    """What is wrong with the expected side is reported under its path. NaN there is a gap, and no regression."""
    name, first = str(theirs.path), next(iter(theirs.logs.values()))
    shard_columns = {column: Limit() for column in first.cells if column.startswith(("loss_shard", "tokens_shard"))}
    keys = ranks | {"limits": {**limits, **shard_columns}, "segments": _segment_choice(theirs, ours, rules)}
    their_run = _validated(name, theirs, keys, rules)
    wanted = Expected.of_each_rank(their_run, name) if by_rank else Expected.of_run(their_run, name)
    findings = [
        finding.model_copy(update={"message": f"{name}: {finding.message}"})
        for finding in their_run.findings
        if finding.kind is not Kind.NON_FINITE
    ]
    notes = [note if theirs.is_file else f"{name}: {note}" for note in their_run.notes]
    return replace(wanted, since=name, sparse=first.sparse, findings=tuple(findings), notes=tuple(notes))


def _narrowed(sides: Sequence[Source], rules: Rules) -> list[Source]:
    """Apply --rank to each side that has several; and with --steps A:B, let a file end as it likes after B."""
    if rules.rank is not None:
        _refuse_absent_rank(sides, rules.rank)
    narrowed = []
    for side in sides:
        logs = {rank: log for rank, log in side.logs.items() if rank == rules.rank} or side.logs
        if side.is_file and rules.window.last is not None:
            logs = {rank: _without_ending(log) for rank, log in logs.items()}
        narrowed.append(replace(side, logs=logs))
    return narrowed


def _refuse_absent_rank(sides: Sequence[Source], rank: int) -> None:
    """The last side is the one that is judged. No other rank's log may stand in for the one that was asked for."""
    for side in sides:
        marked = [number for log in side.logs.values() for number in marked_ranks(log)]
        if rank in side.logs or rank in marked:
            continue
        has_one_rank = list(side.logs) == [0] and (side.layout is None or side.layout.ranks == 1)
        # One card may be expected of any rank, and a file that names no rank may be the log of any.
        is_any_ranks = side is not sides[-1] or (side.is_file and not marked)
        if not (has_one_rank and is_any_ranks):
            raise _NoSuchRankError(f"rank {rank} is missing from {side.path}")


def _without_ending(log: Log) -> Log:
    if log.failure is None:
        return log
    warning = f"it ends in an error: {excerpt_of(log.failure.message)}"
    return replace(log, failure=None, warnings=(*log.warnings, warning))


def _segment_choice(source: Source, other: Source, rules: Rules) -> Segments | None:
    """A segment's number concerns the side that has several."""
    has_several = [any(len(log.segment_lines) > 1 for log in side.logs.values()) for side in (source, other)]
    return None if has_several == [False, True] else rules.segments


def _by_running_index(sources: Sequence[Source]) -> Iterator[Source]:
    """Where steps start again in each epoch, number the pairs of epoch and step that either side has."""
    logs = [log for source in sources for log in source.logs.values() if len(log.table)]
    if not any(log.by_epoch for log in logs):
        yield from sources
        return
    numbered = {log: log.numbered_through() for log in logs}
    if all("epoch" in log.table and "phase" not in log.counters for log in logs):
        keys = pd.concat([log.table[["epoch", "step"]] for log in logs])
        groups = keys.assign(epoch=np.floor(keys["epoch"])).groupby(["epoch", "step"], dropna=False)
        parts = np.split(groups.ngroup().to_numpy() + 1, np.cumsum([len(log.table) for log in logs])[:-1])
        choice = "steps start again in each epoch, so `step` here counts the rows of all epochs from 1"
        for log, steps in zip(logs, parts, strict=True):
            damaged = tuple(replace(line, step=None) for line in log.damaged)
            table = log.table.assign(step=steps)
            numbered[log] = replace(log, table=table, damaged=damaged, by_epoch=False, choices=(*log.choices, choice))
    for source in sources:
        yield replace(source, logs={rank: numbered.get(log, log) for rank, log in source.logs.items()})


def _reporters(source: Source, rules: Rules) -> list[int]:
    return list(source.logs) if rules.rank is not None else reporting_ranks(source)


def _go_rank_by_rank(theirs: Source, ours: Source, rules: Rules) -> bool:
    """Two runs that are known to be laid out differently can only be compared by the whole batch's values."""
    are_unlike = theirs.layout and ours.layout and theirs.layout != ours.layout
    return len(_reporters(theirs, rules)) > 1 and not rules.mean_of_ranks and not are_unlike


def _ranks_side_by_side(theirs: Source, ours: Source) -> tuple[Ranks, list[str]]:
    """Each rank answers to the rank of its number."""
    count = theirs.layout.ranks if theirs.layout else max(reporting_ranks(theirs)) + 1
    ranks = reporting_ranks(theirs)
    if not theirs.layout:
        ranks = sorted({*ranks, *(rank for rank in ours.logs if rank < count)})
    idle = [
        rank
        for rank in ranks
        if rank in theirs.logs.keys() & ours.logs.keys()
        and is_idle(theirs.logs[rank])
        and np.array_equal(theirs.logs[rank].rows["loss"], ours.logs[rank].rows["loss"])
    ]
    if not idle or idle == ranks:
        return {"ranks": count, "reports": ranks}, []
    note = f"rank {', '.join(map(str, idle))} logs no loss, or a constant placeholder, on both sides and was left out"
    return {"ranks": count, "reports": [rank for rank in ranks if rank not in idle]}, [note]


def _own_ranks(source: Source, rules: Rules) -> Ranks:
    """Describe one side's ranks: as its launch recorded them, or as its logs show them."""
    if source.layout and rules.rank is None:
        return source.layout.model_dump(exclude={"is_one_stream"})
    ranks = _reporters(source, rules)
    keys: Ranks = {"ranks": max(ranks) + 1, "reports": ranks}
    if len(ranks) == 1 or not source.logs.keys() >= set(ranks):
        return keys
    logs = [source.logs[rank] for rank in ranks]
    shards = data_shards(logs)
    if rules.mean_of_ranks:
        return keys | {"combine": "mean", "shards": shards if max(shards) else None}
    losses_agree = all(share_a_loss(logs[0], log) for log in logs[1:])
    return keys | {"combine": "equal" if losses_agree else "mean", "shards": shards}


def _ranks_against_one_curve(ours: Source, wanted: Expected, rules: Rules) -> tuple[Ranks, list[str]]:
    """Each rank answers to the one curve, or to its own data shard's if that was recorded."""
    keys = _own_ranks(ours, rules)
    if keys.get("combine") != "mean" or rules.mean_of_ranks:
        return keys, []
    if shard_column("loss", 0, max(keys["shards"]) + 1) in wanted.columns:
        return keys, ["each rank was compared with its data shard's loss"]
    if ours.layout:
        return keys, []
    note = "the ranks log different losses, and each was compared with the one curve; see --rank and --combine mean"
    return keys | {"combine": "equal", "shards": None}, [note]
