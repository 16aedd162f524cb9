"""What a report offers for a red run: the log around the finding, and commands that can be pasted as they are."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.judge.expected import NOTHING
from accuracy.judge.validate import ValidatedRun
from accuracy.judge.verdict import family_key, judge
from accuracy.launch.folder import lasting_name
from accuracy.launch.status import Status
from accuracy.parsing.log import lines_around
from accuracy.results.findings import EXCERPT_WIDTH, Kind, Verdict
from accuracy.results.model import Judgement, RunResult
from accuracy.runs.select import Request, gpus_of
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Suite

CONTEXT_LINES = 4
NO_STATUS = Status(state="unreadable")


def with_leads(
    judgements: Sequence[Judgement],
    runs: Sequence[ValidatedRun],
    suite: Suite,
    request: Request,
    acceptable: Sequence[str] = (),
) -> list[RunResult]:
    """The acceptable runs left the base, and their truth is recorded already."""
    intended = [_may_be_intended(judged, run, request) for judged, run in zip(judgements, runs, strict=True)]
    refused = _refused_by_update(runs) if any(intended) else []
    results = []
    for judged, run, may_be_intended in zip(judgements, runs, intended, strict=True):
        reproduce = None if judged.verdict is Verdict.PASS else _reproduce(run, request)
        update = _update(run, runs, refused, suite, request) if may_be_intended else None
        if judged.name in acceptable and judged.verdict is Verdict.REGRESSION:
            update = _reproduce(run, replace(request, accept_new_truth=True))
        context = context_of(judged, run.run.spec.read.encoding)
        results.append(RunResult.of(judged, reproduce=reproduce, update=update, context=context))
    return results


def context_of(judged: Judgement, encoding: str | None) -> list[tuple[int, str]]:
    """Return the numbered lines of the log around what went wrong."""
    finding = judged.leading_finding if judged.findings else None
    if not (finding and finding.file and finding.line):
        return []
    lines = lines_around(finding.file, finding.line, CONTEXT_LINES, encoding)
    return [(number, line[:EXCERPT_WIDTH]) for number, line in lines]


def _reproduce(run: ValidatedRun, request: Request) -> str:
    standard = _options(groundtruth=request.groundtruth, against=request.against, base=request.base)
    standard += ["--accept-new-truth"] if request.accept_new_truth else []
    words = [*_tasks([run]), *_shared(request), *standard, *_launching(run, request), *_flags(run)]
    return f"{_variables(run)}python -m accuracy.check {shlex.join(words)}"


def _may_be_intended(judged: Judgement, run: ValidatedRun, request: Request) -> bool:
    if request.against or not run.run.recipe.stored_truth:
        return False
    return judged.verdict is Verdict.REGRESSION or any(found.kind is Kind.MISSING_TRUTH for found in judged.findings)


def _refused_by_update(runs: Sequence[ValidatedRun]) -> list[ValidatedRun]:
    """Return the runs that have faults of their own, or disagree with their reference."""
    refused = []
    for run, judged in zip(runs, judge(runs, [NOTHING] * len(runs)), strict=True):
        # An update trains the reference if that is absent, and trains to the end what --fail-fast stopped.
        mended = (Kind.MISSING_TRUTH, Kind.UNFINISHED) if _stopped_early(run) else (Kind.MISSING_TRUTH,)
        is_red = judged.verdict.is_red and any(finding.kind not in mended for finding in judged.findings)
        if is_red or run.has_placeholder:
            refused.append(run)
    return refused


def _update(
    run: ValidatedRun, runs: Sequence[ValidatedRun], refused: Sequence[ValidatedRun], suite: Suite, request: Request
) -> str | None:
    """Return the command that records this run's recipe, unless it would be refused."""
    family = [other for other in runs if family_key(other) == family_key(run)]
    if any(member in refused for member in family):
        return None
    folder = request.groundtruth or (Path("groundtruth") if is_in_installed_package(suite.groundtruth) else None)
    variables, flags = "", []
    if _can_be_recorded(family):
        roots = list(map(lasting_name, request.logs)) or [run.logs.folder.parent]
        source = _repeated("--logs", roots)
        if refused or not _can_be_recorded(runs):
            source += _tasks(family)
        elif request.logs:
            source += ["--all"] if request.all_tasks else []
            source += [*_repeated("--task", request.tasks), *_repeated("--skip", request.skip)]
    else:
        variables, source, flags = _variables(run), [*_tasks([run]), *_launching(run, request)], _flags(run)
    words = [*source, *_shared(request), *_options(groundtruth=folder)]
    return f'{variables}python -m accuracy.update {shlex.join(words)} --reason "..." {shlex.join(flags)}'.rstrip()


def _can_be_recorded(runs: Sequence[ValidatedRun]) -> bool:
    """Whether these logs are whole, and each has its reference among them."""
    references = {family_key(run) for run in runs if run.run.is_reference}
    return all(family_key(run) in references and not _stopped_early(run) for run in runs)


def _stopped_early(run: ValidatedRun) -> bool:
    return (run.logs.status or NO_STATUS).state == "failed_fast"


def _tasks(runs: Sequence[ValidatedRun]) -> list[str]:
    return _repeated(
        "--task", list(dict.fromkeys([runs[0].as_mode.run.recipe.reference, *(run.run.name for run in runs)]))
    )


def _shared(request: Request) -> list[str]:
    return _options(
        suite=request.suite, platform=request.platform, segments=request.segments, encoding=request.encoding
    )


def _variables(run: ValidatedRun) -> str:
    """Without the variables that chose the build, the command would test another one."""
    environment = (run.logs.status or NO_STATUS).environment
    return "".join(f"{name}={shlex.quote(value)} " for name, value in environment.items() if name.isidentifier())


def _launching(run: ValidatedRun, request: Request) -> list[str]:
    """The interpreter and the GPUs come from the run's own record, so that they are right for `--logs` too."""
    status = run.logs.status or NO_STATUS
    timeout, stall_timeout = (seconds and f"{seconds:g}" for seconds in (request.timeout, request.stall_timeout))
    gpus = request.gpus or gpus_of(run.run, status)
    return _options(python=status.python, timeout=timeout, stall_timeout=stall_timeout, gpus=gpus and ",".join(gpus))


def _flags(run: ValidatedRun) -> list[str]:
    flags = (run.logs.status or NO_STATUS).trainer_flags
    return ["--", *flags] if flags else []


def _options(**values: object) -> list[str]:
    given = {name.replace("_", "-"): str(value) for name, value in values.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", value)]


def _repeated(option: str, values: Sequence[object]) -> list[str]:
    return [word for value in values for word in (option, str(value))]
