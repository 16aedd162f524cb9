"""A network namespace with only a loopback device.

Paddle's rendezvous store listens on every address whatever the flags say. The namespace confines it,
and gives each run all ports to itself.
"""

import ctypes
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
# It is absent after a reboot, until the first CUDA program calls nvidia-modprobe.
CUDA_DEVICE_FILE = Path("/dev/nvidia-uvm")


def reason_for_host_network() -> str | None:
    """Say why this run should not enter a namespace, even if it can."""
    if os.environ.get("ACCURACY_HOST_NETWORK"):
        return "ACCURACY_HOST_NETWORK is set"
    # Only root gets a network namespace without a user namespace, in which nvidia-modprobe loses its setuid rights.
    is_on_gpu = os.environ.get("ACCURACY_DEVICE", "cpu").lower() not in ("cpu", "xpu")
    if is_on_gpu and os.geteuid() != 0 and not CUDA_DEVICE_FILE.exists():
        return f"CUDA has yet to create {CUDA_DEVICE_FILE}, and could not in a private network namespace"
    return None


def enter_private_network() -> bool:
    """Move this single-threaded process into a new namespace, if the system allows one."""
    if sys.platform != "linux":
        return False
    # There is no way back from a half-made namespace, so a child tries first.
    if (child := os.fork()) == 0:
        try:
            _enter()
        except OSError:
            os._exit(1)
        os._exit(0)
    if os.waitpid(child, 0)[1] != 0:
        return False
    _enter()
    return True


def _enter() -> None:
    import fcntl  # Windows has none.

    unshare(CLONE_NEWNET)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def unshare(kind: int) -> None:
    """Enter a new namespace. Anyone but root needs a user namespace too, in which the user's own ids stay the same."""
    libc = ctypes.CDLL(None, use_errno=True)
    user, group = os.geteuid(), os.getegid()
    if libc.unshare(kind) != 0:
        if libc.unshare(CLONE_NEWUSER | kind) != 0:
            raise OSError(ctypes.get_errno(), "this system allows no new namespace")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
