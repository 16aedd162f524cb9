"""The seeds of PaddleNLP's ranks and of a loader's workers, and the spread of Paddle's initialisers."""

import math
import random
from typing import Any
from unittest.mock import patch

import numpy as np
import paddle
from paddle.nn import initializer
from paddlenlp.ops import Topology
from paddlenlp.trainer.trainer_utils import _get_distributed_seeds

# A layout far larger than any that a run here can launch.
DEGREES = {"dp_degree": 3, "pp_degree": 4, "sharding_degree": 2, "mp_degree": 6, "sep_degree": 5}
RANKS = math.prod(DEGREES.values())

FAN_IN, FAN_OUT = 100, 300
# Each initialiser, and the standard deviation that its formula gives a linear layer.
INITIALISERS = {
    "default": (None, math.sqrt(2 / (FAN_IN + FAN_OUT))),
    "xavier_normal": (initializer.XavierNormal(gain=3), 3 * math.sqrt(2 / (FAN_IN + FAN_OUT))),
    "xavier_uniform": (initializer.XavierUniform(gain=3), 3 * math.sqrt(2 / (FAN_IN + FAN_OUT))),
    "kaiming_normal": (initializer.KaimingNormal(mode="fan_out"), math.sqrt(2 / FAN_OUT)),
    "kaiming_uniform": (initializer.KaimingUniform(None, 2, "leaky_relu"), math.sqrt(2 / (1 + 2**2) / FAN_IN)),
    "normal": (initializer.Normal(std=0.3), 0.3),
    "truncated_normal": (initializer.TruncatedNormal(std=0.5, a=-1, b=1), 0.5 * 0.8796),  # Cut at two deviations.
    "uniform": (initializer.Uniform(-0.3, 0.3), 0.3 / math.sqrt(3)),
}


class Draws(paddle.io.Dataset):  # type: ignore[misc]
    """Each sample is a draw from each generator, as a dataset that masks or augments makes them."""

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> Any:
        return np.array([random.random(), np.random.rand(), float(paddle.rand([], "float64"))])


def facts() -> dict[str, object]:
    paddle.seed(0)
    wrong = [name for name, (start, spread) in INITIALISERS.items() if not abs(_spread(start) / spread - 1) < 0.02]
    first, again = _draws_of_workers(), _draws_of_workers()
    return {
        "layout.seeds_of_the_last_rank": " ".join(map(str, _seeds_of_the_last_rank())),
        "initialisers_with_wrong_spread": "+".join(wrong) or "none",
        "worker_draws_not_repeatable": int((first != again).sum()),
        "worker_draws_shared": first.size - len(np.unique(first)),
    }


def _seeds_of_the_last_rank() -> Any:
    """No index of the last rank is zero, so every term counts in its seeds."""
    with patch.object(paddle.distributed, "get_world_size", lambda: RANKS):
        return _get_distributed_seeds(1234, Topology(RANKS - 1, RANKS, **DEGREES))


def _spread(start: Any) -> float:
    """It is taken around zero, so that a wrong mean shows too."""
    weight = paddle.nn.Linear(FAN_IN, FAN_OUT, paddle.ParamAttr(initializer=start)).weight
    return math.sqrt(np.square(weight.numpy()).mean())


def _draws_of_workers() -> Any:
    """Two workers in two epochs. None may draw what another does, or what it drew in the epoch before."""
    np.random.seed(0)
    loader = paddle.io.DataLoader(Draws(), num_workers=2, use_shared_memory=False)
    return np.concatenate([batch.numpy() for _ in range(2) for batch in loader])
