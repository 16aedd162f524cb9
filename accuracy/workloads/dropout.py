"""Seed dropout as Paddle or PaddleNLP does, and compare the masks that the ranks draw."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle
from paddle.distributed.fleet.layers.mpu import random as mp_random

from accuracy.workloads import device
from accuracy.workloads.cpu import dropout_generators
from accuracy.workloads.flags import Flags
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.modes.watching import observing

# PaddleNLP's models draw from the generator of this name wherever a tensor is split over the mp ranks.
SPLIT_GENERATOR = "local_seed"


def seed(flags: Flags) -> None:
    """Call this once the model is built, so that the masks do not depend on what its initializers drew."""
    if device.on_cpu():
        dropout_generators.install()
    if flags.recipe.dropout_seeds == "paddlenlp":
        from paddlenlp.trainer.trainer_utils import set_seed  # It takes seconds to import.

        mp_random.get_rng_state_tracker().reset()
        set_seed(flags.recipe.seed)
    elif flags.mode.mp_degree > 1:
        mp_random.model_parallel_random_seed(flags.recipe.seed)
        generators = mp_random.get_rng_state_tracker().states_
        generators[SPLIT_GENERATOR] = generators.pop(mp_random.MODEL_PARALLEL_RNG)
    else:
        paddle.seed(flags.recipe.seed)


@contextmanager
def watch_masks(facts: Facts) -> Iterator[None]:
    """Watch one step. Then add to the facts how much was dropped, and whether the ranks dropped the same."""
    outputs: list[Any] = []
    with observing(paddle.nn.functional, "dropout", lambda output: outputs.append(output.numpy())):
        yield
    # The attention's probabilities have an axis for the heads, and zeros of their own above the diagonal.
    attention = [output == 0 for output in outputs if output.ndim == 4]
    hidden = [output == 0 for output in outputs if output.ndim < 4]
    facts["dropped_share"] = f"{np.mean(hidden) if hidden else 0:.3f}"
    if paddle.distributed.get_world_size() > 1:
        facts |= {"attention_masks": _between_ranks(attention), "hidden_masks": _between_ranks(hidden)}


def _between_ranks(masks: list[Any]) -> str:
    everyones: list[list[int]] = []
    paddle.distributed.all_gather_object(everyones, [zlib.crc32(mask.tobytes()) for mask in masks])
    kinds = {len(set(checksums)) for checksums in zip(*everyones, strict=False)}
    if kinds == {1}:
        return "equal"
    return "different" if kinds == {len(everyones)} else "mixed"
