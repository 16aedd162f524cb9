"""Trace the runs of one check, and add to its result which of the named or changed lines they executed."""

import filecmp
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.coverage.map import record_runs
from accuracy.coverage.source import Place, consecutive, name_lines, portable_name
from accuracy.coverage.trace import Trace, pattern_for, read_trace, with_tracing
from accuracy.errors import printable
from accuracy.results.findings import ENDED_BADLY
from accuracy.results.model import Result, RunResult, Unguarded
from accuracy.suite.load import BUILT_IN
from accuracy.suite.model import Suite
from accuracy.suite.run import Run

# Inside the check's folder, until the records are read. No run's name starts with a dot.
TRACE_FOLDER = ".trace"
# The map of the built-in suite has these files. It leaves out those that only start the workers, since the process
# that runs them is then not traced at all.
BUILT_IN_FILES = ["*/paddle/*", "*/paddlenlp/*", "*/paddleformers/*", "*/accuracy/workloads/*"]
STARTERS = [
    f"*/accuracy/workloads/{name}.py" for name in ("__init__", "start", "forking", "fork_server", "fork_client")
]
SHOWN_FILES = 8


@dataclass(frozen=True)
class Tracing:
    """With no places and no map to record, it leaves the runs and the result as they are."""

    suite: Suite
    # The places of --touching. A check cannot pass unless they were executed.
    named: Sequence[Place] = ()
    # The places that differ from the base. They are only reported.
    changed: Sequence[Place] = ()
    # For --coverage: the folder in which the map is recorded.
    map_folder: Path | None = None

    def traced(self, runs: Sequence[Run], folder: Path, inherited: Mapping[str, str | None]) -> Sequence[Run]:
        """Return the runs with the variables that start the tracer. `inherited` holds changes to our own variables."""
        patterns = sorted({pattern_for(place.path) for place in [*self.named, *self.changed]})
        if not (patterns or self.map_folder):
            return runs
        include: list[str] | None = patterns
        omit = []
        if self.map_folder:
            include, omit = ([*BUILT_IN_FILES, *patterns], STARTERS) if self.suite.path == BUILT_IN else (None, [])

        traced_runs = []
        for run in runs:
            merged = {**os.environ, **inherited, **run.spec.env}
            before = {name: value for name, value in merged.items() if value is not None}
            after = with_tracing(before, folder / TRACE_FOLDER, include, omit)
            added = {name: value for name, value in after.items() if before.get(name) != value}
            traced_runs.append(replace(run, spec=run.spec.model_copy(update={"env": run.spec.env | added})))
        return traced_runs

    def describe(self, result: Result) -> Result:
        """Read the trace of a check whose runs have been judged, and record the map if that was asked for."""
        if not (self.named or self.map_folder or result.base):
            return result
        ended = [run for run in result.runs if _ran_to_its_end(run)]
        trace = read_trace(result.log_dir / TRACE_FOLDER, {run.name: run.log_dir for run in ended})
        shutil.rmtree(result.log_dir / TRACE_FOLDER, ignore_errors=True)

        notices = [f"A process was not traced: {problem}." for problem in trace.problems]
        untraced = [run.name for run in ended if run.name not in trace.runs]
        if self.map_folder:
            notices += self._record_map(trace, [run for run in ended if run.name in trace.runs], untraced)
        if not (self.named or result.base):
            return result.updated(notices=(*result.notices, *notices))

        vouching = {run.name for run in ended if not run.known_defect}
        home = self.suite.path.resolve().parent
        named = [_Execution.of(place, trace, vouching, home) for place in self.named]
        changed = [_Execution.of(place, trace, vouching, home) for place in self.changed]
        misses_named_lines = any(execution.falls_short for execution in named)
        notices += [*_sentences(named, "named"), *_sentences(changed, "changed")]
        if misses_named_lines:
            notices.append("A line that no run executes is not guarded, so this check cannot pass.")
        if untraced and any(execution.missed for execution in [*named, *changed]):
            notices.append(_left_no_trace(untraced, "loads none of these files"))
        return result.updated(
            notices=(*result.notices, *notices),
            unguarded=_unguarded([*named, *changed]),
            misses_named_lines=misses_named_lines,
        )

    def _record_map(self, trace: Trace, runs: Sequence[RunResult], untraced: Sequence[str]) -> Iterator[str]:
        if untraced:
            yield _left_no_trace(untraced, "starts no Python")
        if runs and self.map_folder:
            seconds = {run.name: run.seconds for run in runs}
            path = record_runs(self.map_folder, trace, seconds, self.suite.runs, self.suite.path.resolve().parent)
            yield f"Recorded what {len(runs)} run{'s execute' if len(runs) > 1 else ' executes'} in {path}."


