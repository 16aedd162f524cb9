"""Find and load a suite file, and refuse the mistakes in its structure before anything is launched."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from accuracy.errors import UsageError
from accuracy.suite.combinations import Condition, TooHardError
from accuracy.suite.matrix import TOO_HARD, Matrix
from accuracy.suite.model import Suite
from accuracy.suite.schema import SCHEMA, FactRule, MatrixSpec, RunSpec, SuiteSpec, TaskSpec, step_numbers
from accuracy.yamlfile import Document, Location, read_document, suggestion

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries scripts/ and groundtruth/ inside the package; a clone has them beside it.
INSTALLED = (PACKAGE / "scripts").is_dir()
BUILT_IN = (PACKAGE if INSTALLED else PACKAGE.parent) / "scripts" / "suite.yaml"
OWN_SUITE = Path("accuracy.yaml")
# The folder of a check holds these files beside the folders of its runs.
RESERVED_NAMES = re.compile(r"result\.json|junit\.xml|report\.(?:md|html)")
# With these, the runs of a matrix are still chosen within seconds.
MAX_VALUES, MAX_FIXED_RUNS = 400, 5000

Mistakes = Iterator[tuple[Location, str]]
Keys = TypeVar("Keys", bound=RunSpec)


def is_in_installed_package(path: Path) -> bool:
    """An installed package never writes into itself."""
    return INSTALLED and path.resolve().is_relative_to(PACKAGE)


def may_write_truth(suite: Suite, is_named: bool) -> bool:
    """The built-in truth is ours. Only someone who works in our clone, or names the folder, means to change it."""
    if is_in_installed_package(suite.groundtruth):
        return False
    return is_named or suite.path != BUILT_IN or Path.cwd().is_relative_to(BUILT_IN.parents[1])


def find_suite() -> Path:
    """Return the nearest accuracy.yaml here or further up in the git repository, or else the built-in suite."""
    here = Path.cwd()
    for depth, folder in enumerate([here, *here.parents]):
        if os.path.lexists(folder / OWN_SUITE):
            return Path(*[".."] * depth, OWN_SUITE)
        if os.path.lexists(misspelt := folder / OWN_SUITE.with_suffix(".yml")):
            raise UsageError(f"a suite is called {OWN_SUITE}. Rename {misspelt}, or name it with --suite.")
        if (folder / ".git").is_dir() or folder == BUILT_IN.parents[1]:
            break
    return BUILT_IN


def default_log_root(named_suite: Path | None) -> Path:
    """A check that is started in a subfolder of a project belongs with the project's other checks."""
    with suppress(UsageError):  # Loading the suite meets the same error, and reports it.
        if named_suite is None and (found := find_suite()) != BUILT_IN:
            return found.parent / "logs"
    return Path("logs")


def load_suite(path: Path | None = None) -> Suite:
    return suite_of(read_document(path or find_suite(), SCHEMA))


def suite_of(document: Document) -> Suite:
    spec = document.validate(SuiteSpec)
    home = document.path.absolute().parent
    runs = {name: _with_fact_sets(keys, spec, document, ["runs", name]) for name, keys in spec.runs.items()}
    matrices = {name: _load_matrix(name, spec, document) for name in spec.matrix}
    groundtruth = Path(os.path.normpath(home.resolve() / spec.groundtruth))
    suite = Suite(document, spec.model_copy(update={"runs": runs}), matrices, groundtruth)

    for matrix in matrices.values():
        for location, problem in _matrix_mistakes(matrix, suite):
            raise matrix.error(location, problem)
    for check in _unknown_names, _task_mistakes, _recipe_mistakes:
        for location, problem in check(suite):
            raise document.error(location, problem)
    for name in spec.runs:
        suite.run(name)
    return suite


def _load_matrix(name: str, suite: SuiteSpec, document: Document) -> Matrix:
    spec, location = suite.matrix[name], ["matrix", name]
    if isinstance(spec, str):
        path = document.path.parent / spec
        if not path.is_file():
            raise document.error(location, f"there is no {path}; paths start at the suite's folder")
        document, location = read_document(path, None), []
        spec = document.validate(MatrixSpec)

    def expand(keys: Keys, *place: str | int) -> Keys:
        return _with_fact_sets(keys, suite, document, [*location, *place])

    parts = {
        "options": {
            option: {value: expand(keys, "options", option, value) for value, keys in values.items()}
            for option, values in spec.options.items()
        },
        "overrides": [expand(keys, "overrides", number) for number, keys in enumerate(spec.overrides)],
        "runs": {run: expand(keys, "runs", run) for run, keys in spec.runs.items()},
    }
    return Matrix(name, expand(spec).model_copy(update=parts), document, location)


