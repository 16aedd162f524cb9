"""Shortcuts through a worker's overheads, which take longer than its training. None touches what is computed.

Importing this file does not import Paddle, because some shortcuts must be in place before that.
"""

import atexit
import contextlib
import ctypes
import gc
import os
import re
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from accuracy.workloads import lazy_imports

# Turns every shortcut off: for comparison, and to rule them out as the cause of a failure.
STOCK = bool(os.environ.get("ACCURACY_STOCK_START"))
STORE_WAIT_SECONDS = 60
SOCKET_TABLES = (Path("/proc/self/net/tcp"), Path("/proc/self/net/tcp6"))
DESCRIPTORS, THREADS = Path("/proc/self/fd"), Path("/proc/self/task")
LOWEST_PRIORITY = 19
# Options of glibc's `mallopt`, and the largest block that it agrees to keep in its heap.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK = -1, -3, 32 << 20


def import_frameworks() -> None:
    """Import Paddle and PaddleNLP, with every shortcut in place."""
    if STOCK:
        return
    if sys.platform == "linux":
        _let_threads_finish()
        _keep_freed_memory()
    lazy_imports.defer_unused_modules()
    # The collector would search Paddle's modules for garbage again and again, and once more at exit.
    gc.disable()
    lazy_imports.import_paddlenlp_lightly()
    gc.freeze()
    gc.set_threshold(200_000)
    gc.enable()
    atexit.register(gc.freeze)
    # A Paddle whose dy2static is laid out differently goes without these two.
    with contextlib.suppress(ImportError, AttributeError):
        _map_source_lines_on_error()
        _recognise_paddle_functions_first()


def wait_for_store() -> None:
    """A rank that comes before rank 0's store is listening would sleep for three seconds inside Paddle."""
    host, _, port = os.environ.get("PADDLE_MASTER", "").rpartition(":")
    tables = [table for table in SOCKET_TABLES if table.exists()]
    if STOCK or host != "127.0.0.1" or os.environ.get("PADDLE_TRAINER_ID") == "0" or not tables:
        return
    listening = re.compile(rf":{int(port):04X} \w+:0000 0A ")
    deadline = time.monotonic() + STORE_WAIT_SECONDS
    while time.monotonic() < deadline and not any(listening.search(table.read_text()) for table in tables):
        time.sleep(0.01)


def send_without_delay() -> None:
    """Turn off Nagle's algorithm on every connection of this process. Call it after connecting to a store.

    Paddle sends each request to its store in pieces, and the kernel holds the second piece back for 40 ms. That made
    a run with four ranks wait three seconds for its groups. Paddle does not expose the socket, so all are tried.
    """
    if STOCK:
        return
    for descriptor in DESCRIPTORS.glob("*"):
        with contextlib.suppress(OSError):  # It is no TCP socket, or has been closed since.
            connection = socket.socket(fileno=int(descriptor.name))
            try:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            finally:
                connection.detach()


@contextlib.contextmanager
def new_threads_at_low_priority() -> Iterator[None]:
    """Wrap the forming of a Gloo group, whose network thread spins whenever the sending thread has lost its core.

    At the lowest priority, it leaves that time to the ranks. That saves a tenth of a whole check.
    """
    before = set(THREADS.glob("*"))
    yield
    if not STOCK:
        for thread in set(THREADS.glob("*")) - before:
            with contextlib.suppress(OSError):  # It has ended since.
                os.setpriority(os.PRIO_PROCESS, int(thread.name), LOWEST_PRIORITY)


def _let_threads_finish() -> None:
    """Gloo's network thread spins on a lock that the sending thread holds, and on waking takes that thread's core.

    Under the batch policy, a thread that wakes waits for its turn.
    """
    with contextlib.suppress(OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _keep_freed_memory() -> None:
    """The allocator would hand each step's tensors back to the kernel, which clears them for the next step."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        libc.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK)
        libc.mallopt(M_TRIM_THRESHOLD, 8 * LARGEST_KEPT_BLOCK)


def _map_source_lines_on_error() -> None:
    """dy2static parses all that it generates again, so that an error can show the model's own line. That can wait."""
    from paddle.jit.dy2static import error, program_translator

    map_lines, describe_error = program_translator.create_and_update_origin_info_map, error.attach_error_data
    waiting: list[tuple[Any, ...]] = []

    def map_lines_later(*arguments: Any) -> None:
        waiting.append(arguments)

    def map_lines_and_describe(*arguments: Any, **options: Any) -> Any:
        while waiting:
            map_lines(*waiting.pop())
        return describe_error(*arguments, **options)

    program_translator.create_and_update_origin_info_map = map_lines_later
    error.attach_error_data = map_lines_and_describe


def _recognise_paddle_functions_first() -> None:
    """Before it asks whether a function is Paddle's own, dy2static looks for it among all of NumPy's."""
    from paddle.jit.dy2static import convert_call_func

    is_paddles, is_unsupported = convert_call_func.is_paddle_func, convert_call_func.is_unsupported
    convert_call_func.is_unsupported = lambda function: is_paddles(function) or is_unsupported(function)
