"""Fingerprints straight from their definition, and a made-up trainer that records them as the probe would.

As a script it logs 40 steps. With `PYTHONPATH=bug.STEP`, the second layer's output is 1% too large from that step on.
"""

import json
import math
import os
import re
import sys
from pathlib import Path

import numpy as np

from accuracy import probe
from accuracy.probe.arithmetic import FREQUENCIES, MIXED
from accuracy.truth.fingerprints import StepPrints

LAYERS = ("first", "second", "third")


def numbers_of(array, is_parameter):
    matrix = np.asarray(array, float).reshape(-1, array.shape[-1])
    rows, columns = np.indices(matrix.shape)

    def waves(pairs):
        sums = [(matrix * np.exp(1j * (a * rows + b * columns))).sum() for a, b in pairs]
        return [float(part) for wave in sums for part in (wave.real, wave.imag)]

    extras = []
    if is_parameter and array.ndim > 1:
        extras = [(b * array.shape[-1], b) for _, b in FREQUENCIES[:MIXED]]
    elif array.ndim > 2:
        extras = [(math.tau * round(0.382 * array.shape[-2]) / array.shape[-2], FREQUENCIES[0][1])]
    sizes = np.abs(matrix)
    return [np.linalg.norm(matrix), *waves(FREQUENCIES), matrix.sum(), sizes.sum(), sizes.max(), *waves(extras)]


def train_step(change=lambda kind, name, array: array, seed=0, names=LAYERS, rows=slice(None)):
    """One step of three linear layers under SGD. `change` may damage any tensor, and all that follows sees it."""
    random, tensors = np.random.default_rng(seed), []

    def seen(kind, name, array):
        array = change(kind, name, array)
        tensors.append((kind, name, 0, array.shape, numbers_of(array, is_parameter=name.endswith(".weight"))))
        return array

    weights = {name: seen("weight", f"{name}.weight", random.normal(size=(16, 16)) / 4) for name in names}
    x, inputs, gradients = seen("in", "", random.normal(size=(8, 6, 16))[rows]), {}, {}
    for name in names:
        inputs[name] = seen("in", name, x)
        x = seen("out", name, inputs[name] @ weights[name])
    gradient = seen("dout", "", seen("out", "", x) / len(x))
    for name in reversed(names):
        gradient = seen("dout", name, gradient)
        gradients[name] = np.einsum("bsi,bso->io", inputs[name], gradient)
        gradient = seen("din", name, gradient @ weights[name].T)
    gradients = {name: seen("grad", f"{name}.weight", gradients[name]) for name in names}
    gradients = {name: seen("used", f"{name}.weight", gradients[name] / 2) for name in names}
    for name in names:
        seen("update", f"{name}.weight", -0.1 * gradients[name])
    return StepPrints(tensors=tensors, data=[("in", "")], sources={"second": "model.py:12"})


def damaging(kind, name, damage):
    return lambda *seen: damage(seen[2]) if seen[:2] == (kind, name) else seen[2]


def main(name="second", first_step="1"):
    """The first argument names the second layer, and the second is the number of the log's first step."""
    planted = re.search(r"bug\.(\d+)", os.environ.get("PYTHONPATH", "")) if "--immune" not in sys.argv else None
    wanted = [int(step) for step in os.environ.get(probe.STEPS_VARIABLE, "").split(",") if step]
    for step in range(1, 41):
        is_wrong = bool(planted) and step >= int(planted[1])
        print(f"step={step + int(first_step) - 1} loss={9 - step / 10 + is_wrong / 1000:.7f}")
        if step in wanted and "--hidden" not in sys.argv:
            factor = 1.01 if is_wrong and "--unseen" not in sys.argv else 1
            change = damaging("out", name, lambda x, factor=factor: x * factor)
            record = {"step": step} | train_step(change, step, ("first", name, "third")).model_dump()
            Path(os.environ[probe.FOLDER_VARIABLE]).mkdir(exist_ok=True)
            with probe.rank_file(Path(os.environ[probe.FOLDER_VARIABLE]), 0).open("a") as file:
                print(json.dumps(record), file=file)


if __name__ == "__main__":
    main(*(word for word in sys.argv[1:] if not word.startswith("--")))
