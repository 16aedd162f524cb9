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
    listed = text.listed_runs(result.runs)
    failed_tasks = {run.task for run in result.runs if run.verdict.is_red}
    if failed_tasks and len(listed) < len(result.runs):
        tallies = text.task_tallies([run for run in result.runs if run.task in failed_tasks])
        lines += [Text(text.printable(line)) for line in [*tallies, ""]]
    for run, label in zip(listed, _labels(listed), strict=True):
        for part in _fitted(label, text.headline(run)):
            lines.append(Text(text.printable(part)))
            lines[-1].highlight_regex(f"(?<=  ){text.word(run.verdict)}(?=  |$)", STYLES[run.verdict])
        if id(run) in explained:
            lines += map(Text, ["", *(f"  {detail}".rstrip() for detail in text.details(run, explained[id(run)])), ""])
    lines += [Text()] if lines[-1].plain else []
    lines += (Text(text.printable(note)) for note in text.short_notes(result.runs))
    verdict, tally, logs = result.verdict.name, f": {text.tally(result)}.", text.printable(f"Logs: {result.log_dir}")
    gap = " " if len(verdict + tally + logs) < COLUMNS else "\n"
    _print([*lines, Text.assemble((verdict, STYLES[result.verdict]), tally, gap, logs)])


def _labels(runs: Sequence[RunResult]) -> list[str]:
    """Return a line for each run. Where there is no room, the task's column goes, and then the alignment."""
    rows = [(run.task, run.name, text.word(run.verdict), text.headline(run)) for run in runs]
    labels = text.columns(rows)
    if max(map(len, labels), default=0) <= COLUMNS and any(run.task != run.name for run in runs):
        return labels
    if max((len(run.name) for run in runs), default=0) <= COLUMNS // 2:
        return text.columns(row[1:] for row in rows)
    return ["  ".join(row[1:]) for row in rows]


def _fitted(label: str, headline: str) -> list[str]:
    """If a run's line is too long, what follows its verdict gets a line of its own."""
    if len(label) <= COLUMNS:
        return [label]
    return [*text.wrap(label.removesuffix(headline), "    "), f"    {headline}"]


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means a regression. The verdict stands, read or not."""
        self.quiet = True


def _print(lines: Iterable[Text]) -> None:
    # Never wrapped here, so that a command or a path can be copied whole.
    console = _Console(soft_wrap=True)
    for line in lines:
        console.print(line)
