"""Give someone's own Paddle trainer the stand-ins with which the built-in suite trains its parallel modes on a CPU.

They are those of accuracy/workloads/cpu. Each supplies a primitive that Paddle ships only for GPUs.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from .patching import wrap

SHARDING = "paddle.distributed.fleet.meta_parallel.sharding"
Stock = Callable[..., Any]


def attach(paddle: Any) -> None:
    if paddle.get_device() != "cpu":
        return
    # Trainers call this around their timers, and on a CPU it raises an error.
    paddle.device.synchronize = lambda *_, **__: None
    if paddle.distributed.get_world_size() == 1:
        return
    wrap(paddle.distributed, "init_parallel_env", _meet)
    wrap(importlib.import_module("paddle.distributed.fleet"), "init", functools.partial(_start_fleet, paddle))
    stage_2 = importlib.import_module(f"{SHARDING}.group_sharded_optimizer_stage2").GroupShardedOptimizerStage2
    stage_3 = importlib.import_module(f"{SHARDING}.group_sharded_stage3").GroupShardedStage3
    wrap(importlib.import_module("paddle.distributed.sharding"), "group_sharded_parallel", _shard)
    wrap(stage_2, "__init__", _shard)
    wrap(stage_3, "__init__", _shard)


def _meet(stock: Stock, *args: Any, **kwargs: Any) -> Any:
    """The ranks meet through Paddle's own store. Each group that they form afterwards needs a store of its own."""
    group = stock(*args, **kwargs)
    for name in "subgroups", "collectives", "tensor_parallel", "fused_buffers":
        _install(name)
    return group


def _start_fleet(
    paddle: Any, stock: Stock, role_maker: Any = None, is_collective: bool = False, strategy: Any = None, **kwargs: Any
) -> Any:
    if not paddle.distributed.is_initialized():
        paddle.distributed.init_parallel_env()
    if strategy is not None:
        # These need a GPU. Single sends do the work of batched ones, and a sum and a scale do that of an average.
        strategy.hybrid_configs["pp_configs"].use_batch_p2p_comm = False
        strategy.hybrid_configs["sharding_configs"].use_reduce_avg = False
    return stock(role_maker, is_collective, strategy, **kwargs)


def _shard(stock: Stock, *args: Any, **kwargs: Any) -> Any:
    """This stand-in changes `Tensor.cpu`, so only sharding stages 2 and 3 get it."""
    _install("sharding_devices")
    return stock(*args, **kwargs)


@functools.cache
def _install(name: str) -> None:
    """Our package is not installed beside the trainer, which may have a module called `accuracy` of its own."""

    def take_out() -> dict[str, ModuleType]:
        return {key: sys.modules.pop(key) for key in list(sys.modules) if key.partition(".")[0] == "accuracy"}

    theirs = take_out()
    package = sys.modules["accuracy"] = ModuleType("accuracy")
    package.__path__ = [str(Path(__file__).resolve().parents[1])]
    try:
        importlib.import_module(f"accuracy.workloads.cpu.{name}").install()
    finally:
        take_out()
        sys.modules.update(theirs)
