"""The `gpt2` task on a tiny model in GPT-2's layout, against a forward pass written here in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from accuracy.parsing.log import read_log

VOCABULARY, WIDTH, HEADS, LAYERS, LENGTH = 301, 32, 4, 2, 16


def random_gpt2():
    shapes = {"wte.weight": (VOCABULARY, WIDTH), "wpe.weight": (LENGTH, WIDTH)}
    linears = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for norm in "ln_f", *(f"h.{layer}.ln_{index}" for layer in range(LAYERS) for index in (1, 2)):
        shapes |= {f"{norm}.weight": (WIDTH,), f"{norm}.bias": (WIDTH,)}
    for layer in range(LAYERS):
        for name, (inputs, outputs) in linears.items():
            shapes[f"h.{layer}.{name}.weight"] = (inputs * WIDTH, outputs * WIDTH)
            shapes[f"h.{layer}.{name}.bias"] = (outputs * WIDTH,)
    random = np.random.RandomState(0)
    return {name: random.normal(0, 0.3, shape).astype("float32") for name, shape in shapes.items()}


def loss(weights, tokens):
    def norm(x, name):
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def softmax(x):
        return np.exp(x) / np.exp(x).sum(-1, keepdims=True)

    x = weights["wte.weight"][tokens].astype("float64") + weights["wpe.weight"]
    for h in (f"h.{layer}" for layer in range(LAYERS)):
        fused = linear(norm(x, f"{h}.ln_1"), f"{h}.attn.c_attn")
        q, k, v = fused.reshape(LENGTH, 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = q @ k.transpose(0, 2, 1) / np.sqrt(WIDTH / HEADS) + np.triu(np.full((LENGTH, LENGTH), -np.inf), 1)
        x = x + linear((softmax(scores) @ v).transpose(1, 0, 2).reshape(LENGTH, WIDTH), f"{h}.attn.c_proj")
        up = linear(norm(x, f"{h}.ln_2"), f"{h}.mlp.c_fc")
        x = x + linear(up / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (up + 0.044715 * up**3))), f"{h}.mlp.c_proj")
    return -np.log(softmax(norm(x, "ln_f") @ weights["wte.weight"].T)[np.arange(LENGTH), tokens + 1]).mean()


def test_a_gpt2_folder_with_an_odd_vocabulary(cli, tmp_path):
    weights = random_gpt2()
    save_file({f"transformer.{name}": array for name, array in weights.items()}, tmp_path / "model.safetensors")
    config = {"vocab_size": VOCABULARY, "n_embd": WIDTH, "n_head": HEADS, "n_layer": LAYERS, "n_positions": LENGTH}
    (tmp_path / "config.json").write_text(json.dumps(config))

    outcome = cli("check", "--task", "acc_gpt2_tp_pp_sp", "--", "--gpt2", tmp_path, "--max_seq_len", LENGTH)
    assert outcome.code == 0, outcome.out
    starts = 100, VOCABULARY - 1 - 2 * LENGTH
    expected = [
        np.mean([loss(weights, start + row * LENGTH + np.arange(LENGTH)) for row in (0, 1)]) for start in starts
    ]
    table = read_log(Path("logs/latest/acc_gpt2_tp_pp_sp/workerlog.3")).table
    assert table["loss"].tolist() == pytest.approx(expected, abs=1e-5)
