"""`update`: record each recipe's reference run as the new ground truth, if every selected run agrees."""

import argparse
import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from accuracy.errors import RefusedError, UsageError
from accuracy.files import locked, write_atomically
from accuracy.judge.curve import NO_STEPS, Column
from accuracy.judge.expected import NOTHING, Expected, shown_resolution
from accuracy.judge.validate import ValidatedRun, validate
from accuracy.judge.verdict import family_key, judge
from accuracy.launch.folder import lasting_name
from accuracy.report.outputs import write_outputs
from accuracy.report.terminal import print_lines, print_result
from accuracy.report.text import columns, wrap
from accuracy.results.model import Result, RunResult
from accuracy.runs.execute import execute, plan_launch
from accuracy.runs.expectations import StoredTruth
from accuracy.runs.fingerprinting import store_fingerprints
from accuracy.runs.invocation import as_launched, new_invocation, open_workspace
from accuracy.runs.read import find_runs
from accuracy.runs.repeats import further_launches, refuse_unusable, repeat_folder, repeat_jobs
from accuracy.runs.select import Request, Selection, requested_suite, select_runs
from accuracy.suite.limit import Limit
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Suite
from accuracy.truth.changes import Origin, loosened_limits, movements
from accuracy.truth.schema import SCHEMA, UNRECORDED_ENVIRONMENT, Printed, StepTable, Truth, by_repeat, repeat_column
from accuracy.truth.store import load_truth, truth_path, truth_yaml

SHOWN_STEPS = 20


@dataclass(frozen=True)
class Revision:
    path: Path
    old: Truth | None
    new: Truth


def run(args: argparse.Namespace) -> int:
    request = Request.of(args)
    suite = requested_suite(request)
    selection = _select(suite, request)
    old_truth = StoredTruth(suite, selection.runs, request)
    invocation = new_invocation("update", suite, selection, request)

    launches = further_launches(args.repeats, args.variants)
    recorded = [run for run in selection.runs if run.is_reference and run.recipe.stored_truth and run.steps]

    stopped_by, outputs = None, request.outputs
    if request.logs:
        found = find_runs(selection.runs, list(map(lasting_name, request.logs)))
        invocation, seconds = as_launched(invocation, found)
        numbers = range(2, len(launches) + 2)
        folders = [[repeat_folder(lasting_name(folder), number) for folder in request.logs] for number in numbers]
        further = [logs for of_nodes in folders for logs in find_runs(recorded, of_nodes)]
    else:
        launch = plan_launch(suite, selection.runs, request)
        with open_workspace(invocation, selection.runs, request) as space:
            jobs, further_jobs = space.jobs, repeat_jobs(recorded, space.folder, launches)
            with execute([*jobs, *further_jobs], launch) as execution:
                ended = {news.job: news.logs for news in execution.news}
        found, further = [ended[job] for job in jobs], [ended[job] for job in further_jobs]
        stopped_by = execution.stopped_by
        invocation, seconds, outputs = space.invocation, space.seconds, space.outputs

    runs = [validate(logs, request.policy) for logs in found]
    repeats = [validate(logs, request.policy) for logs in further]
    result = invocation.result(runs=_judged(runs, repeats, old_truth), seconds=seconds, finished=not stopped_by)
    write_outputs(result, outputs)  # What cannot be written shows before the truth is touched.
    print_result(result)
    if objection := _objection(result, runs):
        raise RefusedError(f"update refused, and the ground truth is untouched: {objection}")
    for reference in runs:
        for repeat, launched in zip(_repeats_of(reference, repeats), launches, strict=False):
            refuse_unusable(repeat, reference, not launched.is_plain, "The ground truth is untouched.")

    lines, outcome = [], "Dry run: would write" if args.dry_run else "Wrote"
    revisions = _record(suite, runs, repeats, old_truth.folder, args.reason, args.dry_run)
    for revision in revisions:
        lines += ["", *_describe(revision.old, revision.new), "", f"{outcome} {revision.path}"]
    if not args.dry_run:
        truths = [revision.new for revision in revisions]
        lines += store_fingerprints(truths, suite, request, invocation.log_dir)
    if unverified := [name for name in suite.tasks if name in (*result.tasks_not_run, *result.tasks_partly_run)]:
        lines += wrap(f"Not verified against the new truth: {', '.join(unverified)}")
    print_lines(lines)
    preface = [*wrap(f"Reason: {args.reason}"), "In the pictures, the expected curve is the old truth.", *lines]
    write_outputs(result, [output for output in outputs if output.format == "html"], preface)
    return 0


