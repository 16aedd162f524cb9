"""`calibrate`, on a trainer whose noise is known: it grows from 1e-5 at step 1 to 1e-3 at step 40."""

import datetime
import itertools
import random
from dataclasses import replace
from pathlib import Path

import pytest
from support import replace_in
from toy_logs import files, rows

from accuracy.base.rules import under_rules_of
from accuracy.suite.limit import Launched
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
    error += 2e-4 * (step == 3 and "--bug" in sys.argv)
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
    assert limits[0] < 1.5e-4 < 3e-3 < limits[-1] < 7e-3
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
        assert "cannot measure the noise" in outcome.text


@pytest.mark.parametrize(
    "args",
    [
        ["--write"],
        ["--repeats", "1"],
        ["train.py", "train.py"],
        ["--variant", ""],
        ["--variant", "--name 'a"],
        ["--variant", "--dtype bf16"],
        ["--variant", "NVIDIA_TF32_OVERRIDE=1"],
        ["train.py", "accuracy.yaml", "--variant", "A=1"],
        ["--variant-logs", "train.py"],
    ],
)
def test_wrong_usage_launches_and_writes_nothing(cli, suite, args):
    assert cli("calibrate", *args).code == 2
    assert suite.read_text() == SUITE
    assert not Path("logs").exists()


# A deterministic trainer, as in 16 bits: the same order of sums gives the same bits, and another gives noise.
ROUNDING_TRAINER = """\
BEGIN {
    for (i = 1; i < ARGC; i += 2) flag[substr(ARGV[i], 3)] = ARGV[i + 1]
    order = 1 + flag["split"] + 100 * ENVIRON["THREADS"]
    size = flag["dtype"] == "fp32" || ENVIRON["DTYPE"] == "fp32" ? 1e-7 : 1e-3
    if (ENVIRON["DTYPE"]) print "flag dtype=" ENVIRON["DTYPE"]
    if (flag["split"]) print "flag split=" flag["split"]
    for (step = 1; step <= 24; step++)
        printf "step=%d loss=%.9f\\n", step, 9 - step / 10 + sin(order * step * step) / 2 * size + flag["bias"]
}
"""
VARIANTS = ["--variant", "--split 2", "--variant", "--split 4", "--variant", "THREADS=2"]
WRITE = ["--write", "--reason", "Noise"]


def rounding_suite(mode=None, keys=""):
    """`mode` has the flags of a second run, and `keys` more of its keys."""
    Path("train.sh").write_text(f"awk '{ROUNDING_TRAINER}' \"$@\"")
    command = "sh, train.sh"
    text = f"schema: 1\nruns:\n  one: {{command: [{command}], steps: 24, limits: {{loss: {{atol: 1e-6}}}}}}\n"
    if mode:
        text += f"  mode: {{command: [{command}, {mode}], reference: one, {keys}}}\n"
    Path("accuracy.yaml").write_text(text)
    return Path("accuracy.yaml")


def test_identical_repeats_measure_nothing_and_variants_do(cli):
    suite = rounding_suite()
    before = suite.read_text()
    identical = cli("calibrate", "--repeats", 3, *WRITE)
    assert (identical.code, identical.run("one")["held_out"], suite.read_text()) == (0, 0, before)
    assert "measure no noise" in identical.text
    assert "confidence" not in identical.text

    measured = cli("calibrate", *VARIANTS, *WRITE)
    run = measured.run("one")
    assert (run["samples"], run["identical"], run["held_out"], run["false_alarms"]) == (4, 1, 3, 0)
    assert "wider than those in the suite: loss (1e-06)" in measured.text
    assert cli("update", "--reason", "First").code == 0
    assert cli("check", "--", "--split", 8).code == 0
    assert cli("check", "--", "--bias", 5e-3).code == 1


def test_logs_with_other_flags_are_samples_only_as_variants(cli, noisy, write):
    first, second = (write(f"flag seed={seed}\n{noisy().read_text()}") for seed in (1, 2))
    refused = cli("calibrate", first, second)
    assert (refused.code, "seed 1 -> 2" in refused.text) == (3, True)
    assert cli("calibrate", first, "--variant-logs", second).report["runs"][0]["samples"] == 2


