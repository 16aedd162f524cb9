"""Have runs traced as they train, and read which of them executed each line."""

import importlib.util
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from accuracy.coverage import trace_hook
from accuracy.errors import UsageError
from accuracy.probe.startup import with_hook

# The names of some runs.
Runs = frozenset[str]


@dataclass(frozen=True)
class Trace:
    # For each file that was loaded, the runs that executed each line. A line that none executed is absent.
    files: Mapping[Path, Mapping[int, Runs]]
    # The runs that left a record.
    runs: Runs
    # Why some process could not be traced.
    problems: Sequence[str]


def pattern_for(path: Path) -> str:
    """Return a pattern for every file of this name, since a run may load an installed copy in place of the file."""
    return "*/" + re.sub(r"[^\w.-]", "?", path.name)


def with_tracing(
    environment: Mapping[str, str], folder: Path, include: Sequence[str] | None, omit: Sequence[str] = ()
) -> dict[str, str]:
    """Return a run's environment, changed so that its Python processes leave their records in this folder.

    With no patterns to include, all but the standard library is traced. The variables are the same for all runs of a
    check, so that they can share a fork server.
    """
    library = importlib.util.find_spec("coverage")
    if library is None or library.origin is None:
        raise UsageError("tracing needs coverage.py, which is not installed. Run `pip install coverage`.")
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "folder": str(folder.resolve()),
        "include": include,
        "omit": omit,
        "library": library.origin,
        "python": sys.version_info[:2],
    }
    return with_hook(environment, Path(trace_hook.__file__)) | {trace_hook.SETTINGS_VARIABLE: json.dumps(settings)}


def read_trace(folder: Path, log_dirs: Mapping[str, Path]) -> Trace:
    """Join the records of the runs that have these log folders."""
    records = {path.name: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))}
    names = list(log_dirs)

    # There are millions of lines to join, so a set of runs is held as a number with one bit for each run.
    bit_of_folder = {log_dirs[name].resolve(): 1 << number for number, name in enumerate(names)}
    owners: dict[str, int] = defaultdict(int)
    for name, record in records.items():
        log_dir = Path(record["log_dir"]).resolve()
        bit = next((bit_of_folder[path] for path in [log_dir, *log_dir.parents] if path in bit_of_folder), 0)
        for owned in name, *record["earlier"]:
            owners[owned] |= bit

    bits: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for name, record in records.items():
        if owner := owners[name]:
            for file, lines in record.get("lines", {}).items():
                by_line = bits[file]
                for line in lines:
                    by_line[line] |= owner

    @cache
    def runs_of(number: int) -> Runs:
        return runs_from_bits(number, names)

    files = {Path(file): {line: runs_of(number) for line, number in bits[file].items()} for file in bits}
    traced = union(runs_of(owners[name]) for name, record in records.items() if "lines" in record)
    return Trace(files, traced, sorted({record["problem"] for record in records.values() if "problem" in record}))


def runs_from_bits(bits: int, names: Iterable[str]) -> Runs:
    return frozenset(name for number, name in enumerate(names) if bits >> number & 1)


def union(groups: Iterable[Runs]) -> Runs:
    return _union(frozenset(groups))


@cache
def _union(groups: frozenset[Runs]) -> Runs:
    """Many statements have the same runs. With a set of its own for each, a large suite would take gigabytes."""
    return frozenset().union(*groups)
