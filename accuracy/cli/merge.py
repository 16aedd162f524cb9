"""Make one report from tasks that ran on different machines."""

import argparse
from pathlib import Path

from accuracy.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"--task and --all say which runs are expected. {options.EXIT_CODES}"
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="an invocation's folder, or a log root")
    options.add_task_options(parser)
    options.add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.cli.reporting import report
    from accuracy.flows.merge import merge

    request = options.request_from(args)
    return report(merge(args.folders, request), request.outputs)
