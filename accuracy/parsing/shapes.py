"""Learn a line's shape once: lines that differ only in their digits have their fields in the same places."""

import re
from dataclasses import dataclass, field

from accuracy.parsing import limits
from accuracy.parsing import vocabulary as words
from accuracy.parsing.grammar import Line, read_line, undecorate
from accuracy.parsing.numbers import is_plain
from accuracy.parsing.sheet import Layout, Sheet

# Noise can have a new shape on every line, so what is remembered is bounded.
REMEMBERED_BYTES = 4 * limits.MIB
STATEMENT, OTHER, TOO_LONG, ROW, NO_LOSS = "statement", "other", "too long", "row", "no loss"


@dataclass(frozen=True)
class Shape:
    # One of the kinds above, a marker's name, or empty for noise.
    kind: str = ""
    layout: Layout = field(default_factory=lambda: Layout(""))
    # For each field: its offset, width and style, and 1 if `float` reads those bytes as they are.
    spans: dict[str, tuple[int, int, int, int]] = field(default_factory=dict)
    # Where digits are part of a name, as in `acc5`, and so must be compared after all.
    name_digits: tuple[int, ...] = ()
    first_names: tuple[str, ...] = ()


NOISE = Shape()


class Learner:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._options = sheet, sheet.options
        asked = " ".join(filter(None, [self._options.step_field, self._options.loss_field])).lower()
        keywords = [*words.KEYWORDS, *re.findall("[a-z]+", asked)]
        self._keyword = re.compile("|".join(keywords).encode())
        self._known: dict[bytes, Shape] = {}
        self._known_bytes = 0

    def shape(self, key: bytes, block: bytes, start: int, end: int) -> Shape:
        """Return the shape of `block[start:end]`, which all lines with this key have."""
        if shape := self._known.get(key):
            return shape
        if not self._keyword.search(key.lower()):
            return NOISE
        if self._known_bytes > REMEMBERED_BYTES:
            self._known, self._known_bytes = {}, 0
        self._known_bytes += len(key) + 100
        # Latin-1 makes one character of each byte, so offsets in the text are offsets in the block.
        shape = self._known[key] = self._learn(block[start:end].decode("latin-1"))
        return shape

    def _learn(self, raw: str) -> Shape:
        if len(raw) > limits.ROW_BYTES:
            return Shape(TOO_LONG) if "loss" in raw.lower() else NOISE
        text, origins = undecorate(raw)
        if words.STATEMENT.search(text):
            return Shape(STATEMENT)
        line = read_line(text, self._options, ends_in_colour=bool(origins) and origins[-1] < len(raw) - 1)
        if line and (line.has_loss or line.layout.garbled):
            return Shape(OTHER) if line.is_other else self._row(ROW, line, text, origins)
        if marker := next((name for name, pattern in words.MARKERS.items() if pattern.search(text.rstrip())), None):
            return Shape(marker)
        return self._row(NO_LOSS, line, text, origins) if line and not line.is_other else NOISE

    def _row(self, kind: str, line: Line, text: str, origins: list[int]) -> Shape:
        spans, name_digits = {}, list[int]()
        for name, one in line.fields.items():
            # Lines without a loss are mostly noise, whose names must not use up the columns.
            if self._sheet.keeps(name) if kind == ROW else self._options.is_key(name):
                start, width = origins[one.start], origins[one.end - 1] + 1 - origins[one.start]
                plain = one.style >= 0 and is_plain(one.number) and width == len(one.number)
                spans[name] = (start, width, one.style, int(plain))
                if re.search(r"\d", name):
                    name_digits += (origins[at] for at in range(one.label_start, one.start) if text[at].isdigit())
        first_names = tuple(name for name in line.fields if name != "rank")[:2]
        return Shape(kind, line.layout, spans, tuple(name_digits), first_names)
