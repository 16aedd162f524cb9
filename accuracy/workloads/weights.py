"""Whole-model weights as NumPy arrays, by parameter name: seeded, measured and digested."""

import hashlib
import math
import zlib
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Weights = Mapping[str, Array]
Shapes = Mapping[str, tuple[int, ...]]

STANDARD_DEVIATION = 0.02


def seeded_weights(shapes: Shapes, seed: int) -> Weights:
    """Draw each parameter from its name, so that no mode depends on the order of construction.

    Uniform, because a normal draw goes through the C library's logarithm, which may differ by CPU.
    """
    bound = STANDARD_DEVIATION * math.sqrt(3)
    weights = {}
    for name, shape in shapes.items():
        random = np.random.RandomState([seed, zlib.crc32(name.encode())])
        centre = 1.0 if "norm" in name and name.endswith("weight") else 0.0
        weights[name] = (centre + (2 * random.random_sample(shape) - 1) * bound).astype(np.float32)
    return weights


def norm(arrays: Iterable[Array]) -> float:
    return math.sqrt(sum(np.square(array, dtype=np.float64).sum() for array in arrays))


def weights_digest(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return f"sha256:{digest.hexdigest()[:16]}"
