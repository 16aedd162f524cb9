"""Failures around the arithmetic: a mode that is silently off, and a worker that does not finish."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

import paddle

from accuracy.workloads import log
from accuracy.workloads.faults.planting import fault, force, replace
from accuracy.workloads.models import family, gpt

BAD_STEP = 12


@fault
def sharding_silently_off() -> None:
    replace(paddle.distributed, "shard_optimizer", lambda _, optimizer, *__: optimizer)


@fault
def recompute_silently_off() -> None:
    force(gpt.GPT, "config", recompute_granularity="none")


@fault
def interleaving_silently_off() -> None:
    force(family.Family, "config", virtual_pp_degree=1)


@fault
def worker_dies() -> None:
    _on_last_rank(lambda: os.kill(os.getpid(), signal.SIGKILL))


@fault
def worker_hangs() -> None:
    _on_last_rank(threading.Event().wait)


@fault
def worker_stops_early() -> None:
    _on_last_rank(sys.exit)


def _on_last_rank(mishap: Callable[[], object]) -> None:
    def before_the_row(stock: Any, number: int, *args: Any) -> None:
        if number == BAD_STEP and paddle.distributed.get_rank() == paddle.distributed.get_world_size() - 1:
            mishap()
        stock(number, *args)

    replace(log, "training_row", before_the_row)
