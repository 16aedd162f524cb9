"""`calibrate`: repeat runs, or read repeats, and propose limits from their noise. No stored truth is used."""

import argparse
import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.commands.calibrate.limits import Noise
from accuracy.commands.calibrate.printing import calibration_json, calibration_lines
from accuracy.commands.calibrate.proposal import Proposal, Sample, propose
from accuracy.commands.options import (
    empty_result,
    launch_options,
    planned_launch,
    selection_from,
    suite_from,
    task_names,
)
from accuracy.errors import RefusedError, UsageError
from accuracy.files import write_atomically
from accuracy.judge.expected import NOTHING
from accuracy.judge.logs import RunLogs
from accuracy.judge.verdict import judge
from accuracy.launch.status import read_status
from accuracy.report.terminal import print_lines
from accuracy.runs.describe import lone_run, outline, reading_keys
from accuracy.runs.execute import execute_all
from accuracy.runs.read import find_runs, read_files, read_run, worker_logs
from accuracy.runs.repeats import Variant, further_launches, refuse_unusable, repeat_jobs
from accuracy.runs.sources import read_source, reading_options
from accuracy.runs.workspace import jobs_in, open_workspace
from accuracy.suite.edit import store_calibrations
from accuracy.suite.limit import Calibration
from accuracy.suite.load import is_in_installed_package, may_write_truth
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.selection import Selection

REPEATS, REPEATS_BESIDE_VARIANTS = 9, 2
UNCHANGED = "No limit was changed."


@dataclass(frozen=True)
class Round:
    """One launch of every run."""

    runs: Mapping[str, RunLogs]
    is_variant: bool

    @classmethod
    def of(cls, found: Sequence[RunLogs], is_variant: bool) -> "Round":
        return cls({logs.run.name: logs for logs in found}, is_variant)


def run(args: argparse.Namespace) -> int:
    sources = args.sources
    repeats = args.repeats or (REPEATS_BESIDE_VARIANTS if args.variants else REPEATS)
    _refuse_wrong_usage(args, sources, repeats)
    suite = suite_from(args)
    if args.write and is_in_installed_package(suite.path):
        raise UsageError("the installed suite is never written to. Copy it out with `accuracy init --builtin` first.")
    if args.write and args.suite is None and not may_write_truth(suite, is_named=False):
        raise UsageError(f"there is no suite here, so this would change {suite.path}. If you mean that, give --suite.")

    if sources:
        runs, rounds = _read(args, suite, sources)
    else:
        runs, rounds = _launch(args, suite, further_launches(repeats, args.variants))
    _refuse_unusable(rounds)
    proposals = [propose(samples) for measured in runs for samples in _samples(measured.name, rounds)]

    print_lines(calibration_lines(proposals))
    if args.json:
        write_atomically(args.json, calibration_json(proposals))
    if args.write:
        _refuse_unexplained(proposals)
        _refuse_blind(proposals)
    if not any(proposal.limits for proposal in proposals):
        print_lines(["No noise was measured, so there is nothing to store."])
    elif args.write:
        _store(suite, proposals, args.reason)
        print_lines([f"Stored the limits in {suite.path}, under `calibrated`. Commit that file."])
    elif not any(_unexplained(proposal) or _blind(proposal) for proposal in proposals):
        print_lines(['To store these limits, run the command again with --write --reason "...".'])
    return 0


def _refuse_wrong_usage(args: argparse.Namespace, sources: Sequence[Path], repeats: int) -> None:
    if args.write != (args.reason is not None):
        raise UsageError("--write and --reason TEXT go together. Give both to store the limits, or neither.")
    if sources and args.trainer_flags:
        raise UsageError("with existing logs nothing is launched, so the flags after -- would have no effect.")
    if sources and args.variants:
        raise UsageError("with existing logs nothing is launched. Name the variants' logs with --variant-logs.")
    if args.variant_logs and not sources:
        raise UsageError("--variant-logs needs the run's own logs too. Name those first, or use --variant.")
    paths = [*sources, *args.variant_logs]
    if (len(paths) or repeats + len(args.variants)) < 2 or len({path.resolve() for path in paths}) < len(paths):
        raise UsageError("noise is measured between different repeats. Give at least two, and nine if you can.")


def _launch(args: argparse.Namespace, suite: Suite, launches: Sequence[Variant]) -> tuple[list[Run], list[Round]]:
    selection = selection_from(args, suite)
    measured = _measured(suite, selection.runs)
    runs = suite.with_references(measured)
    launch = planned_launch(args, suite, runs, launch_options(args))
    with open_workspace(empty_result(args, suite, Selection(runs, selection.skipped)), runs) as workspace:
        found = execute_all([*jobs_in(workspace.folder, runs), *repeat_jobs(runs, workspace.folder, launches)], launch)
    rounds = [
        Round.of(found[number * len(runs) : (number + 1) * len(runs)], not variant.is_plain)
        for number, variant in enumerate([Variant(), *launches])
    ]
    workspace.save(judge(found[: len(runs)], [NOTHING] * len(runs)))
    return measured, rounds


