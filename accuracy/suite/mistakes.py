"""What can be wrong with one run whose keys all have the right type.

Each function yields the key that is to blame, and the problem. A check may rely on the ones before it, so only the
first mistake may be taken.
"""

import re
from collections.abc import Iterator

from accuracy.suite.run import Run
from accuracy.suite.schema import LOG_DIR, STDOUT, RunSpec, SuiteSpec, step_numbers
from accuracy.yamlfile import suggestion

Mistakes = Iterator[tuple[str, str]]
# These describe a whole recipe, so only its reference can have them.
REFERENCE_KEYS = ("steps", "shard_counts", "stored_truth", "recorded_facts")


def reference_mistakes(name: str, keys: RunSpec, reference_keys: RunSpec, suite: SuiteSpec) -> Mistakes:
    """Check what a run answers to. For a run that names no reference, `reference_keys` are its own."""
    follows = keys.reference not in (None, name)
    if keys.recipe and keys.reference:
        yield "reference", "a recipe names its own reference; give `recipe` or `reference`, not both"
    if name in suite.runs and (keys.recipe or follows):
        for key in REFERENCE_KEYS:
            if getattr(keys, key) != RunSpec.model_fields[key].default:
                yield key, f"`{key}` is that of the run's recipe or reference; remove it here"
    if follows and reference_keys.reference not in (None, keys.reference):
        yield "reference", f"{keys.reference!r} has its own reference, {reference_keys.reference!r}; name one reference"
    if not reference_keys.recipe and not (follows and name in suite.runs):
        yield from _own_recipe_mistakes(name, reference_keys, suite)


def _own_recipe_mistakes(name: str, reference_keys: RunSpec, suite: SuiteSpec) -> Mistakes:
    """Check a reference that names no recipe, so that its own keys make one up."""
    if reference_keys.steps is None or not (step_numbers(reference_keys.steps) or reference_keys.steps == 0):
        yield "steps", "say which steps it logs, as in `steps: 30`, or give it a `reference` or `recipe`"
    if reference_keys.steps == 0 and not (reference_keys.facts or reference_keys.recorded_facts):
        yield "steps", "a run with no steps checks only facts; say which steps it logs, or give it `facts`"
    if reference_keys.steps != 0 and "loss" not in reference_keys.limits:
        yield "limits", "a run must limit the loss; add `limits: {loss: {atol: 1e-6}}`"
    if name in suite.recipes:
        yield "recipe", f"its truth would be that of the recipe {name!r}; add `recipe: {name}` or rename it"


def run_mistakes(run: Run) -> Mistakes:
    yield from _truth_mistakes(run)
    yield from _launch_mistakes(run)
    yield from _rank_mistakes(run)
    yield from _limit_mistakes(run)


def _truth_mistakes(run: Run) -> Mistakes:
    spec = run.spec
    if spec.reference and spec.reference != (run.as_mode or run).recipe.reference:
        head = (run.as_mode or run).recipe.reference
        yield "reference", f"{spec.reference!r} has its own reference, {head!r}; name one reference"
    if spec.reference_limits and not spec.own_truth:
        yield "reference_limits", "these are for a run with `own_truth: true`; add that, or use `limits`"
    if run.as_mode and run.as_mode.is_reference:
        yield "own_truth", "a reference run always has its own truth; remove this"
    if spec.own_truth and spec.known_defect:
        yield "own_truth", "a known defect must not be recorded as a truth; remove one of the two"
    if spec.last_step is not None and (run.as_mode or run).is_reference:
        yield "last_step", "a reference run must train all the steps of its truth; remove this, or change `steps`"
    if spec.last_step is not None and not run.steps:
        yield "last_step", "the run would end before the first step that is checked; raise it"
    if spec.known_defect and run.is_reference and not spec.has_only_facts:
        yield "known_defect", "a reference run is the truth of the others, so it cannot have a known defect"


def _launch_mistakes(run: Run) -> Mistakes:
    spec = run.spec
    if (spec.script is None) == (spec.command is None):
        yield "command", "give either `command`, an argument list, or `script`, a file for bash"
    elif spec.script is not None and not (run.home / spec.script).is_file():
        yield "script", f"there is no {run.home / spec.script}; paths start at the suite's folder"
    if len(spec.logs) > 1 and {STDOUT, LOG_DIR} & set(spec.logs):
        yield "logs", f"give {STDOUT}, {LOG_DIR} or globs, not a mixture"
    for name in spec.env:
        if not re.fullmatch(r"[^=\0]+", name):
            yield "env", f"{name!r} cannot be the name of an environment variable"
    if spec.read.pattern is not None and (problem := _pattern_problem(spec.read.pattern, spec.read.loss_field)):
        yield "read/pattern", problem


def _pattern_problem(pattern: str, loss_field: str | None) -> str | None:
    try:
        groups = re.compile(pattern).groupindex
    except (re.error, OverflowError, RecursionError) as error:
        return f"not a regular expression: {error}"
    return None if (loss_field or "loss") in groups else r"it needs a group named loss, as in 'L=(?P<loss>\S+)'"


def _rank_mistakes(run: Run) -> Mistakes:
    spec, count = run.spec, len(run.reporters)
    if max(run.reporters) >= spec.ranks or len(set(run.reporters)) < count:
        yield "reports", f"name each rank once, from 0 to {spec.ranks - 1}; `ranks` says how many there are"
    if spec.combine == "one" and count > 1:
        yield "reports", "with `combine: one`, name the one rank that reports"
    if spec.shards is not None and (len(spec.shards) != count or len(set(spec.shards)) != max(spec.shards) + 1):
        yield "shards", f"give each of the {count} ranks a shard, numbered from 0 without gaps"
    for fact, rule in spec.facts.items():
        if rule.by_rank is not None and len(rule.by_rank) != count:
            yield f"facts/{fact}", f"by_rank needs one value for each of the {count} ranks"


def _limit_mistakes(run: Run) -> Mistakes:
    known = run.recipe.limits
    by_platform = [*run.spec.platform_limits.values(), *run.recipe.platform_limits.values()]
    calibrated = [calibration.limits for stored in run.calibrated.values() for calibration in stored]
    if run.spec.rank_limit.noise:
        yield "rank_limit", "`noise` cannot be the limit between ranks; give `atol` or `rtol`"
    if known and not run.steps:
        yield "limits", "a run with no steps has no metrics to limit; remove the limits, or say which steps it logs"
    for limits in run.spec.limits, run.spec.reference_limits, *by_platform, *calibrated:
        for metric in limits.keys() - known.keys():
            yield "limits", f"the recipe has no metric {metric!r}. {suggestion(metric, known)}"
