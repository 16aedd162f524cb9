"""Put whole weights together from the pieces that the ranks hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.weights import Array, Shapes, Weights, as_array, split_axis


def join_split(pieces: Mapping[str, Any], shapes: Shapes, group: Any = None) -> Weights:
    """Join each tensor that is split over a group. A whole one stays this rank's own, so that drift shows."""
    weights = {name: np.array(piece) for name, piece in pieces.items()}
    axes = {name: axis for name in weights if (axis := split_axis(weights[name].shape, shapes[name])) is not None}
    for name, parts in all_gather({name: weights[name] for name in axes}, group).items():
        weights[name] = np.concatenate(parts, axes[name])
    return weights


def add_others(own: Weights, group: Any = None) -> Weights:
    """Add the tensors that only other ranks of a group hold."""
    everyones: list[Weights] = []
    paddle.distributed.all_gather_object(everyones, dict(own), group)
    return {name: array for weights in [*everyones, own] for name, array in weights.items()}


def whole_array(tensor: Any) -> Array:
    """Return all of a distributed tensor."""
    mesh = tensor.process_mesh
    with paddle.no_grad():
        whole = paddle.distributed.reshard(tensor, mesh, [paddle.distributed.Replicate()] * mesh.ndim)
    return as_array(whole._local_value())


def mean_over_ranks(loss: float, tokens: int) -> float:
    """Return the loss of a whole batch, from that of each rank's rows."""
    sums = paddle.to_tensor([loss * tokens, tokens], "float64")
    if paddle.distributed.get_world_size() > 1:
        paddle.distributed.all_reduce(sums)
    return float(sums[0] / sums[1])


def all_gather(pieces: Weights, group: Any = None) -> dict[str, list[Array]]:
    """Return every rank's piece of each tensor. They travel as one, since each collective is slow."""
    if not pieces:
        return {}
    received: list[Any] = []
    flat = np.concatenate([piece.ravel() for piece in pieces.values()])
    paddle.distributed.all_gather(received, paddle.to_tensor(flat), group)
    ends = np.cumsum([piece.size for piece in pieces.values()])
    by_rank = [np.split(tensor.numpy(), ends) for tensor in received]
    return {name: [parts[index].reshape(pieces[name].shape) for parts in by_rank] for index, name in enumerate(pieces)}
