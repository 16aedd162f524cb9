"""Apply DeepSeek's `routed_scaling_factor` in training too.

The gate scales the chosen scores, and uses those in evaluation. In training it starts again from the unscaled ones.
"""

from typing import Any

from paddlenlp.transformers.moe_gate import PretrainedMoEGate

from accuracy.workloads.patching import expect_in_source

EFFECT = "the routed scaling factor applies in training too"


def install() -> None:
    expect_in_source(PretrainedMoEGate, "return capacity, combine_weights,", "routed_scaling_factor")
    stock = PretrainedMoEGate.topkgating

    def scaled_in_training(gate: Any, scores: Any) -> tuple[Any, ...]:
        capacity, weights, *rest = stock(gate, scores)
        if gate.training:
            weights = weights * gate.routed_scaling_factor
        return capacity, weights, *rest

    PretrainedMoEGate.topkgating = scaled_in_training
