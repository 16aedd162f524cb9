"""Two routes on one card that must agree: a faster way to compute the same, or another way to feed the same rows."""

import importlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
import paddle

from accuracy.workloads.data import PADDING_TOKEN, Batch
from accuracy.workloads.relations import float16, prefix
from accuracy.workloads.relations.errors import Result
from accuracy.workloads.relations.trial import Trial, weights_of

FUSED = {"fused_qkv": {"fuse_attention_qkv": True}, "fused_ffn": {"fuse_attention_ffn": True}}
PADS = 4


def recompute(trial: Trial) -> None:
    """With dropout, so that the second pass must draw the masks of the first."""
    dropout = trial.family.record.dropout
    expected = trial.step(trial.build(**dropout), trial.padded_batch)
    cases: dict[str, Mapping[str, Any]] = {
        f"{granularity}+{kind}": {"recompute_granularity": granularity, "recompute_use_reentrant": kind == "reentrant"}
        for granularity in ("full", "full_attn", "core_attn")
        for kind in ("reentrant", "not_reentrant")
    }
    cases["full+one_layer"] = {"recompute_granularity": "full", "no_recompute_layers": [0]}
    for settings in trial.cases(cases):
        model = trial.build(recompute=True, **dropout, **settings)
        with proving_recompute(trial, model):
            trial.errors.results(trial.step(model, trial.padded_batch), expected)


@contextmanager
def proving_recompute(trial: Trial, model: Any) -> Iterator[None]:
    """Turn recompute on as the Trainer does, and count the passes that Paddle repeats. It restores a seed for each."""
    model.recompute_enable()
    module = importlib.import_module("paddle.distributed.fleet.recompute.recompute")
    with mock.patch.object(module, "switch_rng_state_tracker", wraps=module.switch_rng_state_tracker) as restore:
        yield
    trial.errors.prove(restore.called, "nothing is recomputed")


def fused(trial: Trial) -> None:
    """A checkpoint loads into fused matrices, trains the same there, and loads back into separate ones."""
    model = trial.build()
    expected = trial.step(model)
    weights, gradients = trial.save(model, "weights"), trial.save(model, "gradients", expected)
    for number, settings in enumerate(trial.cases({"unfused": {}, **FUSED})):
        loaded = trial.load(weights, **settings)
        loaded_gradients = weights_of(trial.load(gradients, **settings), only_trained=True)
        trial.errors.results(trial.step(loaded), Result(expected.loss, loaded_gradients))
        trial.errors.weights(weights_of(trial.load(trial.save(loaded, f"again{number}"))), weights_of(model))
        trial.errors.prove(not settings or len(loaded.parameters()) < len(model.parameters()), "no matrix is fused")
    for name, settings in FUSED.items():
        if trial.begins(f"{name}+many_files"):
            # The parts of a fused matrix then lie in different files.
            model.save_pretrained(str(trial.folder / "files"), safe_serialization=True, max_shard_size="7KB")
            from_files = trial.load(trial.folder / "files", **settings)
            trial.errors.weights(weights_of(from_files), weights_of(trial.load(weights, **settings)))
    if trial.begins("other_loaders"):
        trial.errors.weights(weights_of(load_from_many_files(trial, model)), weights_of(model))
        trial.errors.weights(weights_of(trial.load(weights, low_memory=True)), weights_of(model))
    if trial.begins("flash"):
        _flash_attention(trial)


def load_from_many_files(trial: Trial, whole: Any, **settings: Any) -> Any:
    """As large models are stored and read."""
    folder = trial.folder / "shards"
    whole.save_pretrained(str(folder), safe_serialization=trial.offers("safetensors"), max_shard_size="30KB")
    with mock.patch.dict(os.environ, LOAD_STATE_DICT_THREAD_NUM="2"):
        return trial.load(folder, **settings)


