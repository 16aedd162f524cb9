"""`merge`, and the logs of several nodes."""

import json
import shutil
from pathlib import Path

import pytest
from support import GOOD_SCRIPT, commit_all, printing, write_suite
from toy_logs import files, rows


@pytest.fixture
def machines(cli, tmp_path):
    """Run each task under a log root of its own."""

    def run(script=GOOD_SCRIPT, between=lambda: None):
        write_suite(tmp_path, {"a": GOOD_SCRIPT, "b": script}).rename("accuracy.yaml")
        commit_all("First")
        for task in "ab":
            cli("check", "--task", task, "--log-root", f"logs-{task}")
            between()
        return "logs-a/latest", "logs-b"

    return run


def test_two_machines_make_one_report(cli, machines):
    outcome = cli("merge", *machines())
    assert (outcome.code, [run["name"] for run in outcome.report["runs"]]) == (0, ["a", "b"])


def test_a_regression_keeps_its_findings_and_its_picture(cli, machines):
    folders = machines(printing(0.8, 0.9, 0.6))
    outcome = cli("merge", *folders, "--html", "merged.html")
    assert outcome.code == 1
    assert outcome.run("b") == json.loads(Path("logs-b/latest/result.json").read_text())["runs"][0]
    assert Path("merged.html").read_text().count("<img") == 2


def test_an_absent_run_or_folder_is_broken(cli, machines):
    first, second = machines()
    assert cli("merge", first).kinds("b") == {"missing_run"}
    assert cli("merge", first, "--task", "a").code == 0
    assert cli("merge", first, second, "never-uploaded").code == 3


def test_different_commits_are_broken(cli, machines):
    outcome = cli("merge", *machines(between=lambda: commit_all("Next")))
    assert (outcome.code, outcome.kinds("merge")) == (3, {"mixed_commits"})


@pytest.mark.parametrize("in_one_folder", [False, True])
def test_every_machine_below_a_folder_counts(gate, cli, in_one_folder):
    gate()
    for machine, shift in ("first", 0.5), ("second", 0):
        files(a=rows(shift))
        cli("check", "--log-root", f"downloads/{machine}")
    for number, night in enumerate(sorted(Path("downloads").glob("*/2*")) if in_one_folder else []):
        night.rename(f"downloads/{night.name[:17]}-{number + 2}")
    assert cli("merge", "downloads").code == 1
    failed = min(Path("downloads").glob("**/2*/result.json"))
    failed.write_text(failed.read_text()[:100])
    assert cli("merge", "downloads").code == 3


def test_a_machines_later_check_replaces_only_the_runs_that_it_trained_again(gate, cli):
    gate(b={})
    files(b=rows(0.5))
    cli("check", "--task", "b")
    cli("check", "--task", "a")
    assert cli("merge", "logs").code == 1
    files(b=rows())
    cli("check", "--task", "b")
    assert cli("merge", "logs").code == 0


@pytest.mark.parametrize("change", [{"started": "2020-01-05T02:00:00+00:00"}, {"trainer_flags": ["--seed", "2"]}])
def test_parts_that_are_not_of_one_night_are_broken(cli, machines, change):
    folders = machines()
    result = Path("logs-a/latest/result.json")
    result.write_text(json.dumps(json.loads(result.read_text()) | change))
    assert cli("merge", *folders).kinds("merge") == {"mixed_commits"}


@pytest.fixture
def nodes(night):
    """The night's dp run, as two nodes would have left it."""
    for node in 0, 1:
        (folder := Path(f"node{node}/acc_dp_dygraph")).mkdir(parents=True)
        shutil.copy(night.logs / "acc_dp_dygraph" / f"workerlog.{node}", folder)
        status = {"state": "exited", "exit_code": 0, "node": node, "nodes": 2}
        (folder / f"status.node{node}.json").write_text(json.dumps(status))
    return ["--task", "acc_dp_dygraph", "--groundtruth", night.groundtruth, "--logs", "node0", "--logs", "node1"]


def test_the_nodes_are_judged_together_and_a_missing_one_is_broken(cli, nodes):
    assert cli("check", *nodes).code == 0
    alone = cli("check", *nodes[:-2])
    assert alone.code == 3
    assert "node 1" in alone.text


@pytest.mark.parametrize("status", [{"state": "exited", "exit_code": 1}, {"state": "running"}])
def test_every_node_must_have_ended_well(cli, nodes, status):
    Path("node1/acc_dp_dygraph/status.node1.json").write_text(json.dumps(status | {"node": 1, "nodes": 2}))
    assert cli("check", *nodes).code == 3
