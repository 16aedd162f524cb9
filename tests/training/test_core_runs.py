"""The six core runs, for real, against the shipped truth."""

import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import CORE_RUNS, ROOT, accuracy_process, alive, read_report, wait_for

from accuracy.parsing.log import last_step, read_log

SECRET = "never-upload-this"


@pytest.fixture(scope="module")
def nightly(tmp_path_factory):
    """The main job, in an environment that would mislead the launcher."""
    root = tmp_path_factory.mktemp("nightly")
    (root / "tmp").mkdir()
    hostile = {"TOKEN": SECRET, "CUDA_VISIBLE_DEVICES": "0", "PADDLE_NPROC_PER_NODE": "3", "TMPDIR": str(root / "tmp")}
    command = [ROOT / "scripts" / "nightly.sh", "--log-root", "logs"]
    done = subprocess.run(command, cwd=root, env=os.environ | hostile, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return root / "logs" / "latest"


def test_all_six_pass(nightly):
    runs = read_report(nightly / "result.json")["runs"]
    assert [(run["name"], run["verdict"], run["notes"]) for run in runs] == [(name, "pass", []) for name in CORE_RUNS]


def test_the_environment_is_left_nowhere(nightly):
    files = [path for path in nightly.parents[1].rglob("*") if path.is_file()]
    assert len(files) > len(CORE_RUNS)
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]


def test_the_recipe_can_show_bugs(nightly):
    table = read_log(nightly / "acc_single_dygraph" / "workerlog.0").table
    assert table["loss"].iloc[0] - table["loss"].iloc[-1] >= 0.5
    assert 0 < (table["grad_norm"] > 1.0).sum() < 20
    cosine = [1e-4 + 9e-4 * (1 + math.cos(math.pi * (step - 4) / 16)) / 2 for step in range(5, 21)]
    assert table["lr"].tolist() == pytest.approx([2.5e-4, 5e-4, 7.5e-4, 1e-3, *cosine], rel=1e-5)


def test_the_2021_parser_still_reads_our_lines(nightly):
    path = nightly / "acc_dp_static" / "workerlog.1"
    fields = [
        line[line.index("global step") :].split(",") for line in path.read_text().split("\n") if "global step" in line
    ]
    assert [float(row[3].split(":")[1]) for row in fields] == read_log(path).table["loss"].tolist()
    assert all(row[6].startswith(" learning rate: ") for row in fields)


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
