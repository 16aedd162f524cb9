"""`update`: record each recipe's reference run as the new truth, if every selected run agrees."""

import argparse
import datetime
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace

import numpy as np

from accuracy.commands.options import empty_result, launch_options, planned_launch, selection_from, suite_from
from accuracy.errors import RefusedError, UsageError
from accuracy.files import locked, write_all
from accuracy.judge.curve import NO_STEPS, Column
from accuracy.judge.expected import NOTHING, Expected, shown_resolution
from accuracy.judge.logs import RunLogs
from accuracy.judge.verdict import judge
from accuracy.launch.folder import lasting_name
from accuracy.locate.reruns import (
    note_lacking_fingerprints,
    refuse_unseeded,
    store_fingerprints,
    train_references_again,
)
from accuracy.report.outputs import Output, outputs_from, write_outputs
from accuracy.report.revision import describe_revision
from accuracy.report.terminal import print_lines, print_result
from accuracy.report.text import wrap
from accuracy.results.model import Result, RunResult
from accuracy.runs.baselines import StoredTruth
from accuracy.runs.execute import execute
from accuracy.runs.read import find_runs
from accuracy.runs.repeats import further_launches, refuse_unusable, repeat_folder, repeat_jobs
from accuracy.runs.workspace import as_trained, jobs_in, open_workspace
from accuracy.suite.load import OWN_SUITE, is_in_installed_package, may_write_truth
from accuracy.suite.model import Suite
from accuracy.suite.selection import Selection
from accuracy.truth.schema import (
    SCHEMA,
    UNRECORDED_ENVIRONMENT,
    Printed,
    StepTable,
    Truth,
    column_of_run,
    repeat_column,
)
from accuracy.truth.store import load_truth, truth_path, truth_yaml

REFUSED = "update refused, and the truth is untouched"


def run(args: argparse.Namespace) -> int:
    suite = suite_from(args)
    selection = _select(args, suite)
    old_truth = StoredTruth(suite, selection.runs)
    result, outputs = empty_result(args, suite, selection), list[Output](outputs_from(args))
    launches = further_launches(args.repeats or 1, args.variants)
    recorded = [run for run in selection.runs if run.is_reference and run.recipe.stored_truth and run.steps]

    if args.logs:
        roots = list(map(lasting_name, args.logs))
        all_logs, repeats = find_runs(selection.runs, roots), []
        for number in range(2, len(launches) + 2):
            repeats += find_runs(recorded, [repeat_folder(root, number) for root in roots])
        result = as_trained(result, roots[0], all_logs).updated(runs=_judge(all_logs, repeats, old_truth))
    else:
        launch = planned_launch(args, suite, selection.runs, launch_options(args))
        with open_workspace(result, selection.runs, outputs) as workspace:
            jobs = jobs_in(workspace.folder, selection.runs)
            ended, stopped_by = execute([*jobs, *repeat_jobs(recorded, workspace.folder, launches)], launch)
        all_logs, repeats = ended[: len(jobs)], ended[len(jobs) :]
        result, outputs = workspace.result(_judge(all_logs, repeats, old_truth), stopped_by), list(workspace.outputs)

    write_outputs(result, outputs)  # What cannot be written shows before the truth is touched.
    print_result(result)
    if objection := _objection_to_health(result) or _objection(result, all_logs):
        raise RefusedError(f"{REFUSED}: {objection}")
    for logs in all_logs:
        for repeat, launched in zip(_repeats_of(logs, repeats), launches, strict=False):
            refuse_unusable(repeat, logs, not launched.is_plain, "The truth is untouched.")

    again = [] if args.logs or args.dry_run else [suite.run(run.name) for run in recorded]
    fingerprints, notes = train_references_again(again, suite, launch_options(args), result.log_dir)
    for logs in all_logs:
        if logs.run.name in fingerprints and not repeats:
            refuse_unseeded(logs, fingerprints[logs.run.name])

    truths, lines = _record(args, suite, all_logs, repeats)
    lines += [*store_fingerprints(truths, fingerprints, suite), *notes]
    if args.logs and not args.dry_run:
        lines += note_lacking_fingerprints(truths, suite)
    if unverified := _unverified_tasks(suite, all_logs):
        lines += wrap(f"Not verified against the new truth: {', '.join(unverified)}")
    print_lines(
        lines if args.dry_run else [*lines, "Next: commit the new truth. `accuracy check` now compares with it."]
    )
    preface = [*wrap(f"Reason: {args.reason}"), "In the pictures, the expected curve is the old truth.", *lines]
    write_outputs(result, [output for output in outputs if output.format == "html"], preface)
    return 0


