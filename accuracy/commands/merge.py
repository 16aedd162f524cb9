"""`merge`: one result from tasks that ran on different machines."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from accuracy.errors import AccuracyError, UsageError
from accuracy.launch.folder import lasting_name
from accuracy.report.outputs import deliver
from accuracy.results.findings import Finding, Kind, Verdict
from accuracy.results.model import Result, RunResult
from accuracy.results.store import RESULT_FILE, last_check, read_result
from accuracy.runs.select import Request, requested_suite, select_runs

SEVERITY = [Verdict.PASS, Verdict.KNOWN_DEFECT, Verdict.BROKEN, Verdict.REGRESSION]


def run(args: argparse.Namespace) -> int:
    request = Request.of(args)
    return deliver(merge(args.folders, request), request.outputs)


def merge(folders: Sequence[Path], request: Request) -> Result:
    suite = requested_suite(request)
    expected = select_runs(suite, request)
    parts, problems = _read_parts(list(map(lasting_name, folders)))

    # A run that several machines ran, as a reference may be, counts with its worst result.
    by_severity = sorted((run for part in parts for run in part.runs), key=lambda run: SEVERITY.index(run.verdict))
    runs = list({(run.name, run.platform): run for run in by_severity}.values())
    present = {run.name for run in runs}
    absent = "none of the folders has this run. Add its folder, or name the tasks with --task"
    for wanted in expected.runs:
        if wanted.name not in present:
            runs.append(RunResult.broken(wanted.name, wanted.task, folders[0], Kind.MISSING_RUN, absent))
    order = {name: position for position, name in enumerate(suite.runs)}
    runs.sort(key=lambda run: order.get(run.name, len(order)))
    if problems := [*problems, *_mixed_commits(parts)]:
        runs.append(RunResult(name="merge", task="merge", log_dir=folders[0], findings=tuple(problems)))

    not_run, partly_run = suite.left_out(present)
    skipped = dict.fromkeys([*expected.skipped, *(name for part in parts for name in part.skipped)])
    return Result(
        command="merge",
        started=min((part.started for part in parts if part.started), default=None),
        log_dir=folders[0],
        partial=any(part.partial for part in parts),
        tasks_not_run=not_run,
        tasks_partly_run=partly_run,
        skipped=tuple(name for name in skipped if name not in present),
        seconds=sum(part.seconds for part in parts),
        runs=tuple(runs),
    )


def _read_parts(folders: Sequence[Path]) -> tuple[list[Result], list[Finding]]:
    """A folder that a failed machine never uploaded is a broken result, so that the reports are still written."""
    parts, problems = [], []
    for folder in folders:
        try:
            part = _read_part(folder)
        except AccuracyError as error:
            lack = f"{folder} has no {RESULT_FILE} of a check against the ground truth"
            message = lack if isinstance(error, UsageError) else str(error)
            problems.append(Finding(kind=Kind.UNREADABLE_LOG, message=message, file=folder))
            continue
        if not part.answers_to_truth:
            option = "--base" if part.base else "--against"
            command = f"check {option}" if part.command == "check" else part.command
            message = f"{part.log_dir} is the result of `{command}`, which no truth judged. Merge those of `check`"
            problems.append(Finding(kind=Kind.MISSING_TRUTH, message=message, file=part.log_dir))
            continue
        parts.append(part)
        if not part.finished:
            message = f"the check in {part.log_dir} did not finish"
            problems.append(Finding(kind=Kind.UNFINISHED, message=message, file=part.log_dir))
    return parts, problems


def _read_part(folder: Path) -> Result:
    """Of a log root, take the newest night. A rerun stands in only where no night is kept."""
    if (folder / RESULT_FILE).exists():
        return read_result(folder)
    try:
        return last_check(folder, with_reruns=False)
    except UsageError:
        return last_check(folder, with_reruns=True)


def _mixed_commits(parts: Sequence[Result]) -> Iterator[Finding]:
    """A broken run may not have got as far as saying its commit."""
    for subject in "commit", "paddle_commit":
        where = dict[str | None, Path]()
        for part in parts:
            for run in part.runs:
                commit = run.commit if subject == "commit" else run.environment.get(subject)
                if commit or (subject == "commit" and run.verdict is not Verdict.BROKEN):
                    where.setdefault(commit, part.log_dir)
        if len(where) > 1:
            named = "; ".join(f"{commit or 'none recorded'} in {folder}" for commit, folder in where.items())
            message = f"the runs differ in their {subject}: {named}. Run all on one commit"
            yield Finding(kind=Kind.MIXED_COMMITS, message=message)
