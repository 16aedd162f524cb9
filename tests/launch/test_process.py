"""Launching, with shell scripts in place of training."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import GOOD_SCRIPT, alive, read_report, start_check, wait_for, write_suite

# Like Paddle's workers it has its own session; worse, it is an orphan and ignores SIGTERM.
STUBBORN_WORKER = """(setsid bash -c 'trap "" TERM; echo $$ >pid.part; mv pid.part pid; exec sleep 300' &)
until [ -e pid ]; do sleep 0.05; done
"""


def worker_pid():
    return int(wait_for(lambda: Path("pid").exists() and Path("pid").read_text()))


def test_a_launch_leaves_its_own_folder_and_latest(cli, tmp_path):
    outcome = cli("check", "--suite", write_suite(tmp_path, {"a": GOOD_SCRIPT}))
    assert outcome.code == 0
    assert "[1/1] a: step 3/3" in outcome.err
    assert "\x1b" not in outcome.out + outcome.err
    assert Path("logs/latest").resolve() == Path(outcome.report["log_dir"]).resolve()
    assert read_report(Path("logs/latest/result.json")) == outcome.report


def test_a_failed_run_shows_its_error_and_does_not_stop_the_others(cli, tmp_path):
    outcome = cli("check", "--suite", write_suite(tmp_path, {"a": "echo no such data >&2; exit 7", "b": GOOD_SCRIPT}))
    assert (outcome.code, outcome.kinds("a"), outcome.kinds("b")) == (3, {"crash"}, set())
    assert "exited with code 7 | no such data" in outcome.text


def test_flags_and_environment_reach_the_script(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FLAGS_mine", "on")
    suite = write_suite(tmp_path, {"a": 'printf "%s\\n" "$FLAGS_mine" "$ACCURACY_PYTHON" "$@" >seen; exit 1'})
    outcome = cli("check", "--suite", suite, "--python", "/bin/sh", "--", "--name", "a b; $c")
    assert Path("seen").read_text().splitlines() == ["on", "/bin/sh", "--name", "a b; $c"]
    again = cli("check", "--suite", suite, "--logs", "logs/latest")
    assert outcome.run("a")["reproduce"] == again.run("a")["reproduce"]
    assert outcome.run("a")["reproduce"].endswith("--python /bin/sh -- --name 'a b; $c'")


@pytest.mark.parametrize(("rest", "options", "code"), [("sleep 300", ["--timeout", "2"], 3), (GOOD_SCRIPT, [], 0)])
def test_no_worker_outlives_its_run(cli, tmp_path, rest, options, code):
    outcome = cli("check", "--suite", write_suite(tmp_path, {"a": STUBBORN_WORKER + rest}), *options)
    assert (outcome.code, outcome.kinds("a")) == (code, {"timeout"} if code else set())
    assert not alive(worker_pid())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_checker_leaves_no_worker_and_no_pass(cli, tmp_path, number):
    suite = write_suite(tmp_path, {"a": f"{GOOD_SCRIPT}\n{STUBBORN_WORKER}sleep 300", "b": "touch started"})
    checker = start_check("--suite", suite)
    pid = worker_pid()
    os.killpg(checker.pid, number)
    if number == signal.SIGKILL:
        checker.wait()
        wait_for(lambda: not alive(pid))
    else:
        assert checker.wait() == 128 + number
        assert not alive(pid)
    assert not Path("started").exists()
    assert read_report(Path("logs/latest/result.json"))["verdict"] == "broken"
    assert cli("check", "--suite", suite, "--logs", "logs/latest").kinds("a") == {"unfinished"}


def test_a_stopped_script_does_not_go_on_to_its_next_command(cli, tmp_path):
    """A shell would, if its command were ended before it. With many shells, a wrong order is sure to show."""
    script = "for shell in {1..100}; do (sleep 100; echo >went_on) & done; wait"
    assert cli("check", "--suite", write_suite(tmp_path, {"a": script}), "--timeout", 2).code == 3
    assert not Path("went_on").exists()


def test_a_killed_guard_leaves_no_worker(tmp_path):
    suite = write_suite(tmp_path, {"a": f"{STUBBORN_WORKER}sleep 2; kill -9 $PPID; sleep 300"})
    checker = start_check("--suite", suite)
    pid = worker_pid()
    assert checker.wait() == 3
    assert not alive(pid)


def test_checks_at_once_do_not_collide(tmp_path):
    suite = write_suite(tmp_path, {"a": GOOD_SCRIPT})
    checkers = [start_check("--suite", suite) for _ in range(3)]
    assert [checker.wait() for checker in checkers] == [0] * 3
    assert len(list(Path("logs").glob("2*/a/workerlog.0"))) == 3


def test_environment_dumps_are_removed(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    dump = """cd "$ACCURACY_LOG_DIR"; env | tee envlog.0 >backup_env.0.json
        echo "environ({'TOKEN': '$TOKEN'})" >job.pod.log; echo fine >own.log; exit 1"""
    cli("check", "--suite", write_suite(tmp_path, {"a": dump}))
    assert {path.name for path in Path("logs/latest/a").iterdir()} == {"launcher.log", "status.json", "own.log"}


@pytest.mark.parametrize("private", [False, True])
def test_the_network_is_private_only_where_the_suite_says(cli, tmp_path, private):
    talk = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    script = f'set -e; readlink /proc/self/ns/net >namespace; "$ACCURACY_PYTHON" -c "{talk}"; {GOOD_SCRIPT}'
    assert cli("check", "--suite", write_suite(tmp_path, {"a": script}, private_network=private)).code == 0
    allowed = subprocess.run(["unshare", "-rn", "true"]).returncode == 0
    shared = Path("namespace").read_text().strip() == str(Path("/proc/self/ns/net").readlink())
    assert shared == (not private or not allowed)


def test_a_bad_report_path_shows_before_training(cli, tmp_path):
    outcome = cli("check", "--suite", write_suite(tmp_path, {"a": "touch started"}), "--junit", tmp_path)
    assert outcome.code == 3
    assert "cannot write" in outcome.err
    assert not Path("started").exists()
    assert not psutil.Process().children()


def test_training_without_paddle_says_what_to_install(cli, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    outcome = cli("check", "--task", "acc_dp_static", "--python", "bare/bin/python")
    assert outcome.code == 3
    assert "pip install '.[cpu]'" in outcome.text.replace("| ", "")  # The quoted line may be wrapped anywhere.
