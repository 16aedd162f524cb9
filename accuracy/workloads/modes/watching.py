"""Watch a dygraph step from outside, without changing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import paddle
from paddlenlp.transformers.gpt.modeling import GPTDecoderLayer

from accuracy.workloads.modes.trainer import Facts


@contextmanager
def square_roots() -> Iterator[list[Any]]:
    """Collect the results of `paddle.sqrt`: each of Paddle's global clips keeps its norm nowhere else."""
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


class LayerWatch:
    """What passes through the first decoder layer that this rank holds."""

    def __init__(self, model: Any, micro_batch_elements: int) -> None:
        self._layers = [layer for layer in model.sublayers() if isinstance(layer, GPTDecoderLayer)]
        self._micro_batch_elements = micro_batch_elements
        self._elements = self._passes = self._model_calls = 0
        model.register_forward_pre_hook(self._see_call)
        self._layers[0].norm1.register_forward_pre_hook(self._see_input)
        attention = self._layers[0].self_attn
        # The smallest part that any granularity recomputes. VHA has no such part.
        name = "_core_attention" if hasattr(attention, "_core_attention") else "forward"
        stock = getattr(attention, name)

        def counted(*args: Any, **kwargs: Any) -> Any:
            self._passes += 1
            return stock(*args, **kwargs)

        setattr(attention, name, counted)

    def facts(self) -> Facts:
        return {
            "decoder_layers": len(self._layers),
            "micro_batches": self._model_calls,
            # Once a micro-batch, and again for each recomputation.
            "attention_passes": self._passes,
            # Below 1 when the sequence, or the batch inside the model, is split over ranks.
            "activation_share": f"{self._elements / self._micro_batch_elements:g}",
        }

    def _see_call(self, _model: Any, _inputs: tuple[Any, ...]) -> None:
        self._model_calls += 1

    def _see_input(self, _layer: Any, inputs: tuple[Any, ...]) -> None:
        self._elements = local_size(inputs[0])


def local(tensor: Any) -> Any:
    """Return the part of a tensor that is on this rank."""
    return tensor._local_value() if tensor.is_dist() else tensor


def local_size(tensor: Any) -> int:
    return int(local(tensor).size) if tensor is not None and tensor._is_initialized() else 0
