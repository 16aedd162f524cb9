"""In each Python process of a side: note the files that it loads under the name of a changed file.

Where the side's folder does not stand at the working tree's path, this also leads imports from there to that folder.
It runs in the trainer's interpreter, and the loader in accuracy/probe/startup starts it.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

SETTINGS_VARIABLE = "ACCURACY_SIDE"


class ImportsFromSide:
    """A finder that asks the others, of which an editable install may add one, and moves their answer."""

    def __init__(self, root: str, tree: str) -> None:
        self._root, self._tree = root + os.sep, tree + os.sep
        self._finding: set[str] = set()

    def moved(self, path: str) -> str:
        real = os.path.realpath(path) + os.sep
        if not real.startswith(self._root) or real.startswith(self._tree):
            return path
        moved = (self._tree + real[len(self._root) :]).rstrip(os.sep)
        # Both sides share a virtual environment, through a link.
        return path if os.path.realpath(moved) + os.sep == real else moved

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        # Another finder may ask this one back. The modules of the probe are the checker's, wherever they lie.
        if name in self._finding or name.startswith("_accuracy_"):
            return None
        self._finding.add(name)
        try:
            answers = (finder.find_spec(name, *where) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, answers), None)
        finally:
            self._finding.remove(name)
        if spec is None or not spec.has_location or (origin := self.moved(str(spec.origin))) == spec.origin:
            return spec
        if not Path(origin).exists():
            raise ModuleNotFoundError(f"No module named {name!r} on this side of the comparison", name=name)
        return importlib.util.spec_from_file_location(name, origin)


def start() -> None:
    settings = json.loads(Path(os.environ[SETTINGS_VARIABLE]).read_bytes())
    # Only a Python that misses this hook is to treat its bytecode otherwise than the user asked; see proof.py.
    sys.pycache_prefix, sys.dont_write_bytecode = settings["pycache_prefix"], settings["dont_write_bytecode"]
    if "ACCURACY_JOIN_MOUNTS" in os.environ:
        return  # This is the checker's guard, which removes that variable before it starts the run.

    is_in_namespace = Path(settings["root"]).samefile(settings["tree"])
    if not is_in_namespace:
        finder = ImportsFromSide(settings["root"], settings["tree"])
        sys.path[:] = map(finder.moved, sys.path)
        sys.meta_path.insert(0, finder)

    names = set(settings["changed_names"])
    notes = Path(settings["notes"], f"{os.uname().nodename}.{os.getpid()}")
    view = settings["view"] if is_in_namespace else ""

    def note(event: str, args: tuple[Any, ...]) -> None:
        # A module that comes from its bytecode is executed, but its source is never opened.
        file = getattr(args[0], "co_filename", args[0]) if event in ("open", "exec") else None
        if isinstance(file, (str, os.PathLike)) and (path := os.fsdecode(file)).rpartition(os.sep)[2] in names:
            with suppress(OSError), notes.open("ab") as output:
                output.write(os.fsencode(view + os.path.abspath(path)) + b"\0")  # noqa: PTH100

    sys.addaudithook(note)
