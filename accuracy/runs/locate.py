"""Train red runs again with fingerprints, beside a side that is still right, and find each one's first wrong tensor."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from accuracy.errors import AccuracyError, StoppedError
from accuracy.judge.ending import RunLogs, ending_findings
from accuracy.judge.location.search import Search, search
from accuracy.launch.probed import PROBE_FOLDER, read_records, why_nothing_was_seen
from accuracy.launch.process import BUILD_VARIABLES, Job, Launch
from accuracy.launch.status import Status, read_status
from accuracy.redaction import REDACTED
from accuracy.report.text import wrap
from accuracy.results.findings import Verdict, name_steps
from accuracy.results.location import Location
from accuracy.results.model import RunResult
from accuracy.runs.execute import execute_all, plan_launch
from accuracy.runs.select import Request, gpus_of
from accuracy.suite.model import Run, Suite
from accuracy.truth.fingerprints import (
    OWN_ROOM,
    ROOM,
    STORED_STEPS,
    Fingerprints,
    has_fingerprints,
    load_fingerprints,
    recorded_fingerprints,
    save_fingerprints,
)
from accuracy.truth.schema import Truth
from accuracy.truth.store import load_truth

# Inside an invocation's folder.
RERUNS = "fingerprints"
# The steps that are fingerprinted at the start, before the first bad step, and on each side of the curves' parting.
FIRST_STEPS, LAST_STEPS, AROUND_PARTING = 2, 20, 3
# A relative difference between two curves that is more than float32's rounding.
PARTED = 1e-6


@dataclass(frozen=True)
class Rerun:
    """A run, and how to launch it. `place` tells it from the others, and is its folder."""

    run: Run
    place: str
    request: Request
    # None takes a variable away.
    env: Mapping[str, str | None]


@dataclass(frozen=True)
class Standard:
    """What a run's fingerprints are held against: those of a rerun, or those that are stored beside a truth."""

    name: str
    rerun: Rerun | None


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
    run = suite.runs[judged.name]
    reference = suite.runs[run.recipe.reference]
    own = read_status([judged.log_dir])

    def like_ours(of: Run) -> Rerun:
        return _as_launched(of, of.name, own, request) if request.logs and own else Rerun(of, of.name, request, {})

    standards = []
    other_side = read_status([request.against / run.name]) if request.against else None
    if other_side and own and _build(other_side) != _build(own) and not run.spec.known_defect:
        rerun = _as_launched(run, f"other-side/{run.name}", other_side, request)
        standards.append(Standard(f"{run.name} as {request.against} launched it", rerun))
    by_reference = [] if run.is_reference else [Standard(reference.name, like_ours(reference))]
    stored = [STORED] if run.recipe.stored_truth else []
    if any(other.name == reference.name and other.verdict is Verdict.PASS for other in others):
        return Case(judged, like_ours(run), [*standards, *by_reference, *stored])
    return Case(judged, like_ours(run), [*standards, *stored, *by_reference])


def locate(cases: Sequence[Case], suite: Suite, request: Request, folder: Path) -> list[RunResult]:
    """Nothing that goes wrong here may change a verdict, so it becomes the reason why there is no location."""
    reruns = _Reruns(suite, folder / RERUNS)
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


def store_fingerprints(truths: Sequence[Truth], suite: Suite, request: Request, folder: Path) -> list[str]:
    """Train each new truth's reference again, and store its fingerprints. Return lines that say what became of them."""
    groundtruth = request.groundtruth or suite.groundtruth
    references = [(truth, suite.runs[str(truth.reference)]) for truth in truths]
    wanted = [
        (truth, Rerun(run, run.name, request, {})) for truth, run in references if run.stores_fingerprints and run.steps
    ]
    if request.logs:
        lacking = [truth.recipe for truth, _ in wanted if not has_fingerprints(groundtruth, truth)]
        note = f"--logs trains nothing, so there are no fingerprints of {', '.join(lacking)} for `check --locate`."
        return wrap(f"Note: {note} An update without --logs stores them.") if lacking else []
    reruns, lines = _Reruns(suite, folder / RERUNS), []
    lengths = [min(STORED_STEPS, _counted(rerun.run, rerun.run.steps[-1])) for _, rerun in wanted]
    try:
        reruns.train([(rerun, set(range(1, count + 1))) for (_, rerun), count in zip(wanted, lengths, strict=True)])
    except StoppedError:
        return ["Note: it was interrupted before it had the fingerprints. The truth works without them."]
    for truth, rerun in wanted:
        if isinstance(fingerprints := reruns.fingerprints(rerun), str):
            lines += wrap(f"Note: {fingerprints}. The truth works without them.")
        else:
            room = OWN_ROOM if rerun.run.spec.probe else ROOM
            lines.append(f"Wrote {save_fingerprints(groundtruth, truth, fingerprints, room)}")
    return lines


