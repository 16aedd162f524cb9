"""Let the DualPipeV schedule run with no CUDA streams. It needs the mailbox too."""

from types import SimpleNamespace

import paddle
from paddle.base import core
from paddle.distributed.fleet.meta_parallel import dualpipev

from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    expect_in_source(dualpipev, "deep_ep.get_event_from_custom_stream(", "paddle.device.current_stream()")
    no_stream = SimpleNamespace(stream_base=None)
    dualpipev.deep_ep = SimpleNamespace(get_event_from_custom_stream=lambda _stream: None)
    dualpipev.paddle = Overlay(paddle, device=Overlay(paddle.device, current_stream=lambda: no_stream))
    core.ProcessGroupGloo.get_stream = lambda _group, _place: None