def _flash_attention(trial: Trial) -> None:
    """The code around flash attention. On a CPU, Paddle computes the attention itself with plain operators.

    It then ignores the mask of a causal call, so the rows have no padding. All dropout is on but the attention's own,
    so that a rate from the wrong setting shows.
    """
    dropout = {name: rate for name, rate in trial.family.record.dropout.items() if not name.startswith("att")}
    expected = trial.step(trial.build(**dropout))
    model = trial.build(use_flash_attention=True, **dropout)
    owner, name = paddle.nn.functional, "scaled_dot_product_attention"
    if trial.family.record.package == "gpt":
        owner, name = importlib.import_module(type(model).__module__), "flash_attention"
    with mock.patch.object(owner, name, wraps=getattr(owner, name)) as attention:
        trial.errors.results(trial.step(model), expected)
    trial.errors.prove(attention.called, "flash attention is not called")


def inputs(trial: Trial) -> None:
    """A token's logits depend on the tokens before it in its row, and on nothing else."""
    model, batch = _evaluating(trial), trial.batch
    whole, half = trial.logits(model), batch.inputs.shape[1] // 2
    if trial.begins("causal"):
        changed = replace(batch, inputs=np.hstack([batch.inputs[:, :half], batch.inputs[::-1, half:]]))
        trial.errors.output(trial.logits(model, changed)[:, :half], whole[:, :half])
    for rows in trial.cases({"one_row": np.array([1])}):
        trial.errors.output(trial.logits(model, batch.rows(rows)), whole[rows])
    for length in trial.cases({"short_rows": 5, "one_token": 1}):
        short = Batch(batch.inputs[:, :length], batch.labels[:, :length])
        trial.errors.output(trial.logits(model, short), whole[:, :length])
    for arguments in trial.cases(_other_arguments(model, batch)):
        trial.errors.output(trial.logits(model, **arguments), whole)
    _padding(trial, model)
    _packing(trial, model)
    float16.check(trial)


def _other_arguments(model: Any, batch: Batch) -> Mapping[str, Mapping[str, Any]]:
    embedded = model.get_input_embeddings()(paddle.to_tensor(batch.inputs))
    return {
        "inputs_embeds": {"input_ids": None, "inputs_embeds": embedded},
        "use_cache": {"use_cache": True},
        "return_dict": {"return_dict": True},
        "output_hidden_states": {"output_hidden_states": True},
        "output_attentions": {"output_attentions": True, "use_cache": True},
        "position_ids": {"position_ids": paddle.to_tensor(np.indices(batch.inputs.shape)[1])},
    }


def _padding(trial: Trial, model: Any) -> None:
    """Masked pads on either side of a row leave its logits alone, whatever the type of the mask."""
    batch = trial.batch
    length = batch.inputs.shape[1]
    cases = {
        f"attention_mask+{side}+{kind}": (real, dtype)
        for side, real in {"right": slice(0, length - PADS), "left": slice(PADS, length)}.items()
        for kind, dtype in {"float": "float32", "not_float+bool": "bool", "not_float+integer": "int64"}.items()
    }
    for real, dtype in trial.cases(cases):
        mask = np.ones_like(batch.inputs, np.bool_)
        mask[1] = False
        mask[1, real] = True
        padded = Batch(np.where(mask, batch.inputs, PADDING_TOKEN), batch.labels, mask)
        alone = trial.logits(model, Batch(batch.inputs[1:2, real], batch.labels[1:2, real]))
        arguments = positions_of(trial, padded) | trial.family.inputs(padded)
        arguments["attention_mask"] = arguments["attention_mask"].astype(dtype)
        trial.errors.output(trial.logits(model, **arguments)[1:2, real], alone)


def positions_of(trial: Trial, batch: Batch) -> dict[str, Any]:
    """The positions that count only the real tokens, for a family that takes positions."""
    real = np.ones_like(batch.inputs) if batch.mask is None else batch.mask
    positions = paddle.to_tensor(np.maximum(real.cumsum(axis=1) - 1, 0))
    return {"position_ids": positions} if trial.offers("position_ids") else {}


