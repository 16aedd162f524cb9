"""A matrix of a suite: which runs it stands for, what they are called, and which keys each one gets.

A run is named after the matrix and its values that are not plain, as in `modes+parallel=ddp+recompute=full`. The run
with only plain values is `modes+plain`.
"""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from accuracy.errors import UsageError
from accuracy.suite.combinations import Condition, Space, TooHardError, Values, cover_pairs, draw, holds
from accuracy.suite.schema import MatrixSpec, RunSpec, merge_keys
from accuracy.yamlfile import Document, Location, suggestion

PLAIN = "plain"
TOO_HARD = "the rules under `never` are so entangled that no allowed run could be found in time. Use fewer of them"


@dataclass(frozen=True, eq=False)
class Matrix:
    name: str
    spec: MatrixSpec
    # Where the matrix is written: in the suite's file, or at the top of a file of its own.
    document: Document
    location: Location

    def error(self, location: Location, problem: str) -> UsageError:
        return self.document.error([*self.location, *location], problem)

    @cached_property
    def space(self) -> Space:
        """All runs that are allowed."""
        return Space({option: list(values) for option, values in self.spec.options.items()}, self.spec.never)

    @cached_property
    def healthy_space(self) -> Space:
        """The allowed runs without a known defect. A run that fails anyway guards none of its values."""
        return Space(self.space.options, [*self.spec.never, *self._defect_conditions])

    def name_of(self, values: Mapping[str, str]) -> str:
        generated = self._generated_name(values)
        return self._own_names.get(generated, generated)

    def owns(self, name: str) -> bool:
        """Say whether a name is meant for a run of this matrix, even if it is misspelt."""
        prefix = f"{self.name}+"
        return name in self.spec.runs or name == prefix + PLAIN or (name.startswith(prefix) and "=" in name)

    def values_of(self, name: str) -> Values:
        """Return the value of every option in the run of this name."""
        if name in self.spec.runs:
            return self.space.plain | self.spec.runs[name].options
        values, settings = self.space.plain, name.removeprefix(f"{self.name}+")
        for setting in [] if settings == PLAIN else settings.split("+"):
            option, _, value = setting.partition("=")
            if problem := self.unknown_setting(option, value):
                raise UsageError(f"there is no run {name!r}: {problem}")
            values[option] = value
        if not self.space.allows(values):
            raise UsageError(f"there is no run {name!r}: `never` in the matrix {self.name} rules it out.")
        return values

    def unknown_setting(self, option: str, value: str | None = None) -> str | None:
        """Say what is wrong if the matrix has no such option, or the option no such value."""
        options = self.spec.options
        if option not in options:
            return f"the matrix {self.name} has no option {option!r}. {suggestion(option, options)}"
        if value is not None and value not in options[option]:
            return f"the option {option} has no value {value!r}. {suggestion(value, options[option])}"
        return None

    def layers_of(self, name: str) -> list[tuple[Location, RunSpec]]:
        """Return the parts of the matrix that give a run its keys, in the order in which they apply."""
        values = self.values_of(name)
        layers: list[tuple[Location, RunSpec]] = [([], self.spec)]
        layers += [(["options", option, value], self.spec.options[option][value]) for option, value in values.items()]
        for number, override in enumerate(self.spec.overrides):
            if holds(override.where, values):
                layers.append((["overrides", number], override))
        if name in self.spec.runs:
            layers.append((["runs", name], self.spec.runs[name]))
        return layers

    def keys_of(self, name: str) -> RunSpec:
        """Return the keys of one run. Unless they name a reference or recipe, it answers to a run of the matrix."""
        keys = merge_keys(layer for _, layer in self.layers_of(name))
        if keys.recipe or keys.reference or keys.has_only_facts:
            return keys
        values = self.values_of(name)
        reference = self.space.plain | {option: values[option] for option in self.spec.reference_takes}
        if not self.healthy_space.allows(reference):
            raise self.error(
                ["reference_takes"],
                f"{name} would be compared with {self.name_of(reference)}, which is ruled out or has a known defect. "
                "Change the plain values or `reference_takes`, or name a `reference`",
            )
        return keys.model_copy(update={"reference": self.name_of(reference)})

    def position(self, name: str) -> list[int]:
        """A sort key that puts plain values first, and so a reference before the runs that answer to it."""
        return [self.space.options[option].index(value) for option, value in self.values_of(name).items()]

    @cached_property
    def fixed_runs(self) -> list[str]:
        """The runs that every check of the matrix trains."""
        try:
            required = list(dict.fromkeys([*self.spec.runs, *self.defect_runs, *self._recorded_references()]))
            healthy = [self.values_of(name) for name in required if name not in self.defect_runs]
            covering = cover_pairs(self.healthy_space, healthy)
        except TooHardError as error:
            raise self.error(["never"], TOO_HARD) from error
        return sorted([*required, *map(self.name_of, covering)], key=self.position)

    @cached_property
    def defect_runs(self) -> list[str]:
        """The plainest run that shows each known defect, and the named runs that have one."""
        names = [self.name_of(values) for where in self._defect_conditions for values in self._plainest_with(where)]
        names += [name for name in self.spec.runs if any(layer.known_defect for _, layer in self.layers_of(name))]
        return list(dict.fromkeys(names))

    def explored_runs(self, count: int, seed: str) -> list[str]:
        """Return further runs, drawn at random. The same seed gives the same ones."""
        dice = random.Random(f"{seed} {self.name}")
        try:
            drawn = draw(self.healthy_space, count, map(self.values_of, self.fixed_runs), dice)
        except TooHardError as error:
            raise self.error(["never"], TOO_HARD) from error
        return list(map(self.name_of, drawn))

    def neighbours(self, name: str) -> Iterator[str]:
        """Yield the healthy runs that differ from this one in a single option that a reference does not take."""
        values = self.values_of(name)
        for option, own in self.space.options.items():
            for value in [] if option in self.spec.reference_takes else own:
                if value != values[option] and self.healthy_space.allows(values | {option: value}):
                    yield self.name_of(values | {option: value})

    def _generated_name(self, values: Mapping[str, str]) -> str:
        settings = [f"{option}={value}" for option, value in self.space.special(values).items()]
        return "+".join([self.name, *(settings or [PLAIN])])

    @cached_property
    def _own_names(self) -> dict[str, str]:
        """A named run with no keys of its own is just another name for its combination."""
        renamed = {name: run for name, run in self.spec.runs.items() if run.model_fields_set <= {"options"}}
        return {self._generated_name(run.options): name for name, run in renamed.items()}

    @cached_property
    def _defect_conditions(self) -> list[Condition]:
        conditions: list[Condition] = [override.where for override in self.spec.overrides if override.known_defect]
        for option, values in self.spec.options.items():
            conditions += [{option: [value]} for value, keys in values.items() if keys.known_defect]
        return conditions

    def _plainest_with(self, where: Condition) -> Iterator[Values]:
        """Yield a run for each combination that a condition names, clear of the other defects if that is possible."""
        other_defects = [condition for condition in self._defect_conditions if condition != where]
        clear = Space(self.space.options, [*self.spec.never, *other_defects])
        for values in self.space.combinations_of(where):
            yield clear.complete({option: values[option] for option in where}) or values

    def _recorded_references(self) -> Iterator[str]:
        """Yield the references that have a stored truth. An explored run may need any of them."""
        taken = {option: self.space.options[option] for option in self.spec.reference_takes}
        for name in map(self.name_of, self.healthy_space.combinations_of(taken)):
            keys = self.keys_of(name)
            if keys.reference == name and keys.stored_truth:
                yield name
