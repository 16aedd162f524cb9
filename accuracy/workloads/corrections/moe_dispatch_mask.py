"""Send no gradient through the mask that dispatches tokens to experts.

The gate makes the mask by casting the routing weights to bool. Paddle differentiates that cast as if it were
the identity, and the router then gets a gradient of a function that nobody computed.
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
