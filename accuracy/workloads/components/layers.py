"""Options of Llama's and LoRA's layers against their formulas, and how heads and layers are dealt out to ranks."""

import math
from typing import Any

import numpy as np
import paddle
from paddle.distributed.fleet.meta_parallel.parallel_layers.pp_layers import SegmentLayers
from paddlenlp.peft.lora.lora_layers import LoRALinear
from paddlenlp.transformers.llama import modeling as llama

RANK, ALPHA = 3, 2


def facts() -> dict[str, object]:
    errors = {
        "alibi": _alibi_error(),
        "dynamic_rope": _dynamic_rope_error(),
        "lora": _lora_error(ALPHA / RANK),
        "lora_rank_stabilized": _lora_error(ALPHA / math.sqrt(RANK), rslora=True),
        "lora_mixer": _lora_error(ALPHA / RANK, lora_use_mixer=True),
    }
    return {
        **{f"{name}_error": f"{error:.3e}" for name, error in errors.items()},
        "layout.six_kv_heads_on_two_ranks": llama.assign_kv_heads(6, 2),
        "layout.three_kv_heads_on_six_ranks": llama.assign_kv_heads(3, 6),
        "layout.eleven_layers_on_four_stages": SegmentLayers([None] * 11, 4).do_segment(),
    }


def _alibi_error() -> float:
    """Six heads take the slopes of four, and then every other slope of eight."""
    slopes = 2.0 ** -np.array([2, 4, 6, 8, 1, 3])
    biases = llama.build_alibi_tensor(paddle.ones([2, 5], "bool"), 6, paddle.float32)
    return _difference(biases, slopes[:, None, None] * np.arange(5))


def _dynamic_rope_error() -> float:
    """Past the length that it was made for, the base grows with the sequence."""
    width, made_for, length, base, factor = 8, 4, 6, 100, 3
    rope = llama.LlamaDynamicNTKScalingRotaryEmbedding(width, made_for, base, factor)
    cos, sin = rope(paddle.zeros([1]), length)
    grown = base * (factor * length / made_for - (factor - 1)) ** (width / (width - 2))
    angles = np.tile(np.outer(np.arange(length), grown ** (-np.arange(0, width, 2) / width)), 2)
    return _difference(paddle.stack([cos, sin]).squeeze(), np.stack([np.cos(angles), np.sin(angles)]))


def _lora_error(scale: float, **options: bool) -> float:
    """The output must be the same with the adapter apart, merged into the weight, and taken out again."""
    random = np.random.RandomState(0)
    layer = LoRALinear(5, 4, RANK, ALPHA, **options)
    values = {name: random.uniform(-0.5, 0.5, held.shape) for name, held in layer.named_parameters()}
    for name, held in layer.named_parameters():
        held.set_value(values[name].astype(np.float32))
    inputs = random.uniform(-1, 1, (2, 5))
    adapter = values["lora_A"] @ values.get("lora_AB", np.eye(RANK)) @ values["lora_B"]

    fed = paddle.to_tensor(inputs, "float32")
    outputs = [layer(fed)]
    for change in layer.merge, layer.unmerge:
        change()
        outputs.append(layer(fed))
    return _difference(paddle.stack(outputs), inputs @ (values["weight"] + scale * adapter) + values["bias"])


def _difference(tensor: Any, expected: Any) -> float:
    return float(np.abs(tensor.numpy() - expected).max())
