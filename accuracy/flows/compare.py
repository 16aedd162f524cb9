"""`compare`: read two logs, tables or run folders, and judge one against the other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.errors import LogError, UsageError
from accuracy.flows.evidence import with_context
from accuracy.flows.sources import read_side
from accuracy.judge.diagnosis import METRICS
from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.pairing import Side
from accuracy.judge.result import Result, RunResult
from accuracy.judge.sides import Rules, judge_sides
from accuracy.parsing.log import Options
from accuracy.parsing.notices import require_rows
from accuracy.parsing.text import STDIN
from accuracy.parsing.vocabulary import column_name


def compare(expected: Path, actual: Path, rules: Rules, options: Options, pictured: bool = False) -> Result:
    """An unreadable side is a broken result and no exception, so that the reports are still written."""
    if expected == actual == STDIN:
        raise UsageError("only one side can be standard input. Name a file for the other.")
    names = ["loss" if name == options.loss else name for name in map(column_name, rules.metrics)]
    rules = replace(rules, metrics=tuple(dict.fromkeys(["loss", *names])))

    def judge(hints: Sequence[str]) -> RunResult:
        reading = replace(options, metrics=(*rules.metrics, "tokens", *hints))
        return judge_sides(_read(expected, reading), _read(actual, reading), rules)

    # Most comparisons pass, so what only a diagnosis needs is converted in a second reading. A pipe has none.
    at_once = pictured or not all(path.is_file() or path.is_dir() for path in (expected, actual))
    try:
        run = judge(METRICS if at_once else ())
        run = judge(METRICS) if run.verdict is Verdict.REGRESSION and not at_once else run
    except LogError as error:
        summary, *details = str(error).split("\n  ")
        finding = Finding(Kind.UNREADABLE_LOG, summary, excerpt=tuple(details))
        run = RunResult(actual.absolute().name, "compare", actual, (finding,), loss_limit=rules.limit)
    return Result("compare", actual, (with_context(run),))


def _read(path: Path, options: Options) -> Side:
    side = read_side(path, options)
    if not any(len(log.rows) for log in side.logs.values()):
        require_rows(max(side.logs.values(), key=lambda log: log.last_error is not None))
    return side
