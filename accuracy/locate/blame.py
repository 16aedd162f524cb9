"""From the first wrong tensor to the code that made it: the phase, the module or parameter, and the ranks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from accuracy.locate.pieces import Key, added, distance
from accuracy.locate.walk import BACKWARD, FORWARD, Compared
from accuracy.results.location import Location, Phase

MODEL, LOSS = "(the model)", "(the loss)"
# With less of what came before compared, the cause may lie there.
ENOUGH_COVERAGE = 0.5
PARAMETER_WORDS = {
    "weight": "This parameter has the wrong value as the step begins.",
    "grad": "The gradient of this parameter is wrong before the clip.",
    "used": "The gradient of this parameter is wrong when the optimizer gets it.",
    "m": "The optimizer's first moment of this parameter is wrong.",
    "v": "The optimizer's second moment of this parameter is wrong.",
    "update": "The optimizer moved this parameter by the wrong amount.",
}


@dataclass(frozen=True)
class Suspect:
    tensor: Compared
    # All of the step's, in the order of execution.
    tensors: Sequence[Compared]
    noise: float
    limit: float

    @property
    def margin(self) -> float:
        return (self.tensor.distance or 0.0) / self.noise

    @property
    def earlier(self) -> Sequence[Compared]:
        return self.tensors[: self.tensors.index(self.tensor)]

    def of_kind(self, kind: str) -> list[Compared]:
        return [tensor for tensor in self.tensors if tensor.kind == kind and tensor.distance is not None]


@dataclass(frozen=True)
class _Blame:
    phase: Phase
    name: str
    detail: str
    size: float
    ranks: set[int]
    # The other parameters that are wrong in the same way.
    others: Sequence[str] = ()


def blame(
    suspect: Suspect,
    step: int,
    data: Sequence[Key],
    sources: Mapping[str, str | None],
    follows_gap: bool,
    loss_ratio: float | None,
) -> Location:
    """With `follows_gap`, the step before this one has no fingerprints."""
    is_activation = suspect.tensor.kind in FORWARD + BACKWARD
    found = _blame_module(suspect, data) if is_activation else _blame_parameters(suspect)
    found = _blame_loss(suspect, found, loss_ratio) or found
    name = found.name.partition("#")[0]
    module = name if is_activation else name.rpartition(".")[0]
    doubt = _doubt(suspect, follows_gap)
    is_in_a_module = found.phase in (Phase.FORWARD, Phase.BACKWARD, Phase.GRADIENT)
    is_only_that_module = doubt is None and all(other.rpartition(".")[0] == module for other in found.others)
    return Location(
        step=step,
        phase=found.phase,
        name=name or MODEL,
        ranks=tuple(sorted(found.ranks)),
        size=found.size,
        noise=suspect.noise,
        detail=found.detail,
        others=tuple(found.others),
        doubt=doubt,
        source=sources.get(module) if is_in_a_module and is_only_that_module else None,
        compared=sum(tensor.distance is not None for tensor in suspect.tensors),
        tensors=len(suspect.tensors),
    )


def is_inside(name: str, outer: str) -> bool:
    """Whether a module is `outer`, or lies within it. The model's name is empty."""
    return name == outer or name.startswith(f"{outer}.") or (not outer and not name.startswith("<"))


def _doubt(suspect: Suspect, follows_gap: bool) -> str | None:
    if follows_gap and suspect.tensor.kind == "weight":
        return "the weights went wrong in an earlier step, which has no fingerprints"
    activations = [tensor for tensor in suspect.earlier if tensor.kind in FORWARD + BACKWARD]
    compared = sum(tensor.distance is not None for tensor in activations)
    if _may_hide_its_cause(suspect) and compared < ENOUGH_COVERAGE * max(len(activations), 1):
        seen = f"only {compared} of the {len(activations)}" if compared else "none of the"
        return f"{seen} activations before this tensor could be compared, so the cause may lie in an earlier phase"
    return None


def _may_hide_its_cause(suspect: Suspect) -> bool:
    """Once a gradient or a moment was right, so was all that led to it."""
    kind = suspect.tensor.kind
    if kind in FORWARD + BACKWARD:
        return any(tensor.kind in FORWARD for tensor in suspect.earlier)
    checked = {tensor.kind for tensor in suspect.earlier if tensor.distance is not None}
    return kind != "weight" and not (checked - {kind}) & {"grad", "used", "m"}


