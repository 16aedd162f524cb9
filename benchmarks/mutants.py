"""How much of the training code does `check --all` execute, and how many random bugs in it does it catch?

    python benchmarks/mutants.py --edits 0     only the coverage
    python benchmarks/mutants.py --seed 3      also try 100 edits

Which run executes which line comes from the suite's coverage map, so record that first if the runs have changed.
Only some of the runs that execute an edit are trained, so the share that is caught is a lower bound.
It exits 1 if a target is missed. docs/evaluation.md has the results.
"""

import argparse
import hashlib
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import yaml
from mutation import sources
from mutation.sources import Edit
from mutation.trials import ALL_RUNS, SUITE, Failure, failures_with

from accuracy.coverage.map import read_map
from accuracy.coverage.source import read_statements

EXECUTED_TARGET, CAUGHT_TARGET = 0.7, 0.92
# Each edit is tried alone in so many runs. Those that survive are then tried all at once, each in so many runs.
FIRST_RUNS, FURTHER_RUNS = 2, 16
# A person or a model has read these survivors, and says for each why it survives.
READINGS = Path(__file__).parent / "mutation" / "survivors.yaml"
COVERAGE = read_map(SUITE.groundtruth)

Trial = Callable[[Sequence[Edit], Sequence[str]], list[Failure]]


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edits", type=int, default=100, help="how many to draw (default: 100)")
    parser.add_argument("--only", nargs="+", metavar="EDIT", help="in place of a draw, the edits of these names")
    args = parser.parse_args()

    is_covered = print_coverage() >= EXECUTED_TARGET
    if not args.edits:
        return is_covered
    possible = [edit for file in sources.all_files() for edit in sources.edits(file, sources.text_of(file))]
    executed = [edit for edit in possible if edit.line in runs_by_line(edit.file)]
    print(f"\nOf {len(possible)} possible edits of arithmetic, {len(executed)} are on executed lines.")
    drawn = sorted(executed, key=lambda edit: lot(f"{args.seed} {edit.name}"))[: args.edits]
    drawn = [edit for edit in executed if edit.name in args.only] if args.only else drawn
    caught = search({edit: runs_for(edit) for edit in drawn}, try_edits)
    return print_results(drawn, caught) >= CAUGHT_TARGET and is_covered


@cache
def runs_by_line(file: str) -> dict[int, frozenset[str]]:
    """A run with a known defect fails anyway, so it guards nothing and does not count."""
    healthy = frozenset(run.name for run in ALL_RUNS if not run.spec.known_defect)
    by_line = {}
    for statement, groups in COVERAGE.look_up(file, read_statements(sources.path_of(file))).items():
        if runs := healthy & frozenset().union(*groups):
            by_line |= dict.fromkeys(statement.lines, runs)
    return by_line


def print_coverage() -> float:
    print("Statements inside functions that the runs execute:")
    counts: dict[str, Counter[bool]] = defaultdict(Counter)
    for area, files in sources.files_by_area().items():
        for file in files:
            counts[area].update(
                lines.start in runs_by_line(file) for lines in sources.statements(sources.text_of(file))
            )
    counts["All"] = sum(counts.values(), Counter())
    for area, count in counts.items():
        print(f"  {area:40} {count[True]:5} of {count.total():5}  {count[True] / count.total():5.1%}")
    return counts["All"][True] / counts["All"].total()


def lot(text: str) -> bytes:
    """Each thing has its own lot, so that a larger count leaves the draw so far as it was."""
    return hashlib.sha256(text.encode()).digest()


def runs_for(edit: Edit) -> list[str]:
    """Return the runs that execute an edit. The tasks take turns, so that the first few runs differ most."""
    turns: Counter[str] = Counter()
    places = {}
    for name in sorted(runs_by_line(edit.file)[edit.line], key=lot):
        task = SUITE.run(name).task
        turns[task] += 1
        places[name] = turns[task], COVERAGE.seconds[name]
    return sorted(places, key=places.__getitem__)


def try_edits(edits: Sequence[Edit], runs: Sequence[str]) -> list[Failure]:
    failures = failures_with(sources.edited_texts(edits), runs)
    what = edits[0].name if len(edits) == 1 else f"{len(edits)} edits"
    print(f"With {what}, {len(failures)} of {len(runs)} runs fail.", file=sys.stderr)
    return failures


def search(runs: Mapping[Edit, Sequence[str]], trial: Trial) -> dict[Edit, Failure]:
    """Return a failure for each edit that is caught. An edit counts only where a run fails with that edit alone."""
    caught: dict[Edit, Failure] = {}

    def try_alone(edit: Edit, names: Sequence[str]) -> None:
        if names and (failures := trial([edit], names)):
            caught[edit] = failures[0]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda edit: try_alone(edit, runs[edit][:FIRST_RUNS]), runs))
        survivors = [edit for edit in runs if edit not in caught]
        further = sorted({name for edit in survivors for name in runs[edit][FIRST_RUNS:FURTHER_RUNS]})
        # Most survivors change nothing. Where runs fail with all of them, each is tried alone in a few of those.
        while survivors and further and (failed := [failure.run for failure in trial(survivors, further)]):
            suspects = [[name for name in runs[edit] if name in failed][:FIRST_RUNS] for edit in survivors]
            list(pool.map(try_alone, survivors, suspects))
            if not caught.keys() & set(survivors):
                break
            survivors, further = [edit for edit in survivors if edit not in caught], failed
    return caught


def print_results(drawn: Sequence[Edit], caught: Mapping[Edit, Failure]) -> float:
    """A survivor that nobody has read counts against the suite."""
    readings = yaml.safe_load(READINGS.read_text())
    counts = Counter("caught, crash" if failure.is_crash else "caught, silent" for failure in caught.values())
    for edit in sorted(set(drawn) - caught.keys()):
        kind = next((kind for kind in readings if edit.name in readings[kind]), "unread")
        counts[kind] += 1
        print(f"\n{kind}: {edit.name}, which {len(runs_for(edit))} runs execute\n  {edit.shown()}")
        print(f"  {readings.get(kind, {}).get(edit.name, f'Read it, and enter it in {READINGS.name}.')}")
    print("", *(f"{count:4} {kind}" for kind, count in counts.items()), sep="\n")
    changing = len(drawn) - counts["harmless"]
    print(f"Caught {len(caught)} of the {changing} edits that change anything (target {CAUGHT_TARGET:.0%}).")
    return len(caught) / max(changing, 1)


if __name__ == "__main__":
    sys.exit(not main())
