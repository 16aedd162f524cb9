"""`--touching`: choose from the map the runs that execute some places."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from accuracy.coverage.map import CoverageMap, read_map
from accuracy.coverage.source import Place, name_lines, portable_name
from accuracy.coverage.trace import Runs, union
from accuracy.suite.model import Suite
from accuracy.suite.run import Run

# With more runs than this to choose from, only some are taken.
FEW_RUNS = 6


@dataclass(frozen=True)
class Choice:
    # The runs that the map shows to execute the places.
    runs: Sequence[Run]
    # Runs that come close to the lines for which it shows none. An edit may have led them there.
    nearest: Sequence[Run]
    # What the user must be told: what the map does not know, and how many runs were left out.
    notices: Sequence[str]


def choose_runs(suite: Suite, places: Sequence[Place], candidates: Sequence[Run], takes_all: bool) -> Choice:
    """A run with a known defect is never chosen. It fails anyway, so it vouches for nothing."""
    coverage_map = read_map(suite.groundtruth)
    if not coverage_map.seconds:
        no_map = f"{suite.groundtruth} has no map of which runs execute what. Make it with `check --all --coverage`."
        return Choice([], [], [no_map])

    usable = {run.name: run for run in candidates if not run.spec.known_defect}
    unmapped = [name for name in usable if name not in coverage_map.seconds]
    reaching: list[Runs] = []
    close: list[Runs] = []
    notices = []
    for place in places:
        file = portable_name(place.path, suite.path.resolve().parent)
        known = coverage_map.look_up(file, place.all_statements)
        unreached = []
        for statement in place.statements:
            groups = _among(usable, known[place.witness(statement)])
            reaching += groups
            if not groups:
                unreached.append(statement)
        # Any large file has some lines that nothing executes.
        if unreached and (place.lines is not None or unreached == place.statements):
            functions = {place.witness(statement).function for statement in unreached}
            close += _closest(coverage_map, file, functions, usable) + _among(usable, [frozenset(unmapped)])
            notices.append(_not_in_the_map(place, place.lines_of(unreached), file in coverage_map.files))

    runs = _some_of(reaching, usable, coverage_map.seconds, takes_all)
    if len(runs) < (count := len(union(reaching))):
        notices.append(f"{count} runs execute this code, and these {len(runs)} were chosen. --all takes them all.")
    if unmapped:
        notices.append(
            f"The map lacks {len(unmapped)} of the runs, such as {unmapped[0]}. Add them with `check --coverage`."
        )
    missing = [group for group in close if takes_all or group.isdisjoint(run.name for run in runs)]
    return Choice(runs, _some_of(missing, usable, coverage_map.seconds, takes_all), notices)


def _among(usable: Iterable[str], groups: Iterable[Runs]) -> list[Runs]:
    return [within for group in set(groups) if (within := group.intersection(usable))]


def _closest(coverage_map: CoverageMap, file: str, functions: Iterable[str], usable: Iterable[str]) -> list[Runs]:
    """Return the runs that enter each of these functions, or else those that use anything in the file."""
    in_functions = _among(usable, (coverage_map.runs_in(file, function) for function in functions))
    in_file = union(coverage_map.runs_in(file, function) for function in coverage_map.files.get(file, ()))
    return in_functions or _among(usable, [in_file])


def _not_in_the_map(place: Place, lines: set[int], knows_the_file: bool) -> str:
    if not knows_the_file:
        return f"The map does not know {place.name}. Either no run uses that file, or it is newer than the map."
    where = place.name if place.lines is None else f"{place.name}:{name_lines(lines)}"
    return f"The map has no run that executes {where}. Either none does, or that code is newer than the map."


def _some_of(
    groups: Sequence[Runs], runs: Mapping[str, Run], seconds: Mapping[str, float], takes_all: bool
) -> list[Run]:
    """Take a run from every group, with as few runs as that needs. Then add quick ones with other options."""
    everyone = union(groups)
    if takes_all or len(everyone) <= FEW_RUNS:
        return [run for name, run in runs.items() if name in everyone]

    waiting = {frozenset(name for name in group if _would_notice(runs[name], group)) or group for group in set(groups)}
    noticing, left = union(waiting), [runs[name] for name in sorted(everyone)]
    chosen: list[Run] = []
    seen: set[tuple[str, str]] = set()

    def worth(run: Run) -> tuple[int, bool, float]:
        variety_for_its_time = (1 + len(_values_of(run) - seen)) / (1 + seconds.get(run.name, 0) * run.spec.ranks)
        return sum(run.name in group for group in waiting), run.name in noticing, variety_for_its_time

    while left and (waiting or len(chosen) < FEW_RUNS):
        best = max(left, key=worth)
        left.remove(best)
        chosen.append(best)
        seen |= _values_of(best)
        waiting = {group for group in waiting if best.name not in group}
    return chosen


def _would_notice(run: Run, executing: Runs) -> bool:
    """A run with no stored truth is compared only with its reference. A bug that both execute may cancel out."""
    return run.recipe.stored_truth or run.spec.has_only_facts or run.recipe.reference not in executing


def _values_of(run: Run) -> set[tuple[str, str]]:
    return {("task", run.task), ("recipe", run.recipe_name), *(run.options or {}).items()}
