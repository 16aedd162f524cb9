"""Hand over a result: to the files that were asked for, the job summary and the terminal."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.files import write_atomically
from accuracy.report.junit import render_junit
from accuracy.report.markdown import render_markdown
from accuracy.report.terminal import print_result
from accuracy.results.model import Result
from accuracy.results.store import RESULT_FILE, result_json

FILE_NAMES = {"json": RESULT_FILE, "junit": "junit.xml", "markdown": "report.md", "html": "report.html"}


@dataclass(frozen=True)
class Output:
    format: str
    path: Path

    @property
    def is_stream(self) -> bool:
        """A pipe or a device can take only one report. So can /dev/stdout when that leads to a file."""
        is_device = self.path.absolute().parent in (Path("/dev"), Path("/dev/fd"))
        return is_device or (self.path.exists() and not self.path.is_file() and not self.path.is_dir())


def outputs_from(args: argparse.Namespace) -> list[Output]:
    return [Output(form, path) for form in FILE_NAMES if (path := getattr(args, form, None))]


def deliver(result: Result, outputs: Sequence[Output]) -> int:
    """Write and print a result, and return the exit code. A report that is lost turns a pass into broken."""
    failures = _write(result, outputs, ())
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(path).open("ab") as summary:
                summary.write(b"\n" + render_markdown(result))
        except OSError as error:
            failures.append(f"cannot add to GITHUB_STEP_SUMMARY, {path}: {error.strerror}. Check the path.")
    for failure in failures:
        AccuracyError(failure).show()
    print_result(result)
    if result.stopped_by_signal:
        return 128 + result.stopped_by_signal
    return result.verdict.exit_code or (AccuracyError.exit_code if failures else 0)


def write_outputs(result: Result, outputs: Sequence[Output], preface: Sequence[str] = ()) -> None:
    """Write all that can be written before complaining about the rest. Only the HTML shows the preface."""
    if failures := _write(result, outputs, preface):
        raise AccuracyError("\n".join(failures))


def _write(result: Result, outputs: Sequence[Output], preface: Sequence[str]) -> list[str]:
    failures, rendered = [], dict[str, bytes]()
    for output in outputs:
        try:
            if output.format not in rendered:
                rendered[output.format] = _render(result, output.format, preface)
            write_atomically(output.path, rendered[output.format])
        except AccuracyError as error:
            failures.append(str(error))
    return failures


def _render(result: Result, form: str, preface: Sequence[str]) -> bytes:
    if form == "html":
        from accuracy.report.html import render_html

        return render_html(result, preface)
    return {"json": result_json, "junit": render_junit, "markdown": render_markdown}[form](result)
