"""The words of a report, shared by all its forms."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from accuracy.errors import printable as printable
from accuracy.launch.probed import LOSS_SOURCE
from accuracy.launch.trainer import NO_GPU
from accuracy.redaction import EXCERPT_WIDTH, excerpt_of, redact_text
from accuracy.report.location import code_to_blame, location_sentences
from accuracy.results.findings import Finding, Kind, Verdict
from accuracy.results.model import Result, RunResult, Scope

WIDTH = 78
SHOWN_ROWS, SHOWN_TASKS, SHOWN_SKIPPED_RUNS = 8, 4, 40
# With more runs than this, a report only counts those that passed.
LISTED_RUNS = 12
MAIN_PACKAGES = (
    *("device", "gpu", "driver", "python", "torch", "paddle", "paddlepaddle", "paddlepaddle-gpu", "jax", "tensorflow"),
    *("paddlenlp", "paddleformers", "transformers", "accelerate", "lightning", "deepspeed"),
    *("torchtitan", "trl"),
)
# Most kinds of finding are plain enough to head a run's line. These are not.
PLAINER_NAMES = {
    Kind.CUT_LINE: "incomplete line",
    Kind.SEGMENTS: "several launches in one log",
    Kind.COARSE_LOG: "too few digits",
    Kind.FOREIGN_LOG: "log of another run or rank",
    Kind.PLACEHOLDER: "constant loss",
    Kind.OUTDATED_MARKER: "known defect has changed",
}
# These findings say only what a log has or lacks, so the report adds the usual reason.
USUAL_CAUSES = {
    Kind.MISSING_RANK: "The command starts fewer ranks than `ranks` in the suite says, or this rank logs elsewhere.",
    Kind.EXTRA_RANK: "The command starts more ranks than `ranks` in the suite says.",
    Kind.MISSING_STEP: "The trainer stopped early, or it logs other steps than `steps` in the suite. "
    "`accuracy parse LOG` shows the rows that are read from a log.",
    Kind.REPEATED_STEP: "Several ranks write to one log, or another counter was taken for the step. "
    "`accuracy parse LOG` shows the rows that are read from a log.",
    Kind.CUT_LINE: "Two processes wrote to the log at once, or the trainer does not print the same fields every step.",
    Kind.MISSING_METRIC: "The trainer no longer logs this metric, or has renamed it. "
    "`columns` under `read` in the suite gives a column another name.",
    Kind.MISSING_FACT: "The trainer prints no line `fact NAME=VALUE` for a fact that the suite names.",
    Kind.MODE_NOT_PROVEN: "The trainer or its framework ignored a flag of this run, and trained in another mode.",
}


def word(verdict: Verdict) -> str:
    return verdict.name if verdict.is_red else verdict.value.replace("_", " ")


def listed_runs(runs: Sequence[RunResult]) -> Sequence[RunResult]:
    """Return the runs that get a line of their own. Of many runs, those are the failures, with each cause once."""
    if len(runs) <= LISTED_RUNS:
        return runs
    firsts = [group[0] for group in _alike(runs)]
    return [run for run in runs if any(run is first for first in firsts)]


def task_tallies(runs: Sequence[RunResult]) -> list[str]:
    tasks = dict.fromkeys(run.task for run in runs)
    return columns((task, ", ".join(_counts([run for run in runs if run.task == task]))) for task in tasks)


def _counts(runs: Sequence[RunResult]) -> list[str]:
    return [f"{count} {name}" for name, count in Counter(word(run.verdict).lower() for run in runs).items()]


def tally(result: Result) -> str:
    parts = _counts(result.runs)
    if result.skipped:
        parts.append(f"{len(result.skipped)} skipped")
    if result.misses_named_lines:
        parts.append("but some named lines were not executed")
    return ", ".join(parts if result.finished else [*parts, "unfinished"])


def preamble(result: Result) -> list[str]:
    """What a reader must know before the verdicts."""
    return [*notices(result), *what_trained(result)]


def notices(result: Result) -> list[str]:
    return [line for notice in result.notices for line in wrap(notice)]


def what_trained(result: Result) -> list[str]:
    """Say what trained, and what did not."""
    blocks = dict.fromkeys(filter(None, map(_trainer, result.runs)))
    lines = [line for block in blocks for line in block]
    if not lines and result.command != "compare":
        lines.append("The logs do not say which device or framework trained.")
    left_out = {"Not run": result.tasks_not_run, "Partly run": result.tasks_partly_run, "Skipped": result.skipped}
    for label, names in left_out.items():
        # What --skip left out was chosen by someone, so more of it is named. result.json has it all.
        most = SHOWN_SKIPPED_RUNS if label == "Skipped" else SHOWN_TASKS
        shown = names[:most]
        more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        lines += wrap(f"{label}: {', '.join(shown)}{more}") if names else []
    if result.seed:
        lines += wrap(f"Further runs were explored with --seed {result.seed}")
    if result.shard:
        lines.append(f"This is shard {result.shard[0]} of {result.shard[1]}. `accuracy merge` joins the shards.")
    return lines


def _trainer(run: RunResult) -> tuple[str, ...]:
    stated = run.environment
    if not {"paddlepaddle", "paddle_path"} <= stated.keys():
        stated = {
            name: value
            for name, value in stated.items()
            if name not in ("python_path", LOSS_SOURCE) and value != NO_GPU
        }
        # What a trainer states itself is shown. Of the packages that we found, only the main ones are.
        is_all_shown = len(stated) <= SHOWN_ROWS and not {"python_path", LOSS_SOURCE} & run.environment.keys()
        shown = [name for name in stated if is_all_shown or name in MAIN_PACKAGES] or list(stated)[:SHOWN_ROWS]
        more = f" and {len(stated) - len(shown)} more" if len(shown) < len(stated) else ""
        named = ", ".join(f"{name} {stated[name]}" for name in shown)
        # Without the probe, we know what the interpreter has installed, and not what the trainer imported.
        is_inferred = "python_path" in run.environment and LOSS_SOURCE not in run.environment
        verb = "Trained in an environment with" if is_inferred else "Trained with"
        return tuple(wrap(f"{verb} {named}{more}")) if stated else ()
    return (
        f"Trained on {stated.get('device', run.platform)} with Paddle {stated['paddlepaddle']} "
        f"(commit {stated.get('paddle_commit', 'unknown')[:12]})",
        f"  from {stated['paddle_path']}",
    )


def headline(run: RunResult) -> str:
    """What follows the verdict on a run's one line."""
    if run.verdict is Verdict.PASS:
        if run.max_abs_diff is None:
            return "reference" if run.steps else "facts hold"
        return f"max diff {run.max_abs_diff:.1e} (limit {run.loss_limit})"
    if run.verdict is not Verdict.BROKEN and run.first_bad_step is not None:
        return f"first bad step {run.first_bad_step}, {run.bad_step_count} of {run.steps} steps"
    kind = run.leading_finding.kind
    return PLAINER_NAMES.get(kind, kind.value.replace("_", " "))


