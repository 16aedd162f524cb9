"""The base as the baseline of a check: what each run of the change answers to, and what the report says of that."""

import argparse
import filecmp
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from accuracy.base import review, rules
from accuracy.base.repository import GitError, git
from accuracy.base.review import some
from accuracy.base.training import Sides, open_sides
from accuracy.errors import UsageError
from accuracy.files import file_name
from accuracy.judge.compare import compare_run
from accuracy.judge.expected import Expected
from accuracy.judge.logs import RunLogs
from accuracy.judge.validate import validate
from accuracy.report.text import headline
from accuracy.results.findings import Finding, Kind
from accuracy.results.model import Result, RunResult
from accuracy.runs.baselines import Baseline, Rerun, RightSide, StoredTruth
from accuracy.runs.execute import LaunchOptions
from accuracy.suite.load import BUILT_IN, OWN_SUITE, is_in_installed_package, load_suite
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.truth.store import read_truth, truth_path

ACCEPT = "--accept-new-truth"


@contextmanager
def open_base(
    args: argparse.Namespace, suite: Suite, runs: Sequence[Run], options: LaunchOptions
) -> Iterator["BaseCommit"]:
    with open_sides(_repository_root(suite), args.base, suite, options) as sides:
        yield BaseCommit(sides, suite, runs, args)


class BaseCommit(Baseline):
    def __init__(self, sides: Sides, suite: Suite, runs: Sequence[Run], args: argparse.Namespace) -> None:
        """Whatever is wrong with either side's files is refused here, before the training."""
        self._sides, self._suite, self._accepts = sides, suite, args.accept_new_truth
        self._own_truth = StoredTruth(suite, runs)
        # None if the base has no suite. It is then trained with the change's.
        self._base_suite = self._read_base_suite(is_named=bool(args.suite))
        self._pairs = rules.Pairs(suite, self._base_suite or suite, args.tasks, args.all_tasks)
        truth_folder = sides.base_files.moved(args.groundtruth or (self._base_suite or suite).groundtruth)
        self._base_truths = {
            name: path for name, path in review.truth_files(truth_folder).items() if self._is_the_bases(path)
        }
        # By the name of the base's run.
        self._expected: dict[str, Expected] = {}
        self._verdict_notices: list[str] = []

    def changed_files(self) -> dict[str, tuple[Path, Path]]:
        repository, tree = self._sides.repository, self._sides.base_files.tree
        names = sorted({*repository.changed, *self._sides.untracked.new_files})
        return {str(name): (repository.root / name, tree / name) for name in names}

    def prepare(self, runs: Sequence[Run], folder: Path) -> Sequence[Run]:
        """Train the base, and return the change's runs on their own side and under the base's rules."""
        wanted = {old.name: old for run in runs if (old := self._answers_to(run)) and old.name not in self._expected}
        logs = self._sides.train_base(list(wanted.values()), folder)
        wrong_version = self._sides.wrong_version(self._sides.base)
        self._expected |= {found.run.name: self._as_expected(found, wrong_version) for found in logs}
        return [self.placed(self._under_the_bases_rules(run)) for run in runs]

    def placed(self, run: Run) -> Run:
        return self._sides.change.placed(run, self._sides.options.env) if self._sides.change else run

    def expected(self, logs: RunLogs) -> Expected:
        old = self._answers_to(self._suite.run(logs.run.name))
        return self._expected[old.name] if old else self._own_truth.expected(logs)

    def judge(self, logs: Sequence[RunLogs]) -> list[RunResult]:
        against_base = super().judge(logs)
        against_truth = self._own_truth.judge(list(map(self._for_its_own_truth, logs)))
        has_new_truth = any(self._truth_notices())
        results, acceptable, contradicted = [], [], []
        for found, by_base, by_truth in zip(logs, against_base, against_truth, strict=True):
            # Without a truth of its own, a run shows only that it follows its reference, wherever that went.
            if (
                by_base.verdict.is_red
                and not by_truth.verdict.is_red
                and (found.run.recipe.stored_truth or has_new_truth)
            ):
                acceptable.append(by_base)
                results.append(by_truth if self._accepts else by_base)
            elif not by_base.verdict.is_red and by_truth.verdict.is_red and self._has_another_truth(found):
                contradicted.append(by_truth.name)
                results.append(by_truth)
            else:
                results.append(by_base)
        self.acceptable = [] if self._accepts else [result.name for result in acceptable]
        self._verdict_notices = list(_verdict_notices(acceptable, self._accepts, contradicted, has_new_truth))

        if self._sides.change and (problem := self._sides.wrong_version(self._sides.change)):
            finding = Finding(kind=Kind.CHANGE_NOT_TRAINED, message=f"the change was not trained: {problem}")
            results = [result.updated(known_defect=None, findings=(finding, *result.findings)) for result in results]
            self.acceptable, self._verdict_notices = [], []
        return results

    def describe(self, result: Result) -> Result:
        result = result.updated(base=self._sides.repository.commit[:12], partial=True)
        if not result.runs:
            return result
        notices = [
            *self._truth_notices(),
            *self._suite_notices([self._suite.run(run.name) for run in result.runs]),
            *self._verdict_notices,
            *review.comparison_notices(self._sides, has_suite=self._base_suite is not None),
        ]
        return result.updated(notices=(*notices, *result.notices))

    def right_sides(self, run: Run, failed: RunResult) -> list[RightSide]:
        """The stored fingerprints may have been recorded with the bug, and the base's were not."""
        old, side = self._answers_to(run), self._sides.base
        if old is None or not self._expected[old.name].exists:
            return []
        options = self._sides.base_options(side)
        rerun = Rerun(side.placed(old, options.env), f"{self._sides.base_folder}/{file_name(old.name)}", options)
        return [RightSide(f"{old.name} of the base", rerun)]

    def _read_base_suite(self, is_named: bool) -> Suite | None:
        """Read the file that the same command line would read in the base, if that commit has it."""
        side = self._sides.base_files
        for path in [self._suite.path] if is_named else [OWN_SUITE, self._suite.path]:
            # Not through a link to the suite, since its paths start where the link is.
            moved = side.moved(path.absolute().parent) / path.name
            if moved.is_relative_to(side.tree) and moved.is_file() and self._is_the_bases(moved):
                try:
                    base = load_suite(moved)
                except UsageError as error:
                    problem, name = str(error).replace(f"{side.tree}/", ""), self._sides.repository.base_name
                    raise UsageError(f"the suite of the base, {name}, cannot be used: {problem}") from error
                return replace(
                    base, platform=self._suite.platform, segments=self._suite.segments, encoding=self._suite.encoding
                )
        return None

    def _is_the_bases(self, path: Path) -> bool:
        """The base's folder also holds copies of untracked files."""
        tree = self._sides.base_files.tree
        return not path.is_relative_to(tree) or path.relative_to(tree) in self._sides.repository.base_files

    def _answers_to(self, run: Run) -> Run | None:
        """Return the base's run whose numbers this one must have, with its paths in the working tree."""
        old, side = self._pairs.answers_to(run), self._sides.base_files
        if old is None or (
            old.spec.script and not side.moved(old.home / old.spec.script).is_file() and not self._base_suite
        ):
            return None
        return (
            replace(old, home=side.root / old.home.relative_to(side.tree))
            if old.home.is_relative_to(side.tree)
            else old
        )

    def _under_the_bases_rules(self, run: Run) -> Run:
        if same := self._pairs.same_run(run.name):
            return rules.under_rules_of(same, run)
        reference = self._pairs.answers_to(run)
        return rules.new_in_recipe_of(reference, run) if reference else run

    def _as_expected(self, logs: RunLogs, problem: str | None) -> Expected:
        if logs.findings and not problem:
            finding = logs.findings[0]
            problem = f"{' | '.join([finding.message, *finding.excerpt[-1:]])}. Its logs are in {logs.folder}"
        if problem:
            message = f"{logs.run.name} of the base gave no usable numbers: {problem}"
            return Expected("the base", findings=(Finding(kind=Kind.BROKEN_BASE, message=message),))
        expected = Expected.of_run(logs, "the base", since="the base")
        # The repeats in the base's truth measure the noise of its run, as long as that still matches them.
        path = self._base_truths.get(truth_path(Path(), *logs.recipe_key).name)
        if path and any(limit.noise for limit in logs.limits.values()):
            with suppress(UsageError):  # A damaged truth does not stop the change that mends it.
                truth = Expected.of_truth(read_truth(path))
                return expected if compare_run(logs, truth).findings else replace(expected, repeats=truth.repeats)
        return expected

    def _for_its_own_truth(self, logs: RunLogs) -> RunLogs:
        own, same = self._suite.run(logs.run.name), self._pairs.same_run(logs.run.name)
        held = rules.for_its_own_truth(same, own) if same else own
        return validate(replace(logs, run=replace(held, task=logs.run.task)))

    def _has_another_truth(self, logs: RunLogs) -> bool:
        new = truth_path(self._suite.groundtruth, *logs.recipe_key)
        old = self._base_truths.get(new.name)
        return new.is_file() and not (old and filecmp.cmp(old, new, shallow=False))

    def _truth_notices(self) -> Iterator[str]:
        if not is_in_installed_package(self._suite.groundtruth):
            yield from review.truth_notices(self._base_truths, review.truth_files(self._suite.groundtruth))

    def _suite_notices(self, runs: Sequence[Run]) -> Iterator[str]:
        path = self._suite.path
        if self._base_suite:
            yield from review.suite_notices(self._suite, self._pairs)
        elif path.resolve().is_relative_to(self._sides.repository.root) and not is_in_installed_package(path):
            yield f"The base has no {path.name}, so it was trained with the change's suite and limits."
        for run in runs:
            if not self._pairs.same_run(run.name):
                yield review.new_run_notice(run, self._answers_to(run))


