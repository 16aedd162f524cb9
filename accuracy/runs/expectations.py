"""What each run answers to: the stored truth, or the same run of another invocation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from accuracy.errors import UsageError
from accuracy.judge.ending import RunLogs
from accuracy.judge.expected import NOTHING, Expected
from accuracy.judge.validate import ValidatedRun, unlogged_gpu, validate
from accuracy.launch.folder import lasting_name
from accuracy.launch.trainer import NO_GPU
from accuracy.runs.read import find_runs
from accuracy.runs.select import Request
from accuracy.suite.model import Run, Suite
from accuracy.truth.store import load_truth, refuse_other_than_folder, truth_path


class Expectations(Protocol):
    def of(self, run: ValidatedRun) -> Expected: ...


def validate_for_check(logs: RunLogs, suite: Suite, request: Request) -> ValidatedRun:
    """A truth may stand under `cpu` only because its run named no device. It holds until the GPU has its own."""
    run, folder, policy = logs.run, request.groundtruth or suite.groundtruth, request.policy
    gpu = None if policy.platform else unlogged_gpu(logs)
    if gpu and not truth_path(folder, run.recipe_name, gpu).exists():
        truth = load_truth(folder, run.recipe_name, run.default_platform)
        if truth and "device" not in truth.environment and truth.environment.get("gpu") != NO_GPU:
            policy = replace(policy, platform=run.default_platform)
    return validate(logs, policy)


class StoredTruth:
    def __init__(self, suite: Suite, runs: Sequence[Run], request: Request) -> None:
        """A malformed truth is refused here, before the training, as far as the platform can be foreseen."""
        self.folder = request.groundtruth or suite.groundtruth
        self._loaded: dict[tuple[str, str], Expected] = {}
        refuse_other_than_folder(self.folder)
        for run in runs:
            if run.recipe.stored_truth:
                self._load(run.recipe_name, request.platform or run.default_platform)

    def of(self, run: ValidatedRun) -> Expected:
        return self._load(run.run.recipe_name, run.platform) if run.run.recipe.stored_truth else NOTHING

    def _load(self, recipe: str, platform: str) -> Expected:
        if (recipe, platform) not in self._loaded:
            truth = load_truth(self.folder, recipe, platform)
            lack = f"there is no ground truth for the recipe {recipe} on {platform}"
            self._loaded[recipe, platform] = Expected.of_truth(truth) if truth else Expected.lacking(lack)
        return self._loaded[recipe, platform]


class OtherInvocation:
    def __init__(self, suite: Suite, runs: Sequence[Run], request: Request, against: Path) -> None:
        """The logs are read here, since `latest` is about to move."""
        if not against.is_dir():
            raise UsageError(f"--against {against} is not a folder. Give one that holds <run>/workerlog.N.")
        if any(map(against.samefile, request.logs)):
            raise UsageError("--against and --logs name the same folder, which would always pass. Name two.")
        self.folder = lasting_name(against)
        found = find_runs(suite.with_references(runs), [self.folder])
        self._others = {
            logs.run.name: self._expected(validate(logs, request.policy)) for logs in found if not logs.is_absent
        }

    def of(self, run: ValidatedRun) -> Expected:
        # A known defect would match itself, and so seem to be mended.
        same = None if run.run.spec.known_defect else self._others.get(run.run.name)
        lack = Expected.lacking(f"{self.folder} has no logs of {run.run.name}, nor of its reference")
        return same or self._others.get(run.run.recipe.reference) or lack

    def _expected(self, other: ValidatedRun) -> Expected:
        if other.findings:
            return Expected.lacking(f"{other.run.name} in {self.folder} is no standard: {other.findings[0].message}")
        return Expected.of_run(other, f"{other.run.name} in {self.folder}", since=str(self.folder))
