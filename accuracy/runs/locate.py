"""Find each red run's first wrong tensor: choose a side that is still right, and the steps to compare."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from accuracy.errors import AccuracyError, StoppedError
from accuracy.launch.probed import PROBE_FOLDER
from accuracy.launch.process import BUILD_VARIABLES
from accuracy.launch.status import Status, read_status
from accuracy.locate.search import Search, search
from accuracy.redaction import REDACTED
from accuracy.results.findings import Verdict, name_steps
from accuracy.results.location import Location
from accuracy.results.model import RunResult
from accuracy.runs.fingerprinting import RERUNS, Rerun, Reruns, probe_step, step_offset
from accuracy.runs.select import Request, gpus_of
from accuracy.suite.model import Run, Suite
from accuracy.truth.fingerprints import (
    Fingerprints,
    load_fingerprints,
    recorded_fingerprints,
)
from accuracy.truth.store import load_truth

# The steps that are fingerprinted at the start, before the first bad step, and on each side of the curves' parting.
FIRST_STEPS, LAST_STEPS, AROUND_PARTING = 2, 20, 3
# A relative difference between two curves that is more than float32's rounding.
PARTED = 1e-6


@dataclass(frozen=True)
class Standard:
    """The fingerprints to hold a run's against: a rerun's, those that a probe left in a folder, or else the truth's."""

    name: str
    rerun: Rerun | None
    folder: Path | None = None


STORED = Standard("the fingerprints stored with the truth", None)


@dataclass(frozen=True)
class Case:
    judged: RunResult
    rerun: Rerun
    # The best first. The next is tried if one gives no location.
    standards: Sequence[Standard]


def with_locations(
    runs: Sequence[RunResult], wanted: Sequence[RunResult], suite: Suite, request: Request, folder: Path | None
) -> list[RunResult]:
    """Return a check's runs, with the wanted ones located. Without a folder, the reruns are not kept."""
    cases = [case_of(run, runs, suite, request) for run in wanted]
    with tempfile.TemporaryDirectory() as scratch:
        located = {run.name: run for run in locate(cases, suite, request, folder or Path(scratch))}
    return [located.get(run.name, run) for run in runs]


def case_of(judged: RunResult, others: Sequence[RunResult], suite: Suite, request: Request) -> Case:
    """Describe a run of a check. `others` are all of that check's runs."""
    run = suite.run(judged.name)
    reference = suite.run(run.recipe.reference)
    own = read_status([judged.log_dir])

    def like_ours(of: Run) -> Rerun:
        return _as_launched(of, of.name, own, request) if request.logs and own else Rerun(of, of.name, request, {})

    standards = []
    other_side = read_status([request.against / run.name]) if request.against else None
    if other_side and own and _build(other_side) != _build(own) and not run.spec.known_defect:
        rerun = _as_launched(run, f"other-side/{run.name}", other_side, request)
        standards.append(Standard(f"{run.name} as {request.against} launched it", rerun))
    for name in dict.fromkeys([run.name, reference.name]) if request.against else ():
        # An update leaves the fingerprints of its reference, and a search those of the runs that it trained.
        left = Path(request.against or "", RERUNS, name, PROBE_FOLDER)
        if left.is_dir() and not run.spec.known_defect:
            standards.append(Standard(f"{name} in {request.against}", None, left))
    by_reference = [] if run.is_reference else [Standard(reference.name, like_ours(reference))]
    stored = [STORED] if run.recipe.stored_truth else []
    if any(other.name == reference.name and other.verdict is Verdict.PASS for other in others):
        return Case(judged, like_ours(run), [*standards, *by_reference, *stored])
    return Case(judged, like_ours(run), [*standards, *stored, *by_reference])


def locate(cases: Sequence[Case], suite: Suite, request: Request, folder: Path) -> list[RunResult]:
    """Nothing that goes wrong here may change a verdict, so it becomes the reason why there is no location."""
    reruns = Reruns(suite, folder)
    found: dict[int, Location] = {}
    reasons: list[list[str]] = [[] for _ in cases]
    groundtruth = request.groundtruth or suite.groundtruth
    usable = [list(_usable(case, groundtruth, reasons[index])) for index, case in enumerate(cases)]
    try:
        while open_cases := [index for index, standards in enumerate(usable) if standards and index not in found]:
            tries = {index: usable[index].pop(0) for index in open_cases}
            wanted = [(cases[index].rerun, cases[index]) for index in tries]
            wanted += [(side, cases[index]) for index, (_, side) in tries.items() if isinstance(side, Rerun)]
            reruns.train([(rerun, _window(case)) for rerun, case in wanted])
            for index, (name, side) in tries.items():
                outcome = _search(cases[index], name, side, reruns)
                if isinstance(outcome, Location):
                    found[index] = outcome
                elif outcome not in reasons[index]:
                    reasons[index].append(outcome)
    except StoppedError:
        reasons = [["the search was interrupted"] for _ in cases]
    return [
        RunResult.of(case.judged, location=found[index])
        if index in found
        else RunResult.of(case.judged, not_located="; and ".join(reasons[index]))
        for index, case in enumerate(cases)
    ]


