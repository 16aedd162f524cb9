"""Printed numbers: their values, and how they were printed.

A *style* is one small integer: the decimals, plus `CAPITAL` for an `E`, plus `EXPONENT` for each digit of the
exponent. So a number that lost its end has a smaller style than it had.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Styles = NDArray[np.int16]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# In place of a style: the row has no such field, or the field holds something that is no number.
ABSENT, GARBLED = -1, -2
CAPITAL, EXPONENT = 500, 1000
# What a reader gives, in place of a number's text, for a field that is garbled.
NO_NUMBER = "?"

FINITE = (
    r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,99})(?:\.\d{0,99})?(?:[eE][-+]?\d{1,4})?|\.\d{1,99}(?:[eE][-+]?\d{1,4})?"
)
# With the spellings of Microsoft's C library.
NON_FINITE = r"(?i:nan(?:\((?:ind|snan)\))?|inf(?:inity)?|\d\.#(?:inf|ind|qnan|snan)\d{0,20})"
NUMBER = re.compile(rf"[-+]?(?:{NON_FINITE}|{FINITE})", re.ASCII)
# A number alone, or as an array or tensor of one element: `tensor([2.5], device='cpu')`.
CELL = re.compile(
    rf"(?:[A-Za-z][\w.]{{0,20}}\((?:local_tensor=)?)?\[{{0,3}} *({NUMBER.pattern}) *\]{{0,3}}(?:(?:, \w+=.*)?\))?",
    re.ASCII,
)
# A count with its total, as in ms-swift's `10/438`.
FRACTION = re.compile(r"(\d{1,15}) ?/ ?\d{1,15}", re.ASCII)
EMPTY_CELLS = ("", "na", "n/a", "#n/a", "none", "null", "-")
CELL_LENGTH = 300


@dataclass(frozen=True)
class Cells:
    """One column. A value is NaN where its style is `ABSENT` or `GARBLED`, and where NaN was logged."""

    values: Floats
    styles: Styles

    @classmethod
    def absent(cls, size: int) -> "Cells":
        return cls(np.full(size, np.nan), np.full(size, ABSENT, np.int16))

    @classmethod
    def of_counts(cls, counts: Floats) -> "Cells":
        """Whole numbers, with NaN where a row has none."""
        return cls(counts, np.where(np.isnan(counts), ABSENT, 0).astype(np.int16))

    @classmethod
    def of_texts(cls, numbers: Sequence[str | None]) -> "Cells":
        """Convert what a reader gave: plain numbers, `NO_NUMBER`, or None where the field is absent."""
        values = [np.nan if number in (None, NO_NUMBER) else float(str(number)) for number in numbers]
        return cls(np.array(values, np.float64), np.array(list(map(style_of, numbers)), np.int16))

    @property
    def printed(self) -> Mask:
        return self.styles >= 0

    @property
    def present(self) -> Mask:
        return np.asarray(self.styles != ABSENT)

    def __getitem__(self, rows: Mask | Integers) -> "Cells":
        return Cells(self.values[rows], self.styles[rows])

    def replaced(self, rows: Mask, other: "Cells") -> "Cells":
        """Return these cells with the other column's in the marked rows."""
        return Cells(np.where(rows, other.values, self.values), np.where(rows, other.styles, self.styles))


def plain(number: str) -> str:
    """Respell a match of `NUMBER` so that `float` reads it: `1,245` as `1245`, and `-1.#IND` as `nan`."""
    if "#" in number or "(" in number:
        sign = "-" if number.startswith("-") else ""
        return f"{sign}inf" if "#inf" in number.lower() else "nan"
    return number.replace(",", "").removeprefix("+")


def read_cell(text: str, is_count: bool = False) -> str | None:
    """Return the plain number in a table's cell or a JSON value, `NO_NUMBER`, or None if it is empty."""
    text = text.strip()
    if len(text) > CELL_LENGTH:
        return NO_NUMBER
    if match := CELL.fullmatch(text) or (is_count and FRACTION.fullmatch(text)):
        return plain(match[1])
    return None if text.lower() in EMPTY_CELLS else NO_NUMBER


def style_of(number: str | None) -> int:
    if number is None:
        return ABSENT
    if number == NO_NUMBER:
        return GARBLED
    mantissa, _, exponent = number.lower().partition("e")
    style = len(mantissa.partition(".")[2]) + EXPONENT * len(exponent.lstrip("+-"))
    return style + CAPITAL if "E" in number else style


def as_printed(value: float, style: int) -> str:
    if style < 0:
        return ""
    notation = "f" if style < EXPONENT else "E" if style % EXPONENT >= CAPITAL else "e"
    text = f"{value:.{style % CAPITAL}{notation}}"
    return text if float(text) == value else repr(value)  # 12.5e-3 has more digits than decimals.
