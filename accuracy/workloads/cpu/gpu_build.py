"""Let a GPU build of Paddle train on CPU as the CPU build does.

Paddle and PaddleNLP choose fused kernels, NCCL and pinned memory by how Paddle was built, not by the device in use.
"""

import os

from paddle.base import core, framework

from accuracy.workloads.patching import expect_in_source


def install_if_on_cpu() -> None:
    """The scripts choose gloo for a run on CPU. This must come before the workload's imports, some of which ask."""
    if os.environ.get("PADDLE_DISTRI_BACKEND") == "gloo" and core.is_compiled_with_cuda():
        install()


def install() -> None:
    expect_in_source(framework.is_compiled_with_cuda, "core.is_compiled_with_cuda()")
    core.is_compiled_with_cuda = lambda: False
