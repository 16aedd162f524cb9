"""`merge`: one result from the parts of a night that ran on different machines."""

import argparse
import datetime
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from accuracy.commands.options import selection_from, suite_from
from accuracy.errors import AccuracyError, UsageError
from accuracy.launch.folder import lasting_name
from accuracy.report.outputs import deliver, outputs_from
from accuracy.results.findings import Finding, Kind, Verdict
from accuracy.results.model import Result, RunResult
from accuracy.results.store import NIGHT_HOURS, RESULT_FILE, read_result, tonights_checks

SEVERITY = [Verdict.PASS, Verdict.KNOWN_DEFECT, Verdict.BROKEN, Verdict.REGRESSION]
# Machines may differ in their processors and their other packages, but one night tests one version of these.
FRAMEWORKS = ("paddlepaddle", "paddlenlp", "paddleformers", "torch", "transformers", "deepspeed")


def run(args: argparse.Namespace) -> int:
    suite = suite_from(args)
    expected = selection_from(args, suite)
    folder = args.folders[0]
    parts, problems = _read_parts(list(map(lasting_name, args.folders)))
    problems += [*_of_other_nights(parts), *_missing_shards(parts), *_mixed_set_ups(parts)]

    # A run that several machines ran, as a reference may be, counts with its worst result.
    by_severity = sorted((run for part in parts for run in part.runs), key=lambda run: SEVERITY.index(run.verdict))
    runs = list({(run.name, run.platform): run for run in by_severity}.values())
    present = {run.name for run in runs}
    absent = "none of the folders has this run. Add its folder, or name the tasks with --task"
    for wanted in expected.runs:
        if wanted.name not in present:
            runs.append(RunResult.broken(wanted.name, wanted.task, folder, Kind.MISSING_RUN, absent))
    order = {name: position for position, name in enumerate(suite.runs)}
    runs.sort(key=lambda run: order.get(run.name, len(order)))
    if problems:
        runs.append(RunResult(name="merge", task="merge", log_dir=folder, findings=tuple(problems)))

    not_run, partly_run = suite.left_out(present)
    skipped = dict.fromkeys([*expected.skipped, *(name for part in parts for name in part.skipped)])
    merged = Result(
        command="merge",
        started=min((part.started for part in parts if part.started), default=None),
        log_dir=folder,
        partial=any(part.partial for part in parts),
        seed=next((part.seed for part in parts if part.seed), None),
        tasks_not_run=not_run,
        tasks_partly_run=partly_run,
        skipped=tuple(name for name in skipped if name not in present),
        seconds=sum(part.seconds for part in parts),
        runs=tuple(runs),
    )
    return deliver(merged, outputs_from(args))


def _read_parts(folders: Sequence[Path]) -> tuple[list[Result], list[Finding]]:
    """A folder that a failed machine never uploaded is a broken result, so that the reports are still written."""
    found, problems = [], []
    for folder in folders:
        try:
            found += [read_result(folder)] if (folder / RESULT_FILE).exists() else tonights_checks(folder)
        except AccuracyError as error:
            lack = f"{folder} has no {RESULT_FILE} of a check against the truth"
            message = lack if isinstance(error, UsageError) else str(error)
            problems.append(Finding(kind=Kind.UNREADABLE_LOG, message=message, file=folder))
    for part in found:
        if not part.answers_to_truth:
            option = "--base" if part.base else "--against"
            command = f"check {option}" if part.command == "check" else part.command
            message = f"{part.log_dir} is the result of `{command}`, and not of a plain `check`. Leave it out"
            problems.append(Finding(kind=Kind.MISSING_TRUTH, message=message, file=part.log_dir))
        elif not part.finished:
            message = f"the check in {part.log_dir} did not finish"
            problems.append(Finding(kind=Kind.UNFINISHED, message=message, file=part.log_dir))
    return [part for part in found if part.answers_to_truth], problems


def _of_other_nights(parts: Sequence[Result]) -> Iterator[Finding]:
    """If a machine did not start tonight, its folder still holds an earlier night's pass."""
    starts = {part.log_dir: part.started for part in parts if part.started}
    for folder, started in starts.items():
        if (age := max(starts.values()) - started) > datetime.timedelta(hours=NIGHT_HOURS):
            message = (
                f"the check in {folder} started {age / datetime.timedelta(hours=1):.0f} hours before the newest "
                "part, so it is of another night. Run that part again"
            )
            yield Finding(kind=Kind.MIXED_COMMITS, message=message, file=folder)


def _missing_shards(parts: Sequence[Result]) -> Iterator[Finding]:
    present = {part.shard for part in parts if part.shard}
    for count in sorted({count for _, count in present}):
        if missing := [f"{number}/{count}" for number in range(1, count + 1) if (number, count) not in present]:
            message = f"none of the folders has the result of --shard {', '.join(missing[:8])}. Add what is missing"
            yield Finding(kind=Kind.MISSING_RUN, message=message)
    if len({part.seed for part in parts if part.shard}) > 1:
        message = "the shards explored with different seeds, and so split different runs. Give all the same --seed"
        yield Finding(kind=Kind.MIXED_COMMITS, message=message)


def _mixed_set_ups(parts: Sequence[Result]) -> Iterator[Finding]:
    seen: dict[tuple[str, object], dict[str, Path]] = {}
    for part in parts:
        for run in part.runs:
            for subject, group, value in _set_up(part, run):
                seen.setdefault((subject, group), {}).setdefault(value, part.log_dir)
    # A difference within one part is that check's own business, as where its runs use two environments.
    mixed = {subject: where for (subject, _), where in seen.items() if len(set(where.values())) > 1}
    for subject, where in mixed.items():
        named = "; ".join(f"{value} in {folder}" for value, folder in where.items())
        message = (
            f"the runs differ in their {subject}: {named}. Run all parts of a night on one commit and with one set-up"
        )
        yield Finding(kind=Kind.MIXED_COMMITS, message=message)


def _set_up(part: Result, run: RunResult) -> Iterator[tuple[str, object, str]]:
    """Yield what the parts of one night share: its name, the group of runs that share it, and this run's value."""
    # A broken run may not have got as far as saying its commit.
    if run.commit or run.verdict is not Verdict.BROKEN:
        yield "commit", "all runs", run.commit or "none recorded"
    if "paddle_commit" in run.environment:
        yield "paddle_commit", "all runs", run.environment["paddle_commit"]
    for name in run.environment.keys() & FRAMEWORKS:
        yield f"version of {name}", run.platform, run.environment[name]
    if part.trainer_flags is not None and run.reference:
        yield "flags after --", (run.reference, run.platform), shlex.join(part.trainer_flags) or "none"
    if run.truth_revision is not None:
        yield "revision of the truth", (run.recipe or run.name, run.platform), str(run.truth_revision)
