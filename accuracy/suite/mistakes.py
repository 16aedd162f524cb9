"""What can be wrong with a suite whose keys and types are all right."""

import re
from collections.abc import Collection, Iterator

from accuracy.suite.model import Run
from accuracy.suite.schema import LOG_DIR, STDOUT, RecipeSpec, RunSpec, SuiteSpec, step_numbers
from accuracy.yamlfile import Location, suggestion

Mistake = tuple[Location, str]
# An invocation's folder holds these beside the runs' folders.
RESERVED = re.compile(r"result\.json|junit\.xml|report\.(?:md|html)")


def structure_mistakes(spec: SuiteSpec) -> Iterator[Mistake]:
    """Each check relies on those before it, so only the first mistake may be taken."""
    yield from _unknown_names(spec)
    yield from _task_mistakes(spec)
    for name, run in spec.runs.items():
        yield from _unknown_fact_sets(spec, name, run)
        yield from _membership_mistakes(spec, name, run)
        yield from _own_truth_mistakes(spec, name, run)
    for name, recipe in spec.recipes.items():
        yield from _recipe_mistakes(spec, name, recipe)


def run_mistakes(run: Run) -> Iterator[Mistake]:
    for key, problem in (*_launch_mistakes(run), *_rank_mistakes(run), *_limit_mistakes(run)):
        yield ["runs", run.name, *key.split("/", 1)], problem


def _unknown_names(spec: SuiteSpec) -> Iterator[Mistake]:
    def known(location: Location, name: str | None, kind: str, choices: Collection[str]) -> Iterator[Mistake]:
        if name is not None and name not in choices:
            yield location, f"no {kind} is called {name!r}. {suggestion(name, choices)}"

    for index, name in enumerate(spec.default or []):
        yield from known(["default", index], name, "task", spec.tasks or spec.runs)
    for name, recipe in spec.recipes.items():
        yield from known(["recipes", name, "reference"], recipe.reference, "run", spec.runs)
    for name, run in spec.runs.items():
        yield from known(["runs", name, "recipe"], run.recipe, "recipe", spec.recipes)
        yield from known(["runs", name, "reference"], run.reference, "run", spec.runs)
    for name, task in spec.tasks.items():
        for index, member in enumerate(task.runs):
            yield from known(["tasks", name, "runs", index], member, "run", spec.runs)
    for platform, by_run in spec.calibrated.items():
        for name in by_run:
            yield from known(["calibrated", platform, name], name, "run", spec.runs)


def _unknown_fact_sets(spec: SuiteSpec, name: str, run: RunSpec) -> Iterator[Mistake]:
    for index, fact_set in enumerate(run.proves):
        if fact_set not in spec.fact_sets:
            problem = f"no fact set is called {fact_set!r}. {suggestion(fact_set, spec.fact_sets)}"
            yield ["runs", name, "proves", index], problem


def _task_mistakes(spec: SuiteSpec) -> Iterator[Mistake]:
    taken: set[str] = set()
    for name, task in spec.tasks.items():
        for alias, key in (name, []), *((alias, ["aliases"]) for alias in task.aliases):
            if alias in taken or (alias in spec.runs and task.runs != [alias]):
                yield ["tasks", name, *key], f"{alias!r} already names another task or a run; rename one"
            taken.add(alias)
    for name in spec.runs:
        if spec.tasks and not any(name in task.runs for task in spec.tasks.values()):
            yield ["runs", name], f"the run {name!r} is in no task, so it would never be checked; add it to one"
        if RESERVED.fullmatch(name):
            yield ["runs", name], f"{name!r} is the name of a report in the log folder; rename the run"


