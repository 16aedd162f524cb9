"""What a change does to the gate itself. No verdict shows that, so a reviewer is told in words."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from accuracy.base.proof import COMPILED
from accuracy.base.rules import Pairs, platforms
from accuracy.base.training import Sides
from accuracy.errors import UsageError
from accuracy.results.findings import name_steps
from accuracy.suite.limit import Calibration, Limit
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.truth.changes import Origin, movements
from accuracy.truth.schema import Truth
from accuracy.truth.store import read_truth

SHOWN_NAMES = 8
SIDE_COLUMN = re.compile(r"_(?:shard\d+of|repeat)\d+$")
# Files that take effect only through an install.
INSTALLED = re.compile(
    r".*\.lock|(?:requirements|constraints).*\.txt|environment\.ya?ml|CMakeLists\.txt|setup\.(?:py|cfg)|pyproject\.toml"
)


def some(names: Iterable[object]) -> str:
    listed = list(map(str, names))
    more = f" and {len(listed) - SHOWN_NAMES} more" if len(listed) > SHOWN_NAMES else ""
    return ", ".join(listed[:SHOWN_NAMES]) + more


def truth_files(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.glob("[!.]*.*.yaml") if path.is_file()}


def truth_notices(old_files: Mapping[str, Path], new_files: Mapping[str, Path]) -> Iterator[str]:
    """The added ones come last, so that many of them cannot bury one that was rewritten."""
    for name in [*sorted(old_files), *sorted(new_files.keys() - old_files.keys())]:
        old, new = old_files.get(name), new_files.get(name)
        if new is None:
            yield f"The change removes the truth {name}."
        elif not (old and filecmp.cmp(old, new, shallow=False)):
            try:
                yield from _rewritten(read_truth(old) if old else None, read_truth(new))
            except UsageError as error:
                yield f"The change rewrites the truth {name}, and one of its versions cannot be read: {error}"


def suite_notices(suite: Suite, pairs: Pairs) -> Iterator[str]:
    if pairs.removed:
        yield f"The change drops {_runs(pairs.removed)}: removed from the suite, and not judged."
    if pairs.unselected:
        yield f"The change drops {_runs(pairs.unselected)} from this check: still in the suite, but no longer selected."
    concerned = defaultdict(list)
    for run in suite.runs.values():
        old = pairs.same_run(run.name)
        for weakening in _weakenings(old, run) if old else []:
            concerned[weakening].append(run.name)
    for weakening, names in concerned.items():
        yield f"The change {weakening} ({some(names)})."


def new_run_notice(run: Run, reference: Run | None) -> str:
    baseline = f"the base's {reference.name}" if reference else "the change's own truth or reference"
    limits = ", ".join(f"{name} {limit}" for name, limit in run.limits(run.default_platform).items())
    return f"The run {run.name} is new. It is compared with {baseline}, under its own limits: {limits or 'none'}."


def comparison_notices(sides: Sides, has_suite: bool) -> Iterator[str]:
    """Say what was compared, and what was not."""
    repository = sides.repository
    limits = ", under the base's limits" if has_suite else ""
    same = "" if repository.changed else " No tracked file differs from it."
    yield f"The working tree was judged against the base, {repository.base_name}{limits}.{same}"
    if count := repository.commits_missing_here():
        yield (
            f"The base has {count} commit{'s' if count > 1 else ''} that the working tree lacks, and any "
            "difference may come from there. Merge the base, or name the commit that `git merge-base` prints."
        )
    if built := [
        path for path in sorted(repository.changed) if path.suffix in COMPILED or INSTALLED.fullmatch(path.name)
    ]:
        yield (
            f"The change edits {some(built)}. Both sides trained with the same installed packages, and compiled code "
            "is not traced. Unless the runs build it themselves, these edits were not compared."
        )
    if shared := sorted(sides.shared & sides.untracked.new):
        yield f"Both sides read these untracked files: {some(shared)}. `git add` those that belong to the change."
    if sides.change and (own := sorted(sides.change.untracked_read() & sides.base.without)):
        yield f"Only the change had these untracked files: {some(own)}. If they are data, add them to .gitignore."
    if reason := sides.base.why_no_namespace:
        yield (
            f"The sides had no private mount namespace ({reason}). So what a run wrote outside its copy of the working "
            "tree, such as a cache, may have served the other side."
        )


def _runs(names: Sequence[str]) -> str:
    return f"the run{'s' if len(names) > 1 else ''} {some(names)}"


def _rewritten(old: Truth | None, new: Truth) -> Iterator[str]:
    subject, reason = f"the truth of {new.recipe} on {new.platform}", f'Reason given: "{new.reason}".'
    if old is None:
        yield f"The change adds {subject}. {reason}"
    elif old != new:
        if old.revision == new.revision and old.reason == new.reason:
            how = f"without `update`: it is still revision {old.revision}, and no new reason is given."
        else:
            how = f"(revision {old.revision} -> {new.revision}). {reason}"
        yield f"The change rewrites {subject} {how} {' '.join(_sizes(old, new)) or 'No recorded value changed.'}"


def _sizes(old: Truth, new: Truth) -> Iterator[str]:
    moved = [move for move in movements(old, new) if move.new != move.old and not SIDE_COLUMN.search(move.metric)]
    for move in moved:
        yield (
            f"Largest change of {move.metric}: {abs(move.new - move.old):.3g} at step {move.step} "
            f"({move.old:.10g} -> {move.new:.10g})."
        )
    if len(lost := np.setdiff1d(old.table.steps, new.table.steps)):
        yield f"It no longer has {name_steps(lost)}."
    if len(gained := np.setdiff1d(new.table.steps, old.table.steps)):
        yield f"It gains {name_steps(gained)}."
    if columns := [name for name in old.table.columns if name not in new.table.columns]:
        yield f"It no longer has {some(columns)}."
    if not (moved or len(lost) or len(gained) or columns) and old.table != new.table:
        yield "It differs in its gaps, its shards, its repeats or a new column."
    if changes := [change for change in Origin.of(old).changes_to(Origin.of(new)) if change.name != "commit"]:
        yield f"Changed: {some(changes)}."


def _weakenings(old: Run, new: Run) -> Iterator[str]:
    """Each completes the sentence `The change ...`."""
    yield from _loosened_limits(old, new)
    if old.name != new.name:
        yield f"renames the run {old.name}"
    if new.spec.known_defect and new.spec.known_defect != old.spec.known_defect:
        verb = "edits" if old.spec.known_defect else "marks"
        yield f'{verb} a known defect: "{new.spec.known_defect.reason}"'
    if len(steps := np.setdiff1d(old.step_array, new.step_array)):
        yield f"stops checking {name_steps(steps)}"
    if len(new.reporters) < len(old.reporters):
        yield f"checks fewer ranks: {len(old.reporters)} -> {len(new.reporters)}"
    elif columns := [name for name in old.replicas if name not in new.replicas]:
        yield f"stops checking that the ranks agree in {some(columns)}"
    if keys := [key for key in ("combine", "segments", "read") if getattr(old.spec, key) != getattr(new.spec, key)]:
        yield f"edits how the logs are read: {some(keys)}"
    if old.recipe.stored_truth and not new.recipe.stored_truth:
        yield "stops checking against a stored truth"
    yield from _weakened_facts(old, new)


def _weakened_facts(old: Run, new: Run) -> Iterator[str]:
    unchecked = [name for name in old.spec.facts if name not in new.spec.facts]
    if unchecked := [*unchecked, *(name for name in old.recipe.facts if name not in new.recipe.facts)]:
        yield f"stops checking the facts {some(unchecked)}"
    for name, rule in old.spec.facts.items():
        if new.spec.facts.get(name, rule) != rule:
            before, after = (run.spec.facts[name].model_dump(exclude_defaults=True) for run in (old, new))
            yield f"edits the rule for the fact {name}: {before} -> {after}"


def _loosened_limits(old: Run, new: Run) -> Iterator[str]:
    yield from _loosened(old, new, "")
    if old.as_mode or new.as_mode:
        yield from _loosened(old.as_mode or old, new.as_mode or new, " against the reference")


def _loosened(old: Run, new: Run, against: str) -> Iterator[str]:
    """Say each once, for the widest case in which it holds."""
    said = set()
    for platform in ["", *platforms(old, new)]:
        for measured in [None, *old.calibrations(platform), *new.calibrations(platform)]:
            settings = " ".join([*measured.flags, *(measured.precision or [])]) if measured else ""
            where = against + (f" on {platform}" if platform else "") + (f" with {settings}" if settings else "")
            limits = _limits(new, platform, measured)
            for metric, before in _limits(old, platform, measured).items():
                after = limits.get(metric)
                if (metric, before, after) not in said:
                    said.add((metric, before, after))
                    if after is None:
                        yield f"stops checking {metric}{where}"
                    elif after.is_looser_than(before):
                        yield f"loosens the limit of {metric}{where}: {before} -> {after}"


def _limits(run: Run, platform: str, like: Calibration | None) -> dict[str, Limit]:
    """Return the limits of a plain launch, or of one like that which a calibration measured."""
    limits = run.limits_in_force(platform)
    for calibration in run.calibrations(platform):
        if like and calibration.holds_for(like.flags, like.precision or run.precision):
            limits |= run.limits_of_calibration(calibration, platform)
    return limits
