"""The base as the standard of a check: which of its runs train, and what each run of the change answers to."""

import argparse
import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from accuracy.base import review, rules
from accuracy.base.checkout import Checkout, GitError, checked_out, top_of
from accuracy.base.isolation import Isolation
from accuracy.base.review import some
from accuracy.base.untracked import Untracked
from accuracy.errors import UsageError
from accuracy.judge.compare import compare_run
from accuracy.judge.expected import Expected
from accuracy.judge.logs import RunLogs
from accuracy.judge.validate import validate
from accuracy.judge.verdict import judge
from accuracy.launch.process import Job
from accuracy.report.outputs import outputs_from
from accuracy.report.text import headline
from accuracy.results.findings import Finding, Kind
from accuracy.results.model import Result, RunResult
from accuracy.runs.baselines import Baseline, Rerun, RightSide, StoredTruth
from accuracy.runs.execute import LaunchOptions, execute_all, plan_launch
from accuracy.suite.load import BUILT_IN, OWN_SUITE, is_in_installed_package, load_suite
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.selection import Selection
from accuracy.truth.changes import Origin
from accuracy.truth.store import read_truth, truth_path

ACCEPT = "--accept-new-truth"


@contextmanager
def open_base(args: argparse.Namespace, suite: Suite, selection: Selection, options: LaunchOptions) -> Iterator["Base"]:
    with checked_out(_repository(suite), args.base) as checkout:
        yield Base(checkout, suite, selection, args, options)


