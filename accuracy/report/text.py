"""The words of a report, shared by all its forms."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from accuracy.errors import printable as printable
from accuracy.judge.findings import Finding, Kind, Verdict
from accuracy.judge.result import Result, RunResult, Scope

WIDTH = 78
SHOWN_ROWS = 8
EXCERPT_WIDTH = 300


def word(verdict: Verdict) -> str:
    return verdict.name if verdict.is_red else verdict.value.replace("_", " ")


def tally(result: Result) -> str:
    counts = Counter(word(run.verdict).lower() for run in result.runs)
    return ", ".join([*(f"{count} {name}" for name, count in counts.items()), *["unfinished"] * (not result.finished)])


def what_trained(result: Result) -> list[str]:
    blocks = dict.fromkeys(filter(None, map(_trainer, result.runs)))
    described = [line for block in blocks for line in block] or [
        "The logs do not say which device or framework trained."
    ]
    not_run = wrap(f"Not run: {', '.join(result.tasks_not_run)}") if result.tasks_not_run else []
    return [*described, *not_run]


def _trainer(run: RunResult) -> tuple[str, ...]:
    stated = run.environment
    if "paddlepaddle" not in stated:
        return tuple(wrap(f"Trained with {', '.join(f'{name} {stated[name]}' for name in stated)}")) if stated else ()
    return (
        f"Trained on {stated.get('device', run.platform)} with Paddle {stated['paddlepaddle']} "
        f"(commit {stated.get('paddle_commit', 'unknown')[:12]})",
        f"  from {stated.get('paddle_path', 'unknown')}",
    )


def headline(run: RunResult) -> str:
    """What follows the verdict on a run's one line."""
    if run.verdict is Verdict.PASS:
        if run.max_abs_diff is None:
            return "reference" if run.steps else "facts hold"
        return f"max diff {run.max_abs_diff:.1e} (limit {run.loss_limit})"
    if run.verdict is not Verdict.BROKEN and run.first_bad_step is not None:
        return f"first bad step {run.first_bad_step}, {run.bad_step_count or len(run.bad_steps)} of {run.steps} steps"
    return run.leading_finding.kind.value.replace("_", " ")


def explained(runs: Sequence[RunResult]) -> list[RunResult]:
    """Choose the runs that get a screen of their own. On a very red night, one of each further sort does."""
    if all(run.known_defect for run in runs):
        return list(runs)
    red = [run for run in runs if run.verdict.is_red]
    sorts = {(run.stage, run.scope, run.leading_finding.kind): run for run in reversed(red)}
    return [run for number, run in enumerate(red) if number < SHOWN_ROWS or any(run is one for one in sorts.values())]


def details(run: RunResult) -> list[str]:
    """Explain a run that did not pass."""
    lines = [*finding_lines(run), *(line for sentence in lead(run) for line in wrap(sentence))]
    if run.changes:
        lines += wrap(f"Changed since {run.since}: {'; '.join(map(str, run.changes))}")
    return list(map(printable, [*lines, *(f"{label:11} {target}" for label, target in pointers(run))]))


def finding_lines(run: RunResult) -> list[str]:
    return [*_excess_table(run.findings), *_other_findings(run.findings)]


def lead(run: RunResult) -> Iterator[str]:
    """The sentences that say where to look."""
    if run.evidence:
        yield f"Likely stage: {run.stage.value if run.stage else 'unknown'}. {run.evidence}"
    if run.scope:
        yield _scope_sentence(run)
    if run.since and not run.changes and run.verdict is Verdict.REGRESSION:
        yield f"No recorded flag, digest or version changed since {run.since}."


def pointers(run: RunResult) -> Iterator[tuple[str, str]]:
    leading = run.leading_finding
    yield "Log:", f"{leading.file or run.folder}{f':{leading.line}' if leading.line else ''}"
    if run.reproduce:
        yield "Reproduce:", run.reproduce
    if run.update:
        yield "Intended?" if run.verdict is Verdict.REGRESSION else "Record it:", run.update


def remarks(runs: Sequence[RunResult]) -> Iterator[str]:
    """Say each note once, with the runs that it concerns. Failed runs list their changes themselves."""
    concerned: dict[str, list[str]] = {}
    for run in runs:
        said = [f"Correction {name}: {effect}" for name, effect in run.corrections.items()]
        said += [f"Known defect: {run.known_defect}"] if run.known_defect else []
        said += [f"Note: {note}" for note in run.notes]
        if not run.verdict.is_red and (changed := [str(one) for one in run.changes if one.name != "commit"]):
            said.append(f"Note: changed since {run.since}: {'; '.join(changed)}")
        for remark in said:
            concerned.setdefault(remark, []).append(run.name)
    for remark, names in concerned.items():
        which = ", ".join(names) if len(names) <= SHOWN_ROWS else f"{len(names)} runs"
        yield remark + ("" if len(names) == len(runs) else f" ({which})")


def notes(runs: Sequence[RunResult]) -> list[str]:
    return [line for remark in remarks(runs) for line in wrap(remark)]


def wrap(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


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
            ranks.setdefault((finding.step or 0, excess.against, cells), []).append(rank)
    if not ranks:
        return
    shown = sorted(ranks, key=lambda key: key[0])[:SHOWN_ROWS]
    named = {key: ",".join(ranks[key]) if len(ranks[key]) <= 4 else f"{len(ranks[key])} ranks" for key in shown}
    rows = [(str(key[0]), named[key], *key[2]) for key in shown]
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
        yield from (part for line in finding.excerpt for part in wrap(f"  | {line[:EXCERPT_WIDTH]}", "  |   "))
    if len(others) > SHOWN_ROWS:
        yield f"- and {len(others) - SHOWN_ROWS} more; --json lists them all"


def _scope_sentence(run: RunResult) -> str:
    is_reference = run.name == run.reference
    reference = f"the reference run, {run.reference},"
    if run.scope is Scope.EVERYTHING:
        agreement = "the other modes agree with this run" if is_reference else f"{reference} moved the same way"
        return f"Everything moved: {agreement}, so look at what the modes share."
    if run.scope is Scope.THIS_RUN:
        shared = f" Only the {run.only} runs did." if run.only else ""
        return f"Other runs of this recipe still match, so only this mode moved.{shared}"
    if run.scope is Scope.BOTH:
        return f"Two things differ: {reference} moved too, and this run disagrees with it."
    missing = "another mode of this recipe" if is_reference else run.reference
    return f"Only a complete run of {missing} beside it can tell whether everything moved."
