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
# With more jobs than this, a line for each would bury the report, so they are only counted now and then.
FEW_JOBS, COUNT_INTERVAL_SECONDS = 20, 30.0


class Display(Protocol):
    def show(self, label: str, step: int | None, last: int) -> None:
        """`step` is the run's newest, or None while it starts."""

    def remove(self, label: str) -> None: ...


@contextmanager
def progress(job_count: int) -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield _PlainLines() if job_count <= FEW_JOBS else _Counter(job_count)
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


class _Counter:
    def __init__(self, job_count: int) -> None:
        self._job_count, self._ended, self._due = job_count, 0, 0.0

    def show(self, label: str, step: int | None, last: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + COUNT_INTERVAL_SECONDS
            with suppress(OSError):
                print(f"{self._ended} of {self._job_count} runs have ended", file=sys.stderr, flush=True)

    def remove(self, label: str) -> None:
        self._ended += 1
