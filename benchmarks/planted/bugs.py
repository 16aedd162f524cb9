"""The bugs that benchmarks/location.py plants, one a step. Each step is undone afterwards, so they are independent."""

import json
import os
from typing import Any

# For each step, null or the phase, the module and the style.
TRIALS = json.loads(os.environ.get("PLANTED_TRIALS", "[]"))


class Plan:
    def __init__(self, library: Any) -> None:
        self._library = library
        self.step = 0

    def module(self, phase: str) -> str | None:
        """Return the module that has a bug in this phase of the current step."""
        trial = TRIALS[self.step] if self.step < len(TRIALS) else None
        return trial[1] if trial and trial[0] == phase else None

    def damage(self, tensor: Any) -> Any:
        style = TRIALS[self.step][2]
        if style == "columns":  # As when heads are mixed up.
            return self._library.roll(tensor, 3, -1)
        if style == "rows":  # As when tokens are shifted.
            return self._library.roll(tensor, 1, -2 if tensor.ndim > 1 else -1)
        return tensor * (1 + float(style))
