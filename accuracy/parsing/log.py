"""Read a worker's log into a table, its statements, and whatever could not be read."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from accuracy.parsing.failure import Failure, find_failure
from accuracy.parsing.grammar import COLOUR, STATEMENT, Row, is_training_line, read_row
from accuracy.parsing.resolution import Resolution

TAIL_LINES = 200
TAIL_BYTES = 8192


@dataclass(frozen=True)
class Statement:
    """A `fact`, `env` or `flag` line."""

    kind: str
    name: str
    value: str
    line: int
    segment: int


@dataclass(frozen=True)
class DamagedLine:
    """A line that looks like a training row, but is cut or garbled."""

    line: int
    text: str
    segment: int


@dataclass(frozen=True, eq=False)
class Log:
    path: Path
    # `step`, `segment` (from 1), `line` and a column for each metric, in file order.
    table: pd.DataFrame
    # True where the row had the metric, which tells a logged NaN from a gap.
    printed: pd.DataFrame
    resolution: Mapping[str, Resolution]
    statements: tuple[Statement, ...]
    damaged: tuple[DamagedLine, ...]
    # The first line of each segment.
    segment_lines: tuple[int, ...]
    failure: Failure | None
    last_lines: tuple[str, ...]


def read_log(path: Path) -> Log:
    reader = _Reader()
    # Only "\n" ends a line, so that line numbers are those of an editor or grep.
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for number, line in enumerate(file, 1):
            reader.read(number, line)
    return reader.finish(path)


def last_step(path: Path) -> int | None:
    """Return the newest step in a log that may still be growing, or not exist yet."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - TAIL_BYTES))
            lines = COLOUR.sub("", file.read().decode(errors="replace")).splitlines()
    except OSError:
        return None
    return next((row.step for row in map(read_row, reversed(lines)) if row), None)


class _Reader:
    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._places: list[tuple[int, int, int]] = []
        self._statements: list[Statement] = []
        self._damaged: list[DamagedLine] = []
        self._tail: deque[tuple[int, str]] = deque(maxlen=TAIL_LINES)
        self._segment_lines = [1]
        self._step: int | None = None
        self._environment_names: set[str] = set()

    @property
    def _segment(self) -> int:
        return len(self._segment_lines)

    def read(self, number: int, line: str) -> None:
        text = COLOUR.sub("", line).rstrip()
        if statement := STATEMENT.search(text):
            self._read_statement(number, *statement.groups())
        elif is_training_line(text):
            # A line end or a colour code after the last number shows that the number is whole.
            self._read_training_line(number, text, open_ended=line[-1] in "0123456789.")
        else:
            self._tail.append((number, text))

    def _read_statement(self, number: int, kind: str, name: str, value: str) -> None:
        if kind == "env":
            # A worker describes itself once, so this finds even a launch that died before its first step.
            if name in self._environment_names:
                self._start_segment(number)
            self._environment_names.add(name)
        self._statements.append(Statement(kind, name, value, number, self._segment))

    def _read_training_line(self, number: int, text: str, open_ended: bool) -> None:
        row = read_row(text)
        if row is None or (open_ended and self._ends_short(row)):
            self._damaged.append(DamagedLine(number, text, self._segment))
            return
        if self._step is not None and row.step < self._step:
            self._start_segment(number)
        self._step = row.step
        self._rows.append(row)
        self._places.append((row.step, self._segment, number))
        self._tail.clear()  # An error that training outlived did not end the process.

    def _ends_short(self, row: Row) -> bool:
        """Whether the row's last number has fewer digits than that field has on every other row."""

        def width(number: str) -> int:
            return len(number.partition(".")[2] if "." in number else number)

        name, number = list(row.printed.items())[-1]
        earlier = [other.printed[name] for other in self._rows if name in other.printed]
        lost_its_point = "." not in number and all("." in other for other in earlier)
        return bool(earlier) and (lost_its_point or width(number) < min(map(width, earlier)))

    def _start_segment(self, number: int) -> None:
        self._segment_lines.append(number)
        self._step = None
        self._environment_names.clear()

    def finish(self, path: Path) -> Log:
        texts = pd.DataFrame([row.printed for row in self._rows] or {"loss": []}, dtype=object)
        places = pd.DataFrame(self._places, columns=["step", "segment", "line"], dtype="int64")
        return Log(
            path=path,
            table=pd.concat([places, texts.astype("float64")], axis="columns"),
            printed=texts.notna(),
            resolution={name: Resolution.measure(texts[name].dropna()) for name in texts.columns},
            statements=tuple(self._statements),
            damaged=tuple(self._damaged),
            segment_lines=tuple(self._segment_lines),
            failure=find_failure(self._tail),
            last_lines=tuple(text for _, text in self._tail if text),
        )
