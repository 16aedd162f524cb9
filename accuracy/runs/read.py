"""Read what a suite's run left: in its folder, in one folder for each node, or while it still writes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from accuracy.errors import LogError
from accuracy.files import file_name
from accuracy.judge.logs import RunLogs
from accuracy.judge.validate import validate
from accuracy.launch.collect import are_one_event_log, by_rank, matching_files, options_of
from accuracy.launch.process import Process
from accuracy.launch.recording import PROBE_FOLDER, Recording, read_records
from accuracy.launch.status import OUTPUT_FILE, Status, read_status
from accuracy.parsing.folders import read_folder
from accuracy.parsing.log import Log, read_growing, read_log
from accuracy.results.findings import Finding, Kind
from accuracy.results.store import RESULT_FILE
from accuracy.suite.run import Run
from accuracy.suite.schema import LOG_DIR

WORKER_LOG = re.compile(r"workerlog\.(0|[1-9]\d*)(?:\.gz)?")
# How much of the launcher's output is searched for a traceback when the script exited with 0.
TAIL_BYTES = 2**16
SIGN_OF_A_CRASH = re.compile(rb"Traceback|Killed|Segmentation fault|Aborted|Bus error")


def worker_logs(folder: Path) -> dict[int, Path]:
    """A plain log wins over its gzipped copy."""
    paths = sorted(folder.glob("workerlog.*"), reverse=True)
    return dict(sorted({int(rank[1]): path for path in paths if (rank := WORKER_LOG.fullmatch(path.name))}.items()))


def find_runs(runs: Sequence[Run], roots: Sequence[Path]) -> list[RunLogs]:
    """Read the folders that `--logs` names. A file that two runs claim answers for neither."""
    found = [_find_run(run, roots) for run in runs]
    claims: dict[Path, list[str]] = {}
    for logs in found:
        for path in {log.path.resolve() for log in logs.ranks.values()}:
            claims.setdefault(path, []).append(logs.run.name)

    def with_ownership(logs: RunLogs) -> RunLogs:
        for log in logs.ranks.values():
            if len(owners := claims[log.path.resolve()]) > 1:
                message = (
                    f"{log.path} would be the log of {' and '.join(owners)}, and can be that of only one. "
                    "Name its run with --task, or give each run its own file"
                )
                return validate(replace(logs, search_findings=(*logs.search_findings, _foreign(message, log.path))))
        return logs

    return list(map(with_ownership, found))


def read_run(run: Run, folders: Sequence[Path], status: Status | None = None) -> RunLogs:
    """Read a run's folder, or that of each of its nodes."""
    paths, findings = dict[int, Path](), []
    for folder in folders:
        for rank, path in worker_logs(folder).items():
            if paths.setdefault(rank, path) != path:
                message = f"rank {rank} has two logs, {paths[rank]} and {path}. Name each log by its global rank"
                findings.append(Finding(kind=Kind.EXTRA_RANK, message=message, rank=rank, file=path))
    status = status or read_status(folders)
    if status and status.run not in (None, run.name):
        message = f"{folders[0]} holds the logs of {status.run}, as its status.json says. Launch {run.name} itself"
        findings.append(_foreign(message, folders[0]))
    logs = _read_files(run, folders[0], paths)
    if run.spec.probe and status and status.ended_well and not status.problem:
        logs = replace(logs, recording=Recording.of(read_records(folders[0] / PROBE_FOLDER)))
    output = read_output(folders[0], status)
    return validate(replace(logs, status=status, output=output, search_findings=(*findings, *logs.search_findings)))


def read_files(run: Run, folder: Path, paths: Mapping[int, Path]) -> RunLogs:
    """Read a log for each rank, where no launch of ours recorded how the run ended."""
    return validate(_read_files(run, folder, paths))


def _read_files(run: Run, folder: Path, paths: Mapping[int, Path]) -> RunLogs:
    logs, unreadable = dict[int, Log](), {}
    for rank, path in paths.items():
        try:
            logs[rank] = read_folder(path, options_of(run)) if path.is_dir() else read_log(path, options_of(run))
        except LogError as error:
            unreadable[rank] = str(error)
    return RunLogs(
        run, folder, ranks=_of_each_rank(run, logs), unreadable=unreadable, search_findings=shared_files(paths)
    )


def read_growing_run(process: Process) -> RunLogs:
    run, logs = process.job.run, dict[int, Log]()
    for rank, (path, start) in process.logs().items():
        with suppress(LogError, OSError):
            logs[rank] = read_growing(path, start, options_of(run))
    status = Status(state="running", trainer=process.trainer.gpu() if process.trainer else {})
    return validate(RunLogs(run, process.job.folder, status, _of_each_rank(run, logs)))


def read_output(folder: Path, status: Status | None) -> Log | None:
    """Read what the script and the launcher printed, if that may show or explain a crash."""
    path = folder / OUTPUT_FILE
    with suppress(LogError, OSError):
        if status and status.ended_well:
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - TAIL_BYTES))
                if not SIGN_OF_A_CRASH.search(file.read()):
                    return None
        return read_log(path)
    return None


def shared_files(paths: Mapping[int, Path]) -> tuple[Finding, ...]:
    """A link can make one file the log of two ranks."""
    owners: dict[Path, int] = {}
    for rank, path in paths.items():
        if (owner := owners.setdefault(path.resolve(), rank)) != rank:
            return (_foreign(f"the logs of rank {owner} and rank {rank} are one file. Give each rank its own", path),)
    return ()


def marked_ranks(log: Log) -> list[int]:
    """Return the ranks that a log's rows name, as in `[rank1]: step 3 ...`."""
    return np.unique(log.table["rank"].to_numpy()).astype(int).tolist() if "rank" in log.table else []


def _find_run(run: Run, roots: Sequence[Path]) -> RunLogs:
    """Where no launch of ours wrote, the run's globs start at the folder."""
    if not run.globs or any((root / run.name).exists() or (root / RESULT_FILE).exists() for root in roots):
        return read_run(run, [_run_folder(root, run.name) for root in roots])
    inside = [glob for glob in run.globs if not PurePath(glob).anchor and ".." not in PurePath(glob).parts]
    files = [path for root in roots for path in matching_files(inside, root)]
    paths = {run.reporters[0]: files[0].parent} if are_one_event_log(run, files) else by_rank(run, files)
    return read_files(run, roots[0] / run.name, paths)


def _run_folder(root: Path, run: str) -> Path:
    """Return `root/acc_dp_static`, or else PaddleNLP's `[output/]gpt-acc-dp-static/log` if that is there."""
    old_name = f"gpt-{run.replace('_', '-')}"
    choices = root / file_name(run), root / old_name / "log", root / "output" / old_name / "log"
    return next((folder for folder in choices if folder.is_dir()), choices[0])


def _of_each_rank(run: Run, logs: Mapping[int, Log]) -> dict[int, Log]:
    """One stream that all ranks share is split by the rank that each line names."""
    if len(logs) == 1 and run.spec.logs != [LOG_DIR]:
        (log,) = logs.values()
        ranks = marked_ranks(log)
        if len(ranks) > 1 or (ranks and run.spec.ranks > 1):
            logs = {rank: log.of_rank(rank) for rank in ranks}
        elif run.logs_to_stdout:
            logs = {run.reporters[0]: log}
    return {rank: log.numbered_through() for rank, log in logs.items()}


def _foreign(message: str, file: Path) -> Finding:
    return Finding(kind=Kind.FOREIGN_LOG, message=message, file=file)
