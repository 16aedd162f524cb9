"""Plant one bug at a time in a real training run, and show that the gate catches it."""

import argparse

from accuracy.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fault", action="append", default=[], metavar="NAME", help="only this fault or control; may be repeated")
    add("--list", action="store_true", help="name the faults and controls, and launch nothing")
    add("--gate-2021", action="store_true", help="also try each fault on the gate of 2021; takes twice as long")
    options.add_suite_option(parser)
    options.add_launch_options(parser)
    options.add_output_options(parser, ["json"])
    parser.epilog = "Exit codes: 0 all caught and all controls pass, 1 not so, 2 usage, 3 a trial gave no answer."


def run(args: argparse.Namespace) -> int:
    from accuracy.files import write_atomically
    from accuracy.flows.catalogue import CONTROLS, FAULTS
    from accuracy.flows.faults import prove
    from accuracy.report.terminal import print_lines
    from accuracy.report.text import columns
    from accuracy.report.trials import proof_json, proof_lines

    if args.list:
        print_lines(
            columns([*((one.name, one.about) for one in FAULTS), *((one.name, "A control") for one in CONTROLS)])
        )
        return 0
    proof = prove(options.request_from(args), args.fault, args.gate_2021)
    print_lines(proof_lines(proof))
    if args.json:
        write_atomically(args.json, proof_json(proof))
    return proof.verdict.exit_code