def explained(runs: Sequence[RunResult]) -> list[tuple[RunResult, list[str]]]:
    """Choose the runs that get a screen of their own, each with the names of those that failed for the same cause.

    When very many fail, a further run gets one only if it fails in a new way.
    """
    if all(run.known_defect for run in runs):
        return [(run, []) for run in runs]
    chosen, sorts = [], set()
    for number, (first, *others) in enumerate(_alike(runs)):
        sort = first.stage, first.moved, first.leading_finding.kind, first.location and first.location.name
        if number < SHOWN_ROWS or first.cause is not None or sort not in sorts:
            chosen.append((first, [other.name for other in others]))
        sorts.add(sort)
    return chosen


def _alike(runs: Sequence[RunResult]) -> list[list[RunResult]]:
    """Group the runs that need explaining by their cause, or by the error that broke them."""
    groups: dict[object, list[RunResult]] = {}
    for run in runs:
        if run.verdict.is_red or run.location:
            groups.setdefault(run.cause_key or _shared_error(run) or id(run), []).append(run)
    return list(groups.values())


def _shared_error(run: RunResult) -> str | None:
    """Return what a broken run may have in common with others. Which rank met an error first is chance."""
    finding = run.leading_finding
    if run.verdict is not Verdict.BROKEN:
        return None
    if finding.kind is Kind.CRASH:
        return finding.message.partition("failed first: ")[2] or "\n".join([finding.message, *finding.excerpt[-3:]])
    is_all = len(run.findings) == 1 and finding.file is None
    return finding.message if is_all or finding.kind is Kind.UNFINISHED else None