class _Reruns:
    """Each rerun is trained once, for all the steps that anyone asks of it by then."""

    def __init__(self, suite: Suite, folder: Path) -> None:
        self._suite, self._folder = suite, folder
        self._steps: dict[str, set[int]] = {}
        self._outcomes: dict[str, Fingerprints | str] = {}
        self._rounds = 0

    def train(self, wanted: Sequence[tuple[Rerun, set[int]]]) -> None:
        due: dict[str, Rerun] = {}
        for rerun, steps in wanted:
            if not steps <= self._steps.setdefault(rerun.place, set()):
                self._steps[rerun.place] |= steps
                due[rerun.place] = rerun
        self._rounds += 1
        # Jobs go side by side if they have the same interpreter, flags and GPUs.
        batches: dict[str, tuple[Launch, dict[str, Job]]] = {}
        for place, rerun in due.items():
            try:
                launch = plan_launch(self._suite, [rerun.run], rerun.request)
            except AccuracyError as error:
                self._outcomes[place] = f"{place} cannot be trained here: {error}"
                continue
            folder = self._folder / (f"{place}.{self._rounds}" if place in self._outcomes else place)
            job = Job(rerun.run, folder, f"fingerprints of {place}", (), rerun.env, sorted(self._steps[place]))
            first, jobs = batches.setdefault(repr(replace(launch, jobs=1)), (launch, {}))
            batches[repr(replace(launch, jobs=1))] = (
                replace(first, jobs=min(first.jobs, launch.jobs)),
                jobs | {place: job},
            )
        for launch, jobs in batches.values():
            self._outcomes |= zip(jobs, map(_read, execute_all(list(jobs.values()), launch)), strict=True)

    def fingerprints(self, rerun: Rerun) -> Fingerprints | str:
        """Return them, or the reason why there are none."""
        return self._outcomes[rerun.place]


def _read(logs: RunLogs) -> Fingerprints | str:
    folder = logs.folder / PROBE_FOLDER
    if fingerprints := recorded_fingerprints(folder):
        return fingerprints
    endings = [finding.message for finding in ending_findings(logs)]
    cause = endings[0] if endings else why_nothing_was_seen(folder, read_records(folder))
    return f"{logs.run.name} gave no fingerprints: {cause or 'it ended before the steps that were wanted'}"


def _usable(case: Case, groundtruth: Path, reasons: list[str]) -> Iterator[tuple[str, Rerun | Fingerprints]]:
    """Yield the standards, with the stored ones loaded. Add to `reasons` why any other cannot serve."""
    if not case.standards:
        reasons.append("there is nothing to compare it with: no truth, and no other run that is still right")
    for standard in case.standards:
        if standard.rerun:
            yield standard.name, standard.rerun
            continue
        try:
            truth = load_truth(groundtruth, case.rerun.run.recipe_name, str(case.judged.platform))
            stored = truth and load_fingerprints(groundtruth, truth)
        except AccuracyError as error:
            reasons.append(str(error).removesuffix("."))
            continue
        if stored:
            yield standard.name, stored
        else:
            reasons.append(
                "the truth has no fingerprints (`accuracy update` stores them when it trains a run with "
                "`probe: true` or `fingerprints: true`)"
            )


def _search(case: Case, name: str, side: Rerun | Fingerprints, reruns: _Reruns) -> Location | str:
    """Return the location, or the reason why there is none."""
    actual = reruns.fingerprints(case.rerun)
    expected = reruns.fingerprints(side) if isinstance(side, Rerun) else side
    if isinstance(actual, str):
        return actual
    if isinstance(expected, str):
        return expected
    window = _window(case)
    try:
        found = search(expected, {step: actual[step] for step in window & actual.keys()})
    except Exception as error:
        return f"the comparison with {name} failed with {error!r}"
    offset = _offset(case.rerun.run)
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


def _window(case: Case) -> set[int]:
    """Return the optimizer steps to fingerprint. The cause comes no later than the first bad step."""
    run, judged = case.rerun.run, case.judged
    last = _counted(run, judged.first_bad_step) if judged.first_bad_step is not None else 1
    steps = {*range(1, FIRST_STEPS + 1), *range(last - LAST_STEPS + 1, last + 1)}
    # A small error may take many steps to pass a limit.
    parted = np.concatenate([[], *(trace.steps[trace.relative > PARTED][:1] for trace in judged.curves)])
    if len(parted):
        parting = _counted(run, int(parted.min()))
        steps |= set(range(parting - AROUND_PARTING, parting + AROUND_PARTING))
    return {step for step in steps if 1 <= step <= last}


def _counted(run: Run, logged_step: int) -> int:
    """Return the number that the probe gives to a step of the log."""
    return max(1, logged_step - _offset(run))


def _offset(run: Run) -> int:
    """The probe counts from 1. A log may count from 0, or from the checkpoint that it starts with."""
    if not run.steps or run.steps[0] == 1 or run.spec.probe:
        return 0
    stride = run.steps[1] - run.steps[0] if len(run.steps) > 1 else run.steps[0]
    return max(-1, run.steps[0] - stride)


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
