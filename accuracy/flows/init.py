"""`init`: write a suite for the user's own trainer, or a copy of the built-in one."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from accuracy.errors import LogError, RefusedError, StoppedError, UsageError
from accuracy.files import write_atomically
from accuracy.flows.evidence import read_evidence
from accuracy.flows.launching import launch_jobs, plan_launch
from accuracy.flows.outline import LIMITS, lone_run, outline
from accuracy.flows.request import Request
from accuracy.flows.sources import read_side
from accuracy.judge.evidence import Examined
from accuracy.judge.examine import examine
from accuracy.judge.process import process_findings
from accuracy.launch.process import Job
from accuracy.parsing.model import Options
from accuracy.suite.load import OWN_SUITE, suite_of
from accuracy.suite.model import Suite
from accuracy.suite.schema import SCHEMA, Reading
from accuracy.suite.starter import built_in_files, starter_suite
from accuracy.yamlfile import parse_document

NAME = "train"
WAY_OUT = "Nothing was written. Mend that, or skip the trial with `accuracy init --steps N -- ...` and edit the suite."


def init(command: Sequence[str], steps: int | None, reading: Options, request: Request) -> Suite:
    """Without `steps`, run the command once to see what it logs."""
    _refuse_existing([OWN_SUITE])
    read = {key: value for key, value in asdict(reading).items() if value != getattr(Reading(), key, None)}
    given = {"command": list(command), **({"read": read} if read else {})}
    keys = given | {"steps": steps or 1, "limits": {"loss": LIMITS["loss"]}}
    if steps is None:
        keys = given | _trial(keys, reading, replace(request, trainer_flags=()))
    suite = _suite(keys)
    write_atomically(OWN_SUITE, starter_suite(NAME, keys).encode())
    return suite


def copy_built_in() -> list[Path]:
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
    run = suite.runs[NAME]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, NAME)
        (tried,), stopped_by = launch_jobs([Job(run, folder, "trial run")], plan_launch(suite, [run], request))
        if stopped_by:
            raise StoppedError(stopped_by)
        if not (tried.evidence.status and tried.evidence.status.ended_well):
            raise _refusal(replace(tried, findings=tuple(process_findings(tried.evidence))))
        try:
            found = outline(read_side(folder / "workerlog.0", reading))
        except LogError as error:
            problem = str(error).replace(str(folder / "workerlog.0"), "the command's output")
            raise RefusedError(f"{problem}\n{WAY_OUT}") from error
        if (examined := examine(read_evidence(lone_run(NAME, keys | found), [folder]))).findings:
            raise _refusal(examined)
    return found


def _refusal(examined: Examined) -> RefusedError:
    finding = examined.findings[0]
    excerpt = "".join(f"\n  | {line}" for line in finding.excerpt)
    return RefusedError(f"the trial run cannot be judged: {finding.message}{excerpt}\n{WAY_OUT}")


def _refuse_existing(paths: Sequence[Path]) -> None:
    if existing := [path for path in paths if os.path.lexists(path)]:
        raise UsageError(f"{existing[-1]} exists, and init overwrites nothing. Edit it, or move it away first.")
