"""Let `recompute_hybrid` take the CPU for its accelerator. Moves between the two become no-ops."""

import importlib
from typing import Any

import paddle

from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    # A function of that name hides the module.
    module: Any = importlib.import_module("paddle.distributed.fleet.recompute.recompute_hybrid")
    expect_in_source(module, "'gpu:' in paddle.get_device()", ".cuda(")
    module.paddle = Overlay(paddle, get_device=lambda: "gpu:0")
    paddle.Tensor.cuda = lambda tensor, *_: tensor
