"""`check`: train, or read existing logs, and judge every step against the ground truth."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from accuracy.base.commit import open_base
from accuracy.commands.history import prune
from accuracy.commands.next_steps import with_next_steps
from accuracy.commands.options import (
    RECORDED_OPTIONS,
    empty_result,
    launch_options,
    planned_launch,
    selection_from,
    suite_from,
    task_names,
    touching_choice,
)
from accuracy.coverage.map import read_map
from accuracy.coverage.source import changed_places, parse_places
from accuracy.coverage.tracing import Tracing, github_annotations
from accuracy.errors import AccuracyError, UsageError, printable
from accuracy.files import file_name
from accuracy.judge.logs import RunLogs
from accuracy.judge.verdict import judge
from accuracy.launch.edits import edit_notices
from accuracy.launch.folder import lasting_name
from accuracy.launch.process import Launch
from accuracy.launch.status import read_status
from accuracy.locate.failures import explain_failures
from accuracy.redaction import REDACTED
from accuracy.report.outputs import Output, deliver, outputs_from, write_outputs
from accuracy.report.terminal import print_lines
from accuracy.results.findings import Kind, first_bad_step
from accuracy.results.model import Result, RunResult
from accuracy.results.store import last_check
from accuracy.runs.baselines import Baseline, OtherCheck, StoredTruth
from accuracy.runs.execute import LaunchOptions, execute
from accuracy.runs.read import find_runs
from accuracy.runs.workspace import Workspace, as_trained, jobs_in, open_workspace
from accuracy.suite.load import may_write_truth
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.selection import Selection


def run(args: argparse.Namespace) -> int:
    result, outputs = check(args)
    print_lines(github_annotations(result))
    code = deliver(result, outputs)
    if args.keep:
        prune(args.log_root, args.keep)
    return code


def check(args: argparse.Namespace) -> tuple[Result, Sequence[Output]]:
    """Return the result and the files that it belongs in."""
    _refuse_wrong_usage(args)
    if args.failed:
        args, options = _repeat_failures(args)
    else:
        options = launch_options(args)
    suite = suite_from(args)
    places = parse_places(args.touching, args.python)
    choice = touching_choice(args, suite, places)
    selection = selection_from(args, suite, [*choice.runs, *choice.nearest])
    outputs: Sequence[Output] = outputs_from(args)

    with _open_baseline(args, suite, selection, options) as baseline:
        tracing = Tracing(suite, places, changed_places(baseline.changed_files()), _map_folder(args, suite))
        is_partial = args.failed or args.bisect or bool(places)
        result = baseline.describe(
            empty_result(args, suite, selection).updated(partial=is_partial, notices=choice.notices)
        )
        if args.logs:
            logs = find_runs(selection.runs, list(map(lasting_name, args.logs)))
            result = as_trained(result, args.logs[0], logs).updated(runs=baseline.judge(logs))
        else:
            launch = planned_launch(args, suite, selection.runs, options)
            with open_workspace(result, selection.runs, outputs, all_reports=args.reports) as workspace:
                runs = baseline.prepare(selection.runs, workspace.folder)
                runs = tracing.traced(runs, workspace.folder, options.env)
                logs, stopped_by = _train(runs, workspace, launch, baseline, args.fail_fast)
            result, outputs = workspace.result(baseline.judge(logs), stopped_by), workspace.outputs
            edits = edit_notices(run.environment for run in result.runs)
            result = result.updated(notices=[*result.notices, *edits])
        result = tracing.describe(baseline.describe(result))
        result = with_next_steps(result, logs, suite, args, baseline.acceptable)

        if args.locate and result.finished:
            if result.verdict.is_red:
                # The search takes a while, and a checker that is killed during it must leave the verdicts behind.
                write_outputs(result, [output for output in outputs if not output.is_stream])
            folder = None if args.logs else result.log_dir
            explained = explain_failures(result.runs, suite, baseline, options, folder, named=suite.named(args.tasks))
            result = result.updated(runs=explained)
    unjudged = [_unknown_run(name, result.log_dir) for name in selection.unknown]
    return result.updated(runs=[*result.runs, *unjudged]), outputs


def _unknown_run(name: str, folder: Path) -> RunResult:
    """An old folder may hold a run that the suite has lost since. It may have failed, so the folder cannot pass."""
    why = (
        "the folder's result.json lists this run, but the suite does not have it, so it cannot be judged. "
        "Give the suite that trained it with --suite, or choose the runs with --task or --all"
    )
    return RunResult.broken(name, name, folder / file_name(name), Kind.MISSING_RUN, why)


def _refuse_wrong_usage(args: argparse.Namespace) -> None:
    if args.logs and args.keep:
        raise UsageError("--keep does not work with --logs. To remove old logs, use `history --keep N`.")
    if args.base and (args.logs or args.against):
        raise UsageError("--base trains both sides itself. To judge existing logs, use --logs and --against alone.")
    if args.logs and (args.touching or args.coverage):
        raise UsageError("--touching and --coverage trace the runs as they train, and --logs trains nothing.")
    if args.base and args.coverage:
        raise UsageError("--coverage cannot record a map under --base, which trains in copies. Leave one of them out.")
    if args.accept_new_truth and not args.base:
        raise UsageError("--accept-new-truth needs --base. Without it, runs are compared with the truth anyway.")
    if args.accept_new_truth and args.fail_fast:
        raise UsageError("--accept-new-truth needs every step of each run. Leave out --fail-fast.")
    if args.seed and not args.explore:
        raise UsageError("--seed chooses the runs of --explore N. To give the trainer a seed, put it after --.")
    if args.failed and (args.explore or args.shard):
        raise UsageError("--failed repeats the runs that failed, whatever chose them. Leave out --explore and --shard.")


def _map_folder(args: argparse.Namespace, suite: Suite) -> Path | None:
    """The built-in suite's own map changes only for those who may change its truth."""
    if not args.coverage:
        return None
    may_write = may_write_truth(suite, is_named=bool(args.suite or args.groundtruth))
    folder: Path = suite.groundtruth if may_write else args.log_root
    read_map(folder)  # A damaged map is refused before the training.
    return folder


