"""A fresh log must hold numbers that this launch computed."""

from pathlib import Path

import pytest
from toy_logs import files, rows

from accuracy.launch import collect

TRAIN = "mkdir -p out/checkpoint-8 scratch; for log in out out/checkpoint-8 scratch; do cp a.log $log/train.log; done"
IDLE = {
    "it saves its history again": 'history=$(cat out/train.log); echo "$history" >out/train.log',
    "it resumes from its last checkpoint": "cp out/checkpoint-8/train.log out/",
    "it copies an old log into place": "cp scratch/train.log out/",
    "it only touches the log": "touch out/train.log",
}


@pytest.fixture
def script(gate):
    Path("train.sh").write_text(TRAIN)
    gate(own={"command": ["bash", "train.sh"], "logs": "out/train.log"})
    return Path("train.sh")


@pytest.mark.parametrize("how", IDLE)
def test_a_run_that_trains_nothing_is_broken_every_night(cli, script, how):
    script.write_text(IDLE[how])
    assert [cli("check").kinds("a") for _ in range(2)] == [{"stale_log"}] * 2


def test_old_numbers_on_standard_output_are_no_better(gate, cli):
    Path("train.sh").write_text("[[ -e history.log ]] && exec cat history.log; tee history.log <a.log")
    gate(own={"command": ["bash", "train.sh"]})
    assert cli("check").kinds("a") == {"stale_log"}


@pytest.mark.parametrize("before", ["", "rm -r out;", "mv out/train.log out/train.old;"])
def test_a_trainer_that_computes_the_same_numbers_again_passes(cli, script, before):
    script.write_text(f"{before} {TRAIN}; cat out/train.log")
    assert cli("check").code == 0


def test_reading_other_numbers_is_no_fault(cli, script):
    files(a=rows(0.5))
    script.write_text(f"cat out/train.log; {TRAIN}")
    assert cli("check").kinds("a") == {"out_of_tolerance"}


def test_a_log_that_cannot_be_watched_is_not_taken_on_trust(cli, script, monkeypatch):
    monkeypatch.setattr(collect, "WATCHED_FILES", 0)
    script.write_text("touch out/train.log")
    outcome = cli("check")
    assert (outcome.kinds("a"), "cannot show whether the run wrote that again" in outcome.text) == ({"stale_log"}, True)


def test_a_killed_trainer_is_a_crash_whatever_the_script_does_next(cli, script):
    Path("train").write_text("kill -9 $$")
    script.write_text("bash train\ncp a.log out/train.log")
    assert cli("check").kinds("a") == {"crash"}
