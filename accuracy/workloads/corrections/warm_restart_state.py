"""Save where `CosineAnnealingWarmRestarts` is in its period.

The schedule counts in `T_cur` and `T_i`, and its state holds neither. After a resume it starts its first period again.
"""

from typing import Any

from paddle.optimizer.lr import CosineAnnealingWarmRestarts

from accuracy.workloads.patching import expect_in_source

EFFECT = "a cosine schedule with warm restarts resumes at its place in the period"


def install() -> None:
    expect_in_source(CosineAnnealingWarmRestarts, "self.T_cur = self.T_cur + 1", "self.T_i = self.T_i * self.T_mult")

    def state_keys(schedule: Any) -> None:
        schedule.keys = ["last_epoch", "last_lr", "T_cur", "T_i"]

    CosineAnnealingWarmRestarts.state_keys = state_keys
