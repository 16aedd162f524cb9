"""The weights that Paddle and PaddleNLP draw themselves, under one layout. Nothing trains.

The training runs overwrite these weights, so only this can show that the ranks are seeded wrongly.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle.distributed.fleet.layers.mpu import random as mp_random
from paddlenlp.trainer.trainer_utils import set_seed

from accuracy.workloads import device, log
from accuracy.workloads.cpu import dropout_generators
from accuracy.workloads.flags import Flags, flags_from, parser
from accuracy.workloads.models import family_of
from accuracy.workloads.modes.dygraph_fleet import init_fleet, position_in_fleet
from accuracy.workloads.weights import as_array

# The deviation of fewer numbers says too little. That of so many is right within a tenth or so.
LEAST_SIZE = 500
# Paddle's default initialiser goes by the shape of a rank's own part, and so gives a half up to 1.41 times as much.
WIDEST_RATIO = 1.5


class Piece(NamedTuple):
    """What one rank holds of one random matrix."""

    name: str
    # Which part of the matrix it is, if the mp ranks split it.
    part: int
    checksum: int
    total: float
    deviation: float


def main(argv: Sequence[str]) -> None:
    arguments = parser()
    arguments.add_argument("--families", required=True, help="model types, separated by commas")
    args = arguments.parse_args(argv)
    flags = flags_from(args)
    device.join(flags.mode.device, flags.mode.ranks)
    layout = init_fleet(flags) if flags.mode.ranks > 1 else {}
    if device.on_cpu():
        dropout_generators.install()

    repeating, misscaled = [], []
    for name in args.families.split(","):
        own_flags = replace(flags, recipe=replace(flags.recipe, model_type=name))
        whole = {piece.name: piece for piece in _drawn_pieces(own_flags, {})}
        pieces = _of_all_ranks(_drawn_pieces(own_flags, layout))
        # Any other seed or scale of any matrix changes this sum. The truth records it.
        log.values("fact", {f"sum.{name}": f"{sum(piece.total for piece in pieces):.3f}"})
        if max(Counter(checksum for _, _, checksum in {piece[:3] for piece in pieces}).values()) > 1:
            repeating.append(name)
        ratios = {piece.name: piece.deviation / whole[piece.name].deviation for piece in pieces if piece.name in whole}
        if wrong := sorted(key for key, ratio in ratios.items() if not 1 / WIDEST_RATIO < ratio < WIDEST_RATIO):
            log.note(f"In {name}, {wrong[0]} has {ratios[wrong[0]]:.2f} times the deviation that it has on one card.")
            misscaled.append(name)
    log.values("fact", {"repeat_weights": "+".join(repeating) or "none", "misscaled": "+".join(misscaled) or "none"})


def _drawn_pieces(flags: Flags, layout: dict[str, Any]) -> list[Piece]:
    """Seed the ranks as PaddleNLP's Trainer does. A model of Paddle's own layers gets Paddle's seeds."""
    mp_random.get_rng_state_tracker().reset()
    if layout:
        mp_random.model_parallel_random_seed(flags.recipe.seed)
    if flags.recipe.model_type != "irregular" or not layout:
        set_seed(flags.recipe.seed)
    family = family_of(flags, training=False)
    if layout and flags.mode.pp_degree > 1:
        parameters = family.stage_parameters(family.build_pipeline(**layout))
    else:
        parameters = family.parameters(family.build(**layout))

    mp_rank = position_in_fleet(flags).mp_rank if layout else 0
    pieces = []
    for name, parameter in parameters.items():
        array = as_array(parameter)
        if array.ndim == 2 and array.size >= LEAST_SIZE and len(np.unique(array)) > array.size / 2:
            part = mp_rank if getattr(parameter, "is_distributed", False) else 0
            total = float(array.sum(dtype=np.float64))
            pieces.append(Piece(name, part, zlib.crc32(array.tobytes()), total, float(array.std())))
    return pieces


def _of_all_ranks(own: list[Piece]) -> list[Piece]:
    if paddle.distributed.get_world_size() == 1:
        return own
    everyones: list[list[Piece]] = []
    paddle.distributed.all_gather_object(everyones, own)
    return [piece for pieces in everyones for piece in pieces]
