"""Errors that reach the user as a message and an exit code, never as a traceback."""

import re
import sys
from contextlib import suppress

from accuracy.redaction import redact_text

# With the marks that reverse or break a line of text.
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """All text for people passes through here. It must not show a secret, steer a terminal or break XML."""
    return CONTROL.sub("\ufffd", redact_text(text))


class AccuracyError(Exception):
    """The message names the cause and the remedy."""

    exit_code = 3

    def show(self) -> None:
        with suppress(OSError):
            print("error:", "\n".join(map(printable, str(self).split("\n"))), file=sys.stderr)


class UsageError(AccuracyError):
    """Wrong usage, or an invalid suite or truth file."""

    exit_code = 2


class RefusedError(AccuracyError):
    """`update` will not record these runs."""


class LogError(AccuracyError):
    """A log gives no table: it cannot be read, is past a limit, or is ambiguous."""


class StoppedError(AccuracyError):
    """A signal ended the runs before there was anything to report."""

    def __init__(self, signal: int) -> None:
        super().__init__(f"stopped by signal {signal}")
        self.exit_code = 128 + signal
