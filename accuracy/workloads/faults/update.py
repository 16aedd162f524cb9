"""Bugs in the schedule, the clip and the optimizer."""

from typing import Any

import paddle
from paddle.nn import ClipGradByGlobalNorm, ClipGradByNorm
from paddle.optimizer import AdamW
from paddlenlp.transformers import CosineAnnealingWithWarmupDecay as Schedule

from accuracy.workloads.faults.planting import fault, force, replace, skip
from accuracy.workloads.optimizer import NEVER_CLIPS


@fault
def schedule_off_by_one() -> None:
    force(Schedule, "__init__", last_epoch=-1)


@fault
def schedule_never_steps() -> None:
    replace(Schedule, "step", lambda stock, schedule: stock(schedule, 1))


@fault
def schedule_restarted() -> None:
    replace(Schedule, "set_state_dict", skip)


@fault
def clipping_per_tensor() -> None:
    replace(paddle.nn, "ClipGradByGlobalNorm", lambda _, threshold: ClipGradByNorm(threshold))


@fault
def clipping_on_one_rank() -> None:
    if paddle.distributed.get_rank() != 0:
        clipping_never_applied()


@fault
def clipping_never_applied() -> None:
    replace(ClipGradByGlobalNorm, "__init__", lambda stock, clip, _: stock(clip, NEVER_CLIPS))


@fault
def decay_dropped() -> None:
    force(AdamW, "__init__", weight_decay=0.0)


@fault
def decay_on_norms() -> None:
    force(AdamW, "__init__", apply_decay_param_fun=None)


@fault
def wrong_beta1() -> None:
    force(AdamW, "__init__", beta1=0.95)


@fault
def wrong_beta2() -> None:
    force(AdamW, "__init__", beta2=0.99)


@fault
def wrong_epsilon() -> None:
    force(AdamW, "__init__", epsilon=1e-6)


@fault
def moments_lost() -> None:
    def schedule_only(_: Any, optimizer: Any, state: dict[str, Any]) -> None:
        optimizer._learning_rate.set_state_dict(state["LR_Scheduler"])

    replace(AdamW, "set_state_dict", schedule_only)


@fault
def moments_lost_static() -> None:
    replace(paddle.static, "load", skip)


@fault
def moments_lost_in_reshard() -> None:
    def without_first_moments(stock: Any, state: dict[str, Any], *args: Any) -> None:
        stock(state, *args)
        for name in state:
            if "moment1" in name:
                state[name].local_tensor.zero_()

    replace(paddle.distributed, "load_state_dict", without_first_moments)


@fault
def frozen_weights_train() -> None:
    from paddlenlp.peft import LoRAModel  # It takes seconds to import.

    replace(LoRAModel, "mark_only_lora_as_trainable", skip)


@fault
def amsgrad_ignored() -> None:
    force(AdamW, "__init__", amsgrad=False)
