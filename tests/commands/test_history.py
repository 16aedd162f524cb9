"""`history` and `--keep`, on nights that really ran."""

import shutil
from pathlib import Path

import pytest
from support import GOOD_SCRIPT, commit_all, printing, start_check, wait_for, write_suite

BAD_SCRIPT = printing(0.8, 0.9, 0.6)


@pytest.fixture
def run_night(cli, tmp_path):
    def run(script, *args):
        suite = write_suite(tmp_path, {"steady": GOOD_SCRIPT, "watched": script})
        return Path(cli("check", "--suite", suite, *args).report["log_dir"])

    return run


def with_version(script, version):
    return f'{script}; echo "env paddlepaddle={version}" >>"$ACCURACY_LOG_DIR/workerlog.0"'


def test_the_first_bad_night_with_its_commits_and_versions(cli, tmp_path):
    commits, folders = [], []
    for script, version in (GOOD_SCRIPT, "3.3"), (GOOD_SCRIPT, "3.3"), (BAD_SCRIPT, "3.4"), (BAD_SCRIPT, "3.4"):
        suite = write_suite(tmp_path, {"a": with_version(script, version)})
        commits.append(commit_all("A day's work"))
        folders.append(Path(cli("check", "--suite", suite).report["log_dir"]).name)
    outcome = cli("history")
    assert outcome.code == 0
    assert [night["verdict"] for night in outcome.run("a")["nights"]] == ["pass", "pass", "regression", "regression"]
    assert f"First bad night: {folders[2]} (commit {commits[2]}, Paddle 3.4)" in outcome.text
    assert f"Last good night: {folders[1]} (commit {commits[1]}, Paddle 3.3)" in outcome.text
    assert "2.0e-01 R" in outcome.out
    assert not outcome.run("a")["flaky"]
    assert max(map(len, outcome.out.splitlines())) <= 80


def test_a_rerun_that_passes_shows_a_flake_and_leaves_the_night_red(cli, run_night):
    run_night(GOOD_SCRIPT)
    run_night(BAD_SCRIPT)
    run_night(GOOD_SCRIPT, "--failed")
    outcome = cli("history")
    assert [night["verdict"] for night in outcome.report["nights"]] == ["pass", "regression"]
    assert (outcome.run("watched")["flaky"], outcome.run("steady")["flaky"]) == (True, False)


@pytest.mark.parametrize(("errors", "drifts"), [([1, 3, 5, 7], True), ([7, 1, 7, 3], False), ([7, 7, 7, 7], False)])
def test_drift_toward_the_limit(cli, run_night, errors, drifts):
    for error in errors:
        run_night(printing(0.8, 0.7, 0.6 + error * 1e-7))
    outcome = cli("history")
    assert ("Drift: the run went from 10% to 70% of its limit in 4 nights" in outcome.text) == drifts
    assert bool(outcome.run("watched")["drift"]) == drifts


def test_damaged_folders_are_named_and_passed_over(cli, run_night):
    good, cut, foreign, empty, unfinished = (run_night(GOOD_SCRIPT) / "result.json" for _ in range(5))
    cut.write_text(cut.read_text()[:200])
    foreign.write_text('{"schema": 1, "runs": [3]}')
    empty.unlink()
    unfinished.write_text(unfinished.read_text().replace('"finished": true', '"finished": false'))
    outcome = cli("history")
    assert [night["log_dir"] for night in outcome.report["nights"]] == [str(good.parent)]
    assert all(str(path.parent) in outcome.text for path in (cut, foreign, empty, unfinished))


def test_downloaded_folders_are_ordered_by_their_time_not_their_name(cli, run_night):
    for name, script in ("z", GOOD_SCRIPT), ("a", BAD_SCRIPT):
        shutil.move(run_night(script), Path("downloads", name, "artifact"))
    assert [night["verdict"] for night in cli("history", "downloads").report["nights"]] == ["pass", "regression"]


def test_no_night_is_an_error(cli, tmp_path):
    assert (cli("history").code, cli("history", tmp_path).code) == (2, 3)


def test_keep_removes_only_old_folders_of_ours(run_night):
    theirs = [Path("logs", name) for name in ("2020-01-01T000000", "notes", "../outside")]
    for folder in theirs:
        folder.mkdir(parents=True)
    Path("outside/.accuracy").touch()
    Path("logs/2020-01-02T000000").symlink_to("../outside")
    nights = [run_night(BAD_SCRIPT), run_night(BAD_SCRIPT), run_night(BAD_SCRIPT, "--keep", 2)]
    nights.append(run_night(BAD_SCRIPT, "--failed", "--keep", 2))
    assert [folder.exists() for folder in nights] == [False, True, True, True]
    assert all(folder.exists() for folder in theirs)


def test_keep_spares_a_night_that_is_still_running(run_night, tmp_path):
    script = f"touch started; until [ -e done ]; do sleep 0.05; done; {GOOD_SCRIPT}"
    slow = start_check("--suite", write_suite(tmp_path / "slow", {"a": script}))
    try:
        wait_for(Path("slow/started").exists)
        run_night(GOOD_SCRIPT, "--keep", 1)
    finally:
        Path("slow/done").touch()
    assert slow.wait() == 0
