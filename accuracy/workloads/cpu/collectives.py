"""The collectives that gloo's process group lacks, made of those that it has."""

import inspect
from typing import Any

import paddle
from paddle.base import core
from paddle.distributed.communication.stream import reduce_scatter
from paddle.distributed.fleet.layers.mpu import mp_ops
from paddle.distributed.fleet.meta_parallel.pp_utils import p2p_communication

from accuracy.workloads.patching import expect_in_source


def install() -> None:
    expect_in_source(mp_ops, "all_reduce_on_calc_stream(")
    expect_in_source(inspect.getmodule(reduce_scatter), "reduce_scatter_tensor_on_calc_stream(")
    expect_in_source(p2p_communication, "send_on_calc_stream(", "recv_on_calc_stream(")
    gloo = core.ProcessGroupGloo
    # On a CPU, "on the calculation stream" only means that the call returns when it is done.
    gloo.all_reduce_on_calc_stream = lambda group, tensor, op=core.ReduceOp.SUM: _done(
        group.all_reduce(tensor, op, True)
    )
    gloo.send_on_calc_stream = lambda group, tensor, peer: _done(group.send(tensor, peer, True))
    gloo.recv_on_calc_stream = lambda group, tensor, peer: _done(group.recv(tensor, peer, True))
    gloo.all_gather_into_tensor_on_calc_stream = lambda group, whole, part: _done(group.all_gather(part, whole))
    gloo.reduce_scatter_tensor = gloo.reduce_scatter_tensor_on_calc_stream = _reduce_scatter
    # The pipeline asks for this rank's device number, which only a GPU or XPU build sets.
    paddle.distributed.ParallelEnv._device_id = 0


def _done(task: Any) -> Any:
    task.wait()
    return task


def _reduce_scatter(group: Any, result: Any, tensor: Any, op: Any = core.ReduceOp.SUM, _sync: bool = True) -> Any:
    with paddle.no_grad():
        total = tensor.clone()
        task = _done(group.all_reduce(total, op, True))
        paddle.assign(paddle.split(total, group.size())[group.rank()].reshape(result.shape), result)
    return task
