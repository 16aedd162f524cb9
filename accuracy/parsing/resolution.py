"""How finely a column was printed."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from accuracy.parsing.numbers import CAPITAL, EXPONENT, Cells


@dataclass(frozen=True)
class Resolution:
    """The most decimals and significant digits in a column: one bounds `%.4f`, the other `%.5e`."""

    decimals: int
    digits: int

    @classmethod
    def measure(cls, printed: Iterable[str]) -> "Resolution":
        numbers = [number.as_tuple() for number in map(Decimal, printed) if number.is_finite()]
        return cls(
            decimals=max((-int(number.exponent) for number in numbers), default=0),
            digits=max((len(number.digits) for number in numbers), default=1),
        )

    @classmethod
    def of(cls, cells: Cells) -> "Resolution":
        """The same as `measure`, for a column that has been converted already."""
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

    def unit(self, values: ArrayLike) -> NDArray[np.float64]:
        """Return what one unit in the last printed place is worth, at each value."""
        with np.errstate(divide="ignore", invalid="ignore"):
            leading = np.floor(np.log10(np.abs(np.asarray(values, dtype=np.float64))))
        return np.asarray(10.0 ** np.fmax(leading + 1 - self.digits, -self.decimals))
