"""Read what a run left: in its folder, in one folder for each node, or while it still writes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from accuracy.errors import LogError
from accuracy.flows.sources import run_folder, worker_logs
from accuracy.judge.evidence import Evidence
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.result import RunResult
from accuracy.launch.collect import by_rank, matching_files
from accuracy.launch.process import Process
from accuracy.launch.status import OUTPUT_FILE, Status, read_status
from accuracy.parsing.log import Log, Options, lines_around, read_growing, read_log
from accuracy.report.json_file import RESULT_FILE
from accuracy.report.text import EXCERPT_WIDTH
from accuracy.suite.model import Run
from accuracy.suite.schema import LOG_DIR

CONTEXT_LINES = 4


def find_evidence(run: Run, roots: Sequence[Path]) -> Evidence:
    """Look in the folders that `--logs` names. Where no launch of ours wrote, the run's globs start there."""
    folders = [run_folder(root, run.name) for root in roots]
    if run.globs and not any((root / run.name).exists() or (root / RESULT_FILE).exists() for root in roots):
        inside = [
            pattern for pattern in run.globs if not PurePath(pattern).anchor and ".." not in PurePath(pattern).parts
        ]
        files = [path for root in roots for path in matching_files(inside, root)]
        return evidence_of(run, roots[0] / run.name, by_rank(run, files))
    return read_evidence(run, folders)


def read_evidence(run: Run, folders: Sequence[Path], status: Status | None = None) -> Evidence:
    paths, findings = dict[int, Path](), []
    for folder in folders:
        for rank, path in worker_logs(folder).items():
            if paths.setdefault(rank, path) != path:
                message = f"rank {rank} has two logs, {paths[rank]} and {path}. Name each log by its global rank"
                findings.append(Finding(Kind.EXTRA_RANK, message, rank, file=path))
    output = None
    with suppress(LogError):  # It only helps to explain a crash.
        status = status or read_status(folders)
        output = read_log(folders[0] / OUTPUT_FILE) if not (status and status.ended_well) else None
    return replace(evidence_of(run, folders[0], paths), status=status, output=output, findings=tuple(findings))


def evidence_of(run: Run, folder: Path, paths: Mapping[int, Path]) -> Evidence:
    logs, unreadable = dict[int, Log](), {}
    for rank, path in paths.items():
        try:
            logs[rank] = read_log(path, options_of(run))
        except LogError as error:
            unreadable[rank] = str(error)
    return Evidence(run, folder, logs=_by_rank(run, logs), unreadable=unreadable)


def growing_evidence(process: Process) -> Evidence:
    run, logs = process.job.run, dict[int, Log]()
    for rank, (path, start) in process.logs().items():
        with suppress(LogError, OSError):
            logs[rank] = read_growing(path, start, options_of(run))
    return Evidence(run, process.job.folder, Status(state="running"), _by_rank(run, logs))


def options_of(run: Run) -> Options:
    return Options(**run.spec.read.model_dump())


def with_context(run: RunResult) -> RunResult:
    """Add the lines of the log around what went wrong."""
    finding = run.leading_finding if run.findings else None
    if not (finding and finding.file and finding.line):
        return run
    lines = lines_around(finding.file, finding.line, CONTEXT_LINES)
    return replace(run, context=tuple((number, line[:EXCERPT_WIDTH]) for number, line in lines))


def _by_rank(run: Run, logs: Mapping[int, Log]) -> dict[int, Log]:
    """One stream that all ranks share is split by the rank that each line names, or is the one reporter's."""
    if len(logs) == 1 and run.spec.logs != [LOG_DIR]:
        (log,) = logs.values()
        ranks = log.table["rank"].to_numpy() if "rank" in log.table else np.zeros(0)
        if len(set(ranks)) > 1 or (len(ranks) and run.spec.ranks > 1):
            logs = {int(rank): log.of_rank(int(rank)) for rank in np.unique(ranks)}
        else:
            logs = {run.reporters[0]: log}
    return {rank: log.numbered_through() for rank, log in logs.items()}
