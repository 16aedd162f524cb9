"""The stage and the sentence of evidence. tests/training/test_faults.py does the same with real bugs."""

import random
import re

import pytest
from support import CORPUS, needs_corpus

LATER = range(2, 21)
RUN = "acc_dp_static"


def scaled(factor):
    return lambda value: f"{value * factor:.9f}"


def test_a_wrong_first_loss_is_the_forward_pass(night):
    night.shift(1e-3, "acc_dp_dygraph", rank=1)
    run = night.check().run("acc_dp_dygraph")
    assert (run["stage"], run["evidence"]) == (
        "forward",
        "The loss is wrong at step 1 on rank 1 only, before any update.",
    )


@pytest.mark.parametrize(
    ("factor", "said"), [(2, "exactly 2x, the number of ranks"), (0.5, "exactly 1/2"), (1.1, "1.1x")]
)
def test_a_wrong_norm_under_a_right_loss_is_the_gradient(night, factor, said):
    night.rewrite("grad_norm", scaled(factor), RUN)
    night.shift(1e-3, RUN, steps=LATER)
    outcome = night.check()
    assert (outcome.run(RUN)["stage"], outcome.run(RUN)["first_bad_step"]) == ("gradient", 1)
    assert f"Likely stage: gradient. The loss is right at step 1 but the gradient norm is {said}" in outcome.text


def test_a_rate_that_comes_one_step_late_is_the_schedule(night):
    def delay(text):
        rates = iter(["0.00000e+00", *re.findall(r"learning rate: ([^,]+)", text)])
        return re.sub(r"(learning rate: )[^,]+", lambda found: found[1] + next(rates), text)

    night.edit(delay, RUN)
    only_logged = night.check().run(RUN)
    assert (only_logged["verdict"], only_logged["stage"]) == ("regression", None)
    assert "but every loss is equal" in only_logged["evidence"]

    night.shift(1e-3, RUN, steps=LATER)
    run = night.check().run(RUN)
    assert run["stage"] == "schedule"
    assert "one step late" in run["evidence"]


def test_wrong_weights_after_a_right_gradient_are_the_optimizer(night):
    night.rewrite("param_norm", scaled(1.001), RUN)
    night.shift(1e-4, RUN, steps=LATER)
    assert night.check().run(RUN)["stage"] == "optimizer"


def test_differences_of_a_few_last_bits_are_drift(night):
    night.shift(2e-6, "acc_single_static", steps=range(9, 21, 2))
    run = night.check().run("acc_single_static")
    assert (run["verdict"], run["stage"]) == ("regression", "drift")


def test_the_other_runs_narrow_it_down(night):
    night.shift(1e-3, "*static")
    outcome = night.check()
    assert "All runs that moved have `static` in their names." in outcome.text
    assert outcome.run("acc_dp_dygraph")["stage"] is None


def test_replicas_that_part_are_caught_under_a_right_loss(night):
    night.rewrite("weights_crc", lambda value: f"{value + 1:.0f}", RUN, rank=1, steps=range(7, 21))
    outcome = night.check()
    assert (outcome.code, outcome.kinds(RUN), outcome.run(RUN)["first_bad_step"]) == (1, {"ranks_disagree"}, 7)


def test_a_log_with_only_a_loss_names_what_would_settle_it(cli, write):
    expected, actual = (write("".join(f"{step} {5 - step * slope:.6f}\n" for step in range(9))) for slope in (0.1, 0.2))
    run = cli("compare", expected, actual).report["runs"][0]
    assert run["stage"] is None
    assert "grad_norm and lr on both sides would settle it" in run["evidence"]


def test_amplified_noise_is_drift_and_a_smooth_bend_of_its_size_is_not(cli, write):
    draw = random.Random(0)

    def stage(error):
        logs = (
            write("".join(f"step={step} loss={9 - step / 50 + one(step):.7f}\n" for step in range(1, 101)))
            for one in (lambda _: 0, error)
        )
        return cli("compare", *logs).report["runs"][0]["stage"]

    assert stage(lambda step: draw.gauss(0, 1e-4) * (step > 1)) == "drift"
    assert stage(lambda step: 3e-6 * (step - 1)) != "drift"


@needs_corpus
@pytest.mark.parametrize(
    ("pair", "is_drift"),
    [
        ("torchtitan_llama3_cuda_vs_rocm", True),
        ("megatron_gpt_first_vs_second_run", True),
        ("torchtitan_llama3_shuffle_fix", False),
        ("megatron_moe_gradnorm_fix", False),
    ],
)
def test_public_pairs_of_noise_and_of_real_changes(cli, pair, is_drift):
    run = cli("compare", *sorted(CORPUS.glob(f"golden/{pair}.?.*"))).report["runs"][0]
    assert run["evidence"]
    assert (run["stage"] == "drift") == is_drift
