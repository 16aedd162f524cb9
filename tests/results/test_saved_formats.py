"""Files as users stored them. They never change, and every later version must open them whole."""

import re
import shutil
from pathlib import Path

import pytest
from support import CORE_RUNS, DATA, read_report


@pytest.fixture(autouse=True)
def _saved_files(_own_folder):
    shutil.copytree(DATA / "formats", ".", dirs_exist_ok=True)
    for script in re.findall(r"script: ([\w.]+)", Path("accuracy.yaml").read_text()):
        Path(script).touch()


def test_the_suite_and_its_truth_still_judge_a_night(cli):
    outcome = cli("check", "--logs", DATA / "night")
    assert outcome.code == 0, outcome.text
    assert [run["name"] for run in outcome.report["runs"]] == CORE_RUNS
    assert [run["loss_limit"]["atol"] for run in outcome.report["runs"]] == [1e-6, 1e-6, 5e-6, 5e-6, 5e-6, 2e-6]


def test_the_result_is_still_a_night_in_the_history(cli):
    history = cli("history", "night").report
    assert (len(history["nights"]), history["passed_over"]) == (1, [])
    assert [run["name"] for run in history["runs"] if run["first_bad"]] == ["acc_dp_dygraph"]


def test_the_result_keeps_every_value_through_a_merge(cli):
    outcome = cli("merge", "night")
    assert outcome.code == 1
    for saved in read_report(Path("night/result.json"))["runs"]:
        del saved["log_dir"]
        assert {key: outcome.run(saved["name"])[key] for key in saved} == saved
