"""Train runs again to take their fingerprints: for a search, or to store them beside a new truth."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from accuracy.errors import AccuracyError, RefusedError, StoppedError
from accuracy.files import file_name
from accuracy.judge.ending import ending_findings
from accuracy.judge.logs import RunLogs
from accuracy.launch.probed import why_nothing_was_seen
from accuracy.launch.process import Job
from accuracy.launch.recording import PROBE_FOLDER, read_records
from accuracy.report.text import wrap
from accuracy.runs.baselines import RERUNS, Rerun
from accuracy.runs.execute import LaunchOptions, execute_all, plan_launch
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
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

# Two trainings of a seeded trainer agree within this share in so many steps. The keys say whether it is in 16 bits.
SAME_TRAINING, SEEDED_STEPS = {False: 1e-4, True: 2e-2}, 5


class NotLocatedError(AccuracyError):
    """There are no fingerprints to compare, or they show nothing. The message says why."""


class Reruns:
    """A run is trained again only if it is asked for steps that it has not fingerprinted yet."""

    def __init__(self, suite: Suite, folder: Path) -> None:
        self._suite, self._folder = suite, folder / RERUNS
        self._steps: dict[str, set[int]] = defaultdict(set)
        self._launches: Counter[str] = Counter()
        self._logs: dict[str, RunLogs] = {}
        self._refusals: dict[str, AccuracyError] = {}

    def train(self, wanted: Sequence[tuple[Rerun, set[int]]]) -> None:
        """Those that are launched in the same way go side by side."""
        batches: dict[str, dict[str, Rerun]] = defaultdict(dict)
        for rerun, steps in wanted:
            if rerun.run.steps and not steps <= self._steps[rerun.place]:
                self._steps[rerun.place] |= steps
                batches[repr(rerun.options)][rerun.place] = rerun
        for batch in batches.values():
            reruns = list(batch.values())
            try:
                launch = plan_launch(self._suite, [rerun.run for rerun in reruns], reruns[0].options)
            except AccuracyError as error:
                self._refusals |= dict.fromkeys(batch, error)
            else:
                self._logs |= zip(batch, execute_all(list(map(self._job, reruns)), launch), strict=True)

    def fingerprints(self, rerun: Rerun, steps: set[int]) -> Fingerprints:
        self.train([(rerun, steps)])
        if rerun.place not in self._logs:
            why = self._refusals.get(rerun.place, "it has no training steps")
            raise NotLocatedError(f"{rerun.run.name} cannot be trained here: {why}")
        logs = self._logs[rerun.place]
        folder = logs.folder / PROBE_FOLDER
        if fingerprints := recorded_fingerprints(folder):
            return fingerprints
        endings = [finding.message for finding in ending_findings(logs)]
        cause = endings[0] if endings else why_nothing_was_seen(folder, read_records(folder))
        cause = cause or "it ended before the steps that were wanted"
        raise NotLocatedError(f"{rerun.run.name} gave no fingerprints: {cause}")

    def _job(self, rerun: Rerun) -> Job:
        place = rerun.place
        self._launches[place] += 1
        folder = self._folder / (place if self._launches[place] == 1 else f"{place}.{self._launches[place]}")
        return Job(rerun.run, folder, f"fingerprints of {place}", fingerprint_steps=sorted(self._steps[place]))


def train_references_again(
    references: Sequence[Run], suite: Suite, options: LaunchOptions, folder: Path
) -> tuple[dict[str, Fingerprints], list[str]]:
    """Return the fingerprints to store with each reference's new truth, and notes on those that have none."""
    wanted = []
    for run in references:
        if run.stores_fingerprints and run.steps:
            count = min(STORED_STEPS, probe_step(run, run.steps[-1]))
            wanted.append((Rerun(run, file_name(run.name), options), set(range(1, count + 1))))
    reruns, fingerprints, notes = Reruns(suite, folder), {}, []
    try:
        reruns.train(wanted)
    except StoppedError:
        return {}, ["Note: the update was interrupted before it had the fingerprints. The truth works without them."]
    for rerun, steps in wanted:
        try:
            fingerprints[rerun.run.name] = reruns.fingerprints(rerun, steps)
        except AccuracyError as error:
            notes += _note_on(error)
    return fingerprints, notes


