"""The suite file as it is written. The descriptions here are the manual's reference of its keys."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, WithJsonSchema, model_validator

from accuracy.suite.limit import Calibration, Limit, WrittenLimit
from accuracy.yamlfile import Model, as_typed

SCHEMA = 1
STDOUT, LOG_DIR = "stdout", "log_dir"
# No log may have more rows than this, so a run with more steps could never pass.
MAX_STEPS = 20_000_000


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(rule)
        return text

    return AfterValidator(check)


def _text(value: Any) -> Any:
    if isinstance(value, str) and "\0" in value:
        raise ValueError("it holds a NUL character; remove that")
    return as_typed(value)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _form_of_steps(value: Any) -> str:
    return "<range>" if isinstance(value, dict | StepRange) else "<list>" if isinstance(value, list) else "<count>"


# Text reaches a program exactly as it was typed, even if it looks like a number: `010` stays `010`.
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Texts = Annotated[list[Text], BeforeValidator(_listed, json_schema_input_type=Text | list[Text])]
NAME_RULE = "a name starts with a letter or digit and goes on with up to 199 of those, spaces or . _ + -"
Name = Annotated[str, _matching(r"\w[\w.+ -]{0,199}", NAME_RULE)]
# Where a run is referred to, it may also be one of a matrix, such as `modes+parallel=ddp`.
RunName = Annotated[str, _matching(r"\w[\w.+= -]*", NAME_RULE)]
OptionWord = Annotated[Text, _matching(r"[\w.-]{1,60}", "an option or value has up to 60 letters, digits or . _ -")]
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
    Discriminator(_form_of_steps),
]
ABOUT_STEPS = "Exactly these steps must be logged: `30` for 1 to 30, `{first: 0, last: 90, every: 10}`, or a list."


def step_numbers(steps: int | StepRange | list[int]) -> Sequence[int]:
    if isinstance(steps, StepRange):
        return range(steps.first, steps.last + 1, steps.every)
    return range(1, steps + 1) if isinstance(steps, int) else sorted(set(steps))


class FactRule(Model):
    """What each rank must log in a line `fact NAME=VALUE`."""

    equals: Text | None = Field(default=None, description="The value, as text.")
    by_rank: list[Text] | None = Field(default=None, description="One value for each reporting rank.")
    min: float | None = Field(default=None, description="The smallest number that passes.")
    max: float | None = Field(default=None, description="The largest number that passes.")
    of: str | None = Field(default=None, description="Another fact. `min` and `max` are then shares of that one.")
    otherwise: Literal["broken", "regression"] = Field(
        default="broken",
        description="The verdict if the rule is not met: `broken` for a fact that proves that a mode ran, "
        "`regression` for one that is a result.",
    )

    @model_validator(mode="after")
    def _demands_something(self) -> "FactRule":
        if self.equals is None and self.by_rank is None and self.min is None and self.max is None:
            raise ValueError("give equals, by_rank, min or max")
        return self


class KnownDefect(Model):
    """The exact way in which a run is known to fail. If it fails in another way, or passes, it is broken."""

    reason: str = Field(min_length=1, description="What the defect is. Reports quote it.")
    findings: list[str] = Field(min_length=1, description="Every kind of finding that the run has.")
    metric: Texts = Field(default=[], description="The metric that is wrong first, or all the facts that are wrong.")
    first_bad_step: int | None = Field(default=None, description="The first step at which a metric is wrong.")
    max_abs_diff: float | None = Field(
        default=None, ge=0, description="The largest difference of the loss. It must hold within a tenth."
    )
    sizes: dict[str, Annotated[float, Field(ge=0)]] = Field(
        default={}, description="The largest difference of each other metric that the defect moves."
    )
    error: str | None = Field(default=None, min_length=1, description="For a crash: words from its error message.")

    @model_validator(mode="after")
    def _says_what_is_wrong(self) -> "KnownDefect":
        if not self.metric and self.error is None:
            raise ValueError("give `metric`, the metric or fact that is wrong first; or, for a crash, `error`")
        return self


class Checked(Model):
    """The keys that both a recipe and a run can have. A run's limits override its recipe's, metric by metric."""

    limits: dict[str, WrittenLimit] = Field(
        default={}, description="The metrics that are checked, each with its limit. `loss` must be among them."
    )
    platform_limits: dict[str, dict[str, WrittenLimit]] = Field(
        default={}, description="Other limits for some platforms, as in `{NVIDIA A100: {loss: {atol: 1e-4}}}`."
    )
    replicas: list[str] = Field(
        default=[],
        description="Columns in which all ranks must agree at every step, such as a checksum of the weights.",
    )
    shard_counts: list[Annotated[int, Field(ge=2)]] = Field(
        default=[],
        description="With `[2]`, the reference also logs `loss_shard0of2` and `loss_shard1of2`, and the same for "
        "`tokens`. Each data-parallel rank is then held against its own part of the reference's batch.",
    )
    stored_truth: bool = Field(
        default=True,
        description="With `false`, no truth is recorded, and runs are compared only with their reference.",
    )


class RecipeSpec(Checked):
    """One model, data and optimizer set-up. Its runs share a truth."""

    reference: RunName = Field(description="The run that the truth is recorded from.")
    steps: Steps = Field(description=ABOUT_STEPS)
    facts: list[str] = Field(
        default=[], description="The facts that the truth records, and every rank must repeat. `*` matches any text."
    )


class Reading(Model):
    """How to read a log that is not understood by itself. These are the options of `accuracy parse`."""

    step_field: str | None = Field(default=None, description="The field or column that holds the step.")
    loss_field: str | None = Field(default=None, description="The field or column that holds the loss.")
    pattern: str | None = Field(default=None, description="A regular expression for a row, with a group named `loss`.")
    step_interval: int = Field(default=1, ge=1, description="The steps between two rows, if the log prints no step.")
    encoding: str | None = Field(default=None, description="The logs' encoding, such as `gbk`, if it is not UTF-8.")
    columns: dict[str, str] = Field(
        default={}, description="New names for the log's columns, as in `{clip/norm_before: grad_norm}`."
    )


class Settings(Model):
    """These keys of a run say how it is launched. `defaults` gives them to every run that does not set them."""

    env: dict[str, Text] = Field(default={}, description="Variables that are added to the environment.")
    cwd: Text | None = Field(
        default=".", description="The working folder. With `null`, it is the folder where the check was started."
    )
    logs: Texts = Field(
        default=[STDOUT],
        min_length=1,
        description="Where the run logs. `stdout` takes both output streams. With `log_dir`, the run writes "
        "`workerlog.N` into `$ACCURACY_LOG_DIR`. Anything else is a glob or a list of globs, which start at `cwd`.",
    )
    read: Reading = Field(
        default=Reading(), description="How to read the logs, if they are not understood as they are."
    )
    probe: bool = Field(
        default=False, description="With `true`, the probe supplies the metrics and checks the run's health."
    )
    stop: bool = Field(default=False, description="With `probe`: the trainer is stopped after the last of `steps`.")
    accept: list[str] = Field(
        default=[], description="Health checks that this run may fail, as `no_gradient` or `no_gradient:pooler.*`."
    )
    cpu_stand_ins: bool = Field(
        default=False, description="With `true`, a Paddle trainer gets the stand-ins that run fleet's modes on a CPU."
    )
    fingerprints: bool | None = Field(
        default=None,
        description="With `true`, `update` stores the reference's fingerprints for `--locate`. By default, as `probe`.",
    )
    timeout: Seconds = Field(default=3600.0, description="The run is stopped after this many seconds.")
    stall_timeout: Seconds = Field(default=600.0, description="The run is stopped after this many seconds of silence.")
    queue_timeout: Seconds | None = Field(
        default=None,
        description="The seconds that a run may wait in a queue. The other timeouts start at its first log.",
    )
    alone: bool = Field(default=False, description="With `true`, no other run trains at the same time.")
    private_network: bool = Field(
        default=False, description="With `true`, the run gets a network namespace that has only a loopback device."
    )
    fork_server: Text | None = Field(
        default=None,
        description="For the built-in `run.sh`: if several CPU runs start it, it is also started with `--serve`.",
    )
    segments: Segments | None = Field(
        default=None, description="Which launch to judge in a log that holds several: `last`, its number, or `stitch`."
    )
    device: Text | None = Field(
        default=None, description="`cpu`, `gpu` or a GPU's model. A run whose log names another device is broken."
    )
    gpus: int | None = Field(
        default=None, ge=0, description="How many of this machine's GPUs the run takes. By default, one for each rank."
    )


class RunSpec(Settings, Checked):
    """One launch, with one or more ranks. With `steps: 0` and `facts`, it checks itself and needs no truth."""

    command: list[Text] | None = Field(
        default=None,
        min_length=1,
        description="The program and its arguments. No shell reads it. `--python` replaces a leading `python`.",
    )
    script: Text | None = Field(default=None, description="In place of `command`: a file that is started with bash.")
    args: list[Text] = Field(default=[], description="Further arguments for the command or script.")
    reference: RunName | None = Field(
        default=None, description="The run whose truth, steps and limits this one shares."
    )
    recipe: Name | None = Field(default=None, description="In place of `reference`: an entry of `recipes`.")
    steps: Steps | None = Field(default=None, description=ABOUT_STEPS)
    last_step: Count | None = Field(
        default=None, description="For a run that trains fewer steps than its reference: the step after which it ends."
    )
    recorded_facts: list[str] = Field(
        default=[], description="The facts that the truth records, if this is a reference with no `recipe`."
    )
    own_truth: bool = Field(
        default=False, description="With `true`, the run gets a truth of its own, which `limits` holds it to."
    )
    reference_limits: dict[str, WrittenLimit] = Field(
        default={}, description="With `own_truth`: the limits that hold the run to its reference."
    )
    ranks: int = Field(default=1, ge=1, le=2**16, description="The number of ranks.")
    reports: list[Count] | None = Field(
        default=None, min_length=1, description="The ranks that log the metrics. By default, all."
    )
    combine: Literal["equal", "mean", "one"] = Field(
        default="equal",
        description="`equal`: each rank logs the whole batch's loss. `mean`: each logs the loss of its own data, and "
        "the losses are weighted by `tokens` if that is logged. `one`: rank 0 logs for all.",
    )
    shards: list[Count] | None = Field(
        default=None, description="The data shard of each reporting rank. With `combine: mean`, each has its own."
    )
    rank_limit: Limit = Field(
        default=Limit(),
        description="The limit between ranks that should log the same loss. By default, they must be equal.",
    )
    facts: dict[str, FactRule] = Field(default={}, description="A rule for each fact that the ranks must log.")
    proves: list[Name] = Field(
        default=[],
        description="Entries of `fact_sets`. A later one overrides an earlier one, and `facts` overrides them all.",
    )
    known_defect: KnownDefect | None = Field(default=None, description="How the run is known to fail.")

    @property
    def has_only_facts(self) -> bool:
        """Such a run checks itself, as against a formula, and needs no truth and no reference."""
        return self.steps == 0 and bool(self.facts) and not self.recorded_facts


def merge_keys(layers: Iterable[Settings]) -> RunSpec:
    """Join the keys of a run. A later layer appends to `args`, adds to `env` and `facts`, and replaces the rest."""
    keys: dict[str, Any] = {}
    for layer in layers:
        own = {key: getattr(layer, key) for key in layer.model_fields_set & RunSpec.model_fields.keys()}
        if own.keys() & {"command", "script"}:
            keys |= {"command": None, "script": None}
        if own.keys() & {"reference", "recipe"}:
            keys |= {"reference": None, "recipe": None}
        for key in own.keys() & keys.keys() & {"env", "facts"}:
            own[key] = keys[key] | own[key]
        if "args" in own:
            own["args"] = keys.get("args", []) + own["args"]
        keys |= own
    return RunSpec().model_copy(update=keys)


class Described(Model):
    """The keys that both a task and a matrix can have."""

    about: str = Field(default="", description="A line that `list` shows.")
    aliases: list[Name] = Field(default=[], description="Other names that `--task` takes for it.")
    opt_in: bool = Field(default=False, description="With `true`, it runs only if `--task` names it.")


class TaskSpec(Described):
    """What `--task` selects."""

    runs: list[RunName] = Field(min_length=1, description="The runs of the task.")


# It holds for the runs in which each option that it names has the given value, or one of a list of values.
Condition = Annotated[dict[OptionWord, Annotated[Texts, Field(min_length=1)]], Field(min_length=1)]
# In YAML, `none:` with nothing after it is as good as `none: {}`.
OptionValue = Annotated[RunSpec, BeforeValidator(lambda keys: {} if keys is None else keys, RunSpec | None)]


class Override(RunSpec):
    """Keys of a run that hold only where several values meet."""

    where: Condition = Field(description="The values that must meet. Each option takes a value or a list of them.")


class NamedRun(RunSpec):
    """A run of a matrix that has a name of its own, and is always trained."""

    options: dict[OptionWord, OptionWord] = Field(default={}, description="Its values. The other options are plain.")


class MatrixSpec(RunSpec, Described):
    """A space of runs, and a task that trains some of them. Every key of a run may stand here, for all of its runs."""

    options: dict[OptionWord, Annotated[dict[OptionWord, OptionValue], Field(min_length=1)]] = Field(
        min_length=1,
        description="Each option with its values, and each value with the keys that it gives a run. "
        "The first value of an option is its plain one.",
    )
    never: list[Condition] = Field(default=[], description="Values that no run may combine.")
    reference_takes: list[OptionWord] = Field(
        default=[], description="Options that change the numbers, such as the model. A run's reference has them too."
    )
    overrides: list[Override] = Field(default=[], description="Keys of a run that hold only `where` some values meet.")
    runs: dict[Name, NamedRun] = Field(
        default={}, description="Runs with names of their own, which are always trained."
    )


MatrixOrFile = Annotated[
    Annotated[MatrixSpec, Tag("<matrix>")] | Annotated[str, Tag("<file>")],
    Discriminator(lambda value: "<file>" if isinstance(value, str) else "<matrix>"),
]
# A run has several calibrations if it was calibrated at several precisions.
Calibrations = Annotated[
    list[Calibration], BeforeValidator(_listed, json_schema_input_type=Calibration | list[Calibration])
]


class SuiteSpec(Model):
    """The top level of a suite file. Paths start at the file's folder."""

    schema_version: Literal[1] = Field(alias="schema", description="The version of this format: 1.")
    runs: dict[Name, RunSpec] = Field(default={}, description="The runs, by their names.")
    matrix: dict[Name, MatrixOrFile] = Field(
        default={}, description="The matrices, by their names. Each stands here, or in the file that is named here."
    )
    tasks: dict[Name, TaskSpec] = Field(default={}, description="The tasks. By default, each run is a task.")
    default: list[Name] | None = Field(
        default=None,
        min_length=1,
        description="The tasks that run if none is named. By default, all but the opt-in ones.",
    )
    defaults: Settings = Field(default=Settings(), description="How runs are launched, unless they say otherwise.")
    recipes: dict[Name, RecipeSpec] = Field(
        default={}, description="Set-ups whose runs share a truth. A run that names no recipe or reference has its own."
    )
    fact_sets: dict[Name, dict[str, FactRule]] = Field(default={}, description="Rules that runs name in `proves`.")
    scripts: Text | None = Field(
        default=None, description="A folder. A run with no `command` or `script` starts the file `NAME.sh` in it."
    )
    groundtruth: Text = Field(default="groundtruth", description="The folder of the truth files.")
    jobs: Literal["auto"] | Annotated[int, Field(ge=1)] = Field(
        default=1,
        description="How many runs train at once. `auto` is one a core (two if they are forked), as memory allows.",
    )
    calibrated: dict[str, dict[RunName, Calibrations]] = Field(
        default={}, description="Measured limits, by platform and run. `accuracy calibrate --write` writes them."
    )