def _read(args: argparse.Namespace, suite: Suite, sources: Sequence[Path]) -> tuple[list[Run], list[Round]]:
    paths = [*sources, *args.variant_logs]
    if all(path.is_dir() and not worker_logs(path) for path in paths):
        selection = selection_from(argparse.Namespace(**vars(args) | {"logs": sources[:1]}), suite)
        measured = _measured(suite, selection.runs)
        found = [find_runs(suite.with_references(measured), [path]) for path in paths]
    else:
        measured = [_run_of_logs(args, suite, sources[0])]
        found = [[_logs_at(measured[0], path)] for path in paths]
    return measured, [Round.of(logs, path in args.variant_logs) for logs, path in zip(found, paths, strict=True)]


def _measured(suite: Suite, runs: Sequence[Run]) -> list[Run]:
    """Return the runs that get limits: these, and those whose truth they share. A known defect's gap is no noise."""
    chosen = [run for run in runs if run.steps and not run.spec.known_defect]
    if not chosen:
        raise UsageError(
            "these runs have no curve, or are known defects, so they have no noise to measure. Name others."
        )
    names = {name for run in chosen for name in (run.name, run.recipe.reference)}
    return [run for run in suite.with_references(chosen) if run.name in names]


def _run_of_logs(args: argparse.Namespace, suite: Suite, first: Path) -> Run:
    """Return the run that these log files belong to. If none is named, the first log says what to expect."""
    names = task_names(args, suite)
    named = suite.select(names) if names else list(suite.runs.values()) if args.write else []
    if len(named) > 1:
        raise UsageError("the suite has several runs. Name the one that wrote these logs with --task.")
    if named:
        return next(run for run in _measured(suite, named) if run.name == named[0].name)
    reading = reading_options(args)
    keys = outline(read_source(first, reading)) | {"read": reading_keys(reading), "segments": args.segments}
    return replace(lone_run("logs", keys), platform=args.platform)


def _logs_at(run: Run, path: Path) -> RunLogs:
    """Such logs may have been launched under any name."""
    if not path.is_dir():
        return read_files(run, path, {0: path})
    status = read_status([path])
    return read_run(run, [path], status and status.model_copy(update={"run": None}))


def _refuse_unusable(rounds: Sequence[Round]) -> None:
    first = rounds[0].runs
    for launched in rounds:
        for name, sample in launched.runs.items():
            refuse_unusable(sample, first[name], launched.is_variant, UNCHANGED)
    for sample in first.values():
        reference = first.get((sample.run.as_mode or sample.run).recipe.reference, sample)
        refuse_unusable(sample, reference, False, UNCHANGED)


def _samples(name: str, rounds: Sequence[Round]) -> Iterator[list[Sample]]:
    """Yield the samples for each set of limits that a run has."""

    def paired(sample: RunLogs, launched: Round) -> Sample:
        return Sample(sample, launched.runs.get(sample.run.recipe.reference, sample), launched.is_variant)

    mode = rounds[0].runs[name].run.as_mode
    # A truth of its own is there to be tight, so variants loosen only the limits against the reference.
    yield [paired(launched.runs[name], launched) for launched in rounds if not (mode and launched.is_variant)]
    if mode and mode.recipe.reference in rounds[0].runs:
        yield [paired(launched.runs[name].as_mode, launched) for launched in rounds]


def _unexplained(proposal: Proposal) -> list[str]:
    return [noise.metric for noise in proposal.metrics if noise.unexplained and noise.metric in proposal.limits]


def _refuse_unexplained(proposals: Sequence[Proposal]) -> None:
    for proposal in filter(_unexplained, proposals):
        raise RefusedError(
            f"{proposal.run.name} differs from {proposal.run.recipe.reference} in {', '.join(_unexplained(proposal))} "
            f"by more than their noise explains, and a limit that passes that would hide a bug. {UNCHANGED} "
            "If the gap is only rounding, show that with harmless changes, as in --variant OMP_NUM_THREADS=2. "
            "If it is intended, give the run `own_truth: true` and `reference_limits` in the suite."
        )


def _blind(proposal: Proposal) -> list[Noise]:
    return [noise for noise in proposal.metrics if noise.blind_at is not None and noise.metric in proposal.limits]


def _refuse_blind(proposals: Sequence[Proposal]) -> None:
    for proposal in proposals:
        for noise in _blind(proposal):
            raise RefusedError(
                f"the launches of {proposal.run.name} lie so far apart that the limit for {noise.metric} would be "
                f"{noise.limit.at(noise.blind_at or 0)} at step {noise.blind_at}, and a real bug would pass it. "
                f"{UNCHANGED} Seed the trainer, or leave out a launch that went wrong. If each run must "
                f"have its own seed, use `limits: {{{noise.metric}: noise}}` with `update --repeats`."
            )


def _store(suite: Suite, proposals: Sequence[Proposal], reason: str) -> None:
    new = []
    for proposal in filter(lambda proposal: proposal.limits, proposals):
        run, by_hand = proposal.run, proposal.run.limits_by_hand(proposal.platform)
        calibration = Calibration(
            reason=reason,
            date=datetime.date.today(),
            samples=proposal.samples,
            against=run.calibrated_against,
            flags=run.launched.own_flags,
            precision=run.precision,
            limits=proposal.limits,
            replaces={metric: by_hand[metric] for metric in proposal.limits},
        )
        new.append((proposal.platform, run.name, calibration))
    store_calibrations(suite.path, new)
