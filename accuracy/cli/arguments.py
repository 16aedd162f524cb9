"""The arguments of every command. Nothing heavy is imported here, so that `--help` is quick."""

import argparse
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from accuracy import __version__

Parser = argparse.ArgumentParser
# A parser, or a titled group of its options.
Options = argparse._ActionsContainer

OUTPUT_FORMATS = {"json": "JSON", "junit": "JUnit XML", "markdown": "Markdown", "html": "one HTML file"}
EXIT_CODES = "Exit codes: 0 pass, 1 regression, 2 usage, 3 broken or refused."
TRAINER_FLAGS = "Flags after -- go to the trainer."
# These commands hand on what follows `--`. For the others it ends the options, as usual.
LAUNCHING = ("check", "update", "faults", "calibrate", "init")
# The commands share the code that reads these options, though not every command takes them all.
UNUSED_OPTIONS: dict[str, object] = {
    "logs": [],
    "explore": None,
    "shard": None,
    "groundtruth": None,
    "platform": None,
    "segments": None,
    "encoding": None,
}


def command_parsers() -> tuple[Parser, dict[str, Parser]]:
    """Return the parser of the command line, and that of each command. The manual's reference is made from these."""
    parser = Parser(prog="accuracy", description="Does training still compute the same numbers?")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for define in _check, _update, _list, _parse, _compare, _history, _merge, _init, _faults, _calibrate:
        name, about = define.__name__.removeprefix("_"), define.__doc__
        define(commands.add_parser(name, help=about, description=about, allow_abbrev=False))
    return parser, dict(commands.choices)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser, _ = command_parsers()
    words = own_arguments(argv)
    args = parser.parse_args(words, argparse.Namespace(words=words, trainer_flags=list(argv[len(words) + 1 :])))
    return argparse.Namespace(**UNUSED_OPTIONS | vars(args))


def parse_leniently(argv: Sequence[str]) -> argparse.Namespace:
    """Of a command line that was refused, keep what says where its reports would have gone."""
    parser = Parser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in *OUTPUT_FORMATS, "against", "base", "touching", "suite":
        parser.add_argument(f"--{name}", type=Path, nargs="?")
    for name in "failed", "bisect", "reports":
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--logs", type=Path, nargs="*", action="extend")
    parser.add_argument("--log-root", type=Path, nargs="?")
    args = argparse.Namespace(command=argv[0])
    try:
        return parser.parse_known_args(own_arguments(argv)[1:], args)[0]
    except argparse.ArgumentError:
        return args


def own_arguments(argv: Sequence[str]) -> Sequence[str]:
    return argv[: argv.index("--")] if "--" in argv and argv[0] in LAUNCHING else argv


def _check(parser: Parser) -> None:
    """Train the runs, and compare every step with the truth."""
    _add_task_options(parser)
    add = parser.add_argument
    add("--explore", type=_count, metavar="N", help="also train N further runs of the matrices, drawn at random")
    add("--seed", metavar="S", help="the seed of --explore (default: today's date)")
    add("--shard", type=_shard, metavar="I/N", help="train only the I-th of N even shares of the runs; see `merge`")
    add("--against", type=Path, metavar="DIR", help="compare with the logs of an earlier check, in place of the truth")
    add(
        "--base", type=_ref, metavar="REF", help="also train this git commit, and compare with it in place of the truth"
    )
    add("--accept-new-truth", action="store_true", help="with --base: pass new numbers that match the change's truth")
    _add_touching_option(parser)
    add("--coverage", action="store_true", help="also record which code each run executes, for --touching")
    add("--failed", action="store_true", help="only the runs that failed in the last check")
    add("--fail-fast", action="store_true", help="stop each run at its first bad step")
    add("--locate", action="store_true", help="train again what failed, to find its cause and its first wrong tensor")
    add("--bisect", action="store_true", help="exit as `git bisect run` wants: 125 for broken, 128 for wrong usage")
    _add_logs_options(parser)
    _add_launch_options(parser)
    _add_output_options(parser)
    add("--reports", action="store_true", help="write JUnit, Markdown and HTML into the check's folder")
    _add_keep_option(parser)


