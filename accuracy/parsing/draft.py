"""What a reader finds in a file: the lines that may be training rows, with each field under its own name."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import islice

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing.model import Options, Statement
from accuracy.parsing.numbers import Cells, Floats, Integers, Mask
from accuracy.parsing.text import MAX_COLUMNS, MAX_ROWS
from accuracy.parsing.vocabulary import STEPS, Marker

BATCH_ROWS = 20_000
SHOWN_LINES, SHOWN_NAMES = 5, 12
EVALUATION = "an evaluation or a summary"

# Fields that the log does not name. They help to find the step and the rank, and never reach the table.
# In `[3/10][20/500] loss: 2.5` the count is 20, and the outer count 3.
COUNT, OUTER_COUNT, BAR_COUNT, BAR_TOTAL, LOCAL_RANK = "#count", "#outer", "#bar", "#total", "#local"


class Kind(Enum):
    """What a line is."""

    NOISE = auto()
    # It has a field that may be the loss.
    ROW = auto()
    # It has a step and no loss: a skipped iteration, a truncated row, a heading, or further metrics of that step.
    NO_LOSS = auto()
    # Evaluation, a summary or a dump of settings.
    EVALUATION = auto()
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

    # The text from the first field on, without its spaces and with `#` for each number: `step#,loss:#,lr:#`.
    template: str = ""
    # How much of the template it takes to reach the end of the loss, or 0 if the line has no loss.
    loss_end: int = 0
    first_two_names: tuple[str, ...] = ()
    # The field whose number is the last thing on the line, and so may have lost its end.
    final_field: str | None = None
    # Two lines ran together.
    is_garbled: bool = False
    # A table's row has fewer cells than the header.
    lacks_cells: bool = False
    bar: Bar | None = None
    # The line is a row only if the log has no others, as an epoch's mean is, or the loss in a bar's brackets.
    is_fallback: bool = False
    # The line was never meant to have a loss, and only gives further metrics of its step.
    has_only_metrics: bool = False


@dataclass(frozen=True)
class ParsedLine:
    """What a reader makes of one line or record."""

    kind: Kind = Kind.NOISE
    # Each value is a number that `float` reads, or `NO_NUMBER`.
    fields: Mapping[str, str] = field(default_factory=dict)
    layout: Layout = Layout()
    markers: tuple[Marker, ...] = ()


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

    def has_any(self, names: Iterable[str]) -> Mask:
        """Mark the rows that have at least one of these fields."""
        found = np.zeros(len(self), bool)
        for name in self.columns.keys() & names:
            found |= self.columns[name].present
        return found

    def differences(self, name: str) -> Floats:
        """Return how far a field moves from each row to the same rank's next row."""
        values = self.column(name).values
        return np.concatenate([np.diff(values[positions]) for positions in self.by_rank()])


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


