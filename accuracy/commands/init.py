"""`init`: write a suite for the user's own trainer, or a copy of the built-in one."""

import argparse
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from accuracy.errors import LogError, RefusedError, UsageError
from accuracy.files import write_atomically
from accuracy.judge.curve import Policy
from accuracy.judge.ending import ending_findings
from accuracy.judge.validate import validate
from accuracy.launch.process import Job
from accuracy.parsing.model import Options
from accuracy.report.terminal import print_lines
from accuracy.report.text import wrap
from accuracy.results.findings import Finding, name_steps
from accuracy.runs.describe import LIMITS, lone_run, outline, probed_outline, reading_keys
from accuracy.runs.execute import execute_all, plan_launch
from accuracy.runs.read import read_run
from accuracy.runs.select import Request
from accuracy.runs.sources import read_source, reading_options
from accuracy.suite.load import OWN_SUITE, suite_of
from accuracy.suite.model import Suite
from accuracy.suite.schema import SCHEMA
from accuracy.suite.starter import built_in_files, json_schema, starter_suite
from accuracy.yamlfile import parse_document

NAME = "train"
WAY_OUT = "Nothing was written. Mend that, or skip the trial with `accuracy init --steps N -- ...` and edit the suite."
TRY_THE_PROBE = "For PyTorch or Paddle, `accuracy init --probe -- ...` takes the metrics from inside the trainer."
# With fewer significant digits of the loss, a small bug hides in the rounding.
ENOUGH_DIGITS = 7


def run(args: argparse.Namespace) -> int:
    if bool(args.trainer_flags) == (args.builtin or args.schema):
        raise UsageError(
            "give either your command, as in `accuracy init -- python train.py`, or --builtin or --schema."
        )
    if args.probe and (not args.trainer_flags or reading_keys(reading_options(args))):
        raise UsageError("--probe reads no log. Give it only your command: `accuracy init --probe -- python train.py`.")
    if args.schema:
        print(json_schema(), end="")
    elif args.builtin:
        count = len(_copy_built_in())
        print_lines([f"Wrote accuracy.yaml, scripts/ and groundtruth/: {count} files.", "Next: accuracy check"])
    else:
        suite = _write_suite(args.trainer_flags, args.steps, args.probe, reading_options(args), Request.of(args))
        (trained,) = suite.runs.values()
        checked = f"{', '.join(trained.recipe.limits)} at {name_steps(trained.step_array)}"
        print_lines([f"Wrote {suite.path}, which checks {checked}.", 'Next: accuracy update --reason "first baseline"'])
    return 0


def _write_suite(command: Sequence[str], steps: int | None, probe: bool, reading: Options, request: Request) -> Suite:
    """Without `steps`, run the command once to see what it logs."""
    _refuse_existing([OWN_SUITE])
    given: dict[str, Any] = {"command": list(command)}
    if probe:
        given["probe"] = True
    if read := reading_keys(reading):
        given["read"] = read
    keys = given | {"steps": steps or 1, "limits": {"loss": LIMITS["loss"]}}
    if steps is None:
        keys = given | _trial(keys, reading, replace(request, trainer_flags=()))
    suite = _suite(keys)
    write_atomically(OWN_SUITE, starter_suite(NAME, keys).encode())
    return suite


def _copy_built_in() -> list[Path]:
    files = built_in_files()
    _refuse_existing(list(files))
    for path, content in files.items():
        write_atomically(path, content)
        if path.suffix == ".sh":
            path.chmod(path.stat().st_mode | 0o100)
    return list(files)


def _suite(keys: Mapping[str, Any]) -> Suite:
    return suite_of(parse_document(OWN_SUITE, starter_suite(NAME, keys).encode(), SCHEMA))


def _trial(keys: dict[str, Any], reading: Options, request: Request) -> dict[str, Any]:
    suite = _suite(keys)
    trial = suite.runs[NAME]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, NAME)
        (logs,) = execute_all([Job(trial, folder, "trial run")], plan_launch(suite, [trial], request))
        _refuse_findings(list(ending_findings(logs)))
        try:
            source = read_source(folder if trial.spec.probe else folder / "workerlog.0", reading)
            found = probed_outline(source) if trial.spec.probe else outline(source)
        except LogError as error:
            problem = str(error).replace(str(folder / "workerlog.0"), "the command's output")
            advice = WAY_OUT if trial.spec.probe else f"{TRY_THE_PROBE}\n{WAY_OUT}"
            raise RefusedError(f"{problem}\n{advice}") from error
        _refuse_findings(validate(read_run(lone_run(NAME, keys | found), [folder]), Policy()).findings)
    digits = max(log.resolution["loss"].digits for log in source.logs.values() if len(log.rows))
    if digits < ENOUGH_DIGITS:
        print_lines(
            wrap(f"Note: the loss is printed with {digits} digits, in which a small bug hides. {TRY_THE_PROBE}")
        )
    return found


def _refuse_findings(findings: Sequence[Finding]) -> None:
    if findings:
        excerpt = "".join(f"\n  | {line}" for line in findings[0].excerpt)
        raise RefusedError(f"the trial run cannot be judged: {findings[0].message}{excerpt}\n{WAY_OUT}")


def _refuse_existing(paths: Sequence[Path]) -> None:
    if existing := [path for path in paths if os.path.lexists(path)]:
        raise UsageError(f"{existing[-1]} exists, and init overwrites nothing. Edit it, or move it away first.")
