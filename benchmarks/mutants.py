"""How much of the training code does `check --all` execute, and how many random bugs in it does it catch?

    python benchmarks/mutants.py --seed 1                 trace every run, then try 100 edits
    python benchmarks/mutants.py --edits 0                only the coverage
    python benchmarks/mutants.py --seed 1 --no-launch     report what is known so far
    python benchmarks/mutants.py @FILE                    take further arguments from this file, one a line

Stop it at any time: the same command goes on from there. It exits 1 if the target is missed.
docs/evaluation.md has the result.
"""

import argparse
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import yaml
from mutation import sources, trials
from mutation.sources import Edit
from mutation.trials import CleanRun, Fate

TARGET = 0.9
# A person or a model has read these survivors, and says for each why it survives.
READINGS = Path(__file__).parent / "mutation" / "survivors.yaml"
SILENT, CRASH, BLIND, HARMLESS, UNREAD, OPEN = "caught, silent", "caught, crash", "blind", "harmless", "unread", "open"
Readings = dict[str, dict[str, str]]


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, fromfile_prefix_chars="@"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edits", type=int, default=100, help="how many to draw (default: 100)")
    parser.add_argument("--folder", type=Path, default=Path("logs/mutants"), help="what is known; one a commit")
    parser.add_argument("--task", action="append", default=[], help="a task or run; may be repeated (default: all)")
    parser.add_argument("--no-launch", action="store_true")
    args = parser.parse_args()

    runs = clean_runs(args.task, args.folder / "runs", launch=not args.no_launch)
    print_coverage(runs)
    if not args.edits:
        return True
    path = args.folder / "edits.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    executed = executed_edits(runs)
    fates = {edit: Fate(**known.get(edit.name, {})) for edit in draw(executed, args.seed, args.edits)}
    readings = yaml.safe_load(READINGS.read_text())
    first_runs = trials.covering(runs, executed)

    def save() -> None:
        write(path, known | {edit.name: asdict(fate) for edit, fate in fates.items()})

    if not args.no_launch:
        trials.Search(fates, launch_and_say, save).finish(first_runs)
        # Most survivors change nothing, and would pass every run. Those that matter are tried in all the others.
        blind = {edit: fate for edit, fate in fates.items() if edit.name in readings[BLIND]}
        trials.Search(blind, launch_and_say, save).finish(runs)
    kinds = {edit: kind_of(edit, fate, first_runs, runs, readings) for edit, fate in fates.items()}
    return print_fates(fates, kinds, readings)


def clean_runs(tasks: Sequence[str], folder: Path, launch: bool) -> list[CleanRun]:
    runs = []
    for name in trials.run_names(tasks):
        path = folder / f"{name}.json"
        if launch and not path.exists():
            print(f"Tracing {name}", file=sys.stderr)
            write(path, asdict(trials.trace(name)))
        if path.exists():
            runs.append(CleanRun(**json.loads(path.read_text())))
        if not path.exists() or runs[-1].verdict not in trials.GREEN:
            print(f"Left out: {name}, which has not passed without an edit")
    return [run for run in runs if run.verdict in trials.GREEN]


def executed_edits(runs: Sequence[CleanRun]) -> list[Edit]:
    files = [file for area in sources.files_by_area().values() for file in area]
    written = [edit for file in files for edit in sources.edits(file, text_of(file))]
    executed = [edit for edit in written if any(run.reaches(edit) for run in runs)]
    print(f"\nOf {len(written)} possible edits of arithmetic, {len(executed)} are on executed lines.")
    return executed


def draw(edits: Sequence[Edit], seed: int, count: int) -> list[Edit]:
    """Each edit has its own lot, so that a further run or a larger count leaves most of the draw as it was."""
    return sorted(edits, key=lambda edit: hashlib.sha256(f"{seed} {edit.name}".encode()).digest())[:count]


def launch_and_say(run: CleanRun, edits: Sequence[Edit]) -> trials.Trial:
    trial = trials.try_edits(run, edits)
    what = edits[0].name if len(edits) == 1 else f"{len(edits)} edits"
    outcome = trial.finding or ("the same bits" if trial.same_bits else "other bits, within the limits")
    print(f"{run.name} with {what}: {outcome[:100]}", file=sys.stderr)
    return trial


def print_coverage(runs: Sequence[CleanRun]) -> None:
    commits = sorted({str(run.commit)[:12] for run in runs})
    print(f"Statements inside functions that {len(runs)} runs execute, at commit {', '.join(commits)}:")
    counts = {area: Counter() for area in [*sources.AREAS, "All"]}
    for area, files in sources.files_by_area().items():
        for file in files:
            executed = {line for run in runs for line in run.lines.get(file, [])}
            counts[area].update(not executed.isdisjoint(lines) for lines in sources.statements(text_of(file)))
        counts["All"] += counts[area]
    for area, count in counts.items():
        print(f"  {area:40} {count[True]:5} of {count.total():5}  {count[True] / max(count.total(), 1):4.0%}")


def print_fates(fates: dict[Edit, Fate], kinds: dict[Edit, str], readings: Readings) -> bool:
    counts = Counter(kinds.values())
    for edit, fate in sorted(fates.items()):
        if (kind := kinds[edit]) in (BLIND, HARMLESS, UNREAD):
            bits = f"other bits in {fate.moved_in}" if fate.moved_in else "the same bits"
            print(f"\n{kind}: {edit.name}\n  {edit.shown()}\n  Runs that it passed: {len(fate.survived)}; {bits}.")
            print(f"  {readings.get(kind, {}).get(edit.name, f'Read it, and enter it in {READINGS.name}.')}")

    print("", *(f"{counts[kind]:4} {kind}" for kind in (SILENT, CRASH, BLIND, UNREAD, HARMLESS, OPEN)), sep="\n")
    # A survivor that nobody has read counts against the gate.
    caught, missed = counts[SILENT] + counts[CRASH], counts[BLIND] + counts[UNREAD]
    print(f"Caught, of the edits that change anything: {share(caught, missed)} (target {TARGET:.0%})")
    print(f"Caught, of those that change it silently: {share(counts[SILENT], missed)}")
    return not counts[OPEN] and caught >= TARGET * (caught + missed) > 0


def kind_of(
    edit: Edit, fate: Fate, first_runs: Sequence[CleanRun], runs: Sequence[CleanRun], readings: Readings
) -> str:
    if fate.caught_by:
        return CRASH if fate.crashed else SILENT
    if any(trials.is_due(edit, fate, run) for run in (runs if edit.name in readings[BLIND] else first_runs)):
        return OPEN
    return next((kind for kind in (BLIND, HARMLESS) if edit.name in readings[kind]), UNREAD)


def share(caught: int, missed: int) -> str:
    return f"{caught} of {caught + missed}, {caught / max(caught + missed, 1):.0%}"


def text_of(file: str) -> str:
    return sources.path_of(file).read_text(encoding="utf-8")


def write(path: Path, content: object) -> None:
    """An interruption leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(json.dumps(content))
    path.with_suffix(".new").replace(path)


if __name__ == "__main__":
    sys.exit(not main())
