"""Judge one log, table, golden file or run folder against another."""

import argparse
import math
import re
from pathlib import Path

from accuracy.cli.options import (
    add_output_options,
    add_reading_options,
    add_segments_option,
    outputs_from,
    reading_options,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no limit, values must be equal. Exit codes: 0 pass, 1 regression, 2 usage, 3 broken."
    add = parser.add_argument
    add("expected", type=Path, metavar="EXPECTED", help="the truth: a file or a run's folder; - is standard input")
    add("actual", type=Path, metavar="ACTUAL", help="what is judged")
    add("--atol", type=_limit, default=0.0, metavar="X", help="a value passes within atol + rtol * |expected|")
    add("--rtol", type=_limit, default=0.0, metavar="X", help="the relative part of that limit")
    add("--metric", action="append", default=[], metavar="NAME", help="judge this beside the loss; may be repeated")
    add("--steps", type=_steps, default=(None, None), metavar="A:B", help="only steps A to B; either may be left out")
    add_segments_option(parser)
    add("--rank", type=int, metavar="N", help="only this rank of a side that has several")
    add("--combine", choices=["mean"], help="judge the mean of a side's ranks, weighted by tokens if they log them")
    add_reading_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.cli.reporting import report
    from accuracy.flows.compare import compare
    from accuracy.judge.curves import Steps
    from accuracy.judge.sides import Rules
    from accuracy.suite.limit import Limit

    rules = Rules(
        limit=Limit(atol=args.atol, rtol=args.rtol),
        metrics=[name for names in args.metric for name in names.split(",") if name.strip()],
        steps=Steps(*args.steps),
        segments=args.segments,
        rank=args.rank,
        mean_of_ranks=args.combine == "mean",
    )
    result = compare(args.expected, args.actual, rules, reading_options(args), pictured=args.html is not None)
    return report(result, outputs_from(args))


def _limit(text: str) -> float:
    try:
        limit = float(text)
    except ValueError:
        limit = math.nan
    if not 0 <= limit < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number of 0 or more, such as 1e-6")
    return limit


def _steps(text: str) -> tuple[int | None, int | None]:
    match = re.fullmatch(r"([0-9]{0,15}):([0-9]{0,15})", text)
    first, last = (int(end) if end else None for end in (match.groups() if match else ("", "")))
    if not match or (first is not None and last is not None and first > last):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 1:20, 51: or :100")
    return first, last