def _unverified_tasks(suite: Suite, all_logs: Sequence[RunLogs]) -> list[str]:
    """Return the tasks with a run that shares one of the new truths, and was not trained."""
    recipes = {logs.run.recipe_name for logs in all_logs}
    sharing = {name for name, run in suite.runs.items() if run.recipe_name in recipes}
    untrained = sharing - {logs.run.name for logs in all_logs}
    return [task for task in suite.tasks if untrained.intersection(suite.runs_of_task(task))]


def _select(args: argparse.Namespace, suite: Suite) -> Selection:
    if is_in_installed_package(suite.groundtruth):
        raise UsageError(
            "the built-in truth is part of the installed package, which is never written to. For your own trainer, "
            "run `accuracy init` first. For the built-in suite, pass --groundtruth DIR here and to later checks."
        )
    if not may_write_truth(suite, is_named=bool(args.suite or args.groundtruth)):
        raise UsageError(
            f"there is no {OWN_SUITE} here, so this would rewrite the built-in truth in {suite.groundtruth}. For your "
            "own trainer, run `accuracy init` first. For the built-in suite, name the folder with --groundtruth DIR."
        )
    selection = selection_from(args, suite)
    runs, skipped = suite.with_references(selection.runs), suite.named(args.skip)
    if needed := [run.name for run in runs if run.name in skipped]:
        raise UsageError(f"the truth is recorded from {needed[0]}, which --skip leaves out. Skip its other runs too.")
    if not any(run.recipe.stored_truth for run in runs):
        raise UsageError("these runs are compared only with their reference, and store no truth. Name others.")
    return Selection(runs, selection.skipped)


def _repeats_of(logs: RunLogs, repeats: Sequence[RunLogs]) -> list[RunLogs]:
    """Return the further launches of the run that its truth is recorded from."""
    return [repeat for repeat in repeats if repeat.run.name == logs.run.recipe.reference]


def _judge(all_logs: Sequence[RunLogs], repeats: Sequence[RunLogs], old_truth: StoredTruth) -> list[RunResult]:
    """The verdicts are those against the reference, but the pictures show old against new."""
    spreads = [[Expected.of_run(repeat, "a repeat") for repeat in _repeats_of(logs, repeats)] for logs in all_logs]
    against_reference = judge(all_logs, [replace(NOTHING, repeats=tuple(spread)) for spread in spreads])
    pairs = zip(against_reference, old_truth.judge(all_logs), strict=True)
    return [judged if judged.findings else judged.updated(curves=pictured.curves) for judged, pictured in pairs]


def _objection_to_health(result: Result) -> str | None:
    for judged in result.runs:
        if judged.verdict.is_red and (unhealthy := [health for health in judged.health if health.always_wrong]):
            return f"{judged.name} fails the health check {unhealthy[0].check}. Fix that first."
    return None


def _objection(result: Result, all_logs: Sequence[RunLogs]) -> str | None:
    if not result.finished:
        return "it was interrupted."
    references = [logs for logs in all_logs if logs.run.is_reference]
    for reference in references:
        if reference.is_absent:
            return (
                f"the truth is recorded from the reference run, {reference.run.name}, which is not in "
                f"{result.log_dir}. Leave --logs out to train it."
            )
        if reference.has_placeholder:
            return f"the loss of {reference.run.name} is constant, like a placeholder. Log the real loss."
    are_sound = not any(logs.findings for logs in all_logs if not logs.run.spec.known_defect)
    with_reference = {reference.recipe_key for reference in references}
    for logs in all_logs:
        if are_sound and not logs.findings and logs.recipe_key not in with_reference:
            return f"{logs.run.name} trained on {logs.platform}, and its reference did not. Use one device for all."
    if failed := [judged.name for judged in result.runs if judged.verdict.is_red]:
        remedy = "Fix what the report above shows."
        if are_sound:
            remedy += " If the difference is this device's rounding, `accuracy calibrate` measures limits for it."
        return f"{', '.join(failed)} must be complete and finite, and agree with the reference run. {remedy}"
    return None


