"""Named fixes of Paddle's own arithmetic. None applies unasked, and each is logged for the report to print."""

import importlib
from collections.abc import Iterable

from accuracy.workloads import log
from accuracy.workloads.errors import InputError

CORRECTIONS = {
    "expert_gradients": "split experts get the mean gradient, and all of them count in the global norm",
    "mixtral_where": "`where` gives Mixtral its indices as columns",
    "moe_cumsum": "`cumsum` keeps the type of the gate's mask",
    "moe_dispatch_mask": "no gradient flows through the dispatch mask",
    "moe_routed_scaling": "the routed scaling factor applies in training too",
    "moe_sequence_loss": "the auxiliary loss of a sequence counts each expert's tokens",
    "pipeline_tied_norm": "the tied embedding counts once in the global norm",
    "qwen_router_logits": "Qwen2-MoE's load-balancing loss gets the router's logits",
    "qwen_topk_norm": "Qwen2-MoE's gate follows `norm_topk_prob`",
    "stage3_weight_decay": "sliced parameters keep their weight decay",
    "static_mp_norm": "every mp rank adds its split gradients to the global norm",
}


def apply(names: Iterable[str]) -> None:
    for name in names:
        if name not in CORRECTIONS:
            raise InputError(f"there is no correction {name!r}; choose from {', '.join(CORRECTIONS)}")
        importlib.import_module(f"{__name__}.{name}").install()
        log.values("fact", {f"correction.{name}": CORRECTIONS[name]})
