"""The `sitecustomize` of the base's runs. It leads imports from the working tree to the base's files.

Otherwise an editable install would give both sides the change's code, and every change would pass. It also lists the
files that the run opens elsewhere under the name of a changed file, for `isolation.py` to look at afterwards.

It is copied beside its settings, and runs in the trainer's interpreter, which may be as old as Python 3.8.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, Sequence  # noqa: UP035

SETTINGS_FILE, OPENED_FILE = "settings.json", "opened"


class Redirection:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._root, self._tree = settings["root"] + os.sep, settings["tree"] + os.sep
        self._kept = tuple(kept + os.sep for kept in settings["kept"])
        self._changed_names = set(settings["changed_names"])
        self._opened_file = folder / OPENED_FILE
        self._finding: set[str] = set()
        self._noted: set[str] = set()

    def moved(self, path: str) -> str:
        real = os.path.realpath(path) + os.sep
        if not real.startswith(self._root) or real.startswith(self._kept):
            return path
        moved = (self._tree + real[len(self._root) :]).rstrip(os.sep)
        # Both sides share a virtual environment, through a link.
        return path if os.path.realpath(moved) + os.sep == real else moved

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        """Ask the other finders, of which an editable install may add one, and move their answer."""
        if name in self._finding:  # Another finder that asks the others has come back to this one.
            return None
        self._finding.add(name)
        try:
            for finder in list(sys.meta_path):
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec:
                    return self._moved_spec(spec)
            return None
        finally:
            self._finding.discard(name)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], (str, os.PathLike)):
            self._note(os.fsdecode(args[0]))

    def _moved_spec(self, spec: ModuleSpec) -> ModuleSpec | None:
        folders = spec.submodule_search_locations
        moved_folders = None if folders is None else list(map(self.moved, folders))
        if not (spec.has_location and spec.origin):  # Built in, or a namespace package.
            if folders is not None and moved_folders != list(folders):
                spec.submodule_search_locations = moved_folders
            return spec
        origin = self.moved(spec.origin)
        if origin == spec.origin:
            self._note(origin)
            return spec
        if not Path(origin).exists():
            raise ModuleNotFoundError(f"No module named {spec.name!r} in the base's commit", name=spec.name)
        return importlib.util.spec_from_file_location(spec.name, origin, submodule_search_locations=moved_folders)

    def _note(self, path: str) -> None:
        if path.rpartition(os.sep)[2] not in self._changed_names:
            return
        with suppress(OSError):
            real = os.path.realpath(path)
            if real not in self._noted and not real.startswith(self._kept):
                self._noted.add(real)
                with self._opened_file.open("ab") as opened:
                    opened.write(os.fsencode(real) + b"\0")


def start() -> None:
    here = Path(__file__).parent
    settings = json.loads((here / SETTINGS_FILE).read_bytes())
    # Only a Python that misses this file is to treat its bytecode otherwise than the user asked; see isolation.py.
    sys.pycache_prefix, sys.dont_write_bytecode = settings["pycache_prefix"], settings["dont_write_bytecode"]
    redirection = Redirection(here, settings)
    sys.path[:] = [redirection.moved(entry) for entry in sys.path if Path(entry) != here]
    sys.meta_path.insert(0, redirection)
    sys.addaudithook(redirection.audit)

    # Start the `sitecustomize` that this one hides. Python expects to find some module of that name afterwards.
    own = sys.modules.pop("sitecustomize")
    try:
        if importlib.util.find_spec("sitecustomize"):
            importlib.import_module("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", own)


if __name__ == "sitecustomize":
    start()
