"""What only a run under the probe is judged by: its health, its tensors, and a loss whose meaning is not certain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from accuracy.judge.curve import Column, without
from accuracy.judge.expected import Expected
from accuracy.judge.health import is_accepted
from accuracy.judge.logs import RunLogs
from accuracy.judge.tensors import tensor_findings
from accuracy.launch.probed import CONFIRMED, LOSS_SOURCE, simple_factors
from accuracy.results.findings import Finding, Kind, name_steps
from accuracy.results.health import name_some
from accuracy.results.trace import Mask

# These show whether two runs trained alike, whatever they call their loss.
INDEPENDENT_OF_THE_LOOP = ("grad_norm", "clipped_grad_norm", "update_norm")
# No other forward pass moves the loss by this share and leaves the gradient within its limit.
GROSS = 1e-3
OLD_TRUTH = (
    "Warning: the truth is from an earlier release, whose probe took other values for some loops, such as one that "
    "scales or reduces its gradients late. If the trainer has not changed, record it again with `accuracy update`"
)


def health_findings(logs: RunLogs, expected: Expected) -> Iterator[Finding]:
    """What is usually a bug may be intended. So it is recorded, and it is a regression when it comes or goes."""
    if logs.recording is None:
        return
    now = [health.key for health in logs.health if not health.always_wrong]
    if logs.run.name in expected.health:
        before = [key for key in expected.health[logs.run.name] if not is_accepted(key, logs.run.spec.accept)]
        new, gone = [key for key in now if key not in before], [key for key in before if key not in now]
    elif expected.truth and logs.run.recipe.reference in expected.health:
        # This run was not trained for the truth, and may have other names for the reference's parameters.
        known = {key.partition(":")[0] for key in expected.health[logs.run.recipe.reference]}
        new, gone = [key for key in now if key.partition(":")[0] not in known], []
    else:
        return
    if new:
        message = (
            f"the run fails a health check that {expected.name} passes: {name_some(new)}. "
            "This run's warning gives the likely cause"
        )
        yield Finding(kind=Kind.UNHEALTHY, message=message, metric=new[0].partition(":")[0])
    if gone and not any(health.always_wrong for health in logs.health):
        message = f"the run now passes a health check that {expected.name} fails: {name_some(gone)}"
        yield Finding(kind=Kind.UNHEALTHY, message=message, metric=gone[0].partition(":")[0])


def changed_tensors(logs: RunLogs, expected: Expected) -> list[Finding]:
    """The tensors take their limit from the gradient norm's. With no bound on that, they are not compared."""
    metric = next((metric for metric in INDEPENDENT_OF_THE_LOOP if metric in logs.limits), None)
    if not logs.tensors or metric is None or logs.judges_by_noise(metric) or logs.judges_by_noise("loss"):
        return []
    column = logs.curves[0].columns[metric]
    usable = np.isfinite(column.values) & (column.values > 0)
    shares = logs.limits[metric].allowed(column.steps[usable], column.values[usable]) / column.values[usable]
    return list(tensor_findings(logs.tensors, expected.tensors, float(shares.max(initial=0)), expected.name))


def old_truth_notes(logs: RunLogs, expected: Expected) -> list[str]:
    is_old = expected.truth is not None and LOSS_SOURCE not in expected.truth.environment
    return [OLD_TRUTH] if is_old and LOSS_SOURCE in logs.environment else []


def no_longer_printed(column: Column, wanted: Column) -> Iterator[Finding]:
    """For a column of the trainer's own, which is due wherever the other side has it."""
    if len(steps := without(wanted.steps, column.steps)):
        message = f"the trainer no longer prints {column.metric} at {name_steps(steps)}"
        yield Finding(kind=Kind.MISSING_STEP, message=message, metric=column.metric, steps=steps)


def comparable_columns(logs: RunLogs, expected: Expected) -> tuple[list[tuple[str, Column]], list[str]]:
    """Return the run's columns with the loss as the other side counts it, or without the loss, and notes on that."""
    columns, notes = [], []
    for name, column in logs.columns:
        comparable, note = _comparable_loss(logs, column, expected) if name == "loss" else (column, None)
        columns += [(name, comparable)] if comparable else []
        notes += [note] if note else []
    return columns, notes


def _comparable_loss(logs: RunLogs, loss: Column, expected: Expected) -> tuple[Column | None, str | None]:
    """Return the loss as the other side counts it, or None if it cannot be compared, with a note that says why.

    Unless the trainer prints it, the probe's `loss` is only what `backward` was called on, and two loops that train
    alike may differ in that. The gradient decides whether they do.
    """
    sources = {logs.environment.get(LOSS_SOURCE), expected.origin and expected.origin.environment.get(LOSS_SOURCE)}
    wanted = expected.column("loss", loss.rank)
    if not logs.run.spec.probe or sources == {CONFIRMED} or wanted is None or not len(loss.steps):
        return loss, None
    agrees, gradient_ratio = _gradient_agreement(logs, loss, expected)
    theirs = wanted.at(loss.steps)
    with np.errstate(all="ignore"):
        ratios = loss.values / theirs
    is_gross = (np.abs(ratios - 1) > GROSS) & (
        np.abs(loss.values - theirs) > logs.limits["loss"].allowed(loss.steps, theirs)
    )
    near = (factor for factor in simple_factors(ratios[0]) if factor != 1 and abs(ratios[0] - factor) < 0.01 * factor)
    factor = next(near, None)
    why = "The trainer prints no loss of the whole batch, so the probe cannot know how it adds up its micro-batches"
    if factor and np.isfinite(gradient_ratio) and abs(gradient_ratio / factor - 1) > 0.1:
        scaled = replace(loss, values=loss.values / factor)
        if not (agrees & (np.abs(ratios / factor - 1) > GROSS)).any():
            return scaled, f"the loss was divided by {factor:g} to compare it with {expected.name}. {why}"
    if (agrees & is_gross).any():
        return (
            None,
            f"the loss was not compared, since it differs from {expected.name} where the gradient does not. {why}",
        )
    return loss, None


def _gradient_agreement(logs: RunLogs, loss: Column, expected: Expected) -> tuple[Mask, float]:
    """Mark the steps at which all that is independent of the loop is right. Also return its ratio in the first step."""
    marks: list[Mask] = []
    first_ratios: list[float] = []
    for name, column in logs.columns:
        wanted = expected.column(name, column.rank)
        if name in INDEPENDENT_OF_THE_LOOP and name in logs.limits and column.rank == loss.rank and wanted:
            ours, theirs = column.at(loss.steps), wanted.at(loss.steps)
            with np.errstate(all="ignore"):
                marks.append(np.abs(ours - theirs) <= logs.limits[name].allowed(loss.steps, theirs))
                first_ratios += [ours[0] / theirs[0]] if name == "grad_norm" or not first_ratios else []
    if not marks:
        return np.zeros(len(loss.steps), bool), np.nan
    return np.all(marks, axis=0), float(first_ratios[-1])
