"""Bugs in mixed precision and loss scaling."""

from typing import Any

import paddle
from paddle.amp import GradScaler
from paddle.optimizer import AdamW

from accuracy.workloads.faults.planting import fault, force, replace, skip


@fault
def scale_falls_early() -> None:
    force(GradScaler, "__init__", decr_every_n_nan_or_inf=1)


@fault
def scale_lost_on_resume() -> None:
    replace(GradScaler, "load_state_dict", skip)


@fault
def master_weights_dropped() -> None:
    force(paddle.amp, "decorate", master_weight=False)


@fault
def master_weights_rounded_on_resume() -> None:
    def through_16_bits(stock: Any, optimizer: Any, state: dict[str, Any]) -> None:
        for master in state["master_weights"].values():
            master.set_value(master.astype("float16").astype("float32"))
        stock(optimizer, state)

    replace(AdamW, "set_state_dict", through_16_bits)
