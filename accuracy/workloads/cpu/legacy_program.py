"""Gloo rings for fleet's static meta-optimizers, and their GPU-only operators in CPU form."""

from typing import Any

from paddle.distributed.fleet.meta_optimizers.common import CollectiveHelper

from accuracy.workloads.cpu.static_groups import make_ring
from accuracy.workloads.patching import expect_in_source

# A CPU has no streams to wait for.
STREAM_OPERATORS = ("c_sync_calc_stream", "c_sync_comm_stream", "c_wait_comm", "c_wait_compute")
# Where a ring has the number of a dygraph group, the executor looks for that group's accelerator.
RING_OFFSET = 100


def install() -> None:
    expect_in_source(CollectiveHelper._init_communicator, "current_endpoint,", "endpoints,", "ring_id,")
    CollectiveHelper._init_communicator = _init_communicator


def adapt(program: Any) -> None:
    """Call this once the backward pass is built: `c_identity` is a copy only in the forward pass."""
    block = program.global_block()
    for index, op in reversed(list(enumerate(block.ops))):
        if op.type in STREAM_OPERATORS:
            block._remove_op(index, sync=False)
        elif op.type == "c_identity":
            copy = {"inputs": {"X": op.input("X")}, "outputs": {"Out": op.output("Out")}}
            role = {"op_role": op.attr("op_role")}
            block._remove_op(index, sync=False)
            block._insert_op_without_sync(index, type="assign", attrs=role, **copy)
        elif op.has_attr("ring_id") and op.attr("ring_id") >= 0:
            op._set_attr("ring_id", op.attr("ring_id") + RING_OFFSET)
    block._sync_with_cpp()


def _init_communicator(
    _helper: Any,
    _program: Any,
    current_endpoint: str,
    endpoints: list[str],
    rank: int,
    ring_id: int,
    *_: Any,
    **__: Any,
) -> None:
    if current_endpoint:
        make_ring(ring_id + RING_OFFSET, rank, len(endpoints))
