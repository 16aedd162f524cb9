"""Whole-model weights as NumPy arrays, by parameter name: seeded, measured and digested."""

import hashlib
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Weights = Mapping[str, Array]
Shapes = Mapping[str, tuple[int, ...]]


def seeded_weights(shapes: Shapes, seed: int, deviation: float) -> Weights:
    """Norms start near one and all else near zero. No bias is exactly zero, which would hide a bug in its use.

    Uniform, because a normal draw goes through the C library's logarithm, which may differ by CPU.
    """
    weights = {}
    for name, shape in shapes.items():
        centre = 1.0 if ("norm" in name or ".ln_" in name) and name.endswith("weight") else 0.0
        uniform = (2 * generator_for(name, seed).random_sample(shape) - 1) * (deviation * math.sqrt(3))
        weights[name] = (centre + uniform).astype(np.float32)
    return weights


def generator_for(name: str, seed: int) -> np.random.RandomState:
    """Each parameter is drawn from its name, so that no mode depends on the order of construction."""
    return np.random.RandomState([seed, zlib.crc32(name.encode())])


def set_weights(parameters: Mapping[str, Any], weights: Weights, mp_rank: int = 0) -> None:
    for name, parameter in parameters.items():
        parameter.set_value(piece_of(weights[name], parameter.shape, mp_rank))


def as_array(tensor: Any) -> Array:
    """In float32, since NumPy has no bfloat16."""
    return np.array(tensor.detach().astype("float32").numpy())


def split_axis(piece: Sequence[int], whole: Sequence[int]) -> int | None:
    """Return the axis along which a tensor of the first shape is a part of the second."""
    return next((axis for axis, sizes in enumerate(zip(piece, whole, strict=True)) if sizes[0] != sizes[1]), None)


def piece_of(whole: Array, shape: Sequence[int], index: int) -> Array:
    axis = split_axis(shape, whole.shape)
    return (
        whole if axis is None else np.ascontiguousarray(np.split(whole, whole.shape[axis] // shape[axis], axis)[index])
    )


def shapes_of(weights: Weights) -> Shapes:
    return {name: array.shape for name, array in weights.items()}


def norm(arrays: Iterable[Array]) -> float:
    return math.sqrt(sum(np.square(array, dtype=np.float64).sum() for array in arrays))


def checksum(weights: Weights) -> int:
    """Cheap enough for every step. Replicas of the model agree on it until one bit of theirs differs."""
    value = 0
    for name in sorted(weights):
        value = zlib.crc32(np.ascontiguousarray(weights[name]).data, value)
    return value


def weights_digest(weights: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return f"sha256:{digest.hexdigest()[:16]}"
