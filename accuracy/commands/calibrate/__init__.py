"""`calibrate`: repeat runs, or read repeats, and propose limits from their noise. No stored truth is used."""

import argparse
import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.commands.calibrate.limits import Calibrated, calibrate
from accuracy.commands.calibrate.printing import calibration_json, calibration_lines
from accuracy.errors import RefusedError, UsageError
from accuracy.files import write_atomically
from accuracy.judge.ending import RunLogs
from accuracy.judge.expected import NOTHING
from accuracy.judge.validate import ValidatedRun, validate
from accuracy.judge.verdict import judge
from accuracy.launch.process import Job
from accuracy.launch.status import read_status
from accuracy.parsing.model import Options
from accuracy.report.terminal import print_lines
from accuracy.results.model import RunResult
from accuracy.runs.describe import lone_run, outline, reading_keys
from accuracy.runs.execute import execute_all, plan_launch
from accuracy.runs.invocation import new_invocation, open_workspace
from accuracy.runs.read import find_runs, read_files, read_run, worker_logs
from accuracy.runs.select import Request, Selection, named_runs, requested_suite, select_runs
from accuracy.runs.sources import read_source, reading_options
from accuracy.suite.edit import store_calibrations
from accuracy.suite.load import is_in_installed_package
from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import Calibration

# Each holds one repeat of every run.
Samples = Sequence[Sequence[ValidatedRun]]


def run(args: argparse.Namespace) -> int:
    sources = [*args.sources, *args.more]
    if args.write != (args.reason is not None):
        raise UsageError("--write and --reason TEXT go together. Give both to store the limits, or neither.")
    if sources and args.trainer_flags:
        raise UsageError("with existing logs nothing is launched, so the flags after -- would have no effect.")
    request = replace(Request.of(args), outputs=())
    proposals = measure(request, sources, args.repeats, reading_options(args), args.reason)
    outcome = "Stored in the suite, under `calibrated`." if args.write else 'To store them: --write --reason "..."'
    print_lines([*calibration_lines(proposals), outcome])
    if args.json:
        write_atomically(args.json, calibration_json(proposals))
    return 0


def measure(
    request: Request, sources: Sequence[Path], repeats: int, reading: Options, reason: str | None
) -> list[Calibrated]:
    """With a reason, also store the limits in the suite."""
    suite = requested_suite(request)
    if reason and is_in_installed_package(suite.path):
        raise UsageError("the installed suite is never written to. Copy it out with `accuracy init --builtin` first.")
    if (len(sources) or repeats) < 2 or len({path.resolve() for path in sources}) < len(sources):
        raise UsageError("noise shows only between different repeats. Give at least two, and better nine.")
    if not sources:
        samples = _repeated(suite, request, repeats)
    elif all(path.is_dir() and not worker_logs(path) for path in sources):
        runs = _with_curves(suite, select_runs(suite, replace(request, logs=sources[:1])).runs)
        samples = [[validate(logs, request.policy) for logs in find_runs(runs, [path])] for path in sources]
    else:
        run = _run_of_logs(suite, request, sources[0], reading, must_be_named=reason is not None)
        samples = [[validate(_logs_at(run, path), request.policy)] for path in sources]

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
    selection = select_runs(suite, request)
    runs = _with_curves(suite, selection.runs)
    launch = plan_launch(suite, runs, request)
    invocation = new_invocation("calibrate", suite, Selection(runs, selection.skipped), request)
    with open_workspace(invocation, runs, request) as workspace:
        jobs = workspace.jobs
        for number in range(2, repeats + 1):
            folder = workspace.folder / "repeats" / str(number)
            jobs += [Job(run, folder / run.name, f"{run.name}, repeat {number}") for run in runs]
        every = [validate(logs, request.policy) for logs in execute_all(jobs, launch)]
    samples = [every[start : start + len(runs)] for start in range(0, len(every), len(runs))]
    workspace.save(list(map(RunResult.of, judge(samples[0], [NOTHING] * len(runs)))))
    return samples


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
    return lone_run("logs", outline(read_source(first, reading)) | {"read": reading_keys(reading)})


def _logs_at(run: Run, path: Path) -> RunLogs:
    """Such logs may have been launched under any name."""
    if not path.is_dir():
        return read_files(run, path, {0: path})
    status = read_status([path])
    return read_run(run, [path], status and status.model_copy(update={"run": None}))


def _refuse_unusable(samples: Samples) -> None:
    first = samples[0][0]
    for one in (one for sample in samples for one in sample):
        problem = next((finding.message for finding in one.findings), None)
        if not problem and one.has_placeholder:
            problem = "its loss is constant, like a placeholder"
        same = next(other for other in samples[0] if other.run.recipe_name == one.run.recipe_name)
        if not problem and one.platform != first.platform:
            problem = f"it trained on {one.platform}, and the first on {first.platform}"
        inputs = replace(same.origin, environment={}, commit=None)  # Machines may differ: that is noise too.
        if not problem and (changes := inputs.changes_to(one.origin)):
            problem = f"it is no repeat of {same.logs.folder}, since {'; '.join(map(str, changes))}"
        if problem:
            raise RefusedError(f"{one.logs.folder} is no sample of noise: {problem}. No limit was changed.")
