"""An emulation of 16-bit arithmetic, for which the CPU build has almost no kernels.

The tensors really have 16 bits. Each missing kernel widens its operands to float32, computes, and rounds the result.
`amp.decorate`, the lists of `auto_cast`, the master weights and the clips are Paddle's own. The casts of `auto_cast`
are ours, because Paddle makes them inside the C++ call, and on a CPU makes them all to float32.
"""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import _C_ops, _legacy_C_ops
from paddle.base import core

from accuracy.workloads.patching import Overlay, expect_in_source

NARROW = (paddle.float16, paddle.bfloat16)
# Where each missing kernel is called, and its name in the lists of `auto_cast`.
OPERATORS = [
    (_C_ops, "linear", "matmul_v2"),
    (paddle, "matmul", "matmul_v2"),
    (_C_ops, "layer_norm", "layer_norm"),
    (_C_ops, "softmax", "softmax"),
    (paddle.nn.functional, "gelu", "gelu"),
    (_C_ops, "swiglu", "swiglu"),
    (_C_ops, "c_embedding", "c_embedding"),
    (_C_ops, "squared_l2_norm", "squared_l2_norm"),
    (paddle, "square", "square"),
    (paddle, "concat", "concat"),
    (paddle, "stack", "stack"),
    (paddle, "triu", "triu"),
    (paddle, "add", "elementwise_add"),
    (paddle, "multiply", "elementwise_mul"),
    (paddle.Tensor, "tile", "tile"),
    (paddle.Tensor, "sum", "reduce_sum"),
    (paddle.Tensor, "__add__", "elementwise_add"),
    (paddle.Tensor, "__mul__", "elementwise_mul"),
]


class _Autocast:
    """Takes the place of the tracer in `auto_cast`, and keeps the settings that the real one would act on."""

    def __init__(self, tracer: Any) -> None:
        self._tracer = tracer
        self._expected_place = Overlay(tracer._expected_place, is_custom_place=lambda: True)
        self._amp_level, self._amp_dtype, self._use_promote = core.AmpLevel.O0, "float32", True
        self._lists: tuple[set[str], set[str]] = set(), set()

    @property
    def _has_grad(self) -> bool:
        return bool(self._tracer._has_grad)

    @_has_grad.setter
    def _has_grad(self, value: bool) -> None:
        self._tracer._has_grad = value

    def _get_amp_op_list(self) -> tuple[set[str], set[str]]:
        return self._lists

    def _set_amp_op_list(self, white: set[str], black: set[str]) -> None:
        self._lists = white, black

    def result_type(self, operator: str, operand_types: Sequence[Any]) -> Any:
        white, black = self._lists
        if self._amp_level != core.AmpLevel.O0 and operator in white:
            return getattr(paddle, self._amp_dtype)
        if (self._amp_level != core.AmpLevel.O0 and operator in black) or paddle.float32 in operand_types:
            return paddle.float32
        return operand_types[0]


def install(further_operators: Sequence[tuple[Any, str, str]] = ()) -> None:
    auto_cast: Any = importlib.import_module("paddle.amp.auto_cast")  # A function of that name hides the module.
    expect_in_source(auto_cast, "_expected_place.is_custom_place()", "tracer._set_amp_op_list(", "tracer._amp_level")
    autocast = _Autocast(auto_cast._dygraph_tracer())
    auto_cast._dygraph_tracer = lambda: autocast
    auto_cast._is_custom_device_bfloat16_supported = lambda: True
    # Recompute notes the settings of the forward pass, and restores them in the backward pass.
    for name in "recompute", "recompute_hybrid":
        module: Any = importlib.import_module(f"paddle.distributed.fleet.recompute.{name}")
        module.framework = Overlay(module.framework, _dygraph_tracer=lambda: autocast)

    for owner, name, operator in *OPERATORS, *further_operators:
        setattr(owner, name, _widened(getattr(owner, name), operator, autocast))
    for name in "add_", "multiply_", "scale_":
        setattr(paddle.Tensor, name, _widened_in_place(getattr(paddle.Tensor, name)))
    _C_ops.adamw_ = _adamw(_C_ops.adamw_)
    _legacy_C_ops.check_finite_and_unscale = _unscale(_legacy_C_ops.check_finite_and_unscale)
    # Gloo's own reduction of 16-bit values is wrong, and says nothing.
    for name in "all_reduce", "allreduce", "reduce":
        setattr(core.ProcessGroupGloo, name, _reduction(getattr(core.ProcessGroupGloo, name)))


def _is_float(value: Any) -> bool:
    return isinstance(value, paddle.Tensor) and value.dtype in (*NARROW, paddle.float32)


def _floats(values: Sequence[Any]) -> list[Any]:
    flat = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
    return list(filter(_is_float, flat))


def _cast(value: Any, dtype: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_cast(item, dtype) for item in value)
    return value.astype(dtype) if _is_float(value) and value.dtype != dtype else value


def _wide(value: Any) -> Any:
    return _cast(value, paddle.float32)


def _store(wide: Any, target: Any) -> None:
    if wide is not target:
        with paddle.no_grad():
            paddle.assign(wide.astype(target.dtype), target)


def _widened(stock: Callable[..., Any], operator: str, autocast: _Autocast) -> Callable[..., Any]:
    def emulated(*args: Any, **kwargs: Any) -> Any:
        types = [tensor.dtype for tensor in _floats([*args, *kwargs.values()])]
        if not types:
            return stock(*args, **kwargs)
        dtype = autocast.result_type(operator, types)
        kwargs = {name: _wide(_cast(value, dtype)) for name, value in kwargs.items()}
        return _cast(stock(*_wide(_cast(args, dtype)), **kwargs), dtype)

    return emulated


def _widened_in_place(stock: Callable[..., Any]) -> Callable[..., Any]:
    def emulated(tensor: Any, *args: Any, **kwargs: Any) -> Any:
        wide = _wide(tensor)
        stock(wide, *_wide(args), **kwargs)
        _store(wide, tensor)
        return tensor

    return emulated


def _adamw(stock: Callable[..., Any]) -> Callable[..., Any]:
    """As the GPU's kernel: update the master weight if told to use one, and round it into the parameter."""

    def emulated(parameter: Any, gradient: Any, *args: Any) -> Any:
        *state, master = args[:7]
        *options, use_master, use_global_powers, amsgrad = args[7:]
        wide = master if use_master else _wide(parameter)
        results = stock(wide, _wide(gradient), *state, None, *options, False, use_global_powers, amsgrad)
        _store(wide, parameter)
        return results

    return emulated


def _unscale(stock: Callable[..., Any]) -> Callable[..., Any]:
    def emulated(gradients: list[Any], scale: Any, results: list[Any], found_inf: Any) -> None:
        wide_results = _wide(results)
        stock(_wide(gradients), scale, wide_results, found_inf)
        for wide, result in zip(wide_results, results, strict=True):
            _store(wide, result)

    return emulated


def _reduction(stock: Callable[..., Any]) -> Callable[..., Any]:
    def emulated(group: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        with paddle.no_grad():
            wide = _wide(tensor)
        task = stock(group, wide, *args, **kwargs)
        task.wait()
        _store(wide, tensor)
        return task

    return emulated
