"""The report as one HTML file that needs no network and runs no script."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from accuracy.report import nights, text
from accuracy.report.grid import grids
from accuracy.results.model import Result, RunResult
from accuracy.results.store import nights_before
from accuracy.results.timelines import timelines
from accuracy.results.trace import leading

TEMPLATE = Path(__file__).with_name("report.html.j2")
STRIP_NIGHTS = 30
# A picture takes a third of a second and 50 kB. The red runs get theirs first.
PICTURES = 12


def render_html(result: Result, preface: Sequence[str] = ()) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else text.printable(str(value)),
    )
    numbered = list(enumerate(result.runs, 1))
    tasks = {run.task: [entry for entry in numbered if entry[1].task == run.task] for run in result.runs}
    sections = sorted(numbered, key=lambda entry: not entry[1].verdict.is_red)
    # The page is written again after each run, and what takes a while waits for the last time.
    pictured = [number for number, run in sections if run.curves][:PICTURES] if result.finished else []
    located = [number for number, run in sections if run.location and run.location.profile]
    earlier = nights_before(result, STRIP_NIGHTS) if result.finished else []
    results = [*earlier, result] if earlier else []
    names = {run.name for run in result.runs}
    page = environment.get_template(TEMPLATE.name).render(
        result=result,
        preface=preface,
        text=text,
        history=nights,
        tasks=tasks,
        grids=grids(result.runs),
        numbers={id(run): number for number, run in numbered},
        id=id,
        timelines=nights.worth_a_row([line for line in timelines(results) if line.name in names]),
        nights=[night for night in results if night.is_night],
        sections=sections,
        layers={number: _layers(result.runs[number - 1]) for number in located[:PICTURES]},
        pictures={number: _picture(result.runs[number - 1]) for number in pictured},
    )
    return page.encode()


def _picture(run: RunResult) -> str | None:
    from accuracy.report.plots import run_picture

    loss = leading(run.curves, "loss")
    marked = run.first_bad_step if run.findings else loss.first_bad_step if loss else None  # As after an update.
    return _embedded(run_picture(run.curves, marked))


def _layers(run: RunResult) -> str | None:
    from accuracy.report.plots import location_picture

    return _embedded(location_picture(run.location) if run.location else None)


def _embedded(picture: bytes | None) -> str | None:
    return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}" if picture else None
