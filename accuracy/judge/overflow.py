"""A gradient norm that is not finite: a bug, or an overflow that loss scaling recovers from."""

import numpy as np

from accuracy.judge.curve import Column, Curve
from accuracy.results.findings import Finding, name_steps
from accuracy.results.trace import Mask

LOSS_SCALE = "loss_scale"


def recovered_rows(curve: Curve) -> Mask:
    """Mark the gradient norms that are not finite, but that a finite one follows or the loss scale answers."""
    finite = np.isfinite(curve.columns["grad_norm"].values)
    if finite.all() or not finite.any():
        return np.zeros(len(finite), bool)
    last_finite = np.flatnonzero(finite)[-1]
    recovered = ~finite & (np.arange(len(finite)) < last_finite)
    # The run may end on an overflow. Then only a falling scale shows that it would have gone on.
    if last_finite == len(finite) - 2:
        recovered[-1] = _scale_falls(curve)[-1]
    return np.asarray(recovered)


def judge_gradient(curve: Curve, expected: Column | None, is_checked: bool) -> tuple[Mask, list[Finding], list[str]]:
    """Return the rows of the gradient norm that are excused from the comparison, with findings and warnings."""
    column = curve.columns["grad_norm"]
    lost = ~np.isfinite(column.values)
    wanted = expected.at(column.steps) if expected else np.full(len(lost), np.nan)
    if not lost.any() and not np.isinf(wanted).any():
        return lost, [], []
    recovered = recovered_rows(curve)

    # Hugging Face logs no scale. There, a recovery is enough only if the norm is not checked.
    is_overflow = recovered & (_scale_falls(curve) if LOSS_SCALE in curve.columns else not is_checked)
    wrong = lost & np.isfinite(wanted) & ~is_overflow
    if not lost.all() and (lost & ~recovered).sum() > 1:
        # It was finite and never came back, so the run diverged. That the other side did too is no excuse.
        wrong |= lost & ~recovered
    # `validate` has reported a checked norm that never recovers.
    reported = lost & ~recovered & is_checked

    findings, warnings = [], []
    if (rows := wrong & ~reported).any():
        findings.append(column.not_finite(rows))
    excused = (lost | np.isinf(wanted)) & ~wrong & ~reported
    # A loss scaler's overflow needs no warning if the other side has it too, or if there is no other side.
    agreed = (recovered & np.isinf(wanted) if expected else is_overflow) & (LOSS_SCALE in curve.columns)
    if (rows := excused & ~agreed).any():
        side = "" if lost[rows].all() else " on one side or both"
        why = "as in an overflow that loss scaling recovers from" if (recovered | ~lost)[rows].all() else "unchecked"
        warnings.append(f"Warning: grad_norm is not finite{side} at {name_steps(column.steps[rows])}, {why}")
    return excused, findings, warnings


def _scale_falls(curve: Curve) -> Mask:
    """Mark the rows after which the scale is lower than before. A trainer may log it before or after its update."""
    steps = curve.columns["grad_norm"].steps
    if LOSS_SCALE not in curve.columns:
        return np.zeros(len(steps), bool)
    scale = curve.columns[LOSS_SCALE].at(steps)
    finite = np.isfinite(curve.columns["grad_norm"].values)
    # Some scalers wait for a second overflow, so a stretch of overflows is taken as one.
    rows = np.arange(len(steps))
    before = np.maximum.accumulate(np.where(finite, rows, 0))
    after = np.minimum.accumulate(np.where(finite, rows, rows[-1])[::-1])[::-1]
    first_lost = np.minimum(before + 1, rows)
    return np.asarray(scale[after] < np.fmax(scale[before], scale[first_lost]))