def refuse_unseeded(logs: RunLogs, again: Fingerprints) -> None:
    """Taking fingerprints changes a training only by rounding, so the first steps of both must be the same."""
    if logs.recording is None or logs.judges_by_noise("loss"):
        return
    for step in sorted(again)[:SEEDED_STEPS]:
        for rank, prints in again[step].items():
            records = logs.recording.ranks[rank]
            turn = records.steps[step][0]
            # Only a parameter that a module holds has a fingerprint.
            norms = {
                name: numbers[0]
                for kind, name, _, _, numbers in prints.tensors
                if kind == "used" and name in records.columns
            }
            squares = records.measures["gradient"][step - 1, [records.columns[name] for name in norms]]
            pairs = {
                "loss": (sum(turn["losses"]), prints.loss or 0.0),
                "grad_norm": (math.sqrt(squares.clip(min=0).sum()), math.hypot(*norms.values())),
            }
            for metric, (first, second) in pairs.items():
                allowed = logs.limits[metric].allowed(step, first) if metric in logs.limits else math.inf
                if abs(first - second) > max(float(allowed), SAME_TRAINING[prints.coarse] * abs(first)):
                    raise RefusedError(
                        f"update refused, and the truth is untouched: {logs.run.name} is not seeded. It was "
                        f"trained twice, and its {metric} at step {step} was {first:.6g} and then {second:.6g}.\n"
                        "Seed the framework, numpy and `random` before the model and the data are made. If the runs "
                        "cannot be made to repeat, give the loss the limit `noise`, and record it with --repeats 5."
                    )


def store_fingerprints(truths: Sequence[Truth], fingerprints: Mapping[str, Fingerprints], suite: Suite) -> list[str]:
    """Return lines that say what became of them."""
    lines = []
    for truth, run in _with_fingerprinted_references(truths, suite):
        if run.name in fingerprints:
            room = OWN_ROOM if run.spec.probe else ROOM
            try:
                lines.append(f"Wrote {save_fingerprints(suite.groundtruth, truth, fingerprints[run.name], room)}")
            except AccuracyError as error:
                lines += _note_on(error)
    return lines


def _note_on(error: AccuracyError) -> list[str]:
    return wrap(f"Note: {str(error).removesuffix('.')}. The truth works without them.")


def note_lacking_fingerprints(truths: Sequence[Truth], suite: Suite) -> list[str]:
    """For an update from existing logs, which cannot take any."""
    wanted = _with_fingerprinted_references(truths, suite)
    lacking = [truth.recipe for truth, _ in wanted if not has_fingerprints(suite.groundtruth, truth)]
    note = f"--logs trains nothing, so there are no fingerprints of {', '.join(lacking)} for `check --locate`."
    return wrap(f"Note: {note} An update without --logs stores them.") if lacking else []


def _with_fingerprinted_references(truths: Sequence[Truth], suite: Suite) -> list[tuple[Truth, Run]]:
    pairs = [(truth, suite.run(str(truth.reference))) for truth in truths]
    return [(truth, run) for truth, run in pairs if run.stores_fingerprints and run.steps]


def probe_step(run: Run, logged_step: int) -> int:
    """Return the number that the probe gives to a step of the log."""
    return max(1, logged_step - step_offset(run))


def step_offset(run: Run) -> int:
    """The probe counts from 1. A log may count from 0, or from the checkpoint that it starts with."""
    if not run.steps or run.steps[0] == 1 or run.spec.probe:
        return 0
    stride = run.steps[1] - run.steps[0] if len(run.steps) > 1 else run.steps[0]
    return max(-1, run.steps[0] - stride)
