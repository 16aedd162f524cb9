"""Parse the command line, run one command, and turn whatever happens into an exit code."""

import argparse
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence

from accuracy import __version__
from accuracy.cli import check, compare, update
from accuracy.cli import parse as parse_command
from accuracy.errors import AccuracyError

COMMANDS = {"check": check, "update": update, "parse": parse_command, "compare": compare}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="accuracy", description="Does training still compute the same numbers?")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    reads_files = bool(argv) and argv[0] in ("parse", "compare")  # There `--` ends the options, as usual.
    ours = argv.index("--") if "--" in argv and not reads_files else len(argv)
    return parser.parse_args(argv[:ours], argparse.Namespace(trainer_flags=list(argv[ours + 1 :])))


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A log may hold what the locale cannot show.
    try:
        return int(COMMANDS[args.command].run(args))
    except AccuracyError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception:
        # Python would exit with 1, which means a regression.
        traceback.print_exc()
        print("error: this is a bug in accuracy, and no verdict. Please report it.", file=sys.stderr)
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
