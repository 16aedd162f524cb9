"""How finely a column was printed, or stored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from accuracy.parsing.numbers import CAPITAL, EXPONENT, Cells, Floats

# Nine digits name any float32, fifteen survive any float64, and seventeen name it.
FLOAT32_DIGITS, EXACT_DIGITS, FLOAT64_DIGITS = 9, 15, 17


@dataclass(frozen=True)
class Resolution:
    """The most decimals and significant digits in a column: one bounds `%.4f`, the other `%.5e`."""

    decimals: int
    digits: int
    # The values were stored as float32, as in TensorBoard, so their last digits say nothing.
    float32: bool = False

    @classmethod
    def of(cls, cells: Cells) -> "Resolution":
        """Measure a column of a log, by how its numbers were printed."""
        finite = cells[np.isfinite(cells.values)]
        if not len(finite.values):
            return cls(decimals=0, digits=1)
        places, scientific = finite.styles % CAPITAL, finite.styles >= EXPONENT
        sizes = np.abs(finite.values)
        leading = np.floor(np.log10(np.where(sizes > 0, sizes, 1.0)))
        return cls(
            decimals=int((places - leading * scientific).max()),
            digits=max(1, int((places + 1 + leading * ~scientific)[sizes > 0].max(initial=1))),
        )

    @classmethod
    def of_values(cls, values: ArrayLike) -> "Resolution":
        """What stored numbers show: the fewest digits that give each of them back. Trailing zeros do not show."""
        sizes = np.abs(np.asarray(values, dtype=np.float64))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        if not len(sizes):
            return cls(decimals=0, digits=1)
        leading = np.floor(np.log10(sizes))
        digits = _fewest_digits(sizes, leading)
        with np.errstate(over="ignore"):
            float32 = digits.max() > FLOAT32_DIGITS and (sizes.astype(np.float32) == sizes).all()
        is_whole = (sizes == np.floor(sizes)).all()
        return cls(max(0, int((digits - 1 - leading).max())), int(digits.max()), bool(float32 and not is_whole))

    def unit(self, values: ArrayLike) -> Floats:
        """Return what one unit in the last place is worth, at each value."""
        sizes = np.abs(np.asarray(values, dtype=np.float64))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            printed = 10.0 ** np.fmax(np.floor(np.log10(sizes)) + 1 - self.digits, -self.decimals)
            if self.float32:
                return np.asarray(np.fmax(printed, np.spacing(sizes.astype(np.float32))))
        return np.asarray(printed)


def _fewest_digits(sizes: Floats, leading: Floats) -> Floats:
    """Return the significant digits that each number needs. `leading` is the power of ten of its first digit."""
    needed = np.full(len(sizes), float(FLOAT64_DIGITS))
    with np.errstate(over="ignore", invalid="ignore"):
        mantissas = sizes / 10.0**leading
        for digits in range(EXACT_DIGITS, 0, -1):
            # The division above may be off by a rounding or two, so equality is too much to ask.
            fits = np.abs(np.round(mantissas, digits - 1) - mantissas) <= 2 * np.spacing(mantissas)
            if not fits.any():
                break
            needed[fits] = digits
    return needed
