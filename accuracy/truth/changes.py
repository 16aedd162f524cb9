"""What differs between a truth and a later run, or the next revision."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from accuracy.redaction import redact_value
from accuracy.suite.limit import Limit
from accuracy.truth.schema import Truth


@dataclass(frozen=True)
class Change:
    name: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.name} {self.old or '(none)'} -> {self.new or '(none)'}"


@dataclass(frozen=True)
class Movement:
    """The largest absolute change of one column. A mean would let a rise and a fall cancel."""

    metric: str
    step: int
    old: float
    new: float


@dataclass(frozen=True)
class Origin:
    """Where some numbers came from."""

    flags: Mapping[str, str]
    facts: Mapping[str, str]
    environment: Mapping[str, str]
    commit: str | None

    @classmethod
    def of(cls, truth: Truth) -> "Origin":
        """A truth that was recorded with a secret in it must not show that in a report."""
        flags, facts, environment = (
            {name: redact_value(name, value) for name, value in stated.items()}
            for stated in (truth.flags, truth.facts, truth.environment)
        )
        return cls(flags, facts, environment, truth.commit)

    def shared_with(self, later: "Origin") -> list[str]:
        """Name what both sides recorded. Of the rest, nobody can say that it did not change."""
        kinds = {
            "flag": self.flags.keys() & later.flags.keys(),
            "digest": self.facts.keys() & later.facts.keys(),
            "version": (self.environment.keys() & later.environment.keys()) - {"device", "gpu", "processor"},
        }
        return [kind for kind, names in kinds.items() if names]

    def changes_to(self, later: "Origin") -> list[Change]:
        """List what both sides recorded and differs, the likeliest causes first."""
        pairs = [(self.flags, later.flags), (self.facts, later.facts), (self.environment, later.environment)]
        if self.commit and later.commit:
            pairs.append(({"commit": self.commit}, {"commit": later.commit}))
        return [
            Change(name, old[name], new[name])
            for old, new in pairs
            for name in old
            if new.get(name, old[name]) != old[name]
        ]


def loosened_limits(truth: Truth, run: str, limits: Mapping[str, Limit]) -> list[Change]:
    return [
        Change(metric, str(old), str(limits.get(metric, "unchecked")))
        for metric, old in truth.limits.get(run, {}).items()
        if metric not in limits or limits[metric].is_looser_than(old)
    ]


def movements(old: Truth, new: Truth) -> list[Movement]:
    steps, old_rows, new_rows = np.intersect1d(old.table.steps, new.table.steps, return_indices=True)
    found = []
    for name in filter(old.table.columns.__contains__, new.table.columns):
        before, after = old.table.columns[name][old_rows], new.table.columns[name][new_rows]
        known = np.flatnonzero(np.isfinite(before) & np.isfinite(after))
        if len(known):
            row = known[np.abs(after[known] - before[known]).argmax()]
            found.append(Movement(name, int(steps[row]), float(before[row]), float(after[row])))
    return found
