"""A truth file as it is written. docs/formats.md describes each key."""

import datetime
from typing import Annotated, Any, Final, Literal

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from accuracy.suite.limit import Limit
from accuracy.suite.schema import Text
from accuracy.yamlfile import Model

SCHEMA: Final = 1
# It would differ on every machine, and says nothing about the numbers.
UNRECORDED_ENVIRONMENT = ("paddle_path",)


def _gap(value: Any) -> Any:
    return None if value == "nan" else value


class Truth(Model):
    schema_version: Literal[1] = Field(alias="schema")
    recipe: str
    platform: str
    revision: int = Field(ge=1)
    reason: str = Field(min_length=1)
    date: datetime.date
    commit: Text | None = None
    reference: str | None = None
    environment: dict[str, Text] = {}
    flags: dict[str, Text] = {}
    facts: dict[str, Text] = {}
    limits: dict[str, dict[str, Limit]] = {}
    # Only if this is said does a step that is left out go unchecked, and not count as a gap.
    sparse: bool = False
    # The string "nan" stands for a value that was not recorded.
    steps: dict[Annotated[int, Field(ge=0, lt=2**63)], dict[str, Annotated[float | None, BeforeValidator(_gap)]]] = {}

    @model_validator(mode="after")
    def _records_something(self) -> "Truth":
        if not self.steps and (self.sparse or not self.facts):
            raise ValueError("the key 'steps' is missing or empty; record the truth again")
        return self

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.steps.values()), index=list(self.steps), dtype="float64").sort_index()
