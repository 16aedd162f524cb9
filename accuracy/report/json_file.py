"""result.json. docs/formats.md describes each key."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accuracy.judge.findings import Finding
from accuracy.judge.result import Result, RunResult

SCHEMA = 1
RESULT_FILE = "result.json"


def render_json(result: Result) -> bytes:
    document = {
        "schema": SCHEMA,
        "verdict": result.verdict.value,
        "command": result.command,
        "log_dir": str(result.folder),
        "tasks_not_run": result.tasks_not_run,
        "runs": list(map(_run, result.runs)),
    }
    return f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode()


def planned_runs(folder: Path) -> list[str]:
    """Return the runs that the invocation in this folder set out to do; none if it does not say."""
    try:
        return [str(run["name"]) for run in json.loads((folder / RESULT_FILE).read_bytes())["runs"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _run(run: RunResult) -> dict[str, Any]:
    return {
        "name": run.name,
        "task": run.task,
        "verdict": run.verdict.value,
        "first_bad_step": next(iter(run.bad_steps), None),
        "max_abs_diff": _finite(run.max_abs_diff),
        "stage": None,
        "loss_limit": run.loss_limit and run.loss_limit.model_dump(),
        "resolution": run.resolution,
        "reference": run.reference,
        "reference_max_abs_diff": _finite(run.reference_max_abs_diff),
        "moved": run.scope and run.scope.value,
        "platform": run.platform,
        "truth_revision": run.truth_revision,
        "commit": run.commit,
        "environment": dict(run.environment),
        "changes": list(map(asdict, run.changes)),
        "notes": run.notes,
        "seconds": run.seconds,
        "log_dir": str(run.folder),
        "reproduce": run.reproduce,
        "update": run.update,
        "findings": list(map(_finding, run.findings)),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    entry = {
        "kind": finding.kind.value,
        "message": finding.message,
        "rank": finding.rank,
        "metric": finding.metric,
        "step": finding.step,
        "step_count": len(finding.steps),
        "file": finding.file and str(finding.file),
        "line": finding.line,
        "excerpt": finding.excerpt,
    }
    if excess := finding.excess:
        return entry | asdict(excess) | {"limit": excess.limit.model_dump(), "worst_diff": _finite(excess.worst_diff)}
    return entry


def _finite(value: float | None) -> float | None:
    """The difference of two huge finite values can overflow, and JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None
