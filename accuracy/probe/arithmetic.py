"""The probe's sums. Each is taken on the tensor's own device, in float64 unless it says otherwise, a chunk at a time.

The sums for the metrics stay tensors until `read` fetches all of a step's at once, because each fetch makes the trainer
wait for the GPU. PyTorch and Paddle spell all the operations that are used here alike.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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
# An update is measured against a copy of the old weights. Past this many elements, the copies leave the GPU.
COPIED_ON_DEVICE = 2**28


class Arithmetic:
    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self._library = framework.library
        self._cache: dict[Any, Tensor] = {}

    def read(self, value: Any) -> Any:
        """Return nested lists and dictionaries with a float in place of each tensor. A device is waited for once."""
        by_device: dict[str, list[Tensor]] = defaultdict(list)

        def note(tensor: Tensor) -> Tensor:
            by_device[self._framework.device(tensor)].append(tensor)
            return tensor

        _map_tensors(value, note)
        floats: dict[int, float] = {}
        for tensors in by_device.values():
            scalars = [tensor.reshape([]) if len(tensor.shape) else tensor for tensor in tensors]
            stacked = self._library.stack(list(map(self._framework.widen, scalars)))
            floats.update(zip(map(id, tensors), stacked.tolist(), strict=True))
        return _map_tensors(value, lambda tensor: floats[id(tensor)])

    def losses(self, roots: Sequence[Tensor], seeds: Sequence[Tensor | None]) -> list[Tensor]:
        """Return the numbers whose sum a backward pass differentiates, or none if it does not start from scalars."""
        terms = []
        for root, seed in zip(roots, seeds, strict=False):
            value = self._framework.local(root)
            if value is None or math.prod(value.shape) != 1 or self._framework.is_partial(root):
                return []
            factor = 1.0 if seed is None else self._framework.widen(self._framework.local(seed))
            terms.append(self._framework.widen(value) * factor)
        return terms

    def squares(self, tensor: Tensor, may_be_rough: bool = False) -> Tensor:
        wide = map(self._framework.for_rough_sums if may_be_rough else self._framework.widen, self._chunks(tensor))
        return self._total([chunk.dot(chunk) for chunk in wide])

    def squares_and_checksum(self, tensor: Tensor) -> list[Tensor]:
        squares, checksum = [], None
        for chunk in map(self._framework.widen, self._chunks(tensor)):
            squares.append(chunk.dot(chunk))
            term = chunk.dot(self._ripple(chunk.shape[0], chunk))
            checksum = term if checksum is None else checksum * 0.999 + term
        return [self._total(squares), 0.0 if checksum is None else checksum]

    def copy(self, weight: Tensor, elements_before: int) -> Tensor:
        """Copy a weight that is about to be updated. So many elements of other weights were copied before it."""
        fits = elements_before + math.prod(weight.shape) <= COPIED_ON_DEVICE
        return weight.clone() if fits else self._framework.on_host(weight)

    def update_sums(self, old: Tensor, new: Tensor, gradient: Tensor | None) -> dict[str, Tensor]:
        """Measure one parameter's update. MEASURES in metrics.py says what each sum means.

        These sums are held to loose limits, so they may be taken in float32, which costs half as much.
        """
        update, descent, late_gradient = [], [], []
        gradients = self._chunks(gradient, new) if gradient is not None else iter(())
        for old_chunk, new_chunk in zip(self._chunks(old, new), self._chunks(new), strict=True):
            reversed_change = self._framework.for_rough_sums(old_chunk) - self._framework.for_rough_sums(new_chunk)
            update.append(reversed_change.dot(reversed_change))
            if (gradient_chunk := next(gradients, None)) is not None:
                gradient_chunk = self._framework.cast(gradient_chunk, reversed_change.dtype)
                descent.append(gradient_chunk.dot(reversed_change))
                late_gradient.append(gradient_chunk.dot(gradient_chunk))
        sums = {"update": update, "descent": descent, "late_gradient": late_gradient}
        return {name: self._total(terms) for name, terms in sums.items()}

    def sample_checksum(self, batch: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the number of elements, and a sum that has one term of about 1 for each sample.

        So the ranks' and micro-batches' sums add up, however the samples were dealt. Padding counts for nothing.
        """
        samples = self._framework.widen(batch).reshape([batch.shape[0] if batch.shape else 1, -1])
        kept = self._library.ones_like(samples) if mask is None else self._framework.widen(mask != 0)
        # A running sum of floats is an error on a GPU where the trainer asks for deterministic algorithms.
        positions = self._framework.widen((kept != 0).cumsum(1, dtype=self._library.int64))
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
        return kept.sum(), terms.sum()

    def fingerprint(self, tensor: Tensor, is_parameter: bool, minus: Tensor | None = None) -> list[float]:
        """Return the norm, the waves as real and imaginary parts, the sum, the sum of |x|, the largest |x|, and extras.

        A parameter's extras are the mixed waves of the flattened tensor, against which ZeRO's flat slices are held.
        An activation's extra is a wave that repeats with every sample, and so ignores how the samples were dealt.
        With `minus`, the fingerprint is that of the difference, which is never held whole.
        """
        shape = list(tensor.shape) or [1]
        extras = []
        if is_parameter and len(shape) > 1:
            extras = [(b * shape[-1] % math.tau, b) for _, b in FREQUENCIES[:MIXED]]
        elif len(shape) > 2 and shape[-2]:
            extras = [(math.tau * round(0.382 * shape[-2]) / shape[-2], FREQUENCIES[0][1])]
        pairs = [(0.0, 0.0), *FREQUENCIES, *extras]
        sums, squares, absolute, largest = [0j] * len(pairs), 0.0, 0.0, 0.0
        for first_row, first_column, block in self._blocks(tensor, shape[-1], minus):
            sizes = block.abs().reshape([-1])
            totals = self._library.stack([sizes.dot(sizes), sizes.sum(), sizes.max()])
            *products, block_squares, block_absolute, block_largest = self._library.concat(
                [self._wave_products(block, pairs), totals]
            ).tolist()
            for index, wave in enumerate(_waves(products, len(pairs))):
                a, b = pairs[index]
                sums[index] += wave * cmath.exp(1j * (a * first_row + b * first_column))
            squares += block_squares
            absolute += block_absolute
            largest = max(largest, block_largest)
        total, *waves = sums
        parts = [part for wave in waves for part in (wave.real, wave.imag)]
        count = 2 * len(FREQUENCIES)
        return [math.sqrt(squares), *parts[:count], total.real, absolute, largest, *parts[count:]]

    def _wave_products(self, block: Tensor, pairs: Sequence[tuple[float, float]]) -> Tensor:
        down = self._basis(block.shape[0], tuple(a for a, _ in pairs), block)
        across = self._basis(block.shape[1], tuple(b for _, b in pairs), block)
        return (down.t() @ (block @ across)).reshape([-1])

    def _total(self, terms: Sequence[Tensor]) -> Tensor:
        if len(terms) > 1:
            return self._library.stack(terms).sum()
        return terms[0] if terms else 0.0

    def _chunk_size(self, tensor: Tensor) -> int:
        return CPU_CHUNK if "cpu" in self._framework.device(tensor) else DEVICE_CHUNK

    def _chunks(self, tensor: Tensor, like: Tensor | None = None) -> Iterator[Tensor]:
        """With `like`, the chunks have the size and the device of that tensor's."""
        count, size = math.prod(tensor.shape), self._chunk_size(tensor if like is None else like)
        flat = tensor.reshape([count]) if count else tensor
        for start in range(0, count, size):
            chunk = flat if count <= size else flat[start : start + size]
            yield chunk if like is None else self._framework.beside(chunk, like)

    def _blocks(self, tensor: Tensor, columns: int, minus: Tensor | None) -> Iterator[tuple[int, int, Tensor]]:
        """Yield the first row, the first column and the values of each block of the matrix."""
        if not math.prod(tensor.shape):
            return
        matrices = [whole.reshape([-1, columns]) for whole in (tensor, minus) if whole is not None]
        rows, width = matrices[0].shape[0], min(columns, CPU_CHUNK)
        height = min(CPU_CHUNK, max(1, max(4 * CPU_CHUNK, self._chunk_size(tensor)) // width))
        is_small = rows <= height and columns <= width
        for row in range(0, rows, height):
            for column in range(0, columns, width):
                parts = matrices if is_small else [m[row : row + height, column : column + width] for m in matrices]
                block, *old = (self._framework.widen(self._framework.beside(part, tensor)) for part in parts)
                yield row, column, block - old[0] if old else block

    def _basis(self, count: int, frequencies: tuple[float, ...], like: Tensor) -> Tensor:
        """Return the cosines beside the sines, with a row for each position."""
        key = count, frequencies, self._framework.device(like)
        if key not in self._cache:
            angles = self._framework.positions(count, like).reshape([-1, 1]) * self._framework.numbers(
                [frequencies], like
            )
            self._remember(key, self._library.concat([angles.cos(), angles.sin()], 1))
        return self._cache[key]

    def _ripple(self, count: int, like: Tensor) -> Tensor:
        key = count, self._framework.device(like)
        if key not in self._cache:
            self._remember(key, (self._framework.positions(count, like) * 2.39996).cos() + 2.0)
        return self._cache[key]

    def _remember(self, key: Any, tensor: Tensor) -> None:
        if len(self._cache) >= CACHED_TENSORS:
            self._cache.clear()
        self._cache[key] = tensor


def _map_tensors(value: Any, function: Callable[[Tensor], Any]) -> Any:
    """Apply a function to the tensors among nested numbers."""
    if isinstance(value, dict):
        return {key: _map_tensors(item, function) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [_map_tensors(item, function) for item in value]
    return value if value is None or isinstance(value, (int, float, str)) else function(value)


def _waves(products: Sequence[float], count: int) -> Iterator[complex]:
    """`products` is a flattened square matrix. Its rows and columns are `count` cosines, and then as many sines."""
    for cos in range(count):
        sin = cos + count
        cos_row, sin_row = products[2 * count * cos :], products[2 * count * sin :]
        yield complex(cos_row[cos] - sin_row[sin], cos_row[sin] + sin_row[cos])
