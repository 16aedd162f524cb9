"""What a relation measures. It is logged as facts, and the suite has the limits that decide."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from accuracy.workloads import log

Doubles = NDArray[np.float64]
Tensors = Mapping[str, NDArray[Any]]

# A gradient that is zero in theory, as that of a key's bias, is held against this share of the whole model's.
SMALLEST_SHARE = 1e-3
# From this size on, a note in the report says where an error lies.
NAMED_ERROR = 2e-6
NAMED_TENSOR_ERROR = 2e-5
# Every run logs all of these, so that one set of limits serves every relation.
KINDS = ("loss_error", "gradient_error", "output_error", "weight_error", "unmet_expectation", "idle_setting")


@dataclass(frozen=True)
class Result:
    """One forward and backward pass."""

    loss: float
    gradients: Tensors

    @property
    def gradient_norm(self) -> float:
        return math.hypot(*(float(np.linalg.norm(gradient)) for gradient in self.gradients.values()))


def relative_error(actual: ArrayLike, expected: ArrayLike, smallest_norm: float = 1e-30) -> float:
    """The norm of the difference, as a share of the expected norm. It is infinite for another shape, and for NaN."""
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    if actual.shape != expected.shape:
        return math.inf
    error = float(np.linalg.norm(actual - expected)) / max(float(np.linalg.norm(expected)), smallest_norm)
    return math.inf if math.isnan(error) else error


class Errors:
    """Keeps the largest error of each kind over the cases of a run, with a sentence that says where it arose."""

    def __init__(self) -> None:
        self._case = ""
        self._comparisons = 0
        self._largest = dict.fromkeys(KINDS, 0.0)
        self._notes: dict[str, str] = {}

    def begin(self, case: str) -> None:
        self._case = case
        log.note(f"Case: {case}")

    def at_most(self, fact: str, value: float, subject: str = "") -> None:
        """Add a value of a fact that the suite bounds from above. A subject makes the report name the case."""
        self._comparisons += 1
        if subject:
            log.note(f"In this case, {subject}.")
        if value > self._largest.setdefault(fact, 0.0):
            self._largest[fact] = value
            if subject:
                self._notes[fact] = f"In the case {self._case}, {subject}."

    def expect(self, holds: bool, otherwise: str) -> None:
        """For a result that is true or false."""
        self.at_most("unmet_expectation", float(not holds), "" if holds else otherwise)

    def prove(self, happened: bool, otherwise: str) -> None:
        """A relation holds for free if the setting under test did nothing."""
        self.at_most("idle_setting", float(not happened), "" if happened else otherwise)

    def loss(self, actual: float, expected: float, subject: str = "the loss") -> None:
        error = relative_error(actual, expected, smallest_norm=1e-6)
        self.at_most(
            "loss_error", error, f"{subject} is {actual:.7g} for {expected:.7g}" if error > NAMED_ERROR else ""
        )

    def output(self, actual: ArrayLike, expected: ArrayLike, subject: str = "the logits") -> None:
        self.by_tensor("output_error", {subject: relative_error(actual, expected)})

    def weights(self, actual: Tensors, expected: Tensors) -> None:
        self.tensors("weight_error", actual, expected)

    def tensors(self, fact: str, actual: Tensors, expected: Tensors, smallest_norm: float = 1e-30) -> None:
        errors = dict.fromkeys([*actual, *expected], math.inf)
        for name in actual.keys() & expected.keys():
            errors[name] = relative_error(actual[name], expected[name], smallest_norm)
        self.by_tensor(fact, errors)

    def by_tensor(self, fact: str, errors: Mapping[str, float]) -> None:
        """Name the worst tensor, and the last wrong one: a wrong backward pass spoils all gradients before it."""
        worst = max(errors, key=errors.__getitem__)
        wrong = [name for name, error in errors.items() if error > NAMED_TENSOR_ERROR]
        subject = f"the {fact.replace('_', ' ')} is {errors[worst]:.1e} in {worst}" if wrong else ""
        if len(wrong) > 1:
            subject += f". Of {len(errors)} tensors {len(wrong)} are wrong, and the last of those is {wrong[-1]}"
        self.at_most(fact, errors[worst], subject)

    def results(self, actual: Result, expected: Result) -> None:
        self.loss(actual.loss, expected.loss)
        self.tensors("gradient_error", actual.gradients, expected.gradients, SMALLEST_SHARE * expected.gradient_norm)

    def log(self) -> None:
        log.values("fact", {fact: f"{value:.3g}" for fact, value in self._largest.items()})
        log.values("fact", {"comparisons": self._comparisons})
        log.values("fact", {f"note.{fact}": sentence for fact, sentence in self._notes.items()})
