"""Run one command, and turn whatever happens into an exit code."""

import argparse
import gc
import importlib
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from accuracy.cli.arguments import OUTPUT_FORMATS, own_arguments, parse, parse_leniently
from accuracy.errors import AccuracyError, RefusedError, UsageError
from accuracy.redaction import remember_secrets

# The commands whose reports hold a verdict.
JUDGING = ("check", "update", "compare", "merge", "faults")
# git skips a commit on 125, and gives up on 128.
BISECT_CODES = {AccuracyError.exit_code: 125, UsageError.exit_code: 128}


def entry(*command: str) -> NoReturn:
    """Be the whole process. Imported modules are never garbage, so the collector is kept from searching them."""
    gc.set_threshold(200_000)
    _prepare_streams()
    code = main([*command, *sys.argv[1:]])
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str]) -> int:
    remember_secrets(argv, os.environ)
    try:
        args = parse(argv)
    except SystemExit as stop:  # From argparse.
        code = int(stop.code or 0)
        if code and argv and argv[0] in JUDGING:
            _report_wrong_usage(parse_leniently(argv))
    else:
        code = _run(args)
    return BISECT_CODES.get(code, code) if "--bisect" in own_arguments(argv) else code


def _run(args: argparse.Namespace) -> int:
    try:
        _find_log_root(args)
        _refuse_foreign_reports(args)
        return _run_judging(args) if args.command in JUDGING else _run_command(args)
    except AccuracyError as error:
        error.show()
        return error.exit_code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        _flush_output()


def _find_log_root(args: argparse.Namespace) -> None:
    if "log_root" in args and args.log_root is None:
        from accuracy.suite.load import default_log_root

        args.log_root = default_log_root(getattr(args, "suite", None))


def _refuse_foreign_reports(args: argparse.Namespace) -> None:
    if any(getattr(args, form, None) for form in OUTPUT_FORMATS):
        from accuracy.report.outputs import refuse_foreign_files

        refuse_foreign_files(args)


def _run_judging(args: argparse.Namespace) -> int:
    from accuracy.report.outputs import latest_of, report_failure, void_old_reports

    latest = latest_of(args)
    void_old_reports(args)
    try:
        return _run_command(args)
    except RefusedError:
        raise  # Its reports are written, and say why.
    except AccuracyError as error:
        report_failure(args, str(error), latest)
        raise


def _run_command(args: argparse.Namespace) -> int:
    try:
        module = importlib.import_module(f"accuracy.commands.{'listing' if args.command == 'list' else args.command}")
        return int(module.run(args))
    except AccuracyError:
        raise
    except OSError as error:
        raise AccuracyError(str(error)) from error
    except MemoryError as error:
        raise AccuracyError("out of memory. Judge fewer steps or runs at once.") from error
    except Exception as error:
        # Python would exit with 1, which means a regression.
        message = f"this is a bug in accuracy, so there is no verdict. Please report it.\n{traceback.format_exc()}"
        raise AccuracyError(message) from error


def _report_wrong_usage(args: argparse.Namespace) -> None:
    from accuracy.report.outputs import latest_of, report_failure

    _find_log_root(args)
    report_failure(args, "its command line was refused", latest_of(args), only_old_reports=True)


def _prepare_streams() -> None:
    """A closed stream's number would go to the next file that we open, and a run's guard would write into that."""
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w" if number else "r"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A log may hold what the locale cannot show.


def _flush_output() -> None:
    """Python's own flush at exit would replace the exit code if the reader has gone."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
