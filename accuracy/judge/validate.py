"""Everything that can be said about a run before it is compared with anything."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from accuracy.judge.curve import Column, Curve, chosen_rows, chosen_segments, read_curve
from accuracy.judge.diagnosis import METRICS
from accuracy.judge.ending import ending_findings, ending_notes
from accuracy.judge.facts import fact_notes, proof_findings
from accuracy.judge.health import check_health, describe_health
from accuracy.judge.logs import RunLogs
from accuracy.judge.overflow import LOSS_SCALE, recovered_rows
from accuracy.judge.ranks import agreement_findings, weight_findings
from accuracy.launch.machine import is_gpu
from accuracy.launch.trainer import NO_GPU
from accuracy.results.findings import ENDED_BADLY, Finding, Kind
from accuracy.suite.limit import Launched
from accuracy.suite.run import Run, slug

# These are read from every log that has them, checked or not.
ALWAYS_READ = (*METRICS, LOSS_SCALE)
# A loss has collapsed if it ends in at least so many zeros, and was above this share of its first value just before.
COLLAPSED_STEPS, COLLAPSED_FROM = 3, 0.1


def validate(logs: RunLogs) -> RunLogs:
    """Return the logs with their platform, the curves that can be trusted, and whatever is wrong with them."""
    run = replace(_as_long_as_it_trained(logs), launched=_launched(logs))
    logs = replace(logs, run=run)
    devices = _devices(logs)
    platform = run.platform or next(iter(devices), _unlogged_gpu(logs) or run.default_platform)
    wanted = list(dict.fromkeys([*run.column_limits(platform), *run.replicas]))
    checked = [metric for metric in wanted if metric not in logs.unseen]
    in_each_row = [metric for metric in checked if not logs.may_skip_steps(metric)]
    findings = [*logs.search_findings, *ending_findings(logs), *_rank_findings(logs), *_device_findings(logs, devices)]
    has_crashed = any(finding.kind is Kind.CRASH for finding in findings)

    curves = []
    declared = run.step_array if logs.has_suite else None
    for rank in sorted(logs.ranks.keys() & run.reporters):
        log = logs.ranks[rank]
        curve, row_findings = read_curve(
            rank, log, declared, in_each_row, [*checked, *ALWAYS_READ], run.spec.segments, logs.window
        )
        findings += row_findings
        if curve:
            curves.append(curve)
            findings += [*_non_finite(curve, checked), *_collapsed_loss(curve), *proof_findings(run, curve)]
    if logs.has_suite:
        findings += agreement_findings(run, curves)
    findings += weight_findings(run, curves)

    notes = [*([] if has_crashed else ending_notes(logs)), *_launch_notes(logs, devices)]
    unreported = tuple(_unreported_losses(logs))
    for column in unreported:
        lost = ~np.isfinite(column.values)
        if lost.all():
            # A pipeline's first stage may log this every night. The comparison knows whether it did before.
            notes.append(
                f"Warning: rank {column.rank} logs only NaN as its loss, like a rank that never holds the loss"
            )
        elif lost.any():
            findings.append(column.not_finite(lost))
    health = check_health(logs.recording, run.spec.accept) if logs.recording else []
    unhealthy, warnings = describe_health(health)
    findings += [*unhealthy, *_not_printed(logs, curves, [metric for metric in checked if metric not in in_each_row])]
    notes += [*warnings, *_calibration_notes(run, platform)]
    if unseen := [metric for metric in wanted if metric in logs.unseen]:
        notes.append(f"the probe cannot see {', '.join(unseen)} in this trainer, so it was judged by the other columns")
    if run.spec.cpu_stand_ins and platform == "cpu":
        notes.append("the run trained with our stand-ins for the collectives and kernels that Paddle has only for GPUs")
    for curve in curves:
        notes += fact_notes(curve)
        name = curve.log.path if logs.is_file else curve.log.path.name
        notes += [f"{name}: {note}" for note in (*curve.log.choices, *curve.log.warnings)]
    findings = _without_aftermath(findings, logs)
    return replace(
        logs,
        platform=platform,
        curves=tuple(curves),
        unreported_losses=unreported,
        findings=tuple(findings),
        notes=tuple(dict.fromkeys(notes)),
        health=tuple(health),
    )


def _as_long_as_it_trained(logs: RunLogs) -> Run:
    """A run that goes on past its `last_step` is judged on all the steps of its recipe."""
    run, last = logs.run, logs.run.spec.last_step
    if last is None or not any((log.rows["step"] > last).any() for log in logs.ranks.values() if len(log.rows)):
        return run
    return replace(run, spec=run.spec.model_copy(update={"last_step": None}))


def _not_printed(logs: RunLogs, curves: Sequence[Curve], metrics: Sequence[str]) -> Iterator[Finding]:
    """`metrics` are checked columns that the probe does not have, so the trainer must print them."""
    for metric in metrics:
        if curves and metric not in curves[0].columns and not (logs.status and logs.status.state == "running"):
            message = f"{metric} is checked, but the probe has no such column, and the trainer does not print it"
            yield Finding(kind=Kind.MISSING_METRIC, message=message, metric=metric)


def _unlogged_gpu(logs: RunLogs) -> str | None:
    """Return the GPU that a run was given, unless the suite names its model. An unknown model is just `gpu`."""
    if logs.status is None or slug(logs.run.spec.device or "gpu") != "gpu":
        return None
    model = logs.status.trainer.get("gpu", NO_GPU)
    if model != NO_GPU:
        return model
    return "gpu" if is_gpu(logs.status.device) else None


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
    return [*_stale_findings(logs, any(finding.kind is Kind.MISSING_RANK for finding in findings)), *findings]


def _stale_findings(logs: RunLogs, lacks_a_rank: bool) -> Iterator[Finding]:
    """Only numbers that this launch computed can pass."""
    status = logs.status
    if status is None:
        return
    if status.copied_from:
        message = (
            f"the run read {status.copied_from[0]}, which was there before it started, and logged exactly the losses "
            "in it. It may have resumed from a finished run or copied an old log, and trained nothing. "
            "Let the run's script remove its old output first"
        )
    elif status.unproved and (lacks_a_rank or not set(status.unproved) <= set(status.stale)):
        message = (
            f"{', '.join(status.unproved[:4])} holds just what it held before the launch, and this file system cannot "
            "show whether the run wrote that again. Let the run's script remove its old logs first"
        )
    elif status.stale and lacks_a_rank:
        message = (
            f"this launch did not write {', '.join(status.stale[:4])}, and an old log does not count. "
            "See whether `logs` in the suite names the files that the run writes"
        )
    else:
        return
    yield Finding(kind=Kind.STALE_LOG, message=message)


def _why_missing(logs: RunLogs, rank: int) -> str:
    if logs.is_file:
        return f"no line of {logs.folder} names that rank. To compare a single rank, give --rank"
    if logs.run.logs_to_stdout and logs.ranks:
        return "no line of the output names that rank. If it logs nothing, list the others under `reports`"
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


def _device_findings(logs: RunLogs, devices: Sequence[str]) -> Iterator[Finding]:
    if not logs.run.platform and len(devices) > 1:
        message = f"the logs name several devices ({', '.join(sorted(devices))}). Choose a truth with --platform"
        yield Finding(kind=Kind.MISSING_TRUTH, message=message)
    declared = logs.run.spec.device or (logs.status.device if logs.status else None)
    if declared is None:
        return
    for device in devices:
        if slug(device) != slug(declared) and not (slug(declared) == "gpu" and is_gpu(device)):
            message = (
                f"the run trained on {device}, but was meant for {declared}. Check the framework's build and the flags"
            )
            yield Finding(kind=Kind.WRONG_DEVICE, message=message)


def _non_finite(curve: Curve, checked: Sequence[str]) -> Iterator[Finding]:
    """A gradient that overflowed and recovered is left for the comparison, which knows whether the truth's did."""
    for column in (curve.columns[metric] for metric in checked if metric in curve.columns):
        rows = ~np.isfinite(column.values)
        if column.metric == "grad_norm":
            rows &= ~recovered_rows(curve)
        if rows.any():
            yield column.not_finite(rows)


