"""Named fixes of Paddle's own arithmetic. None applies unasked, and each is logged for the report to print."""

import importlib
from collections.abc import Iterable

from accuracy.workloads import log
from accuracy.workloads.errors import InputError

CORRECTIONS = {
    "pipeline_tied_norm": "the tied embedding counts once in the global norm",
    "stage3_weight_decay": "sliced parameters keep their weight decay",
    "static_mp_norm": "every mp rank adds its split gradients to the global norm",
}


def apply(names: Iterable[str]) -> None:
    for name in names:
        if name not in CORRECTIONS:
            raise InputError(f"there is no correction {name!r}; choose from {', '.join(CORRECTIONS)}")
        importlib.import_module(f"{__name__}.{name}").install()
        log.values("fact", {f"correction.{name}": CORRECTIONS[name]})
