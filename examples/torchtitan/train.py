"""Start torchtitan's own `main` on a CPU, with the flags that torchtitan takes and one more, --bug."""

import collections
import importlib
import sys
import types

import torch
import torch._utils


def stand_in_for_a_gpu() -> None:
    """torchtitan asks its device for memory statistics, and names it in a barrier. None of that is arithmetic."""
    torch._utils._get_available_device_type = lambda: "cpu"
    torch.cpu.get_device_name = lambda *_: "cpu"
    torch.cpu.get_device_properties = lambda *_: types.SimpleNamespace(total_memory=2**32)
    torch.cpu.memory_stats = lambda *_: collections.defaultdict(int)
    torch.cpu.reset_peak_memory_stats = torch.cpu.empty_cache = lambda *_: None
    barrier = torch.distributed.barrier
    torch.distributed.barrier = lambda *args, device_ids=None, **kwargs: barrier(*args, **kwargs)
    # It shortens the collectives' timeout after step 1, with a function that PyTorch 2.13 does not have yet.
    torch.distributed.set_timeout = lambda *_: None


if __name__ == "__main__":
    stand_in_for_a_gpu()
    if "--bug" in sys.argv:
        sys.argv.remove("--bug")
        importlib.import_module("tiny_llama").HAS_BUG = True
    importlib.import_module("torchtitan.train").main()
