"""The report as one HTML file that needs no network and runs no script."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from accuracy.judge.history import timelines
from accuracy.judge.result import Result, RunResult
from accuracy.judge.trace import leading
from accuracy.report import history, text

TEMPLATE = Path(__file__).with_name("report.html.j2")


def render_html(result: Result) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else text.printable(str(value)),
    )
    numbered = list(enumerate(result.runs, 1))
    tasks = {run.task: [one for one in numbered if one[1].task == run.task] for run in result.runs}
    nights = [*result.earlier, result] if result.earlier else []
    page = environment.get_template(TEMPLATE.name).render(
        result=result,
        text=text,
        history=history,
        tasks=tasks,
        timelines=[line for line in timelines(nights) if any(run.name == line.name for run in result.runs)],
        nights=[night for night in nights if night.is_night],
        sections=sorted(numbered, key=lambda one: not one[1].verdict.is_red),
        # Drawing takes a while, and the page is written again after each run.
        picture=_picture if result.finished else lambda _: None,
    )
    return page.encode()


def _picture(run: RunResult) -> str | None:
    if not run.traces:
        return None
    from accuracy.report.plots import run_picture

    loss = leading(run.traces, "loss")
    marked = run.first_bad_step if run.findings else loss.first_bad_step if loss else None  # As after an update.
    picture = run_picture(run.traces, marked)
    return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}" if picture else None
