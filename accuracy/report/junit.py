"""Runs as unittest cases, and through them as JUnit XML: a regression fails, a broken run errs."""

import io
import unittest
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from accuracy.report import text
from accuracy.results.findings import Kind, Verdict, worst
from accuracy.results.model import Result, RunResult

__unittest = True  # Keeps our frames out of the tracebacks that unittest prints.


class BrokenRunError(Exception):
    """A run gave no trustworthy numbers."""


def raise_unless_passed(runs: Sequence[RunResult]) -> None:
    lines = [
        line
        for run in runs
        if run.verdict.is_red
        for line in (text.printable(f"{run.name}: {run.verdict.value}, {text.headline(run)}"), *text.details(run))
    ]
    if lines:
        regression = worst(run.verdict for run in runs) is Verdict.REGRESSION
        raise (AssertionError if regression else BrokenRunError)("\n".join(lines))
    if all(run.known_defect for run in runs):
        raise unittest.SkipTest(text.printable(f"known defect: {'; '.join(str(run.known_defect) for run in runs)}"))


class _Case(unittest.TestCase):
    def __init__(self, judged: RunResult, preamble: Sequence[str]) -> None:
        super().__init__()
        self.judged = judged
        self._preamble = preamble

    def id(self) -> str:
        # xmlrunner splits an id at dots and spaces.
        names = (name.replace(".", "_").replace(" ", "_") for name in (self.judged.task, self.judged.name))
        return text.printable(".".join(["accuracy", *names]))

    def runTest(self) -> None:
        print("\n".join(map(text.printable, [*self._preamble, *text.notes([self.judged])])))
        raise_unless_passed([self.judged])


def render_junit(result: Result) -> bytes:
    from xmlrunner import XMLTestRunner
    from xmlrunner.extra.xunit_plugin import transform
    from xmlrunner.result import _TestInfo, _XMLTestResult

    class Info(_TestInfo):  # type: ignore[misc]
        """Reports a one-line message, the time that the run trained, and no source line of ours."""

        def __init__(self, outcomes: Any, case: _Case, *args: Any, **kwargs: Any) -> None:
            super().__init__(outcomes, case, *args, **kwargs)
            self.test_name = "accuracy.runs"
            self.test_exception_message = getattr(self, "test_exception_message", "").partition("\n")[0]
            self._seconds = case.judged.seconds

        def test_finished(self) -> None:
            super().test_finished()
            self.elapsed_time, self.filename, self.lineno = self._seconds, None, None

    def outcomes(*args: Any) -> Any:
        return _XMLTestResult(*args, infoclass=Info)

    xml, discarded = io.BytesIO(), io.StringIO()
    runs = list(result.runs)
    if result.misses_named_lines:
        why = "some lines that --touching names were executed by no run"
        runs.append(RunResult.broken("named_lines", "touching", result.log_dir, Kind.NOT_COMPARED, why))
    cases = unittest.TestSuite(_Case(run, text.preamble(result)) for run in runs)
    with redirect_stdout(discarded), redirect_stderr(discarded):
        XMLTestRunner(output=xml, outsuffix="", stream=discarded, resultclass=outcomes).run(cases)
    return bytes(transform(xml.getvalue()))  # It drops the attributes that Jenkins's schema does not allow.
