"""Runs whose numbers moved are regressions, wherever and however little beyond the limit."""

import re

import pytest
from support import CORE_RUNS, replace_in

LIMITS = dict(zip(CORE_RUNS, [1e-6, 1e-6, 5e-6, 5e-6, 5e-6, 2e-6], strict=True))


def test_real_logs_pass(night):
    outcome = night.check()
    assert outcome.code == 0
    assert (outcome.report["schema"], outcome.report["verdict"]) == (1, "pass")
    assert [run["name"] for run in outcome.report["runs"]] == CORE_RUNS
    assert {run["name"]: run["loss_limit"]["atol"] for run in outcome.report["runs"]} == LIMITS
    assert outcome.out.startswith("Trained on cpu with Paddle 3.3.1 (commit 7688495538f4)")


@pytest.mark.parametrize("run", CORE_RUNS)
@pytest.mark.parametrize("step", [1, 11, 20])
def test_one_step_beyond_the_limit_fails_that_run_alone(night, run, step):
    night.shift(LIMITS[run] + 6e-7, run, steps=[step])
    outcome = night.check()
    assert outcome.code == 1
    assert [one["name"] for one in outcome.report["runs"] if one["verdict"] != "pass"] == [run]
    assert outcome.run(run)["first_bad_step"] == step
    assert outcome.run(run)["max_abs_diff"] == pytest.approx(LIMITS[run] + 6e-7, abs=5e-7)
    assert outcome.run(run)["moved"] == "this_run"
    assert "only this mode moved" in outcome.text


def test_a_difference_of_exactly_the_limit_passes(night):
    night.shift(1e-6, "acc_single_static")
    assert night.check().code == 0
    night.shift(1e-9, "acc_single_static")
    assert night.check().code == 1


@pytest.mark.parametrize(
    ("field", "metric", "change"),
    [
        ("learning rate", "lr", lambda value: f"{value * 1.0001:.5e}"),
        ("grad_norm", "grad_norm", lambda value: f"{value * 1.0002:.9f}"),
        ("param_norm", "param_norm", lambda value: f"{value * 1.0002:.9f}"),
        ("tokens", "tokens", lambda value: f"{value - 1:.0f}"),
    ],
)
def test_every_metric_of_every_rank_is_checked(night, field, metric, change):
    night.rewrite(field, change, "acc_dp_static", rank=1, steps=[7])
    finding = night.check().run("acc_dp_static")["findings"][0]
    assert (finding["kind"], finding["metric"], finding["rank"], finding["step"]) == ("out_of_tolerance", metric, 1, 7)
    assert "global step 7," in night.files("acc_dp_static", 1)[0].read_text().splitlines()[finding["line"] - 1]


def test_opposite_rank_errors_do_not_cancel(night):
    night.shift(+1e-3, "acc_dp_dygraph", rank=0, steps=[5])
    night.shift(-1e-3, "acc_dp_dygraph", rank=1, steps=[5])
    outcome = night.check("--task", "dp")
    assert outcome.code == 1
    assert [finding["rank"] for finding in outcome.run("acc_dp_dygraph")["findings"]] == [0, 1]


def test_mp_ranks_must_agree_more_closely_than_with_the_truth(night):
    night.shift(2e-7, "acc_mp_static", rank=1, steps=[9])
    outcome = night.check("--task", "mp-static")
    assert (outcome.code, outcome.kinds("acc_mp_static")) == (1, {"ranks_disagree"})


@pytest.mark.parametrize("text", ["nan", "-nan", "-nan(ind)", "inf", "-inf", "NaN"])
@pytest.mark.parametrize("field", ["loss", "grad_norm"])
def test_non_finite_values_are_regressions(night, field, text):
    night.rewrite(field, lambda _: text, "acc_dp_dygraph", rank=1, steps=range(2, 21))
    outcome = night.check()
    assert (outcome.code, outcome.kinds("acc_dp_dygraph")) == (1, {"non_finite"})
    assert outcome.run("acc_dp_dygraph")["first_bad_step"] == 2


def test_an_exponent_is_part_of_the_number(night):
    night.rewrite("loss", lambda value: f"{value:.9f}e+03", "acc_single_static", steps=[4])
    assert night.check().run("acc_single_static")["max_abs_diff"] > 6000


def test_a_changed_digest_is_a_regression_and_is_named(night):
    night.edit(lambda text: re.sub(r"data_digest=\S+", "data_digest=other", text), "acc_mp_static", rank=1)
    outcome = night.check()
    assert (outcome.code, outcome.kinds("acc_mp_static")) == (1, {"fact_changed"})
    assert "rank 1 logs data_digest=other" in outcome.text


def test_everything_moved_is_told_from_one_mode(night):
    night.shift(1e-3, steps=range(3, 21))
    night.edit(lambda text: text.replace("paddlepaddle=3.3.1", "paddlepaddle=3.4.0"))
    outcome = night.check()
    assert {run["moved"] for run in outcome.report["runs"]} == {"everything"}
    assert "Changed since truth revision 1: paddlepaddle 3.3.1 -> 3.4.0" in outcome.text

    night.shift(1e-2, "acc_mp_static")
    assert night.check().run("acc_mp_static")["moved"] == "both"
    assert night.check("--task", "dp").run("acc_dp_static")["moved"] == "unknown"


def test_runs_within_the_truths_limit_must_still_agree_with_each_other(night):
    night.shift(+9e-7, "acc_single_dygraph")
    night.shift(-9e-7, "acc_single_static")
    outcome = night.check("--task", "single")
    assert outcome.code == 1
    assert outcome.run("acc_single_static")["findings"][0]["against"] == "acc_single_dygraph"


def test_a_regression_wins_over_a_broken_run(night):
    night.shift(1, "acc_dp_static")
    night.set_status("acc_mp_static", state="exited", exit_code=9)
    outcome = night.check()
    assert (outcome.code, outcome.run("acc_mp_static")["verdict"]) == (1, "broken")


def test_a_loosened_limit_is_reported(night):
    replace_in(night.truth, "acc_mp_static: {loss: {atol: 2.0e-06}", "acc_mp_static: {loss: {atol: 1e-7}")
    assert "limit loosened since truth revision 1: loss 1e-07 -> 2e-06 (acc_mp_static)" in night.check().text
