"""The seeds that PaddleNLP gives each rank, in a layout far larger than any that a run here can launch."""

import math
from unittest.mock import patch

import paddle
from paddlenlp.ops import Topology
from paddlenlp.trainer.trainer_utils import _get_distributed_seeds

DEGREES = {"dp_degree": 3, "pp_degree": 4, "sharding_degree": 2, "mp_degree": 6, "sep_degree": 5}
RANKS = math.prod(DEGREES.values())


def facts() -> dict[str, object]:
    """No index of the last rank is zero, so every term counts in its seeds."""
    with patch.object(paddle.distributed, "get_world_size", lambda: RANKS):
        seeds = _get_distributed_seeds(1234, Topology(RANKS - 1, RANKS, **DEGREES))
    return {"layout.seeds_of_the_last_rank": " ".join(map(str, seeds))}
