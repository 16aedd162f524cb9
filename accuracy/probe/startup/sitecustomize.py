"""Python imports this file at start-up. It starts our hooks, and then the `sitecustomize` that it would otherwise hide.

It runs in the trainer's interpreter, which may be as old as Python 3.8 and has nothing of ours installed.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path


def start_hooks() -> None:
    for path in filter(None, os.environ.get("ACCURACY_HOOKS", "").split(os.pathsep)):
        start_hook(Path(path))


def start_hook(path: Path) -> None:
    # The trainer may have a module with the hook's name, or another version of our package.
    name = f"_accuracy_{path.stem}"
    if name in sys.modules:
        return
    spec = importlib.util.spec_from_file_location(name, path / "__init__.py" if path.is_dir() else path)
    assert spec is not None
    assert spec.loader is not None
    hook = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(hook)
    hook.start()


def start_hidden_sitecustomize() -> None:
    own = sys.modules.pop("sitecustomize")
    try:
        if importlib.util.find_spec("sitecustomize"):
            importlib.import_module("sitecustomize")
    finally:
        # Python expects to find a module of this name when the import ends.
        sys.modules.setdefault("sitecustomize", own)


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    start_hooks()
    start_hidden_sitecustomize()
elif __name__ == "__main__":
    start_hooks()
