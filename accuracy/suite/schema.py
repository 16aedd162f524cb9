"""The suite file as it is written. docs/suite.md describes each key."""

import datetime
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, WithJsonSchema, model_validator

from accuracy.suite.calibration import Calibration
from accuracy.suite.limit import Limit, WrittenLimit
from accuracy.yamlfile import Model

SCHEMA = 1
NAME = r"\w[\w.+ -]{0,199}"
STDOUT, LOG_DIR = "stdout", "log_dir"
# No log may have more rows than this, so a run with more steps could never pass.
MAX_STEPS = 20_000_000


def _name(text: str) -> str:
    if not re.fullmatch(NAME, text):
        raise ValueError("a name starts with a letter or digit and goes on with up to 199 of those, spaces or . _ + -")
    return text


def _text(value: Any) -> Any:
    if isinstance(value, bool | float | datetime.date):
        raise ValueError("put it in quotes, so that it stays as it is written")
    if isinstance(value, str) and "\0" in value:
        raise ValueError("it holds a NUL character; remove that")
    return str(value) if type(value) is int else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _form(value: Any) -> str:
    return "<range>" if isinstance(value, dict | StepRange) else "<list>" if isinstance(value, list) else "<count>"


Name = Annotated[str, AfterValidator(_name)]
# Compared or passed on as it is written; a whole number need not be quoted.
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema({"type": ["string", "integer"]})]
Texts = Annotated[list[Text], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Count = Annotated[int, Field(ge=0, le=MAX_STEPS)]
Seconds = Annotated[float, Field(gt=0)]
Segments = Literal["last", "stitch"] | Annotated[int, Field(ge=1)]


class StepRange(Model):
    first: int = Field(default=1, ge=0)
    last: int = Field(ge=0, lt=2**53)
    every: int = Field(default=1, ge=1)

    @model_validator(mode="after")
    def _reaches_last(self) -> "StepRange":
        if self.last < self.first or (self.last - self.first) % self.every:
            raise ValueError("`last` must be `first` plus a multiple of `every`; list uneven steps one by one")
        if (self.last - self.first) // self.every > MAX_STEPS:
            raise ValueError(f"more than the limit of {MAX_STEPS:,} steps")
        return self


Steps = Annotated[
    Annotated[Count, Tag("<count>")]
    | Annotated[StepRange, Tag("<range>")]
    | Annotated[list[Annotated[int, Field(ge=0, lt=2**53)]], Tag("<list>")],
    Discriminator(_form),
    Field(description="N for steps 1 to N; {first, last, every}; or a list"),
]


def step_numbers(steps: int | StepRange | list[int]) -> Sequence[int]:
    if isinstance(steps, StepRange):
        return range(steps.first, steps.last + 1, steps.every)
    return range(1, steps + 1) if isinstance(steps, int) else sorted(set(steps))


class FactRule(Model):
    """What each rank must log. With `of`, the bounds are shares of another fact."""

    equals: Text | None = None
    by_rank: list[Text] | None = None
    min: float | None = None
    max: float | None = None
    of: str | None = None
    otherwise: Literal["broken", "regression"] = "broken"

    @model_validator(mode="after")
    def _demands_something(self) -> "FactRule":
        if self.equals is None and self.by_rank is None and self.min is None and self.max is None:
            raise ValueError("give equals, by_rank, min or max")
        return self


class KnownDefect(Model):
    """The way in which a run is known to fail."""

    reason: str = Field(min_length=1)
    findings: list[str] = Field(min_length=1, description="Every kind of finding that it has")
    metric: str | None = Field(default=None, description="A metric or fact that is wrong first")
    first_bad_step: int | None = None
    max_abs_diff: float | None = Field(default=None, ge=0, description="Of the loss, within a tenth")
    sizes: dict[str, Annotated[float, Field(ge=0)]] | None = Field(
        default=None, description="The largest difference of each other metric that it moves, within a tenth"
    )
    error: str | None = Field(default=None, min_length=1, description="For a crash: words from its error message")

    @model_validator(mode="after")
    def _says_what_is_wrong(self) -> "KnownDefect":
        if self.metric is None and self.error is None:
            raise ValueError("give `metric`, the metric or fact that is wrong first; or, for a crash, `error`")
        return self


class Limited(Model):
    limits: dict[str, WrittenLimit] = Field(default={}, description="The checked metrics, and the limit of each")
    platform_limits: dict[str, dict[str, WrittenLimit]] = {}
    replicas: list[str] = Field(default=[], description="Columns in which all ranks must agree at every step")


class RecipeSpec(Limited):
    """One model, data and optimizer set-up. Its runs share a truth."""

    reference: Name
    steps: Steps
    facts: list[str] = Field(default=[], description="The facts that the truth records; * matches any text")
    shard_counts: list[Annotated[int, Field(ge=2)]] = []
    stored_truth: bool = Field(default=True, description="false: the runs answer to the reference alone")


class Reading(Model):
    """As the options of `accuracy parse`."""

    step_field: str | None = None
    loss_field: str | None = None
    pattern: str | None = None
    step_interval: int = Field(default=1, ge=1)
    encoding: str | None = Field(default=None, description="Of the logs, such as gbk. Default: UTF-8")
    columns: dict[str, str] = Field(default={}, description="The log's name for a column, and ours")


class Settings(Model):
    """Keys that `defaults` gives to every run that does not set them itself."""

    env: dict[str, Text] = Field(default={}, description="Added to the environment")
    cwd: Text | None = Field(default=".", description="From the suite's folder; null: where the check was started")
    logs: Texts = Field(default=[STDOUT], min_length=1, description="stdout, log_dir, or globs that start at cwd")
    read: Reading = Reading()
    probe: bool = Field(default=False, description="The probe supplies the metrics; `logs` and `read` are not used")
    fingerprints: bool | None = Field(default=None, description="`update` stores them. Default: as `probe`")
    timeout: Seconds = 3600.0
    stall_timeout: Seconds = Field(default=600.0, description="Stop the run after this many seconds of silence")
    queue_timeout: Seconds | None = Field(default=None, description="The other clocks wait this long for a first log")
    alone: bool = Field(default=False, description="Never run beside another run")
    private_network: bool = False
    segments: Segments | None = None
    device: Text | None = Field(default=None, description="cpu, gpu or a GPU's model. Any other is broken.")
    gpus: int | None = Field(default=None, ge=0, description="How many of this machine's GPUs; default: one a rank")


class RunSpec(Settings, Limited):
    script: Text | None = Field(default=None, description="Started with bash; from the suite's folder")
    command: list[Text] | None = Field(default=None, min_length=1, description="An argument list; no shell reads it")
    recipe: Name | None = None
    reference: Name | None = Field(default=None, description="Without a recipe: the run whose truth this one shares")
    own_truth: bool = Field(default=False, description="It answers to a truth of its own, and to its reference's run")
    reference_limits: dict[str, WrittenLimit] = Field(default={}, description="With own_truth: against the reference")
    steps: Steps | None = None
    ranks: int = Field(default=1, ge=1, le=2**16)
    reports: list[Count] | None = Field(default=None, min_length=1, description="The ranks that log the metrics")
    shards: list[Count] | None = None
    combine: Literal["equal", "mean", "one"] = "equal"
    rank_limit: Limit = Limit()
    proves: list[Name] = Field(default=[], description="Fact sets. A later one overrides, and `facts` does last")
    facts: dict[str, FactRule] = {}
    known_defect: KnownDefect | None = None


class TaskSpec(Model):
    runs: list[Name] = Field(min_length=1)
    about: str = ""
    aliases: list[Name] = []
    opt_in: bool = False


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


# A run has several if it was calibrated at several precisions.
Calibrations = Annotated[
    list[Calibration], BeforeValidator(_one_or_many, json_schema_input_type=Calibration | list[Calibration])
]


class SuiteSpec(Model):
    schema_version: Literal[1] = Field(alias="schema")
    groundtruth: Text = "groundtruth"
    scripts: Text | None = Field(default=None, description="The folder of NAME.sh, for runs with no script or command")
    default: list[Name] | None = Field(default=None, min_length=1)
    jobs: Literal["auto"] | Annotated[int, Field(ge=1)] = Field(default=1, description="Runs at once")
    defaults: Settings = Settings()
    recipes: dict[Name, RecipeSpec] = {}
    fact_sets: dict[Name, dict[str, FactRule]] = Field(default={}, description="Rules that runs name in `proves`")
    runs: dict[Name, RunSpec] = Field(min_length=1)
    tasks: dict[Name, TaskSpec] = Field(default={}, description="Default: a task for each run")
    calibrated: dict[str, dict[Name, Calibrations]] = Field(default={}, description="By platform, then by run")
