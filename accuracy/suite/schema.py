"""The suite file as it is written. docs/formats.md describes each key."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from accuracy.yamlfile import Model

SCHEMA = 1


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+ -]*", text):
        raise ValueError("a name starts with a letter or digit and goes on with those, spaces or . _ + -")
    return text


def _text(value: Any) -> Any:
    return str(value) if type(value) is int else value


Name = Annotated[str, AfterValidator(_name)]
# Facts and flags are compared as the log prints them; a whole number need not be quoted.
Text = Annotated[str, BeforeValidator(_text)]
Segments = Literal["last", "stitch"] | Annotated[int, Field(ge=1)]


class Limit(Model):
    """A value passes within `atol + rtol * |expected|`."""

    atol: float = Field(default=0.0, ge=0)
    rtol: float = Field(default=0.0, ge=0)

    def __str__(self) -> str:
        parts = [f"{self.atol:g}"] if self.atol else []
        parts += [f"{self.rtol * 100:g}%"] if self.rtol else []
        return " + ".join(parts) or "exact"


class FactRule(Model):
    """What each rank must log to prove its mode. With `of`, the bounds are shares of another fact."""

    equals: Text | None = None
    by_rank: list[Text] | None = None
    min: float | None = None
    max: float | None = None
    of: str | None = None

    @model_validator(mode="after")
    def _demands_something(self) -> "FactRule":
        if self.equals is None and self.by_rank is None and self.min is None and self.max is None:
            raise ValueError("give equals, by_rank, min or max")
        return self


class Limited(Model):
    limits: dict[str, Limit] = {}
    platform_limits: dict[str, dict[str, Limit]] = {}


class RecipeSpec(Limited):
    reference: Name
    steps: int = Field(ge=1)
    facts: list[str] = []
    shard_counts: list[Annotated[int, Field(ge=2)]] = []


class Settings(Model):
    """Keys that `defaults` gives to every run that does not set them itself."""

    timeout: float = Field(default=3600.0, gt=0)
    private_network: bool = False
    segments: Segments | None = None
    platform: str = "cpu"


class RunSpec(Settings, Limited):
    script: str
    recipe: Name
    ranks: int = Field(default=1, ge=1)
    shards: list[Annotated[int, Field(ge=0)]] | None = None
    combine: Literal["equal", "mean"] = "equal"
    rank_limit: Limit = Limit()
    facts: dict[str, FactRule] = {}


class TaskSpec(Model):
    runs: list[Name] = Field(min_length=1)
    aliases: list[Name] = []
    opt_in: bool = False


class SuiteSpec(Model):
    schema_version: Literal[1] = Field(alias="schema")
    groundtruth: str = "groundtruth"
    default: list[Name] | None = Field(default=None, min_length=1)
    defaults: Settings = Settings()
    recipes: dict[Name, RecipeSpec] = Field(min_length=1)
    runs: dict[Name, RunSpec] = Field(min_length=1)
    tasks: dict[Name, TaskSpec] = Field(min_length=1)