def details(run: RunResult, alike: Sequence[str] = ()) -> list[str]:
    """Explain a run that did not pass."""
    lines = [*finding_lines(run), *(line for sentence in likely_causes(run) for line in wrap(sentence))]
    if alike:
        more = f" and {len(alike) - SHOWN_ROWS} more runs" if len(alike) > SHOWN_ROWS else ""
        lines += wrap(f"These runs failed for the same cause: {', '.join(alike[:SHOWN_ROWS])}{more}")
    if run.changes:
        lines += wrap(f"Changed since {run.since}: {'; '.join(map(str, run.changes))}")
    return list(map(printable, [*lines, *(f"{label:11} {target}" for label, target in pointers(run))]))


def finding_lines(run: RunResult) -> list[str]:
    return [*_excess_table(run.findings), *_other_findings(run.findings)]


def likely_causes(run: RunResult) -> Iterator[str]:
    """The sentences that say where to look."""
    if run.cause_summary:
        yield f"Cause: {run.cause_summary}"
    leading = run.leading_finding if run.findings else None
    # The usual causes are about a run that left some log, and they speak of the suite. Only its runs can be reproduced.
    if leading and leading.kind in USUAL_CAUSES and (leading.file or leading.rank) and run.reproduce:
        yield f"Likely cause: {USUAL_CAUSES[leading.kind]}"
    yield from location_sentences(run)
    if run.evidence:
        yield f"Likely stage: {run.stage.value if run.stage else 'unknown'}. {run.evidence}"
    if run.cause is None and (sentence := _scope_sentence(run)):
        yield sentence
    # `changes` is of the first rank, and another rank's digest may have changed.
    has_changes = run.changes or any(finding.kind is Kind.FACT_CHANGED for finding in run.findings)
    if run.since and run.recorded and not has_changes and run.verdict is Verdict.REGRESSION:
        *others, last = run.recorded
        kinds = f"{', '.join(others)} or {last}" if others else last
        yield f"No recorded {kinds} changed since {run.since}."
    if run.not_located:
        yield f"No wrong tensor was located: {run.not_located}."


def pointers(run: RunResult) -> Iterator[tuple[str, str]]:
    leading = run.leading_finding
    yield "Log:", f"{leading.file or run.log_dir}{f':{leading.line}' if leading.line else ''}"
    if source := code_to_blame(run):
        yield "Code:", source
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
        said += [note if note.startswith("Warning: ") else f"Note: {note}" for note in run.notes]
        if not run.verdict.is_red and (changed := [str(change) for change in run.changes if change.name != "commit"]):
            # Each recipe has its own revision. Without its number, one note serves for all runs that share a change.
            since = "the truth" if len(runs) > LISTED_RUNS and run.truth_revision is not None else run.since
            said.append(f"Note: changed since {since}: {'; '.join(changed)}")
        for remark in said:
            concerned.setdefault(remark, []).append(run.name)
    for remark, names in concerned.items():
        which = ", ".join(names) if len(names) <= SHOWN_ROWS else f"{len(names)} runs"
        yield remark + ("" if len(names) == len(runs) else f" ({which})")


def notes(runs: Sequence[RunResult]) -> list[str]:
    return [line for remark in remarks(runs) for line in wrap(remark)]


def short_notes(runs: Sequence[RunResult]) -> list[str]:
    """For a terminal. Of many runs, it gives the warnings and the notes on failures, and sums up the rest."""
    if len(runs) <= LISTED_RUNS:
        return notes(runs)
    of_failures = {note for run in runs if run.verdict.is_red for note in run.notes}
    said = [
        remark
        for remark in remarks(runs)
        if remark.startswith(("Warning: ", "Note: changed since")) or any(note in remark for note in of_failures)
    ]
    if corrected := [run for run in runs if run.corrections]:
        names = ", ".join(sorted({name for run in corrected for name in run.corrections}))
        said.append(f"Our corrections of the framework apply in {len(corrected)} of the runs: {names}.")
    if emulated := [run for run in runs if any(note.startswith("emulated") for note in run.notes)]:
        said.append(f"Something is emulated in {len(emulated)} of the runs, such as 16-bit arithmetic on a CPU.")
    if any(run.notes or run.known_defect for run in runs):
        said.append("The notes on each run, and the known defects, are in result.json and the other reports.")
    return [line for remark in said for line in wrap(remark)]


