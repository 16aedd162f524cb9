"""The suite's tasks as unittest cases, for `python -m unittest` and `python -m xmlrunner`.

ACCURACY_ARGS holds arguments of `check`, such as `--all` or `--logs DIR`.
"""

import os
import re
import shlex
import unittest
from collections.abc import Callable
from dataclasses import replace

from accuracy.cli.arguments import parse
from accuracy.commands.check import check
from accuracy.report.junit import raise_unless_passed
from accuracy.report.outputs import write_outputs
from accuracy.runs.select import Request, requested_suite, select_runs


class Tasks(unittest.TestCase):
    """Has a `test_<task>` for each selected task."""


def _case(request: Request) -> Callable[[Tasks], None]:
    def test(_: Tasks) -> None:
        result, outputs = check(request)
        write_outputs(result, outputs)
        if result.stopped_by_signal:
            raise KeyboardInterrupt
        raise_unless_passed(result.runs)

    return test


def _add_cases() -> None:
    request = Request.of(parse(["check", *shlex.split(os.environ.get("ACCURACY_ARGS", ""))]))
    runs = select_runs(requested_suite(request), request).runs
    by_name: dict[str, list[str]] = {}
    for run in runs:
        by_name.setdefault("test_" + re.sub(r"\W", "_", run.task), []).append(run.name)
    for name, members in by_name.items():
        setattr(Tasks, name, _case(replace(request, tasks=members, all_tasks=False)))


_add_cases()