def _blame_module(suspect: Suspect, data: Sequence[Key]) -> _Blame:
    wrong = suspect.tensor
    size, how = _size_and_kind(wrong, suspect.limit)
    ranks = wrong.fit.ranks_past(suspect.limit) if wrong.fit else set()
    caller = _caller(wrong.name, suspect.tensors)
    if (wrong.kind, wrong.name) in data:
        what = "The batch is" if wrong.kind == "in" else "The tensor of the batch's labels is"
        return _Blame(Phase.INPUT, wrong.name, f"{what} not the expected one.{how}", size, ranks)
    if wrong.kind == "out":
        how += " The ranks' values add up to the right one, so an all-reduce is missing." * _adds_up(suspect)
        return _Blame(Phase.FORWARD, wrong.name, f"The output of this module is wrong.{how}", size, ranks)
    if wrong.kind in FORWARD:
        what = "input" if wrong.kind == "in" else "second input"
        if caller is None:
            detail = f"The code before this module gives it a wrong {what}.{how}"
        else:
            detail = f"This module's own code gives a wrong {what} to {wrong.name}.{how}"
        return _Blame(Phase.FORWARD, wrong.name if caller is None else caller, detail, size, ranks)
    owner = wrong.name if wrong.kind == "din" or caller is None else caller
    if partial := _first_partial_sum(owner, suspect):
        detail = "Each rank keeps a partial sum of the gradient of this module's input, so an all-reduce is missing."
        return _Blame(Phase.BACKWARD, partial.name, detail, size, ranks)
    if wrong.kind == "din":
        detail = "The gradient of this module's input is wrong."
    elif caller is None:
        detail = "The code after this module gives it a wrong gradient."
    else:
        detail = f"This module's own code gives a wrong gradient back to {wrong.name}."
    return _Blame(Phase.BACKWARD, owner, detail + how, size, ranks)


def _blame_loss(suspect: Suspect, found: _Blame, ratio: float | None) -> _Blame | None:
    """A loss that is no module, or that is one number for each shard, shows only in the first gradient after it."""
    wrong = suspect.tensor
    is_first = wrong.kind in BACKWARD and not any(tensor.kind in BACKWARD and tensor.fit for tensor in suspect.earlier)
    if not is_first or ratio is None or abs(ratio - 1) <= suspect.noise:
        return None
    if wrong.fit and _is_whole_ratio(ratio) and not math.isclose(wrong.fit.ratio, ratio, rel_tol=0.1):
        return None  # The loop counts its loss in another way, and the gradient does not follow it.
    detail = f"The step's loss is {ratio:.6g} times the right one, and so the first gradient is wrong too."
    name = wrong.name if wrong.kind == "din" else _caller(wrong.name, suspect.tensors) or LOSS
    return _Blame(Phase.FORWARD, name, detail, max(found.size, abs(ratio - 1)), found.ranks)


def _caller(name: str, tensors: Sequence[Compared]) -> str | None:
    """Return the innermost module around this one that was called. A list of layers never is."""
    around = [
        tensor.name
        for tensor in tensors
        if tensor.kind == "out" and tensor.name != name and is_inside(name, tensor.name)
    ]
    return max(around, key=len, default=None)


def _adds_up(suspect: Suspect) -> bool:
    copies = suspect.tensor.fit.copies if suspect.tensor.fit else ()
    total = added([copy.got for copy in copies]) if len(copies) > 1 else None
    return total is not None and distance(total, copies[0].want) <= suspect.limit


def _first_partial_sum(owner: str, suspect: Suspect) -> Compared | None:
    """Partial sums pass as a layout, until the owner's code adds something whole to them."""
    for tensor in suspect.earlier:
        is_partial = tensor.kind == "din" and tensor.fit and tensor.fit.is_sum
        if (
            is_partial
            and _caller(tensor.name, suspect.tensors) == owner
            and not _is_scaled(suspect.tensor, suspect.limit)
        ):
            return tensor
    return None


