"""Each rule of the diagnosis, on made-up curves. The last test shows that every rule is needed."""

import numpy as np
import pytest

from accuracy.judge import diagnosis
from accuracy.results.findings import Finding, Kind
from accuracy.results.trace import Trace

STEPS = np.arange(1, 21)
TRUTH = {
    "loss": 7 - STEPS / 20 + np.sin(STEPS * 2.0) / 30,
    "grad_norm": 1.3 + np.cos(STEPS * 3.0) / 5,
    "lr": 1e-3 * np.minimum(STEPS / 4, (24 - STEPS) / 20),
    "param_norm": 19.7 + STEPS / 100,
    "tokens": np.full(20, 512.0),
    "input_checksum": 1e6 + STEPS**3.0,
    "clipped_grad_norm": np.ones(20),
}
ALL, TRAINER = tuple(TRUTH), ("loss", "grad_norm", "lr")
# What a wrong update does to the curves: nothing at step 1, then more and more.
BEND = (STEPS - 1) ** 2 * 1e-5
RAGGED = np.random.default_rng(1).normal(0, 1, 20)


def since(step, size):
    return size * (step <= STEPS)


def late(metric):
    """The gap of a curve that comes one step late."""
    return np.concatenate([[TRUTH[metric][0] / 2], TRUTH[metric][:-1]]) / TRUTH[metric] - 1


def diagnose(columns=ALL, digits=10, start=1, resumed_at=(), findings=(), rtol=0, **gaps):
    """Each gap is relative. Both sides are rounded to `digits` significant digits."""
    traces, rows = [], start <= STEPS
    for metric in columns:
        expected = TRUTH[metric][rows]
        unit = 10.0 ** (np.floor(np.log10(expected)) + 1 - (10 if metric in diagnosis.INPUTS else digits))
        actual = (TRUTH[metric] * (1 + gaps.get(metric, 0)))[rows]
        sides = {"expected": np.round(expected / unit) * unit, "actual": np.round(actual / unit) * unit}
        traces.append(
            Trace(metric=metric, rank=0, steps=STEPS[rows], allowed=unit / 2 + rtol * expected, unit=unit, **sides)
        )
    moved = [Finding(kind=Kind.OUT_OF_TOLERANCE, message="", metric=t.metric) for t in traces if t.bad.any()]
    found = diagnosis.diagnose([*findings, *moved], traces, 2, resumed_at)
    return found.stage and found.stage.value, found.evidence


