"""A loaded suite: it makes each run from the keys that apply to it, and knows which runs a task stands for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from accuracy.errors import UsageError
from accuracy.redaction import remember_secrets
from accuracy.suite.matrix import Matrix
from accuracy.suite.mistakes import reference_mistakes, run_mistakes
from accuracy.suite.run import Run
from accuracy.suite.schema import Described, RecipeSpec, RunSpec, Segments, SuiteSpec, TaskSpec, merge_keys
from accuracy.yamlfile import Document, suggestion

# The runs of all matrices that have a known defect are also a task, with this name.
KNOWN_DEFECTS = "known-defects"
# The keys of a reference run that make up its recipe, if it names none.
RECIPE_KEYS = ("steps", "limits", "platform_limits", "replicas", "shard_counts", "stored_truth")


@dataclass(frozen=True, eq=False)
class Suite:
    """The runs of a matrix are made only when they are asked for, so a large matrix costs other tasks nothing."""

    document: Document
    spec: SuiteSpec
    matrices: Mapping[str, Matrix]
    groundtruth: Path
    # What the command line says of all runs, in place of the suite and the logs.
    platform: str | None = None
    segments: Segments | None = None
    encoding: str | None = None

    @property
    def path(self) -> Path:
        return self.document.path

    @cached_property
    def tasks(self) -> dict[str, Described]:
        tasks: dict[str, Described] = dict(self.spec.tasks)
        # On Python 3.13.0, pydantic crashes when it first builds a model inside a comprehension.
        for name in [] if tasks else self.spec.runs:
            tasks[name] = TaskSpec(runs=[name])
        tasks |= {name: matrix.spec for name, matrix in self.matrices.items()}
        if KNOWN_DEFECTS not in tasks and self._defect_runs():
            tasks[KNOWN_DEFECTS] = Described(about="The runs of the matrices that are known to fail")
        return tasks

    @property
    def all_tasks(self) -> list[str]:
        """The tasks of `--all`."""
        return [name for name, task in self.tasks.items() if not task.opt_in]

    @property
    def default_tasks(self) -> list[str]:
        return self.spec.default or self.all_tasks

    def runs_of_task(self, task: str) -> list[str]:
        if task in self.matrices:
            return self.matrices[task].fixed_runs
        declared = self.tasks[task]
        names = [self.proper_name(name) for name in declared.runs] if isinstance(declared, TaskSpec) else []
        return list(dict.fromkeys([*names, *(self._defect_runs() if task == KNOWN_DEFECTS else [])]))

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Every run of every task. A matrix has many more, which `run` makes."""
        names = [name for task in self.tasks for name in self.runs_of_task(task)]
        return {run.name: run for run in self.in_order(map(self.run, names))}

    def matrix_of(self, name: str) -> Matrix | None:
        if name in self.spec.runs:
            return None
        return next((matrix for matrix in self.matrices.values() if matrix.owns(name)), None)

    def proper_name(self, name: str) -> str:
        """Return the name under which a run is reported. A matrix also takes its values in any other order."""
        matrix = self.matrix_of(name)
        if matrix:
            return name if name in matrix.spec.runs else matrix.name_of(matrix.values_of(name))
        if name not in self.spec.runs:
            named = [name for matrix in self.matrices.values() for name in matrix.spec.runs]
            raise UsageError(f"no run is called {name!r}. {suggestion(name, [*self.spec.runs, *named])}")
        return name

    def has_run(self, name: str) -> bool:
        if not self.matrix_of(name):
            return name in self.spec.runs
        try:
            self.proper_name(name)
        except UsageError:
            return False
        return True

    def run(self, name: str) -> Run:
        """Return any run by its name. A mistake in its keys is refused with its file and line."""
        name = self.proper_name(name)
        if name not in self._made:
            run = self._made[name] = self._make_run(name)
            remember_secrets(run.command, run.spec.env)
        return self._made[name]

    def named(self, names: Iterable[str]) -> dict[str, Run]:
        """Return the runs of these tasks, aliases or runs, by their names."""
        aliases = {alias: name for name, task in self.tasks.items() for alias in [name, *task.aliases]}
        chosen: dict[str, Run] = {}
        for name in names:
            if name in aliases:
                runs = [replace(self.run(run), task=aliases[name]) for run in self.runs_of_task(aliases[name])]
            elif name in self.spec.runs or self.matrix_of(name):
                runs = [self.run(name)]
            else:
                choices = [*aliases, *self.spec.runs]
                raise UsageError(f"no task or run is called {name!r}. {suggestion(name, choices)}")
            for run in runs:
                chosen.setdefault(run.name, run)
        return chosen

    def select(self, names: Iterable[str]) -> list[Run]:
        """Return the runs of these names, and those that they cannot be judged without."""
        chosen = list(self.named(names).values())
        if not chosen:
            raise UsageError(f"every task in {self.path} is opt-in, so nothing would run. Name one with --task.")
        return self.with_partners(chosen)

    def with_partners(self, runs: Sequence[Run]) -> list[Run]:
        """With no stored truth, a run needs its reference, and a reference needs a run to be compared with."""
        unrecorded = [run for run in runs if not run.recipe.stored_truth and not run.spec.has_only_facts]
        followed = {run.recipe.reference for run in unrecorded if not run.is_reference}
        lonely = [run for run in unrecorded if run.is_reference and run.name not in followed]
        followers = [follower for reference in lonely for follower in self._followers(reference)]
        return self.in_order([*runs, *map(self.run, followed), *followers])

    def with_references(self, runs: Sequence[Run]) -> list[Run]:
        return self.in_order([*runs, *(self.run((run.as_mode or run).recipe.reference) for run in runs)])

    def in_order(self, runs: Iterable[Run]) -> list[Run]:
        """Return each run once: first the listed ones in the order of the file, and then those of the matrices."""
        places = {name: number for number, name in enumerate([*self.spec.runs, *self.matrices])}

        def place(run: Run) -> list[int]:
            if run.matrix is None:
                return [places[run.name]]
            return [places[run.matrix], *self.matrices[run.matrix].position(run.name)]

        by_name: dict[str, Run] = {}
        for run in runs:
            by_name.setdefault(run.name, run)
        return sorted(by_name.values(), key=place)

    def left_out(self, runs: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the tasks that have none of these runs, and the tasks that have some of them but not all."""
        names = set(runs)
        touched = set(map(self.matrix_of, names))
        not_run, partly_run = [], []
        for task in self.tasks:
            is_untouched = task in self.matrices and self.matrices[task] not in touched
            if is_untouched or (task not in self.matrices and names.isdisjoint(self.runs_of_task(task))):
                not_run.append(task)
            elif not names.issuperset(self.runs_of_task(task)):
                partly_run.append(task)
        return tuple(not_run), tuple(partly_run)

    @cached_property
    def _made(self) -> dict[str, Run]:
        return {}

    def _defect_runs(self) -> list[str]:
        return [name for matrix in self.matrices.values() if not matrix.spec.opt_in for name in matrix.defect_runs]

    def _followers(self, reference: Run) -> Iterator[Run]:
        """Yield the runs that answer to a reference. In a matrix, one of them is enough."""
        neighbours = self.matrices[reference.matrix].neighbours(reference.name) if reference.matrix else ()
        for run in map(self.run, neighbours):
            if run.recipe.reference == reference.name:
                yield run
                return
        yield from (run for run in self.runs.values() if run.recipe.reference == reference.name)

    def _make_run(self, name: str) -> Run:
        keys, matrix = self._keys(name), self.matrix_of(name)
        head = self._keys(keys.reference) if keys.reference else keys
        self._refuse(name, reference_mistakes(name, keys, head, self.spec))
        recipe_name, recipe = self._recipe(keys.reference or name, head)
        listing_tasks = [task for task, spec in self.tasks.items() if isinstance(spec, TaskSpec) and name in spec.runs]
        run = Run(
            name=name,
            task=next(iter(listing_tasks), matrix.name if matrix else name),
            home=self.path.absolute().parent,
            spec=keys,
            recipe_name=recipe_name,
            recipe=recipe,
            calibrated={platform: runs[name] for platform, runs in self.spec.calibrated.items() if name in runs},
            platform=self.platform,
            matrix=matrix.name if matrix else None,
            options=matrix.values_of(name) if matrix else None,
        )
        if keys.own_truth and not (matrix and run.is_reference):
            run = run.with_own_truth()
        self._refuse(name, run_mistakes(run))
        return run

    def _keys(self, name: str) -> RunSpec:
        """Return a run's own keys, with the suite's defaults and the command line's overrides."""
        matrix = self.matrix_of(name)
        own = matrix.keys_of(name) if matrix else self.spec.runs[name]
        keys = merge_keys([self.spec.defaults, own])
        update: dict[str, object] = {"segments": self.segments or keys.segments}
        if self.encoding:
            update["read"] = keys.read.model_copy(update={"encoding": self.encoding})
        if self.spec.scripts is not None and keys.script is None and keys.command is None:
            update["script"] = str(Path(self.spec.scripts, f"{matrix.name if matrix else name}.sh"))
        if keys.reference:
            update["reference"] = self.proper_name(keys.reference)
        return keys.model_copy(update=update)

    def _recipe(self, reference: str, keys: RunSpec) -> tuple[str, RecipeSpec]:
        """Return the recipe that a run names, or else the one that its own keys make up, with the recipe's name."""
        if keys.recipe:
            recipe = self.spec.recipes[keys.recipe]
            return keys.recipe, recipe.model_copy(update={"reference": self.proper_name(recipe.reference)})
        own: dict[str, Any] = {key: getattr(keys, key) for key in RECIPE_KEYS} | {"facts": keys.recorded_facts}
        if keys.has_only_facts:
            own["stored_truth"] = False
        return reference, RecipeSpec.model_construct(reference=reference, **own)

    def _refuse(self, name: str, mistakes: Iterable[tuple[str, str]]) -> None:
        """Raise the first mistake, at the line that gave the run the key which is to blame."""
        for path, problem in mistakes:
            key = path.split("/", 1)
            matrix = self.matrix_of(name)
            if matrix is None:
                raise self.document.error(["runs", name, *key], problem)
            places = [place for place, layer in matrix.layers_of(name) if key[0] in layer.model_fields_set]
            raise matrix.error([*places[-1], *key] if places else [], f"in the run {name}: {problem}")