def _with_fact_sets(keys: Keys, suite: SuiteSpec, document: Document, location: Location) -> Keys:
    """Write out the rules that `proves` names. A later set overrides an earlier one, and `facts` overrides all."""
    if not keys.proves:
        return keys
    rules: dict[str, FactRule] = {}
    for number, name in enumerate(keys.proves):
        if name not in suite.fact_sets:
            problem = f"no fact set is called {name!r}. {suggestion(name, suite.fact_sets)}"
            raise document.error([*location, "proves", number], problem)
        rules |= suite.fact_sets[name]
    return keys.model_copy(update={"facts": rules | keys.facts})


def _unknown_run(suite: Suite, location: Location, name: str | None) -> Mistakes:
    try:
        if name is not None:
            suite.proper_name(name)
    except UsageError as error:
        yield location, str(error)


def _unknown_standard(suite: Suite, location: Location, keys: RunSpec) -> Mistakes:
    """Check the reference or recipe that some keys name."""
    yield from _unknown_run(suite, [*location, "reference"], keys.reference)
    if keys.recipe is not None and keys.recipe not in suite.spec.recipes:
        problem = f"no recipe is called {keys.recipe!r}. {suggestion(keys.recipe, suite.spec.recipes)}"
        yield [*location, "recipe"], problem


def _unknown_names(suite: Suite) -> Mistakes:
    spec = suite.spec
    if not spec.runs and not spec.matrix:
        yield ["runs"], "the key 'runs' is missing or empty; add a run, or a `matrix`"
    for number, name in enumerate(spec.default or []):
        if name not in suite.tasks:
            yield ["default", number], f"no task is called {name!r}. {suggestion(name, suite.tasks)}"
    for name, recipe in spec.recipes.items():
        yield from _unknown_run(suite, ["recipes", name, "reference"], recipe.reference)
    for name, keys in spec.runs.items():
        yield from _unknown_standard(suite, ["runs", name], keys)
    for name, task in spec.tasks.items():
        for number, run in enumerate(task.runs):
            yield from _unknown_run(suite, ["tasks", name, "runs", number], run)
    for platform, by_run in spec.calibrated.items():
        for name in by_run:
            yield from _unknown_run(suite, ["calibrated", platform, name], name)


def _task_mistakes(suite: Suite) -> Mistakes:
    spec, taken = suite.spec, set[str]()
    for name in spec.matrix:
        if name in spec.tasks or name in spec.runs:
            yield ["matrix", name], f"{name!r} already names a task or a run; rename one"
    for name, task in suite.tasks.items():
        for alias, key in (name, []), *((alias, ["aliases"]) for alias in task.aliases):
            is_its_only_run = isinstance(task, TaskSpec) and task.runs == [alias]
            if alias in taken or (suite.has_run(alias) and not is_its_only_run):
                place = "matrix" if name in spec.matrix else "tasks"
                yield [place, name, *key], f"{alias!r} already names another task or a run; rename one"
            taken.add(alias)
    for name, keys in spec.runs.items():
        if spec.tasks and not any(name in task.runs for task in spec.tasks.values()):
            yield ["runs", name], f"the run {name!r} is in no task, so it would never be checked; add it to one"
        if RESERVED_NAMES.fullmatch(name):
            yield ["runs", name], f"{name!r} is the name of a report in the log folder; rename the run"
        if keys.own_truth and name in spec.recipes:
            yield ["runs", name, "own_truth"], f"its truth would be that of the recipe {name!r}; rename the run"


