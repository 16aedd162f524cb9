"""A rendezvous store for each gloo subgroup.

Gloo groups publish their addresses under the same keys, so with one store they overwrite each other. Even a
single further group, such as the one that `to_static` makes unasked, can then hang on a busy machine: a rank
reads its peer's old address before the peer has replaced it.
"""

import os
import socket
from typing import Any

from paddle.base import core
from paddle.distributed import collective

from accuracy.workloads import shortcuts
from accuracy.workloads.patching import expect_in_source

_stores: list[Any] = []  # A store closes when nothing refers to it.


def install() -> None:
    stock = collective._new_process_group_impl
    expect_in_source(stock, "backend,\n    store,\n    rank,\n    world_size,\n    group_name,")

    def with_own_store(backend: str, store: Any, rank: int, size: int, name: str, *args: Any, **kwargs: Any) -> Any:
        _stores.append(_serve(store, name) if rank == 0 else _connect(store, name))
        shortcuts.send_without_delay()
        return stock(backend, _stores[-1], rank, size, name, *args, **kwargs)

    collective._new_process_group_impl = with_own_store


def _serve(world_store: Any, name: str) -> Any:
    host = os.environ["PADDLE_CURRENT_ENDPOINT"].rpartition(":")[0]
    with socket.socket() as probe:
        probe.bind((host, 0))
        port = probe.getsockname()[1]
    # With a world size of 0, the store does not wait for the others, who cannot come before the port is published.
    store = core.TCPStore(host, port, True, 0)
    world_store.set(f"store/{name}", f"{host}:{port}")
    return store


def _connect(world_store: Any, name: str) -> Any:
    host, _, port = world_store.get(f"store/{name}").decode().rpartition(":")
    return core.TCPStore(host, int(port), False, 0)
