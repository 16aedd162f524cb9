"""`start.py wrapper MODULE [FLAG...]` plants the bug that ACCURACY_FAULT names, then runs the unchanged workload."""

import importlib
import os
from collections.abc import Sequence

from accuracy.workloads.errors import InputError
from accuracy.workloads.faults import experts, forward, gradient, harness, precision, update
from accuracy.workloads.faults.planting import FAULTS

__all__ = ["experts", "forward", "gradient", "harness", "main", "precision", "update"]


def main(argv: Sequence[str]) -> None:
    name = os.environ.pop("ACCURACY_FAULT", "")
    if name not in FAULTS:
        raise InputError(f"ACCURACY_FAULT is {name!r}. Unset it, or take a name from `accuracy faults --list`.")
    FAULTS[name]()
    importlib.import_module(f"accuracy.workloads.{argv[0]}").main(argv[1:])