@dataclass(frozen=True)
class _Execution:
    """How much of one place the runs executed."""

    place: Place
    executed: set[int]
    missed: set[int]
    # A file that a run loaded under the same name, and whose text is not that of the place.
    other_version: Path | None

    @classmethod
    def of(cls, place: Place, trace: Trace, vouching: set[str], home: Path) -> "_Execution":
        """An installed copy with the same text counts as the file itself. So does the copy that `--base` trains."""
        name = portable_name(place.path, home)
        namesakes = [
            path
            for path in trace.files
            if path.name == place.path.name
            and (str(path).endswith(str(place.path)) or portable_name(path, home) == name)
        ]
        copies = [path for path in namesakes if path.is_file() and filecmp.cmp(path, place.path, shallow=False)]
        seen = {line for path in copies for line, runs in trace.files[path].items() if not runs.isdisjoint(vouching)}
        # Python tells only of lines, so `if x: return` counts as executed once its condition is.
        executed = place.lines_of([part for part in place.statements if not seen.isdisjoint(place.witness(part).lines)])
        other_version = None if copies else next(iter(namesakes), None)
        return cls(place, executed, place.lines_of(place.statements) - executed, other_version)

    @property
    def falls_short(self) -> bool:
        """Naming a whole file asks only that some of it is executed."""
        return bool(self.missed) and (self.place.lines is not None or not self.executed)


def _ran_to_its_end(run: RunResult) -> bool:
    return bool(run.known_defect) or not any(finding.kind in ENDED_BADLY for finding in run.findings)


def _sentences(executions: Sequence[_Execution], which: str) -> Iterator[str]:
    executed = sum(len(execution.executed) for execution in executions)
    total = executed + sum(len(execution.missed) for execution in executions)
    if not total:
        return
    lines = "line was" if total == 1 else "lines were"
    sentence = f"{executed} of {total} {which} {lines} executed."
    missed = [f"{part.place.name}:{name_lines(part.missed)}" for part in executions if part.missed]
    if missed:
        more = f"; and {len(missed) - SHOWN_FILES} more files" if len(missed) > SHOWN_FILES else ""
        sentence += f" No run executed {'; '.join(missed[:SHOWN_FILES])}{more}."
    yield f"{sentence} Only Python is traced; compiled code is not."
    for execution in executions:
        if execution.other_version and which == "named":
            yield (
                f"The runs loaded {execution.other_version}, which is another version of {execution.place.name}. "
                "Install your version, or name the interpreter that has it with --python."
            )


def _left_no_trace(names: Sequence[str], harmless_cause: str) -> str:
    more = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return (
        f"{names[0]}{more} left no trace. That happens if a run {harmless_cause}, replaces PYTHONPATH in place of "
        "adding to it, or trains in a container."
    )


def _unguarded(executions: Sequence[_Execution]) -> tuple[Unguarded, ...]:
    names: dict[Path, str] = {}
    missed: dict[str, set[int]] = {}
    for execution in executions:
        name = names.setdefault(execution.place.path, execution.place.name)
        missed.setdefault(name, set()).update(execution.missed)
    return tuple(Unguarded(file=name, lines=tuple(sorted(lines))) for name, lines in missed.items() if lines)


def github_annotations(result: Result) -> list[str]:
    """Return the lines that make GitHub Actions mark the unguarded code in a pull request's diff."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return []
    level = "error" if result.misses_named_lines else "warning"
    return [
        f"::{level} file={_escaped(unguarded.file)},line={span[0]},endLine={span[-1]},title=Not executed::"
        "No run of the accuracy check executed this code."
        for unguarded in result.unguarded or ()
        for span in consecutive(unguarded.lines)
    ]


def _escaped(value: str) -> str:
    return re.sub("[%:,]", lambda found: f"%{ord(found[0]):02X}", printable(value))
