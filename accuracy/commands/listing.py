"""`list`: show the suite's tasks, with their runs or, for a matrix, its options."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from accuracy.commands.options import selection_from, suite_from, touching_choice
from accuracy.coverage.source import parse_places
from accuracy.errors import AccuracyError, printable
from accuracy.report.terminal import print_lines
from accuracy.report.text import columns, wrap
from accuracy.suite.matrix import Matrix
from accuracy.suite.model import Suite
from accuracy.suite.run import Run


def run(args: argparse.Namespace) -> int:
    suite = suite_from(args)
    if args.touching:
        return _list_touching(args, suite)
    if args.tasks or args.all_tasks:
        print_lines(_run_lines(selection_from(args, suite).runs))
        return 0
    lines = [f"Suite: {suite.path}"]
    for name in suite.tasks:
        lines += ["", *wrap(_heading(name, suite))]
        if name in suite.matrices:
            lines += (f"  {line}" for line in _matrix_lines(suite.matrices[name]))
        else:
            lines += (f"  {line}" for line in _run_lines(list(map(suite.run, suite.runs_of_task(name)))))
    if suite.matrices:
        lines += ["", "The first value of each option is its plain one. `list --task NAME` names the runs of a matrix."]
    print_lines(lines)
    return 0


def _list_touching(args: argparse.Namespace, suite: Suite) -> int:
    choice = touching_choice(args, suite, parse_places(args.touching, python=None))
    if not choice.runs:
        raise AccuracyError("\n".join([*choice.notices, "`check --touching` traces the runs, and needs no map."]))
    print_lines(_run_lines(suite.in_order(choice.runs)))
    for notice in choice.notices:
        print(printable(notice), file=sys.stderr)
    return 0


def _heading(name: str, suite: Suite) -> str:
    task = suite.tasks[name]
    marks = ["default"] if name in suite.default_tasks else []
    marks += ["opt-in"] if task.opt_in else []
    marks += [f"or {alias}" for alias in task.aliases]
    return name + (f" ({', '.join(marks)})" if marks else "") + (task.about and f": {task.about}")


def _matrix_lines(matrix: Matrix) -> Iterator[str]:
    width = max(map(len, matrix.spec.options))
    for option, values in matrix.spec.options.items():
        yield from wrap(f"{option:{width}}  {', '.join(values)}", indent=" " * (width + 2))
    defects = f", and {len(matrix.defect_runs)} of them show known defects" if matrix.defect_runs else ""
    yield f"A check trains {len(matrix.fixed_runs)} runs of this matrix{defects}."


def _run_lines(runs: Sequence[Run]) -> list[str]:
    """The names of a matrix differ too much in length to stand in a column."""
    rows = [(run.name, f"{run.spec.ranks} rank{'s' if run.spec.ranks > 1 else ''}", _role(run)) for run in runs]
    return ["  ".join(row) for row in rows] if any("=" in run.name for run in runs) else columns(rows)


def _role(run: Run) -> str:
    if run.as_mode:
        return f"recipe {run.recipe_name}, its own truth beside {run.as_mode.recipe.reference}"
    if run.spec.known_defect:
        return "known defect" if run.matrix else f"recipe {run.recipe_name}, known defect"
    if run.spec.has_only_facts:
        return "checks itself"
    return f"recipe {run.recipe_name}{', its reference' if run.is_reference else ''}"
