"""Write a result to the files that were asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.files import write_atomically
from accuracy.judge.result import Result
from accuracy.report.json_file import RESULT_FILE, render_json
from accuracy.report.junit import render_junit
from accuracy.report.markdown import render_markdown

FILE_NAMES = {"json": RESULT_FILE, "junit": "junit.xml", "markdown": "report.md", "html": "report.html"}


@dataclass(frozen=True)
class Output:
    format: str
    path: Path


def write_outputs(result: Result, outputs: Sequence[Output]) -> None:
    """Write all that can be written before complaining about the rest."""
    failures, rendered = [], dict[str, bytes]()
    for output in outputs:
        try:
            if output.format not in rendered:
                rendered[output.format] = _render(result, output.format)
            write_atomically(output.path, rendered[output.format])
        except AccuracyError as error:
            failures.append(str(error))
    if failures:
        raise AccuracyError("\n".join(failures))


def append_job_summary(result: Result) -> None:
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with Path(path).open("ab") as summary:
            summary.write(b"\n" + render_markdown(result))
    except OSError as error:
        raise AccuracyError(f"cannot add to GITHUB_STEP_SUMMARY, {path}: {error.strerror}. Check the path.") from error


def _render(result: Result, form: str) -> bytes:
    if form == "html":
        from accuracy.report.html import render_html

        return render_html(result)
    return {"json": render_json, "junit": render_junit, "markdown": render_markdown}[form](result)