def _usable(case: Case, groundtruth: Path, reasons: list[str]) -> Iterator[tuple[str, Rerun | Fingerprints]]:
    """Yield the standards, with the stored ones loaded. Add to `reasons` why any other cannot serve."""
    if not case.standards:
        reasons.append("there is nothing to compare it with: no truth, and no other run that is still right")
    for standard in case.standards:
        if standard.rerun:
            yield standard.name, standard.rerun
            continue
        try:
            stored = recorded_fingerprints(standard.folder) if standard.folder else _of_truth(case, groundtruth)
        except (AccuracyError, OSError, ValueError) as error:
            reasons.append(str(error).removesuffix("."))
            continue
        if stored:
            yield standard.name, stored
        elif not standard.folder:
            reasons.append(
                "the truth has no fingerprints (`accuracy update` stores them when it trains a run with "
                "`probe: true` or `fingerprints: true`)"
            )


def _of_truth(case: Case, groundtruth: Path) -> Fingerprints | None:
    truth = load_truth(groundtruth, case.rerun.run.recipe_name, str(case.judged.platform))
    return load_fingerprints(groundtruth, truth) if truth else None


def _search(case: Case, name: str, side: Rerun | Fingerprints, reruns: Reruns) -> Location | str:
    """Return the location, or the reason why there is none."""
    actual = reruns.fingerprints(case.rerun)
    expected = reruns.fingerprints(side) if isinstance(side, Rerun) else side
    if isinstance(actual, str):
        return actual
    if isinstance(expected, str):
        return expected
    window = _window(case)
    try:
        found = search(expected, {step: actual[step] for step in window & actual.keys()}, _right_losses(case))
    except Exception as error:
        return f"the comparison with {name} failed with {error!r}"
    offset = step_offset(case.rerun.run)
    if found.location:
        return found.location.model_copy(update={"step": found.location.step + offset, "against": name})
    return _nothing_found(found, name, max(window), offset)


def _nothing_found(found: Search, name: str, last_wanted: int, offset: int) -> str:
    if not found.compared:
        return f"no tensor could be compared with {name}"
    steps = name_steps([step + offset for step in found.steps])
    words = f"no tensor is further from {name} than noise, at {steps} ({found.compared / found.tensors:.0%} compared)"
    if found.steps[-1] < last_wanted:
        words += f", and step {last_wanted + offset} has no fingerprints on one side"
    return words


def _right_losses(case: Case) -> set[int]:
    """Return the optimizer steps at which the logged loss was compared, and is right on every rank."""
    losses = [trace for trace in case.judged.curves if trace.metric == "loss"]
    compared = {step for trace in losses for step in trace.steps[trace.compared].tolist()}
    wrong = {step for trace in losses for step in trace.steps[trace.relative > PARTED].tolist()}
    return {probe_step(case.rerun.run, step) for step in compared - wrong}


def _window(case: Case) -> set[int]:
    """Return the optimizer steps to fingerprint. The cause comes no later than the first bad step."""
    run, judged = case.rerun.run, case.judged
    last = probe_step(run, judged.first_bad_step) if judged.first_bad_step is not None else 1
    steps = {*range(1, FIRST_STEPS + 1), *range(last - LAST_STEPS + 1, last + 1)}
    # A small error may take many steps to pass a limit.
    parted = np.concatenate([[], *(trace.steps[trace.relative > PARTED][:1] for trace in judged.curves)])
    if len(parted):
        parting = probe_step(run, int(parted.min()))
        steps |= set(range(parting - AROUND_PARTING, parting + AROUND_PARTING))
    return {step for step in steps if 1 <= step <= last}


def _build(status: Status) -> tuple[object, ...]:
    return status.python, status.environment, status.trainer_flags


def _as_launched(run: Run, place: str, status: Status, request: Request) -> Rerun:
    """Launch a run as its status.json says. What was redacted there is taken from this invocation."""
    flags = request.trainer_flags if any(REDACTED in flag for flag in status.trainer_flags) else status.trainer_flags
    python = status.python or (request.python if request.logs else None)
    launched = replace(request, python=python, trainer_flags=flags, gpus=request.gpus or gpus_of(run, status))
    names = [
        name for name in {*os.environ, *status.environment} - run.spec.env.keys() if name.startswith(BUILD_VARIABLES)
    ]
    recorded = {name: status.environment.get(name) for name in names}
    return Rerun(
        run, place, launched, {name: value for name, value in recorded.items() if REDACTED not in (value or "")}
    )
