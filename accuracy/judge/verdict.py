"""Judge each run twice, against its baseline and against this check's reference run, and decide what that means.

A run that is marked as a known defect must fail in exactly the recorded way, and in no other.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.judge.compare import Comparison, compare_run
from accuracy.judge.curve import NO_STEPS
from accuracy.judge.diagnosis import diagnose
from accuracy.judge.expected import Expected
from accuracy.judge.facts import corrections
from accuracy.judge.logs import RunLogs
from accuracy.results.findings import ENDED_BADLY, MOVED, Finding, Kind, Verdict, first_bad_step
from accuracy.results.model import RunResult, Scope
from accuracy.suite.run import Run
from accuracy.suite.schema import KnownDefect

SIZE_TOLERANCE = 0.1
# Where `known_defect` records no size for its own metric or for the loss, that may be off by at most this factor.
LARGEST_FACTOR = 10
# With one of these, the run never showed whether its defect is there.
NO_NUMBERS = (*ENDED_BADLY, Kind.MISSING_RANK, Kind.UNREADABLE_LOG, Kind.FOREIGN_LOG, Kind.MISSING_STEP)
NO_STANDARD = (Kind.MISSING_TRUTH, Kind.BROKEN_BASE)


@dataclass(frozen=True, eq=False)
class _Comparisons:
    """Both comparisons of one run. The baseline is usually the truth."""

    logs: RunLogs
    expected: Expected
    with_baseline: Comparison
    with_reference: Comparison | None

    @property
    def moved(self) -> bool:
        return any(finding.kind in MOVED for finding in (*self.logs.findings, *self.with_baseline.findings))

    @property
    def matches(self) -> bool:
        return self.expected.exists and not self.logs.findings and not self.with_baseline.findings

    @property
    def follows_reference(self) -> bool:
        return self.with_reference is not None and not self.with_reference.findings and not self.logs.findings


def judge(all_logs: Sequence[RunLogs], expected: Sequence[Expected]) -> list[RunResult]:
    """Judge each run against what is expected of it, and against its reference if that is among the runs."""
    references = {
        logs.recipe_key: Expected.of_run(logs, logs.run.name)
        for logs in all_logs
        if logs.run.is_reference and not logs.findings
    }
    compared = [_compare(logs, wanted, references) for logs, wanted in zip(all_logs, expected, strict=True)]
    by_recipe: dict[tuple[str, str], list[_Comparisons]] = {}
    for comparisons in compared:
        if not comparisons.logs.run.spec.known_defect:
            by_recipe.setdefault(comparisons.logs.recipe_key, []).append(comparisons)
    return [_decide(comparisons, by_recipe.get(comparisons.logs.as_mode.recipe_key, [])) for comparisons in compared]


def _compare(logs: RunLogs, expected: Expected, references: dict[tuple[str, str], Expected]) -> _Comparisons:
    expected = _unless_of_another_edition(expected, logs).for_run(logs.run.name)
    mode = logs.as_mode
    reference = None if mode.run.is_reference else references.get(mode.recipe_key)
    if reference and mode is logs:
        # The truth's repeats are of this reference, so they measure its noise as well.
        reference = replace(reference, repeats=expected.repeats)
    if not (expected.exists or expected.findings or reference or logs.run.is_reference):
        name = logs.run.recipe.reference
        expected = Expected.lacking(f"this run is compared with {name}, which gave no usable numbers on this device")
    with_reference = compare_run(mode, reference) if reference else None
    return _Comparisons(logs, expected, compare_run(logs, expected), with_reference)


def _unless_of_another_edition(expected: Expected, logs: RunLogs) -> Expected:
    """A trainer logs `flag recipe_edition=N` to say that its recipe was changed on purpose. The first edition is 1."""
    if expected.truth is None or not logs.curves:
        return expected
    recorded, trained = (flags.get("recipe_edition", "1") for flags in (expected.truth.flags, logs.stated("flag")))
    if recorded == trained:
        return expected
    return Expected.lacking(
        f"the truth is of edition {recorded} of the recipe {logs.run.recipe_name}, and this run trained edition "
        f"{trained}. Record it again with `accuracy update --reason TEXT`"
    )


def _decide(own: _Comparisons, of_recipe: Sequence[_Comparisons]) -> RunResult:
    """`of_recipe` has the runs that must compute the same numbers as this one, without the known defects."""
    logs, run, expected = own.logs, own.logs.run, own.expected
    reference = next((other for other in of_recipe if other.logs.run.is_reference), None)
    findings, shown = _deciding_findings(own, reference)
    marked = apply_marker(run, findings, shown)
    resumed_at = logs.curves[0].resumed_at if logs.curves else ()
    diagnosis = diagnose(marked.findings, shown.traces, run.spec.ranks, resumed_at)
    has_moved = own.moved and logs.has_suite and not run.spec.known_defect
    measured = own.with_baseline if expected.exists else shown
    bad_steps = [finding.steps for finding in marked.findings if finding.kind in MOVED and finding.step is not None]
    return RunResult(
        name=run.name,
        task=run.task,
        matrix=run.matrix,
        options=dict(run.options) if run.options else None,
        log_dir=logs.folder,
        platform=logs.platform,
        commit=logs.commit,
        environment=logs.environment,
        corrections=corrections(logs.stated("fact")),
        seconds=logs.status.seconds if logs.status else 0.0,
        steps=len(run.steps) or _steps_seen(expected, shown),
        bad_step_count=len(np.unique(np.concatenate([NO_STEPS, *bad_steps]))),
        loss_limit=logs.limits.get("loss"),
        max_abs_diff=measured.max_abs_diff,
        margin=shown.margin,
        resolution=shown.resolution,
        noise=shown.noise,
        recipe=run.recipe_name,
        reference=logs.as_mode.run.recipe.reference,
        reference_max_abs_diff=own.with_reference.max_abs_diff if own.with_reference else None,
        moved=_scope(own, reference, of_recipe) if has_moved and expected.exists else None,
        only=_common_word(of_recipe) if has_moved and not run.matrix else None,
        stage=diagnosis.stage,
        evidence=diagnosis.evidence,
        known_defect=marked.known_defect,
        truth_revision=expected.truth.revision if expected.truth else None,
        since=expected.since,
        changes=tuple(expected.origin.changes_to(logs.origin)) if expected.origin else (),
        recorded=tuple(expected.origin.shared_with(logs.origin)) if expected.origin else (),
        notes=tuple(dict.fromkeys([*logs.notes, *measured.notes, *shown.notes, *marked.notes])),
        findings=tuple(marked.findings),
        health=logs.health,
        curves=shown.traces,
    )


def _steps_seen(expected: Expected, comparison: Comparison) -> int:
    """Count the steps of a run that declares none."""
    wanted = [columns["loss"] for columns in [expected.columns, *expected.by_rank.values()] if "loss" in columns]
    compared = [int(trace.compared.sum()) for trace in comparison.traces if trace.checked]
    return max([0, *compared, *(len(column.steps) for column in wanted)])


def _deciding_findings(own: _Comparisons, reference: _Comparisons | None) -> tuple[list[Finding], Comparison]:
    """Return the findings that count, and the comparison that the report shows."""
    with_baseline, with_reference = own.with_baseline, own.with_reference
    findings = [*own.logs.findings, *with_baseline.findings]
    if with_reference is None or (own.expected.exists and with_baseline.findings):
        return findings, with_baseline
    # A run that matches the truth is not at fault when the reference has left it.
    if own.expected.exists and reference and reference.moved:
        return findings, with_baseline
    said = {finding.message for finding in findings}
    findings += [finding for finding in with_reference.findings if finding.message not in said]
    return findings, with_baseline if own.expected.exists and not with_reference.findings else with_reference


def _scope(own: _Comparisons, reference: _Comparisons | None, of_recipe: Sequence[_Comparisons]) -> Scope:
    another_matches = any(other.matches for other in of_recipe)
    if own is reference:
        if another_matches:
            return Scope.THIS_RUN
        others_follow = any(other.moved and other.follows_reference for other in of_recipe)
        return Scope.EVERYTHING if others_follow else Scope.UNKNOWN
    if reference and reference.matches:
        return Scope.THIS_RUN
    if reference and reference.moved and own.with_reference:
        if not own.follows_reference:
            return Scope.BOTH
        return Scope.THIS_RUN if another_matches else Scope.EVERYTHING
    return Scope.UNKNOWN


def _common_word(of_recipe: Sequence[_Comparisons]) -> str | None:
    """Return a word, such as `static`, that is in the name of every run that moved and of none that matches."""

    def words(comparisons: _Comparisons) -> list[str]:
        return re.findall(r"[^\W\d_]+", comparisons.logs.run.name)

    moved = [words(other) for other in of_recipe if other.moved]
    still = {word for other in of_recipe if other.matches for word in words(other)}
    if not moved or not still:
        return None
    return next((word for word in moved[0] if word not in still and all(word in name for name in moved)), None)


@dataclass(frozen=True)
class Marked:
    findings: Sequence[Finding]
    # The defect's reason, if it explains all the findings.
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
        return Marked(
            [*broken, *lacks],
            notes=[f"the run gave no usable numbers, so {place} could not be tested and does not excuse it"],
        )

    if difference := next(_differences(run, marker, own, comparison), None):
        message = f"the known defect {difference}. Remove or correct {place} in the suite ({marker.reason})"
        return Marked([Finding(kind=Kind.OUTDATED_MARKER, message=message), *findings])
    return Marked(lacks) if lacks else Marked(findings, marker.reason)


def _differences(run: Run, marker: KnownDefect, findings: Sequence[Finding], comparison: Comparison) -> Iterator[str]:
    """Say how the findings differ from the known defect. Each test relies on those before it."""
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
        yield f"{other_way}: what is wrong first is {', '.join(sorted(first))}, not {', '.join(marker.metric)}"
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
            yield f"{metric} is off by {size:.3g}. If the defect explains that, give it `sizes: {{{listed}}}`"


def _largest_relative(comparison: Comparison, metric: str) -> float:
    traces = [trace for trace in comparison.traces if trace.metric == metric]
    return max((float(np.max(trace.relative[trace.compared], initial=0.0)) for trace in traces), default=0.0)
