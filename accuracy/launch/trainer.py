"""What someone's own run trains with, found from outside: its Python, its main packages and its GPU.

A command such as `bash train.sh` does not say which Python it will start, so the run's processes are watched.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from accuracy.launch.machine import is_gpu

NO_GPU = "none"
PYTHON_NAME = re.compile(r"python[\d.]*t?", re.IGNORECASE)
CUDA_LIBRARIES = ("cuda-runtime", "cublas", "cudnn", "nccl")
MAIN_PACKAGES = (
    *("torch", "jax", "jaxlib", "flax", "optax", "tensorflow", "keras", "paddlepaddle", "paddlepaddle-gpu", "numpy"),
    *("transformers", "tokenizers", "datasets", "accelerate", "peft", "trl", "lightning", "pytorch-lightning"),
    *("paddlenlp", "paddleformers", "torchtitan", "deepspeed", "megatron-core"),
    *("triton", "flash-attn", "xformers", "transformer-engine", "apex", "bitsandbytes", "liger-kernel", "torchao"),
    *(f"nvidia-{library}{cuda}" for library in CUDA_LIBRARIES for cuda in ("", "-cu11", "-cu12", "-cu13")),
)
# The trainer's Python runs this, which imports none of the packages. Its working folder must not shadow `platform`.
PRINT_VERSIONS = """
import sys
sys.path[:] = filter(None, sys.path)
import importlib.metadata, platform
print("version python", platform.python_version())
for name in sys.argv[1:]:
    try:
        print("version", name, importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        pass
"""
PATIENCE_SECONDS = 30


class Trainer:
    """What has been seen of one run. Until a Python process of it is seen, this is what its command says."""

    def __init__(self, command: Sequence[str], cwd: Path, variables: Mapping[str, str], device: str | None) -> None:
        """`device` is the one that was asked for."""
        is_python = PYTHON_NAME.fullmatch(Path(command[0]).name)
        self.python = _find_program(command[0], cwd, variables) if is_python else None
        self.cwd, self.variables, self.device = cwd, variables, device
        self.has_loaded_cuda = False
        self._most_seconds = 0.0

    def watch(self, processes: Iterable[psutil.Process]) -> None:
        """Of a run's Python processes, the one that has computed most is the trainer, and not its launcher."""
        for process in processes:
            with suppress(psutil.Error, OSError):
                self.has_loaded_cuda = self.has_loaded_cuda or _has_loaded_cuda(process)
                seconds = process.cpu_times().user
                if seconds > self._most_seconds and (python := _python_of(process)):
                    self.python, self.cwd, self.variables = python, Path(process.cwd()), process.environ()
                    self._most_seconds = seconds

    def environment(self) -> dict[str, str]:
        """Return what the run's `env` lines could have said."""
        found = self._packages() | self.gpu()
        # With no Python in sight either, the training may have happened on another machine.
        return {"gpu": NO_GPU} | found if found else {}

    def _packages(self) -> dict[str, str]:
        if self.python is None:
            return {}
        printed = self._ask([self.python, "-c", PRINT_VERSIONS, *MAIN_PACKAGES])
        return {"python_path": self.python} | dict(re.findall(r"(?m)^version (\S+) (\S+)$", printed))

    def gpu(self) -> dict[str, str]:
        """A GPU that merely sits in the machine is not the run's: it was named to the run, or the run loaded CUDA."""
        listed = self.variables.get("CUDA_VISIBLE_DEVICES")
        if not (is_gpu(self.device) if self.device else listed or self.has_loaded_cuda):
            return {}
        given = [
            (name, driver) for index, uuid, name, driver in self._installed_gpus if _is_listed(index, uuid, listed)
        ]
        if not given:
            # nvidia-smi cannot be asked, as in some containers. It is a GPU all the same, and no CPU.
            return {"gpu": "gpu"} if self.has_loaded_cuda and listed not in ("", "-1") else {}
        return {"gpu": " + ".join(sorted({name for name, _ in given})), "driver": given[0][1]}

    @cached_property
    def _installed_gpus(self) -> list[list[str]]:
        printed = self._ask(["nvidia-smi", "--query-gpu=index,uuid,name,driver_version", "--format=csv,noheader"])
        rows = ([cell.strip() for cell in line.split(",")] for line in printed.splitlines())
        return [row for row in rows if len(row) == 4]

    def _ask(self, command: Sequence[str]) -> str:
        """What cannot be found out goes unrecorded, and costs no night."""
        try:
            answer = subprocess.check_output(
                command,
                cwd=self.cwd,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=PATIENCE_SECONDS,
            )
        except (OSError, subprocess.SubprocessError):
            return ""
        return answer.decode(errors="replace")


def _python_of(process: psutil.Process) -> str | None:
    """The name that a Python was started by selects its virtual environment, which the binary's own path has lost."""
    if not PYTHON_NAME.fullmatch(Path(process.exe()).name):
        return None
    named = _find_program(next(iter(process.cmdline()), ""), Path(process.cwd()), process.environ())
    # A process that has changed its folder or its title no longer shows that name.
    return named if named and Path(named).samefile(process.exe()) else None


def _find_program(name: str, cwd: Path, variables: Mapping[str, str]) -> str | None:
    found = shutil.which(cwd / name if os.sep in name else name, path=variables.get("PATH"))
    return os.path.normpath(cwd.absolute() / found) if found else None


def _has_loaded_cuda(process: psutil.Process) -> bool:
    maps = Path(f"/proc/{process.pid}/maps")
    return maps.exists() and b"/libcuda.so" in maps.read_bytes()


def _is_listed(index: str, uuid: str, listed: str | None) -> bool:
    """CUDA takes a GPU's index or the start of its UUID. nvidia-smi does not say here whose a MIG slice is."""
    if listed is None:
        return True
    names = [name.strip() for name in listed.split(",")]
    return any(
        name == index or name.startswith("MIG-") or (name[:4] == "GPU-" and uuid.startswith(name)) for name in names
    )
