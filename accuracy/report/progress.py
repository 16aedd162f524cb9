"""Progress on standard error: bars on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from accuracy.report.text import printable

PLAIN_INTERVAL_SECONDS = 5.0


class Display(Protocol):
    def show(self, label: str, step: int | None, last: int) -> None:
        """`step` is the run's newest, or None while it starts."""

    def remove(self, label: str) -> None: ...


@contextmanager
def progress() -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield _PlainLines()
        return
    parts = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*parts, console=Console(stderr=True), transient=True, refresh_per_second=2) as bars:
        yield _Bars(bars)


class _Bars:
    def __init__(self, bars: Progress) -> None:
        self._bars, self._tasks = bars, dict[str, TaskID]()

    def show(self, label: str, step: int | None, last: int) -> None:
        if label not in self._tasks:
            self._tasks[label] = self._bars.add_task(printable(label), total=last or None)
        self._bars.update(self._tasks[label], completed=step or 0)

    def remove(self, label: str) -> None:
        if label in self._tasks:
            self._bars.remove_task(self._tasks.pop(label))


class _PlainLines:
    def __init__(self) -> None:
        self._said = dict[str, tuple[int | None, float]]()

    def show(self, label: str, step: int | None, last: int) -> None:
        if label in self._said:
            shown, when = self._said[label]
            due = time.monotonic() - when > PLAIN_INTERVAL_SECONDS
            if step in (None, shown) or not (due or shown is None or step == last):
                return
        self._said[label] = step, time.monotonic()
        with suppress(OSError):  # Training goes on when nobody reads.
            news = "starting" if step is None else f"step {step}/{last}" if last else f"step {step}"
            print(f"{printable(label)}: {news}", file=sys.stderr, flush=True)

    def remove(self, label: str) -> None:
        self._said.pop(label, None)