def _open_baseline(
    args: argparse.Namespace, suite: Suite, selection: Selection, options: LaunchOptions
) -> AbstractContextManager[Baseline]:
    if args.base:
        return open_base(args, suite, selection.runs, options)
    if not args.against:
        return nullcontext(StoredTruth(suite, selection.runs))
    other_check = OtherCheck(suite, selection.runs, args.against, options)
    if any(map(other_check.folder.samefile, args.logs)):
        raise UsageError("--against and --logs name the same folder, which would always pass. Name two.")
    return nullcontext(other_check)


def _train(
    runs: Sequence[Run], workspace: Workspace, launch: Launch, baseline: Baseline, fail_fast: bool
) -> tuple[list[RunLogs], int | None]:
    """Return the logs of the runs, and the signal that stopped them. Meanwhile the reports show those that ended."""
    ended: dict[str, RunLogs] = {}
    drafted: dict[str, RunResult] = {}

    def on_end(logs: RunLogs) -> None:
        ended[logs.run.name] = logs
        if len(ended) == len(runs):
            return
        # It is judged beside its reference alone, since the other runs may still be going.
        names = dict.fromkeys([logs.as_mode.run.recipe.reference, logs.run.name])
        pair = [ended[name] for name in names if name in ended]
        with suppress(AccuracyError):  # The same error comes again at the end.
            drafted[logs.run.name] = judge(pair, list(map(baseline.expected, pair)))[-1]
            workspace.write_draft(drafted)

    def has_a_bad_step(growing: RunLogs) -> bool:
        # A known defect must be seen whole, and with `last`, a later launch may replace this one.
        if growing.run.spec.known_defect or growing.run.spec.segments == "last":
            return False
        (judged,) = judge([growing], [baseline.expected(growing)])
        # The noise rules judge a curve as a whole, and its first part alone can look like a change.
        certain = [finding for finding in judged.findings if not (finding.limit and finding.limit.noise)]
        return first_bad_step(certain) is not None

    return execute(jobs_in(workspace.folder, runs), launch, on_end, has_a_bad_step if fail_fast else None)


def _repeat_failures(args: argparse.Namespace) -> tuple[argparse.Namespace, LaunchOptions]:
    """For `--failed`: select what failed in the last check, and launch and judge it as that check did.

    With another interpreter, build, flag or truth, a pass would say nothing about the failure.
    """
    last = last_check(args.logs[0] if args.logs else args.log_root)
    args = argparse.Namespace(**vars(args))
    for name, value in last.arguments.items():
        if name in RECORDED_OPTIONS and getattr(args, name) is None:
            setattr(args, name, Path(str(value)) if name in ("suite", "groundtruth") else value)
    suite = suite_from(args)
    named = task_names(args, suite)
    among = {run.name for run in suite.select(named)} if named else {run.name for run in last.runs}
    failed = [run for run in last.runs if run.verdict.is_red and run.name in among]
    if not failed:
        nothing = "nothing selected" if named else "nothing"
        raise UsageError(f"{nothing} failed in {last.log_dir}, so --failed has nothing to run.")
    # A run that matches the truth and disagrees with its reference would pass without that reference.
    references = [run.reference for run in failed if any(found.against == run.reference for found in run.findings)]
    args.all_tasks, args.tasks = False, [*references, *(run.name for run in failed)]
    options = launch_options(args)
    if args.logs:
        return args, options
    return args, _as_last_launched(options, suite.run(failed[0].name), last)


def _as_last_launched(options: LaunchOptions, run: Run, last: Result) -> LaunchOptions:
    """The interpreter, the GPUs and the flags that the user gives now replace the recorded ones."""
    statuses = (read_status([last.log_dir / earlier.log_dir.name]) for earlier in last.runs)
    status = next((status for status in statuses if status and status.run), None)
    if status is None:
        return options
    if not options.trainer_flags and any(REDACTED in flag for flag in status.trainer_flags):
        raise UsageError(
            "the last check had a secret among its flags, which was not stored. Give the flags again: "
            f"-- {shlex.join(status.trainer_flags)}"
        )
    recorded = options.as_recorded(run, status)
    env = {name: value for name, value in recorded.env.items() if value is not None}
    if env:
        variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in env.items())
        print(printable(f"As in {last.log_dir}, the runs get {variables}"), file=sys.stderr)
    python, flags = options.python or recorded.python, options.trainer_flags or recorded.trainer_flags
    return replace(recorded, python=python, trainer_flags=flags, env=env)
