"""`calibrate`: repeat runs, or read repeats, and propose limits from their noise. No stored truth is used."""

import datetime
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from accuracy.errors import RefusedError, UsageError
from accuracy.flows.evidence import evidence_of, find_evidence, read_evidence
from accuracy.flows.experiment import run_experiment
from accuracy.flows.outline import lone_run, outline
from accuracy.flows.request import Request, named_runs, select_runs
from accuracy.flows.sources import read_side, worker_logs
from accuracy.judge.evidence import Evidence, Examined
from accuracy.judge.examine import examine
from accuracy.judge.noise import Calibrated, calibrate
from accuracy.judge.verdicts import judge_runs
from accuracy.launch.process import Job
from accuracy.parsing.model import Options
from accuracy.parsing.notices import is_placeholder
from accuracy.suite.edit import store_calibrations
from accuracy.suite.load import is_in_installed_package, load_suite
from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import Calibration

# Each holds one repeat of every run.
Samples = Sequence[Sequence[Examined]]


def measure(
    request: Request, sources: Sequence[Path], repeats: int, reading: Options, reason: str | None
) -> list[Calibrated]:
    """With a reason, also store the limits in the suite."""
    suite = load_suite(request.suite)
    if reason and is_in_installed_package(suite.path):
        raise UsageError("the installed suite is never written to. Copy it out with `accuracy init --builtin` first.")
    if (len(sources) or repeats) < 2 or len({path.resolve() for path in sources}) < len(sources):
        raise UsageError("noise shows only between different repeats. Give at least two, and better nine.")
    if not sources:
        samples = _repeated(suite, request, repeats)
    elif all(path.is_dir() and not worker_logs(path) for path in sources):
        runs = _with_curves(suite, select_runs(suite, replace(request, logs=sources[:1])))
        samples = [[_examine(find_evidence(run, [path]), request) for run in runs] for path in sources]
    else:
        run = _run_of_logs(suite, request, sources[0], reading, must_be_named=reason is not None)
        samples = [[_examine(_evidence_at(run, path), request)] for path in sources]

    _refuse_unusable(samples)
    by_run = {repeats[0].run.name: repeats for repeats in zip(*samples, strict=True)}
    proposals = [calibrate(one, by_run.get(one[0].run.recipe.reference, one)) for one in by_run.values()]
    if reason:
        today = datetime.date.today()
        stored = {
            (one.platform, one.name): Calibration(reason=reason, date=today, samples=one.samples, limits=one.limits)
            for one in proposals
        }
        store_calibrations(suite.path, stored)
    return proposals


def _repeated(suite: Suite, request: Request, repeats: int) -> Samples:
    runs = _with_curves(suite, select_runs(suite, request))

    def others(folder: Path) -> list[Job]:
        numbers = range(2, repeats + 1)
        return [
            Job(run, folder / "repeats" / str(n) / run.name, f"{run.name}, repeat {n}") for n in numbers for run in runs
        ]

    experiment = run_experiment("calibrate", suite, runs, others, request)
    experiment.save(judge_runs(experiment.plain, lambda _: None))
    every = [*experiment.plain, *experiment.variants]
    return [every[start : start + len(runs)] for start in range(0, len(every), len(runs))]


def _with_curves(suite: Suite, runs: Sequence[Run]) -> list[Run]:
    """A known defect's distance from its reference is no noise."""
    if chosen := [run for run in runs if run.steps and not run.spec.known_defect]:
        return suite.with_references(chosen)
    raise UsageError("these runs have no curve, or are known defects, so they have no noise to measure. Name others.")


def _run_of_logs(suite: Suite, request: Request, first: Path, reading: Options, must_be_named: bool) -> Run:
    """Plain logs are of the one run that is named; or of no suite's, and the first says what to expect."""
    named = named_runs(suite, request) or (list(suite.runs.values()) if must_be_named else [])
    if len(named) > 1:
        raise UsageError("say whose logs these are: name one run with --task.")
    if named:
        return next(run for run in _with_curves(suite, named) if run.name == named[0].name)
    read = {key: value for key, value in asdict(reading).items() if key != "metrics"}
    return lone_run("logs", outline(read_side(first, reading)) | {"read": read})


def _evidence_at(run: Run, path: Path) -> Evidence:
    return read_evidence(run, [path]) if path.is_dir() else evidence_of(run, path, {0: path})


def _examine(evidence: Evidence, request: Request) -> Examined:
    return examine(evidence, request.platform, request.segments)


def _refuse_unusable(samples: Samples) -> None:
    first = samples[0][0]
    for one in (one for sample in samples for one in sample):
        problem = next((finding.message for finding in one.findings), None)
        if not problem and any(is_placeholder(curve.rows["loss"]) for curve in one.curves):
            problem = "its loss is constant, like a placeholder"
        same = next(other for other in samples[0] if other.run.recipe_name == one.run.recipe_name)
        if not problem and one.platform != first.platform:
            problem = f"it trained on {one.platform}, and the first on {first.platform}"
        inputs = replace(same.origin, environment={}, commit=None)  # Machines may differ: that is noise too.
        if not problem and (changes := inputs.changes_to(one.origin)):
            problem = f"it is no repeat of {same.evidence.folder}, since {'; '.join(map(str, changes))}"
        if problem:
            raise RefusedError(f"{one.evidence.folder} is no sample of noise: {problem}. No limit was changed.")
