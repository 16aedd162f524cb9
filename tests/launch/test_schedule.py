"""Runs side by side, GPUs, and runs that are stopped early."""

from pathlib import Path

import pytest
from support import GOOD_SCRIPT, printing, replace_in, write_suite


def meeting(own, other):
    """It ends only if the other runs at the same time."""
    return f"echo $CUDA_VISIBLE_DEVICES >{own}; until [ -e {other} ]; do sleep 0.05; done; {GOOD_SCRIPT}"


@pytest.mark.parametrize(("options", "code"), [(["--jobs", 2], 0), (["--jobs", 1, "--timeout", 1], 3)])
def test_jobs_run_side_by_side(cli, tmp_path, options, code):
    suite = write_suite(tmp_path, {"a": meeting("a", "b"), "b": meeting("b", "a")})
    outcome = cli("check", "--suite", suite, *options)
    assert (outcome.code, [run["name"] for run in outcome.report["runs"]]) == (code, ["a", "b"])


def test_a_run_that_must_be_alone_is(cli, tmp_path):
    script = f"mkdir busy || exit; sleep 0.3; rmdir busy; {GOOD_SCRIPT}"
    assert (
        cli("check", "--suite", write_suite(tmp_path, dict.fromkeys("abc", script), alone=True), "--jobs", 3).code == 0
    )


def test_each_run_gets_gpus_of_its_own(cli, tmp_path):
    suite = write_suite(tmp_path, {"a": meeting("a", "b"), "b": meeting("b", "a")}, gpus=2)
    assert cli("check", "--suite", suite, "--gpus", "4,5,6,7", "--platform", "cpu").code == 0
    assert [Path(name).read_text() for name in "ab"] == ["4,5\n", "6,7\n"]


def test_too_few_gpus_is_an_error_before_the_launch(cli, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    for options, said in (["--task", "full-size"], "this machine shows 1"), (["--gpus", "3"], "--gpus names 1"):
        outcome = cli("check", *options)
        assert outcome.code == 2
        assert f"needs 2 GPUs, and {said}" in outcome.err
    assert not Path("logs").exists()


def test_a_run_on_another_device_than_declared_is_broken(cli, tmp_path):
    script = f'{GOOD_SCRIPT}; echo "env device=cpu" >>"$ACCURACY_LOG_DIR/workerlog.0"'
    outcome = cli("check", "--suite", write_suite(tmp_path, {"a": script}, device="gpu"), "--gpus", "0")
    assert (outcome.code, outcome.kinds("a")) == (3, {"wrong_device"})


def test_fail_fast_stops_the_bad_run_and_no_other(cli, tmp_path):
    scripts = {"slow": printing(0.8, 0.7, 0.6, pause=0.5), "bad": printing(0.8, 0.9) + "; sleep 100; touch finished"}
    outcome = cli("check", "--suite", write_suite(tmp_path, scripts), "--fail-fast", "--jobs", 2)
    assert (outcome.code, outcome.run("slow")["verdict"], outcome.run("bad")["first_bad_step"]) == (1, "pass", 2)
    assert not Path("finished").exists()


def test_fail_fast_waits_for_the_end_of_a_line(cli, tmp_path):
    pieces = r"'step=1 loss=0.800000\nstep=2 loss=0.' '700000\nstep=3 loss=0.600000\n'"
    script = f'for piece in {pieces}; do printf "$piece"; sleep 1; done >"$ACCURACY_LOG_DIR/workerlog.0"'
    assert cli("check", "--suite", write_suite(tmp_path, {"a": script}), "--fail-fast").code == 0


def test_a_silent_run_is_stopped_and_a_slow_one_is_not(cli, tmp_path):
    scripts = {"slow": printing(0.8, 0.7, 0.6, pause=1.5), "silent": printing(0.8) + "; sleep 300"}
    outcome = cli("check", "--suite", write_suite(tmp_path, scripts), "--stall-timeout", 4, "--jobs", 2)
    assert (outcome.kinds("slow"), outcome.kinds("silent")) == (set(), {"stalled", "missing_step"})


def test_time_in_a_queue_has_a_clock_of_its_own(cli, tmp_path):
    suite = write_suite(tmp_path, {"a": f"sleep 3; {GOOD_SCRIPT}"}, timeout=2, stall_timeout=2, queue_timeout=60)
    assert cli("check", "--suite", suite).code == 0
    replace_in(suite, "queue_timeout: 60", "queue_timeout: 0.5")
    assert cli("check", "--suite", suite).kinds("a") == {"timeout"}
