"""Give a run's tensors the names that the expected side has for them.

A pipeline stage numbers its layers in its own way: its `2.linear1` may be `gpt.decoder.layers.1.linear1`. A parameter
is recognised by its initial values, and passes its prefix on to the modules around it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from accuracy.locate.layouts import CLOSE, match
from accuracy.locate.pieces import Held, Key

# The expected side's name, by a rank and the name that it uses.
Renames = dict[tuple[int, str], str]


def renames(want: Mapping[Key, Held], got: Mapping[Key, Held]) -> Renames:
    """Both sides are those of the first step."""
    expected = {name: held for (kind, name), held in want.items() if kind == "weight"}
    unknown = {name: held for (kind, name), held in got.items() if kind == "weight" and name not in expected}
    unclaimed = {name: held for name, held in expected.items() if ("weight", name) not in got}
    trained_as = _trained_names(want, expected)
    finder = _Finder({name: _lookalikes(name, held, unclaimed) for name, held in unknown.items()}, unknown)
    # Values that are unique settle most names. Their prefixes then settle constant weights, and elimination the rest.
    for may_be_tied in True, True, True, False:
        finder.settle(expected, ignoring=set() if may_be_tied else set(trained_as))
    found = {key: trained_as.get(name, name) for key, name in finder.found.items()}
    modules = {name for kind, name in want if kind == "out"}
    own: dict[int, list[str]] = defaultdict(list)
    for name, held in unknown.items():
        for rank in held:
            own[rank].append(name)
    for (kind, name), held in got.items():
        if kind == "out" and name not in modules:
            for rank in held:
                # A stage's wrapper around `llama.norm` has the prefix `llama`, and is not the whole of that module.
                other = finder.by_prefix(rank, name)
                if other and _count_within(other, expected) == _count_within(name, own[rank]):
                    found[rank, name] = other
            found |= {(rank, ours): theirs for rank in held for ours, theirs in _by_ending(name, modules).items()}
    return found


def _count_within(module: str, parameters: Iterable[str]) -> int:
    return sum(name.startswith(f"{module}.") for name in parameters)


def _lookalikes(name: str, held: Held, expected: Mapping[str, Held]) -> list[str]:
    """Return the expected parameters with these values: those with the same last name, if there are any."""
    alike = [other for other in expected if math.isclose(_largest(expected[other]), _largest(held), rel_tol=CLOSE)]
    same = [other for other in alike if (fit := match(expected[other], held)) and fit.distance < CLOSE]
    return [other for other in same if other.rpartition(".")[2] == name.rpartition(".")[2]] or same


def _largest(held: Held) -> float:
    """No layout changes the largest element, so it rules most parameters out cheaply."""
    return max(piece.largest for pieces in held.values() for piece in pieces)


def _trained_names(want: Mapping[Key, Held], expected: Mapping[str, Held]) -> dict[str, str]:
    """A tied parameter has several names, and the optimizer knows only the first."""
    values = {name: [(piece.norm, piece.waves[0]) for piece in held[min(held)]] for name, held in expected.items()}
    trained = {str(values[name]): name for name in reversed(list(expected)) if ("update", name) in want}
    others = [name for name in expected if ("update", name) not in want]
    return {name: trained[str(values[name])] for name in others if str(values[name]) in trained}


def _by_ending(name: str, modules: set[str]) -> dict[str, str]:
    """A root without parameters, such as a pipeline's loss, is known by a child whose name only one module has."""
    root, _, ending = name.partition(".")
    options = [other for other in modules if other.endswith(f".{ending}")]
    if not root.startswith("<") or len(options) != 1:
        return {}
    return {name: options[0], root: options[0].removesuffix(f".{ending}")}


class _Finder:
    def __init__(self, lookalikes: dict[str, list[str]], held: Mapping[str, Held]) -> None:
        self._open, self._held = lookalikes, held
        self._prefixes: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        self.found: Renames = {}

    def settle(self, expected: Mapping[str, Held], ignoring: set[str]) -> None:
        for name, lookalikes in list(self._open.items()):
            options = set(lookalikes) - set(self.found.values()) - ignoring
            guess = self.by_prefix(min(self._held[name]), name)
            if guess is not None and guess in expected:
                self._accept(name, guess)
            elif len(options) == 1:
                self._accept(name, options.pop())

    def by_prefix(self, rank: int, name: str) -> str | None:
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            if votes := self._prefixes.get((rank, ".".join(parts[:length]))):
                return ".".join([votes.most_common(1)[0][0], *parts[length:]])
        return None

    def _accept(self, name: str, other: str) -> None:
        del self._open[name]
        ours, theirs = name.split("."), other.split(".")
        self.found |= {(rank, name): other for rank in self._held[name]}
        while len(ours) > 1 and len(theirs) > 1 and ours[-1] == theirs[-1]:
            ours, theirs = ours[:-1], theirs[:-1]
            for rank in self._held[name]:
                self._prefixes[rank, ".".join(ours)][".".join(theirs)] += 1
