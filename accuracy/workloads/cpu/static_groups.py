"""Gloo communicators for the static auto-parallel engine, which creates only GPU and XPU ones."""

from typing import Any

import paddle
from paddle.base import core
from paddle.distributed.auto_parallel.static.process_group import ProcessGroup, get_world_process_group

WORLD_RING = 0


def install() -> None:
    if not hasattr(get_world_process_group(), "_is_instantiate"):
        raise RuntimeError(
            f"Paddle {paddle.__version__} sets up static process groups in a way that this CPU "
            f"stand-in does not recognise; adapt {__name__} to it"
        )
    ProcessGroup.instantiate = _instantiate
    # The legacy operator insists on an NCCL context.
    paddle._legacy_C_ops.barrier = lambda *_: paddle.distributed.barrier()


def _instantiate(group: Any) -> None:
    rank = paddle.distributed.get_rank()
    # `init_parallel_env` made the world's ring, and making it twice hangs.
    if not group._is_instantiate and group.id != WORLD_RING and group.nranks > 1 and rank in group.ranks:
        core.CommContextManager.create_gloo_comm_context(
            core.create_or_get_global_tcp_store(), str(group.id), group.local_rank(rank), group.nranks
        )
    group._is_instantiate = True
