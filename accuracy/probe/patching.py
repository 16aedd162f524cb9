"""How the probe gets between a trainer and its framework."""

import functools
import importlib.machinery
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Make calls of `owner.name` go to `around`, with the stock function as the first argument."""
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return around(stock, *args, **kwargs)

    setattr(owner, name, wrapped)


def after_import(name: str, action: Callable[[Any], None]) -> None:
    """Call `action` with a module as soon as someone else has imported it."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, action))


class _ImportWatcher:
    def __init__(self, name: str, action: Callable[[Any], None]) -> None:
        self._name, self._action = name, action
        self._done = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        """Libraries often look for a module without importing it, so the watcher stays until the module has run."""
        if name != self._name or self._done:
            return None
        # Another watcher may wait for the same module, so only the finders that come later are asked.
        finders = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and spec.loader:
            wrap(spec.loader, "exec_module", self._execute)
        return spec

    def _execute(self, stock: Callable[[ModuleType], None], module: ModuleType) -> None:
        stock(module)
        if module.__name__ == self._name and not self._done:
            self._done = True
            self._action(module)
