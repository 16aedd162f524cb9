"""How far a value may lie from the expected one: by a limit that a person set, or by one that `calibrate` measured."""

import datetime
import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator, Field, model_validator

from accuracy.yamlfile import Model

# A printed float32 is not exactly one, so n steps of it measure a little more than n.
PRINTING_SLACK = 0.01

NUMBER_FORMAT = r"(?:bf|fp|tf|b?float)(?:8|16|32|64)|half"
# As in `--bf16`, `amp_level` or `NVIDIA_TF32_OVERRIDE`; and as in `--compute=torch.bfloat16` or `bf16-mixed`.
PRECISION_NAME = re.compile(rf"(?<![a-z])(?:{NUMBER_FORMAT}|amp|autocast|dtype|precision)(?![a-z])", re.IGNORECASE)
PRECISION_VALUE = re.compile(rf"(?:\w+\.)?(?:{NUMBER_FORMAT})(?:-\w+)?", re.IGNORECASE)


class Bound(Model):
    """A value passes within `atol + rtol * |expected|`."""

    atol: float = Field(default=0.0, ge=0, description="The absolute part of the limit.")
    rtol: float = Field(default=0.0, ge=0, description="The relative part of the limit.")

    def __str__(self) -> str:
        parts = [f"{self.atol:g}"] if self.atol else []
        parts += [f"{np.format_float_positional(self.rtol * 100, 6, fractional=False, trim='-')}%"] if self.rtol else []
        return " + ".join(parts) or "exact"


class Limit(Bound):
    """A value passes within `atol + rtol * |expected|`."""

    float32_steps: int = Field(
        default=0, ge=0, description="A value also passes within this many neighbouring float32 values."
    )
    from_step: dict[Annotated[int, Field(ge=0)], Bound] = Field(
        default={}, description="Other bounds for later steps, as in `{100: {atol: 1e-3}}`."
    )
    noise: bool = Field(
        default=False,
        description="The whole curve is judged by its noise, with no bound. `loss: noise` is short for this.",
        exclude_if=operator.not_,
    )

    @model_validator(mode="after")
    def _has_bounds_or_noise(self) -> "Limit":
        if self.noise and (self.atol or self.rtol or self.float32_steps or self.from_step):
            raise ValueError("`noise` takes the place of the bounds; give one or the other")
        return self

    def __str__(self) -> str:
        if self.noise:
            return "noise"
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
        if self.noise or other.noise:
            return not other.noise
        pairs = [(self.at(step), other.at(step)) for step in {0, *self.from_step, *other.from_step}]
        return self.float32_steps > other.float32_steps or any(a.atol > b.atol or a.rtol > b.rtol for a, b in pairs)

    def written(self) -> dict[str, Any]:
        """As a suite file has it."""
        return self.model_dump(exclude_defaults=True) or {"atol": 0}


def _spelled_out(limit: Any) -> Any:
    return {"noise": True} if limit == "noise" else limit


# In a suite, `loss: noise` is short for `loss: {noise: true}`.
WrittenLimit = Annotated[Limit, BeforeValidator(_spelled_out, json_schema_input_type=Limit | Literal["noise"])]


def widest_measured_limit(metric: str, expected: ArrayLike) -> NDArray[np.float64]:
    """Return, for each expected value, the widest limit that we may choose for the user.

    A loss that is 5% off must fail even if noise works against it. The norms are far noisier than the loss, and also
    move far more when they are wrong. Where a curve comes near zero, its typical size counts instead.
    """
    size = np.abs(np.asarray(expected, np.float64))
    share = 0.035 if metric in ("loss", "lr", "tokens", "input_count") else 0.5
    return np.asarray(share * np.fmax(size, np.median(size[np.isfinite(size)])))


def rounded_up(value: float) -> float:
    """Round a bound up to two digits."""
    if not value:
        return 0.0
    exponent = math.floor(math.log10(value)) - 1
    return float(f"{math.ceil(value / 10**exponent - 1e-9)}e{exponent}")


def float32_step(values: ArrayLike) -> NDArray[np.float64]:
    """Return the distance to the next float32, at each value."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.spacing(np.abs(np.asarray(values)).astype(np.float32)), np.float64)


@dataclass(frozen=True)
class Launched:
    """What is known of one launch beyond its suite: the flags after `--`, and the settings that its log states."""

    flags: Sequence[str] = ()
    stated: Mapping[str, str] = field(default_factory=dict)

    @property
    def own_flags(self) -> list[str]:
        """The device is left out, since a calibration is for one platform anyway."""
        return sorted({flag for flag in joined_flags(self.flags) if not flag.startswith("--device=")})

    def precision(self, command: Sequence[str], env: Mapping[str, str]) -> list[str]:
        """Return every setting that names a number format, or the choice of one."""
        settings = [*joined_flags([*command, *self.flags]), *map("=".join, [*env.items(), *self.stated.items()])]
        return sorted(set(filter(names_precision, settings)))


class Calibration(Model):
    """Written by `accuracy calibrate --write`."""

    reason: str
    date: datetime.date
    samples: int
    against: Literal["reference"] | None = Field(
        default=None, description="Set if these limits hold a run to its reference."
    )
    flags: list[str] = Field(default=[], description="It holds only for launches that have these flags after `--`.")
    precision: list[str] | None = Field(
        default=None, description="It holds only for launches with exactly these settings of the precision."
    )
    limits: dict[str, Limit]
    replaces: dict[str, Limit] = Field(
        default={}, description="The suite's limits at that time. One that has been changed since wins."
    )

    def holds_for(self, flags: Sequence[str], precision: Sequence[str]) -> bool:
        return set(self.flags) <= set(flags) and self.precision in (None, precision)

    def is_replaced_by(self, other: "Calibration") -> bool:
        return (self.against, self.flags) == (other.against, other.flags) and self.precision in (None, other.precision)


def joined_flags(words: Iterable[str]) -> list[str]:
    """Write `--dtype bf16` as `--dtype=bf16`, so that both are one setting."""
    flags: list[str] = []
    for word in words:
        takes_value = flags and flags[-1].startswith("-") and "=" not in flags[-1]
        if takes_value and not re.match(r"-[-a-zA-Z]", word):
            flags[-1] += f"={word}"
        else:
            flags.append(word)
    return flags


def names_precision(setting: str) -> bool:
    """A file called `train_bf16.py`, or a folder of that name as a flag's value, sets nothing."""
    name, has_value, value = setting.partition("=")
    if has_value or name.startswith("-"):
        return bool(PRECISION_NAME.search(name) or PRECISION_VALUE.fullmatch(value))
    return bool(PRECISION_VALUE.fullmatch(name))
