"""A new revision of a truth beside the old one, in words."""

from collections.abc import Iterator

import numpy as np

from accuracy.report.text import columns, wrap
from accuracy.suite.limit import Limit
from accuracy.truth.changes import Origin, loosened_limits, movements
from accuracy.truth.schema import Truth

SHOWN_STEPS = 20


def describe_revision(old: Truth | None, new: Truth) -> Iterator[str]:
    revision = f"revision {old.revision} -> {new.revision}" if old else "first revision"
    yield from [f"{new.recipe} on {new.platform}: {revision}", ""]
    table = _loss_table(old, new) if len(new.table.steps) else [f"{len(new.facts)} facts, no curve"]
    yield from (f"  {line}" for line in table)
    if sentence := _repeats_sentence(old, new):
        yield from ["", *(f"  {line}" for line in wrap(sentence))]
    if old:
        yield ""
        yield from (f"  {line}" for sentence in _differences(old, new) for line in wrap(sentence))


def _repeats_sentence(old: Truth | None, new: Truth) -> str | None:
    count = new.launch_count
    if count < 2:
        return "The old truth had repeats, and this one has none." if old and old.launch_count > 1 else None
    if spread := new.loss_spread:
        return f"The truth holds {count} runs for the noise rules. Their losses lie up to {spread:.2g} apart."
    return f"Warning: the {count} runs are identical, so they measure no noise. Add harmless changes with --variant."


def _loss_table(old: Truth | None, new: Truth) -> list[str]:
    def row(step: int) -> tuple[str, ...]:
        before, after = old.table.value("loss", step) if old else None, new.table.value("loss", step)
        change = "" if before is None or after is None else f"{after - before:+.1e}"
        return str(step), *("-" if value is None else f"{value:.9f}" for value in (before, after)), change

    steps, half = np.union1d(new.table.steps, (old or new).table.steps).tolist(), SHOWN_STEPS // 2
    if len(steps) > SHOWN_STEPS:
        rows = [*map(row, steps[:half]), ("...", "", "", ""), *map(row, steps[-half:])]
    else:
        rows = list(map(row, steps))
    if old is None:
        return columns([("step", "loss"), *((step, loss) for step, _, loss, _ in rows)])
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
    for name, in_force in new.limits.items():
        for change in loosened_limits(old, name, in_force):
            yield f"Warning: the suite's limit for {name} was loosened since revision {old.revision}: {change}"
    first = int(new.table.steps[0]) if len(new.table.steps) else 0
    before, after = old.table.value("loss", first), new.table.value("loss", first)
    limit = limits.get("loss", Limit())
    if (
        first <= 1
        and not limit.noise
        and before is not None
        and after is not None
        and abs(after - before) > limit.allowed(first, before)
    ):
        yield (
            f"Warning: step {first} moved by {abs(after - before):.3g}. Its loss comes before any update, so the "
            "data, the initial weights or the forward pass changed, not the optimizer. Does your reason cover that?"
        )