def _select(suite: Suite, request: Request) -> Selection:
    if is_in_installed_package(request.groundtruth or suite.groundtruth):
        raise UsageError(
            "the built-in truth is part of the installed package, which is never written to. "
            "Pass --groundtruth DIR here and to later checks."
        )
    selection = select_runs(suite, request)
    runs = suite.with_references(selection.runs)
    if needed := [run.name for run in runs if run.name in suite.named(request.skip)]:
        raise UsageError(f"the truth is recorded from {needed[0]}, which --skip leaves out. Skip its other runs too.")
    if not any(run.recipe.stored_truth for run in runs):
        raise UsageError("these runs answer to their reference alone, so there is no truth to record. Name others.")
    return Selection(runs, selection.skipped)


def _repeats_of(run: ValidatedRun, repeats: Sequence[ValidatedRun]) -> list[ValidatedRun]:
    """Return the further launches of the run that its truth is recorded from."""
    return [repeat for repeat in repeats if repeat.run.name == run.run.recipe.reference]


def _judged(runs: Sequence[ValidatedRun], repeats: Sequence[ValidatedRun], old_truth: StoredTruth) -> list[RunResult]:
    """The verdicts are those against the reference, but the pictures show old against new."""
    spreads = [[Expected.of_run(repeat, "a repeat") for repeat in _repeats_of(run, repeats)] for run in runs]
    no_truths = [replace(NOTHING, repeats=tuple(spread)) for spread in spreads]
    pairs = zip(judge(runs, no_truths), judge(runs, list(map(old_truth.of, runs))), strict=True)
    return [RunResult.of(judged, curves=(judged if judged.findings else pictured).curves) for judged, pictured in pairs]


def _objection(result: Result, runs: Sequence[ValidatedRun]) -> str | None:
    if not result.finished:
        return "it was interrupted."
    references = [run for run in runs if run.run.is_reference]
    for reference in references:
        if reference.logs.is_absent:
            return (
                f"the truth is recorded from the reference run, {reference.run.name}, which is not in "
                f"{result.log_dir}. Leave --logs out to train it."
            )
        if reference.has_placeholder:
            return f"the loss of {reference.run.name} is constant, like a placeholder. Log the real loss."
    for run in [] if any(run.findings for run in runs) else runs:
        if family_key(run) not in map(family_key, references):
            return f"{run.run.name} trained on {run.platform}, and its reference did not. Use one device for all."
    if failed := [judged.name for judged in result.runs if judged.verdict.is_red]:
        remedy = "Mend that first."
        if not any(run.findings for run in runs):
            remedy += " If the difference is this device's rounding, `accuracy calibrate` measures limits for it."
        return f"{', '.join(failed)} must be complete and finite, and agree with the reference run. {remedy}"
    return None


def _record(
    suite: Suite,
    runs: Sequence[ValidatedRun],
    repeats: Sequence[ValidatedRun],
    folder: Path,
    reason: str,
    dry_run: bool,
) -> list[Revision]:
    references = [run for run in runs if run.run.is_reference and run.run.recipe.stored_truth]
    with nullcontext() if dry_run else locked(folder):
        revisions = [
            _next_revision(suite, runs, [reference, *_repeats_of(reference, repeats)], folder, reason)
            for reference in references
        ]
        # All are made before any is saved, since one may be refused for its size.
        contents = {revision.path: truth_yaml(revision.new) for revision in revisions}
        for path in [] if dry_run else contents:
            write_atomically(path, contents[path])
    return revisions


def _next_revision(
    suite: Suite, runs: Sequence[ValidatedRun], launches: Sequence[ValidatedRun], folder: Path, reason: str
) -> Revision:
    """`launches` has the reference run, and then its repeats."""
    reference = launches[0]
    recipe, platform = family_key(reference)
    old, origin = load_truth(folder, recipe, platform), reference.origin
    checked = _recorded_columns(reference)
    for number, repeat in enumerate(launches[1:], 2):
        own = _recorded_columns(repeat)
        checked |= {repeat_column(name, number): own[name] for name in own if name in checked}
    # Which calibration holds depends on the launch. A run that was not launched is taken to be like its reference.
    members = {name: replace(run, launched=reference.run.launched) for name, run in suite.runs.items()}
    members |= {run.run.name: run.run for run in runs}
    steps = reference.run.step_array if checked else NO_STEPS
    new = Truth(
        schema=SCHEMA,
        recipe=recipe,
        platform=platform,
        revision=old.revision + 1 if old else 1,
        reason=reason,
        date=datetime.date.today(),
        commit=reference.commit,
        reference=reference.run.name,
        environment={name: value for name, value in origin.environment.items() if name not in UNRECORDED_ENVIRONMENT},
        flags=dict(origin.flags),
        facts=dict(origin.facts),
        limits={name: run.limits_in_force(platform) for name, run in members.items() if run.recipe_name == recipe},
        printed=_printed(checked),
        table=StepTable(steps, {name: column.at(steps) for name, column in checked.items()}),
    )
    return Revision(truth_path(folder, recipe, platform), old, new)


