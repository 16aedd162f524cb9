"""What a report offers for a failed run: the log around the finding, and commands that can be pasted as they are."""

import argparse
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from accuracy.judge.expected import NOTHING
from accuracy.judge.logs import RunLogs
from accuracy.judge.verdict import judge
from accuracy.launch.folder import lasting_name
from accuracy.launch.status import Status
from accuracy.parsing.log import lines_around
from accuracy.redaction import excerpt_of
from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import Result, RunResult
from accuracy.runs.execute import recorded_gpus
from accuracy.suite.load import may_write_truth
from accuracy.suite.model import Suite

CONTEXT_LINES = 4
NO_STATUS = Status(state="unreadable")


def with_next_steps(
    result: Result, all_logs: Sequence[RunLogs], suite: Suite, args: argparse.Namespace, acceptable: Collection[str]
) -> Result:
    """The acceptable runs differ from the base of a pull request, and their new truth is recorded already."""
    pairs = list(zip(result.runs, all_logs, strict=True))
    intended = {judged.name for judged, logs in pairs if not result.against and _may_be_intended(judged, logs)}
    refused = _refused_by_update(all_logs) if intended else []
    baseline = _options(groundtruth=args.groundtruth, against=result.against, base=result.base)
    accepting = [*baseline, "--accept-new-truth"]
    runs = []
    for judged, logs in pairs:
        if judged.verdict is not Verdict.PASS:
            reproduce = _check_command(logs, args, accepting if args.accept_new_truth else baseline)
            update = _update_command(logs, all_logs, refused, suite, args) if judged.name in intended else None
            if judged.name in acceptable and judged.verdict is Verdict.REGRESSION:
                update = _check_command(logs, args, accepting)
            context = context_of(judged, logs.run.spec.read.encoding)
            judged = judged.updated(reproduce=reproduce, update=update, context=context)
        runs.append(judged)
    return result.updated(runs=runs)


def context_of(judged: RunResult, encoding: str | None) -> list[tuple[int, str]]:
    """Return the numbered lines of the log around what went wrong."""
    finding = judged.leading_finding if judged.findings else None
    if not (finding and finding.file and finding.line):
        return []
    lines = lines_around(finding.file, finding.line, CONTEXT_LINES, encoding)
    return [(number, excerpt_of(line)) for number, line in lines]


def _check_command(logs: RunLogs, args: argparse.Namespace, baseline: Sequence[str]) -> str:
    words = [*_tasks([logs]), *_judging(args), *baseline, *_launching(logs, args), *_flags(logs)]
    return f"{_variables(logs)}python -m accuracy.check {shlex.join(words)}"


def _may_be_intended(judged: RunResult, logs: RunLogs) -> bool:
    lacks_truth = any(finding.kind is Kind.MISSING_TRUTH for finding in judged.findings)
    return logs.run.recipe.stored_truth and (judged.verdict is Verdict.REGRESSION or lacks_truth)


def _refused_by_update(all_logs: Sequence[RunLogs]) -> list[RunLogs]:
    """Return the runs that have faults of their own, or disagree with their reference."""
    refused = []
    for logs, judged in zip(all_logs, judge(all_logs, [NOTHING] * len(all_logs)), strict=True):
        # An update trains the reference if that is absent, and trains to the end what --fail-fast stopped.
        mended = (Kind.MISSING_TRUTH, Kind.UNFINISHED) if logs.was_stopped_early else (Kind.MISSING_TRUTH,)
        is_red = judged.verdict.is_red and any(finding.kind not in mended for finding in judged.findings)
        if is_red or logs.has_placeholder:
            refused.append(logs)
    return refused


def _update_command(
    logs: RunLogs, all_logs: Sequence[RunLogs], refused: Sequence[RunLogs], suite: Suite, args: argparse.Namespace
) -> str | None:
    """Return the command that records this run's recipe, unless it would be refused."""
    of_recipe = [other for other in all_logs if other.recipe_key == logs.recipe_key]
    if any(other in refused for other in of_recipe):
        return None
    variables, flags = "", []
    if _can_be_recorded(of_recipe):
        source = _repeated("--logs", list(map(lasting_name, args.logs)) or [logs.folder.parent])
        if refused or not _can_be_recorded(all_logs):
            source += _tasks(of_recipe)
        elif args.logs:
            source += ["--all"] if args.all_tasks else []
            source += [*_repeated("--task", args.tasks), *_repeated("--skip", args.skip)]
    else:
        variables, source, flags = _variables(logs), [*_tasks([logs]), *_launching(logs, args)], _flags(logs)
    folder = args.groundtruth or (None if may_write_truth(suite, is_named=bool(args.suite)) else Path("groundtruth"))
    words = [*source, *_judging(args), *_options(groundtruth=folder)]
    return f'{variables}python -m accuracy.update {shlex.join(words)} --reason "..." {shlex.join(flags)}'.rstrip()


def _can_be_recorded(all_logs: Sequence[RunLogs]) -> bool:
    """Whether these logs are whole, and each has its reference among them."""
    with_reference = {logs.recipe_key for logs in all_logs if logs.run.is_reference}
    return all(logs.recipe_key in with_reference and not logs.was_stopped_early for logs in all_logs)


def _tasks(of_recipe: Sequence[RunLogs]) -> list[str]:
    names = [of_recipe[0].as_mode.run.recipe.reference, *(logs.run.name for logs in of_recipe)]
    return _repeated("--task", list(dict.fromkeys(names)))


def _judging(args: argparse.Namespace) -> list[str]:
    return _options(suite=args.suite, platform=args.platform, segments=args.segments, encoding=args.encoding)


def _variables(logs: RunLogs) -> str:
    """Without the variables that chose the build, the command would test another one."""
    environment = (logs.status or NO_STATUS).environment
    return "".join(f"{name}={shlex.quote(value)} " for name, value in environment.items() if name.isidentifier())


def _launching(logs: RunLogs, args: argparse.Namespace) -> list[str]:
    """The interpreter and the GPUs come from the run's own record, so that they are right for `--logs` too."""
    status = logs.status or NO_STATUS
    timeout, stall_timeout = (seconds and f"{seconds:g}" for seconds in (args.timeout, args.stall_timeout))
    gpus = args.gpus or recorded_gpus(logs.run, status)
    return _options(python=status.python, timeout=timeout, stall_timeout=stall_timeout, gpus=gpus and ",".join(gpus))


def _flags(logs: RunLogs) -> list[str]:
    flags = (logs.status or NO_STATUS).trainer_flags
    return ["--", *flags] if flags else []


def _options(**values: object) -> list[str]:
    given = {name.replace("_", "-"): str(value) for name, value in values.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", value)]


def _repeated(option: str, values: Sequence[object]) -> list[str]:
    return [word for value in values for word in (option, str(value))]
