"""What the training loop needs from a mode."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from accuracy.workloads.data import Batch
from accuracy.workloads.weights import Weights

Facts = dict[str, object]


@dataclass(frozen=True)
class Step:
    """What one rank saw during one update."""

    loss: float
    learning_rate: float
    # None if Paddle's clip computed none and this mode cannot; the check then finds the field missing.
    grad_norm: float | None
    grad_norm_is_paddles: bool
    fed: Batch
    columns: Mapping[str, float] = field(default_factory=dict)


class Trainer(Protocol):
    def step(self, batch: Batch) -> Step:
        """Train on this rank's part of a global batch."""

    def weights(self) -> Weights:
        """Return the whole model's current weights. All ranks must call this together."""

    def facts(self) -> Facts:
        """After the first step, prove the mode: measured from this rank's tensors, never derived from flags."""


class Evaluating(Trainer, Protocol):
    def evaluate(self, batch: Batch) -> float:
        """Return the loss of a global batch, in evaluation mode. All ranks must call this together."""


class Resumable(Trainer, Protocol):
    def save_state(self, folder: Path) -> None:
        """Save all that the training needs in order to go on."""

    def load_state(self, folder: Path) -> str:
        """Restore it, and say whether it came from a `dygraph` or a `static` run, or from `shards`."""
