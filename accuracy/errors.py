"""Errors that reach the user as a message and an exit code, never as a traceback."""


class AccuracyError(Exception):
    """The message names the cause and the remedy."""

    exit_code = 3


class UsageError(AccuracyError):
    """Wrong usage, or an invalid suite or truth file."""

    exit_code = 2


class RefusedError(AccuracyError):
    """`update` will not record these runs."""


class LogError(AccuracyError):
    """A log gives no table: it cannot be read, is past a limit, or is ambiguous."""
