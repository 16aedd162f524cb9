"""`check`: train, or read existing logs, and judge every step against the ground truth."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from accuracy.base.standard import open_base
from accuracy.commands.history import prune
from accuracy.errors import AccuracyError, UsageError
from accuracy.judge.validate import ValidatedRun
from accuracy.judge.verdict import judge
from accuracy.launch.folder import lasting_name
from accuracy.launch.process import Launch
from accuracy.report.outputs import Output, deliver, write_outputs
from accuracy.results.findings import Verdict, first_bad_step
from accuracy.results.model import Judgement, Result, RunResult
from accuracy.runs.execute import execute, plan_launch
from accuracy.runs.expectations import Expectations, OtherInvocation, StoredTruth, validate_for_check
from accuracy.runs.invocation import Workspace, as_launched, new_invocation, open_workspace
from accuracy.runs.leads import with_leads
from accuracy.runs.locate import locate, with_locations
from accuracy.runs.read import find_runs
from accuracy.runs.select import Request, Selection, as_last_launched, requested_suite, select_runs
from accuracy.suite.model import Suite


def run(args: argparse.Namespace) -> int:
    if args.logs and args.keep:
        raise UsageError("--logs adds no night, so there is none for --keep to replace. Use `history --keep N`.")
    code = deliver(*check(Request.of(args)))
    if args.keep:
        prune(args.log_root, args.keep)
    return code


def check(request: Request) -> tuple[Result, Sequence[Output]]:
    """Return the result and the files that it belongs in."""
    suite = requested_suite(request)
    selection = select_runs(suite, request)
    if request.failed:
        request = as_last_launched(request, selection.runs)
    if request.base:
        return _check_against_base(request.base, suite, selection, request)
    expectations: Expectations
    if request.against:
        expectations = OtherInvocation(suite, selection.runs, request, request.against)
        request = replace(request, against=lasting_name(request.against))
    else:
        expectations = StoredTruth(suite, selection.runs, request)
    invocation = new_invocation("check", suite, selection, request)

    stopped_by, outputs = None, request.outputs
    if request.logs:
        found = find_runs(selection.runs, list(map(lasting_name, request.logs)))
        runs = [validate_for_check(logs, suite, request) for logs in found]
        invocation, seconds = as_launched(invocation, found)
    else:
        launch = plan_launch(suite, selection.runs, request)
        with open_workspace(invocation, selection.runs, request) as workspace:
            runs, stopped_by = _train(workspace, launch, expectations, suite, request)
        invocation, seconds, outputs = workspace.invocation, workspace.seconds, workspace.outputs

    judged = with_leads(_judge(runs, expectations), runs, suite, request)
    result = invocation.result(runs=judged, seconds=seconds, finished=not stopped_by, stopped_by_signal=stopped_by)
    if request.locate and not stopped_by and (wanted := _to_locate(judged, suite, request)):
        # The search takes a while, and a checker that is killed during it must leave the verdicts behind.
        write_outputs(result, [output for output in outputs if not output.is_stream])
        judged = with_locations(judged, wanted, suite, request, None if request.logs else invocation.log_dir)
        result = invocation.result(runs=judged, seconds=seconds)
    return result, outputs


def _check_against_base(
    ref: str, suite: Suite, selection: Selection, request: Request
) -> tuple[Result, Sequence[Output]]:
    launch = plan_launch(suite, selection.runs, request)
    with open_base(ref, suite, selection, request) as base:
        request = replace(request, base=base.checkout.commit[:12])
        with open_workspace(new_invocation("check", suite, selection, request), base.runs, request) as workspace:
            base.train(workspace.folder)
            runs, stopped_by = _train(workspace, launch, base, suite, request)
        outcome = base.judge(runs)
        judged = with_leads(outcome.judgements, runs, suite, request, outcome.acceptable)
        frame = {"notices": outcome.notices, "seconds": workspace.seconds, "finished": not stopped_by}
        result = workspace.invocation.result(runs=judged, stopped_by_signal=stopped_by, **frame)
        if request.locate and not stopped_by and (wanted := _to_locate(judged, suite, request)):
            write_outputs(result, [output for output in workspace.outputs if not output.is_stream])
            cases = [base.case_of(run, judged) for run in wanted]
            located = {run.name: run for run in locate(cases, suite, request, workspace.folder)}
            result = workspace.invocation.result(runs=[located.get(run.name, run) for run in judged], **frame)
    return result, workspace.outputs


def _to_locate(judged: Sequence[RunResult], suite: Suite, request: Request) -> list[RunResult]:
    """A known defect is the same every night, so it is located only if --task names it."""
    named = suite.named(request.tasks)
    defects = [run for run in judged if run.known_defect and run.name in named and run.first_bad_step is not None]
    return [run for run in judged if run.verdict is Verdict.REGRESSION] + defects


def _train(
    workspace: Workspace, launch: Launch, expectations: Expectations, suite: Suite, request: Request
) -> tuple[list[ValidatedRun], int | None]:
    """Return the runs in the suite's order, and the signal that stopped them."""
    ended, drafted = dict[str, ValidatedRun](), dict[str, RunResult]()
    with execute(workspace.jobs, launch, while_running=request.fail_fast) as execution:
        for news in execution.news:
            run = validate_for_check(news.logs, suite, request)
            if news.running:
                if _has_a_bad_step(run, expectations):
                    news.running.stop("failed_fast")
                continue
            ended[run.run.name] = run
            if len(ended) < len(workspace.runs):
                with suppress(AccuracyError):  # It comes again at the end.
                    drafted[run.run.name] = _first_judgement(run, ended, expectations)
                    workspace.write_draft(drafted)
    return [ended[run.name] for run in workspace.runs], execution.stopped_by


def _judge(runs: Sequence[ValidatedRun], expectations: Expectations) -> list[Judgement]:
    return judge(runs, list(map(expectations.of, runs)))


def _has_a_bad_step(growing: ValidatedRun, expectations: Expectations) -> bool:
    # A known defect must be seen whole, and a later launch may replace this one.
    if growing.run.spec.known_defect or growing.policy.segments == "last":
        return False
    # The noise rules judge a curve as a whole, and its first part alone can look like a change.
    findings = _judge([growing], expectations)[0].findings
    return first_bad_step(finding for finding in findings if not (finding.limit and finding.limit.noise)) is not None


def _first_judgement(run: ValidatedRun, ended: Mapping[str, ValidatedRun], expectations: Expectations) -> RunResult:
    """Judge a run beside its reference alone, since the others may still be going."""
    names = dict.fromkeys([run.as_mode.run.recipe.reference, run.run.name])
    return RunResult.of(_judge([ended[name] for name in names if name in ended], expectations)[-1])
