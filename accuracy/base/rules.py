"""Hold a run of the change to the base's rules, so that a change cannot set the bar for itself."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

from accuracy.errors import UsageError
from accuracy.suite.limit import Limit
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.schema import FactRule


class Pairs:
    """Which run of the base each run of the change is, even under another name."""

    def __init__(self, suite: Suite, base: Suite, tasks: Sequence[str], all_tasks: bool) -> None:
        self._base = base
        before, now = (_selected(side, tasks, all_tasks) for side in (base, suite))
        removed = [run for run in base.runs.values() if not suite.has_run(run.name)]
        # The same command would train these in the base. A matrix may choose other runs whenever it gains a value.
        unselected = [
            run for run in before.values() if run.name not in now and suite.has_run(run.name) and not run.matrix
        ]

        self._renamed: dict[str, Run] = {}
        gone = {run.name: run for run in [*removed, *unselected]}
        new = [run for run in suite.runs.values() if not base.has_run(run.name)] if gone else []
        for _, name, old_name in sorted(
            (-_likeness(old, run), run.name, old.name)
            for run in new
            for old in gone.values()
            if _may_be_renamed(old, run)
        ):
            if name not in self._renamed and old_name in gone:
                self._renamed[name] = gone.pop(old_name)
        self.removed = [run.name for run in removed if run.name in gone]
        self.unselected = [run.name for run in unselected]

    def same_run(self, name: str) -> Run | None:
        return self._base.run(name) if self._base.has_run(name) else self._renamed.get(name)

    def answers_to(self, run: Run) -> Run | None:
        """Return the base's run whose numbers this one must have. A known defect's own numbers are wrong."""
        same = self.same_run(run.name)
        if run.spec.has_only_facts and (same is None or same.spec.has_only_facts):
            return None
        if same and same.spec.known_defect:
            return self._base.run((same.as_mode or same).recipe.reference)
        return same or self.same_run(run.recipe.reference)


def _selected(suite: Suite, tasks: Sequence[str], all_tasks: bool) -> dict[str, Run]:
    runs: dict[str, Run] = {}
    for name in [*tasks, *(suite.all_tasks if all_tasks else [])] or suite.default_tasks:
        with suppress(UsageError):  # The change adds this name.
            runs |= suite.named([name])
    return runs


def _may_be_renamed(old: Run, new: Run) -> bool:
    """A run with a truth of its own could hide any bug in that truth, so it may succeed any other such run."""
    have_own_truths = all(run.is_reference and run.recipe.stored_truth for run in (old, new))
    only_adds_flags = old.is_reference == new.is_reference and set(_launch(old)) <= set(_launch(new))
    return have_own_truths or only_adds_flags


def _likeness(old: Run, new: Run) -> float:
    return SequenceMatcher(None, _launch(old), _launch(new)).ratio()


def _launch(run: Run) -> list[str]:
    command = run.spec.command or [str(run.spec.script)]
    return [*command, *run.spec.args, *(f"{name}={value}" for name, value in run.spec.env.items())]


def under_rules_of(base: Run, run: Run) -> Run:
    """Return the run as the change launches it, with the base's limits, bounds and marker.

    The facts that prove a mode stay the change's own, since they follow from how it is launched.
    """
    if base.shared_recipe and not run.shared_recipe:
        run = run.with_own_truth()  # The base's limits for the run itself are too tight for its reference.
    proofs = {name: rule for name, rule in run.spec.facts.items() if name not in bounds(base)}
    spec = {
        "rank_limit": base.spec.rank_limit,
        # A change may not hide a bug by ending the run before it shows.
        "last_step": run.spec.last_step if len(run.steps) >= len(base.steps) else base.spec.last_step,
        "replicas": base.spec.replicas,
        "facts": proofs | bounds(base),
        # A change may mend a known defect and remove its marker. It may not add one.
        "known_defect": base.spec.known_defect if run.spec.known_defect else None,
    }
    recipe = {"replicas": base.recipe.replicas, "facts": base.recipe.facts, "shard_counts": base.recipe.shard_counts}
    return _with_limits(_updated(run, spec, recipe), base, base.recipe.limits)


def for_its_own_truth(base: Run, run: Run) -> Run:
    """The change's truth records what the change checks. Of that, the base still decides how closely."""
    if base.as_mode and not run.shared_recipe:
        base = base.as_mode  # The change's run answers to its reference's truth.
    # A defect's size may move with the curve, so a marker that the base has too may be brought up to date.
    own = {"known_defect": run.spec.known_defect if base.spec.known_defect else None, "last_step": run.spec.last_step}
    recorded = {"facts": run.recipe.facts, "shard_counts": run.recipe.shard_counts}
    return _with_limits(_updated(under_rules_of(base, run), own, recorded), base, run.recipe.limits)


def new_in_recipe_of(reference: Run, run: Run) -> Run:
    """A new mode has limits of its own, but can be compared only in what the base's reference run logs."""
    logged = {"facts": reference.recipe.facts, "shard_counts": reference.recipe.shard_counts}
    return _with_limits(_updated(run, {}, logged), run, reference.recipe.limits)


def bounds(run: Run) -> dict[str, FactRule]:
    """Return the rules that limit a result, such as the largest error of a component."""
    return {name: rule for name, rule in run.spec.facts.items() if rule.otherwise == "regression" and not rule.by_rank}


def platforms(*runs: Run) -> list[str]:
    """Return the platforms that have limits of their own."""
    sources = [source for run in runs for source in (run.recipe.platform_limits, run.spec.platform_limits)]
    return list(dict.fromkeys(name for source in [*sources, *(run.calibrated for run in runs)] for name in source))


def _with_limits(run: Run, source: Run, metrics: Collection[str]) -> Run:
    """Calibrations stay what they are, since only a launch shows which of them holds."""
    spec: dict[str, object] = {"limits": {}, "platform_limits": {}, "reference_limits": {}}
    shared, calibrated = run.shared_recipe, source.calibrated
    if shared:
        shared = shared[0], shared[1].model_copy(update=_limits_by_hand(source.as_mode or source, metrics))
    if shared and not source.shared_recipe:
        # The source's calibrations held against its reference too.
        calibrated = {
            platform: [*stored, *(own.model_copy(update={"against": "reference"}) for own in stored)]
            for platform, stored in calibrated.items()
        }
    limited = _updated(run, spec, _limits_by_hand(source, metrics))
    return replace(limited, calibrated=calibrated, calibrated_against=source.calibrated_against, shared_recipe=shared)


def _limits_by_hand(run: Run, metrics: Collection[str]) -> dict[str, object]:
    """Return the keys of a recipe that give a run with no limits of its own those of this one."""

    def checked(limits: Mapping[str, Limit]) -> dict[str, Limit]:
        return {metric: limit for metric, limit in limits.items() if metric in metrics}

    by_platform = {platform: checked(run.platform_limits(platform)) for platform in platforms(run)}
    return {"limits": checked(run.limits_by_hand("")), "platform_limits": by_platform}


def _updated(run: Run, spec: Mapping[str, object], recipe: Mapping[str, object]) -> Run:
    return replace(run, spec=run.spec.model_copy(update=spec), recipe=run.recipe.model_copy(update=recipe))
