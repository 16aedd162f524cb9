import itertools
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from accuracy.suite.combinations import Space, cover_pairs, draw


def space_of(sizes, never=()):
    return Space({f"o{number}": [f"v{value}" for value in range(size)] for number, size in enumerate(sizes)}, never)


def every_allowed(space):
    choices = itertools.product(*space.options.values())
    return [values for choice in choices if space.allows(values := dict(zip(space.options, choice, strict=True)))]


def pairs_in(combinations):
    return {pair for values in combinations for pair in itertools.combinations(values.items(), 2)}


@st.composite
def small_spaces(draw):
    space = space_of(draw(st.lists(st.integers(1, 4), min_size=2, max_size=5)))
    never = []
    for _ in range(draw(st.integers(0, 5))):
        options = draw(st.lists(st.sampled_from(list(space.options)), min_size=2, max_size=3, unique=True))
        never.append({option: [draw(st.sampled_from(space.options[option]))] for option in options})
    return Space(space.options, never)


@settings(max_examples=150)
@given(small_spaces())
def test_every_two_values_that_can_meet_do_meet(space):
    chosen = cover_pairs(space)
    assert all(map(space.allows, chosen))
    assert pairs_in(chosen) == pairs_in(every_allowed(space))


@settings(max_examples=50)
@given(small_spaces())
def test_drawing_too_many_gives_each_one_that_is_left_once(space):
    existing = cover_pairs(space)
    drawn = draw(space, 10_000, existing, random.Random(1))
    assert sorted(map(str, drawn + existing)) == sorted(map(str, every_allowed(space)))


def test_a_huge_space_needs_few_runs():
    space = space_of([3] * 30)
    assert len(cover_pairs(space)) < 50
    assert len(draw(space, 20, [], random.Random(1))) == 20


def test_a_new_value_leaves_most_runs_as_they_were():
    before, after = cover_pairs(space_of([4, 3, 3, 2, 2, 2])), cover_pairs(space_of([5, 3, 3, 2, 2, 2]))
    assert all(values in after for values in before)


def test_the_small_options_do_not_repeat_one_pattern_for_each_value_of_a_large_one():
    combinations = cover_pairs(space_of([20, 3, 3, 3]))
    triples_of_the_small = {tuple(values.values())[1:] for values in combinations}
    assert len(triples_of_the_small) >= 18  # Two thirds of the 27 that there are.
