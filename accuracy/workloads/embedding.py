"""An embedding under `shard_tensor` and `shard_layer`, against the serial layer.

In float64 and with a random upstream gradient: with all ones, a gradient for the wrong row of the
batch would look right, and float32's rounding would hide errors below 1e-6.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
import paddle.distributed as dist

from accuracy.workloads import device, log
from accuracy.workloads.modes.watching import local
from accuracy.workloads.weights import weights_digest

VOCABULARY, WIDTH = 48, 16
# Odd, so that two ranks get unequal shares.
ROWS, LENGTH = 17, 23
RANKS = 2


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="embedding", allow_abbrev=False)
    parser.add_argument("--split", choices=["data", "columns"], required=True)
    args = device.parse_and_join(parser, argv, RANKS)
    paddle.set_default_dtype("float64")

    random = np.random.RandomState(0)
    tokens = random.randint(0, VOCABULARY, (ROWS, LENGTH), dtype=np.int64)
    weight, upstream = random.random_sample((VOCABULARY, WIDTH)), random.random_sample((ROWS, LENGTH, WIDTH)) - 0.5
    expected = _output_and_gradient(_layer(weight), paddle.to_tensor(tokens), upstream)

    mesh = dist.ProcessMesh(list(range(RANKS)), dim_names=["x"])
    by_data = args.split == "data"
    inputs = dist.shard_tensor(paddle.to_tensor(tokens), mesh, [dist.Shard(0) if by_data else dist.Replicate()])

    def place(_name: str, sublayer: Any, mesh: Any) -> None:
        sublayer.weight = dist.shard_tensor(sublayer.weight, mesh, [dist.Replicate() if by_data else dist.Shard(1)])

    layer = dist.shard_layer(_layer(weight), mesh, place)
    output, gradient = _output_and_gradient(layer, inputs, upstream)
    log.values(
        "fact",
        {
            "data_digest": weights_digest({"tokens": tokens, "weight": weight, "upstream": upstream}),
            "local_output": "x".join(map(str, local(output).shape)),
            "output_error": f"{np.abs(output.numpy() - expected[0].numpy()).max():.3e}",
            "gradient_error": f"{np.abs(gradient.numpy() - expected[1].numpy()).max():.3e}",
        },
    )


def _layer(weight: Any) -> Any:
    layer = paddle.nn.Embedding(VOCABULARY, WIDTH)
    layer.weight.set_value(weight)
    return layer


def _output_and_gradient(layer: Any, inputs: Any, upstream: Any) -> tuple[Any, Any]:
    output = layer(inputs)
    (output * paddle.to_tensor(upstream)).backward()
    return output, layer.weight.grad
