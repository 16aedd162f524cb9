"""`start.py fork_server` imports Paddle once for a whole check, and forks the ranks of each run that asks.

The checker starts it, and names a private folder for its socket in ACCURACY_SERVER_DIR. The ranks must be what the
run could have started itself, so the server declines a run that differs from it in anything that an import can
read: the interpreter, the working folder, the file system or a variable, such as PYTHONPATH or one of FLAGS_*.
Such a run imports Paddle itself. So does a run under the probe, whose folder is in a variable.
"""

import contextlib
import ctypes
import gc
import inspect
import json
import os
import pkgutil
import socket
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accuracy import workloads
from accuracy.workloads.fork_client import ACCEPTED, circumstances, socket_path
from accuracy.workloads.forking import Launch, import_ahead, run_ranks

IMPORTED_BY_THE_FIRST_STEP = ("paddle.optimizer.fusion_utils", "paddle.distributed.auto_parallel.fully_shard_fusion")


def main(_argv: Sequence[str]) -> None:
    ours = circumstances()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(socket_path()))
    listener.listen(socket.SOMAXCONN)
    has_imported = False
    while True:
        client, _ = listener.accept()
        with client, client.makefile("rb") as lines:
            request = json.loads(lines.readline() or "{}")
            if request.get("circumstances") != ours:
                continue
            if not has_imported:
                _import_workloads()
                has_imported = True
            if os.fork() == 0:
                listener.close()
                _serve(client, request)
        _reap_children()


def _import_workloads() -> None:
    """All of them, so that a run's ranks do not depend on which runs came before it. No import patches anything."""
    folder = Path(workloads.__file__).parent
    packages = [path.parent for path in sorted(folder.rglob("__init__.py"))]
    names = [
        ".".join([workloads.__name__, *package.relative_to(folder).parts, module.name])
        for package in packages
        for module in pkgutil.iter_modules([str(package)])
    ]
    import_ahead([*names, *IMPORTED_BY_THE_FIRST_STEP])
    inspect.getsource(main)  # The first call is slow, and every rank makes one when it installs a stand-in.
    gc.freeze()


def _serve(client: socket.socket, request: dict[str, Any]) -> None:
    """In a fork of the server, which ends with the run. If this fails before it accepts, the run starts by itself."""
    try:
        os.setsid()  # As any run has a session of its own.
        _join_network_of(request["pid"])
        for name, value in request["variables"].items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        client.sendall(ACCEPTED)
        ending = run_ranks(Launch.of(request["arguments"]), client)
        client.sendall(json.dumps(asdict(ending)).encode() + b"\n")
    finally:
        os._exit(0)


def _join_network_of(pid: int) -> None:
    """A run has a private network. Unless it is root's, that lies in a user namespace, which must be entered first."""
    libc = ctypes.CDLL(None, use_errno=True)
    for kind in "user", "net":
        theirs = Path(f"/proc/{pid}/ns/{kind}")
        if theirs.readlink() != Path(f"/proc/self/ns/{kind}").readlink():
            with theirs.open("rb") as namespace:
                if libc.setns(namespace.fileno(), 0) != 0:
                    raise OSError(ctypes.get_errno(), "setns")


def _reap_children() -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
