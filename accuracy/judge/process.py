"""Did the script end well, and did every rank leave a log?"""

import re
from collections.abc import Iterator

from accuracy.judge.evidence import Evidence
from accuracy.judge.findings import Finding, Kind
from accuracy.launch.status import STATUS_FILE, Status
from accuracy.parsing.failure import EXCERPT_LINES

LAUNCHER_BLAMES = re.compile(r"Container rank (\d+) status failed .* code (-?\d+) log ")
UNFINISHED = {
    "running": "the run has not finished: it is still going, or its checker was killed",
    "interrupted": "the run was interrupted",
    "unreadable": f"{STATUS_FILE} cannot be read, so it is unknown how the run ended",
}


def process_findings(evidence: Evidence) -> Iterator[Finding]:
    status = evidence.status
    if status is None:
        # Without an exit status, an error at the end of a log is the only sign of a crash.
        if any(log.failure for log in evidence.logs.values()):
            yield _crash(evidence, "the run ended in an error")
    elif status.state in UNFINISHED:
        yield Finding(Kind.UNFINISHED, UNFINISHED[status.state], file=evidence.folder / STATUS_FILE)
    elif status.state == "timeout":
        yield _timeout(evidence, status)
    elif status.exit_code != 0:
        yield _crash(evidence, f"the script exited with code {status.exit_code}")
    yield from _rank_findings(evidence)


def _timeout(evidence: Evidence, status: Status) -> Finding:
    message = f"timeout: stopped after {status.seconds:.0f} s. If it is slow and not hung, raise --timeout"
    return Finding(Kind.TIMEOUT, message, file=evidence.folder)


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
        return Finding(Kind.CRASH, message, rank, file=log.path, excerpt=log.last_lines[-EXCERPT_LINES:])
    file = evidence.output.path if evidence.output else evidence.folder
    return Finding(Kind.CRASH, summary, file=file, excerpt=lines[-EXCERPT_LINES:])


def _rank_findings(evidence: Evidence) -> Iterator[Finding]:
    ranks = evidence.run.spec.ranks
    present = {*evidence.logs, *evidence.unreadable}
    for rank in sorted({*range(ranks), *present}):
        path = evidence.folder / f"workerlog.{rank}"
        if rank >= ranks:
            yield Finding(
                Kind.EXTRA_RANK, f"rank {rank} left a log, but the suite declares {ranks} ranks", rank, file=path
            )
        elif rank not in present:
            yield Finding(Kind.MISSING_RANK, f"rank {rank} is missing: there is no {path}", rank)
        elif rank in evidence.unreadable:
            yield Finding(Kind.UNREADABLE_LOG, evidence.unreadable[rank], rank)