def _update(parser: Parser) -> None:
    """Record a new truth, at the start or after an intended change."""
    parser.add_argument("--reason", required=True, type=_reason, metavar="TEXT", help="why the numbers changed")
    parser.add_argument("--dry-run", action="store_true", help="show the change and leave the truth as it is")
    about = "launch each reference run N times, and store them all for limits that say `noise`"
    parser.add_argument("--repeats", type=_count, metavar="N", help=about)
    _add_variant_option(parser)
    _add_task_options(parser)
    _add_logs_options(parser)
    _add_launch_options(parser)
    _add_output_options(parser, ["html"])


def _list(parser: Parser) -> None:
    """Show the suite's tasks and matrices, or name the runs that --task, --all and --touching select."""
    _add_task_options(parser)
    _add_touching_option(parser)


def _parse(parser: Parser) -> None:
    """Print the training rows of any log as a table."""
    parser.epilog = "Notices go to standard error. Exit codes: 0 rows were found, 2 usage, 3 no rows or unreadable."
    parser.add_argument("log", type=Path, metavar="LOG", help="a log, table or truth file; - is standard input")
    parser.add_argument("--csv", action="store_true", help="print CSV (default: aligned columns)")
    _add_reading_options(parser)


def _compare(parser: Parser) -> None:
    """Judge one log, table, golden file or run folder against another."""
    parser.epilog = "With no limit, values must be equal. Exit codes: 0 pass, 1 regression, 2 usage, 3 broken."
    add = parser.add_argument
    add(
        "expected",
        type=Path,
        metavar="EXPECTED",
        help="the side that is right: a file or a run's folder; - is standard input",
    )
    add("actual", type=Path, metavar="ACTUAL", help="the side that is judged")
    add("--atol", type=_bound, default=0.0, metavar="X", help="a value passes within atol + rtol * |expected|")
    add("--rtol", type=_bound, default=0.0, metavar="X", help="the relative part of that limit")
    add("--metric", action="append", default=[], metavar="NAME", help="judge this beside the loss; may be repeated")
    about = "judge a metric by a limit of its own, as in lr:rtol=1e-5 or loss:atol=1e-4,rtol=1e-3; may be repeated"
    add("--limit", action="append", default=[], type=_own_limit, metavar="NAME:BOUNDS", help=about)
    add("--noise", action="store_true", help="pass if the difference is noise, judged over the whole curve")
    about = "with --noise: a further run of the expected side, as a sample of the noise; may be repeated"
    add("--repeat", dest="repeats", action="append", default=[], type=Path, metavar="LOG", help=about)
    add("--steps", type=_steps, default=(None, None), metavar="A:B", help="only steps A to B; either may be left out")
    _add_segments_option(parser)
    add("--rank", type=int, metavar="N", help="only this rank of a side that has several")
    add("--combine", choices=["mean"], help="judge the mean of a side's ranks, weighted by tokens if they log them")
    _add_reading_options(parser)
    _add_output_options(parser)


def _history(parser: Parser) -> None:
    """Show the nights under a log root: when a run turned red, flaky runs and slow drift."""
    parser.epilog = "Exit codes: 0 nights were found, whatever their verdicts; 2 usage; 3 none was."
    about = "log roots or nights (default: --log-root)"
    parser.add_argument("folders", nargs="*", type=Path, metavar="DIR", help=about)
    _add_log_root_option(parser)
    _add_keep_option(parser)
    _add_output_options(parser, ["json"])


def _merge(parser: Parser) -> None:
    """Make one report from tasks that ran on different machines."""
    parser.epilog = f"--task, --all and --skip say which runs are expected. {EXIT_CODES}"
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a check's folder, or a log root")
    _add_task_options(parser)
    _add_output_options(parser)


def _init(parser: Parser) -> None:
    """Write accuracy.yaml for your own trainer: accuracy init -- python train.py --steps 30"""
    parser.epilog = "The command after -- is run once, to see which steps, ranks and metrics it logs."
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--steps",
        type=_count,
        metavar="N",
        help="check steps 1 to N, with no trial run; --probe stops the trainer there",
    )
    add("--builtin", action="store_true", help="copy out the built-in suite, with its scripts and truth")
    add("--schema", action="store_true", help="print the JSON Schema of a suite, for editors")
    about = "take the metrics from inside a PyTorch or Paddle trainer, which then needs no logging"
    parser.add_argument("--probe", action="store_true", help=about)
    about = "the trainer's log files, one for each rank (default: its output, or else the log that it writes)"
    parser.add_argument("--logs", dest="globs", action="append", default=[], metavar="GLOB", help=about)
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="stop the trial run after this long")
    _add_reading_options(parser)


