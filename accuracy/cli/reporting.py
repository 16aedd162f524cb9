"""How a command hands over its result."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.flows.history import keep_nights
from accuracy.judge.result import Result
from accuracy.report.outputs import Output, append_job_summary, write_outputs
from accuracy.report.terminal import print_result
from accuracy.report.text import printable


def report(result: Result, outputs: Sequence[Output]) -> int:
    """Write and print a result, and return the exit code. A report that is lost turns a pass into broken."""
    failures = list[AccuracyError]()
    with _noting(failures):
        write_outputs(result, outputs)
    with _noting(failures):
        append_job_summary(result)
    print_result(result)
    if result.stopped_by_signal:
        return 128 + result.stopped_by_signal
    return result.verdict.exit_code or next((failure.exit_code for failure in failures), 0)


def prune(log_root: Path, keep: int) -> None:
    for folder in keep_nights(log_root, keep):
        print(printable(f"Removed {folder}"), file=sys.stderr)


@contextmanager
def _noting(failures: list[AccuracyError]) -> Iterator[None]:
    try:
        yield
    except AccuracyError as error:
        failures.append(error)
        error.show()
