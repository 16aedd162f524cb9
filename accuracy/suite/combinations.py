"""Choose among the combinations of some options, without ever listing them all.

A combination gives each option one value, as in `{"parallel": "ddp", "recompute": "none"}`. Nothing here knows what
a run is.
"""

import itertools
import random
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

Values = dict[str, str]
# It holds where each option that it names has one of the listed values.
Condition = Mapping[str, Collection[str]]
# One option with one of its values.
Setting = tuple[str, str]
# In how many combinations each two settings have met.
Meetings = Counter[tuple[Setting, Setting]]

# Rules can make the search for an allowed combination arbitrarily hard. Real ones need a few steps.
MAX_SEARCH_STEPS = 5000
# After this many draws in a row that gave nothing new, few combinations are left, and they are searched for in order.
MAX_REPEATED_DRAWS = 50


class TooHardError(Exception):
    """The search for an allowed combination gave up."""


def holds(condition: Condition, values: Mapping[str, str]) -> bool:
    return all(values.get(option) in wanted for option, wanted in condition.items())


@dataclass(frozen=True)
class Space:
    # The values of each option. The first one is the option's plain value.
    options: Mapping[str, Sequence[str]]
    # A combination is not allowed if one of these holds for it.
    never: Sequence[Condition] = ()

    @property
    def plain(self) -> Values:
        return {option: values[0] for option, values in self.options.items()}

    def special(self, values: Mapping[str, str]) -> Values:
        """Return the values that are not plain, in the order of the options."""
        return {option: values[option] for option, own in self.options.items() if values.get(option, own[0]) != own[0]}

    def allows(self, values: Mapping[str, str]) -> bool:
        return not any(holds(rule, values) for rule in self.never)

    def complete(self, chosen: Mapping[str, str]) -> Values | None:
        """Return an allowed combination that has the chosen values, and is otherwise as plain as the rules allow."""
        plain, waiting = self.plain, [dict(chosen)]
        for _ in range(MAX_SEARCH_STEPS):
            if not waiting:
                return None
            partial = waiting.pop()
            broken_rules = [rule for rule in self.never if holds(rule, plain | partial)]
            if not broken_rules:
                return plain | partial
            # Only an option that is still open can mend a broken rule. The rule with the fewest of them goes first.
            open_options = min(([option for option in rule if option not in partial] for rule in broken_rules), key=len)
            if open_options:
                option = open_options[0]
                waiting += [partial | {option: value} for value in reversed(self.options[option])]
        raise TooHardError

    def combinations_of(self, options: Mapping[str, Iterable[str]]) -> Iterator[Values]:
        """Yield the plainest allowed combination for each way to choose among these values."""
        for choice in itertools.product(*options.values()):
            if values := self.complete(dict(zip(options, choice, strict=True))):
                yield values


def cover_pairs(space: Space, existing: Iterable[Values] = ()) -> list[Values]:
    """Return few combinations in which, together with the existing ones, every two allowed values meet.

    It works in rounds. The first round uses only the first two values of each option, the next the first three, and
    so on. That takes about a third more combinations than the best choice would, but a value that is added to an
    option leaves the combinations of all earlier rounds as they were.
    """
    existing = list(existing)
    if len(space.options) == 1:
        return [values for values in space.combinations_of(space.options) if values not in existing]
    met = Counter(pair for values in existing for pair in itertools.permutations(values.items(), 2))
    chosen = []
    for count in range(2, max(2, *map(len, space.options.values())) + 1):
        in_use = {option: values[:count] for option, values in space.options.items()}
        for values in _cover_round(space, in_use, met):
            met.update(itertools.permutations(values.items(), 2))
            chosen.append(values)
    return chosen


def _cover_round(space: Space, in_use: Mapping[str, Sequence[str]], met: Meetings) -> Iterator[Values]:
    """Start a combination from each pair that has not met yet, and fill it so that many other pairs meet too."""
    settings = [(option, value) for option, values in in_use.items() for value in values]
    pairs = [pair for pair in itertools.combinations(settings, 2) if pair[0][0] != pair[1][0] and pair not in met]
    # A pair of two late values has the fewest chances to meet by the way, so those pairs go first.
    pairs.sort(key=lambda pair: -min(in_use[option].index(value) for option, value in pair))
    unmet: dict[Setting, set[Setting]] = {setting: set() for setting in settings}
    for first, second in pairs:
        unmet[first].add(second)
        unmet[second].add(first)

    for first, second in pairs:
        if second not in unmet[first] or space.complete(dict([first, second])) is None:
            continue
        values = dict([first, second])
        for option in space.options:
            if option not in values:
                values[option] = _best_value(space, option, values, unmet, met)
        for setting in values.items() & unmet.keys():
            unmet[setting] -= values.items()
        yield space.plain | values


def _best_value(space: Space, option: str, chosen: Values, unmet: Mapping[Setting, set[Setting]], met: Meetings) -> str:
    """Return the allowed value that meets the most new partners now, and then the one with the most still to meet.

    Among equals, it is the one that has met the chosen values least often. Otherwise the same few combinations would
    be repeated for each value of the largest option, and a bug that needs three values would hardly ever show.
    """

    def merit(value: str) -> tuple[int, int, int]:
        if (option, value) not in unmet:
            return 0, 0, -sys.maxsize  # This round does not use the value, unless the rules leave no other.
        partners = unmet[option, value]
        repeats = sum(met[(option, value), setting] for setting in chosen.items())
        return len(partners & chosen.items()), sum(other not in chosen for other, _ in partners), -repeats

    ranked = sorted(space.options[option], key=merit, reverse=True)
    return next(value for value in ranked if space.complete(chosen | {option: value}))


def draw(space: Space, count: int, existing: Iterable[Values], dice: random.Random) -> list[Values]:
    """Return `count` random allowed combinations that are not among the existing ones, or all that are left."""
    seen = {tuple(values.items()) for values in existing}
    drawn: list[Values] = []
    repeats, search = 0, _in_random_order(space, {}, dice)
    while len(drawn) < count:
        if repeats < MAX_REPEATED_DRAWS:
            search = _in_random_order(space, {}, dice)
        values = next(search, None)
        if values is None:
            break
        if tuple(values.items()) in seen:
            repeats += 1
            continue
        repeats = 0 if repeats < MAX_REPEATED_DRAWS else repeats
        seen.add(tuple(values.items()))
        drawn.append(values)
    return drawn


def _in_random_order(space: Space, chosen: Values, dice: random.Random) -> Iterator[Values]:
    """Yield every allowed combination that has the chosen values. Only those that are asked for are made."""
    if space.complete(chosen) is None:
        return
    open_options = [option for option in space.options if option not in chosen]
    if not open_options:
        yield space.plain | chosen
        return
    option = dice.choice(open_options)
    for value in dice.sample(space.options[option], len(space.options[option])):
        yield from _in_random_order(space, chosen | {option: value}, dice)
