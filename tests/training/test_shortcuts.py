"""The shortcuts through start-up change no number, and take nothing away."""

import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

from support import ROOT

from accuracy.workloads import shortcuts

AFTER_SHORTCUTS = """
from accuracy.workloads import shortcuts
shortcuts.import_frameworks()

import sys
import paddle

assert not {"setuptools", "httpx._client", "scipy.sparse", "paddlenlp.taskflow"} & set(sys.modules)
from paddlenlp.peft import LoRAModel
from httpx import Client
from scipy.linalg import block_diag
assert block_diag([1], [2]).tolist() == [[1, 0], [0, 2]]

def model(x):
    return x.no_such_method()

paddle.jit.to_static(model, full_graph=True)(paddle.ones([1]))
"""
# Stands for a launcher that imports one more name from Paddle.
NEWER_LAUNCHER = """
import sys

class Finder:
    def find_spec(self, name, path, target=None):
        if name == "paddle.distributed.launch.job.pod":
            from paddle.device import get_device

sys.meta_path.insert(0, Finder())
"""


def train(script, folder, *words, **variables):
    variables |= {"ACCURACY_PYTHON": sys.executable, "ACCURACY_LOG_DIR": folder}
    command = ["bash", ROOT / "scripts" / script, *words, "--max_steps", "3"]
    printed = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True).stdout
    logs = "".join(path.read_text() for path in sorted(Path(folder).glob("workerlog.*")))
    return printed, re.findall(r"(loss: \S+) .*(grad_norm: .*weights_crc: \d+)", logs)


def test_a_stock_start_gives_the_same_bits():
    _, rows = train("acc_mp_static.sh", "ours")
    assert len(rows) == 6
    assert train("acc_mp_static.sh", "stock", ACCURACY_STOCK_START="1")[1] == rows
    forked = train("run.sh", "forked", "pretrain", "$recipe", "--graph=static", "--mp_degree=2", ACCURACY_RANKS="2")
    assert forked[1] == rows


def test_deferred_modules_load_when_used_and_an_error_still_shows_the_models_line():
    Path("script.py").write_text(AFTER_SHORTCUTS)
    errors = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr
    assert re.search(r'script.py", line 15, in model.*no_such_method\(\).*<--- HERE', errors, re.DOTALL), errors


def test_a_launcher_that_needs_more_of_paddle_starts_again_with_all_of_it():
    Path("sitecustomize.py").write_text(NEWER_LAUNCHER)
    printed, rows = train("acc_single_dygraph.sh", "logs", PYTHONPATH=str(Path.cwd()))
    assert "so it starts again" in printed
    assert len(rows) == 3


def test_connections_send_without_delay_and_stay_open():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        shortcuts.send_without_delay()
        assert client.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        assert client.send(b"still open") == 10


def test_only_the_new_threads_get_a_low_priority():
    own, done = os.getpriority(os.PRIO_PROCESS, 0), threading.Event()
    with shortcuts.new_threads_at_low_priority():
        (thread := threading.Thread(target=done.wait)).start()
    priorities = [os.getpriority(os.PRIO_PROCESS, number) for number in (0, thread.native_id)]
    done.set()
    assert priorities == [own, 19]
