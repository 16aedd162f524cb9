"""What the runs answer to: the stored truth, or another invocation."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.flows.evidence import find_evidence
from accuracy.flows.invocation import lasting_name
from accuracy.flows.request import Request
from accuracy.judge.baseline import Baseline
from accuracy.judge.evidence import Examined
from accuracy.judge.examine import examine
from accuracy.judge.findings import Finding, Kind
from accuracy.judge.verdicts import Standard
from accuracy.suite.model import Run, Suite
from accuracy.truth.store import load_truth, refuse_malformed

StandardOf = Callable[[Examined], Standard]


def stored_truth(suite: Suite, runs: Sequence[Run], request: Request) -> StandardOf:
    folder = request.groundtruth or suite.groundtruth
    refuse_malformed(folder, runs, request.platform)

    @cache
    def load(recipe: str, platform: str) -> Standard:
        if truth := load_truth(folder, recipe, platform):
            return Baseline.of_truth(truth)
        return Finding(Kind.MISSING_TRUTH, f"there is no ground truth for the recipe {recipe} on {platform}")

    return lambda one: load(one.run.recipe_name, one.platform) if one.run.recipe.stored_truth else None


def other_invocation(suite: Suite, runs: Sequence[Run], request: Request, against: Path) -> StandardOf:
    """Read it now: `latest` is about to move."""
    if not against.is_dir():
        raise UsageError(f"--against {against} is not a folder. Give one that holds <run>/workerlog.N.")
    if any(map(against.samefile, request.logs)):
        raise UsageError("--against and --logs name the same folder, which would always pass. Name two.")
    folder = lasting_name(against)

    @cache
    def read(name: str) -> Standard:
        other = examine(find_evidence(suite.runs[name], [folder]), request.platform, request.segments)
        if not other.evidence.logs and other.evidence.status is None:
            return None
        if other.findings:
            return Finding(Kind.MISSING_TRUTH, f"{name} in {folder} is no standard: {other.findings[0].message}")
        return Baseline.of_run(other, folder)

    def standard(run: Run) -> Standard:
        # A known defect would match itself, and so seem to be mended.
        same = None if run.spec.known_defect else read(run.name)
        lack = Finding(Kind.MISSING_TRUTH, f"{folder} has no logs of {run.name}, nor of its reference")
        return same or read(run.recipe.reference) or lack

    standards = {run.name: standard(run) for run in runs}
    return lambda one: standards[one.run.name]
