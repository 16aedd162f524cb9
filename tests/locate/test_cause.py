"""`check --locate` on a matrix, whose trainer is wrong when it gets certain flags together."""

from pathlib import Path

import pytest
from toy_logs import write_matrix

EVERYTHING = "modes+sharding=stage1+overlap=on+recompute=on+accumulate=on"
BUGS = {
    "--stage1 --overlap": (
        {"sharding": "stage1", "overlap": "on"},
        "sharding=stage1 and overlap=on; each alone passes",
    ),
    "--recompute": ({"recompute": "on"}, "recompute=on, even when all other options are plain"),
    " ": ({}, "no option is to blame"),
    "--stage1 --overlap --accumulate": (
        {"sharding": "stage1", "overlap": "on", "accumulate": "on"},
        "it passes without any one of them",
    ),
    "--overlap --recompute --accumulate\n--stage1": ({"sharding": "stage1"}, "sharding=stage1, even when"),
}


def locate(cli, bug, *args, more=""):
    write_matrix(more)
    assert cli("update", "--reason", "First", "--task", "modes+plain").code == 0
    Path("bug").write_text(f"{bug}\n")
    return cli("check", "--locate", *args)


@pytest.mark.parametrize("bug", BUGS)
def test_a_failed_run_is_cut_down_to_its_cause(cli, bug):
    cause, words = BUGS[bug]
    outcome = locate(cli, bug, "--task", EVERYTHING)
    assert (outcome.code, outcome.run(EVERYTHING)["cause"]) == (1, cause)
    assert words in outcome.text


def test_runs_with_one_cause_are_reported_once(cli):
    outcome = locate(cli, "--overlap")
    failed = [run for run in outcome.report["runs"] if run["verdict"] == "regression"]
    assert len(failed) > 2
    assert all(run["cause"] == {"overlap": "on"} for run in failed)
    assert outcome.text.count("Cause:") == 1


def test_a_cause_is_a_run_that_the_matrix_allows(cli):
    never = "    never:\n      - {sharding: none, overlap: on}\n"
    outcome = locate(cli, "--overlap", "--task", EVERYTHING, more=never)
    assert outcome.run(EVERYTHING)["cause"] == {"sharding": "stage1", "overlap": "on"}
    assert "each alone" not in outcome.text
