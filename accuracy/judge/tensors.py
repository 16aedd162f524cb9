"""Compare what training did to each tensor: the update of each parameter, and the change of each buffer and copy.

A curve sums over the whole model, so a small tensor can go wrong within its limit. And no curve shows a buffer or an
EMA at all. So the probe's recording is also boiled down to a few figures for each tensor, which the truth stores.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from accuracy.launch.recording import Recording
from accuracy.results.findings import Finding, Kind
from accuracy.results.health import name_some
from accuracy.results.trace import Floats
from accuracy.truth.schema import Figure, Figures

MEANINGS = {
    "update": "the length of the updates of {}",
    "descent": "the distance that {} moved against its gradient",
    "growth": "the change that the updates made to the norm of {}",
    "change": "the change of {}, which no optimizer updates,",
    "saved": "the norm of {}",
}
OF_UPDATES = ("update", "descent", "growth")
# One tensor's figure is noisier than the norm of the whole gradient, so it is allowed this multiple of that limit.
LIMIT_FACTOR, LEAST_GRADIENT_LIMIT = 20, 1e-4
# A change is measured against at least this share of the tensor, so that float32's rounding passes.
LEAST_CHANGE = 5e-4

# A word of MEANINGS, the tensor's name, and the fields of its figure.
Measured = Iterator[tuple[str, str, tuple[float, float, float]]]


def tensor_figures(recording: Recording) -> Figures:
    figures: Figures = defaultdict(dict)
    with np.errstate(all="ignore"):
        for kind, name, (size, value, scale) in (*_updates(recording), *_changes(recording), *_saves(recording)):
            if np.isfinite([value, scale]).all():
                figures[kind][name] = Figure(
                    elements=int(size), value=float(f"{value:.7g}"), scale=float(f"{scale:.3g}")
                )
    return dict(figures)


def tensor_findings(actual: Figures, expected: Figures, gradient_limit: float, against: str) -> Iterator[Finding]:
    """Only what both sides have, under one name and with one size, is compared.

    `gradient_limit` is the share by which the run's gradient norm may be off.
    """
    limit, reported = LIMIT_FACTOR * max(gradient_limit, LEAST_GRADIENT_LIMIT), set[str]()
    for kind in MEANINGS:
        ours, theirs = actual.get(kind, {}), expected.get(kind, {})
        # A pipeline may number its layers anew, and then a name stands for another parameter.
        if kind in OF_UPDATES and _sizes(actual.get("descent", {})) != _sizes(expected.get("descent", {})):
            continue
        gaps = {
            name: abs(ours[name].value - theirs[name].value) / max(ours[name].scale, theirs[name].scale, 1e-300)
            for name in ours
            if name in theirs and ours[name].elements == theirs[name].elements and name not in reported
        }
        if wrong := sorted((name for name in gaps if gaps[name] > limit), key=gaps.__getitem__, reverse=True):
            reported.update(wrong)
            worst, *others = wrong
            message = (
                f"{MEANINGS[kind].format(worst)} is {ours[worst].value:.6g}, but {against} has "
                f"{theirs[worst].value:.6g}: off by {100 * gaps[worst]:.2g}%, where {100 * limit:.2g}% is allowed"
            )
            message += f". Also off: {name_some(others)}" if others else ""
            yield Finding(kind=Kind.TENSOR_CHANGED, message=message, metric=worst)


def _sizes(figures: Mapping[str, Figure]) -> dict[str, int]:
    return {name: figure.elements for name, figure in figures.items()}


def _updates(recording: Recording) -> Measured:
    """All three figures are lengths, summed over the steps, and are measured against the length of the updates."""
    if not recording.knows_layout:
        return
    lengths = np.sqrt(recording.whole("update")).sum(axis=0)
    growths = (np.sqrt(recording.whole("weight")) - np.sqrt(recording.whole("old_weight"))).sum(axis=0)
    used, late = (np.sqrt(recording.whole(key)) for key in (recording.used_gradient or "gradient", "late_gradient"))
    descents = np.where((late > 0) & np.isfinite(late), recording.whole("descent") / late, 0).sum(axis=0)
    # An optimizer that overwrites the gradient leaves nothing to measure the descent along.
    has_descent = np.isclose(used, late, rtol=1e-4, atol=0, equal_nan=True).all(axis=0) & bool(recording.used_gradient)
    for column, (name, size) in enumerate(zip(recording.names, recording.whole("size")[0], strict=True)):
        # Where a figure means nothing, it is given a scale that no difference reaches.
        unreachable = 1e6 * lengths[column]
        scale = unreachable if recording.negligible[column] else lengths[column]
        yield "descent", name, (size, descents[column], scale if has_descent[column] else unreachable)
        # A part of a bias, such as that of attention's keys, may have only rounding for a gradient.
        if "bias" not in name.rpartition(".")[2]:
            yield "update", name, (size, lengths[column], scale)
            yield "growth", name, (size, growths[column], scale)


def _changes(recording: Recording) -> Measured:
    """Each buffer has a figure. The parameters of a copy have one together, because some of them move at random."""
    pieces: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    described = {}
    for records in recording.ranks.values():
        for name, sums in records.state.items():
            if name not in recording.names and len(sums) >= len(recording.steps):
                about = described[name] = records.described[name]
                pieces[name][about.part].append(np.append(sums[: len(recording.steps), 0], about.size))
    totals: dict[str, list[Floats]] = defaultdict(list)
    for name, parts in pieces.items():
        # Each rank may keep statistics of its own, and those of no rank are then the training's.
        if all(np.array_equal(copy, copies[0]) for copies in parts.values() for copy in copies):
            about = described[name]
            owner = name if about.is_buffer else f"the parameters of {about.root or 'the model'}"
            totals[owner].append(np.sum([copies[0] for copies in parts.values()], axis=0))
    for owner, tensors in totals.items():
        squares = np.array(tensors)[:, :-1]
        changing = squares[np.ptp(squares, axis=1) > 0]
        path = np.abs(np.diff(changing.sum(axis=0))).sum()
        yield "change", owner, (sum(row[-1] for row in tensors), path, path + LEAST_CHANGE * changing[:, -1].sum())


def _saves(recording: Recording) -> Measured:
    """What one rank of several saves may be only its own part."""
    totals: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
    for save in recording.ranks[0].between_steps:
        for tensor in save.get("saved", ()):
            key = f" as {tensor['path'][0]}" if len(tensor["path"]) > 1 else ""
            totals[f"what was saved{key} after step {save['after_step']}"] += tensor["size"], tensor["sums"][0]
    for name, (size, squares) in totals.items() if len(recording.ranks) == 1 else ():
        yield "saved", name, (size, np.sqrt(squares), np.sqrt(squares))
