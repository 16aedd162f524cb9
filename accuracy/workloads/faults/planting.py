"""The register of faults, and the ways in which they change a function."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# The `faults` command looks for this file in the folder of the run.
RAN_FILE = "fault_ran"
FAULTS: dict[str, Callable[[], None]] = {}


def fault(plant: Callable[[], None]) -> Callable[[], None]:
    FAULTS[plant.__name__] = plant
    return plant


def replace(owner: Any, name: str, bug: Callable[..., Any]) -> None:
    """`bug` gets the stock function, and then the arguments. A name that is gone is an error."""
    stock = getattr(owner, name)

    def planted(*args: Any, **kwargs: Any) -> Any:
        # Beside the log and not in it, since the judge must not be told.
        if folder := os.environ.get("ACCURACY_LOG_DIR"):
            Path(folder, RAN_FILE).touch()
        return bug(stock, *args, **kwargs)

    # A workload that has imported the function by its name would go on calling the stock one.
    workloads = [module for path, module in sys.modules.items() if path.startswith("accuracy.workloads.")]
    for holder in owner, *(module for module in workloads if vars(module).get(name) is stock):
        setattr(holder, name, planted)


def force(owner: Any, name: str, **forced: Any) -> None:
    """Override some keyword arguments of every call."""
    replace(owner, name, lambda stock, *args, **kwargs: stock(*args, **kwargs | forced))


def skip(*_: Any, **__: Any) -> None:
    """Stands for a call that was forgotten."""