class DraftLog:
    """A reader fills this, and `assemble` turns it into a `Log`."""

    def __init__(self, options: Options) -> None:
        self.options = options
        # A table names its columns and may be sorted in any way. A console log is in the order of time.
        self.is_table = True
        self.is_float32 = False
        self.is_headerless = False
        # Every field that was seen, in order, whether or not its values were kept.
        self.names: dict[str, None] = {}
        # By line number: the text of the lines that may turn out to be damaged, and of those that are.
        self.texts: dict[int, str] = {}
        self.unreadable: dict[int, str] = {}
        # The number of the last line, if it has no line end.
        self.unterminated_line: int | None = None
        self.statements: list[Statement] = []
        self.markers: dict[Marker, dict[int, str]] = {marker: {} for marker in Marker}
        # The lines at which the loss changes its name.
        self.phase_lines: list[int] = []
        self.tail: list[tuple[int, str]] = []
        self.gaps: dict[str, tuple[int, ...]] = {}
        # What the user is told. The last two have the lines that each sentence is about.
        self.choices: list[str] = []
        self.notes: list[str] = []
        self.left_out: dict[str, array[int]] = {}
        self.warnings: dict[str, array[int]] = {}

        self.layouts: dict[Layout, int] = {Layout(): 0}
        # These grow in place. Small pieces that outlive each block's large arrays would fragment the heap.
        self._lines, self._layout_codes = array("q"), array("q")
        self._columns: dict[str, _GrowingColumn] = {}

    def register(self, names: Iterable[str]) -> list[str]:
        """Note the fields' names, and return those whose values are needed."""
        known = [name for name in dict.fromkeys(names) if name.startswith("#") or self._has_room_for(name)]
        # Until a step has been seen, any column may be the one that counts.
        if not self.options.step and self.names.keys().isdisjoint(STEPS):
            return known
        return list(filter(self.options.wants, known))

    def register_fields_of(self, lines: Iterable[ParsedLine]) -> list[str]:
        """The lines with a loss decide the order of the columns."""
        rows_first = sorted(lines, key=lambda line: line.kind != Kind.ROW)
        return self.register(name for line in rows_first for name in line.fields)

    def add(self, lines: Integers, columns: Mapping[str, Cells], layout_codes: Integers) -> None:
        for name, cells in columns.items():
            self._columns.setdefault(name, _GrowingColumn()).put(len(self._lines), cells)
        self._lines.frombytes(lines.astype(np.int64).tobytes())
        self._layout_codes.frombytes(layout_codes.astype(np.int64).tobytes())
        if len(self._lines) + len(self.statements) + len(self.unreadable) > MAX_ROWS:
            raise LogError(f"it has more than the limit of {MAX_ROWS:,} rows. Split it, or log fewer steps")

    def add_records(self, records: Iterable[tuple[int, ParsedLine]]) -> None:
        """Add records, each with its line number. Files of many lines go through shapes.py, which is faster."""
        remaining = iter(records)
        while batch := list(islice(remaining, BATCH_ROWS)):
            self.leave_out(EVALUATION, [line for line, record in batch if record.kind == Kind.EVALUATION])
            rows = [(line, record) for line, record in batch if record.kind in (Kind.ROW, Kind.NO_LOSS)]
            names = self.register_fields_of(record for _, record in rows)
            columns = {name: Cells.of_texts([record.fields.get(name) for _, record in rows]) for name in names}
            codes = [self.layout_code(record.layout) for _, record in rows]
            self.add(np.array([line for line, _ in rows], np.int64), columns, np.array(codes, np.int64))

    def layout_code(self, layout: Layout) -> int:
        return self.layouts.setdefault(layout, len(self.layouts))

    def lines_of(self, *markers: Marker) -> list[int]:
        return sorted(line for marker in markers for line in self.markers[marker])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def leave_out(self, what: str, lines: Sequence[int] | Integers) -> None:
        if len(lines):
            self.left_out.setdefault(what, array("q")).frombytes(np.asarray(lines, np.int64).tobytes())

    def warn(self, problem: str, lines: Sequence[int] | Integers) -> None:
        if len(lines):
            self.warnings.setdefault(problem, array("q")).frombytes(np.asarray(lines, np.int64).tobytes())

    def take_rows(self) -> Rows:
        """Return all that was added, once. The draft keeps no copy."""
        names = [name for name in dict.fromkeys([*self.names, *self._columns]) if name in self._columns]
        columns = {name: self._columns.pop(name).cells(len(self._lines)) for name in names}
        lines, codes = np.frombuffer(self._lines, np.int64), np.frombuffer(self._layout_codes, np.int64)
        return Rows(lines, codes, list(self.layouts), columns)

    def _has_room_for(self, name: str) -> bool:
        if name not in self.names and len(self.names) >= MAX_COLUMNS:
            self.note(f"only the first {MAX_COLUMNS} fields are read")
            if not self.options.is_key(name) or len(self.names) >= 2 * MAX_COLUMNS:
                return False
        self.names[name] = None
        return True


def last_before(lines: Integers, marks: Sequence[int]) -> Integers:
    """For each line, return the last of the marked lines before it, or 0."""
    return np.array([0, *marks], np.int64)[np.searchsorted(np.array(marks, np.int64), lines)]


def name_lines(lines: Sequence[int] | Integers) -> str:
    named = ", ".join(map(str, lines[:SHOWN_LINES]))
    more = f", ... ({len(lines)} in all)" if len(lines) > SHOWN_LINES else ""
    return f"line {named}" if len(lines) == 1 else f"lines {named}{more}"


def name_some(names: Iterable[str]) -> str:
    shown = list(islice(names, SHOWN_NAMES + 1))
    return ", ".join(shown[:SHOWN_NAMES]) + (", ..." if len(shown) > SHOWN_NAMES else "")
