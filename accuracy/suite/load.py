"""Find and load a suite file, refusing every mistake before anything launches."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from accuracy.suite.mistakes import Mistake, run_mistakes, structure_mistakes
from accuracy.suite.model import Run, Suite
from accuracy.suite.schema import SCHEMA, RecipeSpec, RunSpec, Settings, SuiteSpec, TaskSpec
from accuracy.yamlfile import Document, read_document

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries scripts/ and groundtruth/ inside the package; a clone has them beside it.
INSTALLED = (PACKAGE / "scripts").is_dir()
BUILT_IN = (PACKAGE if INSTALLED else PACKAGE.parent) / "scripts" / "suite.yaml"
OWN_SUITE = Path("accuracy.yaml")


def is_in_installed_package(path: Path) -> bool:
    """An installed package never writes into itself."""
    return INSTALLED and path.resolve().is_relative_to(PACKAGE)


def load_suite(path: Path | None = None) -> Suite:
    return suite_of(read_document(path or (OWN_SUITE if os.path.lexists(OWN_SUITE) else BUILT_IN), SCHEMA))


def suite_of(document: Document) -> Suite:
    def refuse(mistakes: Iterable[Mistake]) -> None:
        for location, problem in mistakes:
            raise document.error(location, problem)

    spec = document.validate(SuiteSpec)
    refuse(structure_mistakes(spec))
    home = document.path.absolute().parent
    tasks = dict(spec.tasks)
    # On Python 3.13.0, pydantic crashes when it first builds a model inside a comprehension.
    for name in () if tasks else spec.runs:
        tasks[name] = TaskSpec(runs=[name])
    runs = {}
    for name in spec.runs:
        task = next(task for task in tasks if name in tasks[task].runs)
        calibrated = {platform: by_run[name] for platform, by_run in spec.calibrated.items() if name in by_run}
        runs[name] = Run(name, task, home, _filled_in(spec, name), *_recipe(spec, name), calibrated)
        if spec.runs[name].own_truth:
            runs[name] = with_own_truth(runs[name])
        refuse(run_mistakes(runs[name]))
    default = spec.default or [name for name, task in tasks.items() if not task.opt_in]
    groundtruth = Path(os.path.normpath(home.resolve() / spec.groundtruth))
    return Suite(document.path, groundtruth, default, spec.jobs, tasks, runs)


def with_own_truth(run: Run) -> Run:
    recipe = run.recipe.model_copy(update={"reference": run.name, "shard_counts": [], "stored_truth": True})
    return replace(run, recipe_name=run.name, recipe=recipe, shared_recipe=(run.recipe_name, run.recipe))


def _filled_in(spec: SuiteSpec, name: str) -> RunSpec:
    """Give a run the suite's defaults, its default script and the rules of its fact sets."""
    run = spec.runs[name]
    update = {key: getattr(spec.defaults, key) for key in Settings.model_fields if key not in run.model_fields_set}
    update["env"] = spec.defaults.env | run.env
    update["facts"] = {fact: rule for named in run.proves for fact, rule in spec.fact_sets[named].items()} | run.facts
    if spec.scripts is not None and run.script is None and run.command is None:
        update["script"] = str(Path(spec.scripts, f"{name}.sh"))
    return run.model_copy(update=update)


def _recipe(spec: SuiteSpec, name: str) -> tuple[str, RecipeSpec]:
    """A run that names no recipe shares its reference's, or is one itself."""
    owner = spec.runs[name].reference or name
    run = spec.runs[owner]
    if run.recipe:
        return run.recipe, spec.recipes[run.recipe]
    shared = run.model_dump(include={"steps", "limits", "platform_limits", "replicas"})
    return owner, RecipeSpec(reference=owner, **shared)
