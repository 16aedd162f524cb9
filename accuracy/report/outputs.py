"""Hand over a result: to the files that were asked for, the job summary and the terminal.

A report never replaces a file of the user's. And yesterday's pass never stands as the result of a command that died,
or could not start.
"""

import argparse
import datetime
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError, UsageError
from accuracy.files import write_atomically
from accuracy.launch.folder import LATEST, MARKER, new_folder
from accuracy.report.junit import render_junit
from accuracy.report.markdown import render_markdown
from accuracy.report.terminal import print_result
from accuracy.results.findings import Kind
from accuracy.results.model import Result, RunResult
from accuracy.results.store import RESULT_FILE, result_json

FILE_NAMES = {"json": RESULT_FILE, "junit": "junit.xml", "markdown": "report.md", "html": "report.html"}

# How each of our reports begins.
OUR_REPORT = re.compile(
    rb'\{\s*"schema": \d+,\s*"(?:verdict|nights|runs)"|## accuracy: '
    rb'|<!DOCTYPE html>.*<title>accuracy |<.*<testsuite name="accuracy\.',
    re.DOTALL,
)
INPUTS = ("logs", "against", "folders", "expected", "actual")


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


def refuse_foreign_files(args: argparse.Namespace) -> None:
    """Refuse a report that would replace anything but an earlier report, or that would replace another's result."""
    files = [output for output in outputs_from(args) if not output.is_stream]
    read = [path.resolve() for path in [getattr(args, "against", None), *getattr(args, "folders", [])] if path]
    for output in files:
        path, option = output.path.resolve(), f"--{output.format} {output.path}"
        if sum(other.path.resolve() == path for other in files) > 1:
            raise UsageError(f"two reports would be written to {output.path}. Give each a file of its own.")
        if path.is_file() and not _is_our_report(path):
            raise UsageError(f"{option} would replace a file that is no report of ours. Name another, or remove it.")
        is_a_checks_result = path.name == FILE_NAMES["json"] and (path.parent / MARKER).exists()
        if is_a_checks_result and any(map(path.is_relative_to, read)):
            raise UsageError(
                f"{option} would replace the result of a check that this command reads. Name another file."
            )


def void_old_reports(args: argparse.Namespace) -> None:
    """Overwrite the reports of an earlier command."""
    old = [output for output in _replaceable(args) if output.path.exists()]
    with suppress(AccuracyError):  # The command will meet the same obstacle, and report it.
        write_outputs(_unfinished(args, f"the {args.command} did not finish", Path()), old)


def report_failure(args: argparse.Namespace, why: str, latest_before: Path, only_old_reports: bool = False) -> None:
    """Say in the reports why the command gave no result, unless it got as far as writing its own."""
    log_root = getattr(args, "log_root", None)
    if log_root and latest_of(args) != latest_before:
        return
    outputs = [output for output in _replaceable(args) if output.path.exists() or not only_old_reports]
    with suppress(AccuracyError):
        write_outputs(_unfinished(args, why, log_root or Path()), outputs)
    is_rerun = any(
        getattr(args, option, None) for option in ("logs", "against", "base", "touching", "failed", "bisect")
    )
    if args.command == "check" and log_root and not is_rerun and (log_root / LATEST).is_symlink():
        with suppress(AccuracyError), new_folder(log_root) as folder:
            forms = FILE_NAMES if args.reports else ["json"]
            write_outputs(_unfinished(args, why, folder), [Output(form, folder / FILE_NAMES[form]) for form in forms])


def latest_of(args: argparse.Namespace) -> Path:
    return Path(getattr(args, "log_root", ""), LATEST).resolve()


def _unfinished(args: argparse.Namespace, why: str, folder: Path) -> Result:
    entry = RunResult.broken(args.command, args.command, folder, Kind.UNFINISHED, why)
    started = datetime.datetime.now().astimezone()
    return Result(command=args.command, started=started, log_dir=folder, finished=False, runs=(entry,))


def _replaceable(args: argparse.Namespace) -> list[Output]:
    """Leave out what the command has yet to read, as with `--logs DIR --json DIR/result.json`."""
    inputs = []
    for value in filter(None, (getattr(args, name, None) for name in INPUTS)):
        inputs += [path.resolve() for path in (value if isinstance(value, list) else [value])]
    if getattr(args, "failed", False):
        inputs.append(args.log_root.resolve())

    def is_input(path: Path) -> bool:
        return path in inputs or (path.name == FILE_NAMES["json"] and any(map(path.is_relative_to, inputs)))

    files = [output for output in outputs_from(args) if not output.is_stream and not is_input(output.path.resolve())]
    return [output for output in files if not output.path.exists() or _is_our_report(output.path)]


def _is_our_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        start = file.read(2048)
        # An empty file, as `mktemp` makes one, has nothing to lose.
        return not start or bool(OUR_REPORT.match(start))
    return False
