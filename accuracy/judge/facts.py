"""Facts: those that prove a run's mode, and those that the truth records."""

import math
from collections.abc import Iterator, Mapping, Sequence

from accuracy.judge.curve import Curve
from accuracy.parsing.log import Statement
from accuracy.redaction import REDACTED, redact_value
from accuracy.results.findings import Finding, Kind
from accuracy.suite.run import Run
from accuracy.suite.schema import FactRule

# `fact correction.NAME=effect`, `fact note.NAME=sentence` and `fact emulated=what` reach every report.
CORRECTION, NOTE, EMULATED = "correction.", "note.", "emulated"


def corrections(facts: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(CORRECTION): effect for name, effect in facts.items() if name.startswith(CORRECTION)}


def fact_notes(curve: Curve) -> Iterator[str]:
    facts = curve.stated("fact")
    if EMULATED in facts:
        yield f"emulated, and not the real thing: {facts[EMULATED]}"
    yield from (sentence for name, sentence in facts.items() if name.startswith(NOTE))
    if facts.get("grad_norm_source") == "ours":
        yield "no global clip computed grad_norm, so the trainer computed it itself"


def proof_findings(run: Run, curve: Curve) -> Iterator[Finding]:
    facts = curve.stated("fact")
    wholes = [rule.of for rule in run.spec.facts.values() if rule.of]
    missing = [*run.unrecorded(facts), *(name for name in [*run.spec.facts, *wholes] if name not in facts)]
    yield from _missing(curve, list(dict.fromkeys(missing)))
    position = run.reporters.index(curve.rank)
    for fact in _facts(curve):
        rule = run.spec.facts.get(fact.name)
        if rule and rule.of not in missing and (demand := _unmet(rule, fact.value, position, facts)):
            if rule.otherwise == "regression":
                yield _finding(Kind.FACT_OUT_OF_BOUNDS, curve, fact, f"but it must be {demand}")
            else:
                problem = f"but this run needs {demand}: its mode did not really run"
                yield _finding(Kind.MODE_NOT_PROVEN, curve, fact, problem)


def changed_facts(run: Run, curves: Sequence[Curve], facts: Mapping[str, str], against: str) -> Iterator[Finding]:
    expected = run.recorded(facts)
    if absent := run.unrecorded(expected):
        yield Finding(kind=Kind.MISSING_TRUTH, message=f"{against} lacks the facts {', '.join(absent)}")
    for curve in curves:
        for fact in _facts(curve):
            if fact.name in expected and expected[fact.name] not in (REDACTED, redact_value(fact.name, fact.value)):
                yield _finding(Kind.FACT_CHANGED, curve, fact, f"but {against} has {expected[fact.name]}")
        # A pattern may match other names on each side. A side on which it matches none is reported as such.
        logged = run.recorded(curve.stated("fact"))
        if absent or run.unrecorded(logged):
            continue
        yield from _missing(curve, [name for name in expected if name not in logged])
        if unknown := [name for name in logged if name not in expected]:
            message = f"{against} lacks the facts {', '.join(unknown)}"
            yield Finding(kind=Kind.MISSING_TRUTH, message=message, rank=curve.rank)


def _missing(curve: Curve, names: Sequence[str]) -> Iterator[Finding]:
    if names:
        message = f"rank {curve.rank} does not log the facts {', '.join(names)}"
        yield Finding(kind=Kind.MISSING_FACT, message=message, rank=curve.rank, metric=names[0], file=curve.log.path)


def _facts(curve: Curve) -> list[Statement]:
    return [statement for statement in curve.statements if statement.kind == "fact"]


def _finding(kind: Kind, curve: Curve, fact: Statement, problem: str) -> Finding:
    message = f"rank {curve.rank} logs {fact.name}={fact.value}, {problem}"
    return Finding(kind=kind, message=message, rank=curve.rank, metric=fact.name, file=curve.log.path, line=fact.line)


def _unmet(rule: FactRule, value: str, position: int, facts: Mapping[str, str]) -> str | None:
    """Describe the demand that a value fails, if any."""
    for wanted in rule.equals, rule.by_rank[position] if rule.by_rank else None:
        if wanted is not None and value != wanted:
            return wanted
    scale = _number(facts[rule.of]) if rule.of else 1.0
    unit = f" x {rule.of} ({facts[rule.of]})" if rule.of else ""
    if rule.min is not None and not _number(value) >= rule.min * scale:
        return f"at least {rule.min:g}{unit}"
    if rule.max is not None and not _number(value) <= rule.max * scale:
        return f"at most {rule.max:g}{unit}"
    return None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan  # Fails every bound.
