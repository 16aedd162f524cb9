"""The operators of fleet's tensor parallel that have no CPU kernel, and its broadcast of a model's inputs."""

from typing import Any

import paddle
from paddle.distributed.fleet.layers.mpu import mp_ops
from paddle.distributed.fleet.utils import hybrid_parallel_util

from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    expect_in_source(mp_ops, "_C_ops.c_identity(tensor,", "_C_ops.c_concat(tensor, rank, nranks, ring_id,")
    expect_in_source(mp_ops, "_C_ops.c_softmax_with_cross_entropy(", "_C_ops.c_split(tensor, rank, nranks,")
    mp_ops._C_ops = Overlay(
        mp_ops._C_ops,
        # Only the forward copy. Paddle's own Python adds the all-reduce of the gradient.
        c_identity=lambda tensor, *_: tensor.clone(),
        c_concat=lambda tensor, _rank, _size, ring, *_: _Concat.apply(tensor, paddle.distributed.get_group(ring)),
        c_split=lambda tensor, rank, size, *_: tensor.split(size, axis=-1)[rank].contiguous(),
        c_softmax_with_cross_entropy=_split_cross_entropy,
    )
    paddle._legacy_C_ops.c_identity = lambda tensor, *_: tensor.clone()
    # The broadcast first moves each input to the accelerator, and takes the CPU for one of another maker.
    expect_in_source(hybrid_parallel_util, "paddle.device.get_all_custom_device_type()", "paddle.CustomPlace(")
    hybrid_parallel_util.paddle = Overlay(
        paddle,
        get_device=lambda: "cpu:0",
        device=Overlay(paddle.device, get_all_custom_device_type=lambda: ["cpu"]),
        CustomPlace=lambda *_: paddle.CPUPlace(),
    )


def _split_cross_entropy(logits: Any, labels: Any, ignore_index: int, ring: int, rank: int, size: int) -> Any:
    """Gather the logits and take the plain loss. The kernel finds its labels by `rank`, so that must be right too."""
    group = paddle.distributed.get_group(ring)
    if (rank, size) != (group.rank, group.nranks):
        raise ValueError(f"rank {group.rank} of {group.nranks} takes the split loss as rank {rank} of {size}")
    whole = _Concat.apply(logits, group)
    return None, paddle.nn.functional.cross_entropy(whole, labels, ignore_index=ignore_index, reduction="none")


class _Concat(paddle.autograd.PyLayer):  # type: ignore[misc]
    """Join the ranks' tensors along the last axis. Each rank's gradient is its slice."""

    @staticmethod
    def forward(context: Any, tensor: Any, group: Any) -> Any:
        context.group = group
        pieces: list[Any] = []
        paddle.distributed.all_gather(pieces, tensor.contiguous(), group=group)
        return paddle.concat(pieces, axis=-1)

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return paddle.split(gradient, context.group.nranks, axis=-1)[context.group.rank].contiguous()
