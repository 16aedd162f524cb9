"""The report for a job summary or a pull request. Foreign text stands only in code, where it stays text."""

import re
from collections.abc import Iterable

from accuracy.report import text
from accuracy.results.model import Result


def render_markdown(result: Result) -> bytes:
    lines = [f"## accuracy: {result.verdict.name}", ""]
    if result.notices:
        lines += ["**Read this first:**", "", *_block(text.notices(result))]
    lines += [f"{text.tally(result)}. Logs: {_span(str(result.log_dir))}", ""]
    lines += _block(text.what_trained(result))
    listed = text.listed_runs(result.runs)
    if len(listed) < len(result.runs):
        lines += _block(text.task_tallies(result.runs))
    if listed:
        lines += ["| Task | Run | Verdict | Result | Time |", "|---|---|---|---|--:|"]
    for run in listed:
        verdict = f"**{text.word(run.verdict)}**" if run.verdict.is_red else text.word(run.verdict)
        names = (_span(name).replace("|", "\N{FULLWIDTH VERTICAL LINE}") for name in (run.task, run.name))
        lines.append(f"| {' | '.join(names)} | {verdict} | {text.headline(run)} | {run.seconds:.0f} s |")
    lines.append("")
    for run, alike in text.explained(result.runs):
        lines += [f"### {_span(run.name)}: {text.word(run.verdict)}", "", *_block(text.details(run, alike))]
    if notes := text.notes(result.runs):
        lines += ["### Notes", "", *_block(notes)]
    return "\n".join(lines).encode()


def _span(foreign: str) -> str:
    ticks = _fence(foreign, 1)
    padding = " " * (len(ticks) > 1)
    return f"{ticks}{padding}{text.printable(foreign)}{padding}{ticks}"


def _block(foreign: Iterable[str]) -> list[str]:
    lines = list(map(text.printable, foreign))
    fence = _fence("\n".join(lines), 3)
    return [f"{fence}text", *lines, fence, ""]


def _fence(foreign: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", foreign))])
