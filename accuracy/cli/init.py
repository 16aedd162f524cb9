"""Write accuracy.yaml for your own trainer: accuracy init -- python train.py --steps 30"""

import argparse

from accuracy.cli import options
from accuracy.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The command after -- is run once, to see which steps, ranks and metrics it logs."
    add = parser.add_mutually_exclusive_group().add_argument
    add("--steps", type=options.count, metavar="N", help="it logs steps 1 to N; do not run it")
    add("--builtin", action="store_true", help="copy out the built-in suite, with its scripts and truth")
    add("--schema", action="store_true", help="print the JSON Schema of a suite, for editors")
    parser.add_argument("--timeout", type=options.seconds, metavar="SECONDS", help="for the trial run")
    options.add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.flows.init import copy_built_in, init
    from accuracy.judge.findings import name_steps
    from accuracy.report.terminal import print_lines
    from accuracy.suite.starter import json_schema

    if bool(args.trainer_flags) == (args.builtin or args.schema):
        raise UsageError(
            "give either your command, as in `accuracy init -- python train.py`, or --builtin or --schema."
        )
    if args.schema:
        print(json_schema(), end="")
    elif args.builtin:
        count = len(copy_built_in())
        print_lines([f"Wrote accuracy.yaml, scripts/ and groundtruth/: {count} files.", "Next: accuracy check"])
    else:
        suite = init(args.trainer_flags, args.steps, options.reading_options(args), options.request_from(args))
        (trained,) = suite.runs.values()
        checked = f"{', '.join(trained.recipe.limits)} at {name_steps(trained.steps)}"
        print_lines([f"Wrote {suite.path}, which checks {checked}.", 'Next: accuracy update --reason "first baseline"'])
    return 0
