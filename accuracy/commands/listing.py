"""`list`: show the suite's tasks and their runs."""

import argparse

from accuracy.report.terminal import print_lines
from accuracy.report.text import wrap
from accuracy.suite.load import load_suite


def run(args: argparse.Namespace) -> int:
    suite = load_suite(args.suite)
    lines, width = [f"Suite: {suite.path}"], max(map(len, suite.runs))
    for name, task in suite.tasks.items():
        marks = ["default"] if name in suite.default_tasks else []
        marks += ["opt-in"] if task.opt_in else []
        marks += [f"or {alias}" for alias in task.aliases]
        lines += ["", *wrap(name + (f" ({', '.join(marks)})" if marks else "") + (task.about and f": {task.about}"))]
        for member in (suite.runs[run_name] for run_name in suite.runs_of_task(name)):
            ranks = f"{member.spec.ranks} rank{'s' if member.spec.ranks > 1 else ' '}"
            role = ", its reference" if member.is_reference else ", known defect" if member.spec.known_defect else ""
            if member.as_mode:
                role = f", its own truth beside {member.as_mode.recipe.reference}"
            lines.append(f"  {member.name:{width}}  {ranks}  recipe {member.recipe_name}{role}")
    print_lines(lines)
    return 0
