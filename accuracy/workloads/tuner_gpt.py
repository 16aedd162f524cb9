"""A GPT in the form that Paddle's rule-based tuner recognises, with PaddleNLP's parameter names.

The tuner's patterns want each embedding fed straight by a data variable, and it has no cost for
`tril_triu`, so it cannot plan PaddleNLP's own model. This one is only planned, never trained.
"""

from typing import Any

import paddle
from paddle import nn

from accuracy.workloads.flags import Shape


def build_layers(shape: Shape) -> Any:
    width = shape.hidden_size
    blocks = [
        _group(
            self_attn=_group(**{f"{name}_proj": nn.Linear(width, width) for name in ("q", "k", "v", "out")}),
            linear1=nn.Linear(width, shape.intermediate_size),
            linear2=nn.Linear(shape.intermediate_size, width),
            norm1=nn.LayerNorm(width),
            norm2=nn.LayerNorm(width),
        )
        for _ in range(shape.num_hidden_layers)
    ]
    embeddings = _group(
        word_embeddings=nn.Embedding(shape.vocab_size, width),
        position_embeddings=nn.Embedding(shape.max_position_embeddings, width),
    )
    return _group(embeddings=embeddings, decoder=_group(layers=nn.LayerList(blocks), norm=nn.LayerNorm(width)))


def logits(model: Any, shape: Shape, inputs: Any, positions: Any, mask: Any) -> Any:
    hidden = model.embeddings.word_embeddings(inputs) + model.embeddings.position_embeddings(positions)
    for block in model.decoder.layers:
        hidden = hidden + _attention(block.self_attn, shape, block.norm1(hidden), mask)
        hidden = hidden + block.linear2(nn.functional.gelu(block.linear1(block.norm2(hidden)), approximate=True))
    return paddle.matmul(model.decoder.norm(hidden), model.embeddings.word_embeddings.weight, transpose_y=True)


def _attention(layer: Any, shape: Shape, hidden: Any, mask: Any) -> Any:
    heads, head_size = shape.num_attention_heads, shape.hidden_size // shape.num_attention_heads
    queries, keys, values = (
        paddle.transpose(paddle.reshape(project(hidden), [0, 0, heads, head_size]), [0, 2, 1, 3])
        for project in (layer.q_proj, layer.k_proj, layer.v_proj)
    )
    scores = paddle.scale(paddle.matmul(queries, keys, transpose_y=True), head_size**-0.5)
    mixed = paddle.matmul(nn.functional.softmax(scores + mask), values)
    return layer.out_proj(paddle.reshape(paddle.transpose(mixed, [0, 2, 1, 3]), [0, 0, shape.hidden_size]))


def _group(**children: Any) -> Any:
    layer = nn.Layer()
    for name, child in children.items():
        layer.add_sublayer(name, child)
    return layer
