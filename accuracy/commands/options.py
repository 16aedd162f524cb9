"""The options that several commands share, turned into what each stage needs: a suite, its runs, and a launch."""

import argparse
import datetime
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.coverage.choice import Choice, choose_runs
from accuracy.coverage.source import Place
from accuracy.errors import UsageError
from accuracy.launch.folder import machine_name
from accuracy.launch.process import Launch
from accuracy.redaction import redact_arguments
from accuracy.results.model import Result
from accuracy.results.store import planned_runs
from accuracy.runs.execute import LaunchOptions, TooFewGpusError, plan_launch
from accuracy.suite.load import load_suite
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.selection import Selection, explored_runs, shard_of, without_skipped

# The options that decide how runs are judged and launched. A result records them, so that `--failed` can repeat them.
RECORDED_OPTIONS = ("suite", "groundtruth", "platform", "segments", "encoding", "timeout", "stall_timeout", "jobs")


def suite_from(args: argparse.Namespace) -> Suite:
    suite = load_suite(args.suite)
    groundtruth = args.groundtruth or suite.groundtruth
    return replace(
        suite, groundtruth=groundtruth, platform=args.platform, segments=args.segments, encoding=args.encoding
    )


def task_names(args: argparse.Namespace, suite: Suite) -> list[str]:
    """Return what --task and --all name, which may be nothing."""
    if args.all_tasks and not suite.all_tasks and not args.tasks:
        raise UsageError(f"every task in {suite.path} is opt-in, so --all would run nothing. Name one with --task.")
    return [*(suite.all_tasks if args.all_tasks else []), *args.tasks]


def selection_from(args: argparse.Namespace, suite: Suite, touching: Sequence[Run] = ()) -> Selection:
    """With `--logs` and no task named, take what that check planned, whether or not it is there.

    The runs that `--touching` chose, if there are any, take the place of the tasks.
    """
    _refuse_wrong_logs(args)
    names, unknown = task_names(args, suite), []
    if not names:
        planned = [name for folder in args.logs for name in planned_runs(folder)]
        unknown = [name for name in dict.fromkeys(planned) if not suite.has_run(name)]
        names = [name for name in planned if name not in unknown] or planned or suite.default_tasks
    runs = suite.with_partners(touching) or suite.select(names)
    if args.explore:
        runs = suite.with_partners([*runs, *explored_runs(suite, names, args.explore, seed_of(args))])
    selection = replace(without_skipped(suite, runs, args.skip), unknown=unknown)
    if args.shard:
        return replace(selection, runs=shard_of(suite, selection.runs, *args.shard))
    return selection


def touching_choice(args: argparse.Namespace, suite: Suite, places: Sequence[Place]) -> Choice:
    """With no task named, `--touching` chooses among all runs and not only the default ones."""
    if not places:
        return Choice([], [], [])
    named = suite.named(task_names(args, suite) or [*suite.all_tasks, *suite.default_tasks])
    skipped = suite.named(args.skip)
    return choose_runs(suite, places, [run for name, run in named.items() if name not in skipped], args.all_tasks)


def seed_of(args: argparse.Namespace) -> str:
    """The date gives other runs every night, and the same ones to a retry and to each machine of the night."""
    return str(args.seed or datetime.date.today().strftime("%Y%m%d"))


def launch_options(args: argparse.Namespace) -> LaunchOptions:
    return LaunchOptions(args.python, args.trainer_flags, args.gpus, args.jobs, args.timeout, args.stall_timeout)


def planned_launch(args: argparse.Namespace, suite: Suite, runs: Sequence[Run], options: LaunchOptions) -> Launch:
    """If some runs need more GPUs than there are, offer the user's own command with those runs skipped."""
    try:
        return plan_launch(suite, runs, options)
    except TooFewGpusError as error:
        if len(error.too_wide) == len(runs):
            raise
        whole_tasks = [task for task in suite.tasks if set(suite.runs_of_task(task)) <= set(error.too_wide)]
        covered = suite.named(whole_tasks)
        names = [*whole_tasks, *(name for name in error.too_wide if name not in covered)]
        skips = [word for name in names for word in ("--skip", name)]
        flags = ["--", *redact_arguments(args.trainer_flags)] if args.trainer_flags else []
        command = shlex.join(["python", "-m", "accuracy", *args.words, *skips, *flags])
        raise UsageError(f"{error.problem} Name more, or leave out what does not fit:\n{command}") from error


def empty_result(args: argparse.Namespace, suite: Suite, selection: Selection) -> Result:
    """Return what is known of a command's result before it has judged anything."""
    not_run, partly_run = suite.left_out(run.name for run in selection.runs)
    given = {name: value for name in RECORDED_OPTIONS if (value := getattr(args, name)) is not None}
    return Result(
        command=args.command,
        started=datetime.datetime.now().astimezone(),
        log_dir=args.log_root,
        partial=args.command in ("calibrate", "faults"),
        machine=machine_name(args.log_root),
        arguments={name: str(value.absolute()) if isinstance(value, Path) else value for name, value in given.items()},
        trainer_flags=tuple(redact_arguments(args.trainer_flags)),
        seed=seed_of(args) if args.explore else None,
        shard=args.shard,
        tasks_not_run=not_run,
        tasks_partly_run=partly_run,
        skipped=tuple(selection.skipped),
    )


def _refuse_wrong_logs(args: argparse.Namespace) -> None:
    if args.logs and args.trainer_flags:
        raise UsageError("--logs launches nothing, so the flags after -- would have no effect. Leave one of them out.")
    for folder in args.logs:
        if not folder.is_dir():
            raise UsageError(f"--logs {folder} is not a folder. Give one that holds <run>/workerlog.N.")
    if len({folder.resolve() for folder in args.logs}) < len(args.logs):
        raise UsageError("--logs names one folder twice. Give each node's folder once.")
