"""A run that is marked as a known defect must fail in exactly the recorded way."""

import math
from dataclasses import replace

from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.result import RunResult
from accuracy.suite.schema import KnownDefect

SIZE_TOLERANCE = 0.1


def with_marker(run: RunResult, marker: KnownDefect) -> RunResult:
    lacks = tuple(finding for finding in run.findings if finding.kind is Kind.MISSING_TRUTH)
    own = tuple(finding for finding in run.findings if finding.kind is not Kind.MISSING_TRUTH)
    if (lacks and run.max_abs_diff is None) or any(finding.kind is Kind.UNFINISHED for finding in own):
        return replace(run, findings=lacks + tuple(one for one in own if one.kind.verdict is Verdict.BROKEN))
    if difference := _difference(replace(run, findings=own), marker):
        message = f"{difference}. Revisit the marker runs.{run.name}.known_defect in the suite ({marker.reason})"
        return replace(run, findings=(Finding(Kind.OUTDATED_MARKER, message), *run.findings))
    return replace(run, findings=lacks) if lacks else replace(run, known_defect=marker.reason)


def _difference(run: RunResult, marker: KnownDefect) -> str | None:
    kinds = sorted({finding.kind.value for finding in run.findings})
    other_way = "the known defect fails in another way"
    if not kinds:
        return "the known defect has started to pass"
    if kinds != sorted(set(marker.findings)):
        return f"{other_way}: {', '.join(kinds)}, not {', '.join(marker.findings)}"
    if run.first_bad_step != marker.first_bad_step:
        return f"{other_way}: its first bad step is {run.first_bad_step}, not {marker.first_bad_step}"
    first = {str(finding.metric) for finding in run.findings if finding.step == run.first_bad_step}
    if marker.metric not in first or (run.first_bad_step is None and len(first) > 1):
        return f"{other_way}: wrong first is {', '.join(sorted(first))}, not {marker.metric}"
    size = run.max_abs_diff or 0.0
    if marker.max_abs_diff is not None and not math.isclose(size, marker.max_abs_diff, rel_tol=SIZE_TOLERANCE):
        return f"{other_way}: the loss is off by {size:.2g}, not {marker.max_abs_diff:.2g}"
    return None
