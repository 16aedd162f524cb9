"""The options that the commands share. Heavy imports wait, so that `--help` is quick."""

import argparse
import math
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from accuracy.errors import UsageError

if TYPE_CHECKING:
    from accuracy.flows.request import Request
    from accuracy.parsing.model import Options
    from accuracy.report.outputs import Output

OUTPUT_FORMATS = {"json": "JSON", "junit": "JUnit XML", "markdown": "Markdown", "html": "one HTML file"}
EXIT_CODES = "Exit codes: 0 pass, 1 regression, 2 usage, 3 broken or refused."


def add_suite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suite", type=Path, metavar="FILE", help="default: ./accuracy.yaml, else the built-in suite")


def add_task_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", dest="tasks", action="append", default=[], metavar="NAME", help="a task or a run; may be repeated")
    add("--all", dest="all_tasks", action="store_true", help="every task that is not opt-in, not only the default ones")
    add_suite_option(parser)


def add_logs_option(parser: argparse.ArgumentParser) -> None:
    about = "read DIR/<run>/workerlog.N and launch nothing; repeat it for the folders of several nodes"
    parser.add_argument("--logs", type=Path, action="append", default=[], metavar="DIR", help=about)


def add_launch_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Flags after -- go to the trainer. {EXIT_CODES}"
    add = parser.add_argument
    add("--groundtruth", type=Path, metavar="DIR", help="the folder of truth files (default: the suite's)")
    add("--platform", metavar="NAME", help="whose truth applies (default: the device that the workers log)")
    add_segments_option(parser)
    add = parser.add_argument_group("launching").add_argument
    add_log_root_option(parser)
    add("--python", metavar="EXE", help="the interpreter that trains (default: this one)")
    add("--timeout", type=seconds, metavar="SECONDS", help="for each run (default: the suite's)")
    add("--stall-timeout", type=seconds, metavar="SECONDS", help="stop a run that logs nothing for this long")
    add("--jobs", type=count, metavar="N", help="runs at once (default: the suite's; built in: one a core)")
    add("--gpus", type=_gpu_ids, metavar="IDS", help="train on these GPUs, as in 0,1,2,3; each run gets its own")


def add_log_root_option(parser: argparse.ArgumentParser) -> None:
    about = "where each invocation has its folder (default: logs)"
    parser.add_argument("--log-root", type=Path, default=Path("logs"), metavar="DIR", help=about)


def add_keep_option(parser: argparse.ArgumentParser) -> None:
    about = "remove our folders in the log root that are older than the newest N nights"
    parser.add_argument("--keep", type=count, metavar="N", help=about)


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


def add_output_options(parser: argparse.ArgumentParser, formats: Iterable[str] = OUTPUT_FORMATS) -> None:
    for name in formats:
        parser.add_argument(
            f"--{name}", type=Path, metavar="FILE", help=f"also write the result as {OUTPUT_FORMATS[name]}"
        )


def outputs_from(args: argparse.Namespace) -> list["Output"]:
    from accuracy.report.outputs import Output

    return [Output(name, path) for name in OUTPUT_FORMATS if (path := getattr(args, name, None))]


def request_from(args: argparse.Namespace) -> "Request":
    from accuracy.flows.request import Request

    given = {field.name: getattr(args, field.name) for field in fields(Request) if hasattr(args, field.name)}
    request = Request(**given, outputs=outputs_from(args))
    if request.logs and request.trainer_flags:
        raise UsageError("--logs launches nothing, so the flags after -- would have no effect. Leave one of them out.")
    return request


def reason(text: str) -> str:
    # "..." is the blank in the command that a report offers.
    if not text.strip(" .\t\n"):
        raise argparse.ArgumentTypeError("say in words why")
    return text.strip()


def count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not value > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return value


def _gpu_ids(text: str) -> list[str]:
    ids = [part.strip() for part in text.split(",")]
    if len(set(ids)) < len(ids) or not all(re.fullmatch(r"[0-9]+|(?:GPU|MIG)-[\w/-]+", part) for part in ids):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of different GPU ids, such as 0,1")
    return ids


def _segments(text: str) -> str | int:
    if text in ("last", "stitch"):
        return text
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not last, stitch or a segment's number from 1")
