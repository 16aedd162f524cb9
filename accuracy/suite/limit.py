"""How far a value may lie from the expected one."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from accuracy.yamlfile import Model

# A printed float32 is not exactly one, so n steps of it measure a little more than n.
PRINTING_SLACK = 0.01


class Bound(Model):
    """A value passes within `atol + rtol * |expected|`."""

    atol: float = Field(default=0.0, ge=0)
    rtol: float = Field(default=0.0, ge=0)

    def __str__(self) -> str:
        parts = [f"{self.atol:g}"] if self.atol else []
        parts += [f"{self.rtol * 100:g}%"] if self.rtol else []
        return " + ".join(parts) or "exact"


class Limit(Bound):
    float32_steps: int = Field(default=0, ge=0, description="Or within this many float32 values, if that is more")
    from_step: dict[Annotated[int, Field(ge=0)], Bound] = Field(default={}, description="Other bounds for later steps")

    def __str__(self) -> str:
        own = Bound.__str__(self) + (f" or {self.float32_steps} float32 steps" if self.float32_steps else "")
        return ", ".join([own, *(f"{bound} from step {step}" for step, bound in sorted(self.from_step.items()))])

    def __hash__(self) -> int:
        return hash(str(self))

    def at(self, step: int) -> "Limit":
        """Return the limit that applies at one step."""
        begun = [first for first in self.from_step if first <= step]
        bound = self.from_step[max(begun)] if begun else self
        return Limit(atol=bound.atol, rtol=bound.rtol, float32_steps=self.float32_steps)

    def allowed(self, steps: ArrayLike, expected: ArrayLike) -> NDArray[np.float64]:
        """Return the largest difference that passes, for each value."""
        size = np.abs(np.asarray(expected, np.float64))
        allowed = self.atol + self.rtol * size
        for first, bound in sorted(self.from_step.items()):
            allowed = np.where(np.asarray(steps) >= first, bound.atol + bound.rtol * size, allowed)
        if self.float32_steps:
            allowed = np.fmax(allowed, (self.float32_steps + PRINTING_SLACK) * float32_step(size))
        # Decimals are not exact in binary, and a difference of exactly the limit must pass.
        return np.asarray(allowed + 2 * np.spacing(size) * (allowed > 0))

    def is_looser_than(self, other: "Limit") -> bool:
        pairs = [(self.at(step), other.at(step)) for step in {0, *self.from_step, *other.from_step}]
        return self.float32_steps > other.float32_steps or any(a.atol > b.atol or a.rtol > b.rtol for a, b in pairs)

    def written(self) -> dict[str, Any]:
        """As a suite file has it."""
        return self.model_dump(exclude_defaults=True) or {"atol": 0}


def float32_step(values: ArrayLike) -> NDArray[np.float64]:
    """Return the distance to the next float32, at each value."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.spacing(np.abs(np.asarray(values)).astype(np.float32)), np.float64)
