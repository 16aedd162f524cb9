"""A health check that a run has failed."""

from collections.abc import Sequence

from accuracy.results.findings import Record

SHOWN_NAMES = 3


class Health(Record):
    check: str
    # The parameter, buffer, module or ranks that it is about.
    name: str
    message: str
    # No healthy training does this. The other checks find what is usually a bug.
    always_wrong: bool = False

    @property
    def key(self) -> str:
        """This is how the truth stores it, and how a suite accepts it."""
        return f"{self.check}:{self.name}"


def name_some(names: Sequence[str]) -> str:
    """Return `a, b, c and 4 more`."""
    more = f" and {len(names) - SHOWN_NAMES} more" if len(names) > SHOWN_NAMES else ""
    return ", ".join(names[:SHOWN_NAMES]) + more
