"""The limits that `init` gives a new run: wide enough for rounding, and narrow enough to see a change of 5%."""

from collections.abc import Mapping, Sequence

import numpy as np

from accuracy.errors import RefusedError
from accuracy.parsing.log import Log
from accuracy.parsing.numbers import Floats
from accuracy.suite.limit import Limit, rounded_up

# One step of a float32 is between 6e-8 and 1.2e-7 of its value, so this is 4 to 8 steps at any size of the loss.
LOSS_RTOL = 5e-7
FLOAT32_STEP = 1e-7
# With no trial run, the size of the loss is not known, and the whole limit must be relative.
LOSS_LIMIT_WITHOUT_TRIAL = Limit(rtol=1e-6)
# No limit of ours may pass a change of this share. Norms move far more than the loss when they are wrong.
VISIBLE_CHANGE = {"loss": 0.05, "grad_norm": 0.1, "clipped_grad_norm": 0.1, "param_norm": 0.1}
# The absolute part of the loss's limit is at most this share of the smallest loss.
LARGEST_ABSOLUTE_SHARE = 0.01


def first_limits(defaults: Mapping[str, Limit], logs: Sequence[Log]) -> tuple[dict[str, Limit], list[str]]:
    """Fit the default limits to the logs of a trial run. Return them, and what to tell the user about them."""
    limits, remarks = {**defaults, "loss": _loss_limit(logs)}, []
    # The learning rate is left as it is. Every run computes it alike, so it never rounds the other way.
    for metric in [metric for metric in limits if metric in VISIBLE_CHANGE]:
        values, units = _values_and_units(metric, logs)
        sizes = np.abs(values)
        if not (units > limits[metric].allowed(0, sizes)).any():
            continue
        printed = f"{metric} is printed to the nearest {np.median(units):g}"
        if metric == "loss" and (VISIBLE_CHANGE[metric] * sizes < units).all():
            raise RefusedError(
                f"the {printed} and is at most {sizes.max():g}, so a change of 5% may not show in the log. "
                "Nothing was written. Print the loss with more digits, or use `accuracy init --probe -- ...`."
            )
        widened = _widened_to_printing(limits[metric], sizes, units)
        caught = float(np.median((widened.allowed(0, sizes) + units) / sizes))
        if caught < VISIBLE_CHANGE[metric]:
            limits[metric] = widened
            remarks.append(
                f"Note: {printed}, so its limit is {widened}. That catches a change of {100 * caught:.2g}% or more."
            )
        else:
            remarks.append(
                f"Warning: {printed}. A limit that allows for that rounding would miss real bugs, so good runs may "
                "fail. Print more digits."
            )
    return limits, remarks


def _loss_limit(logs: Sequence[Log]) -> Limit:
    """A loss that nears zero is a difference of larger numbers and keeps their rounding, so a part is absolute."""
    losses, _ = _values_and_units("loss", logs)
    if not len(losses):
        return LOSS_LIMIT_WITHOUT_TRIAL
    sizes = np.abs(losses)
    # A loss that changes its sign, as in reinforcement learning, comes close to zero by chance.
    smallest = np.median(sizes) if losses.min() < 0 < losses.max() else sizes.min()
    atol = min(FLOAT32_STEP * np.quantile(sizes, 0.9), LARGEST_ABSOLUTE_SHARE * smallest)
    return Limit(atol=float(f"{atol:.1g}"), rtol=LOSS_RTOL)


def _widened_to_printing(limit: Limit, sizes: Floats, units: Floats) -> Limit:
    """Two good runs can round one unit of the last printed place apart, and that must pass."""
    for_fixed_decimals = Limit(atol=float(f"{units.max():.2g}"))
    for_significant_digits = Limit(atol=limit.atol, rtol=max(limit.rtol, rounded_up((units / sizes).max())))
    if (for_fixed_decimals.allowed(0, sizes) < limit.allowed(0, sizes)).any():
        # The largest values are allowed more than one unit already, and must keep that.
        for_fixed_decimals = Limit(atol=max(limit.atol, for_fixed_decimals.atol), rtol=limit.rtol)
    return min(for_fixed_decimals, for_significant_digits, key=lambda choice: np.median(choice.allowed(0, sizes)))


def _values_and_units(metric: str, logs: Sequence[Log]) -> tuple[Floats, Floats]:
    """Return a metric's finite values other than zero, and what the last printed place of each is worth."""
    values = np.concatenate([log.rows[metric].to_numpy(np.float64) for log in logs])
    units = np.concatenate([log.resolution[metric].unit(log.rows[metric]) for log in logs])
    usable = np.isfinite(values) & (values != 0)
    return values[usable], units[usable]
