"""What the training loop needs from a mode."""

from dataclasses import dataclass
from typing import Protocol

from accuracy.workloads.data import Batch
from accuracy.workloads.weights import Weights


@dataclass(frozen=True)
class Step:
    """What one rank saw during one update."""

    loss: float
    learning_rate: float
    grad_norm: float
    grad_norm_is_paddles: bool
    fed: Batch


@dataclass(frozen=True)
class Holdings:
    """What one rank really holds, measured from its tensors and not derived from flags."""

    parameters: int
    optimizer_moments: int
    program_ops: int


class Trainer(Protocol):
    def step(self, batch: Batch) -> Step:
        """Train on this rank's part of a global batch."""

    def weights(self) -> Weights:
        """Return the whole model's current weights. All ranks must call this together."""

    def holdings(self) -> Holdings:
        """Valid after the first step, which creates the optimizer's state."""
