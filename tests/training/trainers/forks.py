"""Importing PyTorch takes far longer than a small loop. So each loop runs in forks of one process."""

import atexit
import importlib.util
import os
import sys
import traceback
from pathlib import Path

import torch
import torch._dynamo


def train_in_forks(train, folder, ranks=1, fingerprint_steps=()):
    """Leave in the folder what a launch would. With `fingerprint_steps` of None, there is no probe."""
    folder.mkdir(parents=True)
    children = []
    for rank in range(ranks):
        children.append(os.fork())
        if not children[-1]:
            os._exit(_run_rank(train, folder, rank, ranks, fingerprint_steps))
    codes = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
    if any(codes):
        sys.exit(f"{folder} ended with {codes}")


def _run_rank(train, folder, rank, ranks, fingerprint_steps):
    try:
        atexit._clear()
        os.chdir(folder)
        sys.stdout = (folder / "launcher.log").open("a", buffering=1)
        if fingerprint_steps is not None:
            _attach_probe(folder / "probe", fingerprint_steps)
        if ranks > 1:
            os.environ["GLOO_SOCKET_IFNAME"] = "lo"
            torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=ranks)
        train()
        if ranks > 1:
            torch.distributed.barrier()
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _attach_probe(folder, fingerprint_steps):
    location = Path(__file__).parents[3] / "accuracy" / "probe" / "__init__.py"
    spec = importlib.util.spec_from_file_location("probe", location)
    spec.loader.exec_module(sys.modules.setdefault("probe", importlib.util.module_from_spec(spec)))
    orders = importlib.import_module("probe.recorder").Orders(folder, frozenset(fingerprint_steps))
    importlib.import_module("probe.pytorch_adapter").attach(torch, orders)
