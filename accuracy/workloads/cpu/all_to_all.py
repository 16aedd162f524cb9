"""All-to-all for gloo's process group: every rank gathers everything, and keeps what was meant for it."""

import inspect
from collections.abc import Sequence
from typing import Any

import paddle
from paddle.base import core
from paddle.distributed.communication.stream import alltoall

from accuracy.workloads.patching import expect_in_source


def install() -> None:
    expect_in_source(inspect.getmodule(alltoall), "all_to_all_on_calc_stream(", "all_to_all_single_on_calc_stream(")
    gloo = core.ProcessGroupGloo
    gloo.all_to_all = gloo.all_to_all_on_calc_stream = _exchange_lists
    gloo.all_to_all_single = gloo.all_to_all_single_on_calc_stream = _exchange_slices


def _exchange_lists(group: Any, results: Sequence[Any], tensors: Sequence[Any], _sync: bool = True) -> Any:
    with paddle.no_grad():
        received = paddle.empty([len(tensors), *tensors[0].shape], tensors[0].dtype)
        task = _exchange_slices(group, received, paddle.stack(tensors), [], [])
        for piece, result in zip(paddle.unstack(received), results, strict=True):
            paddle.assign(piece.clone(), result)
    return task


def _exchange_slices(
    group: Any, result: Any, tensor: Any, result_sizes: Sequence[int], sizes: Sequence[int], _sync: bool = True
) -> Any:
    """Slice i of the first axis goes to rank i."""
    if result_sizes or sizes:
        raise NotImplementedError("on a CPU, all-to-all exchanges equal slices only")
    ranks = group.size()
    with paddle.no_grad():
        everything = paddle.empty([ranks * tensor.shape[0], *tensor.shape[1:]], tensor.dtype)
        task = group.all_gather_into_tensor(everything, tensor.contiguous(), True)
        task.wait()
        by_sender_and_receiver = everything.reshape([ranks, ranks, -1])
        paddle.assign(by_sender_and_receiver[:, group.rank()].reshape(result.shape).clone(), result)
    return task
