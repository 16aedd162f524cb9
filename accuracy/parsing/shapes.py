"""Read many lines for the price of few: lines that differ only in their digits have one *shape*.

A reader is a plain function from a line to its fields, and knows nothing of this. It is shown one line of each
shape, and then the same line with its runs of digits numbered:

    step 7 | loss 2.5031      ->  {"step": "7", "loss": "2.5031"}
    step 100 | loss 101.102   ->  {"step": "100", "loss": "101.102"}

The second answer says which runs make up each field. Arrow then converts those runs, for all lines at once.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from accuracy.parsing.draft import EVALUATION, DraftLog, Kind, ParsedLine
from accuracy.parsing.numbers import CAPITAL, EXPONENT, NO_NUMBER, Cells, Integers
from accuracy.parsing.text import MAX_LINE_BYTES, MIB
from accuracy.parsing.vocabulary import COLOUR

Reader = Callable[[str], ParsedLine]

RUN = re.compile(r"[0-9]+")
AS_SHAPE = bytes.maketrans(b"123456789\r", b"000000000\n")
# Noise can have a new shape on every line, so what is remembered is bounded.
REMEMBERED_BYTES = 4 * MIB
TEXT_BYTES = 4096
LEFT_OUT = {Kind.EVALUATION: EVALUATION, Kind.TOO_LONG: "too long to be a row"}


@dataclass(frozen=True)
class Form:
    """A number with a 0 for each run of digits, such as `-0.0e-0`. That of `1,245` is `00`."""

    text: str
    # The line has the number just so, with no separator or decimal comma.
    is_verbatim: bool


@dataclass(frozen=True)
class Place:
    """Where a field's number is, in every line of a shape."""

    form: Form
    first_run: int


@dataclass(frozen=True)
class Shape:
    parsed: ParsedLine = field(default_factory=ParsedLine)
    # A field with no place, such as `nan`, is the same in every line.
    places: dict[str, Place] = field(default_factory=dict)
    # Runs that are part of a name, as in `acc5`. A line with other digits there is read anew.
    name_runs: tuple[int, ...] = ()
    # Runs whose width matters in the same way: `1,245` is one number, and `1,24` is not.
    sized_runs: tuple[int, ...] = ()
    # The reader's answer depends on the digits in some other way, so it must see every line.
    is_irregular: bool = False


NOISE = Shape()


class ShapeCache:
    """Asks a reader about each shape once.

    With `keywords`, a line that matches none of them is noise. A line that matches one of `digits_matter` is always
    shown to the reader itself.
    """

    def __init__(self, reader: Reader, keywords: Sequence[str] = (), digits_matter: Sequence[str] = ()) -> None:
        self.reader, self.keywords, self._digits_matter = reader, "|".join(keywords), digits_matter
        self._known: dict[object, Shape] = {}
        self._known_bytes = 0

    def shape(self, key: str, block: "Block", line: int, is_alone: bool = False) -> Shape:
        """`is_alone` says that no other line of the block has this shape, as when each row has an id."""
        if key not in self._known:
            if is_alone:
                return Shape(self.reader(block.raw(line)))
            if self._known_bytes > REMEMBERED_BYTES:
                self._known, self._known_bytes = {}, 0
            self._known_bytes += len(key) + 100
            self._known[key] = self._learn(block.raw(line))
        return self._known[key]

    def _learn(self, line: str) -> Shape:
        real = self.reader(line)
        if any(re.search(pattern, line, re.IGNORECASE) for pattern in self._digits_matter):
            return Shape(real, is_irregular=True)
        if not real.fields:
            return Shape(real)
        runs = list(RUN.finditer(line))
        # All the runs' numbers have one width, so that they can be told apart when a reader joins them.
        first = 100 if len(runs) <= 900 else 10 ** len(str(len(runs)))
        numbers = count(first)
        numbered = self.reader(RUN.sub(lambda _: str(next(numbers)), line))
        return _find_places(real, numbered, runs, first) or Shape(real, is_irregular=True)


