"""One block of flash attention, forward and backward, from plain operators. The ring around it is PaddleNLP's.

Tensors come as [rows, positions, heads, width], and keys and values may have fewer heads than queries.
As in the real kernel, the sums are in float32, and the results have the type of the queries.
"""

import sys
from types import ModuleType
from typing import Any

import paddle
from paddlenlp.transformers import ring_flash_attention as ring

from accuracy.workloads.cpu import mailbox
from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    expect_in_source(ring, "_C_ops.flash_attn(", "from paddlenlp_ops import flash_attn_bwd", "device.synchronize()")
    ring._C_ops = Overlay(ring._C_ops, flash_attn=attend)
    if paddle.get_device() == "cpu":
        ring.paddle = Overlay(paddle, device=Overlay(paddle.device, synchronize=mailbox.synchronize))
    install_backward()


def install_backward() -> None:
    operators = sys.modules["paddlenlp_ops"] = ModuleType("paddlenlp_ops")
    vars(operators)["flash_attn_bwd"] = attend_backward


@paddle.amp.auto_cast(enable=False)  # type: ignore[untyped-decorator]
def attend(query: Any, key: Any, value: Any, _seed: Any, _mask: None, _dropout: float, causal: bool, *_: Any) -> Any:
    """Return the output, and the logarithm of each softmax's denominator, by which the ring joins its blocks."""
    heads, dtype = query.shape[2], query.dtype
    query, key, value = (_heads_first(tensor, heads) for tensor in (query, key, value))
    scores = _scores(query, key, causal)
    output = paddle.matmul(paddle.nn.functional.softmax(scores), value)
    return _positions_first(output, heads).astype(dtype), None, paddle.logsumexp(scores, -1), None


@paddle.amp.auto_cast(enable=False)  # type: ignore[untyped-decorator]
def attend_backward(
    query: Any,
    key: Any,
    value: Any,
    output: Any,
    log_denominator: Any,
    _seed: Any,
    _mask: None,
    upstream: Any,
    _dropout: float,
    causal: bool,
) -> list[Any]:
    """Return this block's part of the three gradients. The output and the denominator are those of all blocks."""
    heads, key_heads, dtype = query.shape[2], key.shape[2], query.dtype
    query, key, value, output, upstream = (_heads_first(part, heads) for part in (query, key, value, output, upstream))
    weights = paddle.exp(_scores(query, key, causal) - log_denominator[..., : query.shape[2], None])
    by_weights = paddle.matmul(upstream, value, transpose_y=True)
    by_scores = weights * (by_weights - (upstream * output).sum(-1, keepdim=True)) * query.shape[-1] ** -0.5
    return [
        _positions_first(paddle.matmul(by_scores, key), heads).astype(dtype),
        _positions_first(paddle.matmul(by_scores, query, transpose_x=True), key_heads).astype(dtype),
        _positions_first(paddle.matmul(weights, upstream, transpose_x=True), key_heads).astype(dtype),
    ]


def _scores(query: Any, key: Any, causal: bool) -> Any:
    scores = paddle.matmul(query, key, transpose_y=True) * query.shape[-1] ** -0.5
    return scores + paddle.triu(paddle.full(scores.shape[-2:], -1e30), 1) if causal else scores


def _heads_first(tensor: Any, heads: int) -> Any:
    """Repeat each head of a key or value for the queries that share it."""
    return tensor.astype("float32").transpose([0, 2, 1, 3]).repeat_interleave(heads // tensor.shape[2], 1)


def _positions_first(tensor: Any, heads: int) -> Any:
    """Add up the gradients of a repeated head."""
    rows, _, positions, width = tensor.shape
    return tensor.reshape([rows, heads, -1, positions, width]).sum(2).transpose([0, 2, 1, 3]).contiguous()
