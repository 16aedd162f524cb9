"""A mount namespace in which some folder stands at another's path, and whatever is written elsewhere is thrown away.

A small process makes the namespace and keeps it alive. The guard of each run then joins it, so the runs of one
namespace see each other's files.
"""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from accuracy.launch.network import CUDA_DEVICE_FILE, unshare

# Tells a guard the id of the process whose namespace it must join. If it is empty, there is none.
JOIN_VARIABLE = "ACCURACY_JOIN_MOUNTS"
OFF_VARIABLE = "ACCURACY_HOST_MOUNTS"
CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
KERNEL_FOLDERS = ("/dev", "/proc", "/run", "/sys")


class NoNamespaceError(Exception):
    """The message says why there is none."""


@contextmanager
def private_mounts(
    root: Path, stand_in: Path, original: Path, layers: Path, real: Sequence[Path], kept: Sequence[Path]
) -> Iterator[int]:
    """Yield the id of a process in whose namespace `stand_in` stands at the path of `root`.

    The files of `root` are then at `original`, and only the folders in `kept` also stay where they were. Writes go to
    `layers`, unless they lie in one of the `real` folders.
    """
    if os.environ.get(OFF_VARIABLE):
        raise NoNamespaceError(f"{OFF_VARIABLE} is set")
    if sys.platform != "linux":
        raise NoNamespaceError("only Linux has them")
    # Anyone but root needs a user namespace too, in which nvidia-modprobe loses its setuid rights.
    if os.geteuid() != 0 and shutil.which("nvidia-modprobe") and not CUDA_DEVICE_FILE.exists():
        raise NoNamespaceError(f"CUDA has yet to create {CUDA_DEVICE_FILE}, and could not do so in one")

    plan = {
        "root": root,
        "stand_in": stand_in,
        "original": original,
        "layers": layers,
        "covered": _folders_to_cover(root),
        "real": real,
        "kept": [folder for folder in kept if folder.is_relative_to(root)],
    }
    start = f"import sys; sys.path[0] = sys.argv[1]; from {__name__} import _hold; _hold(input())"
    command = [sys.executable, "-c", start, str(Path(__file__).parents[2])]
    pipes = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipes, stdout=pipes, text=True, cwd="/", start_new_session=True) as holder:
        assert holder.stdin is not None
        assert holder.stdout is not None
        print(json.dumps(plan, default=str), file=holder.stdin, flush=True)
        if (answer := holder.stdout.readline().strip()) != "ready":
            raise NoNamespaceError(answer)
        yield holder.pid


def join_mounts(pid: str) -> None:
    """Move this single-threaded process into the namespace of another."""
    here = Path.cwd()
    for kind in "user", "mnt":
        theirs = Path(f"/proc/{pid}/ns/{kind}")
        if theirs.readlink() != Path(f"/proc/self/ns/{kind}").readlink():
            with theirs.open("rb") as namespace:
                if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) != 0:
                    raise OSError(ctypes.get_errno(), "setns")
    os.chdir(here)


