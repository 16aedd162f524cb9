"""The report on a terminal, or in a pipe."""

from collections import Counter
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from accuracy.judge.findings import Verdict
from accuracy.judge.result import Result
from accuracy.report import text

STYLES = {Verdict.PASS: "green", Verdict.REGRESSION: "bold red", Verdict.BROKEN: "bold yellow"}


def print_lines(lines: Iterable[str]) -> None:
    _print(Text(text.printable(line)) for line in lines)


def print_result(result: Result) -> None:
    print_lines([*text.what_trained(result), ""])
    labels = text.columns([(run.task, run.name, _word(run.verdict), text.headline(run)) for run in result.runs])
    for run, label in zip(result.runs, labels, strict=True):
        line = Text(text.printable(label))
        line.highlight_regex(f"(?<=  ){_word(run.verdict)}(?=  )", STYLES[run.verdict])
        _print([line])
        if run.verdict is not Verdict.PASS:
            print_lines(["", *(f"  {detail}".rstrip() for detail in text.details(run)), ""])
    if result.runs[-1].verdict is Verdict.PASS:
        print_lines([""])
    print_lines(text.notes(result.runs))
    counts = Counter(run.verdict.value for run in result.runs)
    summary = f": {', '.join(f'{count} {name}' for name, count in counts.items())}. Logs: {result.folder}"
    _print([Text.assemble((result.verdict.value.upper(), STYLES[result.verdict]), text.printable(summary))])


def _word(verdict: Verdict) -> str:
    return "pass" if verdict is Verdict.PASS else verdict.name


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means a regression. The verdict stands, read or not."""
        self.quiet = True


def _print(lines: Iterable[Text]) -> None:
    # Never wrapped here, so that a command or a path can be copied whole.
    console = _Console(soft_wrap=True)
    for line in lines:
        console.print(line)
