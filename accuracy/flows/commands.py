"""The commands that a report offers. They are complete, so that they can be pasted as they are."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.flows.request import Request
from accuracy.judge.evidence import Examined
from accuracy.judge.findings import Kind, Verdict
from accuracy.judge.result import RunResult
from accuracy.judge.verdicts import reference_of
from accuracy.suite.load import INSTALLED


def with_commands(result: RunResult, examined: Examined, runs: Sequence[Examined], request: Request) -> RunResult:
    if result.verdict is Verdict.PASS:
        return result
    run = examined.run
    tasks = [word for name in dict.fromkeys([run.recipe.reference, run.name]) for word in ("--task", name)]
    shared = _options(suite=request.suite, platform=request.platform, segments=request.segments)
    launching, trainer_flags = _launch_words(examined, request)
    truth = _options(groundtruth=request.groundtruth)
    reproduce = f"python -m accuracy.check {shlex.join([*tasks, *shared, *truth, *launching, *trainer_flags])}"

    # An update would be refused for a run with faults of its own.
    if examined.findings or not (
        result.verdict is Verdict.REGRESSION or any(finding.kind is Kind.MISSING_TRUTH for finding in result.findings)
    ):
        return replace(result, reproduce=reproduce)
    if INSTALLED and not request.groundtruth and not request.suite:
        truth = _options(groundtruth=Path("groundtruth"))
    if reference_of(examined, runs):
        own = examined.evidence.folder
        folder = own.parent if own.name == run.name else own.parents[1]  # The 2021 layout is one level deeper.
        named = [word for task in request.tasks for word in ("--task", task)] if request.logs else []
        source, trainer_flags = ["--logs", str(folder), *named], []
    else:
        source = [*tasks, *launching]
    update = f'python -m accuracy.update {shlex.join([*source, *shared, *truth])} --reason "..."'
    return replace(result, reproduce=reproduce, update=f"{update} {shlex.join(trainer_flags)}".rstrip())


def _launch_words(examined: Examined, request: Request) -> tuple[list[str], list[str]]:
    """Take them from the run's own record, so that they are right for `--logs` too."""
    status = examined.evidence.status
    options = _options(python=status and status.python, timeout=request.timeout and f"{request.timeout:g}")
    return options, ["--", *status.trainer_flags] if status and status.trainer_flags else []


def _options(**values: object) -> list[str]:
    return [word for name, value in values.items() if value is not None for word in (f"--{name}", str(value))]
