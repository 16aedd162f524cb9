"""Everything that can be said about a run without a truth."""

from collections.abc import Iterator, Sequence

from accuracy.judge.evidence import Evidence, Examined
from accuracy.judge.facts import proof_findings
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.process import process_findings
from accuracy.judge.ranks import agreement_findings
from accuracy.judge.rows import read_curve
from accuracy.launch.machine import is_gpu
from accuracy.suite.model import slug
from accuracy.suite.schema import Segments

ENDED_BADLY = (Kind.CRASH, Kind.TIMEOUT, Kind.STALLED, Kind.UNFINISHED, Kind.STALE_LOG)


def examine(evidence: Evidence, platform: str | None = None, segments: Segments | None = None) -> Examined:
    """`platform` and `segments` override what the workers and the suite say."""
    run = evidence.run
    statements = (statement for log in evidence.logs.values() for statement in log.statements)
    devices = list(dict.fromkeys(one.value for one in statements if (one.kind, one.name) == ("env", "device")))
    findings = [*evidence.findings, *process_findings(evidence), *_device_findings(evidence, devices, platform)]
    platform = platform or next(iter(devices), run.default_platform)

    curves = []
    columns = list(dict.fromkeys([*run.column_limits(platform), *run.replicas]))
    for rank in sorted(evidence.logs.keys() & run.reporters):
        curve, found = read_curve(rank, evidence.logs[rank], run.steps, columns, segments or run.spec.segments)
        findings += found
        if curve:
            curves.append(curve)
            findings += proof_findings(run, curve)
    findings += agreement_findings(run, curves)
    return Examined(evidence, platform, tuple(curves), _without_aftermath(findings, evidence))


def _without_aftermath(findings: Sequence[Finding], evidence: Evidence) -> tuple[Finding, ...]:
    """Drop what only restates that the run ended badly."""
    aftermath = [Kind.MISSING_FACT, Kind.MISSING_RANK] if any(one.kind in ENDED_BADLY for one in findings) else []
    if evidence.status and evidence.status.state == "failed_fast":
        aftermath += [Kind.MISSING_STEP, Kind.CUT_LINE]
    return tuple(finding for finding in findings if finding.kind not in aftermath)


def _device_findings(evidence: Evidence, devices: Sequence[str], platform: str | None) -> Iterator[Finding]:
    if not platform and len(devices) > 1:
        message = f"the logs name several devices ({', '.join(sorted(devices))}). Choose a truth with --platform"
        yield Finding(Kind.MISSING_TRUTH, message)
    declared = evidence.run.spec.device or (evidence.status and evidence.status.device)
    for device in devices if declared else []:
        if slug(device) != slug(str(declared)) and not (slug(str(declared)) == "gpu" and is_gpu(device)):
            message = f"it trained on {device}, but was meant for {declared}. Check the framework's build and the flags"
            yield Finding(Kind.WRONG_DEVICE, message)
