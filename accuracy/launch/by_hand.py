"""For `scripts/run.sh NAME [FLAG...]`: start one run of a suite as the checker would, and leave it unjudged."""

import os
import sys
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.suite.load import load_suite

MANUAL_LOGS = Path("logs", "manual")


def main() -> None:
    suite, name, *flags = sys.argv[1:]
    try:
        run = load_suite(Path(suite)).run(name)
    except AccuracyError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    variables = {"ACCURACY_LOG_DIR": str(MANUAL_LOGS / run.name), **os.environ, **run.spec.env}
    variables["ACCURACY_RANKS"] = str(run.spec.ranks)
    os.execvpe(run.command[0], [*run.command, *flags], variables)
