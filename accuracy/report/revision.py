"""What an update changes: old against new."""

from collections.abc import Iterator

from accuracy.report.text import columns, wrap
from accuracy.suite.limit import Limit
from accuracy.truth.changes import Origin, loosened_limits, movements
from accuracy.truth.schema import Truth

SHOWN_STEPS = 20


def describe_revision(old: Truth | None, new: Truth) -> Iterator[str]:
    yield f"{new.recipe} on {new.platform}: " + (
        f"revision {old.revision} -> {new.revision}" if old else "first revision"
    )
    yield ""
    yield from (f"  {line}" for line in (_loss_table(old, new) if new.steps else [f"{len(new.facts)} facts, no curve"]))
    if old:
        yield ""
        yield from (f"  {line}" for sentence in _differences(old, new) for line in wrap(sentence))


def _loss_table(old: Truth | None, new: Truth) -> list[str]:
    def loss(truth: Truth | None, step: int) -> float | None:
        return truth.steps.get(step, {}).get("loss") if truth else None

    rows = []
    for step in sorted({*new.steps, *(old.steps if old else ())}):
        before, after = loss(old, step), loss(new, step)
        change = "" if before is None or after is None else f"{after - before:+.1e}"
        rows.append((str(step), *("-" if value is None else f"{value:.9f}" for value in (before, after)), change))
    if len(rows) > SHOWN_STEPS:
        rows[SHOWN_STEPS // 2 : -SHOWN_STEPS // 2] = [("...", "", "", "")]
    return columns([("step", "old loss", "new loss", "change"), *rows])


def _differences(old: Truth, new: Truth) -> Iterator[str]:
    limits = new.limits.get(str(new.reference), {})
    moved = [move for move in movements(old, new) if move.metric in limits and move.new != move.old]
    for move in moved:
        yield (
            f"Largest absolute change of {move.metric}: {abs(move.new - move.old):.3g} at step {move.step} "
            f"({move.old:.10g} -> {move.new:.10g})"
        )
    if not moved and old.facts == new.facts:
        yield "No recorded value changed."
    if changes := Origin.of(old).changes_to(Origin.of(new)):
        yield f"Changed: {'; '.join(map(str, changes))}"
    for run, in_force in new.limits.items():
        for change in loosened_limits(old, run, in_force):
            yield f"Warning: the suite's limit for {run} was loosened since revision {old.revision}: {change}"
    first = min(new.steps, default=0)
    before, after = (truth.steps.get(first, {}).get("loss") for truth in (old, new))
    limit = limits.get("loss", Limit())
    if first <= 1 and before is not None and after is not None and abs(after - before) > limit.allowed(first, before):
        yield (
            f"Warning: step {first} moved by {abs(after - before):.3g}. Its loss comes before any update, so the "
            "data, the initial weights or the forward pass changed, not the optimizer. Does your reason cover that?"
        )
