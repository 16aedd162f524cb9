"""Printed numbers: their values, and how they were printed.

A *style* is one small integer: the decimals, plus `CAPITAL` for an `E`, plus `EXPONENT` for each digit of the
exponent. So a number that lost its end has a smaller style than it had.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Styles = NDArray[np.int16]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

ABSENT, GARBLED = -1, -2
CAPITAL, EXPONENT = 500, 1000
POWERS = np.array([float(10**power) for power in range(23)])
DIGITS_AS_ZERO = bytes.maketrans(b"123456789\r", b"000000000\n")

FINITE = (
    r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,99})(?:\.\d{0,99})?(?:[eE][-+]?\d{1,3})?|\.\d{1,99}(?:[eE][-+]?\d{1,3})?"
)
# With the spellings of Microsoft's C library.
NON_FINITE = r"(?i:nan(?:\((?:ind|snan)\))?|inf(?:inity)?|\d\.#(?:inf|ind|qnan|snan)\d{0,20})"
NUMBER = re.compile(rf"[-+]?(?:{NON_FINITE}|{FINITE})", re.ASCII)
CELL = re.compile(rf"\s*(?:[A-Za-z][\w.]{{0,20}}\()?\[{{0,3}} *({NUMBER.pattern}) *\]{{0,3}}(?:(?:, \w+=.*)?\))?\s*")
EMPTY_CELLS = ("", "na", "n/a", "#n/a", "none", "null", "-")


@dataclass(frozen=True)
class Cells:
    """One column. A value is NaN where its style is `ABSENT` or `GARBLED`, and where NaN was logged."""

    values: Floats
    styles: Styles

    @classmethod
    def absent(cls, size: int) -> "Cells":
        return cls(np.full(size, np.nan), np.full(size, ABSENT, np.int16))

    @property
    def printed(self) -> Mask:
        return self.styles >= 0

    @property
    def present(self) -> Mask:
        return np.asarray(self.styles != ABSENT)

    def __getitem__(self, rows: Mask | Integers) -> "Cells":
        return Cells(self.values[rows], self.styles[rows])


def style_of(number: str) -> int:
    mantissa, _, exponent = number.lower().partition("e")
    decimals = 0 if "#" in number else len(mantissa.partition(".")[2])
    return decimals + CAPITAL * ("E" in number) + EXPONENT * len(exponent.lstrip("+-"))


def value_of(number: str) -> float:
    if "#" in number or "(" in number:
        return float(number.partition("#")[0]) * np.inf if "#inf" in number.lower() else np.nan
    return float(number.replace(",", ""))


def is_plain(number: str) -> bool:
    """Whether `float` reads it as it stands."""
    return not any(sign in number for sign in ",#(")


def as_printed(value: float, style: int) -> str:
    if style < 0:
        return ""
    notation = "f" if style < EXPONENT else "E" if style % EXPONENT >= CAPITAL else "e"
    text = f"{value:.{style % CAPITAL}{notation}}"
    return text if float(text) == value else repr(value)  # 12.5e-3 has more digits than decimals.


def read_cells(texts: Sequence[str]) -> Cells:
    """Convert a column of a table. Cells that differ only in their digits are inspected once."""
    column = np.array(texts, dtype=object)
    shapes = "\0".join(texts).encode(errors="replace").translate(DIGITS_AS_ZERO).split(b"\0")
    if len(shapes) != len(texts):
        return read_cells([text.replace("\0", "") for text in texts]) if texts else Cells.absent(0)
    codes, distinct = pd.factorize(np.array(shapes, dtype=object))
    styles, plain = zip(*(_inspect(shape.decode()) for shape in distinct), strict=True)
    cells = Cells(np.full(len(texts), np.nan), np.array(styles, np.int16)[codes])
    direct = np.array(plain)[codes]
    cells.values[direct] = column[direct].astype(np.float64)
    for row in np.flatnonzero(cells.printed & ~direct):
        cells.values[row] = value_of(CELL.findall(texts[row])[0])
    return cells


def read_matrix(texts: NDArray[np.uint8], style: int) -> Floats:
    """Convert numbers of one width and style, one to a row of bytes.

    Up to 15 digits and a power of ten up to 22 are exact, so one multiplication or division rounds as `float`
    does, several times faster.
    """
    decimals, exponent_digits = style % CAPITAL, style // EXPONENT
    end = texts.shape[1] - (exponent_digits and exponent_digits + 2)
    places = [at for at in range(end) if not decimals or at != end - decimals - 1]
    is_regular = 0 < len(places) <= 15 and (texts[:, end - 1] - ord("0") < 10).all()
    if is_regular and (not exponent_digits or (texts[:, end] | 32 == ord("e")).all()):
        power = np.full(len(texts), -decimals)
        if exponent_digits:
            power += _signed(texts, end + 1, range(end + 2, texts.shape[1])).astype(np.int64)
        if (np.abs(power) < len(POWERS)).all():
            whole, scale = _signed(texts, 0, places), POWERS[np.abs(power)]
            return np.where(power < 0, whole / scale, whole * scale)
    return texts.view(f"S{texts.shape[1]}").ravel().astype(np.float64)


def _signed(texts: NDArray[np.uint8], sign: int, places: Sequence[int]) -> Floats:
    digits = np.maximum(texts, ord("0")) - ord("0")  # A sign comes before `0`, and so counts as one.
    total = np.zeros(len(texts))
    for at in places:
        total *= 10
        total += digits[:, at]
    return np.where(texts[:, sign] == ord("-"), -total, total)


def _inspect(shape: str) -> tuple[int, bool]:
    if match := len(shape) < 300 and CELL.fullmatch(shape):
        return style_of(match[1]), match[1] == shape.strip() and is_plain(shape)
    return ABSENT if shape.strip().lower() in EMPTY_CELLS else GARBLED, False