def _faults(parser: Parser) -> None:
    """Plant one bug at a time in a real training run, and show that a check catches it."""
    add = parser.add_argument
    add(
        "--fault", action="append", default=[], metavar="NAME", help="only this bug or harmless change; may be repeated"
    )
    add("--list", action="store_true", help="name the planted bugs and the harmless changes, and launch nothing")
    add("--no-locate", dest="locate", action="store_false", help="do not search for the first wrong tensors")
    add("--gate-2021", action="store_true", help="also judge each bug by the rule of PaddleNLP's test of 2021")
    _add_suite_option(parser)
    _add_launch_options(parser)
    _add_output_options(parser, ["json"])
    parser.epilog = "Exit codes: 0 as expected, 1 a missed bug or a false alarm, 2 usage, 3 a trial gave no answer."


def _calibrate(parser: Parser) -> None:
    """Repeat runs, or read repeats, measure their noise and propose limits."""
    add = parser.add_argument
    add("sources", nargs="*", type=Path, metavar="LOGS", help="existing repeats: log files, or folders of checks")
    add(
        "--variant-logs",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="LOGS",
        help="logs of harmless variants",
    )
    add("--repeats", type=_count, metavar="N", help="launches of each run (default: 9, or 2 beside variants)")
    _add_variant_option(parser)
    add("--write", action="store_true", help="store the limits in the suite, for this platform")
    add("--reason", type=_reason, metavar="TEXT", help="why the limits change; --write needs it")
    _add_task_options(parser)
    _add_launch_options(parser)
    _add_reading_options(parser)
    _add_output_options(parser, ["json"])


def _add_variant_option(parser: Parser) -> None:
    about = 'one more launch with a harmless change, as in "--seed 2" or "OMP_NUM_THREADS=2"; may be repeated'
    parser.add_argument("--variant", dest="variants", action="append", default=[], metavar="WORDS", help=about)


def _add_suite_option(options: Options) -> None:
    about = "the suite (default: the nearest accuracy.yaml, or the built-in suite)"
    options.add_argument("--suite", type=Path, metavar="FILE", help=about)


def _add_task_options(parser: Parser) -> None:
    group = parser.add_argument_group("choosing runs")
    add = group.add_argument
    add("--task", dest="tasks", action="append", default=[], metavar="NAME", help="a task or a run; may be repeated")
    add("--all", dest="all_tasks", action="store_true", help="every task that is not opt-in, not only the default ones")
    add("--skip", action="append", default=[], metavar="NAME", help="leave out a task or run; the reports name it")
    _add_suite_option(group)


def _add_touching_option(parser: Parser) -> None:
    about = "choose a few runs that execute FILE, FILE:LINE or FILE:FIRST-LAST (every one with --all); may be repeated"
    parser.add_argument("--touching", action="append", default=[], metavar="PLACE", help=about)


def _add_logs_options(parser: Parser) -> None:
    about = "read DIR/<run>/workerlog.N and launch nothing; repeat it for the folders of several nodes"
    parser.add_argument("--logs", type=Path, action="append", default=[], metavar="DIR", help=about)
    parser.add_argument("--encoding", metavar="NAME", help="the logs' encoding (default: the suite's, or UTF-8)")


def _add_launch_options(parser: Parser) -> None:
    parser.epilog = f"{TRAINER_FLAGS} {EXIT_CODES}"
    group = parser.add_argument_group("launching")
    add = group.add_argument
    add("--groundtruth", type=Path, metavar="DIR", help="the folder of truth files (default: the suite's)")
    add("--platform", metavar="NAME", help="use this platform's truth (default: the device that trained)")
    _add_segments_option(group)
    _add_log_root_option(group)
    add("--python", metavar="EXE", help="the interpreter that trains (default: this one)")
    add("--timeout", type=_seconds, metavar="SECONDS", help="stop a run after this long (default: the suite's)")
    add("--stall-timeout", type=_seconds, metavar="SECONDS", help="stop a run that logs nothing for this long")
    add("--jobs", type=_count, metavar="N", help="how many runs train at once (default: the suite's `jobs`)")
    add("--gpus", type=_gpu_ids, metavar="IDS", help="train on these GPUs: a list such as 0,1,2,3, or `all`")


