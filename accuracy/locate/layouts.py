"""Find how the ranks split a tensor, by trying the arrangements that have the right size.

The ranks form a grid of up to three axes, and the calls (micro-batches) are one more. Along each axis the pieces are
copies, blocks of rows, blocks of columns, or partial sums.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

from accuracy.locate.pieces import Held, Order, Piece, added, distance, side_by_side, stacked

COPY, ROWS, COLUMNS, SUM = "copy", "rows", "columns", "sum"
# An arrangement that fits so well needs no rival.
CLOSE = 1e-5
# Partial sums are checked by fewer numbers, and so always fit a little better. So may copies taken for padding.
HANDICAP = 10
# ZeRO pads a flat slice with fewer zeros than this, which change no number of a fingerprint.
MAX_PADDING = 1024


@dataclass(frozen=True)
class Copy:
    """One whole tensor, the ranks that it was put together from, and what it should be."""

    got: Piece
    want: Piece
    ranks: frozenset[int]


@dataclass(frozen=True)
class Match:
    copies: tuple[Copy, ...]
    order: Order
    # What the tensor was divided by, to make up for a mean over a smaller batch.
    factor: float = 1.0
    is_sum: bool = False
    is_same_layout: bool = False

    def distances(self, factor: float = 1.0) -> list[float]:
        return [distance(copy.got, copy.want, self.factor * factor, self.order) for copy in self.copies]

    @property
    def distance(self) -> float:
        return max(self.distances())

    @property
    def worst(self) -> Copy:
        return self.copies[self.distances().index(self.distance)]

    @property
    def ratio(self) -> float:
        """Of the norms, in the worst copy."""
        return self.worst.got.norm / self.factor / self.worst.want.norm if self.worst.want.norm else math.nan

    def ranks_past(self, limit: float, factor: float = 1.0) -> set[int]:
        wrong = [copy for copy, gap in zip(self.copies, self.distances(factor), strict=True) if gap > limit]
        return {rank for copy in wrong for rank in copy.ranks}


def match(
    want: Held, got: Held, order: Order = Order.ALL, factors: Sequence[float] = (1.0,), sums: bool = False
) -> Match | None:
    """Return the best fit, or None if no arrangement has the right size."""
    if shapes(want) == shapes(got):
        pairs = [(rank, ours, theirs) for rank in got for ours, theirs in zip(got[rank], want[rank], strict=True)]
        copies = tuple(Copy(ours, theirs, frozenset([rank])) for rank, ours, theirs in pairs)
        options = [Match(copies, order, factor, is_same_layout=True) for factor in factors]
        return min(options, key=lambda option: option.distance)
    best, best_score = None, math.inf
    sums |= any(piece.is_partial for pieces in got.values() for piece in pieces)
    for copies, is_sum in _ways_to_compare(want, got, sums):
        for factor in factors:
            option = Match(copies, order, factor, is_sum)
            score = option.distance * (HANDICAP if is_sum or _could_be_copies(copies[0]) else 1)
            if best is None or score < best_score:
                best, best_score = option, score
            if score < CLOSE:
                return best
    return best


def _could_be_copies(copy: Copy) -> bool:
    """Whether a vector was joined from so much that half of it would be padding."""
    return copy.got.size >= 2 * copy.want.size


def shapes(held: Held) -> dict[int, list[tuple[int, ...]]]:
    return {rank: [piece.shape for piece in pieces] for rank, pieces in held.items()}


def _ways_to_compare(want: Held, got: Held, sums: bool) -> Iterator[tuple[tuple[Copy, ...], bool]]:
    """One side must have the whole tensor on each of its ranks."""
    if whole := _whole(want):
        for wholes, is_sum in _assembled(got, whole, sums):
            yield tuple(Copy(piece, whole, ranks) for piece, ranks in wholes), is_sum
    elif whole := _whole(got):
        for wholes, _ in _assembled(want, whole, sums=False):
            yield tuple(Copy(whole, piece, frozenset(got)) for piece, _ in wholes), False


def _whole(held: Held) -> Piece | None:
    """Return the tensor if all ranks have the same one. Micro-batches follow each other, unless they repeat."""
    first, *others = held.values()
    if any(not _are_equal(first, pieces) for pieces in others):
        return None
    if _are_equal(first, [first[0]] * len(first)):
        return first[0]
    return stacked(first, first[0].shape)


def _are_equal(some: Sequence[Piece], others: Sequence[Piece]) -> bool:
    pairs = list(zip(some, others, strict=False))
    return len(some) == len(others) and all(a.shape == b.shape and distance(a, b) < CLOSE for a, b in pairs)


Assembly = list[tuple[Piece, frozenset[int]]]


def _assembled(held: Held, whole: Piece, sums: bool) -> Iterator[tuple[Assembly, bool]]:
    if whole.size == 1 and len({piece.total for pieces in held.values() for piece in pieces}) > 1:
        return  # The mean losses of shards cannot be combined, because their weights are unknown.
    if len({len(pieces) for pieces in held.values()}) > 1:
        # An expert gets no call on a rank that has no token for it.
        held = {rank: [joined] for rank, pieces in held.items() if (joined := stacked(pieces, whole.shape))}
    if not held:
        return
    yield from _arrangements(held, whole, sums)
    if all(len(pieces) > 1 for pieces in held.values()):
        # torch.distributed.pipelining first runs each stage once, to learn the shapes.
        yield from _arrangements({rank: pieces[1:] for rank, pieces in held.items()}, whole, sums)


def _arrangements(held: Held, whole: Piece, sums: bool) -> Iterator[tuple[Assembly, bool]]:
    cells = [(piece, frozenset([rank])) for rank in sorted(held) for piece in held[rank]]
    calls = len(cells) // len(held)
    mean_size = sum(piece.size for piece, _ in cells) / len(cells)
    is_flattened = whole.is_parameter and len(cells[0][0].shape) == 1
    for sizes, roles in _plans(len(held), calls, sums):
        parts = math.prod(size for size, role in zip(sizes, roles, strict=True) if role in (ROWS, COLUMNS))
        padding = parts * mean_size - whole.size
        if not -0.5 < padding < (MAX_PADDING * parts if is_flattened else 0.5):
            continue
        grid = dict(zip(product(*map(range, sizes)), cells, strict=True))
        for axes in permutations(axis for axis, role in enumerate(roles) if role != COPY):
            wholes = _joined(grid, [(axis, roles[axis]) for axis in axes], whole)
            if wholes and (wholes[0][0].columns == whole.columns or len(wholes[0][0].shape) == 1):
                yield wholes, SUM in roles


def _joined(
    grid: dict[tuple[int, ...], tuple[Piece, frozenset[int]]], axes: Sequence[tuple[int, str]], whole: Piece
) -> Assembly | None:
    for axis, role in axes:
        lines = defaultdict(list)
        for index, cell in grid.items():
            lines[(*index[:axis], 0, *index[axis + 1 :])].append(cell)
        grid = {}
        for index, cells in lines.items():
            pieces = [piece for piece, _ in cells]
            if role == ROWS:
                piece = stacked(pieces, whole.shape)
            else:
                piece = side_by_side(pieces) if role == COLUMNS else added(pieces)
            if piece is None:
                return None
            grid[index] = piece, frozenset().union(*(ranks for _, ranks in cells))
    return list(grid.values())


@cache
def _plans(ranks: int, calls: int, sums: bool) -> list[tuple[tuple[int, ...], tuple[str, ...]]]:
    """Return the sizes of the axes and a role for each, the plainest first. The calls are the last axis."""
    rank_roles = (COPY, ROWS, COLUMNS, SUM) if sums else (COPY, ROWS, COLUMNS)
    call_roles = [COPY] if calls == 1 else [COPY, ROWS, *([SUM] if sums else [])]
    if calls > 1:
        call_roles.append(COLUMNS)  # The micro-batches of a vector, such as flattened labels.
    plans = [
        ((*grid, calls), roles) for grid in _grids(ranks) for roles in product(*[rank_roles] * len(grid), call_roles)
    ]
    return sorted(plans, key=lambda plan: (SUM in plan[1], len(plan[0])))


@cache
def _grids(count: int) -> list[tuple[int, ...]]:
    """Return every way to see `count` ranks as a grid of up to three axes."""
    if count == 1:
        return [()]
    sizes = [size for size in range(2, count + 1) if count % size == 0]
    return [(size, *rest) for size in sizes for rest in _grids(count // size) if len(rest) < 3]
