"""Read whatever a user names, when no suite says what it is: a log, a table, a truth file or a run's folder."""

import argparse
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from accuracy.errors import LogError
from accuracy.launch.status import Layout, Status, read_status
from accuracy.parsing.folders import read_folder
from accuracy.parsing.log import Log, Options, log_of_curves, read_log
from accuracy.parsing.notices import require_rows
from accuracy.results.findings import Finding
from accuracy.runs.read import marked_ranks, read_output, shared_files, worker_logs
from accuracy.truth.schema import Truth
from accuracy.truth.store import read_truth

TRUTH_KEYS = re.compile(rb"(?m)^(?:schema|recipe|platform|revision):")


@dataclass(frozen=True)
class Source:
    """A file or a run's folder, with a log for each rank."""

    path: Path
    logs: Mapping[int, Log]
    is_file: bool = True
    status: Status | None = None
    output: Log | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def layout(self) -> Layout | None:
        return self.status.layout if self.status else None


def reading_options(args: argparse.Namespace) -> Options:
    return Options(args.step_field, args.loss_field, args.pattern, args.step_interval, encoding=args.encoding)


def read_file(path: Path, options: Options) -> Log:
    if path.is_dir():
        if inside := ", ".join(map(str, list(worker_logs(path).values())[:4])):
            raise LogError(f"{path} is a folder. Name one file, such as {inside}.")
        return read_folder(path, options)
    return _log_of_truth(path, read_truth(path), options) if is_truth(path) else read_log(path, options)


def read_source(path: Path, options: Options) -> Source:
    """Raises LogError unless some rank has rows."""
    source = _read_folder(path, options) if path.is_dir() else _read_stream(path, options)
    if not any(len(log.rows) for log in source.logs.values()):
        require_rows(max(source.logs.values(), key=lambda log: log.last_error is not None))
    return source


def is_truth(path: Path) -> bool:
    if not path.is_file():
        return False  # A pipe can be read only once.
    if path.suffix.lower() in (".yaml", ".yml"):
        return True
    with path.open("rb") as file:
        return len(set(TRUTH_KEYS.findall(file.read(4096)))) == 4


def _read_stream(path: Path, options: Options) -> Source:
    return Source(path, _split(read_file(path, options)))


def _read_folder(path: Path, options: Options) -> Source:
    for folder in path, path / "log":
        if paths := worker_logs(folder):
            logs, status = {rank: read_log(file, options) for rank, file in paths.items()}, read_status([folder])
            layout = status.layout if status else None
            if list(logs) == [0]:
                logs = _split(logs[0], layout)
            return Source(path, logs, False, status, read_output(folder, status), shared_files(paths))
    if runs := sorted(str(file.parent) for file in path.glob("*/workerlog.0")):
        raise LogError(f"{path} holds no workerlog.N itself. Name one of: {', '.join(runs[:8])}.")
    log = read_folder(path, options)
    return Source(log.path, _split(log))


def _split(log: Log, layout: Layout | None = None) -> dict[int, Log]:
    """Give each rank its own rows of a stream that several share."""
    ranks = marked_ranks(log)
    if len(ranks) > 1 or (ranks and layout and layout.ranks > 1):
        return {rank: log.of_rank(rank) for rank in ranks}
    return {layout.reports[0] if layout and layout.is_one_stream else 0: log}


def _log_of_truth(path: Path, truth: Truth, options: Options) -> Log:
    steps = list(map(str, truth.table.steps.tolist()))
    columns = {"loss": np.full(len(steps), np.nan), **truth.table.columns}
    curves = {
        name: dict(zip(steps, (repr(value).removesuffix(".0") for value in values.tolist()), strict=True))
        for name, values in columns.items()
    }
    return replace(log_of_curves(path, curves, options), sparse=truth.sparse)
