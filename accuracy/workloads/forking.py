"""`start.py forking LOG_FOLDER RANKS WORKLOAD [FLAG...]` starts the ranks of a CPU run without Paddle's launcher.

Importing Paddle takes longer than the training. So one process imports it, and each rank is a fork of that process
with the variables that the launcher would have given it. During a check, that process is the fork server, which all
runs share. A rank never serves a second run: fleet cannot be started twice, and a correction cannot be taken off.
"""

import atexit
import contextlib
import ctypes
import importlib
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from accuracy.workloads import start

PR_SET_PDEATHSIG = 1
POLL_SECONDS = 0.01
# How long a rank that has finished waits for the others. Gloo takes a closed connection for an error.
LINGER_SECONDS = 2.0
# How long the other ranks get to log their own errors after one has failed.
GRACE_SECONDS = 0.2


@dataclass(frozen=True)
class Launch:
    log_folder: str
    ranks: int
    workload: str
    flags: Sequence[str]

    @classmethod
    def of(cls, arguments: Sequence[str]) -> "Launch":
        log_folder, ranks, workload, *flags = arguments
        return cls(log_folder, int(ranks), workload, flags)


@dataclass(frozen=True)
class Ending:
    exit_code: int = 0
    message: str = ""


def main(argv: Sequence[str]) -> None:
    launch = Launch.of(argv)
    import_ahead([f"accuracy.workloads.{launch.workload}"])
    ending = run_ranks(launch)
    if ending.message:
        print(ending.message, file=sys.stderr)
    sys.exit(ending.exit_code)


def import_ahead(modules: Sequence[str]) -> None:
    """An import that fails here fails again in each rank that needs it, and so in that rank's log."""
    with contextlib.suppress(Exception):
        start.import_frameworks()
        for module in modules:
            with contextlib.suppress(Exception):
                importlib.import_module(module)


def run_ranks(launch: Launch, client: socket.socket | None = None) -> Ending:
    """Fork the ranks and wait for them. All are killed as soon as one fails or the client hangs up."""
    all_finished, finishing = os.pipe()
    ranks: dict[int, int] = {}
    for rank, variables in enumerate(_launcher_variables(launch.ranks)):
        if (pid := os.fork()) == 0:
            _be_rank(launch, rank, variables, all_finished, finishing)
        ranks[pid] = rank
    os.close(finishing)

    running, ending = set(ranks), Ending()
    while running and not ending.exit_code:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid in running:
            running.remove(pid)
            ending = _ending(launch, ranks[pid], os.waitstatus_to_exitcode(status))
        elif select.select([client] if client else [], [], [], POLL_SECONDS)[0]:
            ending = Ending(128 + signal.SIGTERM)
    if running and ending.message:
        select.select([all_finished], [], [], GRACE_SECONDS)
    for pid in ranks:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)  # The group includes what the rank has started, such as a loader's workers.
    for pid in running:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    return ending


def _ending(launch: Launch, rank: int, code: int) -> Ending:
    """The message has the words of Paddle's launcher, in which the checker looks for the rank that failed first."""
    if code == 0:
        return Ending()
    message = f"Container rank {rank} status failed with code {code} log {launch.log_folder}/workerlog.{rank}"
    return Ending(code if code > 0 else 128 - code, message)


def _launcher_variables(ranks: int) -> list[dict[str, str]]:
    with contextlib.ExitStack() as listening:
        servers = [listening.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(ranks + 1)]
        master, *endpoints = (f"127.0.0.1:{server.getsockname()[1]}" for server in servers)
    shared = {
        "POD_IP": "127.0.0.1",
        "PADDLE_MASTER": master,
        "PADDLE_NNODES": "1",
        "PADDLE_TRAINER_ENDPOINTS": ",".join(endpoints),
        **dict.fromkeys(("PADDLE_TRAINERS_NUM", "PADDLE_GLOBAL_SIZE", "PADDLE_LOCAL_SIZE"), str(ranks)),
    }
    names_of_rank = "PADDLE_TRAINER_ID", "PADDLE_RANK_IN_NODE", "PADDLE_GLOBAL_RANK", "PADDLE_LOCAL_RANK"
    return [
        shared | dict.fromkeys(names_of_rank, str(rank)) | {"PADDLE_CURRENT_ENDPOINT": endpoint}
        for rank, endpoint in enumerate(endpoints)
    ]


def _be_rank(launch: Launch, rank: int, variables: dict[str, str], all_finished: int, finishing: int) -> NoReturn:
    code = 1
    try:
        os.setpgid(0, 0)
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        log = os.open(f"{launch.log_folder}/workerlog.{rank}", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        os.dup2(log, sys.stdout.fileno())
        os.dup2(log, sys.stderr.fileno())
        os.environ.update(variables)
        code = _run_workload(launch)
        # As at the end of any process. The probe and coverage tools save their records in these functions.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        if code == 0:
            os.close(finishing)
            select.select([all_finished], [], [], LINGER_SECONDS)
    finally:
        os._exit(code)


def _run_workload(launch: Launch) -> int:
    """Return the exit code that the workload would have had in a process of its own."""
    try:
        _forget_the_parent()
        start.run_workload(launch.workload, launch.flags)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
            return 1
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _forget_the_parent() -> None:
    """Undo what the imports have settled for a process that was alone."""
    import numpy as np
    import paddle

    paddle.distributed.parallel._global_parallel_env = None
    # This takes 40 ms, and only prepares for C++ destructors, which a fork does not run.
    atexit.unregister(paddle.base.core.clear_kernel_factory)
    # New processes start with different random numbers. Were they the same, a missing broadcast could not show.
    np.random.seed()
    paddle.base.core.default_cpu_generator().manual_seed(int.from_bytes(os.urandom(4), "big"))
