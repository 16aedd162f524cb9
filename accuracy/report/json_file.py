"""result.json. docs/formats.md describes each key."""

import json
import math
import re
from dataclasses import asdict
from typing import Any

from accuracy.judge.findings import Finding
from accuracy.judge.result import Result, RunResult
from accuracy.judge.trace import Trace, leading
from accuracy.parsing.numbers import Floats

SCHEMA = 1
RESULT_FILE = "result.json"
PLOTTED = ("loss", "grad_norm")
CURVE_BUCKETS = 100
# No string holds a raw line break, so this finds only lists.
NUMBER_LIST = re.compile(r"\[\n[-+.,\d\senul]*\]")


def render_json(result: Result) -> bytes:
    document = {
        "schema": SCHEMA,
        "verdict": result.verdict.value,
        "command": result.command,
        "started": result.started and result.started.isoformat(),
        "seconds": result.seconds,
        "finished": result.finished and not result.stopped_by_signal,
        "partial": result.partial,
        "log_dir": str(result.folder),
        "tasks_not_run": result.tasks_not_run,
        "runs": list(map(_run, result.runs)),
    }
    return strict_json(document)


def strict_json(document: dict[str, Any]) -> bytes:
    text = json.dumps(document, indent=2, allow_nan=False)
    return f"{NUMBER_LIST.sub(lambda numbers: ''.join(numbers[0].split()), text)}\n".encode()


def finite(value: float | None) -> float | None:
    """The difference of two huge finite values can overflow, and JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None


def _run(run: RunResult) -> dict[str, Any]:
    return {
        "name": run.name,
        "task": run.task,
        "verdict": run.verdict.value,
        "first_bad_step": run.first_bad_step,
        "max_abs_diff": finite(run.max_abs_diff),
        "stage": run.stage and run.stage.value,
        "evidence": run.evidence,
        "steps": run.steps,
        "bad_step_count": run.bad_step_count or len(run.bad_steps),
        "loss_limit": run.loss_limit and run.loss_limit.model_dump(),
        "margin": finite(run.margin),
        "resolution": run.resolution,
        "reference": run.reference,
        "reference_max_abs_diff": finite(run.reference_max_abs_diff),
        "moved": run.scope and run.scope.value,
        "only": run.only,
        "known_defect": run.known_defect,
        "corrections": dict(run.corrections),
        "platform": run.platform,
        "truth_revision": run.truth_revision,
        "since": run.since,
        "commit": run.commit,
        "environment": dict(run.environment),
        "changes": list(map(asdict, run.changes)),
        "notes": run.notes,
        "seconds": run.seconds,
        "log_dir": str(run.folder),
        "reproduce": run.reproduce,
        "update": run.update,
        "findings": list(map(_finding, run.findings)),
        "context": run.context,
        "curves": [_curve(trace.thinned(CURVE_BUCKETS)) for name in PLOTTED if (trace := leading(run.traces, name))],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    entry = {
        "kind": finding.kind.value,
        "message": finding.message,
        "rank": finding.rank,
        "metric": finding.metric,
        "step": finding.step,
        "step_count": len(finding.steps) + finding.unlisted_steps,
        "file": finding.file and str(finding.file),
        "line": finding.line,
        "excerpt": finding.excerpt,
    }
    if excess := finding.excess:
        return entry | asdict(excess) | {"limit": excess.limit.model_dump(), "worst_diff": finite(excess.worst_diff)}
    return entry


def _curve(trace: Trace) -> dict[str, Any]:
    def listed(values: Floats) -> list[float | None]:
        return list(map(finite, values.tolist()))

    values = {"expected": listed(trace.expected), "actual": listed(trace.actual), "allowed": listed(trace.allowed)}
    return {"metric": trace.metric, "rank": trace.rank, "steps": trace.steps.tolist(), **values}
