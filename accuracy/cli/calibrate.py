"""Repeat runs, or read repeats, measure their noise and propose limits."""

import argparse
from pathlib import Path

from accuracy.cli import options
from accuracy.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", type=Path, metavar="LOGS", help="existing repeats: log files, or folders of invocations")
    add("--logs", dest="more", nargs="+", action="extend", default=[], type=Path, metavar="LOGS", help="the same")
    add("--repeats", type=options.count, default=9, metavar="N", help="launches of each run; a third is held out")
    add("--write", action="store_true", help="store the limits in the suite, for this platform")
    add("--reason", type=options.reason, metavar="TEXT", help="why; --write needs it")
    options.add_task_options(parser)
    options.add_launch_options(parser)
    options.add_reading_options(parser)
    options.add_output_options(parser, ["json"])


def run(args: argparse.Namespace) -> int:
    from accuracy.files import write_atomically
    from accuracy.flows.calibrate import measure
    from accuracy.report.noise import calibration_json, calibration_lines
    from accuracy.report.terminal import print_lines

    sources = [*args.sources, *args.more]
    if args.write != (args.reason is not None):
        raise UsageError("--write and --reason TEXT go together. Give both to store the limits, or neither.")
    if sources and args.trainer_flags:
        raise UsageError("with existing logs nothing is launched, so the flags after -- would have no effect.")
    proposals = measure(options.request_from(args), sources, args.repeats, options.reading_options(args), args.reason)
    outcome = "Stored in the suite, under `calibrated`." if args.write else 'To store them: --write --reason "..."'
    print_lines([*calibration_lines(proposals), outcome])
    if args.json:
        write_atomically(args.json, calibration_json(proposals))
    return 0
