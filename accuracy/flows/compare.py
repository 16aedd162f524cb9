"""`compare`: read two logs, tables or run folders, and judge one against the other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.errors import LogError, UsageError
from accuracy.flows.sources import read_side
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.pairing import Side
from accuracy.judge.result import Result, RunResult
from accuracy.judge.sides import Rules, judge_sides
from accuracy.parsing.log import Options
from accuracy.parsing.notices import require_rows
from accuracy.parsing.text import STDIN
from accuracy.parsing.vocabulary import column_name


def compare(expected: Path, actual: Path, rules: Rules, options: Options) -> Result:
    """An unreadable side is a broken result and no exception, so that the reports are still written."""
    if expected == actual == STDIN:
        raise UsageError("only one side can be standard input. Name a file for the other.")
    names = ["loss" if name == options.loss else name for name in map(column_name, rules.metrics)]
    rules = replace(rules, metrics=tuple(dict.fromkeys(["loss", *names])))
    try:
        truth = _read(expected, options, rules.metrics)
        run = judge_sides(truth, _read(actual, options, rules.metrics), rules)
    except LogError as error:
        summary, *details = str(error).split("\n  ")
        finding = Finding(Kind.UNREADABLE_LOG, summary, excerpt=tuple(details))
        run = RunResult(actual.absolute().name, "compare", actual, (finding,), loss_limit=rules.limit)
    return Result("compare", actual, (run,), ())


def _read(path: Path, options: Options, metrics: Sequence[str]) -> Side:
    """Convert only what will be judged, and what weighs or divides it between ranks."""
    side = read_side(path, replace(options, metrics=(*metrics, "tokens")))
    if not any(len(log.rows) for log in side.logs.values()):
        require_rows(max(side.logs.values(), key=lambda log: log.last_error is not None))
    return side
