"""What every reader produces: the lines that may be rows, with each field under its own name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import islice

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing import limits
from accuracy.parsing.model import Options, Statement
from accuracy.parsing.numbers import Cells, Integers, Mask
from accuracy.parsing.vocabulary import STEPS

BATCH_ROWS = 20_000
SHOWN_LINES, SHOWN_NAMES = 5, 12
EVALUATION = "evaluation or summary"

# Fields that the log does not name. They help to find the step and the rank, and never reach the table.
# In `[3/10][20/500] loss: 2.5` the count is 20, and the outer count 3.
COUNT, OUTER_COUNT, BAR_COUNT, BAR_TOTAL, LOCAL_RANK = "#count", "#outer", "#bar", "#total", "#local"


class Kind(Enum):
    """What a line is."""

    NOISE = auto()
    # It has a field that may be the loss.
    ROW = auto()
    # It has a step and no loss: a skipped iteration, a cut row, a heading, or further metrics of that step.
    NO_LOSS = auto()
    # Evaluation, a summary or a dump of settings.
    OTHER = auto()
    UNREADABLE = auto()
    TOO_LONG = auto()
    STATEMENT = auto()


class Bar(Enum):
    """The progress bar that a row belongs to, and that may draw it many times."""

    TQDM = auto()
    KERAS = auto()
    # Keras prints `ETA` until the epoch's last draw.
    KERAS_RUNNING = auto()


@dataclass(frozen=True)
class Layout:
    """What lines share when they differ only in their numbers."""

    # The text from the first field on, without its spaces and with `#` for each number.
    skeleton: str = ""
    # How much of the skeleton it takes to reach the end of the loss.
    loss_end: int = 0
    # The first two names.
    opening: tuple[str, ...] = ()
    # The field whose number is the last thing on the line, and so may have lost its end.
    open_field: str | None = None
    # Two lines run together.
    garbled: bool = False
    # A table's row with too few cells.
    incomplete: bool = False
    bar: Bar | None = None
    # A row only if the log has no others, as an epoch's mean is, or the loss in a bar's brackets.
    secondary: bool = False
    # It was never meant to have a loss, and only gives further metrics of its step.
    aside: bool = False


@dataclass(frozen=True)
class Reading:
    """What a reader makes of one line or record."""

    kind: Kind = Kind.NOISE
    # Each a plain number, or `NO_NUMBER`.
    fields: Mapping[str, str] = field(default_factory=dict)
    layout: Layout = Layout()
    # The one of `vocabulary.MARKERS` that the line is.
    marker: str | None = None


@dataclass(frozen=True)
class Rows:
    """Lines that may be rows, by column."""

    lines: Integers
    # For each row, its place in `layouts`.
    layout_codes: Integers
    layouts: Sequence[Layout]
    columns: Mapping[str, Cells]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, chosen: Mask) -> "Rows":
        if chosen.all():
            return self
        columns = {name: cells[chosen] for name, cells in self.columns.items()}
        return Rows(self.lines[chosen], self.layout_codes[chosen], self.layouts, columns)

    def column(self, name: str | None) -> Cells:
        return self.columns[name] if name and name in self.columns else Cells.absent(len(self))

    def with_column(self, name: str, cells: Cells) -> "Rows":
        return replace(self, columns={**self.columns, name: cells})

    def without_column(self, name: str) -> "Rows":
        return replace(self, columns={other: cells for other, cells in self.columns.items() if other != name})

    def by_layout(self, answers: Iterable[bool]) -> Mask:
        """Turn an answer for each layout into one for each row."""
        return np.array(list(answers), bool)[self.layout_codes]

    def by_rank(self) -> list[Integers]:
        """Return the positions of each rank's rows."""
        if "rank" not in self.columns:
            return [np.arange(len(self))]
        ranks = np.nan_to_num(self.columns["rank"].values, nan=-1)
        order = np.argsort(ranks, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1)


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
        named = ", ".join(map(str, self.first))
        if self.count == 1:
            return f"line {named}"
        return f"lines {named}, ... ({self.count} in all)" if self.count > len(self.first) else f"lines {named}"


class _GrowingColumn:
    def __init__(self) -> None:
        self._values, self._styles, self._size = bytearray(), bytearray(), 0

    def put(self, start: int, cells: Cells) -> None:
        """Add cells from this row on. The rows since the last ones lack the field."""
        for piece in Cells.absent(start - self._size), cells:
            self._values += piece.values.tobytes()
            self._styles += piece.styles.tobytes()
            self._size += len(piece.values)

    def cells(self, size: int) -> Cells:
        self.put(size, Cells.absent(0))
        return Cells(np.frombuffer(self._values, np.float64), np.frombuffer(self._styles, np.int16))


