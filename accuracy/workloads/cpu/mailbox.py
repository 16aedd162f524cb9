"""Buffered send and receive, over a socket from each rank to each peer.

Gloo's send waits for its receiver, while NCCL's is queued. Rings and longer pipelines rely on the queue.
"""

import os
import socket
import socketserver
import threading
from collections import Counter
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np
import paddle
from paddle.base import core
from paddle.distributed import collective
from paddle.distributed.fleet.meta_parallel.pp_utils import p2p_communication

from accuracy.workloads.patching import expect_in_source

# How many messages each sender has addressed to each receiver in each group. Both of them count.
_counts: Counter[str] = Counter()
# A slot for each message, made by the message or by its receive, whichever comes first.
_slots: dict[str, SimpleQueue[bytes]] = {}
_unfinished: list["_Task"] = []


def install() -> None:
    expect_in_source(p2p_communication, "send_on_calc_stream(", "recv_on_calc_stream(")
    host = os.environ["PADDLE_CURRENT_ENDPOINT"].rpartition(":")[0]
    server = socketserver.ThreadingTCPServer((host, 0), _Reader)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"{host}:{server.server_address[1]}"
    core.create_or_get_global_tcp_store().set(f"mailbox/{paddle.distributed.get_rank()}", address)

    gloo = core.ProcessGroupGloo
    gloo.send = gloo.send_on_calc_stream = _send
    gloo.recv = gloo.recv_on_calc_stream = _receive
    gloo.send_partial_on_calc_stream = _send_part
    gloo.recv_partial_on_calc_stream = _receive_part
    gloo.all_gather_partial = gloo.all_gather_partial_on_calc_stream = _gather_parts
    # Batching decides only when transfers start.
    gloo._start_coalescing = gloo._end_coalescing = lambda *_: None


def synchronize() -> None:
    """Finish every receive, as waiting for a GPU does."""
    for task in list(_unfinished):
        task.wait()


class _Reader(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        """A message is a line with its name and size, and then its bytes."""
        while header := self.rfile.readline():
            name, size = header.decode().split()
            _slots.setdefault(name, SimpleQueue()).put(self.rfile.read(int(size)))


class _Task:
    def __init__(self, finish: Callable[[], None] | None = None) -> None:
        self._finish = finish
        if finish:
            _unfinished.append(self)

    def wait(self) -> bool:
        if self._finish:
            self._finish()
            self._finish = None
            _unfinished.remove(self)
        return True


def _send(process_group: Any, tensor: Any, peer: int, _sync: bool = True) -> _Task:
    group, message = _group_of(process_group), tensor.numpy().tobytes()
    header = f"{_next_name(group, group.rank, peer)} {len(message)}\n"
    _connection(group.ranks[peer]).sendall(header.encode() + message)
    return _Task()


def _receive(process_group: Any, tensor: Any, peer: int, sync: bool = True) -> _Task:
    """An asynchronous receive fills its tensor only when it is waited for, so a missing wait shows."""
    group = _group_of(process_group)
    name = _next_name(group, peer, group.rank)

    def fill() -> None:
        message = _slots.setdefault(name, SimpleQueue()).get()
        del _slots[name]
        values = np.frombuffer(message, tensor.numpy().dtype).reshape(tensor.shape)
        tensor.get_tensor().set(values, paddle.CPUPlace())

    task = _Task(fill)
    if sync:
        task.wait()
    return task


def _send_part(process_group: Any, tensor: Any, peer: int, parts: int, index: int) -> _Task:
    """Tensor-parallel ranks hold the same activations, so each sends only its part of them to the next stage."""
    return _send(process_group, paddle.to_tensor(tensor.numpy().reshape(parts, -1)[index]), peer)


def _receive_part(process_group: Any, tensor: Any, peer: int, parts: int, index: int) -> _Task:
    values = np.zeros_like(tensor.numpy()).reshape(parts, -1)
    part = paddle.to_tensor(values[index])
    task = _receive(process_group, part, peer)
    values[index] = part.numpy()
    tensor.get_tensor().set(values.reshape(tensor.shape), paddle.CPUPlace())
    return task


def _gather_parts(process_group: Any, result: Any, tensor: Any, parts: int, index: int) -> Any:
    everyones = paddle.empty(tensor.shape, tensor.dtype)
    task = process_group.all_gather(paddle.to_tensor(tensor.numpy().reshape(parts, -1)[index]), everyones)
    task.wait()
    result.get_tensor().set(everyones.numpy().reshape(result.shape), paddle.CPUPlace())
    return task


@cache
def _connection(global_rank: int) -> socket.socket:
    host, _, port = core.create_or_get_global_tcp_store().get(f"mailbox/{global_rank}").decode().rpartition(":")
    connection = socket.create_connection((host, int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _group_of(process_group: Any) -> Any:
    groups = collective._get_group_map_by_name().values()
    return next(group for group in groups if group.process_group is process_group)


def _next_name(group: Any, sender: int, receiver: int) -> str:
    channel = f"{group.name}/{sender}/{receiver}"
    _counts[channel] += 1
    return f"{channel}/{_counts[channel]}"
