"""Dynamic graph: one card, or data parallel through `paddle.DataParallel`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import paddle

from accuracy.workloads import gpt
from accuracy.workloads.data import Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.trainer import Holdings, Step
from accuracy.workloads.weights import Weights, norm


class DygraphTrainer:
    def __init__(self, flags: Flags) -> None:
        self._mode = flags.mode
        self._model = gpt.build_model(flags)
        gpt.set_weights(self._model, gpt.initial_weights(self._model, flags.recipe))
        self._optimizer, self._schedule = gpt.build_optimizer(self._model, flags.recipe)
        self._replica = paddle.DataParallel(self._model) if flags.mode.ranks > 1 else self._model

    def step(self, batch: Batch) -> Step:
        shard = batch.split(self._mode.data_shards)[paddle.distributed.get_rank()]
        loss = self._backward(shard, batch.tokens)
        learning_rate = self._optimizer.get_lr()
        our_norm = norm(p.grad.numpy() for p in self._model.parameters() if p.grad is not None)
        with _square_roots() as roots:
            self._optimizer.step()
        self._optimizer.clear_grad()
        self._schedule.step()
        readable = len(roots) == 1
        return Step(loss, learning_rate, float(roots[0]) if readable else our_norm, readable, shard)

    def weights(self) -> Weights:
        return {name: parameter.numpy() for name, parameter in self._model.named_parameters()}

    def holdings(self) -> Holdings:
        state = self._optimizer.state_dict()
        return Holdings(
            parameters=sum(int(parameter.size) for parameter in self._model.parameters()),
            optimizer_moments=sum(int(state[name].size) for name in state if "moment1" in name),
            program_ops=0,
        )

    def _backward(self, shard: Batch, global_tokens: int) -> float:
        """Accumulate this rank's gradients and return its own mean loss."""
        micro_batches = shard.split(len(shard.inputs) // self._mode.micro_batch_size)
        total = 0.0
        for micro in micro_batches:
            wait = self._mode.ranks > 1 and micro is not micro_batches[-1]
            with self._replica.no_sync() if wait else nullcontext():
                loss = forward(self._replica, micro)
                # DataParallel averages the ranks; weighting by tokens makes that the global mean.
                (loss * (micro.tokens * self._mode.data_shards / global_tokens)).backward()
            total += float(loss) * micro.tokens
        return total / shard.tokens


def forward(model: Any, batch: Batch) -> Any:
    return model(input_ids=paddle.to_tensor(batch.inputs), labels=paddle.to_tensor(batch.labels))[0]


@contextmanager
def _square_roots() -> Iterator[list[Any]]:
    """Collect the results of `paddle.sqrt`: the global clip keeps its norm nowhere else."""
    stock = paddle.sqrt
    roots: list[Any] = []

    def watched(*args: Any, **kwargs: Any) -> Any:
        roots.append(stock(*args, **kwargs))
        return roots[-1]

    paddle.sqrt = watched
    try:
        yield roots
    finally:
        paddle.sqrt = stock
