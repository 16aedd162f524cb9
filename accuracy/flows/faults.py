"""`faults`: plant each bug in a real run, and judge it as `check` would."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.flows.catalogue import CONTROLS, FAULTS, Control, Fault
from accuracy.flows.experiment import run_experiment
from accuracy.flows.request import Request
from accuracy.flows.standards import stored_truth
from accuracy.judge.evidence import Examined
from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.result import RunResult
from accuracy.judge.trials import FLAGS_2021, Proof, Trial, caught_in_2021
from accuracy.judge.verdicts import judge_runs
from accuracy.launch.process import Job
from accuracy.suite.load import load_suite
from accuracy.suite.model import Suite
from accuracy.yamlfile import suggestion

# The planted hang would otherwise hold a core for the suite's whole stall timeout.
HANG_SECONDS = 45.0
UNCHANGED = "unchanged"


def prove(request: Request, names: Sequence[str], with_2021: bool) -> Proof:
    suite, (faults, controls) = load_suite(request.suite), _select(names)
    cases: list[Fault | Control] = [*faults, *controls]
    if absent := sorted({one.run for one in cases} - suite.runs.keys()):
        raise UsageError(
            f"faults are planted in the built-in trainer, and {suite.path} has no run {absent[0]}. "
            "Start in a folder with no accuracy.yaml, or in one that `accuracy init --builtin` made."
        )
    runs = suite.select(one.run for one in cases)
    standard_of = stored_truth(suite, runs, request)

    def variants(folder: Path) -> list[Job]:
        planted = [_job(suite, one, folder / "trials") for one in cases]
        again: list[Fault | Control] = [
            *faults,
            *(Control(UNCHANGED, run) for run in dict.fromkeys(one.run for one in faults)),
        ] * with_2021
        return [*planted, *(replace(_job(suite, one, folder / "2021"), flags=FLAGS_2021) for one in again)]

    def judge(examined: Examined) -> RunResult:
        return judge_runs([examined], standard_of)[0]

    experiment = run_experiment("faults", suite, runs, variants, request)
    folder = experiment.frame.folder
    by_folder = {one.evidence.folder: one for one in experiment.variants}
    plain = {one.run.name: Trial(UNCHANGED, folder, judge(one)) for one in experiment.plain}

    def trial(one: Fault | Control) -> Trial:
        done = Trial(one.name, folder / "trials" / one.name, judge(by_folder[folder / "trials" / one.name / one.run]))
        experiment.save([done.result], done.folder)
        if isinstance(one, Control):
            return done
        old = [by_folder[folder / "2021" / name / one.run] for name in (one.name, UNCHANGED) if with_2021]
        passes = plain[one.run].result.verdict is Verdict.PASS
        return replace(
            done, shows_as=one.shows_as, passes_unplanted=passes, caught_in_2021=caught_in_2021(*old) if old else None
        )

    proof = Proof(folder, list(map(trial, faults)), [*map(trial, controls), *plain.values()], experiment.frame.seconds)
    unproven = RunResult("faults", "faults", folder, (Finding(Kind.GATE_UNPROVEN, "a fault or a control went wrong"),))
    experiment.save([*(one.result for one in plain.values()), *[unproven] * proof.verdict.is_red])
    return proof


def _select(names: Sequence[str]) -> tuple[list[Fault], list[Control]]:
    known = [*(one.name for one in FAULTS), *(one.name for one in CONTROLS)]
    for name in names:
        if name not in known:
            raise UsageError(f"no fault or control is called {name!r}. {suggestion(name, known)}")
    chosen = names or known
    return [one for one in FAULTS if one.name in chosen], [one for one in CONTROLS if one.name in chosen]


def _job(suite: Suite, one: Fault | Control, parent: Path) -> Job:
    run, folder, label = suite.runs[one.run], parent / one.name / one.run, f"{one.name} in {one.run}"
    if isinstance(one, Control):
        return Job(run, folder, label, one.flags, one.env)
    if one.shows_as is Kind.STALLED:
        run = replace(run, spec=run.spec.model_copy(update={"stall_timeout": HANG_SECONDS}))
    return Job(run, folder, label, env={"ACCURACY_FAULT": one.name})
