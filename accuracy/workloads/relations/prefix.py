"""Prefix tuning. A prefix that holds the keys and values of three tokens acts as those tokens do."""

from typing import Any

import numpy as np
import paddle
from paddlenlp import peft

from accuracy.workloads.data import Batch
from accuracy.workloads.relations.trial import Trial

# No other axis of a cache has this length.
TOKENS = 3
# For each family's package, whose function of PaddleNLP arranges the prefix as its cache.
ARRANGED_AS = {"llama": "llama", "qwen2": "llama", "qwen": "qwen", "bloom": "bloom", "mistral": "mistral"}


def check(trial: Trial) -> None:
    package = trial.family.record.package
    if package not in ARRANGED_AS or not trial.begins("prefix"):
        return
    model, row = trial.build(), trial.batch.inputs[:1]
    expected = trial.logits(model, Batch(row, row))[:, TOKENS:]
    arrange = getattr(peft.prefix, f"{ARRANGED_AS[package]}_postprocess_past_key_value")
    prefixed = _with_prefix(model, _keys_and_values(model, row[:, :TOKENS]), arrange)
    prefixed.save_pretrained(str(trial.folder / "prefix"))
    loaded = type(prefixed).from_pretrained(trial.build(), str(trial.folder / "prefix"), arrange)

    rest = row[:, TOKENS:]
    positions = {"position_ids": paddle.arange(TOKENS, row.shape[1])[None]} if trial.offers("position_ids") else {}
    for candidate in prefixed, loaded:
        logits = trial.logits(candidate, Batch(rest, rest, np.ones_like(rest, np.bool_)), **positions)
        trial.errors.output(logits, expected)


def _keys_and_values(model: Any, tokens: Any) -> Any:
    """By token, then every layer's keys and every layer's values, then head, then place in the head."""
    cache = model(paddle.to_tensor(tokens), use_cache=True, return_dict=True).past_key_values
    parts = [layer[part].numpy() for part in (0, 1) for layer in cache]
    by_token = [np.moveaxis(part, part.shape.index(TOKENS), 0).reshape(TOKENS, -1, part.shape[-1]) for part in parts]
    return np.stack(by_token, axis=1)


def _with_prefix(model: Any, table: Any, arrange: Any) -> Any:
    config = model.config
    settings = peft.PrefixConfig(
        num_prefix_tokens=TOKENS,
        num_attention_heads=config.hidden_size // table.shape[3],
        multi_query_group_num=table.shape[2],
        num_hidden_layers=table.shape[1] // 2,
        hidden_size=config.hidden_size,
        dtype="float32",
    )
    prefixed = peft.PrefixModelForCausalLM(model, settings, arrange)
    prefixed.prefix_encoder.parameters()[0].set_value(table.reshape(TOKENS, -1))
    return prefixed
