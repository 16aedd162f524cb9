"""Hold a run of the change to the base's rules, so that a change cannot set the bar for itself."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from accuracy.suite.limit import Limit
from accuracy.suite.model import Suite
from accuracy.suite.run import Run
from accuracy.suite.schema import FactRule


def counterparts(suite: Suite, base: Suite) -> dict[str, Run]:
    """Return the base's run for each of the change's that has one: by its name, or else by what it launches."""
    found = {name: base.runs[name] for name in suite.runs if name in base.runs}
    gone = [run for run in base.runs.values() if run.name not in suite.runs]
    for run in suite.runs.values():
        renamed = next((old for old in gone if _launch(old) == _launch(run)), None)
        if renamed and run.name not in found:
            found[run.name] = renamed
            gone.remove(renamed)
    return found


def under_rules_of(base: Run, run: Run) -> Run:
    """Return the run as the change launches it, with the base's limits, bounds and marker.

    The facts that prove a mode stay the change's own, since they follow from how it is launched.
    """
    if base.shared_recipe and not run.shared_recipe:
        run = run.with_own_truth()  # The base's limits for the run itself are too tight for its reference.
    proofs = {name: rule for name, rule in run.spec.facts.items() if name not in bounds(base)}
    spec = {
        "rank_limit": base.spec.rank_limit,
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
    marker = {"known_defect": run.spec.known_defect if base.spec.known_defect else None}
    recorded = {"facts": run.recipe.facts, "shard_counts": run.recipe.shard_counts}
    return _with_limits(_updated(under_rules_of(base, run), marker, recorded), base, run.recipe.limits)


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


def _launch(run: Run) -> object:
    return run.spec.script, run.spec.command, run.spec.env, run.spec.cwd


def _with_limits(run: Run, source: Run, metrics: Collection[str]) -> Run:
    """Calibrations stay what they are, since only a launch shows which of them holds."""
    spec: dict[str, object] = {"limits": {}, "platform_limits": {}, "reference_limits": {}}
    shared, calibrated = run.shared_recipe, source.calibrated
    if shared:
        shared = shared[0], shared[1].model_copy(update=_limits_by_hand(source.as_mode or source, metrics))
    if shared and not source.shared_recipe:
        # The source's calibrations held against its reference too.
        calibrated = {
            platform: [*stored, *(one.model_copy(update={"against": "reference"}) for one in stored)]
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