def _verdict_notices(
    acceptable: Sequence[RunResult], accepts: bool, contradicted: Sequence[str], has_new_truth: bool
) -> Iterator[str]:
    if acceptable and accepts:
        runs = some(f"{result.name} ({headline(result)})" for result in acceptable)
        yield f"Accepted by {ACCEPT}. These runs differ from the base, and match the change's truth: {runs}."
    elif acceptable:
        doubt = " A bug that was recorded as the truth looks the same." if has_new_truth else ""
        runs = some(result.name for result in acceptable)
        yield (
            f"These runs differ from the base, and match the change's truth: {runs}."
            f"{doubt} If the difference is intended, add {ACCEPT}."
        )
    if contradicted:
        yield (
            f"These runs match the base, and not the change's new truth: {some(contradicted)}. The next night would "
            "fail. Restore the old truth, or record it again."
        )


def _repository_root(suite: Suite) -> Path:
    """A suite of one's own says which repository is meant. The built-in one may be testing any."""
    places = [suite.path.absolute().parent, Path.cwd()]
    if suite.path == BUILT_IN:
        places = [Path.cwd()] if is_in_installed_package(suite.path) else places[::-1]
    roots, problem = [], None
    for place in places:
        try:
            roots.append(Path(git(place, "rev-parse", "--show-toplevel")).resolve())
        except GitError as error:
            problem = problem or error
    if not roots:
        raise UsageError(f"--base needs a git repository. Start the check inside one. {problem}")
    # The suite may lie in a submodule of the repository in which the check was started.
    return roots[-1] if roots[0].is_relative_to(roots[-1]) else roots[0]