class Sheet:
    """A reader fills it, and `assemble` turns it into a log."""

    def __init__(self, options: Options) -> None:
        self.options = options
        # A table names its columns and may be sorted in any way; a console log is in the order of time.
        self.is_table = True
        self.is_float32 = False
        self.is_headerless = False
        # Every field that was seen, in order, whether or not its values were kept.
        self.names: dict[str, None] = {}
        # The text of the lines that may turn out to be damaged, and of those that are.
        self.texts: dict[int, str] = {}
        self.unreadable: dict[int, str] = {}
        # The last line, if it has no line end.
        self.open_line: int | None = None
        self.statements: list[Statement] = []
        self.markers: dict[str, list[tuple[int, str]]] = {}
        # The lines at which the loss changes its name.
        self.phase_lines: list[int] = []
        self.tail: list[tuple[int, str]] = []
        self.gaps: dict[str, tuple[int, ...]] = {}
        # What the user is told.
        self.choices: list[str] = []
        self.notes: list[str] = []
        self.passed_over: dict[str, Tally] = {}
        self.doubts: dict[str, Tally] = {}

        self.layouts: dict[Layout, int] = {Layout(): 0}
        self._size = 0
        # These grow in place. Small pieces that outlive each block's large arrays would fragment the heap.
        self._lines, self._layout_codes = bytearray(), bytearray()
        self._columns: dict[str, _GrowingColumn] = {}

    def register(self, names: Iterable[str]) -> list[str]:
        """Note the fields' names, and return those whose values are needed."""
        known = [name for name in dict.fromkeys(names) if name.startswith("#") or self._has_room_for(name)]
        # Until a step has been seen, any column may be the one that counts.
        if not self.options.step and self.names.keys().isdisjoint(STEPS):
            return known
        return list(filter(self.options.wants, known))

    def register_all(self, readings: Iterable[Reading]) -> list[str]:
        """The same for these lines' fields. Lines with a loss decide the order of the columns."""
        rows_first = sorted(readings, key=lambda reading: reading.kind != Kind.ROW)
        return self.register(name for reading in rows_first for name in reading.fields)

    def add(self, lines: Integers, columns: Mapping[str, Cells], layout_codes: Integers) -> None:
        for name, cells in columns.items():
            self._columns.setdefault(name, _GrowingColumn()).put(self._size, cells)
        self._size += len(lines)
        self._lines += lines.astype(np.int64).tobytes()
        self._layout_codes += layout_codes.astype(np.int64).tobytes()
        if self._size + len(self.statements) + len(self.unreadable) > limits.ROWS:
            raise LogError(f"it has more than the limit of {limits.ROWS:,} rows. Split it, or thin it out")

    def add_readings(self, readings: Iterable[tuple[int, Reading]]) -> None:
        """Add records one by one, each with its line. Files of many lines go through shapes.py, which is faster."""
        remaining = iter(readings)
        while batch := list(islice(remaining, BATCH_ROWS)):
            self.pass_over(EVALUATION, [line for line, reading in batch if reading.kind == Kind.OTHER])
            rows = [(line, reading) for line, reading in batch if reading.kind in (Kind.ROW, Kind.NO_LOSS)]
            names = self.register_all(reading for _, reading in rows)
            columns = {name: Cells.of_texts([reading.fields.get(name) for _, reading in rows]) for name in names}
            codes = [self.layout_code(reading.layout) for _, reading in rows]
            self.add(np.array([line for line, _ in rows], np.int64), columns, np.array(codes, np.int64))

    def layout_code(self, layout: Layout) -> int:
        return self.layouts.setdefault(layout, len(self.layouts))

    def marked(self, marker: str) -> list[int]:
        return [line for line, _ in self.markers.get(marker, [])]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def pass_over(self, what: str, lines: Sequence[int] | Integers) -> None:
        if len(lines):
            self.passed_over.setdefault(what, Tally()).add(lines)

    def doubt(self, what: str, lines: Sequence[int] | Integers) -> None:
        if len(lines):
            self.doubts.setdefault(what, Tally()).add(lines)

    def take(self) -> Rows:
        """Return all that was added, once. The sheet keeps no copy."""
        names = [name for name in dict.fromkeys([*self.names, *self._columns]) if name in self._columns]
        columns = {name: self._columns.pop(name).cells(self._size) for name in names}
        lines, codes = np.frombuffer(self._lines, np.int64), np.frombuffer(self._layout_codes, np.int64)
        return Rows(lines, codes, list(self.layouts), columns)

    def _has_room_for(self, name: str) -> bool:
        if name not in self.names and len(self.names) >= limits.COLUMNS:
            self.note(f"only the first {limits.COLUMNS} fields are read")
            if not self.options.is_key(name) or len(self.names) >= 2 * limits.COLUMNS:
                return False
        self.names[name] = None
        return True


def name_some(names: Iterable[str]) -> str:
    shown = list(islice(names, SHOWN_NAMES + 1))
    return ", ".join(shown[:SHOWN_NAMES]) + (", ..." if len(shown) > SHOWN_NAMES else "")
