"""The arithmetic of fingerprints: join the pieces of a tensor, and estimate how far two tensors are apart."""

import cmath
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from accuracy.probe.arithmetic import FREQUENCIES, MIXED
from accuracy.probe.fingerprints import ACTIVATIONS
from accuracy.truth.fingerprints import StepPrints

UNKNOWN = math.nan
UNKNOWN_WAVE = complex(UNKNOWN, UNKNOWN)


class Order(Enum):
    """How much of the order of a tensor's elements is compared."""

    ALL = "all"
    # A sampler may deal the same samples to the ranks in another order.
    WITHIN_SAMPLES = "within samples"
    # Context parallel may deal out the positions of a sequence in any order. A matrix is then samples x positions.
    WITHIN_POSITIONS = "within positions"
    NONE = "none"


@dataclass(frozen=True)
class Piece:
    """The fingerprint of a tensor or of a part of one. A number that cannot be known is NaN."""

    shape: tuple[int, ...]
    is_finite: bool
    norm: float
    waves: tuple[complex, ...]
    total: float
    absolute: float
    largest: float
    is_parameter: bool = False
    # The framework says that it is one term of a sum over the ranks.
    is_partial: bool = False
    # Of a parameter: the mixed waves of the flattened tensor.
    flat_waves: tuple[complex, ...] = (UNKNOWN_WAVE,) * MIXED
    # Of an activation: a wave that repeats with every sample.
    sample_wave: complex = UNKNOWN_WAVE

    @classmethod
    def of(cls, kind: str, shape: Sequence[int], numbers: Sequence[float]) -> "Piece":
        """A stored fingerprint may stop after its first wave."""
        count = len(FREQUENCIES)
        norm, *rest = [*numbers, *[UNKNOWN] * (4 + 2 * (count + MIXED) - len(numbers))]
        total, absolute, largest = rest[2 * count : 2 * count + 3]
        piece = cls(
            tuple(shape) or (1,), math.isfinite(norm), norm, _paired(rest[: 2 * count]), total, absolute, largest
        )
        extras = _paired(rest[2 * count + 3 :])
        if kind in ACTIVATIONS:
            return replace(piece, sample_wave=extras[0])
        return replace(piece, is_parameter=True, flat_waves=extras if len(shape) > 1 else piece.waves[:MIXED])

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def columns(self) -> int:
        return self.shape[-1]

    @property
    def size(self) -> int:
        return math.prod(self.shape)


# A tensor's kind and name.
Key = tuple[str, str]
# For each rank that holds a tensor, one piece for each call.
Held = dict[int, list[Piece]]


def tensors_of(step: Mapping[int, StepPrints], names: Mapping[tuple[int, str], str]) -> dict[Key, Held]:
    """Return a step's tensors in the order in which they were first seen. `names` renames them, rank by rank."""
    calls: dict[Key, dict[int, dict[int, Piece]]] = defaultdict(lambda: defaultdict(dict))
    for rank, prints in sorted(step.items()):
        partial = set(prints.partial)
        for kind, name, call, shape, numbers in prints.tensors:
            scale = prints.loss_scale if kind in ("dout", "din") else None
            piece = Piece.of(kind, shape, [number / scale for number in numbers] if scale else numbers)
            if (kind, name) in partial:
                piece = replace(piece, is_partial=True)
            calls[kind, names.get((rank, name), name)][rank][call] = piece
    return {
        key: {rank: [pieces[call] for call in sorted(pieces)] for rank, pieces in ranks.items()}
        for key, ranks in calls.items()
    }


def added(pieces: Sequence[Piece]) -> Piece | None:
    """Return the sum of partial results. Only what is linear survives."""
    if any(piece.shape != pieces[0].shape for piece in pieces):
        return None
    waves = tuple(sum(parts, 0j) for parts in zip(*(piece.waves for piece in pieces), strict=True))
    return replace(_pooled(pieces), waves=waves, norm=UNKNOWN, absolute=UNKNOWN, largest=UNKNOWN)


def side_by_side(pieces: Sequence[Piece]) -> Piece | None:
    """Join pieces along the last axis."""
    if any(piece.rows != pieces[0].rows for piece in pieces):
        return None
    offsets = _offsets([piece.columns for piece in pieces])
    return replace(
        _pooled(pieces),
        shape=(*pieces[0].shape[:-1], sum(piece.columns for piece in pieces)),
        waves=tuple(
            _placed([piece.waves[index] for piece in pieces], offsets, b) for index, (_, b) in enumerate(FREQUENCIES)
        ),
        sample_wave=_placed([piece.sample_wave for piece in pieces], offsets, FREQUENCIES[0][1]),
    )