def _add_log_root_option(options: Options) -> None:
    about = "where each check has its folder (default: logs, beside accuracy.yaml)"
    options.add_argument("--log-root", type=Path, metavar="DIR", help=about)


def _add_keep_option(parser: Parser) -> None:
    about = "remove the logs of checks that are older than the newest N nights"
    parser.add_argument("--keep", type=_count, metavar="N", help=about)


def _add_segments_option(options: Options) -> None:
    about = "which launch to judge in a log with several; stitch judges every row"
    options.add_argument("--segments", type=_segments, metavar="last|N|stitch", help=about)


def _add_reading_options(parser: Parser) -> None:
    add = parser.add_argument_group("reading an unusual log").add_argument
    add("--step-field", metavar="NAME", help="the field or column that holds the step")
    add("--loss-field", metavar="NAME", help="the field or column that holds the loss")
    add("--pattern", metavar="REGEX", help="what a row looks like, with the named groups loss, step and any others")
    add("--step-interval", type=int, default=1, metavar="N", help="the steps between rows, if no step is printed")
    add(
        "--encoding",
        metavar="NAME",
        help="the log's encoding, such as gbk (default: UTF-8, or what a byte-order mark says)",
    )


def _add_output_options(parser: Parser, formats: Iterable[str] = OUTPUT_FORMATS) -> None:
    options = parser.add_argument_group("writing reports") if formats == OUTPUT_FORMATS else parser
    for name in formats:
        about = f"also write the result as {OUTPUT_FORMATS[name]}"
        options.add_argument(f"--{name}", type=Path, metavar="FILE", help=about)


def _reason(text: str) -> str:
    # "..." is the blank in the command that a report offers.
    if not text.strip(" .\t\n"):
        raise argparse.ArgumentTypeError("say in words why")
    if re.search("[\ud800-\udfff]", text):
        raise argparse.ArgumentTypeError("it is not UTF-8, and could not be stored. Set the terminal to UTF-8")
    return text.strip()


def _ref(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty, as an unset variable would be. Name a branch, tag or commit")
    return text.strip()


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 1/4. The first number counts from 1")
    return int(match[1]), int(match[2])


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan  # Fails every bound.


def _seconds(text: str) -> float:
    if not _number(text) > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def _bound(text: str) -> float:
    if not 0 <= _number(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number of 0 or more, such as 1e-6")
    return float(text)


def _own_limit(text: str) -> tuple[str, dict[str, float]]:
    name, _, bounds = text.rpartition(":")
    pairs = [bound.strip().partition("=") for bound in bounds.split(",")]
    if not name.strip() or any(key not in ("atol", "rtol") for key, _, _ in pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not a metric with its bounds, such as lr:rtol=1e-5")
    return name.strip(), {key: _bound(value) for key, _, value in pairs}


def _steps(text: str) -> tuple[int | None, int | None]:
    match = re.fullmatch(r"([0-9]{0,15}):([0-9]{0,15})", text)
    first, last = (int(end) if end else None for end in (match.groups() if match else ("", "")))
    if not match or (first is not None and last is not None and first > last):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 1:20, 51: or :100")
    return first, last


def _gpu_ids(text: str) -> list[str]:
    ids = [part.strip() for part in text.split(",")]
    are_ids = all(re.fullmatch(r"[0-9]+|(?:GPU|MIG)-[\w/-]+", part) for part in ids)
    if ids != ["all"] and (len(set(ids)) < len(ids) or not are_ids):
        raise argparse.ArgumentTypeError(f"{text!r} is not `all` or a list of different GPU ids, such as 0,1")
    return ids


def _segments(text: str) -> str | int:
    if text in ("last", "stitch"):
        return text
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not last, stitch or a segment's number from 1")