def _recorded_columns(run: ValidatedRun) -> dict[str, Column]:
    logged = Expected.of_run(run, run.run.name).columns
    return {name: own for name, own in logged.items() if own.metric in run.limits or run.judges_by_noise(own.metric)}


def _printed(checked: Mapping[str, Column]) -> dict[str, Printed]:
    """Record how finely a column was printed where its values do not show it. A count is exact."""
    printed = {}
    for name, column in checked.items():
        is_count = column.metric != "loss" and np.array_equal(column.values, np.round(column.values))
        if column.resolution and not is_count and column.resolution != shown_resolution(column.values):
            printed[name] = Printed(**asdict(column.resolution))
    return printed


def _describe(old: Truth | None, new: Truth) -> Iterator[str]:
    revision = f"revision {old.revision} -> {new.revision}" if old else "first revision"
    yield from [f"{new.recipe} on {new.platform}: {revision}", ""]
    table = _loss_table(old, new) if len(new.table.steps) else [f"{len(new.facts)} facts, no curve"]
    yield from (f"  {line}" for line in table)
    if sentence := _repeats_sentence(old, new):
        yield from ["", *(f"  {line}" for line in wrap(sentence))]
    if old:
        yield ""
        yield from (f"  {line}" for sentence in _differences(old, new) for line in wrap(sentence))


def _repeats_sentence(old: Truth | None, new: Truth) -> str | None:
    losses = np.array([columns["loss"] for columns in by_repeat(new.table.columns) if "loss" in columns])
    if len(losses) < 2:
        had_repeats = old is not None and len(by_repeat(old.table.columns)) > 1
        return "Warning: the old truth had repeats, and this one has none. Give --repeats N." if had_repeats else None
    if spread := np.ptp(losses, axis=0).max():
        return (
            f"It holds {len(losses)} runs, whose losses lie up to {spread:.2g} apart. Limits that say `noise` use them."
        )
    return f"Warning: the {len(losses)} runs are identical, so they measure no noise. Add harmless ones with --variant."


def _loss_table(old: Truth | None, new: Truth) -> list[str]:
    def row(step: int) -> tuple[str, ...]:
        before, after = old.table.value("loss", step) if old else None, new.table.value("loss", step)
        change = "" if before is None or after is None else f"{after - before:+.1e}"
        return str(step), *("-" if value is None else f"{value:.9f}" for value in (before, after)), change

    steps, half = np.union1d(new.table.steps, old.table.steps if old else NO_STEPS).tolist(), SHOWN_STEPS // 2
    if len(steps) > SHOWN_STEPS:
        rows = [*map(row, steps[:half]), ("...", "", "", ""), *map(row, steps[-half:])]
    else:
        rows = list(map(row, steps))
    return columns([("step", "old loss", "new loss", "change"), *rows])


def _differences(old: Truth, new: Truth) -> Iterator[str]:
    limits = new.limits.get(str(new.reference), {})
    moved = [move for move in movements(old, new) if move.metric in limits and move.new != move.old]
    for move in moved:
        yield (
            f"Largest absolute change of {move.metric}: {abs(move.new - move.old):.3g} at step {move.step} "
            f"({move.old:.10g} -> {move.new:.10g})"
        )
    if not moved and old.facts == new.facts:
        yield "No recorded value changed."
    if changes := Origin.of(old).changes_to(Origin.of(new)):
        yield f"Changed: {'; '.join(map(str, changes))}"
    for name, in_force in new.limits.items():
        for change in loosened_limits(old, name, in_force):
            yield f"Warning: the suite's limit for {name} was loosened since revision {old.revision}: {change}"
    first = int(new.table.steps[0]) if len(new.table.steps) else 0
    before, after = old.table.value("loss", first), new.table.value("loss", first)
    limit = limits.get("loss", Limit())
    if (
        first <= 1
        and not limit.noise
        and before is not None
        and after is not None
        and abs(after - before) > limit.allowed(first, before)
    ):
        yield (
            f"Warning: step {first} moved by {abs(after - before):.3g}. Its loss comes before any update, so the "
            "data, the initial weights or the forward pass changed, not the optimizer. Does your reason cover that?"
        )
