"""The GPT with Virtual Head Attention, in plain Paddle.

VHA, from PaddleFleet, projects a few narrow queries and widens them with one small matrix P for each key/value group
(premix). After grouped-query attention the heads exchange a low-rank correction, `y = (I + V U^T) o` (postmix). P
starts semi-orthogonal, U small and V at zero. The recipe has no weight decay, which would move them by itself.
This was not compared with a running PaddleFleet, which needs a GPU.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.errors import require
from accuracy.workloads.models.gpt import GPT
from accuracy.workloads.weights import Array, Shapes, Weights, generator_for, norm

PREMIX, READ, WRITE = MIXING_WEIGHTS = ("vha_premix_weight", "vha_postmix_U", "vha_postmix_V")


class VHA(GPT):
    def check(self) -> None:
        super().check()
        heads = self.flags.shape.num_attention_heads
        require(not self.flags.mode.use_recompute, "--model_type vha runs without recompute")
        require(
            heads % 4 == 0 and self.flags.shape.hidden_size // heads % 2 == 0,
            "--model_type vha needs a multiple of 4 heads, each of even width",
        )

    def build(self, **settings: Any) -> Any:
        model = super().build(**settings)
        heads = self.flags.shape.num_attention_heads
        for layer in model.gpt.decoder.layers:
            layer.self_attn = VirtualHeadAttention(self.flags.shape.hidden_size, heads, key_value_heads=heads // 4)
        return model

    def seeded_weights(self, shapes: Shapes) -> Weights:
        """The postmix starts as the identity: it reads with half the usual deviation, and writes nothing."""
        weights = dict(super().seeded_weights(shapes))
        for name, shape in shapes.items():
            if name.endswith(PREMIX):
                random = generator_for(name, self.flags.recipe.seed)
                random.random_sample(shape)  # The recorded truth has the numbers that follow the ordinary draw.
                weights[name] = _semi_orthogonal(random, shape)
            elif name.endswith(READ):
                weights[name] = weights[name] / 2
            elif name.endswith(WRITE):
                weights[name] = np.zeros(shape, np.float32)
        return weights

    def columns(self, parameters: Mapping[str, Any]) -> dict[str, float]:
        gradients = [parameters[name].grad for name in parameters if name.endswith(MIXING_WEIGHTS)]
        return {"vha_grad_norm": norm(gradient.numpy() for gradient in gradients if gradient is not None)}

    def final_facts(self, before: Weights, after: Weights) -> dict[str, object]:
        """For each kind of mixing weight, the largest change in the layer where it changed least."""
        facts: dict[str, object] = {}
        for kind in MIXING_WEIGHTS:
            changes = [np.abs(after[name] - before[name]).max() for name in before if name.endswith(kind)]
            facts[f"{kind}_moved"] = f"{np.min(changes):.3e}"
        return facts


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


def _semi_orthogonal(random: np.random.RandomState, shape: tuple[int, ...]) -> Array:
    """For each group, r rows of a d x d reflection, scaled to keep the queries' size. QR would differ by CPU."""
    groups, rank, width = shape
    axis = random.randint(1, 100, (groups, width, 1)) * random.choice([-1, 1], (groups, width, 1))
    reflection = np.eye(width) - 2 * axis * axis.transpose(0, 2, 1) / (axis * axis).sum(axis=1, keepdims=True)
    return np.asarray(reflection[:, :rank] * math.sqrt(width / rank), np.float32)