def _record(
    args: argparse.Namespace, suite: Suite, all_logs: Sequence[RunLogs], repeats: Sequence[RunLogs]
) -> tuple[list[Truth], list[str]]:
    """Write all the new truths, or none. Return them, with lines that describe them."""
    folder, outcome = suite.groundtruth, "Dry run: would write" if args.dry_run else "Wrote"
    truths, contents, lines = [], {}, []
    with nullcontext() if args.dry_run else locked(folder):
        for reference in all_logs:
            if reference.run.is_reference and reference.run.recipe.stored_truth:
                old, path = load_truth(folder, *reference.recipe_key), truth_path(folder, *reference.recipe_key)
                of_recipe = [logs for logs in all_logs if logs.recipe_key == reference.recipe_key]
                new = _next_revision(old, suite, reference, of_recipe, _repeats_of(reference, repeats), args.reason)
                if old and args.repeats != 1:
                    _refuse_losing_repeats(old, new)
                truths.append(new)
                contents[path] = truth_yaml(new)
                lines += ["", *describe_revision(old, new), "", f"{outcome} {path}"]
        if not args.dry_run:
            write_all(contents)
    return truths, lines


def _refuse_losing_repeats(old: Truth, new: Truth) -> None:
    """Without the repeats that measured its noise, a noisy recipe's healthy runs would fail from now on."""
    if (old.launch_count > 1 and new.launch_count == 1) or (old.loss_spread and not new.loss_spread):
        raise RefusedError(
            f"{REFUSED}: the truth of {old.recipe} holds {old.launch_count} runs that measure its noise, and the new "
            f"one would measure none. Record them again as before, with --repeats {old.launch_count} or --variant. "
            "To do without them, say --repeats 1."
        )


def _next_revision(
    old: Truth | None,
    suite: Suite,
    reference: RunLogs,
    of_recipe: Sequence[RunLogs],
    repeats: Sequence[RunLogs],
    reason: str,
) -> Truth:
    recipe, platform = reference.recipe_key
    origin, checked = reference.origin, _recorded_columns(reference)
    healthy = [logs for logs in of_recipe if not logs.run.spec.known_defect]
    further = {name: column for logs in healthy for name, column in _losses_by_rank(logs, checked).items()}
    for number, repeat in enumerate(repeats, 2):
        own = _recorded_columns(repeat)
        further |= {repeat_column(name, number): own[name] for name in own if name in checked}
    checked |= further
    steps = reference.run.step_array if checked else NO_STEPS
    table = StepTable(steps, {name: column.at(steps) for name, column in checked.items()})

    # Which calibration holds depends on the launch. A run that was not launched is taken to be like its reference.
    members = {name: run for name, run in suite.runs.items() if run.recipe_name == recipe}
    members = {name: replace(run, launched=reference.run.launched) for name, run in members.items()}
    members |= {logs.run.name: logs.run for logs in of_recipe}
    not_trained = members.keys() - {logs.run.name for logs in of_recipe}
    finite_ranks = {name: ranks for name, ranks in (old.finite_ranks if old else {}).items() if name in not_trained}
    finite_ranks |= {logs.run.name: logs.finite_ranks for logs in healthy if logs.finite_ranks}
    health = {name: keys for name, keys in (old.health if old else {}).items() if name in not_trained}
    health |= {name: keys for logs in healthy for name, keys in logs.stored_health.items()}
    return Truth(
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
        finite_ranks=finite_ranks,
        health=health,
        tensors=reference.tensors,
        limits={name: run.limits_in_force(platform) for name, run in members.items()},
        printed=_printed(checked),
        table=table.keeping_columns_of(not_trained, old.table) if old else table,
    )


def _losses_by_rank(logs: RunLogs, of_reference: Mapping[str, Column]) -> dict[str, Column]:
    """Return the loss of each data shard of a run, where the reference does not log it.

    With only their mean in the truth, one rank could move up and another down, and the run would pass.
    """
    if logs.judges_by_noise("loss"):
        return {}
    own = {name: column for name, column in _recorded_columns(logs).items() if name.startswith("loss_shard")}
    return {column_of_run(name, logs.run.name): own[name] for name in own if name not in of_reference}


def _recorded_columns(logs: RunLogs) -> dict[str, Column]:
    logged = Expected.of_run(logs, logs.run.name).columns
    return {name: own for name, own in logged.items() if own.metric in logs.limits or logs.judges_by_noise(own.metric)}


def _printed(checked: Mapping[str, Column]) -> dict[str, Printed]:
    """Record how finely a column was printed where its values do not show it. A count is exact."""
    printed = {}
    for name, column in checked.items():
        is_count = column.metric != "loss" and np.array_equal(column.values, np.round(column.values))
        if column.resolution and not is_count and column.resolution != shown_resolution(column.values):
            printed[name] = Printed(**asdict(column.resolution))
    return printed