PARTED = [Finding(kind=Kind.RANKS_DISAGREE, message="", metric="weights_crc", steps=[7])]
NEW_DATA = [Finding(kind=Kind.FACT_CHANGED, message="", metric="data_digest")]
TRAINER_4 = {"columns": TRAINER, "digits": 4}
ADAPTER = {"loss": 5e-5 + since(3, RAGGED * 2e-3), "grad_norm": -0.13}
# The name of a case, then the stage, words of the evidence, and the logs.
CASES = {
    "a digest": ("forward", "data_digest changed", {"findings": NEW_DATA}),
    "other data": ("forward", "input changed at step 9", {"input_checksum": since(9, 0.5), "loss": since(9, 0.01)}),
    "a token count": ("forward", "tokens is wrong at step 5", {"tokens": since(5, -0.5), "loss": since(5, 0.01)}),
    "only the logged rate": (None, "one step late, but every loss is equal", {"lr": late("lr")}),
    "last bits": ("drift", "rounding noise", {"loss": since(9, 5e-7)}),
    "other kernels": ("drift", "rounding noise", {"loss": RAGGED * 2e-5, "grad_norm": RAGGED[::-1] * 1e-4}),
    "a few noisy losses": (None, "or a small bug", {"columns": ["loss"], "loss": RAGGED * 2e-5}),
    "a small gap to one side": (None, "too few", {"columns": ["loss"], "loss": RAGGED * 3e-6 + since(4, 3e-5)}),
    "amplified rounding": (None, "as ragged as noise", {"loss": since(3, RAGGED * 3e-4)}),
    "rounding that starts late": (None, "as ragged as noise", {"loss": since(11, RAGGED * 2e-4)}),
    "a late rate": ("schedule", "rate is the expected curve, shifted", {"lr": late("lr"), "loss": BEND}),
    "a late loss": ("schedule", "loss is the expected curve, shifted", {"loss": late("loss")}),
    "a sum for a mean": ("forward", "both exactly 4x", {**TRAINER_4, "loss": 3, "grad_norm": 3}),
    "only the logged loss": (None, "exactly 2x, the number of ranks, but every gradient", {"loss": 1}),
    "a wrong first loss": ("forward", "before any update", {"loss": 1e-3 + BEND * 10}),
    "a first loss off by little": ("forward", "before any update", {"loss": 2e-6 + BEND / 3, "grad_norm": 1e-3}),
    "a wrong adapter": ("forward", "before any update", {**ADAPTER, "rtol": 1e-6}),
    "a wrong adapter and no limit": (None, "forward or the backward", ADAPTER),
    "a wrong gradient within the limit": ("gradient", "0.87x", {**ADAPTER, "rtol": 1e-4}),
    "another rate": ("schedule", "goes wrong first, at step 6", {"lr": since(6, 0.1), "loss": since(7, BEND)}),
    "a doubled gradient": ("gradient", "exactly 2x, the number of ranks", {**TRAINER_4, "grad_norm": 1}),
    "a small gradient error": ("gradient", "off by 3.0e-05", {"grad_norm": 3e-5, "loss": BEND}),
    "a gradient under noise": ("gradient", "1.1x", {"grad_norm": 0.1, "loss": RAGGED * 2e-5}),
    "a gradient that digits hide": (None, "forward or the backward", {**TRAINER_4, "grad_norm": 5e-3, "loss": BEND}),
    "gradients that pile up": ("gradient", "at step 2", {"grad_norm": since(2, 0.7), "loss": since(3, BEND)}),
    "a gradient that is not finite": ("gradient", "not finite", {"grad_norm": np.where(STEPS > 5, np.nan, 0)}),
    "the clip": ("optimizer", "before the clip", {"clipped_grad_norm": since(3, 0.1), "loss": since(4, BEND)}),
    "a jump from right weights": ("forward", "weights that were right", {"loss": 1e-4 * (STEPS == 12)}),
    "a jump after a wrong update": (
        "optimizer",
        "param_norm went wrong at step 8",
        {"param_norm": since(8, 5e-5), "loss": since(9, 2e-3)},
    ),
    "a jump at a resume": ("forward", "checkpoint", {"columns": TRAINER, "loss": since(9, 0.02), "resumed_at": [9]}),
    "a jump after a resume": (
        "optimizer",
        "loaded state",
        {"columns": TRAINER, "loss": since(9, 0.02), "resumed_at": [8]},
    ),
    "other batches": ("forward", "other batches", {**TRAINER_4, "loss": since(9, 0.03 * (-1) ** (STEPS // 2))}),
    "a jump and no more": (None, "param_norm on both sides", {"columns": TRAINER, "loss": since(9, 0.02)}),
    "a wrong update": ("optimizer", "after an update", {"loss": BEND, "grad_norm": BEND * 10}),
    "a wrong update under noise": (
        "optimizer",
        "after an update",
        {"columns": TRAINER, "loss": BEND * 10 + RAGGED * 2e-5},
    ),
    "a wrong update in four digits": (None, "known only to", {**TRAINER_4, "loss": BEND, "grad_norm": BEND * 3}),
    "a last digit": (None, "last printed digit", {**TRAINER_4, "loss": since(9, 1e-4)}),
    "ranks that part": ("optimizer", "ranks disagree from step 7", {"findings": PARTED}),
    "a late first step": (None, "Step 1 would settle", {"start": 5, "loss": 0.01 + BEND}),
    "only a loss": (None, "grad_norm and lr on both sides", {"columns": ["loss"], "loss": BEND}),
}


def is_right(case):
    stage, words, logs = CASES[case]
    found, evidence = diagnose(**logs)
    return found == stage and words in (evidence or "")


@pytest.mark.parametrize("case", CASES)
def test_the_stage_and_its_evidence(case):
    assert is_right(case), diagnose(**CASES[case][2])


def test_a_finding_about_another_metric_gets_no_stage():
    assert diagnose(findings=[Finding(kind=Kind.OUT_OF_TOLERANCE, message="", metric="aux_loss")]) == (None, None)


@pytest.mark.parametrize("rule", diagnosis.RULES, ids=lambda rule: rule.__name__)
def test_no_rule_can_be_removed_unnoticed(rule, monkeypatch):
    monkeypatch.setattr(diagnosis, "RULES", [other for other in diagnosis.RULES if other is not rule])
    assert not all(map(is_right, CASES))
