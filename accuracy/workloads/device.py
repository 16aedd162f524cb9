"""Choose the device, join the other ranks, and describe what really trains."""

import argparse
import os
import platform
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import paddle
import paddlenlp
from paddle.base import core, libpaddle
from paddle.distributed import collective

from accuracy.workloads import log, shortcuts
from accuracy.workloads.cpu import subgroups
from accuracy.workloads.errors import InputError

# What chooses a kernel or the order of a sum, and so the rounding.
CPU_VARIABLES = ("OMP_NUM_THREADS", "MKL_CBWR")
GPU_VARIABLES = ("NVIDIA_TF32_OVERRIDE", "CUBLAS_WORKSPACE_CONFIG", "NCCL_ALGO", "NCCL_PROTO")
GPU_FLAGS = ("FLAGS_cudnn_deterministic", "FLAGS_embedding_deterministic", "FLAGS_cudnn_exhaustive_search")


def join(device: str, ranks: int) -> None:
    """Take the device, say what trains, and meet the other ranks."""
    _require(device)
    if (launched := paddle.distributed.get_world_size()) != ranks:
        raise InputError(
            f"the degree flags need {ranks} ranks, but {launched} were launched. "
            "Change the flags, or the number of ranks in the run's script."
        )
    paddle.set_device(device)
    log.values("env", _environment())
    if ranks > 1:
        shortcuts.wait_for_store()
        if device == "cpu":
            _meet_through_gloo()
        else:
            paddle.distributed.init_parallel_env()


def _meet_through_gloo() -> None:
    """Form the group of all ranks, and prepare for the groups that fleet forms later."""
    paddle.base.core.create_or_get_global_tcp_store()
    shortcuts.send_without_delay()
    with shortcuts.new_threads_at_low_priority():
        paddle.distributed.init_parallel_env()
    subgroups.install()
    collective._new_process_group_impl = shortcuts.new_threads_at_low_priority()(collective._new_process_group_impl)


def parse_and_join(parser: argparse.ArgumentParser, argv: Sequence[str], ranks: int) -> argparse.Namespace:
    """For a workload that does not train. It gets the trainer's flags too when all tasks run together."""
    parser.add_argument("--device", choices=["cpu", "gpu", "xpu"], default="cpu")
    args, unused = parser.parse_known_args(argv)
    join(args.device, ranks)
    if unused:
        log.note(f"Not a training run, so these flags do not apply: {' '.join(unused)}")
    return args


def on_cpu() -> bool:
    return bool(paddle.get_device() == "cpu")


def _require(device: str) -> None:
    # The binary is asked, because a stand-in may be hiding CUDA from the rest of Paddle.
    built_for = {"cpu": True, "gpu": libpaddle.is_compiled_with_cuda(), "xpu": libpaddle.is_compiled_with_xpu()}
    if not built_for[device]:
        raise InputError(
            f"--device {device} needs a Paddle built for it, and the one in {Path(paddle.__file__).parent} is not. "
            "In a clone, run `scripts/setup.sh --paddle INDEX_OR_WHEEL`; or give --python an interpreter that has "
            "one. https://www.paddlepaddle.org.cn/en/install/quick names the index for each CUDA version."
        )
    if device == "gpu" and core.get_cuda_device_count() == 0:
        raise InputError(
            f"CUDA shows Paddle no GPU, with CUDA_VISIBLE_DEVICES {os.environ.get('CUDA_VISIBLE_DEVICES', 'unset')!r}. "
            f"Check that `nvidia-smi` lists those GPUs, and that its driver can run CUDA {paddle.version.cuda()}."
        )


def _environment() -> dict[str, str]:
    kind = paddle.get_device().partition(":")[0]
    return {
        "device": paddle.device.cuda.get_device_name() if kind == "gpu" else kind,
        "processor": _processor(),
        "python": platform.python_version(),
        "paddlepaddle": paddle.__version__,
        "paddle_commit": paddle.version.commit,
        "paddle_path": str(Path(paddle.__file__).parent),
        "paddlenlp": paddlenlp.__version__,
        "numpy": np.__version__,
        **(_gpu_environment() if kind == "gpu" else _variables(CPU_VARIABLES)),
    }


def _gpu_environment() -> dict[str, str]:
    """cuDNN and NCCL are asked for the versions that were loaded, which need not be those that Paddle was built for."""
    questions: dict[str, Callable[[], object]] = {
        "driver": _driver,
        "cuda": paddle.version.cuda,
        "cudnn": paddle.device.get_cudnn_version,
        "nccl": lambda: core.nccl_version(),  # A build without NCCL lacks the function.
        **{flag: partial(_flag, flag) for flag in GPU_FLAGS},
    }
    return {name: _answer(question) for name, question in questions.items()} | _variables(GPU_VARIABLES)


def _answer(question: Callable[[], object]) -> str:
    """A version that cannot be read is no reason to lose the night."""
    try:
        return str(question())
    except (AttributeError, OSError, RuntimeError, ValueError, subprocess.SubprocessError):
        return "unknown"


def _driver() -> str:
    command = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.partition("\n")[0]


def _flag(name: str) -> object:
    return paddle.get_flags(name)[name]


def _variables(names: tuple[str, ...]) -> dict[str, str]:
    """An unset variable is recorded too, so that setting it later shows as a change."""
    return {name: os.environ.get(name, "unset") for name in names}


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
