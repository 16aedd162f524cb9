"""Losses of given weights, from a second model that takes no part in training."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import paddle

from accuracy.workloads import gpt
from accuracy.workloads.data import Batch
from accuracy.workloads.dygraph import forward
from accuracy.workloads.flags import Flags
from accuracy.workloads.weights import Weights


class Evaluator:
    def __init__(self, flags: Flags) -> None:
        self._flags = flags

    @cached_property
    def _model(self) -> Any:
        model = gpt.build_model(self._flags)
        model.eval()
        return model

    def losses(self, weights: Weights, batches: Iterable[Batch]) -> list[float]:
        gpt.set_weights(self._model, weights)
        with paddle.no_grad():
            return [float(forward(self._model, batch)) for batch in batches]
