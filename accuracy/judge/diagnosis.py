"""From the tables alone: in which stage of a training step did the numbers first go wrong?

A step feeds a batch (tokens), computes the loss, then the gradient (grad_norm), and updates the weights
(param_norm) at some rate (lr). An error reaches everything after it, so the earliest sign names the stage.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from accuracy.results.findings import MOVED, Finding, Kind
from accuracy.results.model import Stage
from accuracy.results.trace import Trace, leading

METRICS = ("tokens", "loss", "grad_norm", "lr", "param_norm")
# Relative sizes. Between modes in float32 the loss differs by up to 7e-8, the gradient norm by 2.4e-7 and
# the parameter norm, which averages over every weight, by 1.6e-9.
SAME_LOSS = 2e-7
ROUNDING = 2e-6
SAME_WEIGHTS = 2e-8
# Noise that training has amplified, as after a change of kernels in bfloat16. It is ragged; a bug's error is smooth.
AMPLIFIED = {"loss": 1e-4, "grad_norm": 1e-2}
RAGGED = 0.5
# Wrong weights move the gradient norm more than the loss, but not this many times more.
GRADIENT_LEAD = 300

Sign = tuple[Stage | None, str]


class Diagnosis(NamedTuple):
    stage: Stage | None = None
    evidence: str | None = None


def diagnose(
    findings: Sequence[Finding], traces: Sequence[Trace], ranks: int, resumed_at: Sequence[int] = ()
) -> Diagnosis:
    if not any(finding.kind in MOVED for finding in findings):
        return Diagnosis()
    return Diagnosis(*next(_Signs(findings, traces, ranks).diagnoses(), (None, None)))


@dataclass(frozen=True)
class _Signs:
    findings: Sequence[Finding]
    traces: Sequence[Trace]
    ranks: int

    @cached_property
    def by_metric(self) -> dict[str, Trace]:
        found = {metric: leading(self.traces, metric) for metric in METRICS}
        return {metric: trace for metric, trace in found.items() if trace and np.isfinite(trace.expected).any()}

    @cached_property
    def leaves(self) -> dict[str, int]:
        """The first bad step of each metric that has one."""
        steps = {metric: trace.first_bad_step for metric, trace in self.by_metric.items()}
        return {metric: step for metric, step in steps.items() if step is not None}

    @cached_property
    def apart(self) -> Finding | None:
        found = [finding for finding in self.findings if finding.kind is Kind.RANKS_DISAGREE]
        return min(found, key=lambda finding: finding.step or 0, default=None)

    @cached_property
    def first(self) -> int:
        return min([*self.leaves.values(), *([self.apart.step or 0] if self.apart else [])])

    @cached_property
    def start(self) -> int:
        loss = self.by_metric["loss"]
        return int(loss.steps[np.isfinite(loss.expected)][0])

    def diagnoses(self) -> Iterator[Sign]:
        """The first that is yielded stands."""
        for finding in self.findings:
            if finding.kind is Kind.FACT_CHANGED and "digest" in str(finding.metric):
                yield Stage.FORWARD, f"{finding.metric} changed, so the run started from other inputs."
        if "loss" in self.by_metric and (self.leaves or self.apart):
            for rule in self._drift, self._shift, self._inputs, self._rate, self._gradient, self._late_forward:
                yield from rule()
            yield self._update()

    def _drift(self) -> Iterator[Sign]:
        if self.apart or not self.leaves.keys() <= AMPLIFIED.keys():
            return
        if "param_norm" in self.by_metric and np.nanmax(self.by_metric["param_norm"].relative) > 5 * SAME_WEIGHTS:
            return
        if all(_is_noise(self.by_metric[metric], AMPLIFIED[metric]) for metric in self.leaves):
            size = np.nanmax(self.by_metric["loss"].relative)
            yield Stage.DRIFT, f"The differences stay the size of rounding noise: {size:.1e} of the loss at most."

    def _shift(self) -> Iterator[Sign]:
        for metric, name in ("lr", "learning rate"), ("loss", "loss"):
            if self.leaves.get(metric) == self.first and (way := _shifted(self.by_metric[metric])):
                yield Stage.SCHEDULE, f"The {name} is the expected curve, shifted to come one step {way}."

    def _inputs(self) -> Iterator[Sign]:
        if self.leaves.get("tokens") == self.first:
            yield Stage.FORWARD, f"The number of tokens is wrong at step {self.first}{self._on('tokens')}."
        if self.leaves.get("loss") == self.start <= 1:
            yield Stage.FORWARD, f"The loss is wrong at step {self.start}{self._on('loss')}, before any update."

    def _rate(self) -> Iterator[Sign]:
        if self.leaves.get("lr") == self.first:
            yield Stage.SCHEDULE, f"The learning rate leaves first, at step {self.first}{self._on('lr')}."

    def _gradient(self) -> Iterator[Sign]:
        if "grad_norm" not in self.by_metric:
            return
        step = self.first
        if self.leaves.get("grad_norm") == step and self.leaves.get("loss") != step:
            leads = not self._size("grad_norm", step) <= GRADIENT_LEAD * max(self._size("loss", step), SAME_LOSS)
            same_weights = self._weights_were_right()
            if step == self.start <= 1 or same_weights or (same_weights is None and leads):
                yield Stage.GRADIENT, f"The loss is right at step {step} but the gradient norm is {self._ratio(step)}."
        # An error in a small parameter's gradient stays inside the limit, and shows only after the updates.
        size, trace = self._size("grad_norm", self.start), self.by_metric["grad_norm"]
        is_fine = bool(trace.allowed[0] <= 100 * ROUNDING * abs(trace.expected[0]))
        if self.start <= 1 and is_fine and size > ROUNDING and self._size("loss", self.start) <= SAME_LOSS:
            yield Stage.GRADIENT, f"At step {self.start} the loss is right but the gradient norm is off by {size:.1e}."

    def _late_forward(self) -> Iterator[Sign]:
        # An update that spares the weights' norm can still move the loss, but by little in one step.
        jumps = not self._size("loss", self.first) <= 10 * ROUNDING
        if self.leaves.get("loss") == self.first and jumps and self._weights_were_right():
            yield Stage.FORWARD, f"The loss jumps at step {self.first}{self._on('loss')}, from weights that were right."

    def _update(self) -> Sign:
        if self.first == self.start > 1:
            return None, f"The first compared step, {self.start}, is already wrong. Step 1 would settle the stage."
        if lacking := [metric for metric in ("grad_norm", "lr") if metric not in self.by_metric]:
            return None, (
                f"The loss starts right, so the forward pass is, and the first sign comes at step {self.first}. "
                f"Too few metrics to tell more: {' and '.join(lacking)} on both sides would settle it."
            )
        if self.apart and self.apart.step == self.first:
            return Stage.OPTIMIZER, f"The gradient norm is right, but the ranks part at step {self.first}."
        left = " and ".join(metric for metric, step in self.leaves.items() if step == self.first)
        return Stage.OPTIMIZER, (
            f"The first loss and gradient and the learning rate are right; {left} went wrong at step {self.first}, "
            "after an update."
        )

    def _size(self, metric: str, step: int) -> float:
        """The largest relative difference of any rank at one step."""
        sizes = [trace.relative[trace.steps == step] for trace in self.traces if trace.metric == metric]
        known = np.concatenate(sizes)
        return float(np.nanmax(known)) if (~np.isnan(known)).any() else np.nan

    def _weights_were_right(self) -> bool | None:
        trace = self.by_metric.get("param_norm")
        before = trace.relative[trace.steps < self.first] if trace else np.zeros(0)
        return bool((before <= SAME_WEIGHTS).all()) if len(before) else None

    def _ratio(self, step: int) -> str:
        trace = self.by_metric["grad_norm"]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = float((trace.actual / trace.expected)[trace.steps == step][-1])
        for factor in [self.ranks, *range(2, 9)] if np.isfinite(ratio) else []:
            for value, words in (factor, f"{factor}x"), (1 / factor, f"1/{factor} of what it should be"):
                if factor > 1 and abs(ratio / value - 1) < 1e-4:
                    return f"exactly {words}{', the number of ranks' if factor == self.ranks else ''}"
        return (f"{ratio:.5g}x what it should be" if np.isfinite(ratio) else "not finite") + self._on("grad_norm")

    def _on(self, metric: str) -> str:
        """Name the ranks, if only some of them are wrong."""
        own = [trace for trace in self.traces if trace.metric == metric and trace.rank is not None]
        wrong = [str(trace.rank) for trace in own if trace.first_bad_step == self.leaves[metric]]
        return f" on rank {', '.join(wrong)} only" if 0 < len(wrong) < len(own) else ""


def _is_noise(trace: Trace, amplified: float) -> bool:
    known = np.isfinite(trace.expected)
    size = trace.relative[known].max()
    if not size <= amplified or size <= ROUNDING:
        return bool(size <= ROUNDING)
    errors = (trace.actual - trace.expected)[known]
    # One wrong step among exact ones is a spike, not noise.
    is_spread = len(errors) > 4 and np.count_nonzero(errors) > len(errors) / 2
    return bool(is_spread and np.sqrt(np.mean(np.diff(errors) ** 2) / np.mean(errors**2)) >= RAGGED)


def _shifted(trace: Trace) -> str | None:
    for way, ours, theirs in ("late", slice(1, None), slice(-1)), ("early", slice(-1), slice(1, None)):
        fits = np.abs(trace.actual[ours] - trace.expected[theirs]) <= trace.allowed[theirs]
        if len(fits) > 2 and fits.all() and trace.bad.sum() > 1:
            return way
    return None
