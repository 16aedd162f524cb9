"""Shortcuts through start-up, which takes longer than the training. None touches what is computed."""

import importlib
import importlib.util
import os
import re
import sys
import time
from pathlib import Path

import paddle

STORE_WAIT_SECONDS = 60
# For comparison, and for a PaddleNLP whose `__init__` matters.
STOCK = bool(os.environ.get("ACCURACY_STOCK_START"))
SOCKET_TABLES = (Path("/proc/self/net/tcp"), Path("/proc/self/net/tcp6"))


def import_paddlenlp_lightly() -> None:
    """Pass over PaddleNLP's `__init__`, which spends most of its time on Taskflow, datasets and a web server."""
    spec = importlib.util.find_spec("paddlenlp")
    if STOCK or "paddlenlp" in sys.modules or spec is None or spec.origin is None:
        return
    versions = re.findall(r'^__version__ = "(.+)"', Path(spec.origin).read_text(encoding="utf-8"), re.MULTILINE)
    if not versions:
        return
    package = sys.modules["paddlenlp"] = importlib.util.module_from_spec(spec)
    vars(package)["__version__"] = versions[-1]
    importlib.import_module("paddlenlp.data")  # Its circular imports resolve only from here.
    paddle.disable_signal_handler()  # As that `__init__` does.


def wait_for_store() -> None:
    """A rank that comes before rank 0's store is listening would sleep for three seconds inside Paddle."""
    host, _, port = os.environ.get("PADDLE_MASTER", "").rpartition(":")
    tables = [table for table in SOCKET_TABLES if table.exists()]
    if STOCK or host != "127.0.0.1" or paddle.distributed.get_rank() == 0 or not tables:
        return
    listening = re.compile(rf":{int(port):04X} \w+:0000 0A ")
    deadline = time.monotonic() + STORE_WAIT_SECONDS
    while time.monotonic() < deadline and not any(listening.search(table.read_text()) for table in tables):
        time.sleep(0.05)