def _membership_mistakes(spec: SuiteSpec, name: str, run: RunSpec) -> Iterator[Mistake]:
    follows = run.reference not in (None, name)
    if run.recipe and run.reference:
        yield ["runs", name, "reference"], "a recipe names its own reference; give `recipe` or `reference`, not both"
    if (run.recipe or follows) and run.steps is not None:
        yield ["runs", name, "steps"], "the steps are those of the run's recipe or reference; remove them here"
    if run.reference and follows:
        other = spec.runs[run.reference]
        head = spec.recipes[other.recipe].reference if other.recipe else other.reference or run.reference
        if head != run.reference:
            yield ["runs", name, "reference"], f"{run.reference!r} itself answers to {head!r}; name one reference"
    elif not run.recipe:
        if run.steps is None or not step_numbers(run.steps):
            yield ["runs", name], "say which steps it logs, as in `steps: 30`, or give it a `reference` or `recipe`"
        if "loss" not in run.limits:
            yield ["runs", name, "limits"], "a run must limit the loss; add `limits: {loss: {atol: 1e-6}}`"
        if name in spec.recipes:
            yield ["runs", name], f"its truth would be that of the recipe {name!r}; add `recipe: {name}` or rename it"


def _own_truth_mistakes(spec: SuiteSpec, name: str, run: RunSpec) -> Iterator[Mistake]:
    reference = spec.recipes[run.recipe].reference if run.recipe else run.reference or name
    if run.reference_limits and not run.own_truth:
        yield (
            ["runs", name, "reference_limits"],
            "these are for a run with `own_truth: true`; add that, or use `limits`",
        )
    if run.own_truth and reference == name:
        yield ["runs", name, "own_truth"], "a reference run's truth is its own already; remove this"
    if run.own_truth and run.known_defect:
        yield ["runs", name, "own_truth"], "a known defect must not be recorded as a truth; remove one of the two"
    if run.own_truth and name in spec.recipes:
        yield ["runs", name, "own_truth"], f"its truth would be that of the recipe {name!r}; rename the run"


def _recipe_mistakes(spec: SuiteSpec, name: str, recipe: RecipeSpec) -> Iterator[Mistake]:
    if not step_numbers(recipe.steps):
        if recipe.limits or not recipe.facts:
            yield ["recipes", name, "steps"], "a recipe with no steps has `facts` to record, and no `limits`"
    elif "loss" not in recipe.limits:
        yield ["recipes", name, "limits"], "a recipe must limit the loss; add `limits: {loss: {atol: 1e-6}}`"
    if spec.runs[recipe.reference].recipe != name:
        yield ["recipes", name, "reference"], f"{recipe.reference!r} trains another recipe; name a run of {name!r}"
    others = [run for other, run in spec.runs.items() if other != recipe.reference]
    if not recipe.stored_truth and not any(run.recipe == name or run.reference == recipe.reference for run in others):
        yield ["recipes", name, "stored_truth"], "with no stored truth and one run, nothing is compared; add a run"


def _launch_mistakes(run: Run) -> Iterator[tuple[str, str]]:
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
    if spec.known_defect and run.is_reference:
        yield "known_defect", "a reference run is the truth of the others, so it cannot have a known defect"


def _pattern_problem(pattern: str, loss_field: str | None) -> str | None:
    try:
        groups = re.compile(pattern).groupindex
    except (re.error, OverflowError, RecursionError) as error:
        return f"not a regular expression: {error}"
    return None if (loss_field or "loss") in groups else r"it needs a group named loss, as in 'L=(?P<loss>\S+)'"


def _rank_mistakes(run: Run) -> Iterator[tuple[str, str]]:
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


def _limit_mistakes(run: Run) -> Iterator[tuple[str, str]]:
    known = run.recipe.limits
    by_platform = [*run.spec.platform_limits.values(), *run.recipe.platform_limits.values()]
    calibrated = [calibration.limits for stored in run.calibrated.values() for calibration in stored]
    if run.spec.rank_limit.noise:
        yield "rank_limit", "ranks that saw the same data differ by no noise; give a bound"
    for limits in run.spec.limits, run.spec.reference_limits, *by_platform, *calibrated:
        for metric in limits.keys() - known.keys():
            yield "limits", f"the recipe has no metric {metric!r}. {suggestion(metric, known)}"
