"""Mixed precision with the settings of the 2021 suite. Untested: no CPU build computes in 16 bits."""

from typing import Any

import paddle

from accuracy.workloads.errors import InputError

LISTS = {
    "custom_white_list": ["softmax", "layer_norm", "gelu"],
    "custom_black_list": ["c_softmax_with_cross_entropy"],
}
SCALING = {"init_loss_scaling": 32768.0, "use_dynamic_loss_scaling": True}


def require_16_bits() -> None:
    """Try it: on a device without support, Paddle's autocast warns at most, and trains in float32."""
    ones = paddle.ones([8, 8])
    with autocast(True):
        computed_in = paddle.matmul(ones, ones).dtype
    if computed_in != paddle.float16:
        raise InputError(
            f"--use_amp needs a device that computes in 16 bits, and {paddle.get_device()} stays in float32. "
            "Use --device gpu, or leave --use_amp out."
        )


def autocast(enable: bool) -> Any:
    return paddle.amp.auto_cast(enable, level="O1", dtype="float16", **LISTS)


def scaler() -> Any:
    return paddle.amp.GradScaler(**SCALING)
