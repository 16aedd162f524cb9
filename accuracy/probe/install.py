"""Wait for the trainer to import a framework, and then put that framework's adapter in place."""

import importlib
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from . import STEPS_VARIABLE, UNSUPPORTED_FILE
from .patching import after_import
from .recorder import UnsupportedError

ADAPTERS = {"torch": "pytorch_adapter", "paddle": "paddle_adapter"}


def install(folder: Path) -> None:
    steps = {int(step) for step in os.environ.get(STEPS_VARIABLE, "").split(",") if step}
    for name in ADAPTERS:
        after_import(name, partial(_attach, folder, steps))


def _attach(folder: Path, steps: set[int], framework: Any) -> None:
    try:
        importlib.import_module(f".{ADAPTERS[framework.__name__]}", __package__).attach(framework, folder, steps)
    except Exception as error:
        version = getattr(framework, "__version__", "of unknown version")
        cause = str(error) if isinstance(error, UnsupportedError) else repr(error)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            reason = f"it does not know {framework.__name__} {version} ({cause})"
            (folder / UNSUPPORTED_FILE).write_text(reason, encoding="utf-8")
