"""All the tensors that training may change, by name: the model's, and those of other modules such as an EMA.

The modules that no other module holds are called roots. The largest root that has trained parameters is the model, and
its tensors have their usual names. Those of any other root start with its class, as in `<GPT>.blocks.0.norm.weight`.
"""

import math
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .arithmetic import Arithmetic
from .names import Names, joined
from .recorder import Framework, Module, Tensor, Trained

# How deep a checkpoint's dictionaries and lists are searched for tensors.
SAVED_DEPTH = 6


@dataclass(frozen=True)
class _Found:
    name: str
    root: str
    # The class of the module that holds the tensor.
    layer: str
    is_buffer: bool
    tensor: Trained


class TrainerState:
    """Its records leave out what an earlier one has said, so a frozen layer takes up room only once."""

    def __init__(self, framework: Framework, arithmetic: Arithmetic, names: Names) -> None:
        self._framework, self._arithmetic, self._names = framework, arithmetic, names
        self._roots: weakref.WeakValueDictionary[str, Module] = weakref.WeakValueDictionary()
        self._found: dict[object, dict[str, Any]] = {}
        self._keys: dict[str, object] = {}
        self._without_module = 0
        self._described: set[tuple[str, str]] = set()
        self._sizes: set[int] = set()
        self._last_values: dict[str, str] = {}
        # The sums of each trained parameter after its last update, and those that the trainer changes between updates.
        self._updated_to: dict[str, list[float]] = {}
        self._changed_between_updates: set[str] = set()

    def forget_records(self) -> None:
        """The last record was thrown away, so the next one must say everything again."""
        self._described.clear()
        self._last_values.clear()
        self._updated_to.clear()

    def left_by_last_update(self, name: str) -> list[float] | None:
        """Return a parameter's sums, unless it is new or the trainer has been seen to change it between updates."""
        return None if name in self._changed_between_updates else self._updated_to.get(name)

    def note_update(self, name: str, old: list[float], new: list[float]) -> None:
        if self._updated_to.get(name, old) != old:
            self._changed_between_updates.add(name)
        self._updated_to[name] = new

    def survey(self, held: Sequence[Trained], called: set[int]) -> dict[str, Any]:
        """Name every tensor, and measure those that no optimizer updates.

        `held` has the optimizers' parameters, and `called` the ids of the modules that the trainer called itself.
        """
        held_keys = {parameter.key for parameter in held}
        roots = self._named_roots(held_keys)
        record: dict[str, Any] = {"described": {}, "state": {}, "with_gradient": []}
        for found in self._tensors(roots):
            name, tensor = self._register(found), found.tensor
            self._sizes.add(0 if tensor.weight is None else math.prod(tensor.weight.shape))
            if tensor.key in held_keys or (local := self._framework.local(tensor.weight)) is None:
                continue
            record["described"] |= self.describe(tensor, local, "free")
            record["state"][name] = self._arithmetic.squares_and_checksum(local)
            if tensor.gradient is not None:
                record["with_gradient"].append(name)
        for parameter in held:
            record["described"] |= self.describe(parameter, None, "held")
        modules = {label: list(self._names.walk(root, label)) for label, root in roots.items()}
        record["called"] = [label for label in roots if any(id(module) in called for module, _ in modules[label])]
        return record | _modes(modules.get("", []))

    def name_of(self, parameter: Trained) -> str:
        """An optimizer may hold tensors that no module has, such as master weights."""
        if parameter.shared_name:
            return parameter.shared_name
        if parameter.key not in self._found:
            self._without_module += 1
            self._found[parameter.key] = {"name": f"(tensor {self._without_module} of no module)"}
        return str(self._found[parameter.key]["name"])

    def describe(self, tensor: Trained, local: Tensor | None, role: str) -> dict[str, dict[str, Any]]:
        """Return the tensor's description under its name, unless that was given before.

        The `role` is `free` if no optimizer has it, `held` if one does, and `updated` once that has taken a step on it.
        """
        name = self.name_of(tensor)
        size = 0 if local is None else math.prod(local.shape)
        if (name, role) in self._described:
            return {}
        self._described.add((name, role))
        self._sizes.add(size)
        about = {"size": size, "group": tensor.group, "part": tensor.part, "has_master": tensor.has_master}
        return {name: self._found.get(tensor.key, {}) | about | {"name": name, "role": role}}

    def changed(self, values: Mapping[str, Sequence[float]]) -> dict[str, Sequence[float]]:
        """Return those of a survey's values that differ from the last ones. As text, NaN is equal to NaN."""
        changed = {name: value for name, value in values.items() if self._last_values.get(name) != repr(value)}
        self._last_values |= {name: repr(value) for name, value in changed.items()}
        return changed

    def live(self) -> dict[str, list[Tensor]]:
        """Measure every tensor of the modules that are still alive, trained or not."""
        values = {}
        for found in self._tensors(dict(self._roots)):
            if (local := self._framework.local(found.tensor.weight)) is not None:
                values[self._register(found)] = self._arithmetic.squares_and_checksum(local)
        return values

    def saved(self, content: Any) -> list[dict[str, Any]]:
        """Measure the tensors of a checkpoint. What has no tensor of the size of one of the model's is none."""
        tensors = []
        for path, tensor in self._flattened(content, ()):
            if _is_real(tensor) and (local := self._framework.local(tensor)) is not None:
                tensors.append((path, math.prod(local.shape), local))
        if not any(size in self._sizes for _, size, _ in tensors if size > 1):
            return []
        return [
            {"path": path, "size": size, "sums": self._arithmetic.squares_and_checksum(local)}
            for path, size, local in tensors
        ]

    def _flattened(self, value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Tensor]]:
        if isinstance(value, self._framework.library.Tensor):
            yield path, value
        elif isinstance(value, (Mapping, tuple, list)) and len(path) < SAVED_DEPTH:
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
                yield from self._flattened(item, (*path, str(key)))

    def _named_roots(self, held_keys: set[object]) -> dict[str, Module]:
        """A root keeps its name for as long as it lives. One that only shares another's tensors gets none."""
        candidates = [(root, {found.tensor.key for found in self._tensors({"": root})}) for root in self._names.roots()]
        # The sort is stable, so the roots that are not trained stay in the order in which they were made.
        candidates.sort(key=lambda candidate: -len(candidate[1]) if candidate[1] & held_keys else 0)
        taken = {found.tensor.key for found in self._tensors(dict(self._roots))}
        for root, keys in candidates:
            if keys - taken:
                label = f"<{type(root).__name__}>" if "" in self._roots else ""
                while label in self._roots:
                    label += "'"
                self._roots[label] = root
                taken |= keys
        return dict(self._roots)

    def _tensors(self, roots: Mapping[str, Module]) -> Iterator[_Found]:
        """A tied tensor comes once, under its first name."""
        passed = set()
        for label, root in roots.items():
            for module, name in self._names.walk(root, label):
                buffers = self._framework.buffers(module)
                for attribute, tensor in {**vars(module).get("_parameters", {}), **buffers}.items():
                    if _is_real(tensor) and (described := self._framework.parameter(tensor)).key not in passed:
                        passed.add(described.key)
                        layer = type(module).__name__
                        yield _Found(joined(name, attribute), label, layer, attribute in buffers, described)

    def _register(self, found: _Found) -> str:
        """A trainer may put a new tensor in the place of an old one. The name then passes to the new one."""
        key = found.tensor.key
        if found.tensor.shared_name:
            found = replace(found, name=found.tensor.shared_name)
        if (old := self._keys.setdefault(found.name, key)) != key:
            self._keys[found.name] = key
            if self._found.get(old, {}).get("name") == found.name:
                del self._found[old]
        self._found[key] = {"name": found.name, "root": found.root, "layer": found.layer, "is_buffer": found.is_buffer}
        return found.name


def _is_real(tensor: Tensor | None) -> bool:
    """Integers are counters and indices, which depend on how a loop is written."""
    return tensor is not None and "float" in str(tensor.dtype).lower()


def _modes(model: Sequence[tuple[Module, str]]) -> dict[str, Any]:
    """Say which of the modules that care about it are in evaluation mode. The model itself is among them."""
    caring = [(module, name) for module, name in model if not name or _cares_about_mode(module)]
    evaluating = {name for module, name in caring if not getattr(module, "training", True)}
    return {"evaluating": sorted(evaluating), "caring": len({name for _, name in caring})}


def _cares_about_mode(module: Module) -> bool:
    kind = type(module).__name__
    return "BatchNorm" in kind or ("Dropout" in kind and bool(getattr(module, "p", 0)))
