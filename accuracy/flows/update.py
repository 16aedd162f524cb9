"""`update`: record each recipe's reference run as the new ground truth, if every selected run agrees."""

import datetime
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.errors import RefusedError, UsageError
from accuracy.files import locked
from accuracy.flows.invocation import Invocation, invoke
from accuracy.flows.request import Request, select_runs
from accuracy.flows.standards import StandardOf, stored_truth
from accuracy.judge.baseline import Baseline
from accuracy.judge.evidence import Examined
from accuracy.judge.result import Result
from accuracy.judge.verdicts import judge_runs, reference_of
from accuracy.parsing.notices import is_placeholder
from accuracy.suite.load import is_in_installed_package, load_suite
from accuracy.suite.model import Suite
from accuracy.truth.schema import SCHEMA, UNRECORDED_ENVIRONMENT, Truth
from accuracy.truth.store import load_truth, save_truth, truth_path


@dataclass(frozen=True)
class Proposal:
    """Runs that were judged against their references, and where their truth would go."""

    suite: Suite
    folder: Path
    invocation: Invocation
    result: Result


@dataclass(frozen=True)
class Revision:
    path: Path
    old: Truth | None
    new: Truth


def propose(request: Request) -> Proposal:
    suite = load_suite(request.suite)
    folder = request.groundtruth or suite.groundtruth
    if is_in_installed_package(folder):
        raise UsageError(
            "the built-in truth is part of the installed package, which is never written to. "
            "Pass --groundtruth DIR here and to later checks."
        )
    runs = suite.with_references(select_runs(suite, request))
    if not any(run.recipe.stored_truth for run in runs):
        raise UsageError("these runs answer to their reference alone, so there is no truth to record. Name others.")
    old = stored_truth(suite, runs, request)
    invocation = invoke("update", suite, runs, request, lambda examined: judge_runs(examined, lambda _: None))
    return Proposal(suite, folder, invocation, _over_old_truth(invocation, old))


def _over_old_truth(invocation: Invocation, old: StandardOf) -> Result:
    """The verdicts are those against the reference, but the pictures show old against new."""
    pairs = zip(invocation.result.runs, judge_runs(invocation.runs, old), strict=True)
    runs = (run if run.findings else replace(run, traces=pictured.traces) for run, pictured in pairs)
    return replace(invocation.result, runs=tuple(runs))


def record(proposal: Proposal, reason: str, dry_run: bool) -> list[Revision]:
    if objection := _objection(proposal):
        raise RefusedError(f"update refused, and the ground truth is untouched: {objection}")
    references = [one for one in proposal.invocation.runs if one.run.is_reference and one.run.recipe.stored_truth]
    with nullcontext() if dry_run else locked(proposal.folder):
        revisions = [_next_revision(proposal, reference, reason) for reference in references]
        for revision in [] if dry_run else revisions:
            save_truth(proposal.folder, revision.new)
    return revisions


def _objection(proposal: Proposal) -> str | None:
    runs: Sequence[Examined] = proposal.invocation.runs
    if proposal.result.stopped_by_signal:
        return "it was interrupted."
    for one in runs:
        if one.run.is_reference and not one.evidence.logs and one.evidence.status is None:
            return (
                f"the truth is recorded from the reference run, {one.run.name}, which is not in "
                f"{proposal.result.folder}. Leave --logs out to train it."
            )
    for one in runs:
        if reference_of(one, runs) is None and not any(other.findings for other in runs):
            return f"{one.run.name} trained on {one.platform}, and its reference did not. Use one device for all."
        if one.run.is_reference and any("loss" in own.rows and is_placeholder(own.rows["loss"]) for own in one.curves):
            return f"the loss of {one.run.name} is constant, like a placeholder. Log the real loss."
    if failed := [run.name for run in proposal.result.runs if run.verdict.is_red]:
        return f"{', '.join(failed)} must be complete and finite, and agree with the reference run. Mend that first."
    return None


def _next_revision(proposal: Proposal, reference: Examined, reason: str) -> Revision:
    recipe, platform = reference.run.recipe_name, reference.platform
    old = load_truth(proposal.folder, recipe, platform)
    baseline = Baseline.of_run(reference)
    environment = reference.stated("env")
    new = Truth(
        schema=SCHEMA,
        recipe=recipe,
        platform=platform,
        revision=old.revision + 1 if old else 1,
        reason=reason,
        date=datetime.date.today(),
        commit=reference.commit,
        reference=reference.run.name,
        environment={name: environment[name] for name in environment if name not in UNRECORDED_ENVIRONMENT},
        flags=reference.stated("flag"),
        facts=dict(baseline.origin.facts),
        limits={
            name: run.limits_in_force(platform)
            for name, run in proposal.suite.runs.items()
            if run.recipe_name == recipe
        },
        steps=baseline.table.to_dict("index"),  # type: ignore[arg-type]
    )
    return Revision(truth_path(proposal.folder, recipe, platform), old, new)
