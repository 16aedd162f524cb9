"""Launch one run through `accuracy check`, clean or with edits, and find the run that catches each edit."""

import hashlib
import io
import json
import os
import resource
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from mutation.sources import Edit, files_by_area, path_of

from accuracy.cli.main import main
from accuracy.coverage.trace import read_trace, with_tracing
from accuracy.probe.startup import with_hook

HOOK = Path(__file__).parent / "mutating_hook.py"
GREEN = ("pass", "known_defect")
LOUD_FINDINGS = {"crash", "timeout", "stalled"}


@dataclass
class CleanRun:
    name: str
    verdict: str
    commit: str | None
    cpu_seconds: float
    seconds: float
    # Digests of the values that the run gave, and of the truth that they were held against.
    actual: str
    expected: str
    lines: dict[str, list[int]]

    def reaches(self, edit: Edit) -> bool:
        return self.verdict in GREEN and edit.line in self.lines.get(edit.file, [])


@dataclass
class Fate:
    """What is known so far of one edit."""

    survived: list[str] = field(default_factory=list)
    # A run that passed, though not with the clean run's bits.
    moved_in: str | None = None
    caught_by: str | None = None
    crashed: bool = False
    finding: str | None = None


@dataclass(frozen=True)
class Trial:
    caught: bool
    same_bits: bool
    crashed: bool = False
    finding: str | None = None


def run_names(tasks: Sequence[str]) -> list[str]:
    """The runs of these tasks, or of `--all`. Asked to judge an empty folder, `check` names each and launches none."""
    selection = [f"--task={task}" for task in tasks] or ["--all"]
    with tempfile.TemporaryDirectory() as folder:
        return [run["name"] for run in _check(Path(folder), [*selection, "--logs", folder], {})]


def covering(runs: Sequence[CleanRun], edits: Iterable[Edit]) -> list[CleanRun]:
    """Choose few and cheap runs that together reach all of these edits."""
    left, chosen = set(edits), []
    while reached := {run.name: edits for run in runs if (edits := set(filter(run.reaches, left)))}:
        chosen.append(max(runs, key=lambda run: len(reached.get(run.name, ())) / run.cpu_seconds))
        left -= reached[chosen[-1].name]
    return chosen


def trace(name: str) -> CleanRun:
    files = [file for area in files_by_area().values() for file in area]
    with tempfile.TemporaryDirectory() as folder:
        before, records = _cpu_seconds(), Path(folder, "trace")
        run = _launch(Path(folder), name, with_tracing(os.environ, records, [f"*/{file}" for file in files]), [])
        executed = read_trace(records, {name: Path(run["log_dir"])}).files
    costs = _cpu_seconds() - before, run["seconds"]
    digests = _digest(run, "actual"), _digest(run, "expected")
    lines = {file: sorted(executed.get(path_of(file), ())) for file in files}
    return CleanRun(name, run["verdict"], run["commit"], *costs, *digests, lines)


def try_edits(clean: CleanRun, edits: Sequence[Edit]) -> Trial:
    by_path: dict[str, list[object]] = {}
    for edit in edits:
        by_path.setdefault(str(path_of(edit.file)), []).append([edit.line, edit.column, edit.old, edit.new])
    # An edit can make the ranks wait for each other for ever. The traced run was slower than this one should be.
    patience = 15 + 1.5 * max(clean.seconds, clean.cpu_seconds)
    limits = ["--stall-timeout", f"{patience:.0f}", "--timeout", f"{3 * patience:.0f}"]
    with tempfile.TemporaryDirectory() as folder:
        order = Path(folder, "order.json")
        order.write_text(json.dumps({"edits": by_path, "folder": folder}))
        run = _launch(Path(folder), clean.name, with_hook(os.environ, HOOK) | {"MUTANTS_ORDER": str(order)}, limits)
        if not Path(folder, "edited").exists():
            raise SystemExit(f"error: no worker of {clean.name} imported an edited file: {run['findings']}")
    if run["verdict"] in GREEN:
        # A run with no stored truth is held against a reference that has the same edits.
        if run["truth_revision"] and _digest(run, "expected") != clean.expected:
            raise SystemExit(f"error: {clean.name} has changed since it was traced. Use a new --folder.")
        return Trial(caught=False, same_bits=_digest(run, "actual") == clean.actual)
    loud = [finding for finding in run["findings"] if finding["kind"] in LOUD_FINDINGS]
    first = (loud or run["findings"])[0]
    return Trial(caught=True, same_bits=False, crashed=bool(loud), finding=f"{first['kind']}: {first['message']}")


@dataclass
class Search:
    """Tries each edit in the runs that reach it, the cheapest first, until one catches it."""

    fates: dict[Edit, Fate]
    launch: Callable[[CleanRun, Sequence[Edit]], Trial]
    # Called whenever a fate has changed, so that an interrupted search can go on.
    save: Callable[[], None]

    def finish(self, runs: Sequence[CleanRun]) -> None:
        for run in sorted(runs, key=lambda run: run.cpu_seconds):
            due = [edit for edit, fate in self.fates.items() if is_due(edit, fate, run)]
            untried = [edit for edit in due if not self.fates[edit].survived]
            moving = [edit for edit in due if self.fates[edit].moved_in]
            still = [edit for edit in due if edit not in untried + moving]
            # Most edits fall in their first run. Most of the rest survive every run, so they share a launch.
            for group in [*([edit] for edit in untried), moving, still]:
                if group:
                    self._settle(run, group)

    def _settle(self, run: CleanRun, group: list[Edit], known_to_matter: bool = False) -> bool:
        """Halve the group until each edit that matters stands alone. Return whether one did."""
        if len(group) == 1 or not known_to_matter:
            trial = self.launch(run, group)
            all_known_to_move = all(self.fates[edit].moved_in for edit in group)
            matters = trial.caught or not (trial.same_bits or all_known_to_move)
            if len(group) == 1 or not matters:
                self._record(run, group, trial)
                return matters
        half = len(group) // 2
        in_first_half = self._settle(run, group[:half])
        return self._settle(run, group[half:], known_to_matter=not in_first_half) or in_first_half

    def _record(self, run: CleanRun, group: list[Edit], trial: Trial) -> None:
        for fate in (self.fates[edit] for edit in group):
            if trial.caught:
                fate.caught_by, fate.crashed, fate.finding = run.name, trial.crashed, trial.finding
            else:
                fate.survived.append(run.name)
                if not trial.same_bits and not fate.moved_in:
                    fate.moved_in = run.name
        self.save()


def is_due(edit: Edit, fate: Fate, run: CleanRun) -> bool:
    return run.reaches(edit) and not fate.caught_by and run.name not in fate.survived


def _launch(folder: Path, name: str, variables: dict[str, str], options: list[str]) -> dict:
    runs = _check(folder, ["--task", name, "--jobs", "1", "--python", sys.executable, *options], variables)
    return next(run for run in runs if run["name"] == name)


def _check(folder: Path, options: list[str], variables: dict[str, str]) -> list[dict]:
    report = folder / "report.json"
    # In this process, since starting the checker would be a fifth of a launch.
    with patch.dict(os.environ, variables), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        code = main(["check", "--log-root", str(folder / "logs"), "--json", str(report), *options])
    if code not in (0, 1, 3) or not report.exists():
        raise SystemExit(f"error: `accuracy check` ended with status {code}:\n{errors.getvalue()}")
    return json.loads(report.read_text())["runs"]


def _digest(run: dict, side: str) -> str:
    return hashlib.sha256(json.dumps([curve[side] for curve in run["curves"]]).encode()).hexdigest()


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
