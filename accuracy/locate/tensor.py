"""Find a failed run's first wrong tensor: choose a side that is still right, and the steps to compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accuracy.errors import AccuracyError, StoppedError
from accuracy.files import file_name
from accuracy.locate.reruns import NotLocatedError, Reruns, probe_step, step_offset
from accuracy.locate.search import Search, search
from accuracy.results.findings import Verdict, name_steps
from accuracy.results.location import Location
from accuracy.results.model import RunResult
from accuracy.runs.baselines import Baseline, Rerun, RightSide
from accuracy.runs.execute import LaunchOptions
from accuracy.suite.model import Suite
from accuracy.truth.fingerprints import Fingerprints, load_fingerprints, recorded_fingerprints
from accuracy.truth.store import load_truth

# The steps that are fingerprinted at the start, before the first bad step, and on each side of the curves' parting.
FIRST_STEPS, LAST_STEPS, AROUND_PARTING = 2, 20, 3
# A relative difference between two curves that is more than float32's rounding.
PARTED = 1e-6

STORED = RightSide("the fingerprints stored with the truth", None)


@dataclass(frozen=True)
class Case:
    judged: RunResult
    rerun: Rerun
    # The best comes first. The next is tried if one gives no location.
    right_sides: Sequence[RightSide]


def case_of(
    judged: RunResult, others: Sequence[RunResult], suite: Suite, baseline: Baseline, options: LaunchOptions
) -> Case:
    """Describe a failed run of a check. `others` are all of that check's runs."""
    run = suite.run(judged.name)
    reference = suite.run(run.recipe.reference)
    sides = [STORED] if run.recipe.stored_truth else []
    if not run.is_reference:
        # A reference that passed in this check is the better side, since it has every tensor of every step.
        has_passed = any(other.name == reference.name and other.verdict is Verdict.PASS for other in others)
        rerun = Rerun(baseline.placed(reference), file_name(reference.name), options)
        sides.insert(0 if has_passed else len(sides), RightSide(reference.name, rerun))
    return Case(
        judged, Rerun(baseline.placed(run), file_name(run.name), options), [*baseline.right_sides(run, judged), *sides]
    )


def locate(cases: Sequence[Case], suite: Suite, folder: Path) -> list[RunResult]:
    """Nothing that goes wrong here may change a verdict, so it becomes the reason why there is no location."""
    reruns = Reruns(suite, folder)
    try:
        # What the first tries need is trained side by side. Further sides are trained when their turn comes.
        reruns.train([(rerun, _window(case)) for case in cases for rerun in _first_reruns(case, suite)])
        return [_locate(case, suite, reruns) for case in cases]
    except StoppedError:
        return [case.judged.updated(not_located="the search was interrupted") for case in cases]


def _first_reruns(case: Case, suite: Suite) -> list[Rerun]:
    for side in case.right_sides:
        if isinstance(side.source, Rerun):
            return [case.rerun, side.source]
        try:
            _stored_fingerprints(case, side.source, suite)
        except NotLocatedError:
            continue
        return [case.rerun]
    return []


def _locate(case: Case, suite: Suite, reruns: Reruns) -> RunResult:
    if case.rerun.run.spec.has_only_facts:
        return case.judged  # It trains nothing, and its findings name what is wrong.
    reasons = []
    for side in case.right_sides:
        try:
            return case.judged.updated(location=_first_wrong_tensor(case, side, suite, reruns))
        except NotLocatedError as error:
            reasons.append(str(error))
    nothing = "there is nothing to compare it with: no truth, and no other run that is still right"
    return case.judged.updated(not_located=". Also, ".join(dict.fromkeys(reasons)) or nothing)


def _first_wrong_tensor(case: Case, side: RightSide, suite: Suite, reruns: Reruns) -> Location:
    window = _window(case)
    if isinstance(side.source, Rerun):
        expected = reruns.fingerprints(side.source, window)
    else:
        expected = _stored_fingerprints(case, side.source, suite)
    actual = reruns.fingerprints(case.rerun, window)
    try:
        found = search(expected, {step: actual[step] for step in window & actual.keys()}, _right_losses(case))
    except Exception as error:
        raise NotLocatedError(f"the comparison with {side.name} failed with {error!r}") from error
    offset = step_offset(case.rerun.run)
    if found.location is None:
        raise NotLocatedError(_nothing_found(found, side.name, max(window), offset))
    return found.location.updated(step=found.location.step + offset, against=side.name)


def _stored_fingerprints(case: Case, probe_folder: Path | None, suite: Suite) -> Fingerprints:
    """Load those that the probe left in a folder, or else those of the truth."""
    try:
        if probe_folder:
            stored: Fingerprints | None = recorded_fingerprints(probe_folder)
        else:
            truth = load_truth(suite.groundtruth, case.rerun.run.recipe_name, str(case.judged.platform))
            stored = load_fingerprints(suite.groundtruth, truth) if truth else None
    except (AccuracyError, OSError, ValueError) as error:
        raise NotLocatedError(str(error).removesuffix(".")) from error
    if stored:
        return stored
    if probe_folder:
        raise NotLocatedError(f"{probe_folder} holds no fingerprints")
    raise NotLocatedError(
        "the truth has no fingerprints. For a PyTorch or Paddle trainer, give the run `fingerprints: true`, "
        "and run `accuracy update` on code that is right"
    )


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
