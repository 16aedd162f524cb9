"""A tensor's fingerprint, straight from its definition."""

import math

import numpy as np

from accuracy.probe.arithmetic import FREQUENCIES, MIXED


def numbers_of(array, is_parameter):
    matrix = np.asarray(array, float).reshape(-1, array.shape[-1])
    rows, columns = np.indices(matrix.shape)

    def waves(pairs):
        sums = [(matrix * np.exp(1j * (a * rows + b * columns))).sum() for a, b in pairs]
        return [float(part) for wave in sums for part in (wave.real, wave.imag)]

    extras = []
    if is_parameter and array.ndim > 1:
        extras = [(b * array.shape[-1], b) for _, b in FREQUENCIES[:MIXED]]
    elif array.ndim > 2:
        extras = [(math.tau * round(0.382 * array.shape[-2]) / array.shape[-2], FREQUENCIES[0][1])]
    sizes = np.abs(matrix)
    return [np.linalg.norm(matrix), *waves(FREQUENCIES), matrix.sum(), sizes.sum(), sizes.max(), *waves(extras)]
