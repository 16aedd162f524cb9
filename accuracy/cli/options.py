"""The options that every launching command shares. Heavy imports wait, so that `--help` is quick."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from accuracy.errors import UsageError

if TYPE_CHECKING:
    from accuracy.flows.request import Request

OUTPUT_FORMATS = {"json": "JSON", "junit": "JUnit XML"}


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Flags after -- go to the trainer. Exit codes: 0 pass, 1 regression, 2 usage, 3 broken or refused."
    add = parser.add_argument
    add("--task", action="append", default=[], metavar="NAME", help="a task or a run; may be repeated")
    add("--all", action="store_true", help="every task that is not opt-in (default: the suite's default tasks)")
    add("--logs", type=Path, metavar="DIR", help="read DIR/<run>/workerlog.N and launch nothing")
    add("--suite", type=Path, metavar="FILE", help="default: the built-in suite")
    add("--groundtruth", type=Path, metavar="DIR", help="the folder of truth files (default: the suite's)")
    add("--log-root", type=Path, metavar="DIR", help="where each invocation gets a new folder (default: logs)")
    add("--python", metavar="EXE", help="the interpreter that trains (default: this one)")
    add("--timeout", type=_seconds, metavar="SECONDS", help="for each run (default: the suite's)")
    add("--platform", metavar="NAME", help="whose truth applies (default: the device that the workers log)")
    add("--segments", type=_segments, metavar="last|N|stitch", help="which launch to judge in a log with several")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    for name, title in OUTPUT_FORMATS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=f"also write the result as {title}")


def request_from(args: argparse.Namespace) -> "Request":
    from accuracy.flows.request import Request
    from accuracy.report.outputs import Output

    if args.logs and args.trainer_flags:
        raise UsageError("--logs launches nothing, so the flags after -- would have no effect. Leave one of them out.")
    return Request(
        tasks=args.task,
        all_tasks=args.all,
        suite=args.suite,
        groundtruth=args.groundtruth,
        logs=args.logs,
        log_root=args.log_root,
        python=args.python,
        timeout=args.timeout,
        platform=args.platform,
        segments=args.segments,
        trainer_flags=args.trainer_flags,
        outputs=[Output(name, path) for name in OUTPUT_FORMATS if (path := getattr(args, name, None))],
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds


def _segments(text: str) -> str | int:
    if text in ("last", "stitch"):
        return text
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not last, stitch or a segment's number from 1")
