"""Cut a failed run of a matrix down to the fewest values that still fail when all other options are plain."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from accuracy.errors import UsageError
from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import RunResult
from accuracy.suite.combinations import Values
from accuracy.suite.model import Suite
from accuracy.suite.run import Run

# Trains some runs as a failed one was launched, and judges them.
Train = Callable[[RunResult, Sequence[Run]], Sequence[RunResult]]

# A run that is broken in one of these ways failed because of what it trained. Not so if it lacks a truth, say. A run
# that hung is left out too, since each trial would wait for the timeout.
CAUSED_BY_OPTIONS = (Kind.CRASH, Kind.MODE_NOT_PROVEN, Kind.MISSING_FACT, Kind.MISSING_STEP, Kind.MISSING_METRIC)
# After so many different causes, further ones would cost more time than they save.
MAX_CAUSES = 10


def with_causes(results: Sequence[RunResult], suite: Suite, train: Train) -> list[RunResult]:
    """A failed run that has all the values of a cause found earlier gets that cause, and trains nothing more."""
    known = {result.name: result for result in results}
    failed = [result for result in results if result.matrix and _has_failed(result)]
    searches = sorted((_Search(result, suite, train, known) for result in failed), key=lambda search: len(search.start))
    shrunk: list[RunResult] = []
    explained: dict[str, RunResult] = {}
    for search in searches:
        result = search.failed
        if same := next((other for other in shrunk if _explains(other, result)), None):
            explained[result.name] = result.updated(cause=same.cause, cause_summary=same.cause_summary)
        elif len(shrunk) < MAX_CAUSES:
            with suppress(UsageError):  # A smaller run cannot be launched here, as for lack of GPUs.
                cause = search.fewest_values()
                shrunk.append(result.updated(cause=cause, cause_summary=search.summary(cause)))
                explained[result.name] = shrunk[-1]
    return [explained.get(result.name, result) for result in results]


def _has_failed(result: RunResult) -> bool:
    if result.verdict is Verdict.BROKEN:
        return result.leading_finding.kind in CAUSED_BY_OPTIONS
    return result.verdict is Verdict.REGRESSION


def _explains(shrunk: RunResult, other: RunResult) -> bool:
    is_alike = (shrunk.matrix, shrunk.verdict) == (other.matrix, other.verdict)
    return is_alike and (shrunk.cause or {}).items() <= (other.options or {}).items()


class _Search:
    """Here a run is just its values that are not plain."""

    def __init__(self, failed: RunResult, suite: Suite, train: Train, known: dict[str, RunResult]) -> None:
        """`known` has the results so far by their names, and gets those of the runs that are trained here."""
        self.failed, self._suite, self._train, self._known = failed, suite, train, known
        self._matrix = suite.matrices[str(failed.matrix)]
        self._space = self._matrix.healthy_space
        self.start = self._space.special(failed.options or {})

    def fewest_values(self) -> Values:
        values = self._shrink(self.start)
        # The run may have two causes, and shrinking may have kept the larger one.
        for size in range(1, min(len(values), 3)):
            subsets = map(dict, itertools.combinations(self.start.items(), size))
            if failing := self._failing(subset for subset in subsets if not self._passes_in_some_run(subset)):
                return failing[0]
        return values

    def summary(self, cause: Values) -> str:
        if not cause:
            return "The run also fails with every option plain, so no option is to blame."
        *others, last = [f"{option}={value}" for option, value in cause.items()]
        if not others:
            return f"The run fails with {last}, even when all other options are plain."
        smaller = [self._known.get(self._name(values)) for values in self._without_each(cause)]
        if not all(result and result.verdict is Verdict.PASS for result in smaller):
            return f"The run fails with {', '.join(others)} and {last}, even when all other options are plain."
        proof = "each alone passes" if len(cause) == 2 else "it passes without any one of them"
        return f"The run fails with {', '.join(others)} and {last}; {proof}."

    def _shrink(self, values: Values) -> Values:
        """Try the run without each of its values, all side by side, and go on with those that it cannot do without."""
        while True:
            smaller = self._without_each(values)
            failing = self._failing(smaller)
            needed = {
                option: values[option]
                for option, without_it in zip(values, smaller, strict=True)
                if self._is_allowed(without_it) and without_it not in failing
            }
            # `never` may rule out the needed values unless some others stay with them.
            needed = self._space.special(self._space.complete(needed) or values)
            if needed.items() < values.items() and self._failing([needed]):
                values = needed
            elif failing:
                values = failing[0]
            else:
                return values

    def _failing(self, candidates: Iterable[Values]) -> list[Values]:
        """Return those that fail with the verdict of the failed run. Only those with no result yet are trained."""
        allowed = {self._name(values): values for values in candidates if self._is_allowed(values)}
        if untried := [self._suite.run(name) for name in allowed if name not in self._known]:
            for result in self._train(self.failed, untried):
                self._known.setdefault(result.name, result)
        results = [self._known[name] for name in allowed]
        return [
            allowed[result.name] for result in results if _has_failed(result) and result.verdict is self.failed.verdict
        ]

    def _passes_in_some_run(self, values: Values) -> bool:
        passing = (result for result in self._known.values() if result.verdict is Verdict.PASS)
        return any(
            result.matrix == self._matrix.name and values.items() <= (result.options or {}).items()
            for result in passing
        )

    def _is_allowed(self, values: Values) -> bool:
        return self._space.allows(self._space.plain | values)

    def _name(self, values: Values) -> str:
        return self._matrix.name_of(values)

    @staticmethod
    def _without_each(values: Values) -> list[Values]:
        return [{option: value for option, value in values.items() if option != left_out} for left_out in values]
