"""`check`: run, or read, and judge against the ground truth."""

from collections.abc import Sequence

from accuracy.flows.commands import with_commands
from accuracy.flows.invocation import gather
from accuracy.flows.request import Request, select_runs
from accuracy.judge.result import Result
from accuracy.judge.verdicts import judge_runs
from accuracy.report.outputs import Output
from accuracy.suite.load import load_suite
from accuracy.truth.store import load_truth, refuse_malformed


def check(request: Request) -> tuple[Result, Sequence[Output]]:
    """Return the result and the files that it belongs in."""
    suite = load_suite(request.suite)
    runs = select_runs(suite, request)
    folder = request.groundtruth or suite.groundtruth
    refuse_malformed(folder, runs, request.platform)

    invocation = gather("check", suite, runs, request)
    examined = invocation.runs
    truths = {one.run.name: load_truth(folder, one.run.spec.recipe, one.platform) for one in examined}
    results = zip(judge_runs(examined, truths), examined, strict=True)
    result = invocation.result([with_commands(judged, one, examined, request) for judged, one in results])
    return result, invocation.outputs
