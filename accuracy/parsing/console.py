"""Read a console log: its rows, and the lines between them that say something."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from accuracy.parsing.grammar import read_line
from accuracy.parsing.model import Options, Statement
from accuracy.parsing.multiline import with_joined_boxes, with_joined_records, with_joined_tensors
from accuracy.parsing.numbers import NO_NUMBER, Integers
from accuracy.parsing.shapes import Block, Learner
from accuracy.parsing.sheet import Kind, Reading, Sheet
from accuracy.parsing.vocabulary import KEYWORDS, STATEMENT

TAIL_LINES = 200


def read_console(blocks: Iterable[bytes], sheet: Sheet) -> None:
    options = sheet.options
    sheet.is_table = False
    learner = Learner(lambda line: _read_line(line, options), _keywords(options))
    texts = with_joined_tensors(with_joined_boxes(blocks))
    rows = _RowFinder()
    last_blocks: deque[Block] = deque(maxlen=3)
    for block in with_joined_records(texts, learner):
        lines = rows.find(block)
        block.add_rows(lines, sheet)
        _read_markers(block, lines, sheet)
        _read_statements(block, sheet)
        _note_undecoded(block, sheet)
        last_blocks.append(block)
    tail = [(block, line) for block in last_blocks for line in range(len(block.codes))[-TAIL_LINES:]][-TAIL_LINES:]
    sheet.tail = [
        (int(block.numbers[line]), block.text(line))
        for block, line in tail
        if not (block.reading(line).kind == Kind.STATEMENT or _has_numbers_of_a_row(block.reading(line), options))
    ]


def _keywords(options: Options) -> list[str]:
    asked = " ".join(filter(None, [options.step_field, options.loss_field, *options.columns]))
    return [*KEYWORDS, *re.findall("[a-z]+", asked.lower())]


def _read_line(line: str, options: Options) -> Reading:
    reading = read_line(line, options)
    if reading.kind != Kind.NO_LOSS:
        return reading
    # Lines without a loss are mostly noise, whose names must not use up the columns.
    kept = {
        name: number
        for name, number in reading.fields.items()
        if name.startswith("#") or options.is_key(name) or options.is_asked_for(name)
    }
    return replace(reading, fields=kept, layout=replace(reading.layout, aside=any(map(options.is_asked_for, kept))))


def _has_numbers_of_a_row(reading: Reading, options: Options) -> bool:
    """`ValueError: loss: not finite` names a loss too, and must stay in the tail."""
    losses = [number for name, number in reading.fields.items() if options.may_be_loss(name)]
    return any(number != NO_NUMBER for number in losses)


class _RowFinder:
    """Takes a block's rows, and of the lines with no loss those that resemble a row or have a metric of one."""

    def __init__(self) -> None:
        self._skeletons: list[str] = []
        self._openings: set[tuple[str, ...]] = set()

    def find(self, block: Block) -> Integers:
        for shape in block.shapes:
            if shape.reading.kind == Kind.ROW:
                self._remember(shape.reading)
        for code, shape in enumerate(block.shapes):
            reading = shape.reading
            if reading.kind == Kind.NO_LOSS and self._resembles_row(reading):
                block.shapes[code] = replace(
                    shape, reading=replace(reading, layout=replace(reading.layout, aside=False))
                )
            elif reading.kind == Kind.NO_LOSS and not reading.layout.aside:
                block.shapes[code] = replace(shape, reading=Reading())
        return block.lines(lambda reading: reading.kind in (Kind.ROW, Kind.NO_LOSS))

    def _remember(self, row: Reading) -> None:
        if len(row.layout.opening) > 1:
            self._openings.add(row.layout.opening)
        place = bisect_left(self._skeletons, row.layout.skeleton)
        if self._skeletons[place : place + 1] != [row.layout.skeleton]:
            self._skeletons.insert(place, row.layout.skeleton)

    def _resembles_row(self, reading: Reading) -> bool:
        """Whether a line starts with a row's first two names, or is a row's beginning."""
        layout = reading.layout
        place = bisect_left(self._skeletons, layout.skeleton)
        is_beginning = place < len(self._skeletons) and self._skeletons[place].startswith(layout.skeleton)
        return is_beginning or layout.opening in self._openings


def _read_markers(block: Block, rows: Integers, sheet: Sheet) -> None:
    for marker in {shape.reading.marker for shape in block.shapes if shape.reading.marker}:
        lines = block.lines(lambda reading: reading.marker == marker)  # noqa: B023 (it is called at once)
        # Only the last marker before a row matters, so noise that is full of them costs no memory.
        last = lines[np.diff(np.searchsorted(rows, lines), append=len(rows) + 1) > 0]
        sheet.markers.setdefault(marker, []).extend((int(block.numbers[line]), block.text(line)) for line in last)


def _read_statements(block: Block, sheet: Sheet) -> None:
    for line in block.lines(lambda reading: reading.kind == Kind.STATEMENT):
        if match := STATEMENT.search(block.text(line, len(block.data))):
            sheet.statements.append(Statement(match[1], match[2], match[3], int(block.numbers[line])))


def _note_undecoded(block: Block, sheet: Sheet) -> None:
    """A label in another encoding, such as the Chinese for `validation`, cannot be recognised."""
    if not block.data.isascii() and "\ufffd".encode() in block.data:
        encoding = sheet.options.encoding or "UTF-8"
        sheet.note(
            f"some bytes are not {encoding}, and were passed over; if they are words, give --encoding, as in gbk"
        )
