"""The words of a report, shared by the terminal, JUnit and the unittest cases."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.result import Result, RunResult, Scope

WIDTH = 78
SHOWN_ROWS = 8
EXCERPT_WIDTH = 300
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text from a log must not steer a terminal or break XML."""
    return CONTROL.sub("\ufffd", text)


def what_trained(result: Result) -> list[str]:
    lines = []
    for run in result.runs:
        stated = run.environment
        if "paddlepaddle" in stated:
            lines.append(
                f"Trained on {stated.get('device', run.platform)} with Paddle {stated['paddlepaddle']} "
                f"(commit {stated.get('paddle_commit', 'unknown')[:12]})\n  from {stated.get('paddle_path', 'unknown')}"
            )
    described = [line for block in dict.fromkeys(lines) for line in block.split("\n")]
    not_run = [f"Not run: {', '.join(result.tasks_not_run)}"] if result.tasks_not_run else []
    return [*(described or ["The logs do not say which device or framework trained."]), *not_run]


def headline(run: RunResult) -> str:
    """What follows the verdict on a run's one line."""
    if run.verdict is Verdict.PASS:
        return "reference" if run.max_abs_diff is None else f"max diff {run.max_abs_diff:.1e} (limit {run.loss_limit})"
    if steps := run.bad_steps:
        return f"first bad step {steps[0]}, {len(steps)} of {run.steps} steps"
    return leading_finding(run).kind.value.replace("_", " ")


def leading_finding(run: RunResult) -> Finding:
    """The finding to look at first: the earliest that decided the verdict."""
    deciding = [finding for finding in run.findings if finding.kind.verdict is run.verdict]
    if run.verdict is Verdict.BROKEN:
        return deciding[0]
    return min(deciding, key=lambda finding: (finding.step or 0, finding.rank is None))


def details(run: RunResult) -> list[str]:
    """Explain a run that did not pass."""
    lines = [*_excess_table(run.findings), *_other_findings(run.findings)]
    if run.scope:
        lines += wrap(_scope_sentence(run))
    if run.changes:
        lines += wrap(f"Changed since truth revision {run.truth_revision}: {'; '.join(map(str, run.changes))}")
    elif run.truth_revision and run.verdict is Verdict.REGRESSION:
        lines.append(f"No recorded flag, digest or version changed since truth revision {run.truth_revision}.")
    leading = leading_finding(run)
    lines.append(f"Log:        {leading.file or run.folder}{f':{leading.line}' if leading.line else ''}")
    if run.reproduce:
        lines.append(f"Reproduce:  {run.reproduce}")
    if run.update:
        lines.append(f"{'Intended?  ' if run.verdict is Verdict.REGRESSION else 'Record it: '} {run.update}")
    return list(map(printable, lines))


def notes(runs: Sequence[RunResult]) -> Iterator[str]:
    """Say each note once, with the runs that it concerns. Failed runs list their changes themselves."""
    concerned: dict[str, list[str]] = {}
    for run in runs:
        changed = [str(change) for change in run.changes if change.name != "commit"]
        passed_anyway = changed and run.verdict is Verdict.PASS
        extra = [f"changed since truth revision {run.truth_revision}: {'; '.join(changed)}"] if passed_anyway else []
        for note in *run.notes, *extra:
            concerned.setdefault(note, []).append(run.name)
    for note, names in concerned.items():
        yield from wrap(f"Note: {note}" + ("" if len(names) == len(runs) else f" ({', '.join(names)})"))


def wrap(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _excess_table(findings: Sequence[Finding]) -> Iterator[str]:
    """One row for the first bad step of each metric, with ranks that show the same put together."""
    ranks: dict[tuple[int, str, tuple[str, ...]], list[str]] = {}
    for finding in findings:
        if finding.kind is Kind.OUT_OF_TOLERANCE and (excess := finding.excess):
            diff = excess.actual - excess.expected
            relative = excess.limit.rtol and excess.expected
            size = f"{diff / abs(excess.expected) * 100:+.3g}%" if relative else f"{abs(diff):.1e}"
            cells = (str(finding.metric), f"{excess.expected:.10g}", f"{excess.actual:.10g}", size, str(excess.limit))
            rank = "all" if finding.rank is None else str(finding.rank)
            ranks.setdefault((finding.steps[0], excess.against, cells), []).append(rank)
    if not ranks:
        return
    shown = sorted(ranks, key=lambda key: key[0])[:SHOWN_ROWS]
    rows = [(str(key[0]), ",".join(ranks[key]), *key[2]) for key in shown]
    yield from columns([("step", "rank", "metric", "expected", "got", "diff", "limit"), *rows])
    if len(ranks) > len(shown):
        yield f"and {len(ranks) - len(shown)} more; --json lists them all"
    yield ""
    excesses = [(f.metric, f.excess) for f in findings if f.kind is Kind.OUT_OF_TOLERANCE and f.excess]
    metric, worst = max(excesses, key=lambda pair: (pair[0] == "loss", pair[1].worst_diff))
    yield from wrap(
        f"Worst: {metric} disagrees with {worst.against} by {worst.worst_diff:.2g} at step {worst.worst_step}."
    )


def _other_findings(findings: Sequence[Finding]) -> Iterator[str]:
    others = [finding for finding in findings if finding.kind is not Kind.OUT_OF_TOLERANCE]
    for finding in others[:SHOWN_ROWS]:
        yield from wrap(f"- {finding.message[: 2 * EXCERPT_WIDTH]}{f' (line {finding.line})' if finding.line else ''}")
        yield from (f"  | {line[:EXCERPT_WIDTH]}" for line in finding.excerpt)
    if len(others) > SHOWN_ROWS:
        yield f"- and {len(others) - SHOWN_ROWS} more; --json lists them all"


def _scope_sentence(run: RunResult) -> str:
    is_reference = run.name == run.reference
    reference = f"the reference run, {run.reference},"
    if run.scope is Scope.EVERYTHING:
        agreement = "the other modes agree with this run" if is_reference else f"{reference} moved the same way"
        return f"Everything moved: {agreement}, so look at what the modes share."
    if run.scope is Scope.THIS_RUN:
        return "Other runs of this recipe still match the truth, so only this mode moved."
    if run.scope is Scope.BOTH:
        return f"Two things differ: {reference} moved too, and this run disagrees with it."
    missing = "another mode of this recipe" if is_reference else run.reference
    return f"Only a complete run of {missing} beside it can tell whether everything moved."
