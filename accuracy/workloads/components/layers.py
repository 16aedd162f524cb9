"""Rotary embeddings, ALiBi and LoRA against their formulas, and how heads and layers are dealt out to ranks."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import paddle
from paddle.distributed.fleet.meta_parallel.parallel_layers.pp_layers import SegmentLayers
from paddlenlp.peft.lora.lora_layers import LoRAConv2D, LoRALinear
from paddlenlp.transformers.llama import modeling as llama

RANK, ALPHA = 3, 2
# Neither 16-bit type can tell all of this many positions apart.
LONG_ROW, WIDTH = 4096, 8


def _with_values(layer: Any) -> Any:
    return layer(WIDTH, LONG_ROW)(paddle.zeros([1]), LONG_ROW)


def _chatglm_tables(layer: Any) -> Any:
    """A CPU cannot run its constructor in 16 bits, so it is told of the type afterwards."""
    dtype = paddle.get_default_dtype()
    paddle.set_default_dtype("float32")
    rotary = layer(WIDTH)
    rotary.default_dtype = dtype
    return [rotary(LONG_ROW)]


# For each class in a family's `modeling`: how to get its tables for a long row.
ROTARY: dict[str, Callable[[Any], Any]] = {
    "llama.LlamaRotaryEmbedding": _with_values,
    "qwen2.Qwen2RotaryEmbedding": _with_values,
    "qwen2_moe.Qwen2MoeRotaryEmbedding": _with_values,
    "mistral.MistralRotaryEmbedding": _with_values,
    "mixtral.MixtralRotaryEmbedding": _with_values,
    "gemma.GemmaRotaryEmbedding": _with_values,
    "deepseek_v2.DeepseekV2RotaryEmbedding": _with_values,
    "deepseek_v2.DeepseekV2YarnRotaryEmbedding": _with_values,
    "qwen.RotaryEmbedding": lambda layer: layer(WIDTH)(paddle.zeros([1]), LONG_ROW),
    "chatglm_v2.RotaryEmbedding": _chatglm_tables,
}


def facts() -> dict[str, object]:
    errors = {
        "alibi": _alibi_error(),
        "dynamic_rope": _dynamic_rope_error(),
        "lora": _lora_error(ALPHA / RANK),
        "lora_rank_stabilized": _lora_error(ALPHA / math.sqrt(RANK), rslora=True),
        "lora_mixer": _lora_error(ALPHA / RANK, lora_use_mixer=True),
        "lora_convolution": np.max([_lora_convolution_error(size) for size in (1, 3)]),
    }
    return {
        "rotary_tables_spoilt_by_16_bits": "+".join(name for name in ROTARY if _spoilt_by_16_bits(name)) or "none",
        **{f"{name}_error": f"{error:.3e}" for name, error in errors.items()},
        "layout.six_kv_heads_on_two_ranks": llama.assign_kv_heads(6, 2),
        "layout.three_kv_heads_on_six_ranks": llama.assign_kv_heads(3, 6),
        "layout.eleven_layers_on_four_stages": SegmentLayers([None] * 11, 4).do_segment(),
        "names_matched_wrongly": _names_matched_wrongly(),
    }


def _names_matched_wrongly() -> int:
    """A rule for splitting finds its weight by the end of the name, though that may be the end of another too."""
    rules = [f"{'layers.0.' * depth}head.weight" for depth in range(9)]
    found = llama.LlamaModel._resolve_prefix_keys(rules, [f"model.{rule}" for rule in rules])
    return sum(found.get(rule) != f"model.{rule}" for rule in rules)


def _alibi_error() -> float:
    """Six heads take the slopes of four, and then every other slope of eight."""
    slopes = 2.0 ** -np.array([2, 4, 6, 8, 1, 3])
    biases = llama.build_alibi_tensor(paddle.ones([2, 5], "bool"), 6, paddle.float32)
    return _difference(biases, slopes[:, None, None] * np.arange(5))


def _class_named(name: str) -> Any:
    package, _, layer = name.partition(".")
    return getattr(import_module(f"paddlenlp.transformers.{package}.modeling"), layer)


def _spoilt_by_16_bits(name: str) -> bool:
    """A 16-bit model may round its sines and cosines, but not the positions or angles that they come from."""
    tables = []
    for dtype in "bfloat16", "float32":
        paddle.set_default_dtype(dtype)
        tables.append(np.stack([table.astype("float32").numpy() for table in ROTARY[name](_class_named(name))]))
    return not np.abs(tables[0] - tables[1]).max() < 2**-7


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
    expected = inputs @ (values["weight"] + scale * adapter) + values["bias"]
    return _difference(_apart_merged_and_unmerged(layer, inputs), expected)


def _lora_convolution_error(kernel_size: int) -> float:
    """Apart, merged and taken out again, it is a plain convolution with the adapter added to its kernel."""
    random = np.random.RandomState(0)
    layer = LoRAConv2D(2, 4, kernel_size, RANK, ALPHA, bias_attr=False)
    weight, first, second = (
        random.uniform(-0.3, 0.3, held.shape) for held in (layer.weight, layer.lora_A, layer.lora_B)
    )
    for held, value in (layer.weight, weight), (layer.lora_A, first), (layer.lora_B, second):
        held.set_value(value.astype(np.float32))
    inputs = random.uniform(-1, 1, (1, 2, kernel_size, kernel_size))
    kernel = weight + ALPHA / RANK * np.tensordot(second[:, :, 0, 0], first, axes=1)
    return _difference(_apart_merged_and_unmerged(layer, inputs).squeeze(), (kernel * inputs).sum(axis=(1, 2, 3)))


def _apart_merged_and_unmerged(layer: Any, inputs: Any) -> Any:
    fed = paddle.to_tensor(inputs, "float32")
    outputs = [layer(fed)]
    for change in layer.merge, layer.unmerge:
        change()
        outputs.append(layer(fed))
    return paddle.stack(outputs)


def _difference(tensor: Any, expected: Any) -> float:
    return float(np.abs(tensor.numpy() - expected).max())
