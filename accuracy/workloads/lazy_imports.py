"""Import only what a run uses.

Paddle imports a compiler driver and an HTTP client, and PaddleNLP imports Taskflow, datasets and a web server.
Together that takes longer than the training.
"""

import importlib
import importlib.machinery
import importlib.util
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

# These are created empty, and run when one of their names is first used.
DEFERRED = (
    "httpx",
    "jieba",
    "paddle.utils.cpp_extension",
    "paddle.utils.cpp_extension.extension_utils",
    "paddlenlp.prompt",  # It imports `peft` and `trainer`, which import it, so neither could come first.
    "scipy.linalg",
)
# A tokenizer takes this function by name, which would run the module.
DEFERRED_FUNCTIONS = {"scipy.linalg": "block_diag"}


def defer_unused_modules() -> None:
    sys.meta_path.insert(0, _Finder())


def import_paddlenlp_lightly() -> None:
    """Pass over PaddleNLP's `__init__`. Each of its packages can still be imported by name."""
    spec = importlib.util.find_spec("paddlenlp")
    if "paddlenlp" in sys.modules or spec is None or spec.origin is None:
        return
    versions = re.findall(r'^__version__ = "(.+)"', Path(spec.origin).read_text(encoding="utf-8"), re.MULTILINE)
    if not versions:
        return
    paddle = importlib.import_module("paddle")
    package = sys.modules["paddlenlp"] = importlib.util.module_from_spec(spec)
    vars(package)["__version__"] = versions[-1]
    importlib.import_module("paddlenlp.data")  # Its circular imports resolve only from here.
    paddle.disable_signal_handler()  # As that `__init__` does.


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in DEFERRED else None
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        module.__class__ = _DeferredModule
        if name := DEFERRED_FUNCTIONS.get(self.name):
            vars(module)[name] = lambda *arguments: getattr(_run(module), name)(*arguments)


class _DeferredModule(ModuleType):
    """The standard library's lazy module runs at the second `import` of it, which is too soon."""

    def __getattr__(self, name: str) -> Any:
        # Tools ask every loaded module for names such as `__wrapped__`, which is no reason to run it.
        if name.startswith("__") and name not in ("__all__", "__version__"):
            raise AttributeError(name)
        return getattr(_run(self), name)


def _run(module: Any) -> Any:
    if isinstance(module, _DeferredModule):
        module.__class__ = ModuleType  # type: ignore[assignment]
        importlib.machinery.SourceFileLoader.exec_module(module.__loader__, module)  # type: ignore[arg-type]
    return module