def _folders_to_cover(root: Path) -> list[Path]:
    """Return the local folders to which a run may write, the outer ones first.

    A network file system stays as it is, because a run's other nodes must see what is written there.
    """
    # Every guard imports this file, and should start quickly.
    import psutil

    from accuracy.launch.collect import LOCAL_FILE_SYSTEMS

    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}

    def has_mounts(folder: Path) -> bool:
        return any(folder in mount.parents for mount in kinds)

    def can_be_covered(folder: Path) -> bool:
        mount = next(path for path in [folder, *folder.parents] if path in kinds or path == path.parent)
        if kinds.get(mount) not in LOCAL_FILE_SYSTEMS or any(map(folder.is_relative_to, KERNEL_FOLDERS)):
            return False
        return os.access(folder, os.R_OK | os.W_OK) and folder.is_dir() and not folder.is_symlink()

    def parts_of(folder: Path) -> list[Path]:
        """An overlay would hide the mounts below its folder, so such a folder is covered part by part."""
        if not (has_mounts(folder) and can_be_covered(folder)):
            return [folder]
        return [part for child in folder.iterdir() for part in parts_of(child)]

    likely = [root, Path.home().resolve(), Path(tempfile.gettempdir()).resolve()]
    others = [*Path("/").iterdir(), *kinds, Path("/var/tmp"), root.parent]
    others += [Path(os.path.realpath(value)) for value in os.environ.values() if value.startswith("/")]
    covered: list[Path] = []
    for folder in sorted({*others, *(part for whole in likely for part in parts_of(whole))}):
        # An overlay cannot copy another user's folders, so what lies below them needs an overlay of its own.
        is_covered = any(outer in folder.parents and os.geteuid() in (0, outer.stat().st_uid) for outer in covered)
        if not is_covered and not has_mounts(folder) and can_be_covered(folder):
            covered.append(folder)
    return covered


def _sockets() -> set[str]:
    """Nothing connects to a socket through an overlay, and ssh-agent and NVIDIA's MPS keep theirs in /tmp."""
    names = (line.split(maxsplit=7)[-1] for line in Path("/proc/net/unix").read_text(errors="replace").splitlines())
    return {name for name in names if name.startswith("/") and not name.startswith(KERNEL_FOLDERS)}


def _hold(plan: str) -> None:
    """Make the namespace, and keep it until the standard input closes."""
    try:
        unshare(CLONE_NEWNS)
        _mount("none", "/", flags=MS_REC | MS_PRIVATE)
        _mount_all(**json.loads(plan))
    except OSError as error:
        print(error)
        return
    print("ready", flush=True)
    sys.stdin.read()


def _mount_all(
    root: str, stand_in: str, original: str, layers: str, covered: list[str], real: list[str], kept: list[str]
) -> None:
    # Each source is opened before any mount can hide it. These names also need no escaping among a mount's options.
    opened = {path: _open(path) for path in [stand_in, layers, *covered, *real]}
    sockets = {}
    for path in _sockets():
        with suppress(OSError):
            sockets[path] = _open(path)

    for number, folder in enumerate(covered):
        upper, work = Path(opened[layers], f"upper{number}"), Path(opened[layers], f"work{number}")
        upper.mkdir()
        work.mkdir()
        shutil.copymode(folder, upper)
        _mount("overlay", folder, "overlay", f"lowerdir={opened[folder]},upperdir={upper},workdir={work},userxattr")
    for path in real:
        _mount(opened[path], path, flags=MS_BIND)
    for path, socket in sockets.items():
        with suppress(OSError):  # Its program may have ended.
            _mount(socket, path, flags=MS_BIND)

    # Outside the namespace `original` is a link to the root, and nothing can be mounted on a link.
    _mount("tmpfs", str(Path(original).parent), "tmpfs")
    Path(original).mkdir()
    _mount(root, original, flags=MS_BIND | MS_REC)
    opened[original] = _open(original)
    _mount(opened[stand_in], root, flags=MS_BIND)
    for place in map(Path, [*kept, *real]):
        if place.is_relative_to(root) and (source := Path(opened[original], place.relative_to(root))).is_dir():
            place.mkdir(parents=True, exist_ok=True)
            _mount(str(source), str(place), flags=MS_BIND | MS_REC)


def _open(path: str) -> str:
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _mount(source: str, target: str, kind: str = "", options: str = "", flags: int = 0) -> None:
    mount = ctypes.CDLL(None, use_errno=True).mount
    if mount(os.fsencode(source), os.fsencode(target), kind.encode(), ctypes.c_ulong(flags), options.encode()) != 0:
        raise OSError(
            ctypes.get_errno(), f"cannot mount {kind or 'a folder'} on {target}: {os.strerror(ctypes.get_errno())}"
        )
