"""Let PaddleNLP's GPT switch between its dropout generators on a CPU, as it does on every other device."""

import paddle
from paddlenlp.transformers.gpt import modeling

from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    expect_in_source(modeling.seed_guard_context, "paddle.core.CPUPlace")
    # No place is an instance of an empty tuple of classes.
    modeling.paddle = Overlay(paddle, core=Overlay(paddle.core, CPUPlace=()))
