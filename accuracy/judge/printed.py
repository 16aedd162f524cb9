"""First limits for a log that prints few digits. Two good runs can round one step apart, and that must pass."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from accuracy.judge.noise_rules import percent
from accuracy.judge.values import LARGEST_HIDDEN_CHANGE, LARGEST_HIDDEN_LOSS_CHANGE
from accuracy.parsing.log import Log
from accuracy.results.trace import Floats
from accuracy.suite.limit import Limit, rounded_up

# The rate is computed alike in every run, so it never rounds the other way. Nor does 0.003 show how it is printed.
ROUNDED = ("loss", "grad_norm", "clipped_grad_norm", "param_norm")


def printed_limits(limits: Mapping[str, Limit], logs: Sequence[Log]) -> dict[str, Limit]:
    """Widen each limit that is finer than the logs' last printed place to that place."""
    return {metric: _widened(metric, limit, logs) if metric in ROUNDED else limit for metric, limit in limits.items()}


def printing_notes(limits: Mapping[str, Limit], logs: Sequence[Log]) -> Iterator[str]:
    """Say what the digits let each of these limits catch, once `printed_limits` has widened them."""
    for metric in filter(ROUNDED.__contains__, limits):
        sizes, units = _sizes_and_units(metric, logs)
        if not _is_finer(limits[metric], sizes, units):
            continue
        printed = f"{metric} is printed to {np.median(units):g}"
        limit = _widened(metric, limits[metric], logs)
        if limit == limits[metric]:
            yield f"Warning: {printed}, too coarse to forgive its rounding. Good runs may fail; print more digits."
        else:
            caught = np.median((limit.allowed(0, sizes) + units) / sizes)
            yield (
                f"{printed}, so its limit is {limit}. That catches a change of {percent(float(caught))} or more; "
                "a smaller one needs more digits."
            )


def _widened(metric: str, limit: Limit, logs: Sequence[Log]) -> Limit:
    sizes, units = _sizes_and_units(metric, logs)
    if not _is_finer(limit, sizes, units):
        return limit
    # The first fits a format with fixed decimals, and the second one with significant digits.
    choices = [
        Limit(atol=float(f"{max(limit.atol, units.max()):.2g}"), rtol=limit.rtol),
        Limit(atol=limit.atol, rtol=max(limit.rtol, rounded_up((units / sizes).max()))),
    ]
    widened = min(choices, key=lambda choice: float(np.median(choice.allowed(0, sizes))))
    most = LARGEST_HIDDEN_LOSS_CHANGE if metric == "loss" else LARGEST_HIDDEN_CHANGE
    return widened if np.median((widened.allowed(0, sizes) + units) / sizes) <= most else limit


def _is_finer(limit: Limit, sizes: Floats, units: Floats) -> bool:
    return bool((units > limit.allowed(0, sizes)).any())


def _sizes_and_units(metric: str, logs: Sequence[Log]) -> tuple[Floats, Floats]:
    sizes = np.concatenate([np.abs(log.rows[metric].to_numpy(np.float64)) for log in logs])
    units = np.concatenate([log.resolution[metric].unit(log.rows[metric]) for log in logs])
    usable = np.isfinite(sizes) & (sizes > 0)
    return sizes[usable], units[usable]
