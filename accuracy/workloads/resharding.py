"""Paddle's sharded checkpoints, on four ranks: whatever is saved in one layout must load in another with every bit.

Nothing trains. Each rank cuts its pieces from whole arrays that all ranks know, so it also knows what it must get.
"""

import argparse
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
import paddle.distributed as dist
from paddle.distributed.flex_checkpoint.dcp.full_param import full_param
from paddle.distributed.flex_checkpoint.dcp.load_state_dict import merge_sharded_state_dict
from paddle.distributed.flex_checkpoint.dcp.sharded_weight import ShardedWeight
from safetensors.numpy import load_file

from accuracy.workloads import device, log
from accuracy.workloads.cpu import mailbox, sharded_checkpoint
from accuracy.workloads.weights import Array, Weights, seeded_weights

RANKS = 4
SHAPES = {"gate": (10, 6), "up": (10, 6), "down": (7, 10), "query": (5, 8), "key": (5, 3)}
WEIGHTS = seeded_weights(SHAPES, seed=1, deviation=1.0)
# Into how many parts a layout cuts the rows, then the columns, and then each flattened block, as sharding v2 does.
# With fewer than four parts in all, several ranks hold the same one.
LAYOUTS = {
    "whole": (1, 1, 1),
    "rows": (4, 1, 1),
    "columns": (1, 2, 1),
    "blocks": (2, 2, 1),
    "flat": (1, 2, 2),
    "quarters": (1, 1, 4),
}
# The ways in which the ranks can send each other the pieces, besides the default one.
METHODS = ("send_recv", "grouped_send_recv", "multi_group_broadcast", "parallel_broadcast")
# Paddle can join, transpose and rename tensors as it loads them.
CONVERSION = {"aoa_statements": ["gate, up -> fused, axis=1", "down^T -> turned", "key -> renamed"]}
CONVERTED = {
    "fused": np.concatenate([WEIGHTS["gate"], WEIGHTS["up"]], 1),
    "turned": WEIGHTS["down"].T,
    "query": WEIGHTS["query"],
    "renamed": WEIGHTS["key"],
}

# Each case gives its name, what this rank got, and what it should have got.
Cases = Iterator[tuple[str, Weights, Weights]]


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="resharding", description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=Path, required=True, help="an empty folder that all ranks see")
    args = device.parse_and_join(parser, argv, RANKS)
    if device.on_cpu():
        sharded_checkpoint.install()
        mailbox.install()
    groups = [dist.new_group(ranks) for ranks in ([0, 1], [2, 3], [0, 2], [1, 3], [0, 1, 2, 3])]

    count, wrong = 0, []
    for name, got, wanted in itertools.chain(_loads(args.folder, groups), _exports(args.folder, groups)):
        count += 1
        log.note(f"Tried {name}.")
        if got.keys() != wanted.keys() or not all(np.array_equal(got[key], wanted[key]) for key in wanted):
            wrong.append(name)
    log.values("fact", {"cases": count, "wrong_cases": "+".join(wrong) or "none"})


def _own(groups: Sequence[Any]) -> list[Any]:
    """The ranks stand in a grid of two by two. Return the groups of this rank's row and of its column."""
    return [group for group in groups if dist.get_rank() in group.ranks][:2]


def _loads(folder: Path, groups: Sequence[Any]) -> Cases:
    def load(saved: Path, layout: str, weights: Weights = WEIGHTS, **options: Any) -> tuple[Weights, Weights]:
        state = _pieces(weights, layout, np.zeros_like)
        dist.load_state_dict(state, str(saved), **options)
        return _arrays(state), _arrays(_pieces(weights, layout))

    for layout in "rows", "columns", "flat":
        dist.save_state_dict(_pieces(WEIGHTS, layout), str(folder / layout))
    dist.barrier()
    for saved, loaded in (
        ("rows", "rows"),
        ("rows", "quarters"),
        ("columns", "rows"),
        ("flat", "whole"),
        ("flat", "flat"),
    ):
        yield f"{saved}_to_{loaded}", *load(folder / saved, loaded)
    for method in METHODS:
        workers = [*_own(groups), None] if method == "parallel_broadcast" else groups
        yield method, *load(folder / "flat", "rows", comm_method=method, worker_groups=workers)
    yield "offload", *load(folder / "rows", "blocks", offload=True)
    yield "conversion", *load(folder / "rows", "blocks", CONVERTED, aoa_config=CONVERSION)

    dist.save_state_dict(_pieces(WEIGHTS, "columns"), str(folder / "replicas"), save_replicas=True)
    dist.barrier()
    yield "replicas", *load(folder / "replicas", "blocks")
    dist.save_state_dict(_pieces(WEIGHTS, "blocks"), str(folder / "safetensors"), safetensors=True)
    dist.barrier()
    yield "safetensors", *load(folder / "safetensors", "columns", safetensors=True)


def _exports(folder: Path, groups: Sequence[Any]) -> Cases:
    """These are Paddle's ways to put whole tensors together again."""
    yield "load_merged", _numpy(dist.load_merged_state_dict(str(folder / "rows"))), WEIGHTS

    merge_sharded_state_dict(str(folder / "columns"), str(folder / "merged"))
    dist.barrier()
    files = [load_file(path) for path in (folder / "merged").glob("*.safetensors")]
    yield "merge", {name: array for file in files for name, array in file.items()}, WEIGHTS

    yield "full_param", _numpy(dict(full_param(_pieces(WEIGHTS, "rows")).run())), WEIGHTS
    row, column = _own(groups)
    in_grid = full_param(_pieces(WEIGHTS, "blocks"), CONVERSION, h_group=row, v_group=column)
    yield "full_param_in_grid", _numpy(dict(in_grid.run())), CONVERTED
    # To save memory, a caller may ask for the tensors in shares. Each tensor must be in exactly one.
    shares = [
        dict(full_param(_pieces(WEIGHTS, "blocks"), h_group=row, v_group=column, num_splits=3, shard_idx=index).run())
        for index in range(3)
    ]
    wanted = {f"{number // 2}.{name}": WEIGHTS[name] for number, name in enumerate(sorted(WEIGHTS))}
    got = {f"{index}.{name}": tensor for index, share in enumerate(shares) for name, tensor in share.items()}
    yield "full_param_in_shares", _numpy(got), wanted


def _pieces(weights: Weights, layout: str, change: Callable[[Array], Array] = np.copy) -> dict[str, Any]:
    """Return this rank's piece of each tensor, with its place in the whole."""
    counts = LAYOUTS[layout]
    row, column, part = map(int, np.unravel_index(dist.get_rank() % math.prod(counts), counts))
    state = {}
    for name, whole in weights.items():
        rows, columns = _share(whole.shape[0], counts[0], row), _share(whole.shape[1], counts[1], column)
        block = change(whole[rows, columns])
        flat = _share(block.size, counts[2], part) if counts[2] > 1 else None
        held = paddle.to_tensor(np.ascontiguousarray(block.ravel()[flat] if flat else block))
        state[name] = ShardedWeight(name, held, block.shape, whole.shape, (rows.start, columns.start), bool(flat), flat)
    return state


def _share(size: int, parts: int, index: int) -> slice:
    return slice(size * index // parts, size * (index + 1) // parts)


def _arrays(state: Mapping[str, Any]) -> Weights:
    return _numpy({name: piece.local_tensor for name, piece in state.items()})


def _numpy(tensors: Mapping[str, Any]) -> Weights:
    return {name: tensor.numpy() for name, tensor in tensors.items()}
