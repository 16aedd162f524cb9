"""What several nights show of one run, in words."""

from collections.abc import Iterator, Sequence
from statistics import median

from accuracy.report.text import LISTED_RUNS
from accuracy.results.findings import Verdict
from accuracy.results.model import Result
from accuracy.results.timelines import Entry, Timeline

MARKS = {Verdict.PASS: ".", Verdict.REGRESSION: "R", Verdict.BROKEN: "B", Verdict.KNOWN_DEFECT: "k"}


def night_name(night: Result) -> str:
    return night.log_dir.absolute().name


def worth_a_row(lines: Sequence[Timeline]) -> Sequence[Timeline]:
    """Of many runs, a history shows only those about which there is something to say."""
    return lines if len(lines) <= LISTED_RUNS else [line for line in lines if any(observations(line))]


def observations(line: Timeline) -> Iterator[str]:
    if outage := line.outage:
        yield f"First bad night: {_described(outage.first_bad)}."
        yield f"Last good night: {_described(outage.last_good) if outage.last_good else 'none is kept'}."
        if outage.changes:
            yield f"Changed between them: {'; '.join(map(str, outage.changes))}."
        if outage.mended:
            yield f"The run has passed again since {night_name(outage.mended)}."
    if line.is_flaky:
        yield "Flaky: the run passed after failing with nothing recorded changed, or its verdict keeps changing."
    if drift := line.drift:
        yield (
            f"Drift: the run went from {drift.first:.0%} to {drift.last:.0%} of its limit in {drift.nights} nights. "
            f"At this rate it fails in {drift.nights_left} more."
        )
    *before, last = [run.seconds for _, run in line.nights if run.seconds and not run.verdict.is_red] or [0.0]
    if len(before) >= 2 and last > max(1.5 * median(before), median(before) + 2):
        yield f"Slower: the run took {last:.0f} s, and usually takes {median(before):.0f} s."


def _described(entry: Entry) -> str:
    night, run = entry
    versions = [f"commit {run.commit}"] if run.commit else []
    versions += [f"Paddle {run.environment['paddlepaddle']}"] if "paddlepaddle" in run.environment else []
    return night_name(night) + (f" ({', '.join(versions)})" if versions else "")
