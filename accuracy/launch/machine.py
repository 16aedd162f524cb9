"""What this machine has to run on."""

import math
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from accuracy.suite.run import Run

# These are generous for the built-in workers. A forked one shares most of its memory with the fork server.
BYTES_A_PROCESS, BYTES_A_FORK = 2**30, 2**28
CGROUP = Path("/sys/fs/cgroup")


def jobs_that_fit(runs: Sequence[Run]) -> int:
    """One run a core, and no more than the memory holds. A container's limits count.

    Forked runs get two a core. They are so short that they spend much of their time waiting for their ranks.
    Three a core were no faster.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No such file, or "max".
        quota, period = map(int, (CGROUP / "cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    with suppress(OSError, ValueError):
        memory = min(memory, int((CGROUP / "memory.max").read_text()))
    runs_a_core = 2 if 2 * sum(run.is_forked for run in runs) > len(runs) else 1
    largest = max(run.spec.ranks * (BYTES_A_FORK if run.is_forked else BYTES_A_PROCESS) for run in runs)
    return max(1, min(runs_a_core * cores, memory // largest))


def allocated_gpus() -> list[str] | None:
    """Return the GPUs that a scheduler or the user gave this process, or None if nobody limited them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return None if listed is None else [name.strip() for name in listed.split(",") if name.strip() not in ("", "-1")]


def visible_gpus() -> list[str]:
    if (allocated := allocated_gpus()) is not None:
        return allocated
    command = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return []


def is_gpu(device: str | None) -> bool:
    return device is not None and device.lower() not in ("cpu", "xpu")


def gpus_needed(run: Run, default_device: str | None) -> int:
    if not is_gpu(run.spec.device or default_device):
        return 0
    return run.spec.ranks if run.spec.gpus is None else run.spec.gpus
