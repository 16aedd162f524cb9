"""Llama with PaddleNLP's low-rank adapters on every projection. All else is frozen."""

from typing import Any

import numpy as np
from paddlenlp.peft import LoRAConfig, LoRAModel

from accuracy.workloads.models.family import Family
from accuracy.workloads.weights import Weights

ADAPTERS = ("lora_A", "lora_B")


class LoRA(Family):
    """Both halves of an adapter are seeded. With B at zero, as usual, step 1 would not depend on the adapters."""

    # PaddleNLP's wrapper of the latest model. It replaces the model's layers in place, and saves only the adapters.
    wrapper: Any = None

    def build(self, **settings: Any) -> Any:
        return self._adapt(super().build(**settings))

    def build_pipeline(self, **settings: Any) -> Any:
        return self._adapt(super().build_pipeline(**settings))

    def _adapt(self, model: Any) -> Any:
        config = LoRAConfig(
            target_modules=[".*_proj"],
            r=4,
            lora_alpha=6,  # A scale of 1.5, which no other way to combine these two numbers gives.
            dtype="float32",
            tensor_parallel_degree=model.config.tensor_parallel_degree,
        )
        self.wrapper = LoRAModel(model, config)
        return model

    def is_adapter(self, name: str) -> bool:
        return name.endswith(ADAPTERS)

    def final_facts(self, before: Weights, after: Weights) -> dict[str, object]:
        changes = {name: np.abs(after[name] - before[name]).max() for name in before}
        return {
            "frozen_moved": f"{max(changes[name] for name in changes if not name.endswith(ADAPTERS)):.3e}",
            "adapters_moved": f"{min(changes[name] for name in changes if name.endswith(ADAPTERS)):.3e}",
        }
