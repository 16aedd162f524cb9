"""The fingerprints of one step on one rank: a few numbers for each tensor, under its kind and name.

    weight             A parameter, as the step begins
    in, in2, out       A module's main input, its second (the labels, say), and its main output
    dout, din          The gradients of that output and main input
    grad, used         A parameter's gradient before the clip, and as the optimizer gets it
    m, v, update       The optimizer's moments after the step, and the change of the parameter

A gradient hook sees the sum over all users of a tensor. So each module is given a view of its input and hands on a
copy of its output, and the hooks on those two see that module's own part. The sums may then round differently, which
is why a run that takes fingerprints is never judged.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .arithmetic import Arithmetic
from .names import Names, source_of
from .recorder import Framework, Module, Recorder, Tensor, Trained

ACTIVATIONS = ("in", "in2", "out", "dout", "din")


@dataclass(frozen=True)
class _Call:
    name: str
    # Micro-batches call a module again, and are counted from 0.
    number: int
    # A recomputation repeats the values of the first pass, but it alone may get the gradients.
    is_recomputed: bool


class FingerprintRecorder(Recorder):
    sees_inner_calls = True

    def __init__(
        self, framework: Framework, arithmetic: Arithmetic, names: Names, attempt: Callable[[Callable[[], Any]], Any]
    ) -> None:
        """`attempt` runs a function so that its failure does not reach the trainer."""
        self._framework, self._arithmetic, self._names, self._attempt = framework, arithmetic, names, attempt
        self._tensors: list[list[Any]] = []
        self._is_coarse = False
        self._loss: float | None = None
        self._module_names: dict[int, str | None] = {}
        self._root_names: Counter[str] = Counter()
        # They are kept alive, or a new module could get the id of one that is gone.
        self._roots: list[Module] = []
        self._sources: dict[str, str | None] = {}
        self._data: list[list[str]] = []
        self._partial: list[list[str]] = []
        self._stack: list[_Call | None] = []
        self._calls_in_step: Counter[tuple[str, bool]] = Counter()
        self._calls_in_pass: Counter[str] = Counter()
        self._recorded: set[tuple[str, str]] = set()
        self._old_weights: dict[object, Tensor] = {}
        self._copied_elements = 0

    def enter(self, module: Module, args: Any, kwargs: Any, in_backward: bool) -> tuple[Any, Any]:
        is_outermost = not any(self._stack)
        call = self._begin_call(module, in_backward)
        self._stack.append(call)
        tensors = self._framework.tensors_in((args, kwargs))
        if call is None or not tensors:
            return args, kwargs
        inputs = {"in": tensors[0]}
        if isinstance(kwargs.get("labels"), self._framework.library.Tensor):
            inputs["in2"] = kwargs["labels"]
        elif len(tensors) > 1 and not self._framework.children(module):
            inputs["in2"] = tensors[1]
        for kind, tensor in inputs.items() if not in_backward else ():
            self._record(kind, call.name, tensor, call.number)
            if is_outermost and not self._framework.needs_gradient(tensor) and [kind, call.name] not in self._data:
                self._data.append([kind, call.name])
        if not self._gets_gradient(tensors[0]):
            return args, kwargs
        view = self._framework.view(tensors[0])
        self._watch_gradient("din", call, view)
        return _replaced(args, tensors[0], view), _replaced(kwargs, tensors[0], view)

    def leave(self, result: Any) -> Any:
        call = self._stack.pop() if self._stack else None
        # A model that returns its loss beside its logits is known by the logits.
        tensors = sorted(self._framework.tensors_in(result), key=lambda tensor: math.prod(tensor.shape) == 1)
        if call is None or not tensors:
            return result
        output = tensors[0]
        if not call.is_recomputed:
            self._record("out", call.name, output, call.number)
        if not self._gets_gradient(output):
            return result
        copy = output.clone()
        self._watch_gradient("dout", call, copy)
        return _replaced(result, output, copy)

    def backward_begins(self, losses: Sequence[Tensor], scale: Any) -> None:
        if losses:
            self._loss = sum(map(float, losses)) / float(scale) + (self._loss or 0.0)

    def before_clip(self, trained: Sequence[Trained], scale: Any) -> None:
        self._record_gradients("grad", trained, float(scale))

    def before_update(self, trained: Sequence[Trained], scale: Any, learning_rate: Any) -> None:
        self._record_gradients("used", trained, float(scale))
        for parameter in trained:
            if (name := self._name_of(parameter)) and (weight := self._framework.local(parameter.weight)) is not None:
                self._record_parameter("weight", name, weight)
                self._old_weights[parameter.key] = self._arithmetic.copy(weight, self._copied_elements)
                self._copied_elements += math.prod(weight.shape)

    def after_update(self, trained: Sequence[Trained], moments: Mapping[object, Sequence[Tensor | None]]) -> None:
        for parameter in trained:
            if (old := self._old_weights.pop(parameter.key, None)) is None or not (name := self._name_of(parameter)):
                continue
            for kind, moment in zip(("m", "v"), moments.get(parameter.key, ()), strict=False):
                self._record_parameter(kind, name, moment)
            self._record_parameter("update", name, parameter.weight, minus=old)

    def finish(self, loss_scale: Any) -> dict[str, Any]:
        about = {"coarse": self._is_coarse, "data": self._data, "partial": self._partial, "sources": self._sources}
        scale = None if loss_scale is None else float(loss_scale)
        return about | {"loss": self._loss, "loss_scale": scale, "tensors": self._tensors}

    def _begin_call(self, module: Module, in_backward: bool) -> _Call | None:
        if id(module) not in self._module_names:
            self._learn_names(module)
        if not self._stack:
            self._calls_in_pass.clear()
        if (name := self._module_names.setdefault(id(module), None)) is None:
            return None
        if name not in self._sources:
            self._sources[name] = source_of(module)
        # A module that one pass calls twice, such as a shared dropout, is two places in the model.
        self._calls_in_pass[name] += 1
        if self._calls_in_pass[name] > 1:
            name += f"#{self._calls_in_pass[name]}"
        number = self._calls_in_step[name, in_backward]
        # A recomputation inside a recomputation has gradients off the first time.
        if not in_backward or self._framework.gradients_on():
            self._calls_in_step[name, in_backward] += 1
        return _Call(name, number, in_backward)

    def _learn_names(self, module: Module) -> None:
        """The first root with parameters is the model. Any other, such as a loss, is named by its class."""
        root = self._names.root_of(module)
        self._roots.append(module)
        if id(root) in self._module_names:
            return  # The module is a slice of a model that has its names already, such as `model[:3]`.
        self._roots.append(root)
        prefix = f"<{type(root).__name__}>"
        # A loss module may be made anew for each micro-batch, and is the same place in the model each time.
        if any(True for _ in root.parameters()):
            prefix = prefix if self._root_names else ""
            self._root_names[prefix] += 1
            prefix += "'" * (self._root_names[prefix] - 1)
        tree = self._names.tree(root, prefix)
        self._module_names = tree.modules | self._module_names
        described = {name: self._framework.parameter(parameter) for name, parameter in tree.parameters.items()}
        # A tied parameter is trained under its first name.
        self._names.parameters |= {parameter.key: name for name, parameter in reversed(described.items())}
        for name, parameter in described.items():
            self._record_parameter("weight", name, parameter.weight)

    def _name_of(self, parameter: Trained) -> str | None:
        return self._names.parameters.get(parameter.key)

    def _gets_gradient(self, tensor: Tensor) -> bool:
        wanted = self._framework.gradients_on() and self._framework.needs_gradient(tensor)
        return wanted and math.prod(tensor.shape) > 1

    def _watch_gradient(self, kind: str, call: _Call, tensor: Tensor) -> None:
        def hook(gradient: Tensor | None) -> None:
            self._attempt(lambda: self._record(kind, call.name, gradient, call.number))

        tensor.register_hook(hook)

    def _record_gradients(self, kind: str, trained: Sequence[Trained], scale: float) -> None:
        for parameter in trained:
            name = self._name_of(parameter)
            if name and parameter.gradient is not None:
                if self._framework.is_partial(parameter.gradient):
                    self._partial.append([kind, name])
                self._record_parameter(kind, name, parameter.gradient, scale)

    def _record_parameter(
        self, kind: str, name: str, tensor: Tensor | None, scale: float = 1.0, minus: Tensor | None = None
    ) -> None:
        if (kind, name) not in self._recorded and self._record(kind, name, tensor, 0, scale, minus):
            self._recorded.add((kind, name))

    def _record(
        self, kind: str, name: str, tensor: Tensor | None, call: int, scale: float = 1.0, minus: Tensor | None = None
    ) -> bool:
        """Return whether this rank has the tensor."""
        with self._framework.aside():
            if tensor is None or (local := self._framework.local(tensor)) is None or local.is_complex():
                return False
            self._is_coarse |= self._framework.is_coarse(local, is_weight=kind == "weight")
            numbers = self._arithmetic.fingerprint(local, kind not in ACTIVATIONS, minus)
        self._tensors.append([kind, name, call, list(local.shape), [float(f"{n / scale:.8g}") for n in numbers]])
        return True


def _replaced(value: Any, old: Tensor, new: Tensor) -> Any:
    """Return arguments or a result with one tensor exchanged. A container of the trainer's own class is left alone."""
    if value is old:
        return new
    if type(value) not in (tuple, list, dict):
        return value
    items = list(value.values() if type(value) is dict else value)
    changed = [_replaced(item, old, new) for item in items]
    if all(after is before for after, before in zip(changed, items, strict=True)):
        return value  # The callee may fill a list or a dictionary for its caller.
    return dict(zip(value, changed, strict=True)) if type(value) is dict else type(value)(changed)
