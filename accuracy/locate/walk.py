"""Compare the tensors of one step in the order of execution, so that a cause comes before its effects."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from accuracy.locate.layouts import CLOSE, Match, match, shapes
from accuracy.locate.pieces import Held, Key, Order

FORWARD, BACKWARD = ("in", "in2", "out"), ("dout", "din")
OPTIMIZER = ("grad", "used", "m", "v", "update")
# A tensor whose layout was misread is off by more than this. A wrong one may be too.
GROSS = 0.02
# A gradient this far below the step's typical one holds only rounding, which Adam then scales up. The bias of
# attention's keys is such a parameter: its true gradient is zero. By whether the arithmetic is coarse.
NEGLIGIBLE = {False: 1e-5, True: 1e-3}
# Half of float32's last place. The stored weight rounds, however exact the update was.
WEIGHT_ROUNDING = 6e-8


@dataclass(frozen=True)
class Compared:
    kind: str
    name: str
    # None if the run lacks the tensor, or if it fits no layout.
    fit: Match | None
    distance: float | None
    # The tensor is wrong in a way that has no size, and these words say how.
    flaw: str | None = None
    # The share of an update that the rounding of the weight may account for. It is no part of the distance.
    rounding: float = 0.0

    def distance_after(self, factor: float) -> float:
        """Return what is left of the distance once the tensor is divided by a factor."""
        if not self.fit:
            return self.distance or 0.0
        return max(0.0, max(self.fit.distances(factor)) - self.rounding * (1 + 1 / factor))

    @classmethod
    def of(cls, key: Key, fit: Match | None) -> "Compared":
        return cls(*key, fit, fit.distance if fit else None)


class Walk:
    """What it learns about the order of elements holds for the later steps too."""

    def __init__(self, ranks: int, is_coarse: bool) -> None:
        self._ranks, self._is_coarse = ranks, is_coarse
        self._unordered_parameters: set[str] = set()
        self._negligible: set[str] = set()

    def step(self, want: Mapping[Key, Held], got: Mapping[Key, Held], data: Sequence[Key]) -> list[Compared]:
        """`data` names the tensors that come from outside the model."""
        order = _order_of_samples(want, got, data)
        forward = [_activation(key, want, got, order, key in data) for key in want if key[0] in FORWARD]
        backward = self._backward([(f"d{tensor.kind}", tensor.name) for tensor in reversed(forward)], want, got, order)
        self._learn_unordered(want, got, forward)
        weights = self._parameters("weight", want, got)
        if _overflows(want):
            # Which gradients an overflow reaches depends on the layout, and the step is skipped anyway.
            return (
                weights
                + forward
                + [tensor for kind in ("m", "v", "update") for tensor in self._parameters(kind, want, got)]
            )
        self._negligible |= self._negligible_gradients(want)
        later = [tensor for kind in OPTIMIZER for tensor in self._parameters(kind, want, got)]
        return weights + forward + backward + later

    def _backward(
        self, keys: Sequence[Key], want: Mapping[Key, Held], got: Mapping[Key, Held], order: Order
    ) -> list[Compared]:
        """Only here may ranks hold partial sums. Among parameters, that would let a missing all-reduce pass."""
        compared: list[Compared] = []
        factors: Sequence[float] = ()
        is_right = [(tensor.distance or 0.0) <= CLOSE for tensor in self._parameters("used", want, got) if tensor.fit]
        # A loop may scale its loss by anything, and take the factor out of the gradients before the optimizer.
        any_factor = bool(is_right) and 2 * sum(is_right) > len(is_right) and not self._was_clipped(want)
        for key in filter(want.__contains__, keys):
            fit = None
            if key in got:
                fit = match(want[key], got[key], order, factors or self._factors(want[key], got[key]), sums=True)
            if fit and not factors and any_factor and fit.distance > GROSS and 0 < fit.ratio < math.inf:
                fit = replace(fit, factor=fit.factor * fit.ratio)
            if fit:
                factors = [fit.factor]
            compared.append(Compared.of(key, fit))
        return compared

    @staticmethod
    def _was_clipped(step: Mapping[Key, Held]) -> bool:
        """A clip takes any factor out again, a wrong one too."""
        clipped = [name for kind, name in step if kind == "grad" and ("used", name) in step]
        return any(_norm(step["grad", name]) != _norm(step["used", name]) for name in clipped)

    def _factors(self, want: Held, got: Held) -> list[float]:
        """A data-parallel rank differentiates its own mean loss, and a pipeline may divide by its micro-batches late.

        So all the activations' gradients of a step may be off by one such factor.
        """
        if shapes(want) == shapes(got):
            return [1.0]
        calls = max(map(len, got.values()))
        shards = [count for count in range(1, self._ranks + 1) if self._ranks % count == 0]
        fewer = [1 / len(want)] if len(want) > 1 else []
        return sorted({*shards, *(count * calls for count in shards if self._ranks > 1)}) + fewer

    def _parameters(self, kind: str, want: Mapping[Key, Held], got: Mapping[Key, Held]) -> list[Compared]:
        compared = []
        for name in [name for other, name in want if other == kind and name not in self._negligible]:
            order = Order.NONE if name in self._unordered_parameters else Order.ALL
            fit = match(want[kind, name], got[kind, name], order) if (kind, name) in got else None
            if fit and kind == "update":
                rounding = _rounding(name, want)
                compared.append(Compared(kind, name, fit, max(0.0, fit.distance - rounding), rounding=rounding))
            elif kind == "used" and _gets_no_gradient(name, want, got):
                compared.append(Compared(kind, name, None, 1.0, "the optimizer gets no gradient for it"))
            else:
                compared.append(Compared.of((kind, name), fit))
        return compared

    def _negligible_gradients(self, want: Mapping[Key, Held]) -> set[str]:
        """A gradient that is exactly zero, like that of LoRA's first matrix at step 1, is no rounding."""
        kind = "used" if any(kind == "used" for kind, _ in want) else "m"
        norms = {name: _norm(held) for (other, name), held in want.items() if other == kind}
        if not (finite := [norm for norm in norms.values() if 0 < norm < math.inf]):
            return set()
        return {name for name, norm in norms.items() if 0 < norm < NEGLIGIBLE[self._is_coarse] * median(finite)}

    def _learn_unordered(self, want: Mapping[Key, Held], got: Mapping[Key, Held], forward: Sequence[Compared]) -> None:
        """A weight with the right values in another order is laid out differently, if what follows it is right.

        Tensor parallel deals out a fused matrix of queries, keys and values like that.
        """
        limit = GROSS if self._is_coarse else 10 * CLOSE
        outputs = _outputs(forward)
        is_model_right = bool(outputs) and (outputs[-1].distance or 0.0) <= limit
        for key in want.keys() & got.keys():
            if key[0] == "weight" and (fit := match(want[key], got[key])) and fit.distance > GROSS:
                is_reordered = replace(fit, order=Order.NONE).distance < CLOSE
                if fit.is_same_layout:
                    is_harmless = is_model_right and not self._is_coarse
                else:
                    is_harmless = is_model_right or _is_not_to_blame(key[1].rpartition(".")[0], forward, limit)
                if is_reordered and is_harmless:
                    self._unordered_parameters.add(key[1])


