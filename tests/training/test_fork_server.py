"""Forked runs are ordinary runs."""

import os
import re
from pathlib import Path

import psutil
from support import accuracy_process, alive, start_check, wait_for

from accuracy.parsing.log import last_step

TASKS = ["--task", "fleet+plain", "--task", "fleet+layout=tp"]
# Every process that imports Paddle notes it, and every rank logs a variable.
SITECUSTOMIZE = """
import atexit, os, sys

os.environ["SET_AT_THE_START"] = "1"

class Finder:
    def find_spec(self, name, path, target=None):
        if name == "paddle.base":
            with open("imports", "a") as file:
                file.write("paddle\\n")
            atexit.register(lambda: print("seen", os.environ["FLAGS_call_stack_level"], os.environ["ACCURACY_LOG_DIR"]))

sys.meta_path.insert(0, Finder())
"""


def test_runs_share_one_import_and_keep_the_users_variables_and_their_own(tmp_path):
    Path("sitecustomize.py").write_text(SITECUSTOMIZE)
    # The path of a socket in this folder would be too long.
    (temporary := tmp_path / ("t" * 120)).mkdir()
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    variables = {"PYTHONPATH": path, "FLAGS_call_stack_level": "2", "TMPDIR": str(temporary)}
    outcome = accuracy_process("accuracy.check", *TASKS, env=os.environ | variables)
    assert outcome.code == 0, outcome.text
    assert Path("imports").read_text() == "paddle\n"
    for log in Path("logs/latest").resolve().glob("*/workerlog.*"):
        assert re.findall(r"seen (.*)", log.read_text()) == [f"2 {log.parent}"]
    assert not list(temporary.iterdir())


def test_a_killed_checker_leaves_neither_the_server_nor_a_rank():
    checker = start_check(*TASKS, "--jobs", "2", "--", "--max_steps", "100000")
    try:
        wait_for(lambda: any(map(last_step, Path("logs").glob("2*/*/workerlog.1"))))
        started = psutil.Process(checker.pid).children(recursive=True)
        assert sum("fork_server" in process.cmdline() for process in started) >= 4
    finally:
        checker.kill()
        checker.wait()
    wait_for(lambda: not any(alive(process.pid) for process in started))


def test_a_run_that_is_out_of_time_is_stopped_alone(cli):
    outcome = cli("check", *TASKS, "--timeout", "1", "--", "--max_steps", "100000")
    assert [("timeout" in outcome.kinds(name)) for name in TASKS[1::2]] == [True, True]
    assert not psutil.Process().children(recursive=True)
