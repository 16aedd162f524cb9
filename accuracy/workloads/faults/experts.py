"""Bugs in mixtures of experts. Each imports its target itself, so that no other fault waits for those imports."""

from typing import Any

from accuracy.workloads.faults.planting import fault, force, replace


@fault
def expert_gradients_stay_home() -> None:
    from paddlenlp.transformers import moe_layer

    replace(moe_layer._AllToAll, "backward", lambda _, _context, gradient: gradient.clone())


@fault
def aux_loss_dropped() -> None:
    from paddlenlp.transformers.deepseek_v2.modeling import AddAuxiliaryLoss

    replace(AddAuxiliaryLoss, "apply", lambda _, hidden, _loss: hidden)


@fault
def expert_groups_ignored() -> None:
    from paddlenlp.transformers.moe_gate import PretrainedMoEGate

    def among_all(stock: Any, gate: Any, scores: Any, k: int, n_group: int, topk_group: int) -> Any:
        return stock(gate, scores, k, n_group, n_group)

    replace(PretrainedMoEGate, "_topk_group_limited_greedy", among_all)


@fault
def expert_parallel_silently_off() -> None:
    from paddlenlp.transformers.moe_layer import MoELayer

    force(MoELayer, "__init__", moe_group="none")
