"""Everything that can be said about a run before it is compared with anything."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from accuracy.judge.curve import Column, Curve, Policy, chosen_rows, chosen_segments, read_curve
from accuracy.judge.diagnosis import METRICS
from accuracy.judge.ending import RunLogs, ending_findings, ending_notes
from accuracy.judge.facts import fact_notes, proof_findings
from accuracy.judge.overflow import LOSS_SCALE, recovered_rows
from accuracy.judge.ranks import agreement_findings, named_columns, weight_findings
from accuracy.launch.machine import is_gpu
from accuracy.launch.trainer import NO_GPU
from accuracy.parsing.notices import is_placeholder
from accuracy.results.findings import ENDED_BADLY, Finding, Kind, name_steps
from accuracy.suite.calibration import Launched
from accuracy.suite.limit import Limit
from accuracy.suite.model import Run, slug
from accuracy.truth.changes import Origin

# These are read from every log that has them, checked or not.
ALWAYS_READ = (*METRICS, LOSS_SCALE)


@dataclass(frozen=True, eq=False)
class ValidatedRun:
    logs: RunLogs
    policy: Policy
    platform: str
    curves: tuple[Curve, ...]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]

    @property
    def run(self) -> Run:
        return self.logs.run

    @cached_property
    def limits(self) -> Mapping[str, Limit]:
        """The checked columns."""
        return self.run.column_limits(self.platform)

    def judges_by_noise(self, metric: str) -> bool:
        """Where the loss is judged by its noise, so is a gradient norm that has no limit of its own."""
        limit = self.limits.get(metric) or (self.limits.get("loss") if metric == "grad_norm" else None)
        return limit is not None and limit.noise

    def as_run(self, run: Run) -> "ValidatedRun":
        """Return the same curves under other limits."""
        return replace(self, logs=replace(self.logs, run=run))

    @property
    def as_mode(self) -> "ValidatedRun":
        """The run as it is held against its reference, which differs only if it has a truth of its own."""
        return self.as_run(mode) if (mode := self.run.as_mode) else self

    @cached_property
    def columns(self) -> list[tuple[str, Column]]:
        """The columns to compare, each with the name of its counterpart in a truth. The checked ones come first."""
        metrics = list(dict.fromkeys([*self.limits, *METRICS]))
        return list(named_columns(self.run, self.curves, metrics, self.policy.mean_only))

    @property
    def commit(self) -> str | None:
        return self.logs.status.commit if self.logs.status else None

    @property
    def has_placeholder(self) -> bool:
        """Whether a rank that reports logs a constant loss."""
        return any("loss" in curve.columns and is_placeholder(curve.columns["loss"].values) for curve in self.curves)

    def stated(self, kind: str) -> dict[str, str]:
        return self.curves[0].stated(kind) if self.curves else {}

    @property
    def environment(self) -> dict[str, str]:
        """What the run was seen to have, unless its log says otherwise."""
        seen, stated = dict(self.logs.status.trainer if self.logs.status else {}), self.stated("env")
        if "device" in stated:
            seen.pop("gpu", None)
        return stated | {name: value for name, value in seen.items() if name not in stated}

    @property
    def origin(self) -> Origin:
        return Origin(self.stated("flag"), self.run.recorded(self.stated("fact")), self.environment, self.commit)


def validate(logs: RunLogs, policy: Policy) -> ValidatedRun:
    run = replace(logs.run, launched=_launched(logs))
    logs = replace(logs, run=run)
    policy = replace(policy, segments=policy.segments or run.spec.segments)
    devices = _devices(logs)
    platform = policy.platform or next(iter(devices), unlogged_gpu(logs) or run.default_platform)
    checked = list(dict.fromkeys([*run.column_limits(platform), *run.replicas]))
    findings = [*logs.findings, *ending_findings(logs), *_rank_findings(logs), *_device_findings(logs, devices, policy)]
    has_crashed = any(finding.kind is Kind.CRASH for finding in findings)

    curves = []
    for rank in sorted(logs.ranks.keys() & run.reporters):
        declared = run.step_array if policy.whole_rows else None
        curve, row_findings = read_curve(rank, logs.ranks[rank], declared, checked, ALWAYS_READ, policy)
        findings += row_findings
        if curve:
            curves.append(curve)
            findings += [*_non_finite(curve, checked), *proof_findings(run, curve)]
    if policy.ranks_must_agree:
        findings += agreement_findings(run, curves)
    findings += weight_findings(run, curves)
    silent_findings, warnings = _silent_ranks(logs, policy)

    notes = [*([] if has_crashed else ending_notes(logs)), *_launch_notes(logs, devices, platform), *warnings]
    notes += _calibration_notes(run, platform)
    for curve in curves:
        notes += fact_notes(curve)
        name = curve.log.path if logs.is_file else curve.log.path.name
        notes += [f"{name}: {note}" for note in (*curve.log.choices, *curve.log.warnings)]
    findings = _without_aftermath([*findings, *silent_findings], logs)
    return ValidatedRun(logs, policy, platform, tuple(curves), tuple(findings), tuple(dict.fromkeys(notes)))


def unlogged_gpu(logs: RunLogs) -> str | None:
    """Return the model of the GPU that a run was given, if neither its log nor the suite names one."""
    gpu = logs.status.trainer.get("gpu", NO_GPU) if logs.status else NO_GPU
    is_open = slug(logs.run.spec.device or "gpu") == "gpu" and not _devices(logs)
    return gpu if is_open and gpu != NO_GPU else None


def _launched(logs: RunLogs) -> Launched:
    statements = logs.ranks[min(logs.ranks)].statements if logs.ranks else ()
    stated = {line.name: line.value for line in statements if line.kind in ("flag", "env")}
    return Launched(logs.status.trainer_flags if logs.status else (), stated)


def _calibration_notes(run: Run, platform: str) -> Iterator[str]:
    stored, holding = run.calibrations(platform), run.calibration(platform)
    if stored and not holding:
        then, now = {*stored[-1].flags, *(stored[-1].precision or ())}, set(run.precision)
        differences = [
            f"{word} {', '.join(sorted(only))}"
            for word, only in (("with", then - now), ("without", now - then))
            if only
        ]
        yield f"the calibrated limits do not apply to this launch, since they were measured {' and '.join(differences)}"
    elif holding and (
        own := [name for name, limit in holding.limits.items() if run.limits(platform).get(name, limit) != limit]
    ):
        yield f"the suite's own limit for {', '.join(own)} applies, and not the calibrated one"


def _rank_findings(logs: RunLogs) -> list[Finding]:
    """Each rank that reports must have left a log, and each log must be that of its own rank."""
    run, findings = logs.run, []
    present = {*logs.ranks, *logs.unreadable}
    for rank in sorted({*run.reporters, *present}):
        if rank >= run.spec.ranks:
            kind, problem = Kind.EXTRA_RANK, f"rank {rank} left a log, but only {run.spec.ranks} ranks are expected"
        elif rank not in present:
            kind, problem = Kind.MISSING_RANK, f"rank {rank} is missing: {_why_missing(logs, rank)}"
        elif rank in logs.unreadable:
            kind, problem = Kind.UNREADABLE_LOG, logs.unreadable[rank]
        elif (writer := _writer(logs, rank)) != rank:
            kind, problem = Kind.FOREIGN_LOG, f"the lines in rank {rank}'s log are marked as those of rank {writer}"
        else:
            continue
        file = logs.ranks[rank].path if rank in logs.ranks else None
        findings.append(Finding(kind=kind, message=problem, rank=rank, file=file))
    stale = logs.status.stale if logs.status else []
    if stale and any(finding.kind is Kind.MISSING_RANK for finding in findings):
        message = f"not written by this launch, and so refused: {', '.join(stale[:4])}. Where did this run write?"
        findings.insert(0, Finding(kind=Kind.STALE_LOG, message=message))
    return findings


def _why_missing(logs: RunLogs, rank: int) -> str:
    if logs.is_file:
        return f"no line of {logs.folder} is marked as its own; --rank compares one rank alone"
    if logs.run.logs_to_stdout and logs.ranks:
        return "no line of the output is marked as its own; see `reports` in the suite"
    if logs.run.globs:
        return f"{', '.join(logs.run.globs)} gave no file for it"
    return f"there is no {logs.folder / f'workerlog.{rank}'}"


def _writer(logs: RunLogs, rank: int) -> int:
    """Return the rank that a log's rows name, as in `[rank1]: step 3 ...`, if they all name the same."""
    table = logs.ranks[rank].table
    if logs.run.spec.ranks == 1 or "rank" not in table or table["rank"].nunique() != 1:
        return rank
    return int(table["rank"].iloc[0])


