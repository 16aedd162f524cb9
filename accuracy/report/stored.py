"""Read a result.json back. Keys that this version does not know are passed over."""

import json
import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from accuracy.errors import AccuracyError
from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.result import Result, RunResult
from accuracy.judge.trace import Trace
from accuracy.report.json_file import RESULT_FILE, SCHEMA

MAX_BYTES = 256 * 2**20


class DamagedResultError(AccuracyError):
    """A folder has no result.json that can be trusted."""


def read_result(folder: Path) -> Result:
    path = folder / RESULT_FILE
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return _result(json.loads(content, parse_constant=_refuse), folder)
    except OSError as error:
        problem = error.strerror
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except KeyError as error:
        problem = f"the key {error} is missing"
    except json.JSONDecodeError as error:
        problem = f"it is cut, or no JSON (line {error.lineno})"
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = str(error)
    raise DamagedResultError(f"cannot read {path}: {problem}")


def planned_runs(folder: Path) -> list[str]:
    """Return the runs that the invocation in this folder set out to do; none if it has no result.json."""
    if not (folder / RESULT_FILE).exists():
        return []
    try:
        return [str(run["name"]) for run in json.loads((folder / RESULT_FILE).read_bytes())["runs"]]
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedResultError(
            f"cannot tell from {folder / RESULT_FILE} which runs it planned. Name them with --task or --all."
        ) from error


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


def _result(document: Any, folder: Path) -> Result:
    if document["schema"] != SCHEMA:
        raise ValueError(
            f"its schema is {document['schema']!r}, and this version reads {SCHEMA}; upgrade accuracy-suite"
        )
    runs = document["runs"]
    frame = {key: document[key] for key in document.keys() & {"command", "started", "seconds", "finished", "partial"}}
    frame |= {"folder": str(folder), "tasks_not_run": document.get("tasks_not_run", []), "runs": list(map(_run, runs))}
    result = _adapter().validate_json(json.dumps({"command": "check"} | frame))
    result = replace(
        result, runs=tuple(map(_completed, result.runs, runs)), started=result.started and result.started.astimezone()
    )
    if not runs or (Verdict(document["verdict"]).is_red and not result.verdict.is_red):
        raise ValueError("its verdict does not follow from its runs")
    return result


def _run(run: dict[str, Any]) -> dict[str, Any]:
    findings = list(map(_finding, run.get("findings", [])))
    return run | {
        "folder": run.get("log_dir", run["name"]),
        "scope": run.get("moved"),
        "findings": findings,
        "traces": [],
    }


def _finding(finding: dict[str, Any]) -> dict[str, Any]:
    steps = [] if finding.get("step") is None else [finding["step"]]
    excess = finding | {"worst_diff": finding.get("worst_diff") or math.inf} if "limit" in finding else None
    return finding | {
        "steps": steps,
        "unlisted_steps": finding.get("step_count", len(steps)) - len(steps),
        "excess": excess,
    }


def _completed(run: RunResult, stored: dict[str, Any]) -> RunResult:
    """Add the curves, and hold on to a red verdict whose findings were left out."""
    run, verdict = replace(run, traces=tuple(map(_trace, stored.get("curves", [])))), Verdict(stored["verdict"])
    if verdict.is_red and not run.findings:
        kind = Kind.OUT_OF_TOLERANCE if verdict is Verdict.REGRESSION else Kind.UNFINISHED
        steps = () if stored.get("first_bad_step") is None else (int(stored["first_bad_step"]),)
        run = replace(run, findings=(Finding(kind, f"{RESULT_FILE} gives no reason", steps=steps),))
    if run.verdict is not verdict or (run.known_defect and not run.findings):
        raise ValueError(f"the verdict of {run.name} does not follow from its findings")
    return run


def _trace(curve: dict[str, Any]) -> Trace:
    steps = np.array(curve["steps"], np.int64).reshape(-1)
    values = (np.array(curve[key], np.float64).reshape(steps.shape) for key in ("expected", "actual", "allowed"))
    return Trace(str(curve["metric"]), None if curve["rank"] is None else int(curve["rank"]), steps, *values)
