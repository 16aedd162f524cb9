"""Real runs that go wrong."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import ROOT, accuracy_process, alive, read_report, start_check, wait_for

from accuracy.parsing.log import last_step


def test_the_intended_change_of_2021(cli):
    where = ["--task", "acc_single_dygraph", "--task", "acc_dp_static", "--groundtruth", "truth"]
    assert cli("update", *where, "--reason", "Per-tensor clipping", "--", "--grad_clip_style", "per_tensor").code == 0

    red = cli("check", *where)
    assert red.code == 1
    assert all(run["first_bad_step"] > 1 and run["moved"] == "everything" for run in red.report["runs"])
    assert "grad_clip_style per_tensor -> global" in red.text

    updated = cli("update", "--logs", "logs/latest", "--groundtruth", "truth", "--reason", "Clip by the global norm")
    assert updated.code == 0
    assert "revision 1 -> 2" in updated.text
    assert "step 1 moved" not in updated.text
    assert cli("check", *where).code == 0


def test_sharding_that_shards_nothing_is_broken(cli):
    outcome = cli("check", "--task", "sharding", "--", "--use_sharding", "false")
    assert (outcome.code, outcome.kinds("acc_sharding_static")) == (3, {"mode_not_proven"})


def test_a_crash_shows_the_failing_ranks_own_error(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import logging, os\n"
        "def fail(record):\n"
        "    if 'global step 3,' in record.getMessage():\n"
        "        raise ValueError('planted in rank 1')\n"
        "    return True\n"
        "if os.environ.get('PADDLE_TRAINER_ID') == '1':\n"
        "    logging.getLogger('PaddleNLP').addFilter(fail)\n"
    )
    outcome = accuracy_process("accuracy.check", "--task", "acc_dp_dygraph", env=os.environ | {"PYTHONPATH": "."})
    assert outcome.code == 3
    assert "rank 1 failed first: ValueError: planted in rank 1" in outcome.text


@pytest.mark.parametrize(
    "command",
    [[sys.executable, "-m", "accuracy.check", "--task", "acc_dp_dygraph", "--"], [ROOT / "scripts/acc_dp_dygraph.sh"]],
    ids=["check", "by hand"],
)
def test_sigterm_ends_the_real_workers(command):
    process = subprocess.Popen(
        [*command, "--max_steps", "100000"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        wait_for(lambda: any(map(last_step, Path("logs").glob("*/acc_dp_dygraph/workerlog.1"))))
        started = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.send_signal(signal.SIGTERM)
    assert process.wait() not in (0, 1)
    assert len(started) >= 3
    assert not [child for child in started if alive(child.pid)]


@pytest.mark.parametrize("victim", ["checker", "launcher", "worker"])
def test_sigkill_leaves_no_worker_and_no_pass(victim):
    checker = start_check("--task", "acc_dp_dygraph", "--", "--max_steps", "100000")
    try:
        wait_for(lambda: any(map(last_step, Path("logs").glob("2*/acc_dp_dygraph/workerlog.1"))))
        started = psutil.Process(checker.pid).children(recursive=True)
        launcher = next(one for one in started if one.cmdline()[2:3] == ["launcher"])
        {"checker": checker, "launcher": launcher, "worker": launcher.children()[-1]}[victim].kill()
        assert checker.wait(120) != 0
    finally:
        checker.terminate()
    wait_for(lambda: not any(alive(one.pid) for one in started))
    (run,) = read_report(Path("logs/latest/result.json"))["runs"]
    assert ("unfinished" if victim == "checker" else "crash") in {finding["kind"] for finding in run["findings"]}


def test_two_nightlies_at_once_give_the_numbers_of_one(matrix):
    command = [ROOT / "scripts" / "nightly.sh", "--task", "acc_dp_static", "--log-root", "logs"]
    nightlies = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)]
    assert [nightly.wait() for nightly in nightlies] == [0, 0]
    curves = [read_report(path)["runs"][0]["curves"] for path in Path("logs").glob("2*/result.json")]
    assert curves == [matrix.outcome.run("acc_dp_static")["curves"]] * 2
