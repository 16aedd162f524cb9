"""Several nights, in words and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from statistics import median
from typing import Any

from accuracy.judge.findings import Verdict
from accuracy.judge.history import Entry, Timeline, timelines
from accuracy.judge.result import Result, RunResult
from accuracy.report import text
from accuracy.report.json_file import SCHEMA, finite, strict_json

MARKS = {Verdict.PASS: ".", Verdict.REGRESSION: "R", Verdict.BROKEN: "B", Verdict.KNOWN_DEFECT: "k"}
CELL_WIDTH = 11


def night_name(night: Result) -> str:
    return night.folder.absolute().name


def history_lines(results: Sequence[Result]) -> Iterator[str]:
    nights, lines = [result for result in results if result.is_night], timelines(results)
    rows = [
        (str(number), night_name(night), text.word(night.verdict), _commit(night), f"{night.seconds:.0f} s")
        for number, night in enumerate(nights, 1)
    ]
    yield from text.columns([("night", "folder", "verdict", "commit", "time"), *rows])
    across = max(1, (text.WIDTH - max(len(line.name) for line in lines)) // CELL_WIDTH)
    for start in range(0, len(nights), across):
        page = nights[start : start + across]
        header = ["run", *(f"night {number}" for number in range(start + 1, start + len(page) + 1))]
        yield ""
        yield from text.columns([header, *([line.name, *(_cell(line.on(night)) for night in page)] for line in lines)])
    yield ""
    yield "The loss's largest difference. R: regression, B: broken, k: known defect."
    for line in lines:
        if said := list(observations(line)):
            yield from ["", line.name, *(f"  {part}" for sentence in said for part in text.wrap(sentence))]


def observations(line: Timeline) -> Iterator[str]:
    if outage := line.outage:
        yield f"First bad night: {_described(outage.first_bad)}."
        yield f"Last good night: {_described(outage.last_good) if outage.last_good else 'none is kept'}."
        if outage.changes:
            yield f"Changed between them: {'; '.join(map(str, outage.changes))}."
        if outage.mended:
            yield f"It passes again since {night_name(outage.mended)}."
    if line.is_flaky:
        yield "Flaky: it passed after failing with nothing recorded changed, or keeps turning."
    if drift := line.drift:
        yield (
            f"Drift: from {drift.first:.0%} to {drift.last:.0%} of its limit in {drift.nights} nights. "
            f"At this rate it fails in {drift.nights_left} more."
        )
    *before, last = [run.seconds for _, run in line.nights if run.seconds and not run.verdict.is_red] or [0.0]
    if len(before) >= 2 and last > max(1.5 * median(before), median(before) + 2):
        yield f"Slower: {last:.0f} s, and usually {median(before):.0f} s. Speed decides no verdict."


def history_json(results: Sequence[Result], passed_over: Sequence[str]) -> bytes:
    nights = [
        {"log_dir": str(one.folder), "started": one.started and one.started.isoformat(), "verdict": one.verdict.value}
        for one in results
        if one.is_night
    ]
    runs = list(map(_timeline, timelines(results)))
    return strict_json({"schema": SCHEMA, "nights": nights, "runs": runs, "passed_over": list(passed_over)})


def _timeline(line: Timeline) -> dict[str, Any]:
    outage, drift = line.outage, line.drift
    return {
        "name": line.name,
        "nights": list(map(_entry, line.nights)),
        "first_bad": _entry(outage.first_bad) if outage else None,
        "last_good": _entry(outage.last_good) if outage and outage.last_good else None,
        "flaky": line.is_flaky,
        "drift": asdict(drift) if drift else None,
    }


def _entry(entry: Entry) -> dict[str, Any]:
    night, run = entry
    numbers = {"max_abs_diff": finite(run.max_abs_diff), "seconds": finite(run.seconds)}
    origin = {"commit": run.commit, "environment": dict(run.environment)}
    return {"log_dir": str(night.folder), "verdict": run.verdict.value, **numbers, **origin}


def _commit(night: Result) -> str:
    return next((run.commit for run in night.runs if run.commit), "-")


def _cell(run: RunResult | None) -> str:
    if run is None:
        return "-"
    size = "" if run.max_abs_diff is None else f"{run.max_abs_diff:.1e}"
    return (size or "pass") if run.verdict is Verdict.PASS else f"{size} {MARKS[run.verdict]}".strip()


def _described(entry: Entry) -> str:
    night, run = entry
    versions = [f"commit {run.commit}"] if run.commit else []
    versions += [f"Paddle {run.environment['paddlepaddle']}"] if "paddlepaddle" in run.environment else []
    return night_name(night) + (f" ({', '.join(versions)})" if versions else "")
