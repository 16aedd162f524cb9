"""Parse the command line, run one command, and turn whatever happens into an exit code."""

import argparse
import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from accuracy import __version__
from accuracy.cli import calibrate, check, compare, faults, history, init, listing, merge, update
from accuracy.cli import parse as parse_command
from accuracy.errors import AccuracyError, UsageError

COMMANDS = {
    "check": check,
    "update": update,
    "list": listing,
    "parse": parse_command,
    "compare": compare,
    "history": history,
    "merge": merge,
    "init": init,
    "faults": faults,
    "calibrate": calibrate,
}
# These hand on what follows `--`. For the others it ends the options, as usual.
LAUNCHING = ("check", "update", "faults", "calibrate", "init")
# git skips a commit on 125, and gives up on 128.
BISECT_CODES = {AccuracyError.exit_code: 125, UsageError.exit_code: 128}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="accuracy", description="Does training still compute the same numbers?")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    ours = _own_arguments(argv)
    return parser.parse_args(ours, argparse.Namespace(trainer_flags=list(argv[len(ours) + 1 :])))


def entry(*command: str) -> NoReturn:
    """Be the whole process. Imported modules are never garbage, so the collector is kept from searching them."""
    gc.set_threshold(200_000)
    code = main([*command, *sys.argv[1:]])
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str]) -> int:
    try:
        code = _run(parse(argv))
    except SystemExit as stop:  # From argparse.
        code = int(stop.code or 0)
    return BISECT_CODES.get(code, code) if "--bisect" in _own_arguments(argv) else code


def _own_arguments(argv: Sequence[str]) -> Sequence[str]:
    return argv[: argv.index("--")] if "--" in argv and argv[0] in LAUNCHING else argv


def _run(args: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A log may hold what the locale cannot show.
    try:
        return int(COMMANDS[args.command].run(args))
    except AccuracyError as error:
        error.show()
        return error.exit_code
    except OSError as error:
        AccuracyError(str(error)).show()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception:
        # Python would exit with 1, which means a regression.
        AccuracyError(f"this is a bug in accuracy, and no verdict. Please report it.\n{traceback.format_exc()}").show()
    finally:
        _flush_output()
    return AccuracyError.exit_code


def _flush_output() -> None:
    """Python's own flush at exit would replace the exit code if the reader has gone."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
