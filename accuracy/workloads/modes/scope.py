"""Static mode, and the tensors that Paddle's executor keeps between steps."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.modes.trainer import Facts


@contextmanager
def static_mode() -> Iterator[None]:
    """The loop around a trainer gathers, evaluates and saves in dynamic mode."""
    paddle.enable_static()
    try:
        yield
    finally:
        paddle.disable_static()


def stored(variable: str) -> Any:
    """Return a variable's tensor, or None if this rank does not hold it."""
    found = paddle.static.global_scope().find_var(variable)
    return found.get_tensor() if found and found.get_tensor()._is_initialized() else None


def moment_variables() -> list[str]:
    return [name for name in paddle.static.global_scope().local_var_names() if "moment1" in name]


def holdings(parameter_variables: Iterable[str]) -> Facts:
    return {"parameters": _elements(parameter_variables), "optimizer_moments": _elements(moment_variables())}


def scalar(fetched: Any) -> float:
    return float(np.asarray(fetched).item())


def _elements(variables: Iterable[str]) -> int:
    return sum(math.prod(tensor.shape()) for tensor in map(stored, variables) if tensor is not None)
