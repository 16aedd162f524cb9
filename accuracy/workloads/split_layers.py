"""The uses of fleet's tensor-parallel layers that no model here makes, on two ranks. Nothing trains."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import paddle
from paddle.distributed import fleet
from paddle.distributed.fleet.layers import mpu
from paddlenlp.peft.lora.lora_layers import ColumnParallelLoRALinear, RowParallelLoRALinear

from accuracy.workloads import device, log
from accuracy.workloads.cpu import collectives, tensor_parallel
from accuracy.workloads.weights import seeded_weights, set_weights

RANKS = 2
SHAPES = {"inputs": (6, 4), "weight": (4, 10), "bias": (10,), "upstream": (6, 10), "lora_A": (4, 3), "lora_B": (3, 10)}
ARRAYS = seeded_weights(SHAPES, seed=1, deviation=1)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="split_layers", description=__doc__, allow_abbrev=False)
    parser.add_argument("cases", nargs="+", choices=CASES)
    args = device.parse_and_join(parser, argv, RANKS)
    if device.on_cpu():
        collectives.install()
        tensor_parallel.install()
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {"mp_degree": RANKS}
    fleet.init(is_collective=True, strategy=strategy)
    log.values("fact", {f"{name}_error": f"{CASES[name]():.3e}" for name in args.cases})


def _linear_error(layer: Any) -> float:
    """The layer takes a whole input and gives a whole output, so both it and the gradient have a plain formula."""
    set_weights(dict(layer.named_parameters()), ARRAYS, paddle.distributed.get_rank())
    inputs = paddle.to_tensor(ARRAYS["inputs"], stop_gradient=False)
    output = layer(inputs)
    output.backward(paddle.to_tensor(ARRAYS["upstream"]))
    output_error = output.numpy() - (ARRAYS["inputs"] @ ARRAYS["weight"] + ARRAYS["bias"])
    gradient_error = inputs.grad.numpy().ravel() - (ARRAYS["upstream"] @ ARRAYS["weight"].T).ravel()
    return float(np.abs(np.append(output_error, gradient_error)).max())


def _lora_error(kind: type, **options: bool) -> float:
    """With a bias, which the Llama of the other runs lacks. The adapter is applied, then merged, and then disabled."""
    layer = kind(4, 10, r=3, lora_alpha=6, has_bias=True, **options)
    set_weights(dict(layer.named_parameters()), ARRAYS, paddle.distributed.get_rank())
    inputs = paddle.to_tensor(ARRAYS["inputs"])
    plain = ARRAYS["inputs"] @ ARRAYS["weight"] + ARRAYS["bias"]
    adapted = plain + 2 * ARRAYS["inputs"] @ ARRAYS["lora_A"] @ ARRAYS["lora_B"]
    errors = [layer(inputs).numpy() - adapted]
    layer.merge()
    errors.append(layer(inputs).numpy() - adapted)
    layer.unmerge()
    layer.disable_lora = True
    errors.append(layer(inputs).numpy() - plain)
    return float(np.abs(errors).max())


class _Collector(paddle.nn.Layer):  # type: ignore[misc]
    def forward(self, first: Any, nested: Any, *, named: Any) -> Any:
        return paddle.stack([first, nested["list"][0], nested["tuple"][1], named])


def _broadcast_error() -> float:
    """Fleet's wrapper must give every rank the inputs of the first, however they are nested."""
    first, second, third, fourth = (paddle.full([3], 10.0 * paddle.distributed.get_rank() + k) for k in range(4))
    seen = fleet.distributed_model(_Collector())(first, {"list": [second], "tuple": ("text", third)}, named=fourth)
    return float(np.abs(seen.numpy() - np.arange(4)[:, None]).max())


CASES: dict[str, Callable[[], float]] = {
    "gathered_output": lambda: _linear_error(mpu.ColumnParallelLinear(4, 10, has_bias=True, gather_output=True)),
    "whole_input": lambda: _linear_error(mpu.RowParallelLinear(4, 10, input_is_parallel=False)),
    "lora_column": lambda: _lora_error(ColumnParallelLoRALinear, gather_output=True),
    "lora_row": lambda: _lora_error(RowParallelLoRALinear, input_is_parallel=False),
    "broadcast": _broadcast_error,
}
