"""Buffered send and receive, through the rendezvous store.

Gloo's send waits for its receiver, while NCCL's is queued. Rings and longer pipelines rely on the queue.
"""

import base64
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle.base import core
from paddle.distributed import collective
from paddle.distributed.fleet.meta_parallel.pp_utils import p2p_communication

from accuracy.workloads.patching import expect_in_source

# How many messages each sender has addressed to each receiver in each group. Both of them count.
_messages: Counter[str] = Counter()


def install() -> None:
    expect_in_source(p2p_communication, "send_on_calc_stream(", "recv_on_calc_stream(")
    gloo = core.ProcessGroupGloo
    gloo.send = gloo.send_on_calc_stream = _send
    gloo.recv = gloo.recv_on_calc_stream = _receive
    # Batching decides only when transfers start.
    gloo._start_coalescing = gloo._end_coalescing = lambda *_: None


class _Task:
    def __init__(self, finish: Callable[[], None] | None = None) -> None:
        self._finish = finish

    def wait(self) -> bool:
        if self._finish:
            self._finish()
            self._finish = None
        return True


def _send(group: Any, tensor: Any, peer: int, _sync: bool = True) -> _Task:
    message = base64.b64encode(tensor.numpy().tobytes()).decode()
    core.create_or_get_global_tcp_store().set(_next_key(group, group.rank(), peer), message)
    return _Task()


def _receive(group: Any, tensor: Any, peer: int, sync: bool = True) -> _Task:
    """An asynchronous receive fills its tensor only when it is waited for, so a missing wait shows."""
    key = _next_key(group, peer, group.rank())

    def fill() -> None:
        message = base64.b64decode(core.create_or_get_global_tcp_store().get(key))
        values = np.frombuffer(message, tensor.numpy().dtype).reshape(tensor.shape)
        tensor.get_tensor().set(values, paddle.CPUPlace())

    task = _Task(fill)
    if sync:
        task.wait()
    return task


def _next_key(process_group: Any, sender: int, receiver: int) -> str:
    groups = collective._get_group_map_by_name().values()
    group = next(group for group in groups if group.process_group is process_group)
    channel = f"mail/{group.name}/{group.ranks[sender]}/{group.ranks[receiver]}"
    _messages[channel] += 1
    return f"{channel}/{_messages[channel]}"
