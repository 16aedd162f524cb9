"""`--against`, `--bisect` and `--failed`."""

import shutil
import sys
from pathlib import Path

from support import GOOD_SCRIPT, commit_all, git, printing, write_suite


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
