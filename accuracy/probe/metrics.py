"""One rank's share of a step's metrics. Norms are left as sums of squares, which the checker adds up over the ranks."""

import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .arithmetic import Arithmetic
from .recorder import Framework, Module, Recorder, Tensor, Trained

# Two gradients were scaled by one factor if their ratios agree so far. Rounding in bfloat16 is within it.
SAME_FACTOR = {False: 1e-5, True: 2e-2}


class MetricsRecorder(Recorder):
    """Each table below holds a sum of squares for each parameter, or None where only a collective could tell."""

    def __init__(self, framework: Framework, arithmetic: Arithmetic, starting_checksums: dict[object, float]) -> None:
        self._framework, self._arithmetic = framework, arithmetic
        self._starting_checksums = starting_checksums
        self._model: Module = None
        self._inputs: list[tuple[int, float]] = []
        self._inputs_with_gradients = 0
        self._losses: list[float] = []
        self._learning_rate: float | None = None
        self._groups: dict[object, str] = {}
        self._is_coarse = False
        self._after_backward: dict[object, float | None] = {}
        self._before_clip: dict[object, float | None] = {}
        self._used: dict[object, float | None] = {}
        self._weights: dict[object, tuple[float, float]] = {}

    def enter(self, module: Module, args: Any, kwargs: Any, in_backward: bool) -> tuple[Any, Any]:
        """The inputs are those of the step's first module: a trainer may call the model's parts one by one."""
        self._model = module if self._model is None else self._model
        tensors = self._framework.tensors_in((args, kwargs))
        if module is self._model and tensors and not in_backward and not self._framework.needs_gradient(tensors[0]):
            with self._framework.aside():
                self._count_input(self._framework.local(tensors[0]), _padding_mask(args, kwargs))
        return args, kwargs

    def backward_done(self, loss: float | None, trained: Sequence[Trained], scale: float) -> None:
        if loss is not None:
            self._losses.append(loss)
        self._inputs_with_gradients = len(self._inputs)
        self._before_clip.clear()
        self._after_backward = self._gradient_squares(trained, scale)

    def gradients_dropped(self) -> None:
        """What went into them, such as a warm-up pass, is no part of the step."""
        del self._inputs[: self._inputs_with_gradients]
        self._losses, self._inputs_with_gradients = [], 0

    def before_clip(self, trained: Sequence[Trained], scale: float) -> None:
        self._before_clip |= self._gradient_squares([one for one in trained if one.key not in self._before_clip], scale)

    def before_update(self, trained: Sequence[Trained], scale: float, learning_rate: float | None) -> None:
        self._learning_rate = learning_rate if self._learning_rate is None else self._learning_rate
        self._groups |= {one.key: one.group for one in trained}
        self._is_coarse |= any(self._framework.is_coarse(one.weight) for one in trained)
        self._used |= self._gradient_squares(trained, scale)
        new = [one for one in trained if one.key not in self._starting_checksums]
        self._starting_checksums |= {key: checksum for key, (_, checksum) in self._measure_weights(new).items()}

    def after_update(self, trained: Sequence[Trained], moments: Mapping[object, Sequence[Tensor | None]]) -> None:
        self._weights |= self._measure_weights(trained)

    def finish(self) -> dict[str, Any]:
        unclipped = self._unclipped()
        members = defaultdict(list)
        for key in self._weights:
            members[self._groups[key]].append(key)
        groups = {
            group: {
                # Ranks whose weights began alike hold copies of one piece.
                "piece": _crc(self._starting_checksums[key] for key in keys),
                "gradient": _total(unclipped.get(key, 0.0) for key in keys),
                "clipped": _total(self._used.get(key, 0.0) for key in keys),
                "weights": sum(self._weights[key][0] for key in keys),
                "checksum": _crc(self._weights[key][1] for key in keys),
            }
            for group, keys in members.items()
        }
        return {
            "loss": sum(self._losses) if self._losses else None,
            "lr": self._learning_rate,
            "input_count": sum(count for count, _ in self._inputs),
            "input_checksum": sum(checksum for _, checksum in self._inputs),
            "groups": groups,
        }

    def _unclipped(self) -> dict[object, float | None]:
        """A clip that the trainer wrote itself is known by its effect: it scales all gradients by one factor.

        Any other change after the backward pass, such as an all-reduce, is taken to finish the gradient.
        """
        if self._before_clip:
            return self._used | self._before_clip
        ratios = [used / raw for key, used in self._used.items() if used and (raw := self._after_backward.get(key))]
        if ratios and math.isclose(min(ratios), max(ratios), rel_tol=SAME_FACTOR[self._is_coarse]):
            return self._used | self._after_backward
        return self._used

    def _count_input(self, batch: Tensor | None, mask: Any) -> None:
        if batch is None or not math.prod(batch.shape):
            return
        fits = isinstance(mask, self._framework.library.Tensor) and len(batch.shape) == 2 and mask.shape == batch.shape
        self._inputs.append(self._arithmetic.sample_checksum(batch, self._framework.local(mask) if fits else None))

    def _gradient_squares(self, trained: Sequence[Trained], scale: float) -> dict[object, float | None]:
        sums = {}
        for one in trained:
            if one.gradient is not None and (gradient := self._framework.local(one.gradient)) is not None:
                sums[one.key] = None if self._framework.is_partial(one.gradient) else self._arithmetic.squares(gradient)
        return {key: None if value is None else float(value) / scale**2 for key, value in sums.items()}

    def _measure_weights(self, trained: Sequence[Trained]) -> dict[object, tuple[float, float]]:
        held = {one.key: self._framework.local(one.weight) for one in trained}
        sums = {key: self._arithmetic.squares_and_checksum(held[key]) for key in held if held[key] is not None}
        return {key: (float(squares), float(checksum)) for key, (squares, checksum) in sums.items()}


def _padding_mask(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The batch comes as keywords or, as in Lightning, as one dictionary."""
    batch = args[0] if args and isinstance(args[0], Mapping) else kwargs
    return batch.get("attention_mask")


def _total(values: Iterable[float | None]) -> float | None:
    total = 0.0
    for value in values:
        if value is None:
            return None
        total += value
    return total


def _crc(values: Iterable[float]) -> int:
    return zlib.crc32(b"".join(struct.pack("<d", value) for value in values))
