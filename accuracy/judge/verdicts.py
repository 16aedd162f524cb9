"""The two comparisons of each run: with the stored truth, and with this invocation's reference run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from accuracy.judge.baseline import Baseline, compare_run, judges_each_rank
from accuracy.judge.evidence import Examined
from accuracy.judge.findings import Finding, Kind, Verdict, name_steps
from accuracy.judge.result import RunResult, Scope
from accuracy.judge.series import Comparison
from accuracy.truth.changes import loosened_limits, origin_changes
from accuracy.truth.schema import Truth


@dataclass(frozen=True)
class _Compared:
    examined: Examined
    truth: Truth | None
    with_truth: Comparison
    with_reference: Comparison | None

    @property
    def moved(self) -> bool:
        findings = self.examined.findings + self.with_truth.findings
        return any(finding.kind.verdict is Verdict.REGRESSION for finding in findings)

    @property
    def matches_truth(self) -> bool:
        return self.truth is not None and not self.examined.findings and not self.with_truth.findings

    @property
    def follows_reference(self) -> bool:
        return self.with_reference is not None and not self.with_reference.findings and not self.examined.findings


def judge_runs(runs: Sequence[Examined], truths: Mapping[str, Truth | None] | None) -> list[RunResult]:
    """`truths` is by run name. Without it, as in `update`, runs answer to their reference alone."""
    compared = []
    for examined in runs:
        truth = truths[examined.run.name] if truths else None
        reference = reference_of(examined, runs)
        usable = reference is not None and reference is not examined and not reference.findings
        compared.append(
            _Compared(
                examined,
                truth,
                _against_truth(examined, truth) if truths else Comparison(),
                compare_run(examined, Baseline.of_run(reference)) if reference and usable else None,
            )
        )
    return [_result(one, [other for other in compared if _related(one.examined, other.examined)]) for one in compared]


def reference_of(examined: Examined, runs: Sequence[Examined]) -> Examined | None:
    return next((other for other in runs if other.run.is_reference and _related(examined, other)), None)


def _related(one: Examined, other: Examined) -> bool:
    return (one.run.spec.recipe, one.platform) == (other.run.spec.recipe, other.platform)


def _against_truth(examined: Examined, truth: Truth | None) -> Comparison:
    if truth:
        return compare_run(examined, Baseline.of_truth(truth))
    message = f"there is no ground truth for the recipe {examined.run.spec.recipe} on {examined.platform}"
    return Comparison((Finding(Kind.MISSING_TRUTH, message),))


def _result(one: _Compared, family: Sequence[_Compared]) -> RunResult:
    examined, truth, run = one.examined, one.truth, one.examined.run
    reference = next((other for other in family if other.examined.run.is_reference), None)
    findings = examined.findings + one.with_truth.findings
    # A run that matches the truth is not at fault when the reference has left it.
    if one.with_reference and reference and not reference.moved and not (truth and one.with_truth.findings):
        findings += one.with_reference.findings
    reference_diff = one.with_reference.max_abs_diff if one.with_reference else None
    stated = [examined.stated(kind) for kind in ("flag", "fact", "env")]
    return RunResult(
        name=run.name,
        task=run.task,
        folder=examined.evidence.folder,
        findings=findings,
        reference=run.recipe.reference,
        platform=examined.platform,
        seconds=examined.evidence.status.seconds if examined.evidence.status else 0.0,
        steps=len(run.steps),
        loss_limit=run.limits(examined.platform)["loss"],
        max_abs_diff=one.with_truth.max_abs_diff if truth else reference_diff,
        resolution=one.with_truth.resolution,
        reference_max_abs_diff=reference_diff,
        scope=_scope(one, reference, family) if truth and one.moved else None,
        truth_revision=truth.revision if truth else None,
        commit=examined.commit,
        environment=stated[2],
        changes=tuple(origin_changes(truth, stated[0], stated[1], stated[2], examined.commit)) if truth else (),
        notes=tuple(_notes(examined, truth, one.with_truth.resolution)),
    )


def _scope(one: _Compared, reference: _Compared | None, family: Sequence[_Compared]) -> Scope:
    if one is reference:
        others = [other for other in family if other is not one]
        if any(other.matches_truth for other in others):
            return Scope.THIS_RUN
        return Scope.EVERYTHING if any(other.moved and other.follows_reference for other in others) else Scope.UNKNOWN
    if reference and reference.matches_truth:
        return Scope.THIS_RUN
    if reference and reference.moved and one.with_reference:
        if not one.follows_reference:
            return Scope.BOTH
        return Scope.THIS_RUN if any(other.matches_truth for other in family) else Scope.EVERYTHING
    return Scope.UNKNOWN


def _notes(examined: Examined, truth: Truth | None, resolution: float | None) -> Iterator[str]:
    run = examined.run
    if examined.evidence.status is None and examined.evidence.logs:
        yield "exit status unknown"
    if examined.stated("fact").get("grad_norm_source") == "ours":
        yield "grad_norm is the trainer's own: no global clip computed one"
    limit = run.limits(examined.platform)["loss"]
    if resolution and limit.atol and not limit.rtol and resolution > limit.atol * (1 + 1e-9):
        yield f"the loss is printed to {resolution:g}, so it was compared no more finely than that"
    for curve in examined.curves:
        yield from (f"{curve.log.path.name}: {note}" for note in (*curve.log.choices, *curve.log.warnings))
    if truth:
        if truth.sparse:
            yield f"the truth is sparse, so the values were compared with it only at {name_steps(truth.steps)}"
        for change in loosened_limits(truth, run.name, run.limits_in_force(examined.platform)):
            yield f"limit loosened since truth revision {truth.revision}: {change}"
        if not judges_each_rank(run, Baseline.of_truth(truth)):
            yield "the truth has no loss for each data shard, so only the ranks' mean was judged"
