"""Train the base, and decide on the way which untracked files each side gets.

Git cannot say whether such a file is data, which both sides need, or the product of one side's code, which the other
must not use. The base's runs can: they fail without their data, and they make a product again.
"""

import filecmp
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from accuracy.base.proof import shared_build, watch_originals, wrong_version
from accuracy.base.repository import HOOK_VARIABLES, Repository
from accuracy.base.side import Side, Untracked, files_in
from accuracy.errors import StoppedError
from accuracy.judge.logs import RunLogs
from accuracy.runs.execute import LaunchOptions, execute, plan_launch
from accuracy.runs.workspace import jobs_in
from accuracy.suite.model import Suite
from accuracy.suite.run import Run

# Its input closes when the checker ends, however that happens. A worker takes some seconds more to end, and may
# write until then, so after a kill the folder is removed twice.
REMOVER = """
remove() { rm -rf -- "$0" || { chmod -R u+rwX -- "$0" && rm -rf -- "$0"; }; }
read -r done || { remove; sleep 10; }
remove
"""


class _TrialFailedError(Exception):
    """Ends a trial at its first run that fails."""


@contextmanager
def open_sides(root: Path, ref: str, suite: Suite, options: LaunchOptions) -> Iterator["Sides"]:
    is_inside = Path(tempfile.gettempdir()).resolve().is_relative_to(root)
    scratch = Path(tempfile.mkdtemp(prefix="accuracy-", dir="/tmp" if is_inside else None)).resolve()
    # In a session of its own, so that it outlives a kill of our whole process group.
    quiet = subprocess.DEVNULL
    command = ["sh", "-c", REMOVER, str(scratch)]
    remover = subprocess.Popen(
        command, cwd="/", stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )
    with ExitStack() as stack:
        stack.callback(remover.communicate, b"done\n")
        yield Sides(Repository(root, ref, scratch), suite, options, scratch, stack)


class Sides:
    def __init__(
        self, repository: Repository, suite: Suite, options: LaunchOptions, scratch: Path, stack: ExitStack
    ) -> None:
        self.repository, self.untracked = repository, Untracked(repository)
        self._suite, self.options, self._scratch, self._stack = suite, options, scratch, stack
        # The base's logs go here, inside the check's folder. No run's name can hold an @.
        self.base_folder = f"base@{repository.commit[:12]}"
        # The base's suite and truth are read from here, even if a later side trains in its place.
        self.base_files = self.base = self._new_side(is_base=True, without=self.untracked.new)
        self.change: Side | None = None
        # The untracked entries that the base read, and that the change gets too.
        self.shared: set[Path] = set()

    def train_base(self, runs: Sequence[Run], folder: Path) -> list[RunLogs]:
        """The first call also decides what each side gets, and makes the change's side."""
        if self.change:
            return self._train(self.base, runs, folder)
        self.base.start(folder)
        logs = self._train(self.base, runs, folder)
        if self.untracked.new and any(found.findings for found in logs):
            logs = self._train_again(runs, folder, without=())

        self.shared = self.base.untracked_read()
        needless = self._needless(runs, sound={found.run.name for found in logs if not found.findings})
        if needless & self.shared:
            logs = self._train_again(runs, folder, without=self.base.without | needless)
            self.shared = self.base.untracked_read()
        self.change = self._new_side(is_base=False, without=set(filter(self._is_product, self.base.without)))
        self.change.start(folder)
        return logs

    def base_options(self, side: Side) -> LaunchOptions:
        flags = list(map(side.moved_text, self.options.trainer_flags))
        return replace(self.options, trainer_flags=flags, env={**self.options.env, **dict.fromkeys(HOOK_VARIABLES)})

    def wrong_version(self, side: Side) -> str | None:
        other_tree = side.root if side.is_base else self.base_files.tree
        problem = wrong_version(side, other_tree)
        return problem if problem or side.is_base else shared_build(side, self.shared)

    def _new_side(self, is_base: bool, without: Collection[Path]) -> Side:
        return self._stack.enter_context(
            closing(Side(self.repository, self.untracked, self._scratch, is_base, without))
        )

    def _train_again(self, runs: Sequence[Run], folder: Path, without: Collection[Path]) -> list[RunLogs]:
        for job in jobs_in(folder / self.base_folder, runs):
            shutil.rmtree(job.folder, ignore_errors=True)
        self.base = self._new_side(is_base=True, without=without)
        self.base.start(folder)
        return self._train(self.base, runs, folder)

    def _train(self, side: Side, runs: Sequence[Run], folder: Path, sound: set[str] | None = None) -> list[RunLogs]:
        """A trial gives the runs that were `sound` before it, and ends as soon as one of those fails."""

        def stop_a_failed_trial(logs: RunLogs) -> None:
            if sound and logs.run.name in sound and logs.findings:
                raise _TrialFailedError

        if not runs:
            return []
        placed = [side.placed(run, self.options.env) for run in runs]
        launch = replace(plan_launch(self._suite, placed, self.base_options(side)), commit=self.repository.commit[:12])
        label = "base" if sound is None else "base, without some untracked files"
        jobs = [replace(job, label=f"{label}: {job.label}") for job in jobs_in(folder / self.base_folder, placed)]
        with watch_originals(side):
            logs, stopped_by = execute(jobs, launch, stop_a_failed_trial)
        if stopped_by:
            raise StoppedError(stopped_by)
        return logs

    def _needless(self, runs: Sequence[Run], sound: set[str]) -> set[Path]:
        """Of the entries that the base read, return those that it makes itself, and the new ones that it can spare."""
        ignored = self.untracked.copied - self.untracked.new
        # A product may have several parts, of which only one was read. So the first trial goes without all of them.
        trials = [ignored] if ignored & self.shared else []
        trials += [{name} for name in sorted(self.shared) if {name} not in trials]
        needless: set[Path] = set()
        settled: set[Path] = set()
        for missing in trials:
            if missing <= settled:
                continue
            with closing(self._new_side(is_base=True, without=self.base.without | needless | missing)) as trial:
                trial.start(trial.folder)
                with suppress(_TrialFailedError):
                    # The base may also have failed because of a file, such as a cache in the change's new format.
                    if any(not logs.findings for logs in self._train(trial, runs, trial.folder, sound)):
                        settled |= missing
                        needless |= {
                            name for name in missing if name in self.untracked.new or (trial.tree / name).exists()
                        }
        return needless

    def _is_product(self, name: Path) -> bool:
        """Whether the change too must go without an entry that the base went without.

        A new file is part of the change, unless the base has just made the very same one.
        """
        if name not in self.untracked.new:
            return True
        root, tree = self.repository.root, self.base.tree
        made = {path: tree / path.relative_to(root) for path in files_in(root / name)}
        is_the_bases = any(path.relative_to(root) in self.repository.base_files for path in made)
        return (
            bool(made)
            and not is_the_bases
            and all(copy.is_file() and filecmp.cmp(path, copy, shallow=False) for path, copy in made.items())
        )
