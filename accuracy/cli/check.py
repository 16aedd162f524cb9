"""Train, or read existing logs, and judge every step against the ground truth."""

import argparse
from pathlib import Path

from accuracy.cli import options
from accuracy.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_task_options(parser)
    options.add_logs_option(parser)
    add = parser.add_argument
    add("--against", type=Path, metavar="DIR", help="judge against that invocation's logs, not the stored truth")
    add("--failed", action="store_true", help="only the runs that failed in the last check")
    add("--fail-fast", action="store_true", help="stop each run at its first bad step")
    add("--bisect", action="store_true", help="exit as `git bisect run` wants: 125 for broken, 128 for wrong usage")
    options.add_launch_options(parser)
    options.add_output_options(parser)
    add("--reports", action="store_true", help="write JUnit, Markdown and HTML into the invocation's folder")
    options.add_keep_option(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.cli.reporting import prune, report
    from accuracy.flows.check import check

    if args.logs and args.keep:
        raise UsageError("--logs adds no night, so there is none for --keep to replace. Use `history --keep N`.")
    code = report(*check(options.request_from(args)))
    if args.keep:
        prune(args.log_root, args.keep)
    return code