def _recipe_mistakes(suite: Suite) -> Mistakes:
    for name, recipe in suite.spec.recipes.items():
        if not step_numbers(recipe.steps):
            if recipe.limits or not recipe.facts:
                yield ["recipes", name, "steps"], "a recipe with no steps has `facts` to record, and no `limits`"
        elif "loss" not in recipe.limits:
            yield ["recipes", name, "limits"], "a recipe must limit the loss; add `limits: {loss: {atol: 1e-6}}`"
        if suite.run(recipe.reference).spec.recipe != name:
            yield ["recipes", name, "reference"], f"{recipe.reference!r} trains another recipe; name a run of {name!r}"
    listed = list(map(suite.run, suite.spec.runs))
    followed = {run.recipe.reference for run in listed if not run.is_reference}
    for run in listed:
        # To look for a partner in the matrices takes a second, so that is asked last.
        is_compared = run.recipe.stored_truth or run.spec.has_only_facts or run.name in followed
        if not is_compared and len(suite.with_partners([run])) == 1:
            place = ["recipes", run.spec.recipe] if run.spec.recipe else ["runs", run.name]
            yield [*place, "stored_truth"], "with no stored truth and one run, nothing is compared; add a run"


def _matrix_mistakes(matrix: Matrix, suite: Suite) -> Mistakes:
    yield from _unknown_settings(matrix)
    yield from _size_mistakes(matrix)
    spec = matrix.spec
    parts: dict[tuple[str | int, ...], RunSpec] = {(): spec}
    parts |= {("options", option, value): keys for option, own in spec.options.items() for value, keys in own.items()}
    parts |= {("overrides", number): keys for number, keys in enumerate(spec.overrides)}
    parts |= {("runs", name): keys for name, keys in spec.runs.items()}
    for location, keys in parts.items():
        yield from _unknown_standard(suite, location, keys)
    for name in spec.runs:
        if suite.matrix_of(name) is not matrix or RESERVED_NAMES.fullmatch(name):
            yield ["runs", name], f"{name!r} already names another run, or a report; rename this one"
    try:
        yield from _unreachable_parts(matrix)
    except TooHardError:
        yield ["never"], TOO_HARD


def _unknown_settings(matrix: Matrix) -> Mistakes:
    """Check every option and value that a part of the matrix refers to."""
    spec = matrix.spec
    conditions: list[tuple[Location, Mapping[str, Iterable[str | None]]]] = []
    conditions += [(["never", number], rule) for number, rule in enumerate(spec.never)]
    conditions += [(["overrides", number, "where"], keys.where) for number, keys in enumerate(spec.overrides)]
    conditions += [(["runs", name, "options"], _as_condition(keys.options)) for name, keys in spec.runs.items()]
    conditions += [(["reference_takes"], {option: [None] for option in spec.reference_takes})]
    for location, condition in conditions:
        for option, values in condition.items():
            for value in values:
                if problem := matrix.unknown_setting(option, value):
                    yield [*location, option], problem


def _as_condition(values: Mapping[str, str]) -> Condition:
    return {option: [value] for option, value in values.items()}


def _size_mistakes(matrix: Matrix) -> Mistakes:
    spec = matrix.spec
    sizes = sorted(map(len, spec.options.values()), reverse=True)
    if sum(sizes) > MAX_VALUES:
        yield ["options"], f"the options have {sum(sizes)} values, and the limit is {MAX_VALUES}; split the matrix"
    counts: list[tuple[Location, int]] = [(["options"], math.prod(sizes[:2]))]
    counts.append((["reference_takes"], math.prod(len(spec.options[option]) for option in spec.reference_takes)))
    for number, override in enumerate(spec.overrides):
        if override.known_defect:
            counts.append((["overrides", number], math.prod(map(len, override.where.values()))))
    for location, count in counts:
        if count > MAX_FIXED_RUNS:
            yield location, f"this needs {count:,} runs, and the limit is {MAX_FIXED_RUNS:,}; split the matrix"


def _unreachable_parts(matrix: Matrix) -> Mistakes:
    """A value that no run can have would look guarded, and never be trained."""
    space = matrix.space
    if matrix.spec.known_defect:
        yield (
            ["known_defect"],
            "a defect of every run would leave nothing guarded; say `where` it is, under `overrides`",
        )
    for option, values in space.options.items():
        for value in values:
            if space.complete({option: value}) is None:
                yield ["never"], f"these rules leave no run with {option}={value}; loosen them, or remove that value"
    for name, keys in matrix.spec.runs.items():
        if not space.allows(matrix.values_of(name)):
            yield ["runs", name], f"`never` rules out the values of the run {name!r}; change one of the two"
        if keys.model_fields_set <= {"options"} and (other := matrix.name_of(keys.options)) != name:
            yield ["runs", name], f"{name!r} and {other!r} are the same run; remove one"
