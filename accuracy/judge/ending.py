"""How a run ended: by its exit status, and by the errors at the end of its logs."""

import re
from collections.abc import Iterator

from accuracy.judge.logs import RunLogs
from accuracy.launch.status import STATUS_FILE
from accuracy.parsing.failure import EXCERPT_LINES, Failure
from accuracy.parsing.log import Log
from accuracy.redaction import excerpt_of
from accuracy.results.findings import Finding, Kind

LAUNCHER_BLAMES = re.compile(r"Container rank (\d+) status failed .* code (-?\d+) log ")
# What bash prints when a signal ends a command. Other commands than the trainer may be killed on purpose.
KILLED_TRAINER = re.compile(
    r"line \d+: +\d+ (?:Killed|Segmentation fault|Aborted|Bus error).*(?:python|torchrun|train)"
)
ENDINGS = {
    "running": (Kind.UNFINISHED, "the run has not finished: it is still going, or its checker was killed"),
    "interrupted": (Kind.UNFINISHED, "the run was interrupted"),
    "not_started": (Kind.UNFINISHED, "the run could not start"),
    "failed_fast": (Kind.UNFINISHED, "the run was stopped at its first bad step, as --fail-fast asks"),
    "unreadable": (Kind.UNFINISHED, f"{STATUS_FILE} cannot be read, so it is unknown how the run ended"),
    "timeout": (
        Kind.TIMEOUT,
        "the run reached its timeout after {seconds} s. If it is slow and not hung, raise --timeout",
    ),
    "queued": (Kind.TIMEOUT, "no log appeared in {seconds} s. If the queue is that long, raise queue_timeout"),
    "stalled": (
        Kind.STALLED,
        "the run stalled: its logs went silent. If it is slow and not hung, raise --stall-timeout",
    ),
}


def ending_findings(logs: RunLogs) -> Iterator[Finding]:
    status = logs.status
    if status is None:
        # Without an exit status, any error at the end of a worker's log is the only sign of a crash.
        if any(error.is_uncaught or not logs.is_file for error in _errors(logs).values()):
            yield _crash(logs, "the run ended in an error")
        return
    node = f"node {status.node}: " if status.nodes > 1 else ""
    if status.state == "exited" and status.exit_code != 0:
        yield _crash(logs, f"{node}the script exited with code {status.exit_code}")
    elif status.state == "exited":
        yield from _hidden_crash(logs, "the script exited with code 0, but a log ends in an uncaught exception")
        yield from _killed_trainer(logs)
    else:
        if status.state in ("timeout", "stalled"):
            yield from _hidden_crash(logs, "the run hung after an uncaught exception", ignore_peers=True)
        kind, words = ENDINGS[status.state]
        yield Finding(kind=kind, message=node + words.format(seconds=f"{status.seconds:.0f}"), file=logs.folder)
    if status.problem:
        yield Finding(kind=Kind.UNFINISHED, message=status.problem, file=logs.folder)


def ending_notes(logs: RunLogs) -> Iterator[str]:
    """For a run that did not crash."""
    if logs.status is None and logs.ranks and not logs.is_file:
        yield "the logs have no status.json, so the exit status is unknown"
    for log in logs.ranks.values():
        if error := log.failure:
            when = "an error at shutdown, which Python ignored" if error.is_shutdown_noise else "an error at its end"
            yield f"{log.path.name} has {when}: {excerpt_of(error.message)}"


def _errors(logs: RunLogs) -> dict[int, Failure]:
    return {rank: log.failure for rank, log in logs.ranks.items() if log.failure and not log.failure.is_shutdown_noise}


def _hidden_crash(logs: RunLogs, summary: str, ignore_peers: bool = False) -> Iterator[Finding]:
    """An exit code can be lost, as behind `| tee`."""
    if any(error.is_uncaught and not (ignore_peers and error.caused_by_peer) for error in _errors(logs).values()):
        yield _crash(logs, summary)
    elif not ignore_peers and logs.output and (error := logs.output.failure) and error.is_uncaught:
        yield _crash_in(logs.output, error, f"{summary}: {error.message}", None)


def _killed_trainer(logs: RunLogs) -> Iterator[Finding]:
    """A script without `set -e` goes on after its trainer was killed, and may put an old log into place."""
    # A run with segments may kill its trainer on purpose, to test the resume.
    if logs.output and logs.run.globs and not logs.run.spec.segments:
        for line in filter(KILLED_TRAINER.search, logs.output.last_lines):
            message = f"the script exited with code 0, but its trainer was killed: {' '.join(line.split())}"
            yield _crash_in(logs.output, None, message, None)
            return


def _crash(logs: RunLogs, summary: str) -> Finding:
    """Show the rank that failed by itself: the others, and the exit code, only show the aftermath."""
    errors = _errors(logs)
    causes = [rank for rank in errors if not errors[rank].caused_by_peer]
    silent = [rank for rank in logs.ranks if rank not in errors]
    launcher_lines = logs.output.last_lines if logs.output else ()
    exit_codes = {int(match[1]): match[2] for match in map(LAUNCHER_BLAMES.search, launcher_lines) if match}

    if causes or (errors and not silent):
        rank = min(causes or errors, key=lambda rank: (len(logs.ranks[rank].table), rank not in exit_codes))
        message = f"{summary}; rank {rank} failed first: {errors[rank].message}"
        return _crash_in(logs.ranks[rank], errors[rank], message, rank)
    blamed = [rank for rank in silent if rank in exit_codes]
    if blamed or errors:
        rank = (blamed or silent)[0]
        code = f" with code {exit_codes[rank]}" if blamed else ""
        cause = f"ended{code} and logged no error. Was it killed, or out of memory?"
        if not blamed and any("timeout" in error.message.lower() for error in errors.values()):
            cause = "went silent, and the others timed out waiting for it. Did it hang?"
        return _crash_in(logs.ranks[rank], None, f"{summary}; rank {rank} {cause}", rank)
    last = logs.output or next(iter(logs.ranks.values()), None)
    return _crash_in(last, None, summary, None) if last else Finding(kind=Kind.CRASH, message=summary, file=logs.folder)


def _crash_in(log: Log, error: Failure | None, message: str, rank: int | None) -> Finding:
    line, excerpt = (error.line, error.excerpt) if error else (None, log.last_lines[-EXCERPT_LINES:])
    return Finding(kind=Kind.CRASH, message=message, rank=rank, file=log.path, line=line, excerpt=excerpt)
