"""Makes the CPU build of Paddle answer as a GPU build does. Put this folder on PYTHONPATH.

Only the binary's CUDA probes are replaced, as soon as it is loaded, so all of Paddle's and PaddleNLP's Python code
takes the branches of a GPU build. PRETENDED_GPUS says how many GPUs the machine has. What is put on a "GPU" is
computed on the CPU.
"""

import importlib.machinery
import os
import sys
from types import SimpleNamespace

FLAGS = {"FLAGS_cudnn_deterministic": bool, "FLAGS_embedding_deterministic": int, "FLAGS_cudnn_exhaustive_search": bool}


def count_gpus():
    installed = [str(index) for index in range(int(os.environ["PRETENDED_GPUS"]))]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(installed)).split(",")
    return len(set(visible) & set(installed))


def pretend_binary(binary):
    binary.is_compiled_with_cuda = lambda: True
    binary.get_cuda_device_count = count_gpus
    binary.cudnn_version = lambda: 90501
    binary.nccl_version = lambda: 22501
    binary.get_device_properties = lambda _: SimpleNamespace(name="Pretended H100", major=9, minor=0)
    binary.CUDAPlace = type(
        "CUDAPlace", (binary.CPUPlace,), {"__init__": lambda self, _: binary.CPUPlace.__init__(self)}
    )
    binary.default_cuda_generator = lambda _: binary.default_cpu_generator()


def pretend_version(version):
    version.cuda = lambda: "12.6"
    version.with_pip_cuda_libraries = "OFF"


def pretend_paddle(paddle):
    get_flags = paddle.get_flags
    paddle.get_flags = lambda name: (
        {name: FLAGS[name](int(os.environ.get(name, 0)))} if str(name) in FLAGS else get_flags(name)
    )
    if count_gpus():
        paddle.get_device = lambda: f"gpu:{paddle.distributed.ParallelEnv().device_id}"


class AfterImport:
    CHANGES = {"paddle.base.libpaddle": pretend_binary, "paddle.version": pretend_version, "paddle": pretend_paddle}  # noqa: RUF012

    def find_spec(self, name, path, target=None):
        if name not in self.CHANGES:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        run = spec.loader.exec_module

        def run_and_change(module):
            run(module)
            self.CHANGES[name](module)

        spec.loader.exec_module = run_and_change
        return spec


sys.meta_path.insert(0, AfterImport())
