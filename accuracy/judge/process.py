"""Did the script end well, and did every rank leave a log?"""

import re
from collections.abc import Iterator

from accuracy.judge.evidence import Evidence
from accuracy.judge.findings import Finding, Kind
from accuracy.launch.status import STATUS_FILE, Status
from accuracy.parsing.failure import EXCERPT_LINES

LAUNCHER_BLAMES = re.compile(r"Container rank (\d+) status failed .* code (-?\d+) log ")
ENDINGS = {
    "running": (Kind.UNFINISHED, "the run has not finished: it is still going, or its checker was killed"),
    "interrupted": (Kind.UNFINISHED, "the run was interrupted"),
    "not_started": (Kind.UNFINISHED, "the run could not start"),
    "failed_fast": (Kind.UNFINISHED, "stopped at its first bad step, as --fail-fast asks"),
    "unreadable": (Kind.UNFINISHED, f"{STATUS_FILE} cannot be read, so it is unknown how the run ended"),
    "timeout": (Kind.TIMEOUT, "timeout: stopped after {seconds} s. If it is slow and not hung, raise --timeout"),
    "queued": (Kind.TIMEOUT, "no log appeared in {seconds} s. If the queue is that long, raise queue_timeout"),
    "stalled": (Kind.STALLED, "stalled: its logs went silent. If it is slow and not hung, raise --stall-timeout"),
    "exited": (Kind.CRASH, "the script exited with code {code}"),
}


def ending(status: Status) -> Iterator[tuple[Kind, str]]:
    """Say what was wrong with the way that a run ended."""
    if status.state != "exited" or status.exit_code != 0:
        kind, words = ENDINGS[status.state]
        node = f"node {status.node}: " if status.nodes > 1 else ""
        yield kind, node + words.format(seconds=f"{status.seconds:.0f}", code=status.exit_code)
    if status.problem:
        yield Kind.UNFINISHED, status.problem


def process_findings(evidence: Evidence) -> Iterator[Finding]:
    status = evidence.status
    # Without an exit status, an error at the end of a log is the only sign of a crash.
    if status is None and any(log.failure for log in evidence.logs.values()):
        yield _crash(evidence, "the run ended in an error")
    for kind, message in ending(status) if status else ():
        yield _crash(evidence, message) if kind is Kind.CRASH else Finding(kind, message, file=evidence.folder)
    ranks = list(_rank_findings(evidence))
    if status and status.stale and any(finding.kind is Kind.MISSING_RANK for finding in ranks):
        message = f"older than the launch, and so refused: {', '.join(status.stale[:4])}. Where did this run write?"
        yield Finding(Kind.STALE_LOG, message)
    yield from ranks


def _crash(evidence: Evidence, summary: str) -> Finding:
    """Show the rank that failed by itself: the others, and the exit code, only show the aftermath."""
    failures = {rank: log.failure for rank, log in evidence.logs.items() if log.failure}
    own = [rank for rank in failures if not failures[rank].caused_by_peer]
    silent = [rank for rank in evidence.logs if rank not in failures]
    lines = evidence.output.last_lines if evidence.output else ()
    blamed = {int(match[1]): match[2] for match in map(LAUNCHER_BLAMES.search, lines) if match}

    if own or (failures and not silent):
        rank = min(own or failures, key=lambda rank: (len(evidence.logs[rank].table), rank not in blamed))
        failure = failures[rank]
        message = f"{summary}; rank {rank} failed first: {failure.message}"
        return Finding(
            Kind.CRASH, message, rank, file=evidence.logs[rank].path, line=failure.line, excerpt=failure.excerpt
        )
    if suspects := [rank for rank in silent if rank in blamed] or (silent if failures else []):
        rank = suspects[0]
        code = f" with code {blamed[rank]}" if rank in blamed else ""
        log = evidence.logs[rank]
        message = f"{summary}; rank {rank} ended{code} and logged no error. Was it killed, or out of memory?"
        if rank not in blamed and any("timeout" in failure.message.lower() for failure in failures.values()):
            message = f"{summary}; rank {rank} went silent, and the others timed out waiting for it. Did it hang?"
        return Finding(Kind.CRASH, message, rank, file=log.path, excerpt=log.last_lines[-EXCERPT_LINES:])
    last = evidence.output or next(iter(evidence.logs.values()), None)
    excerpt = last.last_lines[-EXCERPT_LINES:] if last else ()
    return Finding(Kind.CRASH, summary, file=last.path if last else evidence.folder, excerpt=excerpt)


def _rank_findings(evidence: Evidence) -> Iterator[Finding]:
    run, present = evidence.run, {*evidence.logs, *evidence.unreadable}
    shared = run.logs_to_stdout and present
    for rank in sorted({*run.reporters, *present}):
        path = evidence.folder / f"workerlog.{rank}"
        if rank >= run.spec.ranks:
            message = f"rank {rank} left a log, but the suite declares {run.spec.ranks} ranks"
            yield Finding(Kind.EXTRA_RANK, message, rank, file=path)
        elif rank not in present:
            lack = f"{', '.join(run.globs)} gave no file for it" if run.globs else f"there is no {path}"
            lack = "no line of the output is marked as its own; see `reports` in the suite" if shared else lack
            yield Finding(Kind.MISSING_RANK, f"rank {rank} is missing: {lack}", rank)
        elif rank in evidence.unreadable:
            yield Finding(Kind.UNREADABLE_LOG, evidence.unreadable[rank], rank)
