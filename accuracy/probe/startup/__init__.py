"""Run code of ours in every Python process of a run, before the trainer's first line and with no edit to it.

A hook is a Python file with a function `start()`. `with_hook` adds one to the environment of a run. It also puts this
folder on PYTHONPATH, so that Python imports `sitecustomize.py` from here, which starts the hooks.

A process that was forked, and then given a run's environment, has missed Python's start-up. It catches up with:

    if loader := os.environ.get("ACCURACY_LOADER"):
        runpy.run_path(loader, run_name="__main__")
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

HOOKS_VARIABLE, LOADER_VARIABLE = "ACCURACY_HOOKS", "ACCURACY_LOADER"


def with_hook(environment: Mapping[str, str], hook: Path) -> dict[str, str]:
    """Return the environment with one more hook, which starts after the others. A package is named by its folder."""
    here = Path(__file__).resolve().parent
    search_path = [entry for entry in environment.get("PYTHONPATH", "").split(os.pathsep) if entry != str(here)]
    hooks = [environment.get(HOOKS_VARIABLE), str(hook.absolute())]
    return {
        **environment,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(here), *search_path])),
        HOOKS_VARIABLE: os.pathsep.join(filter(None, hooks)),
        LOADER_VARIABLE: str(here / "sitecustomize.py"),
    }