@pytest.mark.parametrize(
    ("mode", "samples"),
    [
        ("--bias, '0.3'", ["--repeats", 2]),
        ("--split, '8'", ["--repeats", 2]),
        ("--bias, '0.01'", VARIANTS),
        # No step stands out of the noise, but the gap stays on one side.
        ("--bias, '0.0018'", VARIANTS),
    ],
)
def test_a_gap_between_modes_that_the_noise_does_not_explain_is_refused(cli, mode, samples):
    suite = rounding_suite(mode)
    before = suite.read_text()
    outcome = cli("calibrate", *samples, *WRITE)
    assert (outcome.code, suite.read_text()) == (3, before)
    assert "would hide a bug" in outcome.text
    assert outcome.run("mode")["metrics"]["loss"]["unexplained_gap"]["size"] > 4e-4


def test_a_gap_of_a_few_last_bits_needs_no_variant(cli):
    suite = rounding_suite("--bias, '3e-6'")
    assert cli("calibrate", "--repeats", 2, *WRITE).code == 0
    assert load_suite(suite).runs["mode"].limits("cpu")["loss"].atol == pytest.approx(9e-6, rel=0.05)


def test_a_run_is_held_tightly_to_its_own_truth_and_loosely_to_its_reference(cli):
    suite = rounding_suite("--split, '8'", "own_truth: true")
    assert cli("update", "--reason", "First").code == 3
    variants = ["--variant", "THREADS=2", "--variant", "THREADS=3"]
    assert cli("calibrate", "--task", "mode", *variants, *WRITE).code == 0
    assert [run.limits("cpu")["loss"].atol for run in load_suite(suite).runs.values()] == [1e-6, 1e-6]
    assert cli("update", "--task", "mode", "--reason", "First").code == 0
    assert cli("check").code == 0

    replace_in(suite, "--split, '8'", "--split, '8', --bias, '1e-5'")
    small = cli("check")
    assert [run["verdict"] for run in small.report["runs"]] == ["pass", "regression"]
    assert (small.run("mode")["moved"], small.run("mode")["reference"]) == ("this_run", "one")
    assert cli("update", "--reason", "Meant").code == 0
    replace_in(suite, "'1e-5'", "'0.01'")
    assert cli("update", "--reason", "Too far from the reference").code == 3


def test_a_run_that_matches_its_own_truth_is_not_blamed_when_its_reference_moves(cli):
    suite = rounding_suite("--split, '8'", "own_truth: true, reference_limits: {loss: {atol: 2e-3}}")
    assert cli("update", "--reason", "First").code == 0
    replace_in(suite, "sh], steps", "sh, --bias, '0.1'], steps")
    assert [run["verdict"] for run in cli("check").report["runs"]] == ["regression", "pass"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [("reference_limits: {loss: {atol: 1}}", "own_truth"), ("own_truth: true, reference_limits: {los: noise}", "los")],
)
def test_mistakes_about_a_truth_of_its_own_are_refused(cli, keys, said):
    rounding_suite("--split, '8'", keys)
    outcome = cli("check")
    assert (outcome.code, said in outcome.text) == (2, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [("steps: 24,", "steps: 24, platform_limits: {CPU: {loss: {atol: 1e-5}}},"), ("{atol: 1e-6}", "{atol: 1e-5}")],
)
def test_a_limit_that_a_person_sets_after_a_calibration_wins(cli, old, new):
    suite = rounding_suite()
    assert cli("calibrate", *VARIANTS, *WRITE).code == cli("update", "--reason", "First").code == 0
    replace_in(suite, old, new)
    outcome = cli("check", "--", "--split", 2)
    assert (outcome.code, outcome.run("one")["loss_limit"]["atol"]) == (1, 1e-5)
    assert "not the calibrated one" in outcome.text


def test_a_limit_for_the_platform_is_not_calibrated_away(cli):
    suite = rounding_suite()
    replace_in(suite, "steps: 24,", "steps: 24, platform_limits: {cpu: {loss: {atol: 1e-5}}},")
    outcome = cli("calibrate", *VARIANTS, *WRITE)
    assert "stays in force" in outcome.text
    assert "calibrated" not in suite.read_text()


def loss_limit(cli, *flags):
    return cli("check", "--", *flags).run("one")["loss_limit"]["atol"]


