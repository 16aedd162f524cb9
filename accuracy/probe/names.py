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
        owners = self._owners()
        return [module for module in list(self._modules.values()) if id(module) not in owners]

    def root_of(self, module: Module) -> Module:
        """The root may never be called: a pipeline, or Lightning, calls the layers directly."""
        owners, passed = self._owners(), set()
        while id(module) in owners and id(module) not in passed:
            passed.add(id(module))
            module = owners[id(module)]
        return module

    def tree(self, root: Module, prefix: str) -> Tree:
        tree = Tree({}, {})
        for module, name in self._walk(root, prefix, set()):
            tree.modules[id(module)] = None if self._is_wrapper(module) else name
            for attribute, parameter in module._parameters.items():
                if parameter is not None:
                    tree.parameters[_joined(name, attribute)] = parameter
        return tree

    def _walk(self, module: Module, name: str, passed: set[int]) -> Iterator[tuple[Module, str]]:
        if id(module) in passed:
            return
        passed.add(id(module))
        yield module, name
        for attribute, child in self._children(module).items():
            yield from self._walk(child, name if self._is_wrapper(module) else _joined(name, attribute), passed)

    def _children(self, module: Module) -> dict[str, Module]:
        return {name: child for name, child in self._framework.children(module).items() if child is not None}

    def _is_wrapper(self, module: Module) -> bool:
        children = self._children(module)
        return len(children) == 1 and children.keys() <= WRAPPED

    def _owners(self) -> dict[int, Module]:
        return {id(child): owner for owner in list(self._modules.values()) for child in self._children(owner).values()}


def source_of(module: Module) -> str | None:
    """Return the file and line of the module's `forward`."""
    code = getattr(inspect.unwrap(type(module).forward), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else None


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
