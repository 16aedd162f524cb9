"""The names of a trainer's modules and parameters, as the model would have them without its parallel wrappers."""

import inspect
import weakref
from collections.abc import Iterator
from dataclasses import dataclass

from .recorder import Framework, Module, Tensor

# The attributes under which DDP, FSDP, fleet, compile and recompute hold the module that they wrap.
WRAPPED = {"module", "_layers", "_layer", "_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}


@dataclass(frozen=True)
class Tree:
    """All that lies under one root. A wrapper has the name None."""

    modules: dict[int, str | None]
    # A tied parameter is here under each of its names.
    parameters: dict[str, Tensor]


class Names:
    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        # Every module that the trainer has made, by id, because a module need not be hashable.
        self._modules: weakref.WeakValueDictionary[int, Module] = weakref.WeakValueDictionary()
        # Kept from step to step: FSDP2's modules show the parameters that the optimizer has only between steps.
        self.parameters: dict[object, str] = {}

    def register(self, module: Module) -> None:
        self._modules[id(module)] = module

    def roots(self) -> list[Module]:
        """Return the modules that no other holds, the oldest first."""
        modules = list(self._modules.values())
        owned = {id(child) for module in modules for child in self._children(module).values()}
        return [module for module in modules if id(module) not in owned]

    def root_of(self, module: Module) -> Module:
        """Return the largest module that holds this one, or all of its children as a model holds those of a slice.

        The root may never be called: a pipeline, or Lightning, calls the layers directly.
        """
        children = {id(child) for child in self._children(module).values()}
        found, found_size = module, len(list(self.walk(module)))
        for root in self.roots():
            inside = {id(inner) for inner, _ in self.walk(root)}
            if len(inside) > found_size and (id(module) in inside or (children and children <= inside)):
                found, found_size = root, len(inside)
        return found

    def walk(self, root: Module, prefix: str = "") -> Iterator[tuple[Module, str]]:
        """Yield each module under a root once, with its name."""
        return self._walk(root, prefix, set())

    def tree(self, root: Module, prefix: str) -> Tree:
        tree = Tree({}, {})
        for module, name in self.walk(root, prefix):
            tree.modules[id(module)] = None if self._is_wrapper(module) else name
            for attribute, parameter in module._parameters.items():
                if parameter is not None:
                    tree.parameters[joined(name, attribute)] = parameter
        return tree

    def _walk(self, module: Module, name: str, passed: set[int]) -> Iterator[tuple[Module, str]]:
        if id(module) in passed:
            return
        passed.add(id(module))
        yield module, name
        for attribute, child in self._children(module).items():
            yield from self._walk(child, name if self._is_wrapper(module) else joined(name, attribute), passed)

    def _children(self, module: Module) -> dict[str, Module]:
        return {name: child for name, child in self._framework.children(module).items() if child is not None}

    def _is_wrapper(self, module: Module) -> bool:
        children = self._children(module)
        return len(children) == 1 and children.keys() <= WRAPPED


def source_of(module: Module) -> str | None:
    """Return the file and line of the module's `forward`."""
    code = getattr(inspect.unwrap(type(module).forward), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else None


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
