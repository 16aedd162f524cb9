"""One file a model family. `--model_type NAME` trains the `FAMILY` of NAME.py."""

import importlib
import warnings

from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family


def family_of(flags: Flags) -> Family:
    # Only the chosen file is imported, so that a PaddleNLP which breaks one family's imports breaks no other.
    family: Family = importlib.import_module(f"{__name__}.{flags.recipe.model_type}").FAMILY(flags)
    # PaddleNLP calls `swiglu` under an old name, and Paddle would say so in every layer of every step.
    warnings.filterwarnings("ignore", r"(?s).*swiglu.* is deprecated")
    return family
