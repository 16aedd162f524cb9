"""Named fixes of Paddle's own arithmetic. None applies unasked, and each is logged for the report to print.

A correction is a file of this folder, with an `install` function and an `EFFECT` that says what it makes true.
"""

import importlib
import pkgutil
from collections.abc import Iterable

from accuracy.workloads import log
from accuracy.workloads.errors import InputError


def apply(names: Iterable[str]) -> None:
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in dict.fromkeys(names):
        if name not in known:
            raise InputError(f"there is no correction {name!r}; choose from {', '.join(known)}")
        correction = importlib.import_module(f"{__name__}.{name}")
        correction.install()
        log.values("fact", {f"correction.{name}": correction.EFFECT})