def stacked(pieces: Sequence[Piece], whole_shape: Sequence[int]) -> Piece | None:
    """Join pieces along any other axis."""
    first = pieces[0]
    if any(piece.columns != first.columns for piece in pieces):
        return None
    offsets = _offsets([piece.rows for piece in pieces])
    rows = sum(piece.rows for piece in pieces)
    # A split along a middle axis, such as the sequence or the heads, interleaves the rows.
    interleaves = len(first.shape) == len(whole_shape) > 2 and first.shape[1:-1] != tuple(whole_shape[1:-1])
    waves = tuple(
        UNKNOWN_WAVE if interleaves and a else _placed([piece.waves[index] for piece in pieces], offsets, a)
        for index, (a, _) in enumerate(FREQUENCIES)
    )
    alike = len(first.shape) > 1 and all(piece.shape[1:] == first.shape[1:] for piece in pieces)
    shape = (sum(piece.shape[0] for piece in pieces), *first.shape[1:]) if alike else (rows, first.columns)
    return replace(_pooled(pieces), shape=shape, waves=waves)


def distance(got: Piece, want: Piece, factor: float = 1.0, order: Order = Order.ALL) -> float:
    """Estimate ||got / factor - want|| / ||want||. Each term is at most that, or is that on average."""
    if not (got.is_finite and want.is_finite):
        return 0.0 if got.is_finite == want.is_finite else math.inf
    root = math.sqrt(want.size) or 1.0
    gaps = [
        abs(got.norm / factor - want.norm),
        abs(got.largest / factor - want.largest),
        abs(got.total / factor - want.total) / root,
        abs(got.absolute / factor - want.absolute) / root,
    ]
    has_no_order = order is Order.NONE or (order is Order.WITHIN_POSITIONS and len(want.shape) < 3)
    if not has_no_order:
        gaps += _wave_gaps(got, want, factor, order)
    gap = max((gap for gap in gaps if not math.isnan(gap)), default=0.0)
    if not want.norm:
        return 1.0 if gap else 0.0
    return gap / want.norm


def _wave_gaps(got: Piece, want: Piece, factor: float, order: Order) -> list[float]:
    is_flattened = len(got.shape) == 1 and got.columns != want.columns
    if is_flattened:
        # The one row of a flat slice turns only with the column, at the mixed waves' own frequencies.
        return [_mean_gap(got.waves[:MIXED], want.flat_waves, factor)]
    any_row_order, any_column_order = (abs(got.waves[index] / factor - want.waves[index]) for index in (-2, -1))
    gaps = [any_row_order / math.sqrt(want.rows or 1)]
    if order is Order.ALL:
        gaps.append(any_column_order / math.sqrt(want.columns or 1))
        gaps.append(_mean_gap(got.waves[:MIXED], want.waves[:MIXED], factor))
    elif order is Order.WITHIN_SAMPLES and got.shape[1:] == want.shape[1:]:
        gaps.append(abs(got.sample_wave / factor - want.sample_wave))
    return gaps


def _mean_gap(got: Sequence[complex], want: Sequence[complex], factor: float) -> float:
    gaps = [abs(ours / factor - theirs) for ours, theirs in zip(got, want, strict=True)]
    known = [gap for gap in gaps if not math.isnan(gap)]
    return math.hypot(*known) / math.sqrt(len(known)) if known else UNKNOWN


def _pooled(pieces: Sequence[Piece]) -> Piece:
    """What does not depend on where the pieces lie."""
    return Piece(
        shape=pieces[0].shape,
        is_finite=all(piece.is_finite for piece in pieces),
        norm=math.hypot(*(piece.norm for piece in pieces)),
        waves=(),
        total=sum(piece.total for piece in pieces),
        absolute=sum(piece.absolute for piece in pieces),
        largest=max(piece.largest for piece in pieces),
        sample_wave=sum((piece.sample_wave for piece in pieces), 0j),
    )


def _placed(waves: Sequence[complex], offsets: Sequence[int], frequency: float) -> complex:
    return sum((wave * cmath.exp(1j * frequency * offset) for wave, offset in zip(waves, offsets, strict=True)), 0j)


def _offsets(lengths: Sequence[int]) -> list[int]:
    return [sum(lengths[:index]) for index in range(len(lengths))]


def _paired(numbers: Sequence[float]) -> tuple[complex, ...]:
    return tuple(map(complex, numbers[::2], numbers[1::2]))
