"""A toy trainer in a real repository, for the tests of `check --base`."""

import datetime
import sys
from pathlib import Path

import yaml
from support import replace_in

TRAINER = """\
import sys
from toy.model import loss
for step in range(1, 6):
    print(f"step={step} loss={loss(step, *sys.argv[1:]):.9f} lr=1.00000e-03")
"""
MODEL = "def loss(step, mode='single'):\n    return 9 / (step + 6.1)\n"
PYTHON = [sys.executable, "-s"]
LIMITS = {"loss": {"atol": 1e-6}, "lr": {"rtol": 1e-5}}
CALIBRATED = {"reason": "Noise", "date": datetime.date(2026, 1, 5), "samples": 9}
DEFECT = {"reason": "Known", "findings": ["out_of_tolerance"], "metric": "loss", "first_bad_step": 3}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_suite(name="accuracy.yaml", others=None, top=None, **keys):
    run = {"command": [*PYTHON, "train.py"], "steps": 5, "limits": LIMITS} | keys
    write(name, yaml.safe_dump({"schema": 1, "runs": {"train": run, **(others or {})}, **(top or {})}, sort_keys=False))


def mode(name, **keys):
    return {name: {"command": [*PYTHON, "train.py", name], "reference": "train", **keys}}


def plant_bug(model="toy/model.py", where="step > 2"):
    replace_in(Path(model), "6.1)", f"6.1) + 0.001 * ({where})")


def notices(outcome):
    return " ".join(outcome.report["notices"])


def snapshot():
    """Every file of the checkout, those of .git included."""
    paths = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "logs")
    return {path: path.read_bytes() for path in paths}
