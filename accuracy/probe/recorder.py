"""What an adapter must supply, and what a recorder is told. Neither knows the other's kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Tensor = Any
Module = Any
# Where a module is called with keywords, these name its main input. Their order in the call is arbitrary.
MAIN_INPUTS = ("input_ids", "inputs_embeds", "hidden_states", "pixel_values", "input_values", "input_features", "x")


class UnsupportedError(Exception):
    """The trainer does something under which the probe's figures could be wrong."""


@dataclass(frozen=True)
class Orders:
    """What the checker asks of the probe."""

    folder: Path
    # With no steps named here, the probe records the metrics of every step.
    fingerprint_steps: frozenset[int] = frozenset()
    last_step: int | None = None


@dataclass(frozen=True)
class Trained:
    """A parameter, as an optimizer or a module holds it. A module's buffer is described in the same way."""

    # The same from step to step, and for the copy that a wrapper makes of it.
    key: object
    weight: Tensor
    gradient: Tensor | None
    # The parameters of one group are spread over the ranks alike. In the group `whole`, every rank has the same ones.
    group: str = "whole"
    # Which part of the tensor this rank has, where the framework says so. Ranks with different parts hold no copies.
    part: str = ""
    # A number or a tensor, as the optimizer keeps it.
    learning_rate: Any = None
    # The optimizer updates a float32 copy, so this weight may stand still for many steps.
    has_master: bool = False
    # For a parameter that several pipeline stages hold, each under a name of its own: the one name that all record.
    shared_name: str | None = None


class Framework(ABC):
    def __init__(self, library: Any) -> None:
        self.library = library

    @abstractmethod
    def place(self) -> tuple[int, int]:
        """Return this process's rank, and the number of ranks."""

    @abstractmethod
    def device_name(self, tensor: Tensor) -> str:
        """Return `cpu`, or the model of the accelerator."""

    @abstractmethod
    def aside(self) -> AbstractContextManager[Any]:
        """Return a context in which the probe's own arithmetic is unseen by autograd and by the trainer."""

    @abstractmethod
    def local(self, tensor: Tensor) -> Tensor | None:
        """Return this rank's part as a plain dense tensor, or None if it has no data."""

    @abstractmethod
    def is_partial(self, tensor: Tensor) -> bool:
        """Whether the framework says that the ranks' values have still to be added up."""

    @abstractmethod
    def widen(self, tensor: Tensor) -> Tensor:
        """Return the tensor in float64, on the same device."""

    @abstractmethod
    def cast(self, tensor: Tensor, dtype: Any) -> Tensor:
        """Return the tensor in a type. It is no copy if it has that type already."""

    @abstractmethod
    def on_host(self, tensor: Tensor) -> Tensor:
        """Return a copy in the CPU's memory."""

    @abstractmethod
    def beside(self, tensor: Tensor, other: Tensor) -> Tensor:
        """Return the tensor on the device of the other one."""

    @abstractmethod
    def positions(self, count: int, like: Tensor) -> Tensor:
        """Return 0, 1, 2 and so on in float64, on the device of `like`."""

    @abstractmethod
    def numbers(self, values: Sequence[Any], like: Tensor) -> Tensor:
        """Return a float64 tensor on the device of `like`."""

    @abstractmethod
    def device(self, tensor: Tensor) -> str:
        """Return a text that tells devices apart, and has `cpu` in it for the CPU."""

    @abstractmethod
    def children(self, module: Module) -> Mapping[str, Module]: ...

    @abstractmethod
    def buffers(self, module: Module) -> Mapping[str, Tensor]:
        """Return the module's own buffers that a checkpoint would hold. The others are caches."""

    @abstractmethod
    def parameter(self, parameter: Tensor) -> Trained:
        """Describe a module's parameter or buffer."""

    @abstractmethod
    def random_state(self) -> bytes:
        """Return the state of the generator that dropout draws from."""

    @abstractmethod
    def needs_gradient(self, tensor: Tensor) -> bool: ...

    @abstractmethod
    def gradients_on(self) -> bool: ...

    @abstractmethod
    def view(self, tensor: Tensor) -> Tensor:
        """Return the same data behind an autograd node of its own."""

    def for_rough_sums(self, tensor: Tensor) -> Tensor:
        """Return the tensor in the cheapest type in which a chunk's `dot` is right to five digits."""
        return self.widen(tensor)

    def is_capturing(self) -> bool:
        """Whether a CUDA graph is being captured. To read a tensor then would crash the trainer."""
        return False

    def is_coarse(self, tensor: Tensor, is_weight: bool = False) -> bool:
        """Whether arithmetic on this tensor keeps fewer digits than float32."""
        return "float16" in str(tensor.dtype).lower() or "float8" in str(tensor.dtype).lower()

    def tensors_in(self, value: Any) -> list[Tensor]:
        """Return the tensors in a call's arguments or result, the main one first."""
        if isinstance(value, self.library.Tensor):
            return [value]
        if isinstance(value, Mapping):
            main = [name for name in MAIN_INPUTS if name in value]
            value = [value[name] for name in main] + [item for name, item in value.items() if name not in main]
        if isinstance(value, (tuple, list)):
            return [tensor for item in value for tensor in self.tensors_in(item)]
        return []


class Recorder(ABC):
    """It is told what happens from a forward pass to the update that follows, and then gives the record of that.

    A loss or a scale may be a tensor, so that a GPU need not be waited for.
    """

    # Whether it wants to hear of every module's call, or only of the outermost ones.
    sees_inner_calls = False

    @abstractmethod
    def enter(self, module: Module, args: Any, kwargs: Any, in_backward: bool) -> tuple[Any, Any]:
        """Return the arguments to call the module with."""

    def leave(self, result: Any) -> Any:
        """Return the result to hand to the module's caller."""
        return result

    def backward_begins(self, losses: Sequence[Tensor], scale: Any) -> None:  # noqa: B027
        """The pass differentiates the sum of `losses`. Here and below, values are `scale` times too large."""

    def backward_done(self, trained: Sequence[Trained], scale: Any) -> None:  # noqa: B027
        """The optimizer has yet to get these gradients, and the trainer may still change them."""

    def gradients_dropped(self) -> None:  # noqa: B027
        """The trainer has thrown its gradients away."""

    @abstractmethod
    def before_clip(self, trained: Sequence[Trained], scale: Any) -> None: ...

    @abstractmethod
    def before_update(self, trained: Sequence[Trained], scale: Any, learning_rate: Any) -> None: ...

    @abstractmethod
    def after_update(self, trained: Sequence[Trained], moments: Mapping[object, Sequence[Tensor | None]]) -> None:
        """`moments` has each parameter's first and second moment, or what the optimizer keeps in their place."""

    @abstractmethod
    def finish(self, loss_scale: Any) -> dict[str, Any]:
        """`loss_scale` is None if there is no loss scaler."""
