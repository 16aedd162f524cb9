"""The report on a terminal, or in a pipe."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from accuracy.report import text
from accuracy.results.findings import Verdict
from accuracy.results.model import Result, RunResult

COLUMNS = 80
STYLES = {
    Verdict.PASS: "green",
    Verdict.REGRESSION: "bold red",
    Verdict.BROKEN: "bold yellow",
    Verdict.KNOWN_DEFECT: "cyan",
}


def print_lines(lines: Iterable[str]) -> None:
    _print(Text(text.printable(line)) for line in lines)


def print_result(result: Result) -> None:
    lines = [Text(text.printable(line)) for line in [*text.preamble(result), ""]]
    explained = {id(run): alike for run, alike in text.explained(result.runs)}
    for run, label in zip(result.runs, _labels(result.runs), strict=True):
        for part in text.wrap(label, "    ") if len(label) > COLUMNS else [label]:
            lines.append(Text(text.printable(part)))
            lines[-1].highlight_regex(f"(?<=  ){text.word(run.verdict)}(?=  |$)", STYLES[run.verdict])
        if id(run) in explained:
            lines += map(Text, ["", *(f"  {detail}".rstrip() for detail in text.details(run, explained[id(run)])), ""])
    lines += [Text()] if lines[-1].plain else []
    lines += (Text(text.printable(note)) for note in text.notes(result.runs))
    verdict, tally, logs = result.verdict.name, f": {text.tally(result)}.", text.printable(f"Logs: {result.log_dir}")
    gap = " " if len(verdict + tally + logs) < COLUMNS else "\n"
    _print([*lines, Text.assemble((verdict, STYLES[result.verdict]), tally, gap, logs)])


def _labels(runs: Sequence[RunResult]) -> list[str]:
    """A line for each run. The task's column goes where there is no room for it."""
    rows = [(run.task, run.name, text.word(run.verdict), text.headline(run)) for run in runs]
    labels = text.columns(rows)
    return labels if max(map(len, labels)) <= COLUMNS else text.columns(row[1:] for row in rows)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means a regression. The verdict stands, read or not."""
        self.quiet = True


def _print(lines: Iterable[Text]) -> None:
    # Never wrapped here, so that a command or a path can be copied whole.
    console = _Console(soft_wrap=True)
    for line in lines:
        console.print(line)
