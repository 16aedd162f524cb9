"""Train, or read existing logs, and judge every step against the ground truth."""

import argparse
import sys

from accuracy.cli.options import add_output_options, add_run_options, request_from
from accuracy.errors import AccuracyError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.flows.check import check
    from accuracy.report.outputs import write_outputs
    from accuracy.report.terminal import print_result

    result, outputs = check(request_from(args))
    code = 128 + result.stopped_by_signal if result.stopped_by_signal else result.verdict.exit_code
    try:
        write_outputs(result, outputs)
    except AccuracyError as error:
        print(f"error: {error}", file=sys.stderr)
        code = code or error.exit_code
    print_result(result)
    return code
