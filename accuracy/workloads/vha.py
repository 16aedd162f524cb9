"""Virtual Head Attention, in plain Paddle. docs/runs.md gives the maths."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.weights import Weights

MIXING_WEIGHTS = ("vha_premix_weight", "vha_postmix_U", "vha_postmix_V")


class VirtualHeadAttention(paddle.nn.Layer):  # type: ignore[misc]
    """Takes the place of `MultiHeadAttention` in a PaddleNLP decoder layer."""

    def __init__(self, hidden_size: int, heads: int, key_value_heads: int) -> None:
        super().__init__()
        self.heads, self.groups, self.head_size = heads, key_value_heads, hidden_size // heads
        self.query_rank = self.head_size // 2
        self.q_proj = paddle.nn.Linear(hidden_size, heads // self.groups * self.query_rank, bias_attr=False)
        self.k_proj = paddle.nn.Linear(hidden_size, self.groups * self.head_size, bias_attr=False)
        self.v_proj = paddle.nn.Linear(hidden_size, self.groups * self.head_size, bias_attr=False)
        self.out_proj = paddle.nn.Linear(hidden_size, hidden_size, bias_attr=False)
        self.vha_premix_weight = self.create_parameter([self.groups, self.query_rank, self.head_size])
        self.vha_postmix_U = self.create_parameter([heads, heads // 4])
        self.vha_postmix_V = self.create_parameter([heads, heads // 4])

    def forward(self, hidden: Any, _key: None, _value: None, mask: Any, *_cache_options: Any) -> Any:
        rows, length, _ = hidden.shape
        narrow = self.q_proj(hidden).reshape([rows, length, -1, self.query_rank])
        keys = self.k_proj(hidden).reshape([rows, length, self.groups, self.head_size])
        values = self.v_proj(hidden).reshape([rows, length, self.groups, self.head_size])

        # Premix: each group k widens the same narrow queries g. As a broadcast matmul it has no backward.
        queries = paddle.einsum("btgr,krd->btkgd", narrow, self.vha_premix_weight)
        scores = paddle.einsum("btkgd,bskd->bkgts", queries, keys) * self.head_size**-0.5
        attention = paddle.nn.functional.softmax(scores + mask.astype(scores.dtype).unsqueeze(1))
        heads = paddle.einsum("bkgts,bskd->btkgd", attention, values).reshape([rows, length, self.heads, -1])

        # Postmix: U reads from the heads, and V writes back to them.
        channels = paddle.einsum("bthd,hc->btcd", heads, self.vha_postmix_U)
        mixed = heads + paddle.einsum("btcd,hc->bthd", channels, self.vha_postmix_V)
        return self.out_proj(mixed.reshape([rows, length, -1]))


def movements(before: Weights, after: Weights) -> Iterator[tuple[str, str]]:
    """For each kind of mixing weight, the largest change in the layer where it changed least."""
    for kind in MIXING_WEIGHTS:
        if changes := [np.abs(after[name] - before[name]).max() for name in before if name.endswith(kind)]:
            yield f"{kind}_moved", f"{np.min(changes):.3e}"
