"""Logs are read and compared on machines that cannot train."""

import subprocess
import sys

from support import DATA

# As on Windows, which has neither these modules nor these names.
WITHOUT_UNIX = """
import os, runpy, signal, sys
import psutil  # It has a module of its own for each system.
for name in "fcntl", "grp", "pwd", "resource", "termios":
    sys.modules[name] = None
del signal.SIGHUP, signal.SIGKILL, os.fork, os.geteuid
import accuracy.api
runpy.run_module("accuracy", run_name="__main__")
"""


def test_parse_and_compare_need_nothing_of_unix():
    log = DATA / "night" / "acc_single_dygraph" / "workerlog.0"
    for arguments, said in (["parse", log], "loss"), (["compare", log, log.parents[1] / "acc_single_static"], "PASS"):
        done = subprocess.run([sys.executable, "-c", WITHOUT_UNIX, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert said in done.stdout
