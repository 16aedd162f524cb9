"""Files that use the keys added to schema 1, as users stored them. They never change, and must always open whole."""

import shutil
from pathlib import Path

import pytest
from support import DATA, read_report

from accuracy.truth.fingerprints import load_fingerprints
from accuracy.truth.store import read_truth


@pytest.fixture(autouse=True)
def _saved_files(_own_folder):
    shutil.copytree(DATA / "formats-extended", ".", dirs_exist_ok=True)


def test_the_suite_its_truths_and_its_logs_still_give_the_same_night(cli):
    saved, outcome = read_report(Path("night/result.json")), cli("check", "--logs", "night")
    assert (outcome.code, outcome.report["skipped"]) == (0, ["probed"])
    for key in "name", "verdict", "loss_limit", "max_abs_diff":
        assert [run[key] for run in outcome.report["runs"]] == [run[key] for run in saved["runs"]]
    assert outcome.run("noisy")["noise"][0]["runs"] == 3


@pytest.mark.parametrize("folder", ["night", "located"])
def test_a_result_keeps_every_value_through_a_merge(cli, folder):
    outcome = cli("merge", folder)
    for saved in read_report(Path(folder, "result.json"))["runs"]:
        del saved["log_dir"]
        assert {key: outcome.run(saved["name"])[key] for key in saved} == saved


def test_the_fingerprints_still_belong_to_their_truth():
    assert 1 in load_fingerprints(Path("located"), read_truth(Path("located/llama_tied.cpu.yaml")))
