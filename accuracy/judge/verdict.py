"""Judge each run twice, against its baseline and against this check's reference run, and decide what that means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.judge.compare import Comparison, compare_run
from accuracy.judge.curve import NO_STEPS
from accuracy.judge.diagnosis import diagnose
from accuracy.judge.expected import Expected
from accuracy.judge.facts import corrections
from accuracy.judge.logs import RunLogs
from accuracy.judge.marker import apply_marker
from accuracy.results.findings import MOVED, Finding
from accuracy.results.model import RunResult, Scope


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
        expected = Expected.lacking(f"it is compared with {name}, which gave no usable numbers on this device")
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
