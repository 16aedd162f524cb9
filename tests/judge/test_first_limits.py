"""Logs that print few digits, as Hugging Face's Trainer does: `init`'s limits, the verdict and the stage."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from accuracy.suite.load import load_suite

REAL = ROOT.parent / "shared" / "cases" / "transformers"


def gate(cli, truth, run):
    """Record one log under the limits that `init` gives it, and check another. Return both outcomes."""
    shutil.copy(truth, "run.log")
    started = cli("init", "--", "cat", "run.log")
    assert (started.code, cli("update", "--reason", "First").code) == (0, 0)
    shutil.copy(run, "run.log")
    return started, cli("check")


def trainer_log(form, loss_gap=lambda _: 0, start=5):
    rows = (
        f"{{'loss': {start * 0.96**step + loss_gap(step):{form}}, 'grad_norm': {1.5 + math.sin(step) / 3:{form}}, "
        f"'learning_rate': {3e-3 * (21 - step) / 20:.4g}}}\n"
        for step in range(1, 21)
    )
    return "".join(rows)


@pytest.mark.parametrize(("form", "unit"), [(".4f", 1e-4), (".4g", 1e-3)])
@pytest.mark.parametrize(("units", "code"), [(1, 0), (3, 1)])
def test_one_printed_unit_passes_and_three_do_not(cli, write, form, unit, units, code):
    moved = trainer_log(form, lambda step: units * unit * (step == 12))
    started, checked = gate(cli, write(trainer_log(form)), write(moved))
    assert checked.code == code
    assert (
        f"loss is printed to the nearest {unit:g}, so its limit is {unit:g}. That catches a change of" in started.text
    )
    assert load_suite().runs["train"].limits("cpu")["lr"].rtol == 1e-5


def test_significant_digits_over_several_decades_get_a_relative_limit(cli, write):
    log = write(trainer_log(".4g", start=12))
    gate(cli, log, log)
    limit = load_suite().runs["train"].limits("cpu")["loss"]
    assert (limit.atol, limit.rtol) == (1e-6, pytest.approx(1e-3, rel=0.05))


def test_no_limit_is_written_that_would_pass_five_percent(cli, write):
    started, checked = gate(cli, write(trainer_log(".1f")), write(trainer_log(".1f", lambda _: 0.1)))
    assert ("would miss real bugs" in started.text, checked.code) == (True, 1)


def test_enough_digits_leave_the_limits_alone(cli, write):
    log = write(trainer_log(".7f"))
    assert "its limit is" not in gate(cli, log, log)[0].text
    assert "loss: {atol: 4.0e-07, rtol: 5.0e-07}" in Path("accuracy.yaml").read_text()


@pytest.mark.parametrize("trial", [[], ["--steps", "20"]], ids=["after a trial", "with no trial"])
@pytest.mark.parametrize("size", [3e-7, 0.69, 10.9, 4e4])
def test_the_limit_passes_rounding_and_fails_five_percent_at_any_size(cli, write, size, trial):
    log = write("".join(f"step {step} loss {size * (1 - step / 99):.9e}\n" for step in range(1, 21)))
    assert cli("init", *trial, "--", "cat", log).code == 0
    allowed = load_suite().runs["train"].limits("cpu")["loss"].allowed(1, size)
    assert 4 * np.spacing(np.float32(size)) <= allowed < 2e-6 * size


def test_the_limit_sees_the_end_of_a_loss_that_falls_by_decades(cli, write):
    log = write("".join(f"step {step} loss {0.3**step:.9e}\n" for step in range(1, 21)))
    assert cli("init", "--", "cat", log).code == 0
    assert load_suite().runs["train"].limits("cpu")["loss"].allowed(20, 0.3**20) < 0.02 * 0.3**20


def test_a_loss_whose_digits_hide_five_percent_is_refused(cli, write):
    outcome = cli("init", "--", "cat", write("step 1 loss 0.004\nstep 2 loss 0.003\nstep 3 loss 0.002\n"))
    assert (outcome.code, Path("accuracy.yaml").exists()) == (3, False)
    assert "more digits" in outcome.text


def test_the_same_run_with_more_digits_is_no_regression(cli, write):
    assert gate(cli, write(trainer_log(".4g")), write(trainer_log(".9f")))[1].code == 0


@pytest.mark.skipif(not REAL.is_dir(), reason="the logs of released versions of transformers are not beside this clone")
@pytest.mark.parametrize(
    ("truth", "run", "verdict", "stage", "said"),
    [
        ("4.47.1-single.log", "4.47.1-avg.log", "pass", None, ""),
        ("4.51.3-tail.log", "4.51.3-tailga.log", "pass", None, ""),
        ("5.27.1-single.log", "5.27.1-single.json", "pass", None, ""),
        ("4.45.2-single.log", "4.45.2-ga.log", "regression", "forward", "before any update"),
        ("4.47.1-gpt2.log", "4.47.1-gpt2ga.log", "regression", "forward", "both exactly 4x"),
        ("4.51.3-single.log", "4.51.3-ddp.log", "regression", "forward", "before any update"),
        ("4.57.1-noresume.log", "4.57.1-resume.log", "regression", "forward", "order of the data"),
        ("5.27.1-single.log", "5.27.1-wd0.log", "regression", None, "More digits"),
        ("5.27.1-single.log", "5.27.1-b2.log", "regression", None, "More digits"),
    ],
)
def test_real_logs_of_the_trainer(cli, truth, run, verdict, stage, said):
    outcome = gate(cli, REAL / truth, REAL / run)[1]
    assert (outcome.run("train")["verdict"], outcome.run("train")["stage"]) == (verdict, stage)
    assert said in outcome.text
