"""`calibrate`, on a trainer whose noise is known: it grows from 1e-5 at step 1 to 1e-3 at step 40."""

import itertools
import random
from pathlib import Path

import pytest

from accuracy.suite.load import load_suite

STEPS = range(1, 41)
SUITE = """\
# My comment.
schema: 1
runs:
  train: {command: [python, train.py], steps: 40, limits: {loss: {atol: 1e-6}, grad_norm: {rtol: 1e-6}}}
  other: {command: [python, train.py], reference: train}
"""
TRAINER = """\
import os, random, sys
random.seed(len([path for _, _, paths in os.walk("logs") for path in paths if path == "workerlog.0"]))
print("env device=" + os.environ.get("DEVICE", "Big GPU"))
for step in range(1, 41):
    error = random.uniform(-1, 1) * 1e-5 * 100 ** ((step - 1) / 39)
    error += 5e-4 * (step == 3 and "--bug" in sys.argv)
    print(f"step={step} loss={9 - step / 10 + error:.9f} grad_norm={2 + random.uniform(-1, 1) * 1e-4:.9f}")
"""


@pytest.fixture
def suite():
    Path("train.py").write_text(TRAINER)
    Path("accuracy.yaml").write_text(SUITE)
    return Path("accuracy.yaml")


@pytest.fixture
def noisy(write):
    seeds = itertools.count()

    def log(size=1e-4, steps=STEPS):
        draw = random.Random(next(seeds))
        return write("".join(f"step={step} loss={9 - step / 10 + draw.uniform(-size, size):.9f}\n" for step in steps))

    return log


def test_from_no_truth_to_a_gate_that_passes_noise_and_catches_a_small_early_change(cli, suite, monkeypatch):
    proposed = cli("calibrate")
    assert (proposed.code, suite.read_text()) == (0, SUITE)
    run = proposed.run("other")
    assert (run["samples"], run["held_out"], run["false_alarms"]) == (6, 3, 0)
    limits = [stretch["limit"] for stretch in run["metrics"]["loss"]["stretches"]]
    assert limits == sorted(limits)
    assert limits[0] < 3e-4 < 3e-3 < limits[-1] < 7e-3
    assert cli("update", "--reason", "First").code == 3

    assert cli("calibrate", "--write", "--reason", "bf16 on the big GPU").code == 0
    assert suite.read_text().startswith(SUITE)
    assert "bf16 on the big GPU" in suite.read_text()
    assert cli("update", "--reason", "First").code == 0
    assert cli("check").code == 0
    assert [run["first_bad_step"] for run in cli("check", "--", "--bug").report["runs"]] == [3, 3]

    monkeypatch.setenv("DEVICE", "Small GPU")
    before = suite.read_text()
    assert cli("calibrate", "--task", "train", "--repeats", 3, "--write", "--reason", "Another").code == 0
    assert suite.read_text().startswith(before)
    assert load_suite(suite).runs["train"].limits("cpu")["loss"].atol == 1e-6


def test_existing_logs_need_no_suite(cli, noisy):
    outcome = cli("calibrate", *(noisy() for _ in range(30)))
    (run,) = outcome.report["runs"]
    assert (outcome.code, run["samples"], run["held_out"], run["false_alarms"]) == (0, 20, 10, 0)
    (stretch,) = run["metrics"]["loss"]["stretches"]
    assert 1.9e-4 < stretch["noise"] <= 2e-4
    assert stretch["detects"] == pytest.approx(8e-4, rel=0.05)


def test_a_held_out_run_sets_no_limit_and_can_raise_an_alarm(cli, noisy):
    (run,) = cli("calibrate", noisy(), noisy(), noisy(size=1e-2)).report["runs"]
    assert (run["held_out"], run["false_alarms"]) == (1, 1)
    assert run["metrics"]["loss"]["limit"]["atol"] < 1e-3


def test_a_short_or_diverged_run_is_no_sample(cli, noisy, write):
    diverged = write(noisy(steps=range(1, 40)).read_text() + "step=40 loss=nan\n")
    for bad in noisy(steps=range(1, 30)), diverged:
        outcome = cli("calibrate", noisy(), noisy(), bad)
        assert outcome.code == 3
        assert "is no sample of noise" in outcome.text


@pytest.mark.parametrize("args", [["--write"], ["--repeats", "1"], ["train.py", "train.py"]])
def test_wrong_usage_launches_and_writes_nothing(cli, suite, args):
    assert cli("calibrate", *args).code == 2
    assert suite.read_text() == SUITE
    assert not Path("logs").exists()
