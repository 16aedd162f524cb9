"""Everything that can be said about a run without a truth."""

from accuracy.judge.evidence import Evidence, Examined
from accuracy.judge.facts import proof_findings
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.process import process_findings
from accuracy.judge.ranks import agreement_findings
from accuracy.judge.rows import read_curve
from accuracy.suite.schema import Segments

# After a crash, a timeout or an interruption, these only restate it.
AFTERMATH = (Kind.MISSING_FACT, Kind.MISSING_RANK)


def examine(evidence: Evidence, platform: str | None = None, segments: Segments | None = None) -> Examined:
    """`platform` and `segments` override what the workers and the suite say."""
    run = evidence.run
    devices = [
        statement.value
        for log in evidence.logs.values()
        for statement in log.statements
        if (statement.kind, statement.name) == ("env", "device")
    ]
    findings = list(process_findings(evidence))
    if not platform and len(set(devices)) > 1:
        message = f"the logs name several devices ({', '.join(sorted(set(devices)))}). Choose a truth with --platform"
        findings.append(Finding(Kind.MISSING_TRUTH, message))
    platform = platform or next(iter(devices), run.spec.platform)

    curves = []
    columns = list(run.column_limits(platform))
    for rank in sorted(evidence.logs.keys() & range(run.spec.ranks)):
        curve, found = read_curve(rank, evidence.logs[rank], run.steps, columns, segments or run.spec.segments)
        findings += found
        if curve:
            curves.append(curve)
            findings += proof_findings(run, curve)
    findings += agreement_findings(run, curves)

    if any(finding.kind in (Kind.CRASH, Kind.TIMEOUT, Kind.UNFINISHED) for finding in findings):
        findings = [finding for finding in findings if finding.kind not in AFTERMATH]
    return Examined(evidence, platform, tuple(curves), tuple(findings))
