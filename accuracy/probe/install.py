"""Wait for the trainer to import a framework, and then put that framework's adapter in place."""

import importlib
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from . import LAST_STEP_VARIABLE, STEPS_VARIABLE, UNSUPPORTED_FILE
from .patching import after_import
from .recorder import Orders, UnsupportedError

ADAPTERS = {"torch": "pytorch_adapter", "paddle": "paddle_adapter"}


def install(folder: Path) -> None:
    steps = frozenset(int(step) for step in os.environ.get(STEPS_VARIABLE, "").split(",") if step)
    orders = Orders(folder, steps, int(os.environ.get(LAST_STEP_VARIABLE) or 0) or max(steps, default=None))
    for name in ADAPTERS:
        after_import(name, partial(_attach, orders))


def _attach(orders: Orders, framework: Any) -> None:
    try:
        importlib.import_module(f".{ADAPTERS[framework.__name__]}", __package__).attach(framework, orders)
    except Exception as error:
        version = getattr(framework, "__version__", "of unknown version")
        cause = str(error) if isinstance(error, UnsupportedError) else repr(error)
        with suppress(OSError):
            orders.folder.mkdir(parents=True, exist_ok=True)
            reason = f"it does not know {framework.__name__} {version} ({cause})"
            (orders.folder / UNSUPPORTED_FILE).write_text(reason, encoding="utf-8")
