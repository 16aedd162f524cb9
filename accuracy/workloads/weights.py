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

STANDARD_DEVIATION = 0.02
# VHA's postmix starts as the identity: it reads with a deviation of 0.01 and writes nothing.
POSTMIX_SCALES = {"vha_postmix_U": 0.5, "vha_postmix_V": 0.0}


def seeded_weights(shapes: Shapes, seed: int) -> Weights:
    """Draw each parameter from its name, so that no mode depends on the order of construction.

    Uniform, because a normal draw goes through the C library's logarithm, which may differ by CPU.
    """
    bound = STANDARD_DEVIATION * math.sqrt(3)
    weights = {}
    for name, shape in shapes.items():
        random = np.random.RandomState([seed, zlib.crc32(name.encode())])
        uniform = (2 * random.random_sample(shape) - 1) * bound
        if name.endswith("vha_premix_weight"):
            drawn = _semi_orthogonal(random, shape)
        else:
            centre = 1.0 if "norm" in name and name.endswith("weight") else 0.0
            drawn = centre + uniform * POSTMIX_SCALES.get(name.rpartition(".")[2], 1.0)
        weights[name] = drawn.astype(np.float32)
    return weights


def _semi_orthogonal(random: np.random.RandomState, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """For each group, r rows of a d x d reflection, scaled to keep the queries' size. QR would differ by CPU."""
    groups, rank, width = shape
    axis = random.randint(1, 100, (groups, width, 1)) * random.choice([-1, 1], (groups, width, 1))
    reflection = np.eye(width) - 2 * axis * axis.transpose(0, 2, 1) / (axis * axis).sum(axis=1, keepdims=True)
    return np.asarray(reflection[:, :rank] * math.sqrt(width / rank))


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
