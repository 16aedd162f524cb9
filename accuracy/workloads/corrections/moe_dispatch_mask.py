"""Send no gradient through the mask that dispatches tokens to experts.

The gate makes the mask by casting the routing weights to bool. Paddle's backward pass casts the mask's gradient
to bool too, and so adds 1 to the gradient of each routing weight.
"""

from typing import Any

from paddlenlp.transformers.moe_gate import PretrainedMoEGate

from accuracy.workloads.patching import expect_in_source

EFFECT = "no gradient flows through the dispatch mask"


def install() -> None:
    expect_in_source(PretrainedMoEGate, "return capacity, combine_weights, dispatch_mask,")
    stock = PretrainedMoEGate.topkgating

    def with_constant_mask(gate: Any, scores: Any) -> tuple[Any, ...]:
        capacity, weights, mask, *rest = stock(gate, scores)
        return capacity, weights, mask.detach(), *rest

    PretrainedMoEGate.topkgating = with_constant_mask
