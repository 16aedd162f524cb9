"""Losses of given weights, from a whole model that takes no part in training."""

from collections.abc import Iterable

import paddle

from accuracy.workloads import gpt
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.weights import Weights


class Evaluator:
    def __init__(self, flags: Flags) -> None:
        # Under a guard, so that this model and the trained one both get Paddle's first variable names.
        with paddle.utils.unique_name.guard():
            self.model = gpt.build_model(flags)
        self.model.eval()

    def losses(self, weights: Weights, batches: Iterable[Batch]) -> list[float]:
        gpt.set_weights(dict(self.model.named_parameters()), weights)
        with paddle.no_grad():
            return [float(gpt.forward(self.model, batch)) for batch in batches]
