"""Which layers AMP turns into 16 bits, and whether recompute casts by the lists of the forward pass."""

from importlib import import_module
from typing import Any

import paddle
from paddle import nn
from paddle.distributed.fleet.recompute import recompute

from accuracy.workloads import device
from accuracy.workloads.cpu import sixteen_bits


def facts() -> dict[str, object]:
    """These must come last, because the emulation stays."""
    if device.on_cpu():
        sixteen_bits.install()
    return {
        "layout.float32_in_float16": _left_in_float32("float16"),
        "layout.float32_in_bfloat16": _left_in_float32("bfloat16"),
        "recompute_casts_otherwise": sum(map(_recompute_casts_otherwise, (True, False))),
    }


def _left_in_float32(dtype: str) -> str:
    """At level O2, AMP passes over some norms, and over the layers that are excluded by their class or one by one."""
    layers = {"linear": nn.Linear(2, 2), "layer_norm": nn.LayerNorm(2), "batch_norm": nn.BatchNorm1D(2)}
    layers |= {"by_class": nn.Embedding(2, 2), "by_itself": nn.Linear(2, 2), "inside": nn.Linear(2, 2)}
    outer = nn.Sequential(layers["inside"])
    excluded = [nn.Embedding, layers["by_itself"], outer]
    paddle.amp.decorate(nn.LayerList([*layers.values(), outer]), level="O2", dtype=dtype, excluded_layers=excluded)
    return " ".join(name for name, layer in layers.items() if layer.weight.dtype == paddle.float32)


def _recompute_casts_otherwise(reentrant: bool) -> bool:
    """The second pass runs outside `auto_cast`, so recompute must bring the settings of the first back."""
    passes = []

    def function(given: Any) -> Any:
        tracer = import_module("paddle.amp.auto_cast")._dygraph_tracer()
        passes.append((tracer._amp_level, tracer._amp_dtype, *map(set, tracer._get_amp_op_list())))
        return given.sin()

    inputs = paddle.to_tensor([1.0], stop_gradient=False)
    with paddle.amp.auto_cast(custom_white_list={"exp"}, custom_black_list={"matmul_v2"}, dtype="bfloat16"):
        outputs = recompute(function, inputs, use_reentrant=reentrant)
    outputs.backward()
    first, second = passes
    return first != second or "bfloat16" not in first
