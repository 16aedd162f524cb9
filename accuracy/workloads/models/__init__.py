"""The model families. records.py has a record for each, and family.py the code that builds and feeds a model."""

import importlib
import warnings
from typing import TYPE_CHECKING

from accuracy.workloads.models.records import RECORDS

if TYPE_CHECKING:
    from accuracy.workloads.flags import Flags
    from accuracy.workloads.models.family import Family


def family_of(flags: "Flags", training: bool = True) -> "Family":
    """Return the family of --model_type. For training, refuse a mode that it cannot train in."""
    module, _, name = RECORDS[flags.recipe.model_type].code.partition(".")
    family: Family = getattr(importlib.import_module(f"{__name__}.{module}"), name)(flags)
    if training:
        family.check()
    # PaddleNLP calls `swiglu` under an old name, and Paddle would say so in every layer of every step.
    warnings.filterwarnings("ignore", r"(?s).*swiglu.* is deprecated")
    return family
