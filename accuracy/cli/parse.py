"""Print the training rows of any log as a table."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from accuracy.cli.options import add_reading_options, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Notices go to standard error. Exit codes: 0 rows were found, 2 usage, 3 no rows or unreadable."
    parser.add_argument("log", type=Path, metavar="LOG", help="a log, table or truth file; - is standard input")
    parser.add_argument("--csv", action="store_true", help="print CSV (default: aligned columns)")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.flows.sources import read_file
    from accuracy.parsing.notices import describe, log_warnings, require_rows
    from accuracy.report.table import write_aligned, write_csv
    from accuracy.report.text import printable

    log = read_file(args.log, reading_options(args))
    require_rows(log)
    with suppress(BrokenPipeError):  # `| head` is no failure.
        (write_csv if args.csv else write_aligned)(log, sys.stdout)
        sys.stdout.flush()
    for label, lines in ("note", describe(log)), ("warning", log_warnings(log)):
        for line in lines:
            print(f"{label}: {printable(line)}", file=sys.stderr)
    return 0
