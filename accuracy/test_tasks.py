"""The suite's tasks as unittest cases, for `python -m unittest` and `python -m xmlrunner`.

ACCURACY_ARGS holds arguments of `check`, such as `--all` or `--logs DIR`.
"""

import argparse
import os
import re
import shlex
import unittest
from collections.abc import Callable

from accuracy.cli.arguments import parse
from accuracy.commands.check import check
from accuracy.commands.options import selection_from, suite_from
from accuracy.report.junit import raise_unless_passed
from accuracy.report.outputs import write_outputs
from accuracy.suite.load import default_log_root


class Tasks(unittest.TestCase):
    """Has a `test_<task>` for each selected task."""


def _case(args: argparse.Namespace) -> Callable[[Tasks], None]:
    def test(_: Tasks) -> None:
        result, outputs = check(args)
        write_outputs(result, outputs)
        if result.stopped_by_signal:
            raise KeyboardInterrupt
        raise_unless_passed(result.runs)

    return test


def _add_cases() -> None:
    args = parse(["check", *shlex.split(os.environ.get("ACCURACY_ARGS", ""))])
    args.log_root = args.log_root or default_log_root(args.suite)
    by_name: dict[str, list[str]] = {}
    for run in selection_from(args, suite_from(args)).runs:
        by_name.setdefault("test_" + re.sub(r"\W", "_", run.task), []).append(run.name)
    for name, members in by_name.items():
        chosen = {"tasks": members, "all_tasks": False, "explore": None, "seed": None, "shard": None}
        setattr(Tasks, name, _case(argparse.Namespace(**vars(args) | chosen)))


_add_cases()
