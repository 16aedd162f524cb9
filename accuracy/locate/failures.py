"""`--locate` as a whole: first cut each failed run of a matrix down to its cause, then find the first wrong tensors."""

import itertools
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.errors import StoppedError
from accuracy.launch.status import read_status
from accuracy.locate.cause import with_causes
from accuracy.locate.tensor import case_of, locate
from accuracy.results.findings import Verdict
from accuracy.results.location import Phase
from accuracy.results.model import RunResult, Stage
from accuracy.runs.baselines import Baseline
from accuracy.runs.execute import LaunchOptions, execute_all, plan_launch
from accuracy.runs.workspace import jobs_in
from accuracy.suite.model import Suite
from accuracy.suite.run import Run

# Every earlier phase is a part of the forward stage.
STAGES = {
    Phase.BACKWARD: Stage.GRADIENT,
    Phase.GRADIENT: Stage.GRADIENT,
    Phase.CLIP: Stage.OPTIMIZER,
    Phase.UPDATE: Stage.OPTIMIZER,
}


def explain_failures(
    results: Sequence[RunResult],
    suite: Suite,
    baseline: Baseline,
    options: LaunchOptions,
    folder: Path | None,
    named: Collection[str],
) -> list[RunResult]:
    """Return a check's results with their causes and locations. No verdict changes.

    With no folder, the check only read existing logs. The runs are then launched as those logs record, and not kept.
    A known defect is the same every night, so it is located only if it is among the runs that the user `named`.
    """

    def options_for(result: RunResult) -> LaunchOptions:
        status = None if folder else read_status([result.log_dir])
        if status is None:
            return options
        recorded = options.as_recorded(suite.run(result.name), status)
        return replace(recorded, python=recorded.python or options.python)

    with tempfile.TemporaryDirectory() as scratch:
        reruns_folder, batch_numbers = folder or Path(scratch), itertools.count(1)

        def train_like(failed: RunResult, runs: Sequence[Run]) -> list[RunResult]:
            batch_folder = reruns_folder / "cause" / str(next(batch_numbers))
            runs = baseline.prepare(suite.with_references(runs), batch_folder)
            launch = plan_launch(suite, runs, options_for(failed))
            return baseline.judge(execute_all(jobs_in(batch_folder, runs), launch))

        try:
            results = with_causes(results, suite, train_like)
        except StoppedError:
            return list(results)
        cases = [
            case_of(result, results, suite, baseline, options_for(result)) for result in _to_locate(results, named)
        ]
        located = {result.name: _with_measured_stage(result) for result in locate(cases, suite, reruns_folder)}
    return [located.get(result.name, result) for result in results]


def _with_measured_stage(result: RunResult) -> RunResult:
    """The curves allow only a guess at the stage. A location was measured, so it takes the place of that guess."""
    if result.location is None:
        return result
    # A wrong learning rate shows in the tensors as a wrong update, and only the curves can tell the two apart.
    if result.stage is Stage.SCHEDULE and result.location.phase is Phase.UPDATE:
        return result
    return result.updated(stage=STAGES.get(result.location.phase, Stage.FORWARD), evidence=None)


def _to_locate(results: Sequence[RunResult], named: Collection[str]) -> list[RunResult]:
    """Of the runs with one cause, only the first is searched, since only that one is reported."""
    regressions: dict[object, RunResult] = {}
    for result in results:
        if result.verdict is Verdict.REGRESSION:
            regressions.setdefault(result.cause_key or result.name, result)
    defects = [result for result in results if result.known_defect and result.name in named]
    return [*regressions.values(), *(defect for defect in defects if defect.first_bad_step is not None)]
