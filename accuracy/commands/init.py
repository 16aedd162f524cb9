"""`init`: write a suite for the user's own trainer, or a copy of the built-in one."""

import argparse
import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from accuracy.errors import AccuracyError, LogError, RefusedError, UsageError
from accuracy.judge.ending import ending_findings
from accuracy.judge.first_limits import LOSS_LIMIT_WITHOUT_TRIAL, first_limits
from accuracy.judge.health import describe_health
from accuracy.judge.logs import RunLogs
from accuracy.launch.collect import copy_logs
from accuracy.launch.probed import BACKWARD, LOSS_SOURCE
from accuracy.launch.process import Job
from accuracy.parsing.model import Log, Options
from accuracy.redaction import redact_arguments
from accuracy.report.terminal import print_lines
from accuracy.report.text import wrap
from accuracy.results.findings import Finding, name_steps
from accuracy.runs.describe import is_idle, lone_run, outline, probed_outline, reading_keys
from accuracy.runs.execute import LaunchOptions, execute_all, plan_launch
from accuracy.runs.read import read_run, worker_logs
from accuracy.runs.sources import read_source, reading_options
from accuracy.runs.written import Search
from accuracy.suite.limit import Limit
from accuracy.suite.load import OWN_SUITE, suite_of
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.schema import SCHEMA
from accuracy.suite.starter import built_in_files, json_schema, starter_suite
from accuracy.yamlfile import parse_document

NAME = "train"
TRY_AGAIN = "Nothing was written. Fix the cause, and run the command again."
TRY_AGAIN_OR_SKIP = f"{TRY_AGAIN}\nTo write a suite with no trial run, use `accuracy init --steps N -- ...`."
TRY_THE_PROBE = "For PyTorch or Paddle, `accuracy init --probe -- ...` takes the metrics from inside the trainer."
NAME_THE_FILE = "If the trainer logs to a file, name it: `accuracy init --logs 'out/*.csv' -- ...`."
NO_TRIAL = (
    f"Note: nothing was trained, so the loss gets a limit of {LOSS_LIMIT_WITHOUT_TRIAL}, which allows for the rounding "
    "of float32. If the loss is printed with fewer than 7 digits, `accuracy calibrate` measures a limit that fits."
)
GITIGNORE = Path(".gitignore")
# The nights' logs, and the locks that a change of the truth or of the suite takes.
IGNORE_RULES = ("/logs/", "/groundtruth/.lock", "/.lock")
# With fewer significant digits of the loss, a small bug hides in the rounding.
ENOUGH_DIGITS = 7


def run(args: argparse.Namespace) -> int:
    if bool(args.trainer_flags) == (args.builtin or args.schema):
        raise UsageError(
            "give either your command, as in `accuracy init -- python train.py`, or --builtin or --schema."
        )
    if args.globs and not args.trainer_flags:
        raise UsageError("--logs names the files that your command writes. Give the command after --.")
    if args.probe and (not args.trainer_flags or args.globs):
        raise UsageError("--probe needs your command, and takes no --logs: `accuracy init --probe -- python train.py`.")
    if args.schema:
        print(json_schema(), end="")
    elif args.builtin:
        files = built_in_files()
        _create_files(files)
        wrote = f"Wrote accuracy.yaml, scripts/ and groundtruth/: {len(files)} files."
        print_lines([wrote, *_ignore_our_files(), "Next: accuracy check"])
    else:
        _refuse_secrets([*args.trainer_flags, *(args.globs or [])])
        suite = _write_suite(_given_keys(args), args.steps, reading_options(args), LaunchOptions(timeout=args.timeout))
        (trained,) = suite.runs.values()
        checked = f"{', '.join(trained.recipe.limits)} at {name_steps(trained.step_array)}"
        where = f" in {', '.join(trained.globs)}" if trained.globs else ""
        wrote = f"Wrote {suite.path}, which checks {checked}{where}."
        print_lines([wrote, *_ignore_our_files(), 'Next: accuracy update --reason "first baseline"'])
    return 0


