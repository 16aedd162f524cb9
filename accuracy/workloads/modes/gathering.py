"""Put whole weights together from the pieces that the ranks hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.weights import Array, Shapes, Weights, split_axis


def join_split(pieces: Mapping[str, Any], shapes: Shapes, group: Any = None) -> Weights:
    """Join each tensor that is split over a group. A whole one stays this rank's own, so that drift shows."""
    return {name: _join(np.array(piece), shapes[name], group) for name, piece in pieces.items()}


def add_others(own: Weights, group: Any = None) -> Weights:
    """Add the tensors that only other ranks of a group hold."""
    everyones: list[Weights] = []
    paddle.distributed.all_gather_object(everyones, dict(own), group)
    return {name: array for weights in [*everyones, own] for name, array in weights.items()}


def all_gather(piece: Array, group: Any = None) -> list[Array]:
    pieces: list[Any] = []
    paddle.distributed.all_gather(pieces, paddle.to_tensor(piece), group)
    return [tensor.numpy() for tensor in pieces]


def _join(piece: Array, shape: tuple[int, ...], group: Any) -> Array:
    axis = split_axis(piece.shape, shape)
    return piece if axis is None else np.concatenate(all_gather(piece, group), axis)
