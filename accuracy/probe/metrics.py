"""What one rank measures from a forward pass to the update that follows: a few sums for each tensor.

Nothing is decided here. The checker adds the ranks' sums up, and makes the metrics and the health checks from them.
"""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .arithmetic import Arithmetic
from .recorder import Framework, Module, Recorder, Tensor, Trained
from .state import TrainerState

# What a record holds for each trained parameter, in this order. A weight, gradient or update is a sum of squares.
MEASURES = (
    *("old_weight", "old_checksum"),  # Before the update.
    *("weight", "checksum"),  # After it.
    "update",
    "descent",  # Minus the product of the gradient and the update.
    "raw_gradient",  # Right after the backward pass.
    "unclipped_gradient",  # As a clip that the probe knows got it.
    "gradient",  # As the optimizer got it.
    "late_gradient",  # As the optimizer left it.
    "lr",
)
# In place of a gradient that was not there, and of one that only a collective could tell.
ABSENT, UNKNOWN = -1.0, -2.0


class MetricsRecorder(Recorder):
    def __init__(
        self,
        framework: Framework,
        arithmetic: Arithmetic,
        state: TrainerState,
        held: Callable[[], Sequence[Trained]],
        called: set[int],
        is_early: bool,
    ) -> None:
        """`held` gives the optimizers' parameters. Some habits of a loop are looked at only while it `is_early`."""
        self._framework, self._arithmetic, self._state = framework, arithmetic, state
        self._held, self._called, self._is_early = held, called, is_early
        self._model: Module = None
        self._inputs: list[tuple[Tensor, Tensor]] = []
        self._inputs_with_gradients = 0
        self._were_dropped = False
        # For each backward pass, its losses and their scale.
        self._losses: list[tuple[Sequence[Tensor], Any]] = []
        self._learning_rate: Any = None
        self._is_coarse = False
        self._survey: dict[str, Any] = {}
        # The random generator's state before the first forward pass, and after it.
        self._random_states: list[int] = []
        # These have a gradient's sum of squares and its scale, by the parameter's key.
        self._after_backward: dict[object, Any] = {}
        self._before_clip: dict[object, Any] = {}
        self._before_each_backward: dict[object, list[Any]] = defaultdict(list)
        self._backward_passes = 0
        self._old_weights: dict[object, Tensor] = {}
        self._copied_elements = 0
        self._sums: dict[object, dict[str, Any]] = {}
        self._names: dict[object, str] = {}

    def enter(self, module: Module, args: Any, kwargs: Any, in_backward: bool) -> tuple[Any, Any]:
        """The inputs are those of the step's first module: a trainer may call the model's parts one by one."""
        if self._model is None:
            self._model = module
            self._note_random_state()
        tensors = self._framework.tensors_in((args, kwargs))
        if module is self._model and tensors and not in_backward and not self._framework.needs_gradient(tensors[0]):
            with self._framework.aside():
                self._count_input(self._framework.local(tensors[0]), _padding_mask(args, kwargs))
        return args, kwargs

    def backward_begins(self, losses: Sequence[Tensor], scale: Any) -> None:
        if self._were_dropped:
            del self._inputs[: self._inputs_with_gradients]
            self._losses, self._inputs_with_gradients, self._were_dropped = [], 0, False
        if losses:
            self._losses.append((losses, scale))
        if len(self._random_states) == 1:
            self._note_random_state()
        if self._is_early:
            self._backward_passes += 1
            for key, (squares, _) in self._gradient_squares(self._held(), 1.0).items():
                self._before_each_backward[key].append(squares)

    def backward_done(self, trained: Sequence[Trained], scale: Any) -> None:
        self._inputs_with_gradients = len(self._inputs)
        self._before_clip.clear()
        self._after_backward = self._gradient_squares(trained, scale)

    def gradients_dropped(self) -> None:
        """What went into them, such as a warm-up pass, is no part of the step if another backward pass follows."""
        self._were_dropped = True

    def before_clip(self, trained: Sequence[Trained], scale: Any) -> None:
        unseen = [parameter for parameter in trained if parameter.key not in self._before_clip]
        self._before_clip |= self._gradient_squares(unseen, scale)

    def before_update(self, trained: Sequence[Trained], scale: Any, learning_rate: Any) -> None:
        if not self._survey:
            self._learning_rate = self._kept(learning_rate)
            self._survey = self._state.survey(self._held(), self._called)
        # After a clip, the norm that shows a bug best has been taken already.
        used = self._gradient_squares(trained, scale, may_be_rough=bool(self._before_clip))
        for parameter in trained:
            key = parameter.key
            if (weight := self._framework.local(parameter.weight)) is None:
                continue
            self._is_coarse |= self._framework.is_coarse(weight, is_weight=True)
            self._names[key] = self._state.name_of(parameter)
            self._survey["described"] |= self._state.describe(parameter, weight, "updated")
            self._sums[key] = {
                "scale": scale,
                "lr": self._kept(parameter.learning_rate),
                "gradients": {
                    "raw_gradient": self._after_backward.get(key),
                    "unclipped_gradient": self._before_clip.get(key),
                    "gradient": used.get(key),
                },
            }
            known = None if self._is_early else self._state.left_by_last_update(self._names[key])
            self._sums[key]["old"] = known or self._arithmetic.squares_and_checksum(weight)
            self._old_weights[key] = self._arithmetic.copy(weight, self._copied_elements)
            self._copied_elements += math.prod(weight.shape)

    def after_update(self, trained: Sequence[Trained], moments: Mapping[object, Sequence[Tensor | None]]) -> None:
        for parameter in trained:
            old, new = self._old_weights.pop(parameter.key, None), self._framework.local(parameter.weight)
            if old is not None and new is not None:
                gradient = None if parameter.gradient is None else self._framework.local(parameter.gradient)
                if gradient is not None and math.prod(gradient.shape) != math.prod(new.shape):
                    gradient = None
                self._sums[parameter.key]["new"] = self._arithmetic.squares_and_checksum(new)
                self._sums[parameter.key]["update"] = self._arithmetic.update_sums(old, new, gradient)
                self._copied_elements -= math.prod(old.shape)

    def finish(self, loss_scale: Any) -> dict[str, Any]:
        keys = [key for key, sums in self._sums.items() if "update" in sums]
        leftovers = {
            self._state.name_of(parameter): self._before_each_backward[parameter.key]
            for parameter in (self._held() if self._backward_passes else ())
        }
        sums, state = [self._sums[key] for key in keys], self._survey.get("state", {})
        losses, loss_scale, learning_rate, inputs, sums, state, leftovers = self._arithmetic.read(
            [self._losses, loss_scale, self._learning_rate, self._inputs, sums, state, leftovers]
        )
        for key, numbers in zip(keys, sums, strict=True):
            self._state.note_update(self._names[key], numbers["old"], numbers["new"])
        trained = {self._names[key]: _measures(numbers) for key, numbers in zip(keys, sums, strict=True)}
        return self._survey | {
            "losses": [sum(terms) / scale for terms, scale in losses],
            "loss_scale": loss_scale,
            "lr": learning_rate,
            "input_count": round(sum(count for count, _ in inputs)),
            "input_checksum": sum(checksum for _, checksum in inputs),
            "coarse": self._is_coarse,
            "random_states": self._random_states,
            "trained": trained,
            "state": self._state.changed(state),
            # These parameters had a gradient already when each backward pass began.
            "uncleared": [
                name for name, squares in leftovers.items() if len(squares) == self._backward_passes and all(squares)
            ],
        }

    def _kept(self, number: Any) -> Any:
        """A scheduler may change a tensor in place before it is read."""
        if isinstance(number, self._framework.library.Tensor):
            return number.clone()
        return None if number is None else float(number)

    def _note_random_state(self) -> None:
        if self._is_early:
            self._random_states.append(zlib.crc32(self._framework.random_state()))

    def _count_input(self, batch: Tensor | None, mask: Any) -> None:
        if batch is None or not math.prod(batch.shape) or batch.is_complex():
            return
        fits = isinstance(mask, self._framework.library.Tensor) and len(batch.shape) == 2 and mask.shape == batch.shape
        self._inputs.append(self._arithmetic.sample_checksum(batch, self._framework.local(mask) if fits else None))

    def _gradient_squares(
        self, trained: Sequence[Trained], scale: Any, may_be_rough: bool = False
    ) -> dict[object, tuple[Any, Any]]:
        """The sum is None where only a collective could tell it."""
        sums = {}
        for parameter in trained:
            if parameter.gradient is not None and (gradient := self._framework.local(parameter.gradient)) is not None:
                is_partial = self._framework.is_partial(parameter.gradient)
                sums[parameter.key] = None if is_partial else self._arithmetic.squares(gradient, may_be_rough), scale
        return sums


def _measures(numbers: Mapping[str, Any]) -> list[float]:
    """Return one parameter's MEASURES, with the loss scale taken out."""
    measures, scale = dict(numbers["update"]), numbers["scale"]
    measures["old_weight"], measures["old_checksum"] = numbers["old"]
    measures["weight"], measures["checksum"] = numbers["new"]
    measures["descent"] /= scale
    measures["late_gradient"] /= scale**2
    measures["lr"] = ABSENT if numbers["lr"] is None else numbers["lr"]
    for name, squares_and_scale in numbers["gradients"].items():
        squares, own_scale = squares_and_scale or (ABSENT, 1.0)
        measures[name] = UNKNOWN if squares is None else squares / own_scale**2
    return [measures[name] for name in MEASURES]


def _padding_mask(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The batch comes as keywords or, as in Lightning, as one dictionary."""
    batch = args[0] if args and isinstance(args[0], Mapping) else kwargs
    return batch.get("attention_mask")
