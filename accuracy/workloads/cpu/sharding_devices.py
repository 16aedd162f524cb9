"""Let sharding stages 2 and 3 take the CPU for their accelerator. Moves between the two become no-ops."""

from typing import Any

import paddle
from paddle.base import core
from paddle.distributed.fleet.meta_parallel.sharding import (
    group_sharded_optimizer_stage2,
    group_sharded_stage3,
    group_sharded_storage,
)
from paddle.distributed.sharding import group_sharded

from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    expect_in_source(group_sharded, "paddle.device.get_all_custom_device_type()")
    group_sharded.paddle = Overlay(paddle, device=Overlay(paddle.device, get_all_custom_device_type=lambda: ["cpu"]))
    pretend_gpu(group_sharded_optimizer_stage2)
    pretend_gpu(group_sharded_stage3)
    keep_storage_in_place()


def pretend_gpu(stage: Any) -> None:
    expect_in_source(stage, "core.is_compiled_with_cuda()", "paddle.get_device()")
    stage.core = Overlay(core, is_compiled_with_cuda=lambda: True)
    stage.paddle = Overlay(paddle, get_device=lambda: "cpu:0")
    # A GPU's alignment, so that the slices have the same padding.
    stage.alignment["cpu"] = stage.alignment["gpu"]


def keep_storage_in_place() -> None:
    """Paddle builds a flat buffer of parameters on the host, and then moves it to the device."""
    expect_in_source(group_sharded_storage, "cvt_to_device(")
    group_sharded_storage.cvt_to_device = paddle.Tensor.cuda = _stay
    paddle.Tensor.cpu = _copy


def _stay(tensor: Any, *_: Any, **__: Any) -> Any:
    return tensor


def _copy(tensor: Any) -> Any:
    """A move to the host gives a new tensor, and Paddle goes on to free the old one."""
    copy = tensor.detach().clone()
    copy.stop_gradient = tensor.stop_gradient
    return copy