def _devices(logs: RunLogs) -> list[str]:
    statements = [statement for log in logs.ranks.values() for statement in log.statements]
    return list(dict.fromkeys(line.value for line in statements if (line.kind, line.name) == ("env", "device")))


def _device_findings(logs: RunLogs, devices: Sequence[str], policy: Policy) -> Iterator[Finding]:
    if not policy.platform and len(devices) > 1:
        message = f"the logs name several devices ({', '.join(sorted(devices))}). Choose a truth with --platform"
        yield Finding(kind=Kind.MISSING_TRUTH, message=message)
    declared = logs.run.spec.device or (logs.status.device if logs.status else None)
    if declared is None:
        return
    for device in devices:
        if slug(device) != slug(declared) and not (slug(declared) == "gpu" and is_gpu(device)):
            message = f"it trained on {device}, but was meant for {declared}. Check the framework's build and the flags"
            yield Finding(kind=Kind.WRONG_DEVICE, message=message)


def _non_finite(curve: Curve, checked: Sequence[str]) -> Iterator[Finding]:
    """A gradient that overflowed and recovered is left for the comparison, which knows whether the truth's did."""
    for column in (curve.columns[metric] for metric in checked if metric in curve.columns):
        rows = ~np.isfinite(column.values)
        if column.metric == "grad_norm":
            rows &= ~recovered_rows(curve)
        if rows.any():
            message = f"{column.label} is {column.values[rows][0]} (not finite) at {name_steps(column.steps[rows])}"
            yield column.finding(Kind.NON_FINITE, message, rows)


