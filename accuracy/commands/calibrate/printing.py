"""Proposed limits, in words and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from accuracy.commands.calibrate.limits import Calibrated, Noise
from accuracy.report import text
from accuracy.results.store import strict_json

CONFIDENCE = 0.95


def calibration_lines(proposals: Sequence[Calibrated]) -> Iterator[str]:
    for one in proposals:
        between = f", with its distance from {one.reference}" if one.reference != one.name else ""
        yield from text.wrap(f"{one.name} on {one.platform}: {one.samples} samples set the limits{between}.")
        rows = [row for noise in one.metrics for row in _rows(noise)]
        table = text.columns([("metric", "steps", "noise", "limit", "detects", ""), *rows])
        yield from ["", *(f"  {line}" for line in table), ""]
        for sentence in _false_alarms(one), *_warnings(one):
            yield from (f"  {line}" for line in text.wrap(sentence))
        yield ""
    yield "noise: the largest difference between two samples."
    yield "detects: the smallest change that shows even when the noise works against it."


def calibration_json(proposals: Sequence[Calibrated]) -> bytes:
    return strict_json({"runs": list(map(_run, proposals))})


def _run(one: Calibrated) -> dict[str, Any]:
    metrics = {
        noise.metric: {
            "relative": noise.is_relative,
            "limit": noise.limit.written(),
            "stretches": [asdict(stretch) | {"detects": stretch.detects} for stretch in noise.stretches],
            "steps": list(noise.by_step),
            "noise": list(noise.by_step.values()),
        }
        for noise in one.metrics
    }
    counts = {"samples": one.samples, "held_out": one.held_out, "false_alarms": one.false_alarms}
    return {"name": one.name, "platform": one.platform, **counts, "metrics": metrics}


def _rows(noise: Noise) -> Iterator[tuple[str, ...]]:
    for one in noise.stretches:
        sizes = (f"{size:.1e}" if size else "0" for size in (one.noise, one.limit, one.detects))
        yield noise.metric, f"{one.first}-{one.last}", *sizes, "relative" if noise.is_relative else "absolute"


def _false_alarms(one: Calibrated) -> str:
    if not one.held_out:
        return "The false-alarm rate is not measured: that takes at least three samples."
    measured = (
        f"False alarms: {one.false_alarms} of {one.held_out} held-out runs ({one.false_alarms / one.held_out:.0%})."
    )
    if one.false_alarms:
        return f"{measured} Take more samples, and look at whether those runs were good."
    bound = 1 - (1 - CONFIDENCE) ** (1 / one.held_out)
    return f"{measured} At {CONFIDENCE:.0%} confidence, that puts the rate below {bound:.0%}."


def _warnings(one: Calibrated) -> Iterator[str]:
    if steady := one.systematic:
        yield (
            f"Warning: in {', '.join(steady)} this mode differs from {one.reference} far more than repeats do. "
            "That may be a bug, which these limits would hide."
        )
