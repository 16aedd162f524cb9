"""Watch a dygraph step from outside, without changing it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import paddle

from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.trainer import Facts


@contextmanager
def observing(owner: Any, name: str, see: Callable[[Any], None]) -> Iterator[None]:
    """Show each result of a module's function to `see`."""
    stock = getattr(owner, name)

    def observed(*args: Any, **kwargs: Any) -> Any:
        result = stock(*args, **kwargs)
        see(result)
        return result

    setattr(owner, name, observed)
    try:
        yield
    finally:
        setattr(owner, name, stock)


@contextmanager
def clip_norms(optimizer: Any) -> Iterator[list[float]]:
    """Collect the norm of each call of an optimizer's global clip, whichever class fleet has put in its place.

    No clip keeps its norm. It is the last square root that the clip itself takes, so roots elsewhere do not matter.
    """
    first = optimizer._param_groups[0]
    # A group of parameters has a clip of its own. With `main_grad`, Paddle does not look at the groups.
    has_own = isinstance(first, dict) and not hasattr(first["params"][0], "main_grad")
    clip = first["grad_clip"] if has_own else optimizer._grad_clip
    norms: list[float] = []
    if clip is None:
        yield norms
        return
    stock = clip._dygraph_clip

    def watched(*args: Any, **kwargs: Any) -> Any:
        roots: list[Any] = []
        with observing(paddle, "sqrt", roots.append):
            clipped = stock(*args, **kwargs)
        if roots:
            norms.append(float(roots[-1]))
        return clipped

    clip._dygraph_clip = watched
    try:
        yield norms
    finally:
        del clip._dygraph_clip


class LayerWatch:
    """What passes through the decoder layers that this rank holds, and what reaches the criterion."""

    def __init__(self, family: Family, model: Any) -> None:
        self._flags = family.flags
        self._layers = [layer for layer in model.sublayers() if hasattr(layer, "self_attn")]
        self._elements = self._passes = self._model_calls = self._positions = self._logits = 0
        model.register_forward_pre_hook(self._see_call)
        if not self._layers:
            return  # A model without attention reports on itself.
        getattr(self._layers[0], family.first_norm).register_forward_pre_hook(self._see_input)
        if hasattr(model, "criterion"):
            model.criterion.register_forward_pre_hook(self._see_logits)
        # Behind a frozen embedding, PaddleNLP does not recompute the first layer.
        attention = self._layers[-1].self_attn
        stock = getattr(attention, family.attention_core)

        def counted(*args: Any, **kwargs: Any) -> Any:
            self._passes += 1
            self._positions = args[0].shape[1] if args else 0
            return stock(*args, **kwargs)

        setattr(attention, family.attention_core, counted)

    def facts(self) -> Facts:
        if not self._layers:
            return {"micro_batches": self._model_calls}
        shape, length = self._flags.shape, self._flags.recipe.max_seq_len
        micro_batch_elements = self._flags.mode.micro_batch_size * length * shape.hidden_size
        return {
            "decoder_layers": len(self._layers),
            "micro_batches": self._model_calls,
            # Once a micro-batch, and again for each recomputation.
            "attention_passes": self._passes,
            # Below 1 when the sequence, or the batch inside the model, is split over ranks.
            "activation_share": f"{self._elements / micro_batch_elements:g}",
            # Below 1 when the attention itself gets only a part of the queries, as in a ring.
            "query_share": f"{self._positions / length:g}",
            # Below 1 when the loss is taken over split logits. A pipeline's criterion is not watched.
            **({"logit_share": f"{self._logits / shape.vocab_size:g}"} if self._logits else {}),
        }

    def _see_call(self, _model: Any, _inputs: tuple[Any, ...]) -> None:
        self._model_calls += 1

    def _see_input(self, _layer: Any, inputs: tuple[Any, ...]) -> None:
        self._elements = local_size(inputs[0])

    def _see_logits(self, _criterion: Any, inputs: tuple[Any, ...]) -> None:
        self._logits = inputs[0].shape[-1]


def local(tensor: Any) -> Any:
    """Return the part of a tensor that is on this rank."""
    return tensor._local_value() if tensor.is_dist() else tensor


def local_size(tensor: Any) -> int:
    return int(local(tensor).size) if tensor is not None and tensor._is_initialized() else 0
