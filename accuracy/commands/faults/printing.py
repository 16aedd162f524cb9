"""The table of planted bugs, in words and as JSON."""

from collections.abc import Iterator
from typing import Any

from accuracy.commands.faults.trials import Proof, Trial
from accuracy.report import text
from accuracy.report.location import short_form
from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import Stage
from accuracy.results.store import strict_json


def proof_lines(proof: Proof) -> Iterator[str]:
    with_2021 = any(trial.caught_in_2021 is not None for trial in proof.faults)
    header = ("fault", "run", "caught", "step", "margin", "stage named", "2021")
    rows = [row[: len(header) - (not with_2021)] for row in [header, *map(_fault_row, proof.faults)]]
    yield from [*text.columns(rows), ""] if proof.faults else []
    searched = [trial for trial in proof.faults if trial.result.location or trial.result.not_located]
    yield from [*text.columns([("fault", "first wrong"), *map(_location_row, searched)]), ""] if searched else []
    controls = [
        (trial.name, trial.result.name, text.word(trial.result.verdict), _size(trial)) for trial in proof.controls
    ]
    yield from [*text.columns([("control", "run", "verdict", "max diff"), *controls]), ""]
    for trial in [*(fault for fault in proof.faults if not fault.caught), *proof.controls]:
        if trial.result.verdict.is_red:
            yield from [
                f"{trial.name}, {trial.result.name}:",
                *(f"  {line}" for line in text.details(trial.result)),
                "",
            ]
    for trial in proof.faults:
        if not trial.ran:
            yield f"{trial.name}: {trial.result.name} never called the planted code. Adapt it in workloads/faults/."
    yield from text.wrap(" ".join(_summary(proof, with_2021)), indent="")
    yield f"Logs: {proof.folder}"


def proof_json(proof: Proof) -> bytes:
    faults = [
        _entry(trial)
        | {"ran": trial.ran, "caught": trial.caught, "caught_in_2021": trial.caught_in_2021}
        | {"location": trial.result.location and trial.result.location.model_dump(mode="json", exclude={"profile"})}
        | {"expected_stage": trial.shows_as.value if isinstance(trial.shows_as, Stage) else None}
        for trial in proof.faults
    ]
    controls = [_entry(trial) | {"passed": trial.result.verdict is Verdict.PASS} for trial in proof.controls]
    frame = {"verdict": proof.verdict.value, "log_dir": str(proof.folder), "seconds": proof.seconds}
    return strict_json(frame | {"faults": faults, "controls": controls})


def _entry(trial: Trial) -> dict[str, Any]:
    run = trial.result
    return {
        "name": trial.name,
        "run": run.name,
        "verdict": run.verdict.value,
        "first_bad_step": run.first_bad_step,
        "max_abs_diff": run.max_abs_diff,
        "margin": run.margin,
        "stage": run.stage and run.stage.value,
        "evidence": run.evidence,
        "log_dir": str(trial.folder),
    }


def _fault_row(trial: Trial) -> tuple[str, ...]:
    run, is_numeric = trial.result, isinstance(trial.shows_as, Stage)
    named = run.stage.value if run.stage else "-"
    if isinstance(trial.shows_as, Kind) and trial.caught:
        named = f"({trial.shows_as.value.replace('_', ' ')})"
    elif run.stage and run.stage is not trial.shows_as:
        named += " (wrong)"
    margin = f"{run.margin:,.0f}x" if is_numeric and run.margin is not None else "-"
    old = {True: "yes", False: "no", None: "-"}[trial.caught_in_2021]
    step = "-" if run.first_bad_step is None else str(run.first_bad_step)
    return trial.name, run.name, "yes" if trial.caught else "NO", step, margin, named, old


def _location_row(trial: Trial) -> tuple[str, str]:
    if not (location := trial.result.location):
        return trial.name, f"not located: {trial.result.not_located}"
    return trial.name, short_form(location) + ("" if location.sure else " (unsure)")


def _size(trial: Trial) -> str:
    return "-" if trial.result.max_abs_diff is None else f"{trial.result.max_abs_diff:.1e}"


def _summary(proof: Proof, with_2021: bool) -> Iterator[str]:
    passed = sum(trial.result.verdict is Verdict.PASS for trial in proof.controls)
    yield f"Caught {sum(trial.caught for trial in proof.faults)} of {len(proof.faults)} faults;"
    yield f"{passed} of {len(proof.controls)} controls pass."
    if numeric := [trial for trial in proof.faults if isinstance(trial.shows_as, Stage)]:
        right = sum(trial.result.stage is trial.shows_as for trial in numeric)
        smallest = min(trial.result.margin or 0.0 for trial in numeric)
        yield f"The stage is right for {right} of {len(numeric)} numeric faults."
        yield f"Their least margin over a limit is {smallest:,.0f}x."
    if with_2021:
        yield f"The 2021 gate catches {sum(bool(trial.caught_in_2021) for trial in proof.faults)}."
    yield f"It took {proof.seconds:.0f} s."
