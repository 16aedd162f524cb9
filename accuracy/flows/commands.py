"""The commands that a report offers. They are complete, so that they can be pasted as they are."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.flows.invocation import lasting_name
from accuracy.flows.request import Request
from accuracy.judge.evidence import Examined
from accuracy.judge.findings import Kind, Verdict
from accuracy.judge.result import RunResult
from accuracy.judge.verdicts import reference_of
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Suite


def with_commands(
    results: Sequence[RunResult], runs: Sequence[Examined], suite: Suite, request: Request
) -> list[RunResult]:
    offered = []
    for result, examined in zip(results, runs, strict=True):
        if result.verdict is not Verdict.PASS:
            update = _update(examined, runs, suite, request) if _could_be_intended(result, examined, request) else None
            result = replace(result, reproduce=_reproduce(examined, request), update=update)
        offered.append(result)
    return offered


def _reproduce(examined: Examined, request: Request) -> str:
    standard = _options(groundtruth=request.groundtruth, against=request.against)
    words = [*_tasks(examined), *_shared(request), *standard, *_launching(examined, request), *_flags(examined)]
    return f"python -m accuracy.check {shlex.join(words)}"


def _could_be_intended(result: RunResult, examined: Examined, request: Request) -> bool:
    """An update would be refused for a run with faults of its own."""
    if request.against or not examined.run.recipe.stored_truth:
        return False
    stopped_early = examined.evidence.status and examined.evidence.status.state == "failed_fast"
    if any(finding.kind is not Kind.UNFINISHED or not stopped_early for finding in examined.findings):
        return False
    return result.verdict is Verdict.REGRESSION or any(one.kind is Kind.MISSING_TRUTH for one in result.findings)


def _update(examined: Examined, runs: Sequence[Examined], suite: Suite, request: Request) -> str:
    folder = request.groundtruth or (Path("groundtruth") if is_in_installed_package(suite.groundtruth) else None)
    reference = reference_of(examined, runs)
    if reference and not reference.findings and not examined.findings:
        roots = list(map(lasting_name, request.logs)) or [examined.evidence.folder.parent]
        named = [*["--all"] * request.all_tasks, *_repeated("--task", request.tasks)] if request.logs else []
        source, flags = [*_repeated("--logs", roots), *named], []
    else:
        source, flags = [*_tasks(examined), *_launching(examined, request)], _flags(examined)
    words = [*source, *_shared(request), *_options(groundtruth=folder)]
    return f'python -m accuracy.update {shlex.join(words)} --reason "..." {shlex.join(flags)}'.rstrip()


def _tasks(examined: Examined) -> list[str]:
    return _repeated("--task", list(dict.fromkeys([examined.run.recipe.reference, examined.run.name])))


def _shared(request: Request) -> list[str]:
    return _options(suite=request.suite, platform=request.platform, segments=request.segments)


def _launching(examined: Examined, request: Request) -> list[str]:
    """The interpreter and the flags come from the run's own record, so that they are right for `--logs` too."""
    status = examined.evidence.status
    timeout, stall_timeout = (seconds and f"{seconds:g}" for seconds in (request.timeout, request.stall_timeout))
    gpus = request.gpus and ",".join(request.gpus)
    return _options(python=status and status.python, timeout=timeout, stall_timeout=stall_timeout, gpus=gpus)


def _flags(examined: Examined) -> list[str]:
    status = examined.evidence.status
    return ["--", *status.trainer_flags] if status and status.trainer_flags else []


def _options(**values: object) -> list[str]:
    given = {name.replace("_", "-"): str(value) for name, value in values.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", value)]


def _repeated(option: str, values: Sequence[object]) -> list[str]:
    return [word for value in values for word in (option, str(value))]