def _given_keys(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keys of the run that the command line decides."""
    keys = {
        "command": list(args.trainer_flags),
        "probe": args.probe,
        "stop": args.probe and args.steps is not None,
        "logs": args.globs,
        "read": reading_keys(reading_options(args)),
    }
    return {key: value for key, value in keys.items() if value}


def _write_suite(given: dict[str, Any], steps: int | None, reading: Options, launching: LaunchOptions) -> Suite:
    """Run the command once to see what it logs. With `steps` that is skipped, unless the probe can stop it there."""
    _refuse_existing([OWN_SUITE])
    keys = given | {"steps": steps or 1, "limits": {"loss": LOSS_LIMIT_WITHOUT_TRIAL.written()}}
    if steps is None or given.get("probe"):
        keys = given | _trial(keys, reading, launching)
    else:
        print_lines(wrap(NO_TRIAL))
    suite = _suite(keys)
    _create_files({OWN_SUITE: starter_suite(NAME, keys).encode()})
    return suite


def _create_files(files: Mapping[Path, bytes]) -> None:
    """Create all of these files or none. One that exists is never replaced, even if the trial run has just made it."""
    _refuse_existing(list(files))
    created = []
    for path, content in files.items():
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("xb") as file:
                created.append(path)
                file.write(content)
            if path.suffix == ".sh":
                path.chmod(path.stat().st_mode | 0o100)
        except OSError as error:
            for ours in created:
                with suppress(OSError):
                    ours.unlink()
            raise AccuracyError(
                f"cannot write {path}: {error.strerror}. Nothing was written. Check the folder and the free space."
            ) from error


def _refuse_secrets(arguments: Sequence[str]) -> None:
    if (redacted := redact_arguments(arguments)) != list(arguments):
        raise UsageError(
            f"the command holds a secret, which would be committed with {OWN_SUITE}: {shlex.join(redacted)}\n"
            "Nothing was written. Put the secret in an environment variable, which every run inherits. "
            "If the trainer needs it as an argument, let a shell fill it in:\n"
            """  accuracy init -- bash -c 'python train.py --hf_token "$HF_TOKEN" "$@"' train\n"""
            f"If it is no secret, run init without it, and then add it to the command in {OWN_SUITE}."
        )


def _suite(keys: Mapping[str, Any]) -> Suite:
    return suite_of(parse_document(OWN_SUITE, starter_suite(NAME, keys).encode(), SCHEMA))


def _trial(keys: dict[str, Any], reading: Options, launching: LaunchOptions) -> dict[str, Any]:
    """Run the command, and return the keys of the run that its logs decide."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, NAME)
        found = _launch(keys, folder, reading, launching)
        trial = _suite(keys | found).runs[NAME]
        if trial.globs and not worker_logs(folder):
            raise RefusedError(
                f"the trial run wrote no file that matches {', '.join(trial.globs)}.\n{TRY_AGAIN_OR_SKIP}"
            )
        advice = _advice(trial)
        try:
            source = read_source(
                folder if trial.spec.probe or trial.globs else folder / "workerlog.0",
                Options() if trial.spec.probe else reading,
            )
            found |= probed_outline(source) if trial.spec.probe else outline(source)
        except LogError as error:
            problem = str(error).replace(str(folder / "workerlog.0"), ", ".join(trial.globs) or "the command's output")
            raise RefusedError(f"{problem}\n{advice}") from error
        if trial.spec.stop and found["steps"] != keys["steps"]:
            raise RefusedError(
                f"the trainer ended after {found['steps']} steps. Nothing was written. Give a smaller --steps."
            )
        logs = read_run(lone_run(NAME, keys | found), [folder])
        _refuse_unhealthy(logs)
        _refuse_findings(logs.findings, advice)
    working = [log for log in source.logs.values() if not is_idle(log)]
    limits, remarks = first_limits({metric: Limit(**bounds) for metric, bounds in found["limits"].items()}, working)
    print_lines([line for remark in [*remarks, *_remarks(working), *_probe_remarks(logs)] for line in wrap(remark)])
    return found | {"limits": {metric: limit.written() for metric, limit in limits.items()}}


def _launch(keys: dict[str, Any], folder: Path, reading: Options, launching: LaunchOptions) -> dict[str, Any]:
    """Leave the trial's logs in the folder. If they had to be searched for, return the key `logs`."""
    suite = _suite(keys)
    trial = suite.runs[NAME]
    if not trial.spec.stop:
        trial = replace(trial, recipe=trial.recipe.model_copy(update={"steps": 0}))  # Its steps are not known yet.
    search = Search(keys["command"]) if trial.logs_to_stdout and not trial.spec.probe else None
    with closing(search) if search else nullcontext():
        (logs,) = execute_all([Job(trial, folder, "trial run")], plan_launch(suite, [trial], launching))
        _refuse_findings(list(ending_findings(logs)), TRY_AGAIN if trial.spec.probe else TRY_AGAIN_OR_SKIP)
        if not search or _has_sound_rows(logs) or not (written := search.best_log(reading)):
            return {}
    copy_logs(trial, written.starts, folder)
    return {"logs": [written.glob]}


def _advice(trial: Run) -> str:
    """Say what else to try when the trial's logs are of no use."""
    if trial.spec.probe:
        return TRY_AGAIN
    return "\n".join(
        [TRY_THE_PROBE, TRY_AGAIN_OR_SKIP] if trial.globs else [NAME_THE_FILE, TRY_THE_PROBE, TRY_AGAIN_OR_SKIP]
    )


def _remarks(logs: Sequence[Log]) -> Iterator[str]:
    """Say what a check of these logs cannot see."""
    yield from dict.fromkeys(f"Warning: {warning}" for log in logs for warning in log.warnings)
    if (digits := max(log.resolution["loss"].digits for log in logs)) < ENOUGH_DIGITS:
        yield f"Note: the loss is printed with {digits} digits, so a small bug may not show. {TRY_THE_PROBE}"


def _probe_remarks(logs: RunLogs) -> Iterator[str]:
    yield from describe_health(logs.health)[1]
    if logs.environment.get(LOSS_SOURCE) == BACKWARD:
        yield (
            "Note: the trainer prints no loss of the whole batch, so `loss` is the sum of what it calls `backward` on. "
            "If another run's loop sums it differently, the two are compared by their gradients and updates."
        )


def _refuse_unhealthy(logs: RunLogs) -> None:
    if findings := describe_health(logs.health)[0]:
        problems = "\n".join(f"- {finding.message}." for finding in findings)
        raise RefusedError(
            f"the trial run fails a health check, and a truth would record that bug:\n{problems}\n"
            f"{TRY_AGAIN} If the trainer does this on purpose, run `accuracy init --steps N -- ...`, and add "
            f"`probe: true` and that `accept` to the run in {OWN_SUITE}."
        )


def _has_sound_rows(logs: RunLogs) -> bool:
    """A progress bar skips other steps in every run. Rich's leaves only its last draw, wrapped in mid-field."""
    return any(
        len(log.rows) > 1 and not (is_idle(log) or log.is_from_a_bar or log.damaged) for log in logs.ranks.values()
    )


def _ignore_our_files() -> list[str]:
    """Add the rules that `.gitignore` lacks, and say so. The suite is of use even where that fails."""
    try:
        with GITIGNORE.open("ab+") as file:
            file.seek(0)
            content = file.read()
            present = {line.strip(b" /").decode(errors="replace") for line in content.splitlines()}
            missing = [rule for rule in IGNORE_RULES if rule.strip("/") not in present]
            end = b"\r\n" if b"\r\n" in content else b"\n"
            if missing and content and not content.endswith(b"\n"):
                file.write(end)
            file.writelines(rule.encode() + end for rule in missing)
    except OSError as error:
        return [f"Could not write {GITIGNORE} ({error.strerror}). Have git ignore {', '.join(IGNORE_RULES)}."]
    return [f"Added {', '.join(missing)} to {GITIGNORE}."] if missing else []


def _refuse_findings(findings: Sequence[Finding], advice: str) -> None:
    if findings:
        excerpt = "".join(f"\n  | {line}" for line in findings[0].excerpt)
        raise RefusedError(f"the trial run cannot be judged: {findings[0].message}{excerpt}\n{advice}")


def _refuse_existing(paths: Sequence[Path]) -> None:
    if existing := [path for path in paths if os.path.lexists(path)]:
        raise UsageError(f"{existing[-1]} exists, and init overwrites nothing. Edit it, or move it away first.")
