"""The two comparisons of each run, with its truth and with this invocation's reference run, and what they mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from accuracy.judge.compare import Comparison, compare_run
from accuracy.judge.curve import NO_STEPS
from accuracy.judge.diagnosis import diagnose
from accuracy.judge.expected import Expected
from accuracy.judge.facts import corrections
from accuracy.judge.marker import apply_marker
from accuracy.judge.validate import ValidatedRun
from accuracy.results.findings import MOVED, Finding
from accuracy.results.model import Judgement, Scope


@dataclass(frozen=True, eq=False)
class _Compared:
    run: ValidatedRun
    expected: Expected
    with_truth: Comparison
    with_reference: Comparison | None

    @property
    def moved(self) -> bool:
        return any(finding.kind in MOVED for finding in (*self.run.findings, *self.with_truth.findings))

    @property
    def matches(self) -> bool:
        return self.expected.exists and not self.run.findings and not self.with_truth.findings

    @property
    def follows_reference(self) -> bool:
        return self.with_reference is not None and not self.with_reference.findings and not self.run.findings


@dataclass(frozen=True)
class _Family:
    """The runs of one recipe on one platform, without the known defects."""

    members: Sequence[_Compared]
    reference: _Compared | None
    # A word, such as `static` or `mp`, in the name of every run that moved and of none that matches.
    common_word: str | None


def judge(runs: Sequence[ValidatedRun], expected: Sequence[Expected]) -> list[Judgement]:
    """Judge each run against what is expected of it, and against its reference if that is among the runs."""
    references = {
        family_key(run): Expected.of_run(run, run.run.name) for run in runs if run.run.is_reference and not run.findings
    }
    compared = []
    for run, truth in zip(runs, expected, strict=True):
        mode = run.as_mode
        reference = None if mode.run.is_reference else references.get(family_key(mode))
        if reference and mode is run:
            # The truth's repeats are of this reference, so they measure its noise as well.
            reference = replace(reference, repeats=truth.repeats)
        if not (truth.exists or truth.findings or reference or run.run.is_reference):
            name = run.run.recipe.reference
            truth = Expected.lacking(f"it answers to {name}, which gave no usable numbers on this device")
        with_reference = compare_run(mode, reference) if reference else None
        compared.append(_Compared(run, truth, compare_run(run, truth), with_reference))
    families = {key: _family(compared, key) for key in {family_key(run.as_mode) for run in runs}}
    return [_judgement(member, families[family_key(member.run.as_mode)]) for member in compared]


def family_key(run: ValidatedRun) -> tuple[str, str]:
    """Runs with the same key must compute the same numbers."""
    return run.run.recipe_name, run.platform


def _family(compared: Sequence[_Compared], key: tuple[str, str]) -> _Family:
    members = [member for member in compared if family_key(member.run) == key and not member.run.run.spec.known_defect]
    reference = next((member for member in members if member.run.run.is_reference), None)
    return _Family(members, reference, _common_word(members))


def _judgement(compared: _Compared, family: _Family) -> Judgement:
    run, expected = compared.run, compared.expected
    findings, shown = _deciding(compared, family)
    marked = apply_marker(run.run, findings, shown)
    resumed_at = run.curves[0].resumed_at if run.curves else ()
    diagnosis = diagnose(marked.findings, shown.traces, run.run.spec.ranks, resumed_at)
    has_moved = compared.moved and not run.run.spec.known_defect
    is_measured = compared.with_truth if expected.exists else shown
    bad_steps = [finding.steps for finding in marked.findings if finding.kind in MOVED and finding.step is not None]
    return Judgement(
        name=run.run.name,
        task=run.run.task,
        log_dir=run.logs.folder,
        platform=run.platform,
        commit=run.commit,
        environment=run.environment,
        corrections=corrections(run.stated("fact")),
        seconds=run.logs.status.seconds if run.logs.status else 0.0,
        steps=len(run.run.steps) or _steps_seen(expected, shown),
        bad_step_count=len(np.unique(np.concatenate([NO_STEPS, *bad_steps]))),
        loss_limit=run.limits.get("loss"),
        max_abs_diff=is_measured.max_abs_diff,
        margin=shown.margin,
        resolution=shown.resolution,
        noise=shown.noise,
        reference=run.as_mode.run.recipe.reference,
        reference_max_abs_diff=compared.with_reference.max_abs_diff if compared.with_reference else None,
        moved=_scope(compared, family) if has_moved and expected.exists else None,
        only=family.common_word if has_moved else None,
        stage=diagnosis.stage,
        evidence=diagnosis.evidence,
        known_defect=marked.known_defect,
        truth_revision=expected.truth.revision if expected.truth else None,
        since=expected.since,
        changes=tuple(expected.origin.changes_to(run.origin)) if expected.origin else (),
        recorded=tuple(expected.origin.shared_with(run.origin)) if expected.origin else (),
        notes=tuple(dict.fromkeys([*run.notes, *is_measured.notes, *shown.notes, *marked.notes])),
        findings=tuple(marked.findings),
        curves=shown.traces,
    )


def _steps_seen(expected: Expected, comparison: Comparison) -> int:
    """Count the steps of a run that declares none."""
    wanted = [columns["loss"] for columns in [expected.columns, *expected.by_rank.values()] if "loss" in columns]
    compared = [int(trace.compared.sum()) for trace in comparison.traces if trace.checked]
    return max([0, *compared, *(len(column.steps) for column in wanted)])


def _deciding(compared: _Compared, family: _Family) -> tuple[list[Finding], Comparison]:
    """Return the findings that count, and the comparison that the report shows."""
    with_truth, with_reference = compared.with_truth, compared.with_reference
    findings = [*compared.run.findings, *with_truth.findings]
    if with_reference is None or (compared.expected.exists and with_truth.findings):
        return findings, with_truth
    # A run that matches the truth is not at fault when the reference has left it.
    if compared.expected.exists and family.reference and family.reference.moved:
        return findings, with_truth
    said = {finding.message for finding in findings}
    findings += [finding for finding in with_reference.findings if finding.message not in said]
    return findings, with_truth if compared.expected.exists and not with_reference.findings else with_reference


def _scope(compared: _Compared, family: _Family) -> Scope:
    reference = family.reference
    another_matches = any(member.matches for member in family.members)
    if compared is reference:
        if another_matches:
            return Scope.THIS_RUN
        others_follow = any(member.moved and member.follows_reference for member in family.members)
        return Scope.EVERYTHING if others_follow else Scope.UNKNOWN
    if reference and reference.matches:
        return Scope.THIS_RUN
    if reference and reference.moved and compared.with_reference:
        if not compared.follows_reference:
            return Scope.BOTH
        return Scope.THIS_RUN if another_matches else Scope.EVERYTHING
    return Scope.UNKNOWN


def _common_word(members: Sequence[_Compared]) -> str | None:
    def words(member: _Compared) -> list[str]:
        return re.findall(r"[^\W\d_]+", member.run.run.name)

    moved = [words(member) for member in members if member.moved]
    still = {word for member in members if member.matches for word in words(member)}
    if not moved or not still:
        return None
    return next((word for word in moved[0] if word not in still and all(word in name for name in moved)), None)
