"""Train runs again to take their fingerprints: for a search, or to store them beside a new truth."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError, StoppedError
from accuracy.judge.ending import RunLogs, ending_findings
from accuracy.launch.probed import PROBE_FOLDER, read_records, why_nothing_was_seen
from accuracy.launch.process import Job
from accuracy.report.text import wrap
from accuracy.runs.execute import execute_all, plan_launch
from accuracy.runs.select import Request
from accuracy.suite.model import Run, Suite
from accuracy.truth.fingerprints import (
    OWN_ROOM,
    ROOM,
    STORED_STEPS,
    Fingerprints,
    has_fingerprints,
    recorded_fingerprints,
    save_fingerprints,
)
from accuracy.truth.schema import Truth

# Inside an invocation's folder.
RERUNS = "fingerprints"


@dataclass(frozen=True)
class Rerun:
    """A run, and how to launch it. `place` tells it from the others, and is its folder."""

    run: Run
    place: str
    request: Request
    # None takes a variable away.
    env: Mapping[str, str | None]


class Reruns:
    """A run is trained again only if it is asked for steps that it has not fingerprinted yet."""

    def __init__(self, suite: Suite, folder: Path) -> None:
        self._suite, self._folder = suite, folder / RERUNS
        self._steps: dict[str, set[int]] = defaultdict(set)
        self._launches: Counter[str] = Counter()
        self._outcomes: dict[str, Fingerprints | str] = {}

    def train(self, wanted: Sequence[tuple[Rerun, set[int]]]) -> None:
        """Those with the same interpreter, flags and GPUs go side by side."""
        batches: dict[str, dict[str, Rerun]] = defaultdict(dict)
        for rerun, steps in wanted:
            if not steps <= self._steps[rerun.place]:
                self._steps[rerun.place] |= steps
                request = rerun.request
                batches[repr([request.python, request.trainer_flags, request.gpus])][rerun.place] = rerun
        for batch in batches.values():
            self._outcomes |= zip(batch, self._train_together(list(batch.values())), strict=True)

    def fingerprints(self, rerun: Rerun) -> Fingerprints | str:
        """Return them, or the reason why there are none."""
        return self._outcomes[rerun.place]

    def _train_together(self, reruns: Sequence[Rerun]) -> list[Fingerprints | str]:
        try:
            launch = plan_launch(self._suite, [rerun.run for rerun in reruns], reruns[0].request)
        except AccuracyError as error:
            return [f"{rerun.run.name} cannot be trained here: {error}" for rerun in reruns]
        return list(map(_read, execute_all(list(map(self._job, reruns)), launch)))

    def _job(self, rerun: Rerun) -> Job:
        place = rerun.place
        self._launches[place] += 1
        folder = self._folder / (place if self._launches[place] == 1 else f"{place}.{self._launches[place]}")
        return Job(rerun.run, folder, f"fingerprints of {place}", (), rerun.env, sorted(self._steps[place]))


def store_fingerprints(truths: Sequence[Truth], suite: Suite, request: Request, folder: Path) -> list[str]:
    """Train each new truth's reference again, and store its fingerprints. Return lines that say what became of them."""
    groundtruth = request.groundtruth or suite.groundtruth
    references = [(truth, suite.run(str(truth.reference))) for truth in truths]
    wanted = [
        (truth, Rerun(run, run.name, request, {})) for truth, run in references if run.stores_fingerprints and run.steps
    ]
    if request.logs:
        lacking = [truth.recipe for truth, _ in wanted if not has_fingerprints(groundtruth, truth)]
        note = f"--logs trains nothing, so there are no fingerprints of {', '.join(lacking)} for `check --locate`."
        return wrap(f"Note: {note} An update without --logs stores them.") if lacking else []
    reruns, lines = Reruns(suite, folder), []
    lengths = [min(STORED_STEPS, probe_step(rerun.run, rerun.run.steps[-1])) for _, rerun in wanted]
    try:
        reruns.train([(rerun, set(range(1, count + 1))) for (_, rerun), count in zip(wanted, lengths, strict=True)])
    except StoppedError:
        return ["Note: it was interrupted before it had the fingerprints. The truth works without them."]
    for truth, rerun in wanted:
        if isinstance(fingerprints := reruns.fingerprints(rerun), str):
            lines += wrap(f"Note: {fingerprints}. The truth works without them.")
        else:
            room = OWN_ROOM if rerun.run.spec.probe else ROOM
            lines.append(f"Wrote {save_fingerprints(groundtruth, truth, fingerprints, room)}")
    return lines


def probe_step(run: Run, logged_step: int) -> int:
    """Return the number that the probe gives to a step of the log."""
    return max(1, logged_step - step_offset(run))


def step_offset(run: Run) -> int:
    """The probe counts from 1. A log may count from 0, or from the checkpoint that it starts with."""
    if not run.steps or run.steps[0] == 1 or run.spec.probe:
        return 0
    stride = run.steps[1] - run.steps[0] if len(run.steps) > 1 else run.steps[0]
    return max(-1, run.steps[0] - stride)


def _read(logs: RunLogs) -> Fingerprints | str:
    folder = logs.folder / PROBE_FOLDER
    if fingerprints := recorded_fingerprints(folder):
        return fingerprints
    endings = [finding.message for finding in ending_findings(logs)]
    cause = endings[0] if endings else why_nothing_was_seen(folder, read_records(folder))
    return f"{logs.run.name} gave no fingerprints: {cause or 'it ended before the steps that were wanted'}"