def wrap(text: str, indent: str = "  ") -> list[str]:
    text = redact_text(text)  # A line break could part a secret from the name that it is known by.
    return textwrap.wrap(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def columns(rows: Iterable[Sequence[str]]) -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _excess_table(findings: Sequence[Finding]) -> Iterator[str]:
    """One row for the first bad step of each metric, with ranks that show the same put together."""
    ranks: dict[tuple[int, str, tuple[str, ...]], list[str]] = {}
    excesses = list(filter(_is_excess, findings))
    for finding in excesses:
        expected, actual = finding.expected or 0.0, finding.actual or 0.0
        is_relative = finding.limit and (finding.limit.rtol or finding.limit.noise) and expected
        size = f"{(actual - expected) / abs(expected) * 100:+.3g}%" if is_relative else f"{abs(actual - expected):.1e}"
        cells = (str(finding.metric), f"{expected:.10g}", f"{actual:.10g}", size, str(finding.limit))
        rank = "all" if finding.rank is None else str(finding.rank)
        ranks.setdefault((finding.step or 0, str(finding.against), cells), []).append(rank)
    if not ranks:
        return
    shown = sorted(ranks, key=lambda key: key[0])[:SHOWN_ROWS]
    named = {key: ",".join(ranks[key]) if len(ranks[key]) <= 4 else f"{len(ranks[key])} ranks" for key in shown}
    rows = [(str(key[0]), named[key], *key[2]) for key in shown]
    yield from columns([("step", "rank", "metric", "expected", "got", "diff", "limit"), *rows])
    if len(ranks) > len(shown):
        yield f"and {len(ranks) - len(shown)} more; --json lists them all"
    yield ""
    if by_noise := [finding for finding in excesses if finding.limit and finding.limit.noise]:
        first_of_metric = {finding.metric: finding for finding in reversed(by_noise)}
        yield from (line for finding in reversed(first_of_metric.values()) for line in wrap(f"- {finding.message}"))
        return
    worst = max(excesses, key=lambda finding: (finding.metric == "loss", finding.worst_diff or math.inf))
    size = f"{worst.worst_diff or math.inf:.2g}"
    yield from wrap(f"At worst, {worst.metric} disagrees with {worst.against} by {size} at step {worst.worst_step}.")


def _is_excess(finding: Finding) -> bool:
    return finding.kind is Kind.OUT_OF_TOLERANCE and finding.limit is not None


def _other_findings(findings: Sequence[Finding]) -> Iterator[str]:
    others = [finding for finding in findings if not _is_excess(finding)]
    for finding in others[:SHOWN_ROWS]:
        # The line belongs to what failed, and not to the remedy that may follow.
        problem, stop, remedy = excerpt_of(finding.message, 2 * EXCERPT_WIDTH).partition(". ")
        yield from wrap(f"- {problem}{f' (line {finding.line})' if finding.line else ''}{stop}{remedy}")
        excerpt = map(excerpt_of, finding.excerpt)
        yield from (part for line in excerpt for part in wrap(f"  | {line}", "  |   "))
    if len(others) > SHOWN_ROWS:
        yield f"- and {len(others) - SHOWN_ROWS} more; --json lists them all"


def _scope_sentence(run: RunResult) -> str | None:
    is_reference = run.name == run.reference
    reference = f"the reference run, {run.reference},"
    if run.moved is Scope.EVERYTHING:
        agreement = "the other modes agree with this run" if is_reference else f"{reference} moved the same way"
        return f"Everything moved: {agreement}, so look at what the modes share."
    if run.moved is Scope.THIS_RUN:
        has_others = run.only and run.only != run.name
        shared = f" All runs that moved have `{run.only}` in their names." if has_others else ""
        return f"Other runs of this recipe still match, so only this mode moved.{shared}"
    if run.moved is Scope.BOTH:
        return f"Two things changed: {reference} moved too, and this run disagrees with it. Start with the reference."
    if run.moved is Scope.UNKNOWN and not is_reference:
        return f"To see whether the reference run changed too, add `--task {run.reference}`."
    return None
