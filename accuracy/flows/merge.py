"""`merge`: one result from tasks that ran on different machines."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from accuracy.errors import AccuracyError, UsageError
from accuracy.flows.history import last_check
from accuracy.flows.invocation import lasting_name
from accuracy.flows.request import Request, named_runs
from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.result import Result, RunResult
from accuracy.report.json_file import RESULT_FILE
from accuracy.report.stored import read_result
from accuracy.suite.load import load_suite

SEVERITY = [Verdict.PASS, Verdict.KNOWN_DEFECT, Verdict.BROKEN, Verdict.REGRESSION]


def merge(folders: Sequence[Path], request: Request) -> Result:
    suite = load_suite(request.suite)
    expected = named_runs(suite, request) or suite.select(suite.default)
    parts, problems = _read_parts(list(map(lasting_name, folders)))

    # A run that several machines ran, as a reference may be, counts with its worst result.
    by_severity = sorted((run for part in parts for run in part.runs), key=lambda run: SEVERITY.index(run.verdict))
    runs = list({(run.name, run.platform): run for run in by_severity}.values())
    present = {run.name for run in runs}
    absent = Finding(
        Kind.MISSING_RUN, "none of the folders has this run. Add its folder, or name the tasks with --task"
    )
    runs += [RunResult(run.name, run.task, folders[0], (absent,)) for run in expected if run.name not in present]
    order = {name: position for position, name in enumerate(suite.runs)}
    runs.sort(key=lambda run: order.get(run.name, len(order)))
    if problems := [*problems, *_mixed_commits(parts)]:
        runs.append(RunResult("merge", "merge", folders[0], tuple(problems)))
    return Result(
        "merge",
        folders[0],
        tuple(runs),
        tuple(suite.left_out(present)),
        started=min((part.started for part in parts if part.started), default=None),
        seconds=sum(part.seconds for part in parts),
        partial=any(part.partial for part in parts),
    )


def _read_parts(folders: Sequence[Path]) -> tuple[list[Result], list[Finding]]:
    """A folder that a failed machine never uploaded is a broken result, so that the reports are still written."""
    parts, problems = [], []
    for folder in folders:
        try:
            part = read_result(folder) if (folder / RESULT_FILE).exists() else last_check(folder)
        except AccuracyError as error:
            message = f"{folder} has no {RESULT_FILE}" if isinstance(error, UsageError) else str(error)
            problems.append(Finding(Kind.UNREADABLE_LOG, message, file=folder))
            continue
        if part.command not in ("check", "merge"):
            message = f"{part.folder} is the result of `{part.command}`, which no truth judged. Merge those of `check`"
            problems.append(Finding(Kind.MISSING_TRUTH, message, file=part.folder))
            continue
        parts.append(part)
        if not part.finished:
            problems.append(Finding(Kind.UNFINISHED, f"the check in {part.folder} did not finish", file=part.folder))
    return parts, problems


def _mixed_commits(parts: Sequence[Result]) -> Iterator[Finding]:
    """A broken run may not have got as far as saying its commit."""
    for subject in "commit", "paddle_commit":
        where = dict[str | None, Path]()
        for part in parts:
            for run in part.runs:
                commit = run.commit if subject == "commit" else run.environment.get(subject)
                if commit or (subject == "commit" and run.verdict is not Verdict.BROKEN):
                    where.setdefault(commit, part.folder)
        if len(where) > 1:
            named = "; ".join(f"{commit or 'none recorded'} in {folder}" for commit, folder in where.items())
            yield Finding(Kind.MIXED_COMMITS, f"the runs differ in their {subject}: {named}. Run all on one commit")
