"""Gloo communicators for the static auto-parallel engine, which creates only GPU and XPU ones."""

from typing import Any

import paddle
from paddle.base import core
from paddle.distributed.auto_parallel.static import engine, process_group

from accuracy.workloads.patching import expect_in_source

WORLD_RING = 0
_made = {WORLD_RING}


def install() -> None:
    expect_in_source(process_group, "def instantiate(self)", "self._is_instantiate", "def local_rank(")
    expect_in_source(engine, "process_group.instantiate()")
    process_group.ProcessGroup.instantiate = _instantiate
    # The legacy operator insists on an NCCL context.
    paddle._legacy_C_ops.barrier = lambda *_: paddle.distributed.barrier()


def make_ring(ring: int, rank: int, size: int) -> None:
    """Making a ring twice hangs, and `init_parallel_env` has made the world's."""
    if ring not in _made:
        _made.add(ring)
        core.CommContextManager.create_gloo_comm_context(core.create_or_get_global_tcp_store(), str(ring), rank, size)


def _instantiate(group: Any) -> None:
    rank = paddle.distributed.get_rank()
    if group.nranks > 1 and rank in group.ranks:
        make_ring(group.id, group.local_rank(rank), group.nranks)
    group._is_instantiate = True
