"""`--against`, `--bisect` and `--failed`."""

import shutil
import sys
from pathlib import Path

import pytest
from support import GOOD_SCRIPT, commit_all, git, printing, write_suite
from toy_logs import files, rows


def test_against_needs_no_truth_and_reads_latest_before_it_moves(cli, tmp_path):
    def check(script, *args):
        suite = write_suite(tmp_path, {"a": script})
        shutil.rmtree("groundtruth")
        return cli("check", "--suite", suite, *args)

    before = check(printing(3, 2, 1))
    assert before.code == 3
    assert check(printing(3, 2, 1), "--against", "logs/latest").code == 0
    moved = check(printing(3, 2, 1.5), "--against", before.report["log_dir"])
    assert (moved.code, moved.run("a")["first_bad_step"], moved.run("a")["update"]) == (1, 3, None)
    assert f"--against {before.report['log_dir']}" in moved.run("a")["reproduce"]


def test_a_broken_or_absent_run_is_no_standard(night, tmp_path):
    shutil.copytree(night.logs, "same")
    assert night.check("--against", "same").code == 0
    Path("same/acc_mp_static/status.json").write_text('{"state": "exited", "exit_code": 1}')
    assert night.check("--against", "same").kinds("acc_mp_static") == {"missing_truth"}
    Path("empty").mkdir()
    assert night.check("--against", "empty").code == 3
    assert night.check("--against", night.logs).code == 2


def test_a_change_of_build_is_said_once_for_all_runs(night):
    shutil.copytree(night.logs, "before")
    night.edit(lambda text: text.replace("paddlepaddle=3.3.1", "paddlepaddle=3.4.0"))
    outcome = night.check("--against", "before")
    assert (outcome.code, {run["since"] for run in outcome.report["runs"]}) == (0, {"before"})
    assert outcome.text.count("paddlepaddle 3.3.1 -> 3.4.0") == 1


def test_git_bisect_finds_the_commit_and_skips_one_that_crashes(tmp_path):
    bad, commits = printing(0.8, 0.7, 0.5), []
    for script in GOOD_SCRIPT, GOOD_SCRIPT, GOOD_SCRIPT, "exit 1", GOOD_SCRIPT, bad, bad, bad:
        write_suite(tmp_path, {"a": script})
        commits.append(commit_all("Work"))
    git("bisect", "start", commits[-1], commits[0])
    git("bisect", "run", sys.executable, "-m", "accuracy.check", "--suite", "suite.yaml", "--bisect")
    assert git("rev-parse", "refs/bisect/bad").startswith(commits[5])
    assert f"git bisect skip {commits[3]}" in git("bisect", "log")


def test_wrong_usage_stops_a_bisection(cli):
    assert cli("check", "--bisect", "--task", "nothing").code == 128


def test_failed_reruns_only_the_red_runs(cli, tmp_path):
    scripts = {"good": GOOD_SCRIPT, "moved": printing(1, 2, 3), "crashed": "exit 1"}
    suite = write_suite(tmp_path, scripts)
    assert cli("check", "--suite", suite, "--failed").code == 2
    cli("check", "--suite", suite)
    write_suite(tmp_path, dict.fromkeys(scripts, GOOD_SCRIPT))
    again = cli("check", "--suite", suite, "--failed")
    assert [run["name"] for run in again.report["runs"]] == ["moved", "crashed"]
    assert (again.code, again.report["partial"]) == (0, True)
    assert "nothing failed" in cli("check", "--suite", suite, "--failed").err


def test_a_retry_against_latest_is_still_held_against_the_good_night(gate, cli):
    gate()
    files(a=rows(0.5))
    assert [cli("check", "--against", "logs/latest").code for _ in range(3)] == [1, 1, 1]
    files(a=rows())
    assert cli("check", "--against", "logs/latest").code == 0


def test_failed_launches_and_judges_as_the_failed_check_did(cli, tmp_path, monkeypatch):
    script = f"if [[ $1$FLAGS_bug == --bugyes ]]; then {printing(1, 2, 3)}; else {GOOD_SCRIPT}; fi"
    suite = write_suite(tmp_path / "elsewhere", {"a": script})
    Path("elsewhere/groundtruth").rename("truths")
    with monkeypatch.context() as first:
        first.setenv("FLAGS_bug", "yes")
        assert cli("check", "--suite", suite, "--groundtruth", "truths", "--", "--bug").code == 1
    assert [cli("check", "--failed").code for _ in range(2)] == [1, 1]
    assert cli("check", "--failed", "--", "--mended").code == 0


def test_failed_brings_the_reference_that_a_run_disagreed_with(gate, cli):
    gate(b={})
    files(a=rows(-8e-6), b=rows(8e-6))
    assert cli("check").run("b")["verdict"] == "regression"
    assert cli("check", "--failed").code == 1


def test_a_subfolder_has_the_suite_and_the_logs_of_its_project(gate, cli, monkeypatch):
    gate()
    Path("src").mkdir()
    monkeypatch.chdir("src")
    assert cli("check").run("a")["verdict"] == "pass"
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("report", ["a.log", "accuracy.yaml", "groundtruth/a.cpu.yaml"])
def test_a_report_replaces_no_other_file(gate, cli, report):
    gate()
    before = Path(report).read_text()
    assert cli("check", "--markdown", report).code == 2
    assert Path(report).read_text() == before


def test_our_link_replaces_no_file_of_the_users(gate, cli):
    gate()
    Path("mine").mkdir()
    Path("mine/latest").write_text("global_step81000")
    assert cli("check", "--log-root", "mine").code == 2
    assert Path("mine/latest").read_text() == "global_step81000"