class Base(Baseline):
    def __init__(
        self,
        checkout: Checkout,
        suite: Suite,
        selection: Selection,
        request: argparse.Namespace,
        options: LaunchOptions,
    ) -> None:
        """Whatever is wrong with either side's files is refused here, before the training."""
        self.checkout, self._suite, self._request = checkout, suite, request
        self._stored = StoredTruth(suite, selection.runs)
        self._changed = checkout.changed_files()
        suite_file = _suite_file(checkout, suite, request)
        # With a suite that is in no commit, the trainer that it starts may be in none either.
        self._has_suite = suite_file is not None
        self._untracked = Untracked(checkout, with_new_modules=not self._has_suite)
        self._base_suite = self._read_suite(suite_file) if suite_file else self._what_it_can_run(suite)
        self._pairs = rules.counterparts(suite, self._base_suite)
        self._selection = selection

        self._isolation = Isolation(checkout, self._changed)
        self._moved: dict[str, Run] = {}
        self._options = replace(options, trainer_flags=list(map(checkout.moved_text, options.trainer_flags)))
        self._expected: dict[str, Expected] = {}
        self._written: list[Path] = []
        self._notices: list[str] = []

    def prepare(self, runs: Sequence[Run], folder: Path) -> Sequence[Run]:
        """Train the base inside a check's folder, and return the change's runs with the base's rules."""
        wanted = {standard.name for standard in map(self._standard, runs) if standard} - self._moved.keys()
        moved = {name: self._isolation.moved(run) for name, run in self._base_suite.runs.items() if name in wanted}
        self._moved |= moved
        if moved:
            self._train(moved, folder)
        return list(map(self._held, runs))

    def describe(self, result: Result) -> Result:
        return result.updated(base=self.checkout.commit[:12], partial=True, notices=self._notices)

    def _train(self, moved: dict[str, Run], folder: Path) -> None:
        launch = plan_launch(self._base_suite, list(moved.values()), self._options)
        jobs = [Job(run, folder / self._place(run), f"base: {name}") for name, run in moved.items()]
        for logs in execute_all(jobs, replace(launch, commit=self.checkout.commit[:12])):
            self._expected[logs.run.name] = self._as_standard(logs)
        self._written = self._untracked.written_through()

    def expected(self, run: RunLogs) -> Expected:
        standard = self._standard(self._suite.run(run.run.name))
        return self._expected[standard.name] if standard else self._stored.expected(run)

    def judge(self, runs: Sequence[RunLogs]) -> list[RunResult]:
        against_base = judge(runs, list(map(self.expected, runs)))
        rewritten = list(self._truth_notices())
        by_truth = self._against_own_truth(runs)
        acceptable, contradicted = [], []
        for run, judged in zip(runs, against_base, strict=True):
            own = by_truth[judged.name]
            # Without a truth of its own, a run shows only that it follows its reference, wherever that went.
            if judged.verdict.is_red and not own.verdict.is_red and (run.run.recipe.stored_truth or rewritten):
                acceptable.append(judged.name)
            elif not judged.verdict.is_red and own.verdict.is_red and self._is_rewritten(run):
                contradicted.append(judged.name)

        accepted = acceptable if self._request.accept_new_truth else []
        judgements = [by_truth[judged.name] if judged.name in accepted else judged for judged in against_base]
        notices = [*rewritten, *self._suite_notices()]
        if accepted:
            left = (f"{judged.name} ({headline(judged)})" for judged in against_base if judged.name in accepted)
            notices.append(f"Accepted by {ACCEPT}: red against the base, but true to the change's truth: {some(left)}.")
        elif acceptable:
            doubt = " A bug that was recorded as the truth looks the same." if rewritten else ""
            notices.append(
                f"Red against the base, but true to the change's truth: {some(acceptable)}.{doubt} "
                f"If the difference is intended, add {ACCEPT}."
            )
        if contradicted:
            notices.append(f"The change's new truth is not what these runs compute here: {some(contradicted)}.")
        notices += [*review.checkout_notices(self.checkout, self._changed, self._has_suite), *self._sharing_notices()]
        self._notices, self.acceptable = notices, [] if accepted else acceptable
        return judgements

    def right_sides(self, run: Run, failed: RunResult) -> list[RightSide]:
        """The stored fingerprints may have been recorded with the bug, and the base's were not."""
        standard = self._standard(run)
        if standard is None or not self._expected[standard.name].exists:
            return []
        rerun = Rerun(self._moved[standard.name], self._place(standard), self._options)
        return [RightSide(f"{standard.name} of the base", rerun)]

    def _place(self, run: Run) -> str:
        """No run's name can hold an @."""
        return f"base@{self.checkout.commit[:12]}/{run.name}"

    def _read_suite(self, path: Path) -> Suite:
        try:
            return replace(
                load_suite(path),
                platform=self._suite.platform,
                segments=self._suite.segments,
                encoding=self._suite.encoding,
            )
        except UsageError as error:
            problem = str(error).replace(f"{self.checkout.tree}{os.sep}", "")
            raise UsageError(f"the suite of the base, {self.checkout.name}, cannot be used: {problem}") from error

    def _what_it_can_run(self, suite: Suite) -> Suite:
        """A base without a suite is trained with the change's, as far as it has the scripts."""
        runs = {
            name: run
            for name, run in suite.runs.items()
            if run.spec.script is None or self.checkout.moved(run.home / run.spec.script).is_file()
        }
        base = replace(suite)
        vars(base)["runs"] = runs
        return base

    def _standard(self, run: Run) -> Run | None:
        """Return the base's run whose numbers this one must have. A known defect's own numbers are wrong."""
        same = self._pairs.get(run.name)
        if same and same.spec.known_defect:
            return self._base_suite.runs.get((same.as_mode or same).recipe.reference)
        return same or self._pairs.get(run.recipe.reference)

    def _held(self, run: Run) -> Run:
        if run.name in self._pairs:
            return rules.under_rules_of(self._pairs[run.name], run)
        reference = self._standard(run)
        return rules.new_in_recipe_of(reference, run) if reference else run

    def _as_standard(self, run: RunLogs) -> Expected:
        problem = self._isolation.leak(run.run)
        if run.findings and not problem:
            finding = run.findings[0]
            problem = " | ".join([finding.message, *finding.excerpt[-1:]]).replace(f"{self.checkout.tree}{os.sep}", "")
            problem += f". Its logs are in {run.folder}"
        if problem:
            message = f"{run.run.name} of the base is no standard: {problem}"
            return Expected("the base", findings=(Finding(kind=Kind.BROKEN_BASE, message=message),))
        expected = Expected.of_run(run, "the base", since="the base")
        return replace(expected, origin=self._without_the_temporary_folder(run.origin), repeats=self._repeats(run))

    def _without_the_temporary_folder(self, origin: Origin) -> Origin:
        """That the base lies elsewhere is no change."""
        tree, root = str(self.checkout.tree), str(self.checkout.root)
        flags, facts, environment = (
            {name: value.replace(tree, root) for name, value in stated.items()}
            for stated in (origin.flags, origin.facts, origin.environment)
        )
        return Origin(flags, facts, environment, origin.commit)

    def _repeats(self, run: RunLogs) -> tuple[Expected, ...]:
        """The repeats in the base's truth measure the noise of its run, as long as that still matches them."""
        path = self._base_truths().get(truth_path(Path(), run.run.recipe_name, run.platform).name)
        if path and any(limit.noise for limit in run.limits.values()):
            with suppress(UsageError):  # A damaged truth does not stop the change that mends it.
                truth = Expected.of_truth(read_truth(path))
                return () if compare_run(run, truth).findings else truth.repeats
        return ()

    def _against_own_truth(self, runs: Sequence[RunLogs]) -> dict[str, RunResult]:
        again = []
        for run in runs:
            own = self._suite.run(run.run.name)
            held = rules.for_its_own_truth(self._pairs[own.name], own) if own.name in self._pairs else own
            logs = replace(run, run=replace(held, task=run.run.task))
            again.append(validate(logs))
        return {judged.name: judged for judged in judge(again, list(map(self._stored.expected, again)))}

    def _base_truths(self) -> dict[str, Path]:
        folder = self.checkout.moved(self._request.groundtruth or self._base_suite.groundtruth)
        return {name: path for name, path in review.truth_files(folder).items() if self.checkout.has(path)}

    def _truth_notices(self) -> Iterator[str]:
        if not is_in_installed_package(self._stored.folder):
            yield from review.truth_notices(self._base_truths(), review.truth_files(self._stored.folder))

    def _is_rewritten(self, run: RunLogs) -> bool:
        new = truth_path(self._stored.folder, run.run.recipe_name, run.platform)
        old = self._base_truths().get(new.name)
        return new.is_file() and not (old and filecmp.cmp(old, new, shallow=False))

    def _suite_notices(self) -> Iterator[str]:
        if self._has_suite:
            yield from review.suite_notices(self._suite, self._base_suite, self._pairs, self._no_longer_selected())
        elif self.checkout.holds(self._suite.path) and not is_in_installed_package(self._suite.path):
            yield f"The base has no {self._suite.path.name}, so it was trained with the change's suite and limits."
        for run in self._selection.runs:
            if run.name not in self._pairs:
                reference = self._standard(run)
                standard = f"the base's {reference.name}" if reference else "the change's own truth or reference"
                limits = ", ".join(f"{name} {limit}" for name, limit in run.limits(run.default_platform).items())
                yield f"The run {run.name} is new. It answers to {standard}, under its own limits: {limits or 'none'}."

    def _sharing_notices(self) -> Iterator[str]:
        ours = [self._request.log_root, self._stored.folder, *(output.path for output in outputs_from(self._request))]

        def is_ours(name: Path) -> bool:
            return any((self.checkout.root / name).is_relative_to(path.resolve()) for path in ours)

        if shared := [name for name in self._untracked.doubtful if not is_ours(name)]:
            yield f"Both sides had these untracked files: {some(shared)}. `git add` those that belong to the change."
        if written := [name for name in self._written if not is_ours(name)]:
            yield (
                f"While the base trained, {some(written)} changed in the working tree. Both sides share what is too "
                "large to copy, so the change may have used the base's output. Remove old outputs before the check."
            )

    def _no_longer_selected(self) -> list[str]:
        """Name the runs that the same command line selects in the base's suite, and not in the change's."""
        base, request = self._base_suite, self._request
        if request.failed:
            return []
        names = [*request.tasks, *(base.all_tasks if request.all_tasks else [])] or base.default_tasks
        before = set[str]()
        for name in names:
            with suppress(UsageError):  # The change adds this name.
                before |= base.named([name]).keys()
        now = {*(run.name for run in self._selection.runs), *self._selection.skipped}
        return [name for name, old in self._pairs.items() if old.name in before and name not in now]


def _repository(suite: Suite) -> Path:
    """A suite of one's own says which repository is meant. The built-in one may be testing any."""
    places = [suite.path.absolute().parent, Path.cwd()]
    if suite.path == BUILT_IN:
        places = [Path.cwd()] if is_in_installed_package(suite.path) else places[::-1]
    tops, problem = [], None
    for place in places:
        try:
            tops.append(top_of(place))
        except GitError as error:
            problem = problem or error
    if not tops:
        raise UsageError(f"--base needs a git repository. Start the check inside one. {problem}")
    # The suite may lie in a submodule of the repository in which the check was started.
    return tops[-1] if tops[0].is_relative_to(tops[-1]) else tops[0]


def _suite_file(checkout: Checkout, suite: Suite, request: argparse.Namespace) -> Path | None:
    """Return the file that the same command line would read in the base, if that commit has it."""
    for path in [suite.path] if request.suite else [OWN_SUITE, suite.path]:
        # Not through a link to the suite, since its paths start where the link is.
        moved = checkout.moved(path.absolute().parent) / path.name
        if moved.is_relative_to(checkout.tree) and moved.is_file() and checkout.has(moved):
            return moved
    return None
