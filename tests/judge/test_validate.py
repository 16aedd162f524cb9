"""Anything unknown is broken, and each cause has a finding of its own."""

import re
import shutil

import pytest
from support import CORE_RUNS, replace_in, row

RUN = "acc_dp_static"
TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    step()\n'


def cut_before(text, step, field):
    return text[: text.index(field, text.index(f"global step {step},"))]


DAMAGE = {
    "one step missing": (lambda text: text.replace(row(text, 8), ""), {"missing_step"}),
    "last step missing": (lambda text: text.replace(row(text, 20), ""), {"missing_step"}),
    "step repeated": (lambda text: text.replace(row(text, 8), row(text, 8) * 2), {"repeated_step"}),
    "step misnumbered": (lambda text: text.replace("step 8,", "step 7,"), {"repeated_step", "missing_step"}),
    "step added": (lambda text: text + row(text, 20).replace("step 20,", "step 21,"), {"extra_step"}),
    "cut in the loss": (lambda text: cut_before(text, 20, ", speed")[:-6], {"cut_line", "missing_step"}),
    "cut before the loss": (lambda text: cut_before(text, 20, "loss"), {"cut_line", "missing_step"}),
    "cut between fields": (lambda text: cut_before(text, 20, " grad_norm"), {"cut_line"}),
    "cut in the last number": (lambda text: text[: text.rindex("256") + 2], {"cut_line", "missing_step"}),
    "cut in the middle": (lambda text: text.replace(row(text, 8), row(text, 8)[:92] + "\n"), {"cut_line"}),
    "two lines run together": (
        lambda text: text.replace(row(text, 8), row(text, 8)[:92]),
        {"cut_line", "missing_step"},
    ),
    "launched twice": (lambda text: text * 2, {"segments"}),
    "second launch died early": (lambda text: text + text[: text.index("fact")], {"segments"}),
    "empty": (lambda text: "", {"missing_step", "missing_fact"}),
    "binary": (lambda text: "\x00\x01\x02" * 50, {"missing_step", "missing_fact"}),
    "metric gone": (lambda text: re.sub(r", grad_norm: [\d.]+", "", text), {"missing_metric"}),
    "fact gone": (lambda text: re.sub(r".*fact weights_digest.*\n", "", text), {"missing_fact"}),
    "another device": (lambda text: text.replace("device=cpu", "device=xpu"), {"missing_truth"}),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damaged_log(night, name):
    change, kinds = DAMAGE[name]
    night.edit(change, RUN, rank=1)
    outcome = night.check()
    assert (outcome.code, outcome.kinds(RUN)) == (3, kinds)
    assert [run["name"] for run in outcome.report["runs"] if run["verdict"] != "pass"] == [RUN]


def test_missing_steps_are_named(night):
    night.edit(lambda text: text[: text.index(row(text, 2))], RUN, rank=0)
    assert "rank 0: the log lacks steps 2-20" in night.check().text


def test_missing_extra_and_unreadable_ranks(night):
    first, second = night.files(RUN)
    shutil.copy(first, first.with_name("workerlog.2"))
    assert night.check().kinds(RUN) == {"extra_rank"}
    first.with_name("workerlog.2").unlink()
    second.unlink()
    assert night.check().kinds(RUN) == {"missing_rank"}
    second.mkdir()
    assert night.check().kinds(RUN) == {"unreadable_log"}


def test_an_empty_folder_is_no_pass(cli, tmp_path):
    outcome = cli("check", "--logs", tmp_path)
    assert outcome.code == 3
    assert [run["verdict"] for run in outcome.report["runs"]] == ["broken"] * len(CORE_RUNS)


def test_logs_are_judged_by_what_their_check_planned(night):
    (night.logs / "result.json").write_text('{"runs": [{"name": "acc_dp_dygraph"}, {"name": "acc_dp_static"}]}')
    outcome = night.check()
    assert outcome.code == 0
    assert "Not run: single, sharding, mp" in outcome.out
    shutil.rmtree(night.logs / RUN)
    assert night.check().code == 3


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        ({"state": "exited", "exit_code": 1}, "crash"),
        ({"state": "exited"}, "crash"),
        ({"state": "timeout", "exit_code": 0}, "timeout"),
        ({"state": "running"}, "unfinished"),
        ({"state": "interrupted", "exit_code": 0}, "unfinished"),
        ({"state": "fine"}, "unfinished"),
    ],
)
def test_perfect_numbers_do_not_excuse_a_bad_exit(night, status, kind):
    night.set_status(RUN, **status)
    outcome = night.check()
    assert (outcome.code, outcome.kinds(RUN)) == (3, {kind})


