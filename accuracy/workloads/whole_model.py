"""A whole model that takes no part in training. It names the weights, and measures the loss of any."""

from collections.abc import Iterable
from pathlib import Path

import paddle

from accuracy.workloads import amp, log
from accuracy.workloads.checkpoint import load_checkpoint
from accuracy.workloads.data import Batch
from accuracy.workloads.models.family import Family
from accuracy.workloads.weights import Weights, set_weights


class WholeModel:
    def __init__(self, family: Family) -> None:
        self.family = family
        # Under a guard, so that this model and the trained one both get Paddle's first variable names.
        with paddle.utils.unique_name.guard():
            self.model = family.build()
        self.model.eval()
        self.parameters = family.parameters(self.model)

    def initial_weights(self, folder: str) -> Weights:
        """Return the weights of a checkpoint folder, or seeded ones if none is named."""
        shapes = {name: tuple(parameter.shape) for name, parameter in self.parameters.items()}
        if folder:
            variables = {parameter.name: name for name, parameter in self.parameters.items()}
            weights, source = load_checkpoint(Path(folder), shapes, variables, self.family.from_checkpoint)
        else:
            weights, source = self.family.seeded_weights(shapes), f"seed {self.family.flags.recipe.seed}"
        log.note(f"Initial weights: {source}")
        return weights

    def losses(self, weights: Weights, batches: Iterable[Batch]) -> list[float]:
        """In the precision of the training, so that a rank can be held to them."""
        recipe = self.family.flags.recipe
        if recipe.amp_level == "O2":
            self.model.to(dtype="float32")
        set_weights(self.parameters, weights)
        amp.decorate(recipe, self.model)
        with paddle.no_grad(), amp.autocast(recipe):
            return [float(self.family.loss(self.model, batch)) for batch in batches]
