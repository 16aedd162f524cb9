"""The two comparisons of each run: with its standard, and with this invocation's reference run."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from accuracy.judge.baseline import NOTHING, Baseline, compare_run, judges_each_rank
from accuracy.judge.defects import with_marker
from accuracy.judge.diagnosis import diagnosed
from accuracy.judge.evidence import Examined
from accuracy.judge.findings import Finding, Kind, Verdict, name_steps
from accuracy.judge.result import RunResult, Scope
from accuracy.judge.series import Comparison
from accuracy.truth.changes import loosened_limits

# What a run answers to: the truth or another invocation; the finding that says why that is lacking; or None,
# for a run that answers to its reference alone.
Standard = Baseline | Finding | None
CORRECTION = "correction."


@dataclass(frozen=True)
class _Compared:
    examined: Examined
    standard: Standard
    with_standard: Comparison
    with_reference: Comparison | None

    @property
    def baseline(self) -> Baseline | None:
        return self.standard if isinstance(self.standard, Baseline) else None

    @property
    def moved(self) -> bool:
        findings = self.examined.findings + self.with_standard.findings
        return any(finding.kind.verdict is Verdict.REGRESSION for finding in findings)

    @property
    def matches(self) -> bool:
        return self.baseline is not None and not self.examined.findings and not self.with_standard.findings

    @property
    def follows_reference(self) -> bool:
        return self.with_reference is not None and not self.with_reference.findings and not self.examined.findings


def judge_runs(runs: Sequence[Examined], standard_of: Callable[[Examined], Standard]) -> list[RunResult]:
    references = {one.run.name: Baseline.of_run(one) for one in runs if one.run.is_reference and not one.findings}
    compared = []
    for examined in runs:
        standard, reference = standard_of(examined), reference_of(examined, runs)
        other = references.get(reference.run.name) if reference and reference is not examined else None
        if standard is None and other is None and not examined.run.is_reference:
            message = f"it answers to {examined.run.recipe.reference}, which gave no usable numbers on this device"
            standard = Finding(Kind.MISSING_TRUTH, message)
        if isinstance(standard, Baseline):
            with_standard = compare_run(examined, standard)
        else:
            with_standard = Comparison((standard,) if standard else ())
        compared.append(_Compared(examined, standard, with_standard, compare_run(examined, other) if other else None))
    return [_result(one, [other for other in compared if _related(one.examined, other.examined)]) for one in compared]


def reference_of(examined: Examined, runs: Sequence[Examined]) -> Examined | None:
    return next((other for other in runs if other.run.is_reference and _related(examined, other)), None)


def _related(one: Examined, other: Examined) -> bool:
    return (one.run.recipe_name, one.platform) == (other.run.recipe_name, other.platform)


def _result(one: _Compared, family: Sequence[_Compared]) -> RunResult:
    examined, baseline, run = one.examined, one.baseline, one.examined.run
    family = [other for other in family if other is one or not other.examined.run.spec.known_defect]
    reference = next((other for other in family if other.examined.run.is_reference), None)
    findings = examined.findings + one.with_standard.findings
    shown = one.with_standard if baseline else one.with_reference or compare_run(examined, NOTHING)
    # A run that matches the truth is not at fault when the reference has left it.
    if one.with_reference and reference and not reference.moved and not (baseline and one.with_standard.findings):
        findings += one.with_reference.findings
        shown = one.with_reference if one.with_reference.findings else shown
    truth, facts = baseline and baseline.truth, examined.stated("fact")
    result = RunResult(
        name=run.name,
        task=run.task,
        folder=examined.evidence.folder,
        findings=findings,
        reference=run.recipe.reference,
        platform=examined.platform,
        seconds=examined.evidence.status.seconds if examined.evidence.status else 0.0,
        steps=len(run.steps),
        loss_limit=run.limits(examined.platform).get("loss"),
        max_abs_diff=(one.with_standard if baseline else shown).max_abs_diff,
        margin=max((trace.margin for trace in shown.traces if trace.margin is not None), default=None),
        resolution=shown.resolution,
        reference_max_abs_diff=one.with_reference.max_abs_diff if one.with_reference else None,
        scope=_scope(one, reference, family) if baseline and one.moved else None,
        only=_common_word(family) if one.moved else None,
        corrections={name.removeprefix(CORRECTION): facts[name] for name in facts if name.startswith(CORRECTION)},
        truth_revision=truth.revision if truth else None,
        since=baseline.since if baseline else None,
        commit=examined.commit,
        environment=examined.stated("env"),
        changes=tuple(baseline.origin.changes_to(examined.origin)) if baseline else (),
        notes=tuple(_notes(examined, baseline, shown.resolution)),
        traces=shown.traces,
    )
    result = diagnosed(result, shown.traces, run.spec.ranks)
    return (
        with_marker(replace(result, scope=None, only=None), run.spec.known_defect) if run.spec.known_defect else result
    )


def _scope(one: _Compared, reference: _Compared | None, family: Sequence[_Compared]) -> Scope:
    if one is reference:
        others = [other for other in family if other is not one]
        if any(other.matches for other in others):
            return Scope.THIS_RUN
        return Scope.EVERYTHING if any(other.moved and other.follows_reference for other in others) else Scope.UNKNOWN
    if reference and reference.matches:
        return Scope.THIS_RUN
    if reference and reference.moved and one.with_reference:
        if not one.follows_reference:
            return Scope.BOTH
        return Scope.THIS_RUN if any(other.matches for other in family) else Scope.EVERYTHING
    return Scope.UNKNOWN


def _common_word(family: Sequence[_Compared]) -> str | None:
    """Find a word, such as `static` or `mp`, in the name of every run that moved and of none that matches."""

    def words(one: _Compared) -> list[str]:
        return re.findall(r"[^\W\d_]+", one.examined.run.name)

    moved, still = [words(one) for one in family if one.moved], [words(one) for one in family if one.matches]
    common = (word for word in moved[0] if all(word in one for one in moved) and not any(word in one for one in still))
    return next(common, None) if still else None


def _notes(examined: Examined, baseline: Baseline | None, resolution: float | None) -> Iterator[str]:
    run, status = examined.run, examined.evidence.status
    if status is None and examined.evidence.logs:
        yield "exit status unknown"
    if status and status.stale and not any(finding.kind is Kind.STALE_LOG for finding in examined.findings):
        yield f"files older than the launch were passed over: {len(status.stale)}, such as {status.stale[0]}"
    if run.spec.device and examined.curves and "device" not in examined.stated("env"):
        yield "the logs have no `env device=` line, so the declared device is not verified"
    if examined.stated("fact").get("grad_norm_source") == "ours":
        yield "grad_norm is the trainer's own: no global clip computed one"
    limit = run.limits(examined.platform).get("loss")
    if resolution and limit and limit.atol and not limit.rtol and resolution > limit.atol * (1 + 1e-9):
        yield f"the loss is printed to {resolution:g}, so it was compared no more finely than that"
    for curve in examined.curves:
        yield from (f"{curve.log.path.name}: {note}" for note in (*curve.log.choices, *curve.log.warnings))
    if baseline:
        yield from _baseline_notes(examined, baseline)


def _baseline_notes(examined: Examined, baseline: Baseline) -> Iterator[str]:
    run = examined.run
    if not judges_each_rank(run, baseline):
        yield f"{baseline.name} has no loss for each data shard, so only the ranks' mean was judged"
    if truth := baseline.truth:
        if truth.sparse:
            yield f"the truth is sparse, so the values were compared with it only at {name_steps(truth.steps)}"
        for change in loosened_limits(truth, run.name, run.limits_in_force(examined.platform)):
            yield f"limit loosened since truth revision {truth.revision}: {change}"