def _silent_ranks(logs: RunLogs, policy: Policy) -> tuple[list[Finding], list[str]]:
    """The loss of a rank that does not report is compared with nothing, but NaN in it still counts."""
    findings, warnings = [], []
    for rank in sorted(logs.ranks.keys() - logs.run.reporters):
        log = logs.ranks[rank]
        rows = chosen_rows(log, chosen_segments(log, policy.segments or "stitch"), policy.window)
        if not rows.any():
            continue
        rows &= log.printed["loss"].to_numpy()
        steps, losses, lines = (log.table[key].to_numpy()[rows] for key in ("step", "loss", "line"))
        lost = ~np.isfinite(losses)
        if lost.any() and lost.all():
            warnings.append(f"Warning: rank {rank} logs only NaN as its loss, like a rank that never holds the loss")
        elif lost.any():
            column = Column("loss", steps, losses, rank, log.path, lines)
            message = f"{column.label} is {losses[lost][0]} (not finite) at {name_steps(steps[lost])}"
            findings.append(column.finding(Kind.NON_FINITE, message, lost))
    return findings, warnings


def _launch_notes(logs: RunLogs, devices: Sequence[str], platform: str) -> Iterator[str]:
    status = logs.status
    if status and status.stale and logs.ranks:
        yield f"files that this launch did not write were passed over: {len(status.stale)}, such as {status.stale[0]}"
    if status and status.unproved:
        yield (
            f"Warning: {', '.join(status.unproved[:4])} still holds all that it held before the launch, and this file "
            "system cannot prove whether the run wrote that again. Let the run's script remove its old logs first"
        )
    if (gpu := unlogged_gpu(logs)) and platform == logs.run.default_platform:
        yield f"it was given {gpu}, and answers to the truth stored for {platform}. `update` records one for the GPU"
    if logs.run.spec.device and logs.ranks and not devices:
        yield "the logs have no `env device=` line, so the declared device is not verified"


def _without_aftermath(findings: Sequence[Finding], logs: RunLogs) -> list[Finding]:
    """Drop what only restates that the run ended badly."""
    aftermath = []
    if any(finding.kind in ENDED_BADLY for finding in findings):
        aftermath += [Kind.MISSING_FACT, Kind.MISSING_RANK]
    if logs.status and logs.status.state == "failed_fast":
        aftermath += [Kind.MISSING_STEP, Kind.CUT_LINE]
    return [finding for finding in findings if finding.kind not in aftermath]