def _find_places(real: ParsedLine, numbered: ParsedLine, runs: Sequence[re.Match[str]], first: int) -> Shape | None:
    """Find each field's runs. Return None unless the real digits, put back, give the real line's fields."""
    if len(real.fields) != len(numbered.fields):
        return None
    run_number = re.compile(rf"[0-9]{{{len(str(first))}}}")
    places, name_runs, sized_runs = {}, list[int](), list[int]()
    for name, numbered_name in zip(real.fields, numbered.fields, strict=True):
        value, numbered_value = real.fields[name], numbered.fields[numbered_name]
        in_name = [int(number) - first for number in run_number.findall(numbered_name)]
        in_value = [int(number) - first for number in run_number.findall(numbered_value)]
        if not all(0 <= run < len(runs) for run in (*in_name, *in_value)):
            return None
        put_back = run_number.sub(lambda number: runs[int(number[0]) - first][0], numbered_value)
        if put_back != value or RUN.sub("", name) != RUN.sub("", numbered_name):
            return None
        name_runs += in_name
        if not in_value:
            continue
        form = run_number.sub("0", numbered_value)
        if len(re.findall("[0-9]", form)) != len(in_value) or in_value != list(range(in_value[0], in_value[-1] + 1)):
            return None
        first_run = runs[in_value[0]]
        is_verbatim = first_run.string.startswith(value, max(0, first_run.start() - form.index("0")))
        places[name] = Place(Form(form, is_verbatim), in_value[0])
        if "00" in form:
            sized_runs += in_value[1 : form.partition(".")[0].count("0")]
    return Shape(real, places, tuple(name_runs), tuple(sized_runs))


