"""The error that a worker shows without a traceback."""


class InputError(Exception):
    """A flag, data folder or checkpoint cannot be used. The message gives the remedy."""


def require(condition: bool, remedy: str) -> None:
    if not condition:
        raise InputError(remedy)
