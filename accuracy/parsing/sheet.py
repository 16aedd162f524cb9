"""What every reader produces: the lines that may be rows, with each field under its own name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing import limits
from accuracy.parsing.model import Options, Statement
from accuracy.parsing.numbers import Cells, Integers, read_cells

BATCH_ROWS = 20_000
SHOWN_LINES = 5

# A line's number, and its fields as printed.
Record = tuple[int, Mapping[str, str]]


@dataclass(frozen=True)
class Layout:
    """What lines share when they differ only in their numbers."""

    # The text from the first field on, without its spaces and with `#` for each number.
    skeleton: str
    # The field whose number is the last thing on the line, and so may have lost its end.
    open_field: str | None = None
    garbled: bool = False


@dataclass
class Tally:
    """Lines of one kind: how many, and the first few."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, lines: Sequence[int] | Integers) -> "Tally":
        self.count += len(lines)
        self.first += map(int, lines[: SHOWN_LINES - len(self.first)])
        return self

    def __str__(self) -> str:
        more = f", ... ({self.count} in all)" if self.count > len(self.first) else ""
        return f"line{'s' * (self.count > 1)} {', '.join(map(str, self.first))}{more}"


class Sheet:
    def __init__(self, options: Options, is_table: bool = False) -> None:
        self.options = options
        # A table names its columns and may be sorted in any way; a console log is in the order of time.
        self.is_table = is_table
        self.names: dict[str, None] = {}
        self.layouts: dict[Layout, int] = {Layout(""): 0}
        self.texts: dict[int, str] = {}
        self.statements: list[Statement] = []
        self.markers: dict[str, list[tuple[int, str]]] = {}
        self.unreadable: dict[int, str] = {}
        self.passed_over: dict[str, Tally] = {}
        self.doubts: dict[str, Tally] = {}
        self.choices: list[str] = []
        self.notes: list[str] = []
        self.tail: list[tuple[int, str]] = []
        self.gaps: dict[str, tuple[int, ...]] = {}
        self.open_line: int | None = None
        self._size = 0
        self._lines: list[Integers] = []
        self._layouts: list[Integers] = []
        self._columns: dict[str, dict[int, Cells]] = {}

    def keeps(self, name: str) -> bool:
        """Note a field's name, and say whether its values are needed."""
        if name not in self.names and len(self.names) >= limits.COLUMNS:
            if (note := f"only the first {limits.COLUMNS} fields are read") not in self.notes:
                self.notes.append(note)
            if not self.options.is_key(name) or len(self.names) >= 2 * limits.COLUMNS:
                return False
        self.names[name] = None
        return self.options.wants(name)

    def add(self, lines: Integers, columns: Mapping[str, Cells], layouts: Integers | None = None) -> None:
        for name, cells in columns.items():
            self._columns.setdefault(name, {})[self._size] = cells
        self._size += len(lines)
        self._lines.append(lines)
        self._layouts.append(np.zeros(len(lines), np.int64) if layouts is None else layouts)
        if self._size + len(self.statements) + len(self.unreadable) > limits.ROWS:
            raise LogError(f"it has more than the limit of {limits.ROWS:,} rows. Split it, or thin it out")

    def add_records(self, records: Iterable[Record]) -> None:
        remaining = iter(records)
        while batch := list(islice(remaining, BATCH_ROWS)):
            names = filter(self.keeps, dict.fromkeys(name for _, fields in batch for name in fields))
            columns = {name: read_cells([fields.get(name, "") for _, fields in batch]) for name in names}
            self.add(np.array([line for line, _ in batch], np.int64), columns)

    def pass_over(self, what: str, lines: Sequence[int] | Integers) -> None:
        if len(lines):
            self.passed_over.setdefault(what, Tally()).add(lines)

    def doubt(self, what: str, lines: Integers) -> None:
        if len(lines):
            self.doubts.setdefault(what, Tally()).add(lines)

    def take(self) -> tuple[Integers, Integers, dict[str, Cells]]:
        """Return each row's line and layout, and the columns. The pieces are freed as they are joined."""
        columns = {}
        for name in list(self._columns):
            whole = columns[name] = Cells.absent(self._size)
            for start, piece in self._columns.pop(name).items():
                whole.values[start : start + len(piece.values)] = piece.values
                whole.styles[start : start + len(piece.values)] = piece.styles
        empty = np.zeros(0, np.int64)
        return np.concatenate([empty, *self._lines]), np.concatenate([empty, *self._layouts]), columns
