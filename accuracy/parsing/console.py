"""Read a console log in blocks. The grammar sees each shape of line once; numbers are converted in bulk."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from accuracy.parsing import shapes
from accuracy.parsing.model import Statement
from accuracy.parsing.numbers import ABSENT, DIGITS_AS_ZERO, GARBLED, Cells, Integers, read_matrix, value_of
from accuracy.parsing.shapes import Learner, Shape
from accuracy.parsing.sheet import Sheet
from accuracy.parsing.vocabulary import COLOUR, MARKERS, STATEMENT

TAIL_LINES = 200
TEXT_BYTES = 4096
WIDEST = 256  # No number is this wide.
NO_SPAN = (0, 0, ABSENT, 0)
PASSED_OVER = {
    shapes.OTHER: "evaluation or summary",
    shapes.TOO_LONG: "too long to be a row",
}


class _Block:
    """Whole lines, each with its place and its shape. A carriage return ends a line but does not count as one."""

    def __init__(self, data: bytes, first_number: int, learner: Learner) -> None:
        self.data, self.bytes = data, np.frombuffer(data, np.uint8)
        self.codes, keys = pd.factorize(np.array(data.translate(DIGITS_AS_ZERO).split(b"\n")[:-1], dtype=object))
        sizes = np.fromiter(map(len, keys), np.int64, len(keys))[self.codes]
        self.ends = np.cumsum(sizes + 1) - 1
        self.starts = self.ends - sizes
        counted = self.bytes[self.ends] == ord("\n")
        self.numbers = first_number + np.cumsum(counted) - counted
        self.next_number = first_number + int(counted.sum())
        self.examples = np.zeros(len(keys), np.int64)
        self.examples[self.codes[::-1]] = np.arange(len(sizes))[::-1]
        places = zip(keys, self.starts[self.examples].tolist(), self.ends[self.examples].tolist(), strict=True)
        self.shapes = [learner.shape(key, data, start, end) for key, start, end in places]
        if any(shape.name_digits for shape in self.shapes):
            self._tell_names_apart(list(keys), learner)

    def _tell_names_apart(self, keys: Sequence[bytes], learner: Learner) -> None:
        """`loss1: 0.5` and `loss2: 0.5` have one shape until here."""
        groups = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes))[:-1])
        for key, shape, lines in zip(keys, list(self.shapes), groups, strict=True):
            while shape.name_digits and len(lines):
                digits = self.bytes[self.starts[lines, None] + np.array(shape.name_digits)]
                same, first = (digits == digits[0]).all(axis=1), lines[0]
                self.codes[lines[same]] = len(self.shapes)
                place = self.starts[first], self.ends[first]
                self.shapes.append(learner.shape(key + b"\n" + digits[0].tobytes(), self.data, *place))
                lines = lines[~same]

    def having(self, chosen: Sequence[bool]) -> Integers:
        """Return the lines whose shapes are chosen."""
        return np.flatnonzero(np.array(chosen)[self.codes])

    def of_kind(self, kind: str) -> Integers:
        return self.having([shape.kind == kind for shape in self.shapes])

    def text(self, line: int, size: int = TEXT_BYTES) -> str:
        raw = self.data[self.starts[line] : min(self.ends[line], self.starts[line] + size)]
        return COLOUR.sub("", raw.decode(errors="replace")).rstrip()

    def cells(self, starts: Integers, spans: Integers) -> Cells:
        """Convert one field of many lines."""
        starts, widths, plain = starts + spans[:, 0], spans[:, 1], spans[:, 3] > 0
        cells = Cells(np.full(len(starts), np.nan), spans[:, 2].astype(np.int16))
        kinds = np.where(plain, spans[:, 2] * WIDEST + widths, 0)
        for kind in filter(None, pd.unique(kinds).tolist()):
            rows, (style, width) = np.flatnonzero(kinds == kind), divmod(kind, WIDEST)
            cells.values[rows] = read_matrix(sliding_window_view(self.bytes, width)[starts[rows]], style)
        for row in np.flatnonzero(cells.printed & ~plain).tolist():
            text = self.data[starts[row] : starts[row] + widths[row]].decode("latin-1")
            cells.values[row] = value_of(COLOUR.sub("", text))
        return cells


def read_console(blocks: Iterable[bytes], sheet: Sheet) -> None:
    learner, rows, number = Learner(sheet), _Rows(sheet), 1
    last_blocks: deque[_Block] = deque(maxlen=3)
    for data in blocks:
        is_open = not data.endswith((b"\n", b"\r"))
        block = _Block(data + b"\n" if is_open else data, number, learner)
        number = block.next_number
        sheet.open_line = number - 1 if is_open else None
        _read_other_lines(block, rows.read(block), sheet)
        last_blocks.append(block)
    tail = [(block, line) for block in last_blocks for line in range(len(block.codes))[-TAIL_LINES:]][-TAIL_LINES:]
    sheet.tail = [
        (int(block.numbers[line]), block.text(line))
        for block, line in tail
        if block.shapes[block.codes[line]].kind not in (shapes.STATEMENT, shapes.ROW)
    ]


class _Rows:
    """Adds a block's rows to the sheet, and of the lines with no loss only those that resemble a row."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._skeletons: list[str] = []
        self._openings: set[tuple[str, ...]] = set()

    def read(self, block: _Block) -> Integers:
        rows = [shape for shape in block.shapes if shape.kind == shapes.ROW]
        self._openings.update(shape.first_names for shape in rows if len(shape.first_names) > 1)
        if new := {shape.layout.skeleton for shape in rows if shape.layout not in self._sheet.layouts}:
            self._skeletons = sorted([*self._skeletons, *new])
        chosen = [shape.kind == shapes.ROW or self._resembles_row(shape) for shape in block.shapes]
        lines = block.having(chosen)
        used, first, codes = np.unique(block.codes[lines], return_index=True, return_inverse=True)
        kept = [block.shapes[code] for code in used]
        columns = {
            name: block.cells(block.starts[lines], np.array([shape.spans.get(name, NO_SPAN) for shape in kept])[codes])
            for name in dict.fromkeys(name for shape in kept for name in shape.spans)
        }
        layouts = [self._layout(shape, block, line) for shape, line in zip(kept, lines[first], strict=True)]
        self._sheet.add(block.numbers[lines], columns, np.array(layouts, np.int64)[codes])
        return lines

    def _resembles_row(self, shape: Shape) -> bool:
        if shape.kind != shapes.NO_LOSS:
            return False
        skeleton = shape.layout.skeleton
        following = self._skeletons[bisect_left(self._skeletons, skeleton) :][:1]
        return shape.first_names in self._openings or any(other.startswith(skeleton) for other in following)

    def _layout(self, shape: Shape, block: _Block, line: int) -> int:
        """Keep the text of a line that may turn out to be damaged: a new layout, a bad number, the file's last."""
        layouts = self._sheet.layouts
        if (
            shape.layout not in layouts
            or len(block.codes) == 1
            or any(span[2] == GARBLED for span in shape.spans.values())
        ):
            self._sheet.texts[int(block.numbers[line])] = block.text(line)
        return layouts.setdefault(shape.layout, len(layouts))


def _read_other_lines(block: _Block, rows: Integers, sheet: Sheet) -> None:
    kinds = {shape.kind for shape in block.shapes}
    for kind in kinds & PASSED_OVER.keys():
        sheet.pass_over(PASSED_OVER[kind], block.numbers[block.of_kind(kind)])
    for kind in kinds & MARKERS.keys():
        # Only the last marker before a row matters, so noise that is full of them costs no memory.
        lines = block.of_kind(kind)
        last = lines[np.diff(np.searchsorted(rows, lines), append=len(rows) + 1) > 0]
        sheet.markers.setdefault(kind, []).extend((int(block.numbers[line]), block.text(line)) for line in last)
    for line in block.of_kind(shapes.STATEMENT) if shapes.STATEMENT in kinds else ():
        if match := STATEMENT.search(block.text(line, len(block.data))):
            sheet.statements.append(Statement(match[1], match[2], match[3], int(block.numbers[line])))