def test_logs_without_a_status_say_so_and_a_final_error_still_counts(night):
    (night.logs / RUN / "status.json").unlink()
    outcome = night.check()
    assert outcome.code == 0
    assert f"exit status is unknown ({RUN})" in outcome.text
    night.edit(lambda text: text + TRACEBACK + "ValueError: late\n", RUN, rank=1)
    assert night.check().kinds(RUN) == {"crash"}


@pytest.mark.parametrize(
    ("ending", "shown"),
    [
        (TRACEBACK + "ValueError: the real cause\n", "rank 1 failed first: ValueError: the real cause"),
        ("\n", "rank 1 ended"),
    ],
)
def test_a_crash_shows_the_rank_that_failed_first(night, ending, shown):
    night.set_status(RUN, state="exited", exit_code=241)
    night.edit(lambda text: text + TRACEBACK + "RuntimeError: Connection closed by peer\n", RUN, rank=0)
    night.edit(lambda text: text + ending, RUN, rank=1)
    outcome = night.check()
    assert shown in outcome.text
    assert "closed by peer" not in outcome.text


@pytest.mark.parametrize(
    ("source", "posing_as", "fact"),
    [
        ("acc_dp_static", "acc_sharding_static", "optimizer_moments"),
        ("acc_single_dygraph", "acc_single_static", "program_ops"),
        ("acc_single_static", "acc_mp_static", "parameters"),
    ],
)
def test_the_right_numbers_from_the_wrong_mode_are_broken(night, source, posing_as, fact):
    sources = night.files(source)
    for rank, path in enumerate(night.files(posing_as)):
        shutil.copy(sources[rank % len(sources)], path)
    outcome = night.check()
    assert (outcome.code, outcome.kinds(posing_as)) == (3, {"mode_not_proven"})
    assert outcome.run(posing_as)["findings"][0]["metric"] == fact


def test_both_ranks_on_one_shard_are_broken(night):
    shutil.copy(*night.files(RUN))
    assert night.check().kinds(RUN) == {"mode_not_proven"}


def test_a_coarse_log_is_broken_and_its_rounding_is_no_regression(night):
    night.rewrite("loss", lambda value: f"{value:.4f}", RUN)
    outcome = night.check()
    assert (outcome.code, outcome.kinds(RUN)) == (3, {"coarse_log"})


@pytest.mark.parametrize(("choice", "code"), [("1", 1), ("2", 0), ("last", 0), ("stitch", 1), ("3", 3)])
def test_segments_choose_between_a_bad_launch_and_a_good_one(night, choice, code):
    good = night.files("acc_single_static")[0].read_text()
    night.shift(0.1, "acc_single_static")
    night.edit(lambda bad: bad + good, "acc_single_static")
    assert night.check().code == 3
    assert night.check("--task", "acc_single_static", "--segments", choice).code == code


def test_without_truth_the_modes_are_still_compared(night):
    night.truth.unlink()
    outcome = night.check()
    assert (outcome.code, outcome.kinds(RUN)) == (3, {"missing_truth"})
    assert f"Record it: python -m accuracy.update --logs {night.logs} --groundtruth" in outcome.text
    night.shift(1e-3, RUN)
    assert night.check().run(RUN)["verdict"] == "regression"


def test_the_platform_chooses_the_truth(night):
    assert "no truth for the recipe gpt on A100" in night.check("--platform", "A100").text


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"  7: .*\n", ""),
        (r"(  7: \{loss: )[\d.]+", r'\1"nan"'),
        (r", grad_norm: [\d.]+", ""),
        (r", loss_shard\w+: [\d.]+", ""),
        (r"  data_digest: .*\n", ""),
    ],
)
def test_a_gap_in_the_truth_is_no_pass(night, pattern, replacement):
    text = night.truth.read_text()
    replace_in(night.truth, text, re.sub(pattern, replacement, text))
    outcome = night.check("--task", "acc_dp_dygraph")
    assert (outcome.code, outcome.kinds("acc_dp_dygraph")) == (3, {"missing_truth"})


def test_a_rank_that_hangs_is_named_and_not_the_one_that_gave_up_on_it(night):
    timeout = (
        "terminate called after throwing an instance of 'gloo::TimeoutException'\n"
        "  what():  [/paddle/third_party/gloo/gloo/transport/tcp/unbound_buffer.cc:80] TIMEOUT self_rank = none\n"
    )
    night.edit(lambda text: text + timeout, "acc_dp_dygraph", rank=0)
    night.set_status("acc_dp_dygraph", state="exited", exit_code=250)
    assert "rank 1 went silent, and the others timed out waiting for it" in night.check().text
