"""Choose the device, join the other ranks, and describe what really trains."""

import platform
from pathlib import Path

import numpy as np
import paddle
import paddlenlp

from accuracy.workloads import log, shortcuts
from accuracy.workloads.cpu import subgroups
from accuracy.workloads.errors import InputError


def join(device: str, ranks: int) -> None:
    """Take the device, say what trains, and meet the other ranks."""
    built_for = {"cpu": True, "gpu": paddle.is_compiled_with_cuda(), "xpu": paddle.is_compiled_with_xpu()}
    if not built_for[device]:
        raise InputError(
            f"--device {device} needs a Paddle built for it, and the one in {Path(paddle.__file__).parent} "
            "is not. Install one (https://www.paddlepaddle.org.cn/en/install/quick) or use --device cpu."
        )
    if (launched := paddle.distributed.get_world_size()) != ranks:
        raise InputError(
            f"the degree flags need {ranks} ranks, but {launched} were launched. "
            "Change the flags, or the number of ranks in the run's script."
        )
    paddle.set_device(device)
    log.values("env", _environment())
    if ranks > 1:
        shortcuts.wait_for_store()
        paddle.distributed.init_parallel_env()
        if device == "cpu":
            subgroups.install()


def on_cpu() -> bool:
    return bool(paddle.get_device() == "cpu")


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
    }


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
