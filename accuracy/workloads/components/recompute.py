"""Recompute against none, on the kinds of function and argument that our models do not have."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import paddle
from paddle import nn
from paddle.distributed.fleet.recompute import recompute, recompute_sequential

# It calls a function with its arguments, with recompute or without.
Caller = Callable[..., Any]
# It gets such a caller, some layers and their inputs.
Case = Callable[[Caller, Any, Any], Any]


def _other_generators(call: Caller, layers: Any, inputs: Any) -> Any:
    """As stochastic depth and a router's jitter are often written."""
    return call(lambda given: layers(given * np.random.uniform(1, 2)) * random.uniform(1, 2), inputs)


def _parameters_as_arguments(call: Caller, layers: Any, inputs: Any) -> Any:
    """One of the two is frozen, and must still be inside the function."""
    layers[0].bias.stop_gradient = True

    def function(given: Any, weight: Any, bias: Any) -> Any:
        return (given @ weight + bias).tanh() * (1 if bias.stop_gradient else 2)

    return call(function, inputs, layers[0].weight, layers[0].bias)


def _keywords_and_tuples(call: Caller, layers: Any, inputs: Any) -> Any:
    def function(pair: Any, _absent: None, factor: float = 1.0, added: Any = 0.0) -> Any:
        return layers(pair[0] * pair[1] + added) * factor, pair[0].square()

    first, last = call(function, (inputs.sin(), inputs.cos()), None, factor=1.5, added=inputs.tanh())
    return first + last


def _used_twice(call: Caller, layers: Any, inputs: Any) -> Any:
    return call(layers, call(layers, inputs) + inputs)


def _in_segments(count: int, call: Caller, layers: Any, inputs: Any) -> Any:
    return layers(inputs) if call is _directly else recompute_sequential({"segments": count}, layers, inputs)


def _directly(function: Any, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


CASES: dict[str, Case] = {
    "other_generators": _other_generators,
    "parameters_as_arguments": _parameters_as_arguments,
    "keywords_and_tuples": _keywords_and_tuples,
    "used_twice": _used_twice,
    "one_segment": partial(_in_segments, 1),
    "three_segments": partial(_in_segments, 3),
}


def facts() -> dict[str, object]:
    changed = [
        f"{name}_{kind}"
        for name, case in CASES.items()
        for kind, reentrant in {"reentrant": True, "with_hooks": False}.items()
        if not np.allclose(_step(case, partial(recompute, use_reentrant=reentrant)), _step(case, _directly), 0, 1e-6)
    ]
    return {"changed_by_recompute": "+".join(changed) or "none"}


def _step(case: Case, call: Caller) -> Any:
    """Return all gradients, and then a draw of each generator, which must go on from the same place."""
    for seed in paddle.seed, np.random.seed, random.seed:
        seed(0)
    layers = nn.Sequential(*(nn.Dropout(0.3) if index % 2 else nn.Linear(6, 6) for index in range(7)))
    # Paddle passes each segment's output on as `*output`, which works only while the first axis has length 1.
    inputs = paddle.rand([1, 1, 4, 6])
    inputs.stop_gradient = False
    outputs = case(call, layers, inputs)
    (outputs.square().mean() * np.random.uniform(1, 2) * random.uniform(1, 2)).backward()
    tensors = (inputs, *layers.parameters())
    gradients = [np.zeros(tensor.shape) if tensor.grad is None else tensor.grad.numpy() for tensor in tensors]
    return np.concatenate([*map(np.ravel, gradients), paddle.rand([1]).numpy(), [np.random.rand(), random.random()]])
