"""The rates of each of Paddle's and PaddleNLP's schedules, for the truth to record."""

from collections.abc import Callable
from typing import Any

import numpy as np
from paddle.optimizer import lr
from paddlenlp.trainer.trainer_utils import get_scheduler
from paddlenlp.transformers import optimization

STEPS, RESUME_AFTER = 14, 7
# For the one schedule that follows a metric.
LOSSES = (5.0, 4.0, 3.9, 3.9, 3.9, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0)

# No argument has its default, and each schedule passes through all its phases.
SCHEDULES: dict[str, Callable[[], Any]] = {
    "noam": lambda: lr.NoamDecay(48, 5, 0.7),
    "piecewise": lambda: lr.PiecewiseDecay([3, 8], [0.7, 0.3, 0.2]),
    "natural_exp": lambda: lr.NaturalExpDecay(0.7, 0.3),
    "inverse_time": lambda: lr.InverseTimeDecay(0.7, 0.3),
    "polynomial": lambda: lr.PolynomialDecay(0.7, 9, 0.2, power=3.0),
    "polynomial_cycle": lambda: lr.PolynomialDecay(0.7, 5, 0.2, power=3.0, cycle=True),
    "warmup_constant": lambda: lr.LinearWarmup(0.6, 4, 0.2, 0.7),
    "warmup_cosine": lambda: lr.LinearWarmup(lr.CosineAnnealingDecay(0.7, 7, 0.1), 4, 0.2, 0.7),
    "warmup_linear": lambda: lr.LinearWarmup(lr.LinearLR(0.7, 9, 0.2, 0.8), 4, 0.2, 0.7),
    "exponential": lambda: lr.ExponentialDecay(0.7, 0.8),
    "multi_step": lambda: lr.MultiStepDecay(0.7, [3, 8, 10], 0.3),
    "step": lambda: lr.StepDecay(0.7, 4, 0.3),
    "lambda": lambda: lr.LambdaDecay(0.7, lambda step: 1 / (step + 2)),
    "plateau": lambda: lr.ReduceOnPlateau(0.7, factor=0.3, patience=1, threshold=0.05, cooldown=2, min_lr=0.04),
    "cosine": lambda: lr.CosineAnnealingDecay(0.7, 5, 0.2),
    "multiplicative": lambda: lr.MultiplicativeDecay(0.7, lambda step: 1 - step / 30),
    "one_cycle": lambda: lr.OneCycleLR(0.7, STEPS, 6.0, 0.05, 0.4),
    "one_cycle_linear": lambda: lr.OneCycleLR(0.7, STEPS, 6.0, 0.05, 0.25, "linear", three_phase=True),
    "cyclic": lambda: lr.CyclicLR(0.2, 0.7, 2, 3, "triangular2"),
    "cyclic_exp": lambda: lr.CyclicLR(0.2, 0.7, 3, mode="exp_range", exp_gamma=0.9),
    "linear": lambda: lr.LinearLR(0.7, 9, 0.2, 0.8),
    "warm_restarts": lambda: lr.CosineAnnealingWarmRestarts(0.7, 3, 2, 0.2),
    "nlp_cosine": lambda: optimization.CosineAnnealingWithWarmupDecay(0.7, 0.2, 3, 10),
    "nlp_linear": lambda: optimization.LinearAnnealingWithWarmupDecay(0.7, 0.2, 3, 10),
    "nlp_linear_to_zero": lambda: optimization.LinearDecayWithWarmup(0.7, 11, 3),
    "nlp_linear_no_warmup": lambda: optimization.LinearDecayWithWarmup(0.7, 1, 0),
    "nlp_constant": lambda: optimization.ConstScheduleWithWarmup(0.7, 0.3, total_steps=11),
    "nlp_cosine_wave": lambda: optimization.CosineDecayWithWarmup(0.7, 11, 3),
    "nlp_cosine_restarts": lambda: optimization.CosineDecayWithWarmup(0.7, 12, 3, True, num_cycles=2.0),
    "nlp_polynomial": lambda: optimization.PolyDecayWithWarmup(0.7, 11, 3, lr_end=0.2, power=3.0),
    "nlp_polynomial_warm_share": lambda: optimization.PolyDecayWithWarmup(0.7, 11, 0.3),
    "trainer_linear": lambda: get_scheduler("linear", 0.7, 3, 11),
    "trainer_cosine": lambda: get_scheduler("cosine", 0.7, 3, 11, num_cycles=0.8),
    "trainer_polynomial": lambda: get_scheduler("polynomial", 0.7, 3, 11, lr_end=0.2, power=3.0),
    "trainer_warmup": lambda: get_scheduler("constant_with_warmup", 0.7, 3),
}
# These work each rate out from the one before.
STEPWISE_ONLY = {"plateau", "linear", "warmup_linear"}


def facts() -> dict[str, object]:
    rates = {name: _rates(build, resume=False) for name, build in SCHEDULES.items()}
    changed = [name for name, build in SCHEDULES.items() if _rates(build, resume=True) != rates[name]]
    recorded = {f"schedule.{name}": " ".join(f"{rate:.6g}" for rate in rates[name]) for name in rates}
    jumped = [name for name in SCHEDULES.keys() - STEPWISE_ONLY if not _jumps_to(SCHEDULES[name], rates[name])]
    return {
        **recorded,
        "schedules_changed_by_resume": "+".join(changed) or "none",
        "schedules_changed_by_a_jump": "+".join(sorted(jumped)) or "none",
    }


def _jumps_to(build: Callable[[], Any], rates: list[float]) -> bool:
    """`step(N)` must go straight to the rate that N single steps give."""
    schedules = [build() for _ in rates]
    for step, schedule in enumerate(schedules):
        schedule.step(step)
    return bool(np.allclose([schedule() for schedule in schedules], rates))


def _rates(build: Callable[[], Any], resume: bool) -> list[float]:
    """With `resume`, a new schedule takes over from the old one's saved state on the way."""
    schedule, rates = build(), []
    for step in range(STEPS):
        if resume and step == RESUME_AFTER:
            state, schedule = schedule.state_dict(), build()
            schedule.set_state_dict(state)
        rates.append(round(schedule(), 12))  # A cosine's zero is exact on no machine, and alike on none.
        if isinstance(schedule, lr.ReduceOnPlateau):
            schedule.step(LOSSES[step])
        else:
            schedule.step()
    return [*rates, round(schedule(), 12)]
