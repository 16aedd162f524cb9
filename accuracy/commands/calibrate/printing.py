"""Proposed limits, in words and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from accuracy.commands.calibrate.limits import Noise
from accuracy.commands.calibrate.proposal import Proposal
from accuracy.judge.noise_rules import percent
from accuracy.judge.values import LARGEST_HIDDEN_LOSS_CHANGE
from accuracy.report import text
from accuracy.results.model import SCHEMA
from accuracy.results.store import strict_json

CONFIDENCE = 0.95
VARIANTS = 'To see some noise, add harmless changes, as in --variant "OMP_NUM_THREADS=2" --variant "--micro_batch 4".'


def calibration_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    for proposal in proposals:
        yield from text.wrap(_heading(proposal))
        rows = [row for noise in proposal.metrics for row in _rows(noise)]
        table = text.columns([("metric", "steps", "noise", "limit", "detects", ""), *rows])
        yield from ["", *(f"  {line}" for line in table), ""]
        for sentence in _false_alarms(proposal), *_changes(proposal), *_warnings(proposal):
            yield from (f"  {line}" for line in text.wrap(sentence))
        yield ""
    yield "`noise` is the largest difference between two launches. `detects` is the"
    yield "smallest change that the limit is sure to catch."


def calibration_json(proposals: Sequence[Proposal]) -> bytes:
    return strict_json({"schema": SCHEMA, "runs": list(map(_run, proposals))})


def _run(proposal: Proposal) -> dict[str, Any]:
    metrics = {
        noise.metric: {
            "relative": noise.is_relative,
            "measured": noise.is_measured,
            "limit": noise.limit.written(),
            "unexplained_gap": noise.unexplained and asdict(noise.unexplained),
            "stretches": [asdict(stretch) | {"detects": stretch.detects} for stretch in noise.stretches],
            "steps": noise.steps.tolist(),
            "noise": noise.by_step.tolist(),
        }
        for noise in proposal.metrics
    }
    return {
        "name": proposal.run.name,
        "platform": proposal.platform,
        "against": proposal.run.calibrated_against,
        "samples": proposal.samples,
        "identical": proposal.identical,
        "held_out": proposal.held_out,
        "false_alarms": proposal.false_alarms,
        "metrics": metrics,
    }


def _heading(proposal: Proposal) -> str:
    run = proposal.run
    if run.calibrated_against:
        return f"{run.name} on {proposal.platform}, against {run.recipe.reference}: {_counted(proposal)}."
    if run.as_mode:
        return f"{run.name} on {proposal.platform}, against its own truth: {_counted(proposal)}."
    distance = "" if run.is_reference else f" The noise includes its distance from {run.recipe.reference}."
    return f"{run.name} on {proposal.platform}: {_counted(proposal)}.{distance}"


def _counted(proposal: Proposal) -> str:
    return (
        f"{proposal.samples} launches set the limits" if proposal.samples > 1 else "every launch gave the same numbers"
    )


def _rows(noise: Noise) -> Iterator[tuple[str, ...]]:
    remark = "relative" if noise.is_relative else "absolute"
    if noise.unexplained or noise.blind_at is not None:
        remark += ", refused"
    elif not noise.is_measured:
        remark += ", unchanged"
    for stretch in noise.stretches:
        sizes = (f"{size:.1e}" if size else "0" for size in (stretch.noise, stretch.limit, stretch.detects))
        yield noise.metric, f"{stretch.first}-{stretch.last}", *sizes, remark


def _false_alarms(proposal: Proposal) -> str:
    if proposal.samples == 1 and proposal.run.as_mode:
        return "The repeats are identical, so they measure no noise. Variants do not widen these limits."
    if proposal.samples == 1:
        return f"The repeats are identical, so they measure no noise. {VARIANTS}"
    left_out = (
        f"Launches that repeated another exactly did not count ({proposal.identical}). " if proposal.identical else ""
    )
    if not proposal.held_out:
        return f"{left_out}The false-alarm rate is not measured, because that takes three different launches."
    measured = (
        f"{left_out}False alarms: {proposal.false_alarms} of {proposal.held_out} launches failed limits that were "
        "measured without them."
    )
    if proposal.false_alarms:
        return f"{measured} Check that those launches were good, and then raise --repeats."
    bound = 1 - (1 - CONFIDENCE) ** (1 / proposal.held_out)
    return f"{measured} At {CONFIDENCE:.0%} confidence, fewer than {bound:.0%} of good runs will fail."


def _changes(proposal: Proposal) -> Iterator[str]:
    """Say which of the suite's limits would become wider, and which would stay in force."""
    wider, own = [], []
    for noise in proposal.metrics:
        if noise.is_measured and noise.metric not in proposal.limits:
            own.append(f"{noise.metric} ({noise.old_limit})")
        elif not noise.unexplained and noise.limit.is_looser_than(noise.old_limit):
            wider.append(f"{noise.metric} ({noise.old_limit})")
    if wider:
        yield f"The new limits are wider than those in the suite: {', '.join(wider)}."
    if own:
        yield f"`platform_limits` sets {', '.join(own)}, and that stays in force. Remove it to use the measured limit."


def _warnings(proposal: Proposal) -> Iterator[str]:
    for noise in proposal.metrics:
        if gap := noise.unexplained:
            yield (
                f"Warning: {noise.metric} differs from {proposal.run.recipe.reference} by {gap.size:.1e} at step "
                f"{gap.step}, but launches of one run differ by only {gap.noise:.1e}. That may be a bug."
            )
        elif noise.blind_at is not None:
            yield f"Warning: {noise.metric} varies so much between launches that a real bug would pass its limit."
        elif noise.metric == "loss" and noise.is_measured and noise.typical:
            least = min(stretch.detects for stretch in noise.stretches) / noise.typical
            if least > LARGEST_HIDDEN_LOSS_CHANGE:
                yield (
                    f"Warning: a change of {percent(least)} of the loss could pass at every step. If each run has its "
                    "own seed, write `limits: {loss: noise}` in the suite, and record with `update --repeats 5`."
                )
