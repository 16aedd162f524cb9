"""The runs that a command is about: those that it names, and what `--explore`, `--skip` and `--shard` make of them."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

from accuracy.errors import UsageError
from accuracy.suite.model import Suite
from accuracy.suite.run import Run


@dataclass(frozen=True)
class Selection:
    runs: Sequence[Run]
    # The names of the runs that --skip took away.
    skipped: Sequence[str] = ()
    # The runs that a folder of --logs planned, and that the suite does not have.
    unknown: Sequence[str] = ()


def explored_runs(suite: Suite, names: Sequence[str], count: int, seed: str) -> list[Run]:
    """Draw further runs from the matrices among these tasks. The matrices take turns, so each gets its share."""
    matrices = [matrix for name, matrix in suite.matrices.items() if not {name, *matrix.spec.aliases}.isdisjoint(names)]
    random.Random(seed).shuffle(matrices)
    by_turns = itertools.zip_longest(*(matrix.explored_runs(count, seed) for matrix in matrices))
    drawn = (suite.run(name) for turn in by_turns for name in turn if name)
    # Nobody has recorded a truth for a run that was only just drawn.
    return list(itertools.islice((run for run in drawn if not run.as_mode), count))


def without_skipped(suite: Suite, runs: Sequence[Run], skip: Sequence[str]) -> Selection:
    unwanted = suite.named(skip)
    left = [run for run in runs if run.name not in unwanted and run.task not in skip]
    # With no stored truth, a run and its reference are compared with each other alone, so neither can stay by itself.
    with_reference = {run.recipe_name for run in left if run.is_reference}
    with_follower = {run.recipe_name for run in left if not run.is_reference}
    kept = [
        run
        for run in left
        if run.recipe.stored_truth or run.spec.has_only_facts or run.recipe_name in with_reference & with_follower
    ]
    if not kept:
        raise UsageError("--skip leaves nothing to judge. Skip less, or name more with --task.")
    kept_names = {run.name for run in kept}
    return Selection(kept, [run.name for run in runs if run.name not in kept_names])


def shard_of(suite: Suite, runs: Sequence[Run], number: int, count: int) -> list[Run]:
    """Return one machine's share of the runs, with the references that they need. `number` counts from 1.

    Each machine gets an even share of every task, since the runs of one task take about the same time. Its share is a
    stretch of neighbouring runs, because those tend to need the same references.
    """
    dealt = [run for run in runs if run.recipe.stored_truth or run.spec.has_only_facts or not run.is_reference]
    if len(dealt) < count:
        raise UsageError(f"--shard cannot split {len(dealt)} runs over {count} machines. Use fewer machines.")
    own: list[Run] = []
    turn = 0
    for task in dict.fromkeys(run.task for run in dealt):
        of_task = [run for run in dealt if run.task == task]
        owners = sorted((turn + place) % count + 1 for place in range(len(of_task)))
        own += [run for run, owner in zip(of_task, owners, strict=True) if owner == number]
        turn += len(of_task)
    references = [suite.run(run.as_mode.recipe.reference) for run in own if run.as_mode]
    return suite.with_partners([*own, *references])
