"""`check`: run, or read, and judge against the ground truth."""

from collections.abc import Sequence
from dataclasses import replace

from accuracy.flows.commands import with_commands
from accuracy.flows.evidence import with_context
from accuracy.flows.history import nights_before
from accuracy.flows.invocation import invoke, lasting_name
from accuracy.flows.request import Request, select_runs
from accuracy.flows.standards import other_invocation, stored_truth
from accuracy.judge.result import Result
from accuracy.judge.verdicts import judge_runs
from accuracy.report.outputs import Output
from accuracy.suite.load import load_suite


def check(request: Request) -> tuple[Result, Sequence[Output]]:
    """Return the result and the files that it belongs in."""
    suite = load_suite(request.suite)
    runs = select_runs(suite, request)
    if request.against:
        standard_of = other_invocation(suite, runs, request, request.against)
        request = replace(request, against=lasting_name(request.against))
    else:
        standard_of = stored_truth(suite, runs, request)

    invocation = invoke("check", suite, runs, request, lambda examined: judge_runs(examined, standard_of))
    result = invocation.result
    judged = with_commands(result.runs, invocation.runs, suite, request)
    result = replace(result, runs=tuple(map(with_context, judged)))
    if any(output.format == "html" for output in invocation.outputs):
        result = replace(result, earlier=nights_before(result))
    return result, invocation.outputs