class Block:
    """Whole lines, each with its shape. A carriage return ends a line, but does not count as one."""

    def __init__(self, data: bytes, first_number: int, cache: ShapeCache) -> None:
        self.is_unterminated = not data.endswith((b"\n", b"\r"))
        self.data = data + b"\n" if self.is_unterminated else data
        self._bytes = np.frombuffer(self.data, np.uint8)
        self._is_digit = self._bytes - ord("0") < 10
        encoded = self._lines_as_shapes().dictionary_encode()
        self._keys = encoded.dictionary
        # For each line, its place in `shapes`.
        self.codes: Integers = encoded.indices.to_numpy().astype(np.int64)
        runs = pc.count_substring(self._keys, "0").to_numpy()[self.codes]
        self._first_runs = np.cumsum(runs) - runs
        counts = self._bytes[self._ends] == ord("\n") if b"\r" in data else np.ones(len(self.codes), bool)
        self.numbers: Integers = first_number + np.cumsum(counts) - counts
        self.next_number = first_number + int(counts.sum())
        self._learn_shapes(cache)

    def raw(self, line: int, size: int = MAX_LINE_BYTES) -> str:
        start = self.start_of(line)
        return self.data[start : min(self._ends[line], start + size)].decode(errors="replace")

    def text(self, line: int, size: int = TEXT_BYTES) -> str:
        """Return a line as a person would see it."""
        return COLOUR.sub("", self.raw(line, size)).rstrip()

    def start_of(self, line: int) -> int:
        return int(self._ends[line - 1]) + 1 if line else 0

    def lines(self, is_chosen: Callable[[ParsedLine], bool]) -> Integers:
        return np.flatnonzero(np.array([is_chosen(shape.parsed) for shape in self.shapes])[self.codes])

    def parsed(self, line: int) -> ParsedLine:
        """Its numbers are those of some line of the same shape."""
        return self.shapes[int(self.codes[line])].parsed

    def add_rows(self, draft: DraftLog) -> Integers:
        """Add the lines that may be rows to the draft, and return them. Tell it of the lines that are left out."""
        lines = self.lines(lambda parsed: parsed.kind in (Kind.ROW, Kind.NO_LOSS))
        kinds = {shape.parsed.kind for shape in self.shapes}
        for kind in kinds & {*LEFT_OUT, Kind.UNREADABLE}:
            found = self.lines(lambda parsed: parsed.kind == kind)  # noqa: B023 (it is called at once)
            if kind == Kind.UNREADABLE:
                draft.unreadable.update((int(self.numbers[line]), self.text(line, 300)) for line in found)
            else:
                draft.leave_out(LEFT_OUT[kind], self.numbers[found])
        if self.is_unterminated:
            draft.unterminated_line = int(self.numbers[-1])
            draft.texts[draft.unterminated_line] = self.text(len(self.codes) - 1)

        used, examples = self._examples(lines)
        layout_codes = np.zeros(len(self.shapes), np.int64)
        for code, line in zip(used, examples, strict=True):
            parsed = self.shapes[code].parsed
            if parsed.layout not in draft.layouts or (not draft.is_table and NO_NUMBER in parsed.fields.values()):
                draft.texts[int(self.numbers[line])] = self.text(line)
            layout_codes[code] = draft.layout_code(parsed.layout)
        names = draft.register_fields_of(self.shapes[code].parsed for code in used)
        columns = {name: self._column(name, lines, used) for name in names}
        draft.add(self.numbers[lines], columns, layout_codes[self.codes[lines]])
        return lines

    # ---- From bytes to shapes.

    def _lines_as_shapes(self) -> pa.StringArray:
        """Return the lines with a single 0 for each run of digits."""
        kept = self._bytes.copy()
        kept[1:] *= ~(self._is_digit[1:] & self._is_digit[:-1])
        shapes = kept.tobytes().translate(AS_SHAPE, delete=b"\0")
        return _cut(shapes, np.flatnonzero(np.frombuffer(shapes, np.uint8) == ord("\n")) + 1)

    def _learn_shapes(self, cache: ShapeCache) -> None:
        self.shapes = [NOISE] * len(self._keys)
        lines = np.arange(len(self.codes))
        if cache.keywords:
            has_keyword = pc.match_substring_regex(self._keys, cache.keywords, ignore_case=True)
            lines = lines[has_keyword.to_numpy(zero_copy_only=False)[self.codes]]
        used, examples = self._examples(lines)
        keys = self._keys.take(pa.array(used, pa.int64())).to_pylist()
        # Noise needs only one entry, however many shapes it has.
        new_codes = np.zeros(len(self._keys), np.int64)
        new_codes[used] = np.arange(1, len(used) + 1)
        self.codes = new_codes[self.codes]
        alone = (np.bincount(self.codes)[1:] == 1).tolist()
        found = zip(keys, examples, alone, strict=True)
        self.shapes = [NOISE, *(cache.shape(key, self, line, is_alone) for key, line, is_alone in found)]
        if any(shape.name_runs or shape.sized_runs or shape.is_irregular for shape in self.shapes):
            groups = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes))[:-1])
            for key, shape, group in zip(keys, self.shapes[1:], groups[1:], strict=True):
                self._tell_apart(key, shape, group, cache)

    def _tell_apart(self, key: str, shape: Shape, lines: Integers, cache: ShapeCache) -> None:
        """`loss1: 0.5` and `loss2: 0.5` have one shape until here."""
        if shape.is_irregular:
            self.codes[lines] = len(self.shapes) + np.arange(len(lines))
            self.shapes += [Shape(cache.reader(self.raw(line))) for line in lines]
        elif shape.name_runs or shape.sized_runs:
            first_runs = self._first_runs[lines]
            names = [self._texts(*self._run(first_runs + run)) for run in shape.name_runs]
            sized = [self._texts(*self._run(first_runs + run)) for run in shape.sized_runs]
            widths = [pc.binary_length(digits).cast(pa.string()) for digits in sized]
            encoded = pc.binary_join_element_wise(*names, *widths, " ").dictionary_encode()
            for code, digits in enumerate(encoded.dictionary.to_pylist()):
                alike = lines[encoded.indices.to_numpy() == code]
                self.codes[alike] = len(self.shapes)
                self.shapes.append(cache.shape(key + digits, self, alike[0]))
                if self.shapes[-1].is_irregular:
                    self._tell_apart(key, self.shapes[-1], alike, cache)

    def _examples(self, lines: Integers) -> tuple[list[int], list[int]]:
        """Return the shapes of these lines in the order in which they come, and the first line of each."""
        first = np.full(len(self.shapes), -1)
        first[self.codes[lines[::-1]]] = lines[::-1]
        examples = np.sort(first[first >= 0])
        return self.codes[examples].tolist(), examples.tolist()

    @cached_property
    def _ends(self) -> Integers:
        return np.flatnonzero((self._bytes == ord("\n")) | (self._bytes == ord("\r")))

    # ---- From runs of digits to numbers.

    @cached_property
    def _edges(self) -> Integers:
        """A row for each run of digits, with where it starts and where it ends."""
        return np.flatnonzero(np.diff(self._is_digit, prepend=False)).reshape(-1, 2)

    def _run(self, runs: Integers) -> tuple[Integers, Integers]:
        starts, ends = self._edges.take(runs, axis=0).T
        return starts, ends

    def _texts(self, starts: Integers, ends: Integers) -> pa.StringArray:
        # Cut at both ends of every text, and take every second piece.
        pieces = _cut(self.data, np.column_stack([starts, ends]).ravel())
        return pc.take(pieces, np.arange(1, len(pieces), 2), boundscheck=False)

    def _column(self, name: str, lines: Integers, used: Sequence[int]) -> Cells:
        """Start from the numbers of each shape's example, and convert those that differ from line to line."""
        numbers: list[str | None] = [None] * len(self.shapes)
        forms: dict[Form, int] = {}
        form_codes, first_runs = np.full(len(self.shapes), -1), np.zeros(len(self.shapes), np.int64)
        for code in used:
            if place := self.shapes[code].places.get(name):
                form_codes[code], first_runs[code] = forms.setdefault(place.form, len(forms)), place.first_run
            else:
                numbers[code] = self.shapes[code].parsed.fields.get(name)
        codes = self.codes[lines]
        runs = self._first_runs[lines] + first_runs[codes]
        if len(forms) == 1 and (form_codes[used] == 0).all():
            return self._convert(next(iter(forms)), runs)
        cells = Cells.of_texts(numbers)[codes]
        for form, form_code in forms.items():
            rows = np.flatnonzero(form_codes[codes] == form_code)
            converted = self._convert(form, runs[rows])
            cells.values[rows], cells.styles[rows] = converted.values, converted.styles
        return cells

    def _convert(self, form: Form, first_runs: Integers) -> Cells:
        """Read numbers of one form, given the first run of each."""
        *fronts, end = form.text.split("0")
        runs = [self._run(first_runs + offset) for offset in range(len(fronts))]
        styles = np.full(len(first_runs), CAPITAL if "E" in form.text else 0, np.int64)
        for front, (starts, ends) in zip(fronts, runs, strict=True):
            if "e" in front.lower():
                styles += EXPONENT * np.minimum(ends - starts, 9)
            elif front.endswith("."):
                styles += np.minimum(ends - starts, CAPITAL - 1)
        if form.is_verbatim:
            texts = self._texts(runs[0][0] - len(fronts[0]), runs[-1][1] + len(end))
        else:
            pieces = [piece for front, run in zip(fronts, runs, strict=True) for piece in (front, self._texts(*run))]
            texts = pc.binary_join_element_wise(*pieces, end, "")
        return Cells(texts.cast(pa.float64()).to_numpy(), styles.astype(np.int16))


def _cut(text: bytes, ends: Integers) -> pa.StringArray:
    """Return the pieces of a text that end at these offsets, without copying it."""
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(text))


def read_lines(blocks: Iterable[bytes], reader: Reader, draft: DraftLog, first_number: int = 1) -> None:
    """Read a file in which every line stands for itself."""
    cache = ShapeCache(reader)
    for data in blocks:
        block = Block(data, first_number, cache)
        block.add_rows(draft)
        first_number = block.next_number
