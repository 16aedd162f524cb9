"""The machine fails under a check. test_launch.py and training/test_red_nights.py kill its processes."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import GOOD_SCRIPT, read_report, start_check, wait_for, write_suite

needs_mounts = pytest.mark.skipif(
    subprocess.run("unshare -rm mount -t tmpfs none /mnt", shell=True, capture_output=True).returncode != 0,
    reason="this system allows no private mount namespace",
)


def check_on_disk(options, suite):
    """Check with a log root that is a file system of its own. The reports go elsewhere."""
    Path("logs").mkdir()
    check = [sys.executable, "-m", "accuracy.check", "--suite", suite, "--json", "kept.json", "--junit", "kept.xml"]
    mount = f'mount -t tmpfs -o {options} none logs && exec "$@"'
    done = subprocess.run(["unshare", "-rm", "sh", "-c", mount, "sh", *check], capture_output=True, text=True)
    assert done.returncode == 3
    assert "this is a bug" not in done.stderr
    assert Path("kept.xml").exists()
    return done.stdout + done.stderr, [run["verdict"] for run in read_report(Path("kept.json"))["runs"]]


@needs_mounts
def test_a_full_disk(tmp_path):
    fill = f'cat /dev/zero >"$ACCURACY_LOG_DIR/big"; {GOOD_SCRIPT}'
    said, verdicts = check_on_disk("size=256k", write_suite(tmp_path, {"a": GOOD_SCRIPT, "b": fill, "c": GOOD_SCRIPT}))
    assert verdicts == ["pass", "broken", "broken"]
    assert "No space left on device" in said


@needs_mounts
def test_a_read_only_log_root(tmp_path):
    said, verdicts = check_on_disk("ro", write_suite(tmp_path, {"a": "touch started"}))
    assert verdicts == ["broken"]
    assert "Read-only file system. Choose another --log-root" in said
    assert not Path("started").exists()


def test_a_killed_checker_leaves_the_finished_runs_in_every_report(tmp_path):
    suite = write_suite(tmp_path, {"a": GOOD_SCRIPT, "b": "touch started; sleep 300"})
    checker = start_check("--suite", suite, "--reports")
    try:
        wait_for(Path("started").exists)
    finally:
        checker.kill()
        checker.wait()
    report = read_report(Path("logs/latest/result.json"))
    assert [one["verdict"] for one in (report, *report["runs"])] == ["broken", "pass", "broken"]
    assert all("BROKEN" in Path("logs/latest", name).read_text() for name in ("report.md", "report.html"))
    assert "<error" in Path("logs/latest/junit.xml").read_text()
