"""Find and load a suite file, refusing every mistake before anything launches."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import SCHEMA, SuiteSpec
from accuracy.yamlfile import Location, read_document, suggestion

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries scripts/ and groundtruth/ inside the package; a clone has them beside it.
INSTALLED = (PACKAGE / "scripts").is_dir()
BUILT_IN = (PACKAGE if INSTALLED else PACKAGE.parent) / "scripts" / "suite.yaml"

Mistakes = Iterator[tuple[Location, str]]


def load_suite(path: Path | None = None) -> Suite:
    path = path or BUILT_IN
    document = read_document(path, SCHEMA)
    spec = document.validate(SuiteSpec)
    for mistakes in _unknown_names(spec), _task_mistakes(spec), _recipe_mistakes(spec), _run_mistakes(spec, path):
        for location, problem in mistakes:
            raise document.error(location, problem)
    runs = {
        name: Run(
            name=name,
            task=next(task for task in spec.tasks if name in spec.tasks[task].runs),
            script=(path.parent / run.script).absolute(),
            spec=run.model_copy(update=spec.defaults.model_dump(exclude=run.model_fields_set)),
            recipe=spec.recipes[run.recipe],
        )
        for name, run in spec.runs.items()
    }
    default = spec.default or [name for name, task in spec.tasks.items() if not task.opt_in]
    groundtruth = Path(os.path.normpath(path.resolve().parent / spec.groundtruth))
    return Suite(path, groundtruth, default, spec.tasks, runs)


def _unknown_names(spec: SuiteSpec) -> Mistakes:
    def known(location: Location, name: str, kind: str, choices: Collection[str]) -> Mistakes:
        if name not in choices:
            yield location, f"no {kind} is called {name!r}. {suggestion(name, choices)}"

    for index, name in enumerate(spec.default or []):
        yield from known(["default", index], name, "task", spec.tasks)
    for name, recipe in spec.recipes.items():
        yield from known(["recipes", name, "reference"], recipe.reference, "run", spec.runs)
    for name, run in spec.runs.items():
        yield from known(["runs", name, "recipe"], run.recipe, "recipe", spec.recipes)
    for name, task in spec.tasks.items():
        for index, member in enumerate(task.runs):
            yield from known(["tasks", name, "runs", index], member, "run", spec.runs)


def _task_mistakes(spec: SuiteSpec) -> Mistakes:
    taken: set[str] = set()
    for name, task in spec.tasks.items():
        for alias in name, *task.aliases:
            if alias in taken or (alias in spec.runs and task.runs != [alias]):
                yield ["tasks", name], f"{alias!r} already names another task or a run; rename one"
            taken.add(alias)
    for name in spec.runs:
        if not any(name in task.runs for task in spec.tasks.values()):
            yield ["runs", name], f"the run {name!r} is in no task, so it would never be checked; add it to one"


def _recipe_mistakes(spec: SuiteSpec) -> Mistakes:
    for name, recipe in spec.recipes.items():
        if "loss" not in recipe.limits:
            yield ["recipes", name, "limits"], "a recipe must limit the loss; add `limits: {loss: {atol: 1e-6}}`"
        if spec.runs[recipe.reference].recipe != name:
            yield ["recipes", name, "reference"], f"{recipe.reference!r} trains another recipe; name a run of {name!r}"


def _run_mistakes(spec: SuiteSpec, path: Path) -> Mistakes:
    for name, run in spec.runs.items():
        recipe = spec.recipes[run.recipe]
        if not (path.parent / run.script).is_file():
            yield ["runs", name, "script"], f"there is no {path.parent / run.script}; paths start at the suite's folder"
        if run.shards is not None and (
            len(run.shards) != run.ranks or sorted(set(run.shards)) != list(range(len(set(run.shards))))
        ):
            yield ["runs", name, "shards"], f"give each of the {run.ranks} ranks a shard, numbered from 0 without gaps"
        for limits in run.limits, *run.platform_limits.values(), *recipe.platform_limits.values():
            for metric in limits.keys() - recipe.limits.keys():
                yield (
                    ["runs", name, "limits"],
                    f"the recipe has no metric {metric!r}. {suggestion(metric, recipe.limits)}",
                )
        for fact, rule in run.facts.items():
            if rule.by_rank is not None and len(rule.by_rank) != run.ranks:
                yield ["runs", name, "facts", fact], f"by_rank needs one value for each of the {run.ranks} ranks"
