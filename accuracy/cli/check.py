"""Train, or read existing logs, and judge every step against the ground truth."""

import argparse

from accuracy.cli.options import add_output_options, add_run_options, report, request_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.flows.check import check

    return report(*check(request_from(args)))