def outputs_closing(module: str, tensors: Sequence[Compared]) -> list[Compared]:
    """Return the outputs of the module around this one and of its last layer, which show what became of this one's."""
    parent = module.rpartition(".")[0]
    inside = [output for output in _outputs(tensors) if not parent or f"{output.name}.".startswith(f"{parent}.")]
    return [output for output in inside[-2:] if output.name != module]


def _outputs(tensors: Sequence[Compared]) -> list[Compared]:
    return [tensor for tensor in tensors if tensor.kind == "out" and tensor.fit and tensor.fit.worst.want.size > 1]


def _is_not_to_blame(module: str, forward: Sequence[Compared], limit: float) -> bool:
    """The model's output is wrong. But so is this module's input already, or what it leads to is still right."""
    inputs = [tensor for tensor in forward if (tensor.kind, tensor.name) == ("in", module)]
    is_input_wrong = any((tensor.distance or 0.0) > limit for tensor in inputs)
    return is_input_wrong or any((output.distance or 0.0) <= limit for output in outputs_closing(module, forward))


def _order_of_samples(want: Mapping[Key, Held], got: Mapping[Key, Held], data: Sequence[Key]) -> Order:
    """A strided sampler deals the same samples in another order, and ring attention the same positions."""
    for key in data[:1]:
        if key in got and (strict := match(want[key], got[key])) and not strict.is_same_layout:
            splits_sequence = next(iter(got[key].values()))[0].columns < strict.worst.want.columns
            order = Order.WITHIN_POSITIONS if splits_sequence else Order.WITHIN_SAMPLES
            loose = match(want[key], got[key], order)
            if loose and loose.distance < CLOSE < strict.distance:
                return order
    return Order.ALL


def _activation(key: Key, want: Mapping[Key, Held], got: Mapping[Key, Held], order: Order, is_data: bool) -> Compared:
    if key not in got:
        return Compared(*key, None, None)
    fit = match(want[key], got[key], order)
    calls = [{rank: len(pieces) for rank, pieces in side[key].items()} for side in (want, got)]
    if fit is None and is_data and calls[0] == calls[1]:
        ours, theirs = (list(side[key][min(side[key])][0].shape) for side in (got, want))
        return Compared(*key, None, 1.0, f"its shape is {ours}, not {theirs}")
    return Compared.of(key, fit)


def _overflows(step: Mapping[Key, Held]) -> bool:
    return any(not math.isfinite(_norm(held)) for (kind, _), held in step.items() if kind in ("grad", "used"))


def _gets_no_gradient(name: str, want: Mapping[Key, Held], got: Mapping[Key, Held]) -> bool:
    """The run has this parameter and updates others, but not this one."""
    is_left_out = ("weight", name) in got and ("used", name) not in got
    return is_left_out and _norm(want["used", name]) > 0 and any(kind == "used" for kind, _ in got)


def _rounding(name: str, want: Mapping[Key, Held]) -> float:
    update = _norm(want["update", name])
    return WEIGHT_ROUNDING * _norm(want["weight", name]) / update if update and ("weight", name) in want else 0.0


def _norm(held: Held) -> float:
    return math.hypot(*(piece.norm for pieces in held.values() for piece in pieces))
