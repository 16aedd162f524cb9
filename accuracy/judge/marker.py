"""A run that is marked as a known defect must fail in exactly the recorded way, and in no other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from accuracy.judge.compare import Comparison
from accuracy.results.findings import ENDED_BADLY, Finding, Kind, Verdict, first_bad_step
from accuracy.suite.run import Run
from accuracy.suite.schema import KnownDefect

SIZE_TOLERANCE = 0.1
# Where a marker records no size for its own metric or for the loss, that may be off by at most this factor.
LARGEST_FACTOR = 10
# With one of these, the run never showed whether its defect is there.
NO_NUMBERS = (*ENDED_BADLY, Kind.MISSING_RANK, Kind.UNREADABLE_LOG, Kind.FOREIGN_LOG, Kind.MISSING_STEP)
NO_STANDARD = (Kind.MISSING_TRUTH, Kind.BROKEN_BASE)


@dataclass(frozen=True)
class Marked:
    findings: Sequence[Finding]
    # The marker's reason, if it covers all the findings.
    known_defect: str | None = None
    notes: Sequence[str] = ()


def apply_marker(run: Run, findings: Sequence[Finding], comparison: Comparison) -> Marked:
    marker = run.spec.known_defect
    if marker is None:
        return Marked(findings)
    place = f"`known_defect` of {run.name}" if run.matrix else f"runs.{run.name}.known_defect"
    lacks = [finding for finding in findings if finding.kind in NO_STANDARD]
    own = [finding for finding in findings if finding.kind not in NO_STANDARD]
    gave_no_numbers = any(finding.kind in NO_NUMBERS and finding.kind.value not in marker.findings for finding in own)
    # A run that is known to crash lacks its steps as a matter of course.
    crashed_as_known = marker.error is not None and any(finding.kind is Kind.CRASH for finding in own)
    if crashed_as_known:
        own = [finding for finding in own if finding.kind not in (Kind.MISSING_STEP, Kind.CUT_LINE)]
    elif gave_no_numbers or (lacks and comparison.max_abs_diff is None):
        broken = [finding for finding in own if finding.verdict is Verdict.BROKEN]
        return Marked([*broken, *lacks], notes=[f"the marker {place} could not be tested, and covers none of this"])

    if difference := next(_differences(run, marker, own, comparison), None):
        message = f"the known defect {difference}. Revisit the marker {place} in the suite ({marker.reason})"
        return Marked([Finding(kind=Kind.OUTDATED_MARKER, message=message), *findings])
    return Marked(lacks) if lacks else Marked(findings, marker.reason)


def _differences(run: Run, marker: KnownDefect, findings: Sequence[Finding], comparison: Comparison) -> Iterator[str]:
    """Say how the findings differ from the marker. Each test relies on those before it."""
    if not findings:
        yield "has started to pass"
    other_way = "fails in another way"
    kinds = sorted({finding.kind.value for finding in findings})
    if kinds != sorted(set(marker.findings) - ({"missing_step", "cut_line"} if marker.error else set())):
        yield f"{other_way}: {', '.join(kinds)}, not {', '.join(marker.findings)}"
    if marker.error and not any(marker.error in "\n".join([found.message, *found.excerpt]) for found in findings):
        yield f"{other_way}: its error does not say {marker.error!r}"
    step = first_bad_step(findings)
    if step != marker.first_bad_step:
        yield f"{other_way}: its first bad step is {step}, not {marker.first_bad_step}"
    first = {str(finding.metric) for finding in findings if finding.step == step}
    if marker.metric and (not first >= set(marker.metric) or (step is None and first != set(marker.metric))):
        yield f"{other_way}: wrong first is {', '.join(sorted(first))}, not {', '.join(marker.metric)}"
    size = comparison.max_abs_diff or 0.0
    if marker.max_abs_diff is not None and not math.isclose(size, marker.max_abs_diff, rel_tol=SIZE_TOLERANCE):
        yield f"{other_way}: the loss is off by {size:.2g}, not {marker.max_abs_diff:.2g}"
    yield from (f"{other_way}: {problem}" for problem in _size_problems(run, marker, findings, comparison))


def _size_problems(run: Run, marker: KnownDefect, findings: Sequence[Finding], comparison: Comparison) -> Iterator[str]:
    sizes: dict[str, float] = {}
    for finding in findings:
        if finding.kind is Kind.OUT_OF_TOLERANCE and finding.metric:
            sizes[finding.metric] = max(sizes.get(finding.metric, 0.0), finding.worst_diff or math.inf)
    for metric in sorted(sizes.keys() | marker.sizes.keys()):
        size = sizes.get(metric, 0.0)
        if metric in marker.sizes:
            if not math.isclose(size, marker.sizes[metric], rel_tol=SIZE_TOLERANCE):
                yield f"{metric} is off by {size:.3g}, not {marker.sizes[metric]:.3g}"
        elif metric == "loss" and marker.max_abs_diff is not None:
            continue
        elif metric not in (*marker.metric, "loss") or _largest_relative(comparison, metric) > max(
            LARGEST_FACTOR, run.spec.ranks
        ):
            listed = ", ".join(f"{name}: {sizes[name]:.3g}" for name in sizes if name != "loss")
            yield f"{metric} is off by {size:.3g}. If the defect explains that, give the marker `sizes: {{{listed}}}`"


def _largest_relative(comparison: Comparison, metric: str) -> float:
    traces = [trace for trace in comparison.traces if trace.metric == metric]
    return max((float(np.max(trace.relative[trace.compared], initial=0.0)) for trace in traces), default=0.0)