def test_limits_for_one_precision_do_not_loosen_those_of_another(cli, monkeypatch):
    suite = rounding_suite()
    assert cli("calibrate", *VARIANTS, *WRITE, "--", "--dtype", "bf16").code == 0
    assert loss_limit(cli, "--dtype", "bf16", "--split", 2) > 1e-3
    assert loss_limit(cli, "--dtype", "fp32") == loss_limit(cli) == 1e-6
    assert "they were measured with --dtype=bf16" in cli("check").text

    assert cli("calibrate", *VARIANTS, *WRITE, "--", "--dtype", "fp32").code == 0
    assert 1e-6 < loss_limit(cli, "--dtype", "fp32") < 1e-5
    assert loss_limit(cli, "--dtype", "bf16") > 1e-3

    # The trainer may take its precision from elsewhere, and only log it.
    monkeypatch.setenv("DTYPE", "bf16")
    for _ in range(2):
        assert cli("calibrate", *VARIANTS, *WRITE).code == 0
    assert len(load_suite(suite).runs["one"].calibrations("cpu")) == 3
    assert loss_limit(cli) > 1e-3
    monkeypatch.setenv("DTYPE", "fp32")
    assert loss_limit(cli) == 1e-6


def test_a_calibration_that_states_no_conditions_holds_for_every_launch(cli):
    suite = rounding_suite()
    stored = "{reason: Old, date: 2026-01-05, samples: 6, limits: {loss: {atol: 0.002}}}"
    suite.write_text(f"{suite.read_text()}calibrated: {{cpu: {{one: {stored}}}}}\n")
    assert loss_limit(cli) == loss_limit(cli, "--dtype", "bf16") == 0.002


def test_limits_fall_as_the_noise_of_seeds_does(cli, write):
    def log(seed):
        draw = random.Random(seed)
        return write("".join(f"step={n} loss={9 - n / 10 + draw.uniform(-1, 1) / n**2:.9f}\n" for n in STEPS))

    (run,) = cli("calibrate", *map(log, range(9))).report["runs"]
    limits = [stretch["limit"] for stretch in run["metrics"]["loss"]["stretches"]]
    assert limits == sorted(limits, reverse=True)
    # At steps 35 to 40 two samples differ by 2 / 35**2 at most. The limit is three times that, and may be that of
    # a neighbouring stretch, which is at most half as large again.
    assert limits[-1] <= 1.5 * 3 * 2 / 35**2 < 1 < limits[0]
    assert run["false_alarms"] == 0


def test_a_limit_that_would_pass_a_bug_is_not_stored(cli, suite, write):
    logs = [write(rows(shift, steps=range(1, 41))) for shift in (5, 5.6)]
    refused = cli("calibrate", *logs, "--task", "train", "--write", "--reason", "Noise")
    assert (refused.code, "a real bug would pass it" in refused.text) == (3, True)
    assert suite.read_text() == SUITE


def test_a_stored_limit_that_would_pass_a_bug_is_not_obeyed(gate, cli):
    stored = {"reason": "Noise", "date": datetime.date(2026, 1, 5), "samples": 2, "limits": {"loss": {"rtol": 1.0}}}
    gate(top={"calibrated": {"cpu": {"a": stored}}})
    files(a=rows(0.05))
    assert cli("check").code == 0
    files(a=rows(0.25))
    assert cli("check").kinds("a") == {"cannot_tell"}


def test_limits_that_would_pass_a_large_change_say_so(cli, noisy):
    assert "could pass at every step" in cli("calibrate", noisy(0.03), noisy(0.03)).text
    assert "could pass" not in cli("calibrate", noisy(), noisy()).text


def test_under_the_rules_of_a_base_its_calibration_and_its_reference_limits_hold(cli):
    suite = rounding_suite("--split, '8'", "own_truth: true, reference_limits: {loss: {atol: 2e-3}}")
    assert cli("calibrate", "--task", "one", *VARIANTS, *WRITE, "--", "--dtype", "bf16").code == 0
    base = load_suite(suite).runs
    change = load_suite(rounding_suite("--split, '8'", "own_truth: true, reference_limits: {loss: {atol: 1}}")).runs
    one, mode = (under_rules_of(base[name], change[name]) for name in ("one", "mode"))
    assert mode.as_mode.limits("cpu")["loss"].atol == 2e-3
    assert one.limits("cpu")["loss"].atol == 1e-6
    assert replace(one, launched=Launched(["--dtype", "bf16"])).limits("cpu")["loss"].atol > 1e-3