def _blame_parameters(suspect: Suspect) -> _Blame:
    kind, limit = suspect.tensor.kind, suspect.limit
    every = suspect.of_kind(kind)
    wrong = [tensor for tensor in every if (tensor.distance or 0.0) > limit]
    factor = _common_factor(every, limit) if len(wrong) > len(every) / 2 else None
    if factor is not None:
        # One wrong gradient moves the clip's factor, and so all of them. What is left after dividing is the cause.
        rest = [replace(tensor, distance=tensor.distance_after(factor)) for tensor in every]
        rest = [tensor for tensor in rest if (tensor.distance or 0.0) > limit]
        if not rest:
            ranks = {rank for tensor in wrong if tensor.fit for rank in tensor.fit.ranks_past(limit)}
            detail = f"{PARAMETER_WORDS[kind]} It is {factor:.6g} times the right one for all {len(every)} parameters."
            names = [tensor.name for tensor in wrong]
            return _Blame(_phase(suspect, factor), names[0], detail, abs(factor - 1), ranks, names[1:])
        # Where the minority was right as it stood, the majority is what is wrong.
        if {tensor.name for tensor in rest} & {tensor.name for tensor in wrong}:
            wrong = rest
        else:
            factor = None
    wrong.sort(key=lambda tensor: -(tensor.distance or 0.0))
    size, how = _size_and_kind(wrong[0], limit, factor or 1.0)
    ranks = {rank for tensor in wrong if tensor.fit for rank in tensor.fit.ranks_past(limit, factor or 1.0)}
    detail = PARAMETER_WORDS[kind] + how
    if len(wrong) > 1:
        detail += f" In all, {len(wrong)} of {len(every)} parameters are wrong, and this one most."
    return _Blame(_phase(suspect, None), wrong[0].name, detail, size, ranks, [tensor.name for tensor in wrong[1:]])


def _common_factor(every: Sequence[Compared], limit: float) -> float | None:
    """Return the factor by which most of these tensors are off, if there is one."""
    fits = [tensor.fit for tensor in every if tensor.fit and 0 < tensor.fit.ratio < math.inf]
    if not fits:
        return None
    factor = median(fit.ratio for fit in fits)
    return factor if sum(max(fit.distances(factor)) <= limit for fit in fits) >= len(every) / 2 else None


def _phase(suspect: Suspect, common_factor: float | None) -> Phase:
    kind = suspect.tensor.kind
    if kind in ("weight", "grad"):
        return Phase.WEIGHTS if kind == "weight" else Phase.GRADIENT
    if kind == "used" and suspect.of_kind("grad") and not suspect.tensor.flaw:
        return Phase.CLIP
    # A static graph shows no gradient. It was wrong if both moments are.
    second_is_wrong = any((tensor.distance or 0.0) > suspect.limit for tensor in suspect.of_kind("v"))
    if kind == "used" or (kind == "m" and not suspect.of_kind("used") and second_is_wrong):
        return Phase.CLIP if common_factor and not _is_whole_ratio(common_factor) else Phase.GRADIENT
    return Phase.UPDATE


def _is_whole_ratio(factor: float) -> bool:
    """A sum taken for a mean is off by the number of ranks. A clip's factor is any number."""
    ratio = max(factor, 1 / factor)
    return round(ratio) > 1 and math.isclose(ratio, round(ratio), rel_tol=1e-3)


def _is_scaled(wrong: Compared, limit: float) -> bool:
    if not wrong.fit or not 0 < wrong.fit.ratio < math.inf:
        return False
    worst, fit = wrong.fit.worst, wrong.fit
    return distance(worst.got, worst.want, fit.factor * fit.ratio, fit.order) <= min(limit, fit.distance / 3)


def _size_and_kind(wrong: Compared, limit: float, factor: float = 1.0) -> tuple[float, str]:
    """Return the size of the error, and a sentence on its kind if there is one."""
    size = wrong.distance or 0.0
    if wrong.flaw or not wrong.fit:
        return size, f" The reason is that {wrong.flaw}."
    got, want = wrong.fit.worst.got, wrong.fit.worst.want
    if not got.is_finite:
        return size, " It is not finite."
    if _is_scaled(wrong, limit):
        ratio = wrong.fit.ratio / factor
        return abs(ratio - 1), f" It is {ratio:.6g} times the right one."
    same_values = abs(wrong.fit.ratio / factor - 1) < 1e-6 and math.isclose(
        got.absolute / wrong.fit.factor / factor, want.absolute, rel_tol=1e-6
    )
    return size, " It has the right values in another order." if same_values and size > 0.01 else ""
