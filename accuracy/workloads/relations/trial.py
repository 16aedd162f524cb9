"""One small model of a family, with the same weights and batch for every route that a relation compares."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import paddle
from numpy.typing import NDArray

from accuracy.workloads import log
from accuracy.workloads.data import Batch, Corpus
from accuracy.workloads.models.family import Family
from accuracy.workloads.relations.errors import Errors, Result
from accuracy.workloads.weights import as_array, seeded_weights, set_weights

Case = TypeVar("Case")


class Trial:
    def __init__(self, family: Family, relation: str, folder: Path, only: str = "") -> None:
        self.family, self.errors = family, Errors()
        self._relation, self._only, self._steps = relation, only, 0
        self._left_out = [*family.record.lacks, *(case for case in family.record.fails if case != only)]
        # All ranks see `shared_folder`. Each keeps its own copy of the single card's checkpoints.
        self.shared_folder, self.folder = folder, folder / f"rank{paddle.distributed.get_rank()}"
        recipe, vocabulary = family.flags.recipe, family.config().vocab_size
        self.batch = Corpus(recipe, vocabulary).training_batch(1)
        self.padded_batch = Corpus(replace(recipe, padded_rows=True), vocabulary).training_batch(1)
        if not self.offers("attention_mask"):
            self.padded_batch = self.batch

    def offers(self, case: str) -> bool:
        return not any(self._matches(entry, case) for entry in self._left_out)

    def begins(self, case: str) -> bool:
        """Say whether to run a case. If so, the errors that follow are reported under its name."""
        chosen = self.offers(case) and (not self._only or self._matches(self._only, case))
        if chosen:
            self.errors.begin(f"{self._relation}+{case}")
        return chosen

    def cases(self, table: Mapping[str, Case]) -> Iterator[Case]:
        return (case for name, case in table.items() if self.begins(name))

    def _matches(self, entry: str, case: str) -> bool:
        """The entry `tp+fused_qkv` stands for each case that has both parts.

        Each word of the relation counts as a part, and so does the variant, which is `base` for the family itself.
        """
        variant = self.family.flags.recipe.model_type.partition("-")[2] or "base"
        return set(entry.split("+")) <= {variant, *self._relation.split("_"), *case.split("+")}

    def build(self, **settings: Any) -> Any:
        """Return a model on one card. No weight is zero or one, which would hide a bug in its use."""
        model = self.family.build(**settings)
        self.seed_weights(model)
        self.model_size = size_of(model)
        model.train()
        return model

    def seed_weights(self, model: Any) -> None:
        parameters, recipe = dict(model.named_parameters()), self.family.flags.recipe
        shapes = {name: tuple(parameter.shape) for name, parameter in parameters.items()}
        set_weights(parameters, seeded_weights(shapes, recipe.seed, recipe.initializer_range))

    def load(self, checkpoint: Path, model_class: Any = None, low_memory: bool = False, **settings: Any) -> Any:
        """Let PaddleNLP load a checkpoint into a model of other settings, and split or fuse it as those demand."""
        checkpoint.stat()  # PaddleNLP would take a missing folder for a name on a hub.
        config = self.family.config(**settings)
        model = (model_class or self.family.model_class).from_pretrained(
            str(checkpoint), config=config, dtype="float32", low_cpu_mem_usage=low_memory
        )
        model.train()
        return model

    def step(self, model: Any, batch: Batch | None = None) -> Result:
        """Run forward and backward. Dropout draws the same masks each time."""
        paddle.seed(self.family.flags.recipe.seed)
        loss = self.family.loss(model, batch or self.batch)
        loss.backward()
        return Result(float(loss), take_gradients(model))

    def log_step(self, case: str, result: Result) -> None:
        """Write a row for the stored truth. No weight was updated: each row is a model of its own."""
        self._steps += 1
        log.note(f"The next step has {case}.")
        log.note(f"global step {self._steps}, loss: {result.loss:.9f}, grad_norm: {result.gradient_norm:.9f}")

    def logits(self, model: Any, batch: Batch | None = None, **inputs: Any) -> NDArray[np.float32]:
        with paddle.no_grad():
            outputs = model(**self.family.inputs(batch or self.batch) | inputs)
        return as_array(logits_in(outputs))

    def save(self, model: Any, name: str, gradients: Result | None = None) -> Path:
        """Save a model. With `gradients`, save those as if they were its weights.

        PaddleNLP then loads them into any layout as it does weights, so no family needs code to split or fuse them.
        """
        weights = weights_of(model)
        if gradients:
            model.set_state_dict(dict(gradients.gradients))
        model.save_pretrained(str(self.folder / name), safe_serialization=self.offers("safetensors"))
        model.set_state_dict(weights)
        return self.folder / name


def size_of(model: Any) -> int:
    return sum(math.prod(parameter.shape) for parameter in model.parameters())


def logits_in(outputs: Any) -> Any:
    if isinstance(outputs, Mapping):
        return outputs["logits"]
    if paddle.is_tensor(outputs):
        return outputs
    return next(output for output in outputs if output.ndim == 3)  # An auxiliary loss may come first.


def weights_of(model: Any, only_trained: bool = False) -> dict[str, NDArray[np.float32]]:
    """Under the names of a checkpoint, which are the same for the whole model and for a pipeline's stage."""
    state = model.state_dict()
    return {name: as_array(tensor) for name, tensor in state.items() if not (only_trained and tensor.stop_gradient)}


def take_gradients(model: Any) -> dict[str, NDArray[np.float32]]:
    gradients = {
        name: np.zeros(tensor.shape, np.float32) if tensor.grad is None else as_array(tensor.grad)
        for name, tensor in model.state_dict().items()
        if not tensor.stop_gradient
    }
    model.clear_gradients(set_to_zero=False)
    return gradients
