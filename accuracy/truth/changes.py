"""What differs between a truth and a later run, or the next revision."""

from collections.abc import Mapping
from dataclasses import dataclass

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
        return cls(truth.flags, truth.facts, truth.environment, truth.commit)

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
    before, after = old.table(), new.table()
    sizes = (after - before).abs()
    steps = {
        name: int(sizes.index.to_numpy()[sizes[name].argmax()]) for name in after.columns if sizes[name].notna().any()
    }
    return [Movement(name, step, float(before[name][step]), float(after[name][step])) for name, step in steps.items()]
