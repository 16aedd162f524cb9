"""PaddleNLP's GPT: learned positions, LayerNorm, biases, dropout, and an output layer tied to the embedding."""

from dataclasses import replace
from typing import Any

import numpy as np

from accuracy.workloads.data import Batch
from accuracy.workloads.errors import require
from accuracy.workloads.models.family import Family
from accuracy.workloads.weights import Weights

EMBEDDING = "gpt.embeddings.word_embeddings.weight"
COLUMN_PARALLEL = ("q_proj", "k_proj", "v_proj", "linear1")
ROW_PARALLEL = ("word_embeddings", "out_proj", "linear2")


class GPT(Family):
    first_norm = "norm1"

    def check(self) -> None:
        super().check()
        require(
            self.flags.shape.vocab_size % self.flags.mode.mp_degree == 0,
            "the vocabulary must be a multiple of --mp_degree",
        )

    def config(self, **settings: Any) -> Any:
        dropout = {name: getattr(self.flags.recipe, name) for name in self.record.dropout}
        return super().config(**dropout | settings)

    def from_checkpoint(self, stored: Weights) -> Weights:
        """Take the state of a `GPTForCausalLM`, or of a bare `GPTModel`."""
        weights = {name if name.startswith(("gpt.", "lm_head.")) else f"gpt.{name}": stored[name] for name in stored}
        for name in [name for name in weights if name.startswith("lm_head.")]:
            if EMBEDDING in weights and np.array_equal(weights[name], weights[EMBEDDING]):
                del weights[name]
        return weights

    def split_axis(self, name: str) -> int | None:
        layer, _, kind = name.rpartition(".")
        if layer.endswith(COLUMN_PARALLEL):
            return 1 if kind == "weight" else 0
        return 0 if layer.endswith(ROW_PARALLEL) and kind == "weight" else None

    def tie(self, model: Any) -> None:
        model.lm_head.weight = model.gpt.embeddings.word_embeddings.weight

    def pipeline_inputs(self, batch: Batch) -> Any:
        """Always with a mask. Without one, a GPU build takes a fused softmax, even on a CPU, and one card does not."""
        if batch.mask is None:
            batch = replace(batch, mask=np.ones_like(batch.inputs, dtype=np.bool_))
        return super().pipeline_inputs(batch)
