"""Limits that `calibrate` measured, and the launches that they hold for."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from accuracy.suite.limit import Limit
from accuracy.yamlfile import Model

NUMBER_FORMAT = r"(?:bf|fp|tf|b?float)(?:8|16|32|64)|half"
# As in `--bf16`, `amp_level` or `NVIDIA_TF32_OVERRIDE`; and as in `--compute=torch.bfloat16` or `bf16-mixed`.
PRECISION_NAME = re.compile(rf"(?<![a-z])(?:{NUMBER_FORMAT}|amp|autocast|dtype|precision)(?![a-z])", re.IGNORECASE)
PRECISION_VALUE = re.compile(rf"(?:\w+\.)?(?:{NUMBER_FORMAT})(?:-\w+)?", re.IGNORECASE)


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
    against: Literal["reference"] | None = Field(default=None, description="These are a run's `reference_limits`")
    flags: list[str] = Field(default=[], description="It holds only for launches that have these flags after --")
    precision: list[str] | None = Field(default=None, description="And exactly these settings of the precision")
    limits: dict[str, Limit]
    replaces: dict[str, Limit] = Field(default={}, description="The suite's limits then. One that has changed wins")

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
