"""`start.py launcher DEVICE [ARGUMENT...]` runs `paddle.distributed.launch` with these arguments.

The launcher asks Paddle only which devices there are. For a run on CPU we know the answer, so we give it, and need
not import the rest of Paddle. A GPU build would otherwise hand a GPU to each rank of such a run, and fail where
there are too few.
"""

import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from accuracy.workloads import lazy_imports
from accuracy.workloads.shortcuts import STOCK

POLL_SECONDS = 0.05
# The packages above the launcher, and those from which it imports the probes for devices.
EMPTY_PACKAGES = ("paddle", "paddle.distributed", "paddle.base", "paddle.device", "paddle.utils")
WHOLE_PADDLE = "--import-all-of-paddle"


def main(argv: Sequence[str]) -> None:
    device, *arguments = argv
    if WHOLE_PADDLE in arguments[:1]:
        _launch(device, arguments[1:])
    elif STOCK or device != "cpu":
        _launch(device, arguments)
    else:
        start_again = [sys.executable, sys.argv[0], "launcher", device, WHOLE_PADDLE, *arguments]
        try:
            _leave_paddle_out()
            _launch(device, arguments)
        except Exception as error:
            if _has_workers():
                raise
            print(f"This Paddle's launcher needs more of Paddle ({error!r}), so it starts again.", flush=True)
            os.execv(sys.executable, start_again)


def _launch(device: str, arguments: Sequence[str]) -> None:
    from paddle.distributed.launch.context.device import Device, DeviceType
    from paddle.distributed.launch.job.pod import Pod
    from paddle.distributed.launch.main import launch

    if device == "cpu":
        Device.parse_device = staticmethod(lambda: Device(DeviceType.CPU))
    if not STOCK:
        # It would notice the workers' end up to a second late.
        Pod.watch = functools.partialmethod(Pod.watch, interval=POLL_SECONDS)
    sys.argv[1:] = arguments
    launch()


def _leave_paddle_out() -> None:
    """Put empty packages in place of Paddle's, with the few names that the launcher imports from them."""
    lazy_imports.defer_unused_modules()
    for name in EMPTY_PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec is None:
            raise ImportError(f"no module named {name}")
        sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.modules["paddle.base.core"] = ModuleType("paddle.base.core")
    vars(sys.modules["paddle"]).update(is_compiled_with_rocm=lambda: False)
    vars(sys.modules["paddle.base.core"]).update(get_all_custom_device_type=list)
    vars(sys.modules["paddle.device"]).update(get_available_custom_device=list)
    vars(sys.modules["paddle.utils"]).update(strtobool=importlib.import_module("paddle.utils.environments").strtobool)


def _has_workers() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True
