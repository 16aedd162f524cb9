"""A run's pictures: its curve over the expected one, the difference against the limit, and the gradient norm."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from accuracy.errors import printable
from accuracy.results.location import Location
from accuracy.results.trace import Floats, Trace, leading

# About one for each pixel of a panel.
BUCKETS = 400
MARKED_POINTS = 60
# Matplotlib overflows near the largest float.
LARGEST = 1e150
# The picture of a step shows relative errors between these.
SMALLEST_ERROR, LARGEST_ERROR = 1e-10, 1e3
EXPECTED, ACTUAL, LIMIT, BAND = "#b4bac2", "#0b5cad", "#c4261d", "#cfe8d5"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "accuracy",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.04,
    "legend.frameon": False,
}


def run_picture(traces: Sequence[Trace], first_bad_step: int | None) -> bytes | None:
    """Return an SVG, or None if there is no loss to draw."""
    loss, gradient = (
        trace and trace.thinned(BUCKETS) for trace in (leading(traces, name) for name in ("loss", "grad_norm"))
    )
    if loss is None:
        return None
    with rc_context(STYLE):
        figure = Figure(figsize=(11, 2.9))
        figure.subplots_adjust(left=0.055, right=0.985, top=0.88, bottom=0.17, wspace=0.24)
        panels = figure.subplots(1, 3 if gradient else 2)
        _curves(panels[0], loss, "Loss")
        if loss.is_band:
            _gap_in_band(panels[1], loss)
        else:
            _difference(panels[1], loss)
        if gradient:
            _curves(panels[2], gradient, "Gradient norm")
        for panel in panels:
            _finish(panel, first_bad_step, is_named=panel is panels[0])
        return _svg(figure)


def location_picture(location: Location) -> bytes:
    """Return an SVG of the error of each tensor of the step, in the order of execution."""
    floor = SMALLEST_ERROR
    sizes = np.clip(
        [LARGEST_ERROR if point.size is None else point.size for point in location.profile], floor, LARGEST_ERROR
    )
    first = next((index for index, point in enumerate(location.profile) if point.first), 0)
    with rc_context(STYLE):
        figure = Figure(figsize=(11, 2.9))
        figure.subplots_adjust(left=0.055, right=0.985, top=0.88, bottom=0.12)
        panel = figure.subplots()
        panel.set_title(f"Relative error of each tensor of step {location.step}, in the order of execution")
        panel.set_yscale("log")
        panel.set_ylim(floor / 3, max(sizes.max(), location.noise) * 300)
        panel.set_xlim(-1, len(sizes))
        _name_phases(panel, [point.phase.value for point in location.profile])
        panel.axhline(location.noise, color=LIMIT, lw=1, ls="--", label="noise")
        panel.plot(range(first), sizes[:first], ".", color="#7b848e", ms=4, label="before it")
        panel.plot(range(first + 1, len(sizes)), sizes[first + 1 :], ".", color=ACTUAL, ms=4, label="after it")
        panel.plot(first, sizes[first], "o", color=LIMIT, ms=8)
        panel.axvline(first, color=LIMIT, lw=1.2, ls=":", zorder=1)
        is_late = first > len(sizes) / 2
        panel.annotate(
            printable(f"first wrong: {location.phase.value}, {location.name}")[:90],
            (first, 0.93),
            (-6 if is_late else 6, 0),
            xycoords=panel.get_xaxis_transform(),
            textcoords="offset points",
            ha="right" if is_late else "left",
            color=LIMIT,
            weight="bold",
            parse_math=False,
        )
        _zero_at(panel, floor)
        figure.legend(loc="upper right", ncols=3)
        return _svg(figure)


def _name_phases(panel: Axes, phases: Sequence[str]) -> None:
    start, middles = 0, {}
    for number, (phase, run) in enumerate(groupby(phases)):
        count = len(list(run))
        if number % 2:
            panel.axvspan(start - 0.5, start + count - 0.5, color="#f0f2f5", lw=0, zorder=0)
        middles[start + (count - 1) / 2] = phase
        start += count
    panel.set_xticks(list(middles), list(middles.values()))
    panel.tick_params(axis="x", length=0)


def _svg(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return picture.getvalue()


def _curves(panel: Axes, trace: Trace, title: str) -> None:
    panel.set_title(title + (f", rank {trace.rank}" if trace.rank else ""))
    if np.isfinite(trace.expected).any():
        is_sparse = np.isnan(trace.expected).any() or len(trace.steps) == 1
        panel.plot(
            trace.steps, _drawn(trace.expected), "o" if is_sparse else "-", color=EXPECTED, lw=4, label="expected"
        )
    if trace.is_band:
        known = np.isfinite(trace.allowed)
        centre, band = _drawn(trace.expected[known]), _drawn(trace.allowed[known])
        panel.fill_between(trace.steps[known], centre - band, centre + band, color=BAND, lw=0, label="noise band")
    panel.plot(trace.steps, _drawn(trace.actual), _line(trace), color=ACTUAL, lw=1.1, ms=4, label="got")
    if (lost := ~np.isfinite(trace.actual)).any():
        top = np.full(lost.sum(), 0.97)
        panel.plot(trace.steps[lost], top, "x", color=LIMIT, transform=panel.get_xaxis_transform(), label="not finite")


def _difference(panel: Axes, trace: Trace) -> None:
    """A log scale has no zero, so equal values lie on a floor that is labelled 0."""
    diff, allowed = _drawn(trace.diff), _drawn(trace.allowed)
    sizes = np.concatenate([diff[diff > 0], allowed[allowed > 0]])
    low, high = (max(sizes.min(), 1 / LARGEST), sizes.max()) if len(sizes) else (1e-7, 1e-6)
    floor = 10 ** (np.floor(np.log10(low)) - 1)
    panel.set_title("Difference of the loss")
    panel.set_yscale("log")
    panel.set_ylim(floor / 2, max(high, low) * 20)
    panel.plot(trace.steps, np.maximum(diff, floor), _line(trace), color=ACTUAL, lw=1.1, ms=4)
    limit = "--" if len(diff) > 1 and not np.isnan(allowed).any() else "_"
    panel.plot(trace.steps, np.maximum(allowed, floor), limit, color=LIMIT, lw=1, drawstyle="steps-post", label="limit")
    _zero_at(panel, floor)


def _zero_at(panel: Axes, floor: float) -> None:
    panel.yaxis.set_major_locator(LogLocator(numticks=7))
    panel.yaxis.set_major_formatter(FuncFormatter(lambda size, _: "0" if size < 2 * floor else f"{size:.0e}"))
    panel.yaxis.set_minor_locator(NullLocator())


def _gap_in_band(panel: Axes, trace: Trace) -> None:
    """The sign is drawn, since a gap that stays on one side is a change even inside the band."""
    known = trace.compared
    gap, band = _drawn(trace.actual[known]) - _drawn(trace.expected[known]), _drawn(trace.allowed[known])
    panel.set_title("Difference of the loss")
    panel.fill_between(trace.steps[known], -band, band, color=BAND, lw=0, label="noise band")
    panel.axhline(0, color=EXPECTED, lw=1)
    panel.plot(trace.steps[known], gap, _line(trace), color=ACTUAL, lw=1.1, ms=4)


def _finish(panel: Axes, first_bad_step: int | None, is_named: bool) -> None:
    if first_bad_step is not None:
        label = f"first bad step {first_bad_step}" if is_named else None
        panel.axvline(first_bad_step, color=LIMIT, lw=1.2, ls=":", label=label, zorder=1)
    panel.set_xlabel("step")
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    if panel.get_xlim()[1] >= 10**5:
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.legend(loc="upper left" if panel.get_yscale() == "log" else "upper right")


def _line(trace: Trace) -> str:
    return ".-" if len(trace.steps) <= MARKED_POINTS else "-"


def _drawn(values: Floats) -> Floats:
    return np.where(np.isfinite(values), np.clip(values, -LARGEST, LARGEST), np.nan)
