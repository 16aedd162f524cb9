"""Real Python processes under the tracer."""

import os
import subprocess
import sys

import pytest

from accuracy.coverage.trace import read_trace, with_tracing

LIBRARY = """\
def in_thread():
    return 1
def in_pool(_):
    return 2
def in_child():
    return 3
def in_fork():
    return 4
def never():
    return 5
"""
TRAINER = """\
import multiprocessing, os, subprocess, sys, threading
import library
thread = threading.Thread(target=library.in_thread)
thread.start(), thread.join()
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.map(library.in_pool, [0])
subprocess.run([sys.executable, "-c", "import library; library.in_child()"], check=True)
# As a fork server does.
if os.fork() == 0:
    os.environ["ACCURACY_LOG_DIR"] = os.path.abspath("forked/trainer")
    library.in_fork()
    os._exit(0)
os.wait()
"""


@pytest.mark.parametrize("include", [None, ["*/library.py"]])
def test_threads_children_and_forks_are_traced_and_a_fork_inherits_what_came_before(tmp_path, include):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "train.py").write_text(TRAINER)
    variables = with_tracing({**os.environ, "ACCURACY_LOG_DIR": str(tmp_path / "first")}, tmp_path / "trace", include)
    done = subprocess.run([sys.executable, "train.py"], env=variables, capture_output=True, text=True, check=True)
    assert done.stdout + done.stderr == ""

    trace = read_trace(tmp_path / "trace", {name: tmp_path / name for name in ("first", "forked", "idle")})
    executed = trace.files[tmp_path / "library.py"]
    both = {"first", "forked"}
    assert [executed.get(line) for line in (1, 2, 4, 6, 8, 10)] == [both, both, {"first"}, {"first"}, {"forked"}, None]
    assert (trace.runs, tmp_path / "train.py" in trace.files) == (both, include is None)
