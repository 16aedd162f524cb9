"""`faults`: plant each bug in a real run, and judge it as `check` would."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.commands.faults.catalogue import CONTROLS, FAULTS, Control, Fault
from accuracy.commands.faults.printing import proof_json, proof_lines
from accuracy.commands.faults.trials import FLAGS_2021, STEPS_2021, Proof, Trial, caught_in_2021
from accuracy.commands.options import empty_result, launch_options, suite_from
from accuracy.errors import UsageError
from accuracy.files import write_atomically
from accuracy.launch.process import Job
from accuracy.locate.tensor import STORED, Case, locate
from accuracy.report.terminal import print_lines
from accuracy.report.text import columns
from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import RunResult, Stage
from accuracy.runs.baselines import Rerun, RightSide, StoredTruth
from accuracy.runs.execute import LaunchOptions, execute_all, plan_launch
from accuracy.runs.workspace import jobs_in, open_workspace
from accuracy.suite.model import Suite
from accuracy.suite.selection import Selection
from accuracy.yamlfile import suggestion

# The planted hang would otherwise hold a core for the suite's whole stall timeout.
HANG_SECONDS = 45.0
UNCHANGED = "unchanged"


def run(args: argparse.Namespace) -> int:
    if args.list:
        faults = [(fault.name, fault.about) for fault in FAULTS]
        print_lines(columns([*faults, *((control.name, "A control") for control in CONTROLS)]))
        return 0
    proof = prove(args)
    print_lines(proof_lines(proof))
    if args.json:
        write_atomically(args.json, proof_json(proof))
    return proof.verdict.exit_code


def prove(args: argparse.Namespace) -> Proof:
    suite, (faults, controls) = suite_from(args), _select(args.fault)
    cases: list[Fault | Control] = [*faults, *controls]
    if absent := sorted({case.run for case in cases} - suite.runs.keys()):
        raise UsageError(
            f"faults are planted in the built-in trainer, and {suite.path} has no run {absent[0]}. "
            "Start in a folder with no accuracy.yaml, or in one that `accuracy init --builtin` made."
        )
    runs = suite.select(case.run for case in cases)
    # That gate reads steps which a shorter recipe does not have.
    for_2021 = [fault for fault in faults if args.gate_2021 and set(STEPS_2021) <= set(suite.runs[fault.run].steps)]
    truth, launch = StoredTruth(suite, runs), plan_launch(suite, runs, launch_options(args))
    with open_workspace(empty_result(args, suite, Selection(runs)), runs) as workspace:
        folder = workspace.folder
        jobs = [*jobs_in(folder, runs), *(_job(suite, case, folder / "trials") for case in cases)]
        jobs += _jobs_of_2021(suite, for_2021, folder / "2021")
        ended = {logs.folder: logs for logs in execute_all(jobs, launch)}

    def judged(parent: Path, name: str) -> RunResult:
        """Judge a run beside its reference, if that is all that it answers to."""
        recipe = suite.runs[name].recipe
        pair = [ended[parent / name]]
        if not recipe.stored_truth and name != recipe.reference:
            pair.append(ended[folder / recipe.reference])
        return truth.judge(pair)[0]

    plain = {run.name: Trial(UNCHANGED, folder, judged(folder, run.name)) for run in runs}
    trials = {}
    for case in cases:
        own_folder = folder / "trials" / case.name
        trial = Trial(case.name, own_folder, judged(own_folder, case.run))
        workspace.save([trial.result], own_folder)
        if isinstance(case, Fault):
            old = [ended[folder / "2021" / name / case.run] for name in (case.name, UNCHANGED) if case in for_2021]
            passes = plain[case.run].result.verdict is Verdict.PASS
            in_2021 = caught_in_2021(*old) if old else None
            trial = replace(trial, shows_as=case.shows_as, passes_unplanted=passes, caught_in_2021=in_2021)
        trials[case.name] = trial

    if args.locate:
        trials |= _located([trials[fault.name] for fault in faults], suite, launch_options(args), folder)
    harmless = [*(trials[control.name] for control in controls), *plain.values()]
    proof = Proof(folder, [trials[fault.name] for fault in faults], harmless, workspace.result([]).seconds)
    results = [trial.result for trial in plain.values()]
    if proof.verdict.is_red:
        why = "a fault or a control went wrong"
        results.append(RunResult.broken("faults", "faults", folder, Kind.GATE_UNPROVEN, why))
    workspace.save(results)
    return proof


def _located(trials: Sequence[Trial], suite: Suite, options: LaunchOptions, folder: Path) -> dict[str, Trial]:
    """Search each numeric fault that was caught, against the stored fingerprints or else the unchanged reference."""
    numeric = [trial for trial in trials if isinstance(trial.shows_as, Stage) and trial.caught]
    cases = []
    for trial in numeric:
        run = suite.runs[trial.result.name]
        reference = suite.runs[run.recipe.reference]
        unchanged = RightSide(f"{reference.name} without the fault", Rerun(reference, reference.name, options))
        rerun = Rerun(run, f"{trial.name}/{run.name}", replace(options, env={"ACCURACY_FAULT": trial.name}))
        cases.append(Case(trial.result, rerun, [STORED, unchanged]))
    located = zip(numeric, locate(cases, suite, folder), strict=True)
    return {trial.name: replace(trial, result=result) for trial, result in located}


def _select(names: Sequence[str]) -> tuple[list[Fault], list[Control]]:
    known = [*(fault.name for fault in FAULTS), *(control.name for control in CONTROLS)]
    for name in names:
        if name not in known:
            raise UsageError(f"no fault or control is called {name!r}. {suggestion(name, known)}")
    chosen = names or known
    return [case for case in FAULTS if case.name in chosen], [case for case in CONTROLS if case.name in chosen]


def _jobs_of_2021(suite: Suite, faults: Sequence[Fault], parent: Path) -> list[Job]:
    unchanged = [Control(UNCHANGED, name) for name in dict.fromkeys(fault.run for fault in faults)]
    cases: list[Fault | Control] = [*faults, *unchanged]
    return [replace(_job(suite, case, parent), flags=FLAGS_2021) for case in cases]


def _job(suite: Suite, case: Fault | Control, parent: Path) -> Job:
    run, folder, label = suite.runs[case.run], parent / case.name / case.run, f"{case.name} in {case.run}"
    if isinstance(case, Control):
        return Job(run, folder, label, case.flags, case.env)
    if case.shows_as is Kind.STALLED:
        run = replace(run, spec=run.spec.model_copy(update={"stall_timeout": HANG_SECONDS}))
    return Job(run, folder, label, env={"ACCURACY_FAULT": case.name})
