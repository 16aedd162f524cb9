"""The order in which each sampler and loader deals out samples, for the truth to record."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import paddle
from paddle import io
from paddlenlp.trainer.trainer_utils import IterableDatasetShard, LastBatchPaddingSampler
from paddlenlp.utils import batch_sampler as nlp

# Neither the batches nor the ranks divide it.
SAMPLES = 17
RANKS = 3
EPOCHS = 2
WEIGHTS = np.array([1.0, 0.0, 5.0, 2.0])


class Numbers(io.Dataset):  # type: ignore[misc]
    def __init__(self, count: int = SAMPLES) -> None:
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Any:
        return np.array(range(self._count)[index])  # The IndexError ends a loop over this dataset.


class Stream(io.IterableDataset):  # type: ignore[misc]
    def __iter__(self) -> Iterator[Any]:
        return map(np.array, range(SAMPLES))


def _resumed(rank: int) -> Any:
    sampler = nlp.DistributedBatchSampler(Numbers(), 2, RANKS, rank, drop_last=True)
    sampler.set_epoch(1, consumed_samples=3)
    return sampler


def _stream_shard(rank: int, drop_last: bool) -> Any:
    return io.BatchSampler(sampler=IterableDatasetShard(Numbers(), 2, drop_last, RANKS, rank), batch_size=2)


def _on_a_mesh() -> Any:
    loader = io.DataLoader(Numbers(), batch_size=4, drop_last=True)
    return paddle.distributed.shard_dataloader(loader, paddle.distributed.ProcessMesh([0], ["dp"]), shard_dims="dp")


# Each of these is made for every rank.
DISTRIBUTED: dict[str, Callable[[int], Any]] = {
    "distributed": lambda rank: io.DistributedBatchSampler(Numbers(), 4, RANKS, rank),
    "distributed_shuffled": lambda rank: io.DistributedBatchSampler(Numbers(), 4, RANKS, rank, shuffle=True),
    "distributed_drop_last": lambda rank: io.DistributedBatchSampler(Numbers(), 4, RANKS, rank, True, drop_last=True),
    "distributed_few": lambda rank: io.DistributedBatchSampler(Numbers(2), 1, 7, rank + 4),
    "nlp_distributed": lambda rank: nlp.DistributedBatchSampler(Numbers(), 2, RANKS, rank),
    "nlp_distributed_resumed": _resumed,
    "last_batch_padded": lambda rank: LastBatchPaddingSampler(Numbers(), 4, RANKS, rank),
    "last_batch_padded_few": lambda rank: LastBatchPaddingSampler(Numbers(2), 3, RANKS, rank),
    "stream_shard": lambda rank: _stream_shard(rank, drop_last=False),
    "stream_shard_drop_last": lambda rank: _stream_shard(rank, drop_last=True),
}
SINGLE: dict[str, Callable[[], Any]] = {
    "distributed_alone": lambda: io.DistributedBatchSampler(Numbers(), 4, shuffle=True),
    "sequence": lambda: io.BatchSampler(Numbers(), batch_size=4),
    "shuffled_drop_last": lambda: io.BatchSampler(Numbers(), shuffle=True, batch_size=4, drop_last=True),
    "with_replacement": lambda: io.BatchSampler(sampler=io.RandomSampler(Numbers(), True, 9), batch_size=4),
    "some_without_replacement": lambda: io.BatchSampler(sampler=io.RandomSampler(Numbers(), False, 9), batch_size=4),
    "subset": lambda: io.BatchSampler(sampler=io.SubsetRandomSampler([9, 2, 5, 16, 0]), batch_size=2),
    "weighted_without_replacement": lambda: io.BatchSampler(sampler=io.WeightedRandomSampler(WEIGHTS, 3, False)),
    "weighted": lambda: io.BatchSampler(sampler=io.WeightedRandomSampler(WEIGHTS, 9), batch_size=4),
    "loader": lambda: io.DataLoader(Numbers(), batch_size=4, shuffle=True),
    "loader_drop_last": lambda: io.DataLoader(Numbers(), batch_size=4, drop_last=True),
    "loader_subset": lambda: io.DataLoader(io.Subset(Numbers(), [9, 2, 5, 16, 0]), batch_size=2),
    "loader_concatenated": lambda: io.DataLoader(io.ConcatDataset([Numbers(3), Numbers(4), Numbers(2)]), batch_size=4),
    "loader_on_a_mesh": _on_a_mesh,
    "loader_workers": lambda: io.DataLoader(Numbers(), batch_size=2, num_workers=2, use_shared_memory=False),
}


def facts() -> dict[str, object]:
    orders = {name: " / ".join(_order(build(rank)) for rank in range(RANKS)) for name, build in DISTRIBUTED.items()}
    orders |= {name: _order(build()) for name, build in SINGLE.items()}
    orders["loader_stream"] = _epoch(io.DataLoader(Stream(), batch_size=4))
    return {f"sampler.{name}": order for name, order in orders.items()}


def _order(batches: Any) -> str:
    """The length that it states, and its epochs, as in `2: 0+1 2; 2+0 1`."""
    np.random.seed(0)
    paddle.seed(0)
    return f"{len(batches)}: " + "; ".join(_epoch(batches) for _ in range(EPOCHS))


def _epoch(batches: Any) -> str:
    rows = (batch.numpy() if isinstance(batch, paddle.Tensor) else batch for batch in batches)
    return " ".join("+".join(map(str, row)) for row in rows)