def _collapsed_loss(curve: Curve) -> Iterator[Finding]:
    """Hugging Face's Trainer logs a loss that is NaN as 0. A loss that really reaches 0 gets small first."""
    column = curve.columns.get("loss")
    if column is None:
        return
    nonzero = np.flatnonzero(column.values)
    if not len(nonzero) or len(column.values) - nonzero[-1] <= COLLAPSED_STEPS:
        return
    if abs(column.values[nonzero[-1]]) > COLLAPSED_FROM * abs(column.values[nonzero[0]]):
        rows = np.arange(len(column.values)) > nonzero[-1]
        message = (
            f"{column.label} falls from {column.values[nonzero[-1]]:g} to exactly 0 at step {column.steps[rows][0]} "
            "and stays there. Some trainers log NaN in that way, so the run has probably diverged"
        )
        yield column.finding(Kind.NOT_COMPARED, message, rows)


def _unreported_losses(logs: RunLogs) -> Iterator[Column]:
    for rank in sorted(logs.ranks.keys() - logs.run.reporters):
        log = logs.ranks[rank]
        rows = chosen_rows(log, chosen_segments(log, logs.run.spec.segments or "stitch"), logs.window)
        if rows.any() and (rows := rows & log.printed["loss"].to_numpy()).any():
            steps, losses, lines = (log.table[key].to_numpy()[rows] for key in ("step", "loss", "line"))
            yield Column("loss", steps, losses, rank, log.path, lines)


def _launch_notes(logs: RunLogs, devices: Sequence[str]) -> Iterator[str]:
    status = logs.status
    if status and status.stale and logs.ranks:
        yield f"files that this launch did not write were ignored: {len(status.stale)}, such as {status.stale[0]}"
    if logs.run.spec.device and logs.ranks and not devices:
        yield "the logs have no `env device=` line, so the declared device is not verified"


def _without_aftermath(findings: Sequence[Finding], logs: RunLogs) -> list[Finding]:
    """Drop what only restates that the run ended badly."""
    aftermath = []
    if any(finding.kind in ENDED_BADLY for finding in findings):
        aftermath += [Kind.MISSING_FACT, Kind.MISSING_RANK]
    if logs.was_stopped_early:
        aftermath += [Kind.MISSING_STEP, Kind.CUT_LINE]
    return [finding for finding in findings if finding.kind not in aftermath]