def _packing(trial: Trial, model: Any) -> None:
    """Two documents in one row, with a mask that keeps them apart, give the logits of two rows."""
    batch = trial.batch
    rows, length = batch.inputs.shape
    parts = [slice(0, 6), slice(6, length)]
    apart = [trial.logits(model, Batch(batch.inputs[:, part], batch.labels[:, part])) for part in parts]
    document = np.arange(length) >= parts[1].start
    visible = np.tile(np.tri(length, dtype=np.bool_) & (document == document[:, None]), (rows, 1, 1))
    positions = paddle.to_tensor(np.tile(np.arange(length) - parts[1].start * document, (rows, 1)))
    arguments = {"position_ids": positions} if trial.offers("position_ids") else {}
    for mask in trial.cases({"packed+three_axes": visible, "packed+four_axes": visible[:, None]}):
        logits = trial.logits(model, attention_mask=paddle.to_tensor(mask), **arguments)
        trial.errors.output(logits, np.concatenate(apart, axis=1))


def _evaluating(trial: Trial) -> Any:
    """With dropout in its configuration, which evaluation must leave out."""
    if not trial.offers("evaluation"):
        return trial.build()
    model = trial.build(**trial.family.record.dropout)
    model.eval()
    return model


def generation(trial: Trial) -> None:
    model = _evaluating(trial)
    cases: dict[str, Mapping[str, Any]] = {
        "cache_is_used": {},
        "no_cache": {"use_cache": False},
        "attention_mask+left": {"pads": 2},
        "no_positions": {"left_out": ("position_ids",)},
        "no_positions+no_mask": {"left_out": ("position_ids", "attention_mask")},
    }
    for options in trial.cases(cases):
        compare_generation(trial, model, **options)
    prefix.check(trial)


def compare_generation(
    trial: Trial, model: Any, use_cache: bool = True, pads: int = 0, left_out: tuple[str, ...] = ()
) -> None:
    """`generate` must give the logits of one full pass. It is forced along the batch's own tokens."""
    prompt_length, new_tokens = 8, 5
    tokens = np.maximum(trial.batch.inputs[:2, : prompt_length + new_tokens], 4)  # Tokens below 4 are special.
    tokens[:, PADS] = 3  # ChatGLM's prompt needs its mask token.
    mask = np.arange(prompt_length) >= np.array([[0], [pads]])
    prompt = Batch(np.where(mask, tokens[:, :prompt_length], PADDING_TOKEN), tokens, mask)
    arguments = positions_of(trial, prompt) | trial.family.inputs(prompt)
    arguments["attention_mask"] = arguments["attention_mask"].astype("int64")
    if not trial.offers("attention_mask"):
        del arguments["attention_mask"]
    seen, fed = [], []

    def force_next_token(so_far: Any, logits: Any) -> Any:
        seen.append(logits.numpy())
        return 50 * paddle.nn.functional.one_hot(paddle.to_tensor(tokens[:, so_far.shape[1]]), logits.shape[-1])

    hook = model.get_input_embeddings().register_forward_pre_hook(lambda _, given: fed.append(given[0].shape[-1]))
    # The argument `logits_processors` of `generate` crashes, so the method that makes them is replaced.
    with mock.patch.object(model, "get_logits_processor", return_value=force_next_token):
        given = {name: value for name, value in arguments.items() if name not in left_out}
        model.generate(**given, max_new_tokens=new_tokens, use_cache=use_cache, pad_token_id=0, eos_token_id=2)
    hook.remove()
    if use_cache and trial.offers("cache_is_used"):
        trial.errors.prove(fed[-1] == 1, "the cache is not used")
    for row, skipped in enumerate([0, pads]):
        full = trial.logits(model, Batch(tokens[row : row + 1, skipped:], tokens))[0, -new_tokens - 1 : -1]
        trial.errors.output(np.stack(seen, axis=1)[row], full)
