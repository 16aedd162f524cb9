"""The probe's sums. Each is taken in float64 on the tensor's own device, a chunk at a time.

PyTorch and Paddle spell all the operations that are used here alike.
"""

import cmath
import math
from collections.abc import Sequence
from typing import Any

from .recorder import Framework, Tensor

# A tensor is seen as rows x last axis. A wave is the sum of x[r, c] * exp(i * (a * r + b * c)), for a pair (a, b).
# It is linear, so partial sums add up. It depends on the order of the elements. Moving a piece to an offset only
# turns its phase, so a rank need not know where its piece lies: the checker places it afterwards.
# The last pair but one ignores the order of the rows, and the last that of the columns.
FREQUENCIES = ((2.39996, 0.7391), (1.3247, 2.6651), (1.9021, 1.7725), (0.0, 1.1412), (0.8727, 0.0))
# So many of the first pairs see both orders.
MIXED = 3
# Elements that are widened at a time: what fits a CPU's cache, and what is worth a GPU's launch.
CPU_CHUNK, DEVICE_CHUNK = 2**16, 2**24
CACHED_TENSORS = 256


class Arithmetic:
    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self._library = framework.library
        self._cache: dict[Any, Tensor] = {}

    def loss(self, roots: Sequence[Tensor], seeds: Sequence[Tensor | None]) -> float | None:
        """Return the number that a backward pass differentiates, if it starts from scalars."""
        terms = []
        for root, seed in zip(roots, seeds, strict=False):
            value = self._framework.local(root)
            if value is None or math.prod(value.shape) != 1 or self._framework.is_partial(root):
                return None
            terms.append(float(value) * (1.0 if seed is None else float(seed)))
        return sum(terms) if terms else None

    def squares(self, tensor: Tensor) -> Tensor:
        """Return the sum of squares. It stays a tensor, so that a GPU need not be waited for."""
        return sum((chunk.dot(chunk) for chunk in self._chunks(tensor)), 0.0)

    def squares_and_checksum(self, tensor: Tensor) -> tuple[Tensor, Tensor]:
        squares = checksum = 0.0
        for chunk in self._chunks(tensor):
            squares = squares + chunk.dot(chunk)
            checksum = checksum * 0.999 + chunk.dot(self._ripple(chunk.shape[0], chunk))
        return squares, checksum

    def sample_checksum(self, batch: Tensor, mask: Tensor | None) -> tuple[int, float]:
        """Return the number of elements, and a sum that has one term of about 1 for each sample.

        So the ranks' and micro-batches' sums add up, however the samples were dealt. Padding counts for nothing.
        """
        samples = self._framework.widen(batch).reshape([batch.shape[0] if batch.shape else 1, -1])
        kept = self._library.ones_like(samples) if mask is None else self._framework.widen(mask != 0)
        positions = kept.cumsum(1)
        if batch.is_floating_point():
            # Smooth in the values, since their last bits differ between CPUs.
            samples = self._library.nan_to_num(samples, 0.5, 1.0, -1.0) * kept
            size = (samples * samples).sum(1) ** 0.5
            terms = (samples * (positions * 2.39996).cos()).sum(1) / (size + 1e-30) + size.log1p()
        else:
            # Whole numbers below 2**53, which float64 adds exactly in any order.
            mixed = (samples % 65521.0 + 1.0) * ((positions * positions * 31.0 + positions * 7919.0) % 65519.0 + 1.0)
            terms = ((mixed % 1000003.0) * kept).sum(1) % 999983.0
            terms = (terms * terms * 7.0 + terms) % 1000003.0 / 2**20
        return round(float(kept.sum())), float(terms.sum())

    def fingerprint(self, tensor: Tensor, is_parameter: bool) -> list[float]:
        """Return the norm, the waves as real and imaginary parts, the sum, the sum of |x|, the largest |x|, and extras.

        A parameter's extras are the mixed waves of the flattened tensor, against which ZeRO's flat slices are held.
        An activation's extra is a wave that repeats with every sample, and so ignores how the samples were dealt.
        """
        shape = list(tensor.shape) or [1]
        extras = []
        if is_parameter and len(shape) > 1:
            extras = [(b * shape[-1] % math.tau, b) for _, b in FREQUENCIES[:MIXED]]
        elif len(shape) > 2 and shape[-2]:
            extras = [(math.tau * round(0.382 * shape[-2]) / shape[-2], FREQUENCIES[0][1])]
        pairs = [(0.0, 0.0), *FREQUENCIES, *extras]
        sums, squares, absolute, largest = [0j] * len(pairs), 0.0, 0.0, 0.0
        for first_row, first_column, block in self._blocks(tensor, shape[-1]):
            for index, wave in enumerate(self._waves(block, pairs)):
                a, b = pairs[index]
                sums[index] += wave * cmath.exp(1j * (a * first_row + b * first_column))
            sizes = block.abs().reshape([-1])
            squares += float(sizes.dot(sizes))
            absolute += float(sizes.sum())
            largest = max(largest, float(sizes.max()))
        total, *waves = sums
        parts = [part for wave in waves for part in (wave.real, wave.imag)]
        count = 2 * len(FREQUENCIES)
        return [math.sqrt(squares), *parts[:count], total.real, absolute, largest, *parts[count:]]

    def _waves(self, block: Tensor, pairs: Sequence[tuple[float, float]]) -> list[complex]:
        down = self._basis(block.shape[0], tuple(a for a, _ in pairs), block)
        across = self._basis(block.shape[1], tuple(b for _, b in pairs), block)
        products = (down.t() @ (block @ across)).tolist()
        waves = []
        for cos, sin in enumerate(range(len(pairs), 2 * len(pairs))):
            waves.append(complex(products[cos][cos] - products[sin][sin], products[cos][sin] + products[sin][cos]))
        return waves

    def _chunk_size(self, tensor: Tensor) -> int:
        return CPU_CHUNK if "cpu" in self._framework.device(tensor) else DEVICE_CHUNK

    def _chunks(self, tensor: Tensor) -> Any:
        count, size = math.prod(tensor.shape), self._chunk_size(tensor)
        flat = tensor.reshape([count]) if count else tensor
        for start in range(0, count, size):
            yield self._framework.widen(flat if count <= size else flat[start : start + size])

    def _blocks(self, tensor: Tensor, columns: int) -> Any:
        """Yield the first row, the first column and the values of each block of the matrix."""
        if not math.prod(tensor.shape):
            return
        matrix = tensor.reshape([-1, columns])
        width = min(columns, CPU_CHUNK)
        height = min(CPU_CHUNK, max(1, 4 * self._chunk_size(tensor) // width))
        is_small = matrix.shape[0] <= height and columns <= width
        for row in range(0, matrix.shape[0], height):
            for column in range(0, columns, width):
                block = matrix if is_small else matrix[row : row + height, column : column + width]
                yield row, column, self._framework.widen(block)

    def _basis(self, count: int, frequencies: tuple[float, ...], like: Tensor) -> Tensor:
        """Return the cosines beside the sines, with a row for each position."""
        key = count, frequencies, self._framework.device(like)
        if key not in self._cache:
            angles = self._positions(count, like).reshape([-1, 1]) * self._framework.numbers([frequencies], like)
            self._remember(key, self._library.concat([angles.cos(), angles.sin()], 1))
        return self._cache[key]

    def _ripple(self, count: int, like: Tensor) -> Tensor:
        key = count, self._framework.device(like)
        if key not in self._cache:
            self._remember(key, (self._positions(count, like) * 2.39996).cos() + 2.0)
        return self._cache[key]

    def _positions(self, count: int, like: Tensor) -> Tensor:
        return self._framework.numbers([1.0], like).tile([count]).cumsum(0) - 1.0

    def _remember(self, key: Any, tensor: Tensor) -> None:
        if len(self._cache) >= CACHED_TENSORS:
            self._cache.clear()
        self._cache[key] = tensor
