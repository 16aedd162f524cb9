"""The options that the commands share. Heavy imports wait, so that `--help` is quick."""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from accuracy.errors import AccuracyError, UsageError

if TYPE_CHECKING:
    from accuracy.flows.request import Request
    from accuracy.judge.result import Result
    from accuracy.parsing.model import Options
    from accuracy.report.outputs import Output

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
    add_segments_option(parser)


def add_segments_option(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--segments", type=_segments, metavar="last|N|stitch", help="which launch to judge in a log with several")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a log that is not read as it should be").add_argument
    add("--step-field", metavar="NAME", help="the field or column that holds the step")
    add("--loss-field", metavar="NAME", help="the field or column that holds the loss")
    add("--pattern", metavar="REGEX", help="what a row looks like, with the named groups loss, step and any others")
    add("--step-interval", type=int, default=1, metavar="N", help="the steps between rows, if no step is printed")


def reading_options(args: argparse.Namespace) -> "Options":
    from accuracy.parsing.model import Options

    return Options(args.step_field, args.loss_field, args.pattern, args.step_interval)


def add_output_options(parser: argparse.ArgumentParser) -> None:
    for name, title in OUTPUT_FORMATS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=f"also write the result as {title}")


def outputs_from(args: argparse.Namespace) -> list["Output"]:
    from accuracy.report.outputs import Output

    return [Output(name, path) for name in OUTPUT_FORMATS if (path := getattr(args, name, None))]


def report(result: "Result", outputs: Sequence["Output"]) -> int:
    """Write and print a result, and return the exit code."""
    from accuracy.report.outputs import write_outputs
    from accuracy.report.terminal import print_result

    code = 128 + result.stopped_by_signal if result.stopped_by_signal else result.verdict.exit_code
    try:
        write_outputs(result, outputs)
    except AccuracyError as error:
        print(f"error: {error}", file=sys.stderr)
        code = code or error.exit_code
    print_result(result)
    return code


def request_from(args: argparse.Namespace) -> "Request":
    from accuracy.flows.request import Request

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
        outputs=outputs_from(args),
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
