"""Write a result to the files that were asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import AccuracyError
from accuracy.files import write_atomically
from accuracy.judge.result import Result
from accuracy.report.json_file import render_json
from accuracy.report.junit import render_junit

RENDERERS: dict[str, Callable[[Result], bytes]] = {"json": render_json, "junit": render_junit}


@dataclass(frozen=True)
class Output:
    format: str
    path: Path


def write_outputs(result: Result, outputs: Sequence[Output]) -> None:
    """Write all that can be written before complaining about the rest."""
    failures = []
    for output in outputs:
        try:
            write_atomically(output.path, RENDERERS[output.format](result))
        except AccuracyError as error:
            failures.append(str(error))
    if failures:
        raise AccuracyError("\n".join(failures))
