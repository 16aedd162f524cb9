"""The map: which runs executed each statement of each function, stored beside the suite's truth.

It holds no line numbers and no absolute paths, so it outlasts edits and fits any installation. It is used only to
choose runs. Whether a line was executed is always taken from the runs' own trace.
"""

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from accuracy.coverage.source import INSTALL_FOLDERS, Statement, lines_in_functions, portable_name, read_statements
from accuracy.coverage.trace import Runs, Trace, runs_from_bits, union
from accuracy.errors import UsageError
from accuracy.files import locked, write_atomically

MAP_FILE = "coverage.json.gz"
SCHEMA = 1


@dataclass(frozen=True)
class Function:
    """For each statement, in order: its digest, and the runs that executed it."""

    digests: bytes
    runs: Sequence[Runs]


@dataclass
class CoverageMap:
    # The runs that were traced, and how long each took.
    seconds: dict[str, float] = field(default_factory=dict)
    # By the file's portable name and the function's name. A function that no run entered is absent.
    files: dict[str, dict[str, Function]] = field(default_factory=dict)

    def look_up(self, file: str, statements: Sequence[Statement]) -> dict[Statement, list[Runs]]:
        """Return the runs that reach each statement of a file as it is now.

        An unedited statement has one set of runs. An edited one has the sets of those that it replaces, and a new one
        those of its two neighbours.
        """
        found: dict[Statement, list[Runs]] = {statement: [] for statement in statements}
        for name, now in _by_function(statements).items():
            if old := self.files.get(file, {}).get(name):
                matcher = SequenceMatcher(None, old.digests, _digests(now), autojunk=False)
                for kind, old_start, old_end, start, end in matcher.get_opcodes():
                    for offset, statement in enumerate(now[start:end]):
                        if kind == "insert":
                            found[statement] = list(old.runs[max(0, old_start - 1) : old_start + 1])
                        elif old_end - old_start == end - start:
                            found[statement] = [old.runs[old_start + offset]]
                        else:
                            found[statement] = list(old.runs[old_start:old_end])
        return found

    def runs_in(self, file: str, function: str) -> Runs:
        """Return the runs that execute any statement of a function."""
        known = self.files.get(file, {}).get(function)
        return union(known.runs if known else [])

    def keep_only(self, names: Collection[str]) -> None:
        kept = frozenset(names)
        self.seconds = {name: seconds for name, seconds in self.seconds.items() if name in kept}
        among_kept = cache(kept.intersection)
        for functions in self.files.values():
            for name, old in list(functions.items()):
                functions[name] = Function(old.digests, list(map(among_kept, old.runs)))
                if not any(functions[name].runs):
                    del functions[name]
        self.files = {file: functions for file, functions in self.files.items() if functions}

    def add(self, trace: Trace, seconds: Mapping[str, float], home: Path) -> None:
        """Add runs that the map does not have. What it knows of the others moves to the present text of each file."""
        self.seconds |= seconds
        for path, executed in trace.files.items():
            # Thousands of installed files are only imported. They would be most of the map, and choose no run.
            if not set(INSTALL_FOLDERS).isdisjoint(path.parts) and lines_in_functions(path).isdisjoint(executed):
                continue
            file, statements = portable_name(path, home), read_statements(path)
            runs = {
                statement: union([*earlier, *(executed[line] for line in statement.lines if line in executed)])
                for statement, earlier in self.look_up(file, statements).items()
            }
            self.files[file] = {
                name: Function(_digests(own), [runs[statement] for statement in own])
                for name, own in _by_function(statements).items()
                if any(runs[statement] for statement in own)
            }


def read_map(folder: Path) -> CoverageMap:
    """Return the map in a suite's truth folder, or an empty one if there is none."""
    path = folder / MAP_FILE
    try:
        stored = json.loads(gzip.decompress(path.read_bytes()))
        if stored["schema"] != SCHEMA:
            raise UsageError(f"{path} was written by a later version. Upgrade accuracy-suite.")
        groups = [runs_from_bits(int(bits, 16), stored["runs"]) for bits in stored["groups"]]
        files = {
            file: {
                name: Function(bytes.fromhex(digests), [groups[number] for number in numbers])
                for name, (digests, numbers) in functions.items()
            }
            for file, functions in stored["files"].items()
        }
        return CoverageMap(dict(stored["runs"]), files)
    except FileNotFoundError:
        return CoverageMap()
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{path} cannot be read as a map ({error}). Remove it, and make it again with `check --all --coverage`."
        ) from error


def record_runs(folder: Path, trace: Trace, seconds: Mapping[str, float], known: Collection[str], home: Path) -> Path:
    """Replace the traced runs in the stored map, and drop those that are not among the suite's `known` runs."""
    with locked(folder):
        coverage_map = read_map(folder)
        coverage_map.keep_only([name for name in known if name not in seconds])
        coverage_map.add(trace, seconds, home)
        write_atomically(folder / MAP_FILE, _encode(coverage_map))
    return folder / MAP_FILE


def _encode(coverage_map: CoverageMap) -> bytes:
    """Many statements share one set of runs, so each set is stored once, as a number with a bit for each run."""
    names = sorted(coverage_map.seconds)
    numbers: dict[Runs, int] = {}
    files = {
        file: {
            name: [function.digests.hex(), [numbers.setdefault(runs, len(numbers)) for runs in function.runs]]
            for name, function in functions.items()
        }
        for file, functions in sorted(coverage_map.files.items())
    }
    stored = {
        "schema": SCHEMA,
        "runs": {name: round(coverage_map.seconds[name], 1) for name in names},
        "groups": [f"{sum(1 << bit for bit, name in enumerate(names) if name in runs):x}" for runs in numbers],
        "files": files,
    }
    return gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0)


def _by_function(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    functions = defaultdict(list)
    for statement in statements:
        functions[statement.function].append(statement)
    return functions


def _digests(statements: Sequence[Statement]) -> bytes:
    return bytes(statement.digest for statement in statements)
