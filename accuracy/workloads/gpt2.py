"""Pretrained GPT-2 weights in Hugging Face's layout, under PaddleNLP's parameter names."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.numpy import load_file

from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import Shape
from accuracy.workloads.weights import Weights

LAYER_NAMES = {"norm1": "ln_1", "norm2": "ln_2", "linear1": "mlp.c_fc", "linear2": "mlp.c_proj"}


def load_gpt2(name_or_folder: str) -> tuple[Shape, Weights]:
    try:
        config = json.loads(_file(name_or_folder, "config.json").read_bytes())
        width = config["n_embd"]
        shape = Shape(
            vocab_size=config["vocab_size"],
            hidden_size=width,
            num_hidden_layers=config["n_layer"],
            num_attention_heads=config["n_head"],
            intermediate_size=config.get("n_inner") or 4 * width,
            max_position_embeddings=config["n_positions"],
        )
        stored = load_file(_file(name_or_folder, "model.safetensors"))
        tensors = {name.removeprefix("transformer."): array.astype(np.float32) for name, array in stored.items()}
        return shape, _renamed(tensors, shape.num_hidden_layers)
    except Exception as error:  # The hub, JSON and safetensors each raise their own kinds.
        raise InputError(
            f"cannot load GPT-2 from {name_or_folder}: {type(error).__name__}: {error}. Give --gpt2 a Hugging Face "
            "name or a folder, with GPT-2's config.json and model.safetensors."
        ) from error


def _file(name_or_folder: str, name: str) -> Path:
    if Path(name_or_folder).is_dir():
        return Path(name_or_folder, name)
    try:  # The cache comes first: the parallel run has no network, and uses what the single run fetched.
        return Path(hf_hub_download(name_or_folder, name, local_files_only=True))
    except LocalEntryNotFoundError:
        return Path(hf_hub_download(name_or_folder, name))


def _renamed(tensors: Weights, layers: int) -> Weights:
    """Both libraries store a linear layer as [in, out], so nothing is transposed."""
    weights = {
        "gpt.embeddings.word_embeddings.weight": tensors["wte.weight"],
        "gpt.embeddings.position_embeddings.weight": tensors["wpe.weight"],
    }
    for kind in "weight", "bias":
        weights[f"gpt.decoder.norm.{kind}"] = tensors[f"ln_f.{kind}"]
        for index in range(layers):
            ours, theirs = f"gpt.decoder.layers.{index}", f"h.{index}"
            weights |= {f"{ours}.{new}.{kind}": tensors[f"{theirs}.{old}.{kind}"] for new, old in LAYER_NAMES.items()}
            weights[f"{ours}.self_attn.out_proj.{kind}"] = tensors[f"{theirs}.attn.c_proj.{kind}"]
            for name, part in zip("qkv", np.split(tensors[f"{theirs}.attn.c_attn.{kind}"], 3, axis=-1), strict=True):
                weights[f"{ours}.self_attn.{name}_proj.{kind}"] = np.ascontiguousarray(part)
    return weights
