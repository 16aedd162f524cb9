"""Progress on standard error: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

PLAIN_INTERVAL_SECONDS = 5.0

ShowStep = Callable[[int | None], None]


@contextmanager
def progress(label: str, steps: int) -> Iterator[ShowStep]:
    """Yield a function that takes the run's newest step, or None while it starts."""
    if not sys.stderr.isatty():
        yield _PlainLines(label, steps)
        return
    parts = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*parts, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=steps)
        yield lambda step: bar.update(task, completed=step or 0)


class _PlainLines:
    def __init__(self, label: str, steps: int) -> None:
        self._label, self._steps = label, steps
        self._shown: int | None = None
        self._say("starting")

    def __call__(self, step: int | None) -> None:
        due = time.monotonic() - self._said_at > PLAIN_INTERVAL_SECONDS
        if step is not None and step != self._shown and (due or self._shown is None or step == self._steps):
            self._shown = step
            self._say(f"step {step}/{self._steps}")

    def _say(self, news: str) -> None:
        self._said_at = time.monotonic()
        with suppress(OSError):  # Training goes on when nobody reads.
            print(f"{self._label}: {news}", file=sys.stderr, flush=True)
