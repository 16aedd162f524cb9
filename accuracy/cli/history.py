"""Show the nights under a log root: when a run turned red, flaky runs and slow drift."""

import argparse
from pathlib import Path

from accuracy.cli import options
from accuracy.errors import AccuracyError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit codes: 0 nights were found, whatever their verdicts; 2 usage; 3 none was."
    parser.add_argument(
        "folders", nargs="*", type=Path, metavar="DIR", help="log roots or nights (default: --log-root)"
    )
    options.add_log_root_option(parser)
    options.add_keep_option(parser)
    options.add_output_options(parser, ["json"])


def run(args: argparse.Namespace) -> int:
    from accuracy.cli.reporting import prune
    from accuracy.files import write_atomically
    from accuracy.flows.history import read_history
    from accuracy.report.history import history_json, history_lines
    from accuracy.report.terminal import print_lines
    from accuracy.report.text import wrap

    roots = args.folders or [args.log_root]
    for root in roots if args.keep else []:
        prune(root, args.keep)
    history = read_history(roots)
    print_lines(line for problem in history.passed_over for line in wrap(f"Passed over: {problem}"))
    if args.json:
        write_atomically(args.json, history_json(history.results, history.passed_over))
    if not any(result.is_night for result in history.results):
        raise AccuracyError(f"no finished night is in {', '.join(map(str, roots))}. Run `accuracy check` first.")
    print_lines(history_lines(history.results))
    return 0
