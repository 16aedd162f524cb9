"""`history`: the nights under a log root, in words and as JSON; and the removal of old ones."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accuracy.errors import AccuracyError, printable
from accuracy.files import write_atomically
from accuracy.report import text
from accuracy.report.nights import MARKS, night_name, observations, worth_a_row
from accuracy.report.terminal import print_lines
from accuracy.results.findings import Verdict
from accuracy.results.model import Result, RunResult
from accuracy.results.store import keep_nights, read_results, strict_json
from accuracy.results.timelines import Entry, Timeline, timelines

CELL_WIDTH = 11


def run(args: argparse.Namespace) -> int:
    roots = args.folders or [args.log_root]
    for root in roots if args.keep else []:
        prune(root, args.keep)
    results, passed_over = read_results(roots)
    print_lines(line for problem in passed_over for line in text.wrap(f"Passed over: {problem}"))
    if args.json:
        write_atomically(args.json, _json(results, passed_over))
    if not any(result.is_night for result in results):
        raise AccuracyError(f"no finished night is in {', '.join(map(str, roots))}. Run `accuracy check` first.")
    print_lines(_lines(results))
    return 0


def prune(log_root: Path, keep: int) -> None:
    for folder in keep_nights(log_root, keep):
        print(printable(f"Removed {folder}"), file=sys.stderr)


def _lines(results: Sequence[Result]) -> Iterator[str]:
    nights, every_run = [result for result in results if result.is_night], timelines(results)
    lines = worth_a_row(every_run)
    rows = [
        (str(number), night_name(night), text.word(night.verdict), _commit(night), f"{night.seconds:.0f} s")
        for number, night in enumerate(nights, 1)
    ]
    yield from text.columns([("night", "folder", "verdict", "commit", "time"), *rows])
    if quiet := len(every_run) - len(lines):
        yield from ["", f"{quiet} runs never failed, drifted or slowed down. --json lists them all."]
    if not lines:
        return
    across = max(1, (text.WIDTH - max(len(line.label) for line in lines)) // CELL_WIDTH)
    for start in range(0, len(nights), across):
        page = nights[start : start + across]
        header = ["run", *(f"night {number}" for number in range(start + 1, start + len(page) + 1))]
        yield ""
        yield from text.columns([header, *([line.label, *(_cell(line.on(night)) for night in page)] for line in lines)])
    yield ""
    yield "Each cell is the largest difference of the loss."
    yield "R is a regression, B a broken run, and k a known defect."
    for line in lines:
        if said := list(observations(line)):
            yield from ["", line.label, *(f"  {part}" for sentence in said for part in text.wrap(sentence))]


def _commit(night: Result) -> str:
    return next((run.commit for run in night.runs if run.commit), "-")


def _cell(run: RunResult | None) -> str:
    if run is None:
        return "-"
    size = "" if run.max_abs_diff is None else f"{run.max_abs_diff:.1e}"
    return (size or "pass") if run.verdict is Verdict.PASS else f"{size} {MARKS[run.verdict]}".strip()


def _json(results: Sequence[Result], passed_over: Sequence[str]) -> bytes:
    nights = [
        {"log_dir": night.log_dir, "started": night.started and night.started.isoformat(), "verdict": night.verdict}
        for night in results
        if night.is_night
    ]
    runs = list(map(_timeline, timelines(results)))
    return strict_json({"nights": nights, "runs": runs, "passed_over": list(passed_over)})


def _timeline(line: Timeline) -> dict[str, Any]:
    outage, drift = line.outage, line.drift
    return {
        "name": line.name,
        "platform": line.platform,
        "nights": list(map(_entry, line.nights)),
        "first_bad": _entry(outage.first_bad) if outage else None,
        "last_good": _entry(outage.last_good) if outage and outage.last_good else None,
        "flaky": line.is_flaky,
        "drift": asdict(drift) if drift else None,
    }


def _entry(entry: Entry) -> dict[str, Any]:
    night, run = entry
    keys = "verdict", "max_abs_diff", "seconds", "commit", "environment"
    return {"log_dir": night.log_dir} | {key: getattr(run, key) for key in keys}
