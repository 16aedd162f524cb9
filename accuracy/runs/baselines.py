"""What the runs of a check answer to: the stored truth, or the runs of another check. base/ adds a git commit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.files import file_name
from accuracy.judge.expected import NOTHING, Expected
from accuracy.judge.logs import RunLogs
from accuracy.judge.verdict import judge
from accuracy.launch.folder import lasting_name
from accuracy.launch.recording import PROBE_FOLDER
from accuracy.launch.status import Status, read_status
from accuracy.results.model import Result, RunResult
from accuracy.results.store import DamagedResultError, read_result
from accuracy.runs.execute import LaunchOptions
from accuracy.runs.read import find_runs
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.truth.store import load_truth, refuse_other_than_folder

# The runs that were trained again for their fingerprints lie in this part of a command's folder.
RERUNS = "fingerprints"


@dataclass(frozen=True)
class Rerun:
    """A run, and how to launch it for its fingerprints. `place` tells it from the others, and is its folder."""

    run: Run
    place: str
    options: LaunchOptions


@dataclass(frozen=True)
class RightSide:
    """Training that is still right, for `--locate` to hold a failed run's tensors against."""

    name: str
    # A run to train again, or a folder that the probe wrote. None stands for the fingerprints of the truth.
    source: Rerun | Path | None


class Baseline(ABC):
    # The runs that left the baseline, and whose new truth is recorded already.
    acceptable: Sequence[str] = ()

    def prepare(self, runs: Sequence[Run], folder: Path) -> Sequence[Run]:
        """Get ready for runs that are about to train in this folder, and return them with the limits that hold.

        `--locate` calls it again for each batch of further runs.
        """
        return runs

    def placed(self, run: Run) -> Run:
        """Return a run as it must be launched to train the code that this check judges."""
        return run

    def changed_files(self) -> Mapping[str, tuple[Path, Path]]:
        """If the baseline is other code: by name, the new and the old version of each file that differs."""
        return {}

    @abstractmethod
    def expected(self, logs: RunLogs) -> Expected: ...

    def judge(self, logs: Sequence[RunLogs]) -> list[RunResult]:
        return judge(logs, list(map(self.expected, logs)))

    def describe(self, result: Result) -> Result:
        """Add to a result what it was judged against, and what a reader must know of that."""
        return result

    def right_sides(self, run: Run, failed: RunResult) -> list[RightSide]:
        """Return what `--locate` should try before the run's reference and the truth's fingerprints."""
        return []


class StoredTruth(Baseline):
    def __init__(self, suite: Suite, runs: Sequence[Run]) -> None:
        """A malformed truth is refused here, before the training, as far as the platform can be foreseen."""
        self.folder = suite.groundtruth
        self._loaded: dict[tuple[str, str], Expected] = {}
        refuse_other_than_folder(self.folder)
        for run in runs:
            if run.recipe.stored_truth:
                self._load(run.recipe_name, run.platform or run.default_platform)

    def expected(self, logs: RunLogs) -> Expected:
        return self._load(*logs.recipe_key) if logs.run.recipe.stored_truth else NOTHING

    def _load(self, recipe: str, platform: str) -> Expected:
        if (recipe, platform) not in self._loaded:
            truth = load_truth(self.folder, recipe, platform)
            lack = f"there is no truth for the recipe {recipe} on {platform}"
            self._loaded[recipe, platform] = Expected.of_truth(truth) if truth else Expected.lacking(lack)
        return self._loaded[recipe, platform]


class OtherCheck(Baseline):
    """The folder that `--against` names."""

    def __init__(self, suite: Suite, runs: Sequence[Run], folder: Path, options: LaunchOptions) -> None:
        """The logs are read here, since `latest` is about to move."""
        self.folder, self._options = _folder_meant_by(folder), options
        found = find_runs(suite.with_references(runs), [self.folder])
        self._others = {logs.run.name: self._as_expected(logs) for logs in found if not logs.is_absent}

    def expected(self, logs: RunLogs) -> Expected:
        run = logs.run
        # A known defect would match itself, and so seem to be mended.
        same = None if run.spec.known_defect else self._others.get(run.name)
        if run.spec.has_only_facts:
            return NOTHING
        lack = Expected.lacking(f"{self.folder} has no logs of {run.name}, nor of its reference")
        return same or self._others.get(run.recipe.reference) or lack

    def describe(self, result: Result) -> Result:
        return result.updated(against=str(self.folder), partial=True)

    def right_sides(self, run: Run, failed: RunResult) -> list[RightSide]:
        if run.spec.known_defect:
            return []
        sides = []
        ours, theirs = read_status([failed.log_dir]), read_status([self.folder / file_name(run.name)])
        if ours and theirs and _build(ours) != _build(theirs):
            rerun = Rerun(run, f"other-side/{file_name(run.name)}", self._options.as_recorded(run, theirs))
            sides.append(RightSide(f"{run.name} as {self.folder} launched it", rerun))
        for name in dict.fromkeys([run.name, run.recipe.reference]):
            # An update leaves the fingerprints of its reference, and a search those of the runs that it trained.
            if (left := self.folder / RERUNS / file_name(name) / PROBE_FOLDER).is_dir():
                sides.append(RightSide(f"{name} in {self.folder}", left))
        return sides

    def _as_expected(self, other: RunLogs) -> Expected:
        name = f"{other.run.name} in {self.folder}"
        if other.findings:
            return Expected.lacking(f"{name} gave no usable numbers: {other.findings[0].message}")
        return Expected.of_run(other, name, since=str(self.folder))


def _folder_meant_by(against: Path) -> Path:
    """A failed `check --against logs/latest` becomes `latest` itself. A retry must not hold its bug against itself."""
    folder = lasting_name(against)
    if against.is_symlink():
        with suppress(DamagedResultError):
            earlier = read_result(folder)
            if earlier.against and earlier.verdict.is_red:
                beside_it = folder.parent / Path(earlier.against).name
                folder = Path(earlier.against) if Path(earlier.against).is_dir() else beside_it
    if not folder.is_dir():
        raise UsageError(f"--against {folder} is not a folder. Give one that holds <run>/workerlog.N.")
    return folder


def _build(status: Status) -> tuple[object, ...]:
    return status.python, status.environment, status.trainer_flags
