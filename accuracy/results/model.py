"""result.json, as it is written and read. docs/reference/file-formats.md describes each key."""

import datetime
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Final

from pydantic import AfterValidator, Field, PlainSerializer, computed_field, field_serializer

from accuracy.results.findings import Finding, Kind, Record, Size, Verdict, first_bad_step, worst
from accuracy.results.health import Health
from accuracy.results.location import Location
from accuracy.results.trace import Trace, leading
from accuracy.suite.limit import Limit
from accuracy.truth.changes import Change

SCHEMA: Final = 1
PLOTTED = ("loss", "grad_norm")
STORED_BUCKETS = 100

Time = Annotated[
    datetime.datetime, AfterValidator(lambda time: time.astimezone()), PlainSerializer(lambda time: time.isoformat())
]


class Scope(str, Enum):
    """What a regression looks like beside the other runs of its recipe."""

    THIS_RUN = "this_run"
    EVERYTHING = "everything"
    BOTH = "both"
    UNKNOWN = "unknown"


class Stage(str, Enum):
    FORWARD = "forward"
    GRADIENT = "gradient"
    SCHEDULE = "schedule"
    OPTIMIZER = "optimizer"
    DRIFT = "drift"


class NoiseReport(Record):
    """What the noise rules saw in one metric of one rank. The sizes are relative."""

    metric: str
    rank: int | None
    # `noise`, `changed` or `cannot tell`.
    outcome: str
    seen: str
    # How many expected runs the noise was measured from; 1 if from the pair alone.
    runs: int
    # The smallest changes that would have been caught: over the last third of the run, and at one step.
    detects_lasting: Size
    detects_spike: Size


class RunResult(Record):
    """What was decided of one run."""

    name: str
    task: str
    # For a run of a matrix: the matrix's name, and the value of each option.
    matrix: str | None = None
    options: dict[str, str] | None = None
    log_dir: Path = Path()
    platform: str | None = None
    commit: str | None = None
    environment: dict[str, str] = Field(default_factory=dict)
    corrections: dict[str, str] = Field(default_factory=dict)
    seconds: float = 0.0

    steps: int = 0
    bad_step_count: int = 0
    loss_limit: Limit | None = None
    max_abs_diff: Size = None
    # The largest difference of any metric, as a multiple of its limit.
    margin: Size = None
    # The last printed place of the loss, on the coarser side.
    resolution: Size = None
    noise: tuple[NoiseReport, ...] = ()
    recipe: str | None = None
    reference: str = ""
    reference_max_abs_diff: Size = None

    moved: Scope | None = None
    # What the runs that moved have in common, such as `static`, if no other run has it.
    only: str | None = None
    stage: Stage | None = None
    evidence: str | None = None
    # The defect's reason, if the run fails as its `known_defect` says.
    known_defect: str | None = None

    truth_revision: int | None = None
    # What `changes` counts from: a revision of the truth, or another check.
    since: str | None = None
    changes: tuple[Change, ...] = ()
    # What both sides recorded, of `flag`, `digest` and `version`. Nothing is known of changes to the rest.
    recorded: tuple[str, ...] = ()

    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The health checks that the run failed. Only a run under the probe has any.
    health: tuple[Health, ...] = ()
    curves: tuple[Trace, ...] = ()

    # Commands that train the run again, and that record its numbers as the truth.
    reproduce: str | None = None
    update: str | None = None
    # The numbered lines of the log around the leading finding.
    context: tuple[tuple[int, str], ...] = ()
    # After --locate: the fewest values of a matrix that still fail, and a sentence that says so.
    cause: dict[str, str] | None = None
    cause_summary: str | None = None
    # After --locate: the first wrong tensor, or why none was found.
    location: Location | None = None
    not_located: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if self.known_defect:
            return Verdict.KNOWN_DEFECT
        if any(finding.kind is Kind.OUTDATED_MARKER for finding in self.findings):
            return Verdict.BROKEN
        return worst(finding.verdict for finding in self.findings)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def first_bad_step(self) -> int | None:
        return first_bad_step(self.findings)

    @property
    def leading_finding(self) -> Finding:
        """The finding to look at first: the earliest that decided the verdict."""
        deciding = [finding for finding in self.findings if finding.verdict is self.verdict] or self.findings
        if self.verdict is Verdict.BROKEN:
            return deciding[0]
        return min(deciding, key=lambda finding: (finding.step or 0, finding.rank is None))

    @property
    def cause_key(self) -> tuple[object, ...] | None:
        """Runs with the same key failed for the same cause, and are reported once."""
        return None if self.cause is None else (self.matrix, self.verdict, *self.cause.items())

    @field_serializer("curves", mode="wrap")
    def _only_what_is_drawn(self, curves: tuple[Trace, ...], serialize: Any) -> Any:
        drawn = [leading(curves, metric) for metric in PLOTTED]
        return serialize(tuple(trace.thinned(STORED_BUCKETS) for trace in drawn if trace))

    @classmethod
    def broken(cls, name: str, task: str, log_dir: Path, kind: Kind, why: str) -> "RunResult":
        """For a run that never came before the judge."""
        return cls(name=name, task=task, log_dir=log_dir, findings=(Finding(kind=kind, message=why),))


class Unguarded(Record):
    """Lines that were named or changed, and that no run executed."""

    file: str
    lines: tuple[int, ...]


class Result(Record):
    """The result of one command."""

    command: str = "check"
    started: Time | None = None
    log_dir: Path = Path()
    # It is a rerun, a step of a bisection or a comparison with something else than the stored truth.
    partial: bool = False
    # The other check, if the runs were judged against one.
    against: str | None = None
    # The commit, if they were judged against that.
    base: str | None = None
    tasks_not_run: tuple[str, ...] = ()
    tasks_partly_run: tuple[str, ...] = ()
    # The runs that --skip left out.
    skipped: tuple[str, ...] = ()

    # A digest of the host's name and the log root, by which `merge` tells a retry from another machine's part.
    machine: str | None = None
    # The options that `--failed` repeats, and the flags after `--`.
    arguments: dict[str, str | int | float] = Field(default_factory=dict)
    trainer_flags: tuple[str, ...] | None = None
    # The seed of --explore, and the two numbers of --shard.
    seed: str | None = None
    shard: tuple[int, int] | None = None

    seconds: float = 0.0
    finished: bool = True
    stopped_by_signal: int | None = Field(default=None, exclude=True)
    # What a reader must know before the verdicts. Every report starts with these.
    notices: tuple[str, ...] = ()
    # With --touching or --base. Only lines that --touching named keep the check from passing.
    unguarded: tuple[Unguarded, ...] | None = None
    misses_named_lines: bool = False
    runs: tuple[RunResult, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        whole = Verdict.PASS if self.runs and self.finished and not self.misses_named_lines else Verdict.BROKEN
        return worst([whole, *(run.verdict for run in self.runs)])

    @property
    def answers_to_truth(self) -> bool:
        """Whether the stored truth judged the runs. A file without `against` shows it in each run's `since`."""
        shows_another = any(run.since and run.truth_revision is None for run in self.runs)
        return self.command in ("check", "merge") and not (self.against or self.base or shows_another)

    @property
    def could_not_start(self) -> bool:
        """Such a result has one entry, named after its command, in place of the runs."""
        return not self.finished and [run.name for run in self.runs] == [self.command]

    @property
    def is_night(self) -> bool:
        return self.answers_to_truth and self.finished and not self.partial
