"""Record new ground truth after an intended change."""

import argparse
from dataclasses import replace

from accuracy.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reason", required=True, type=options.reason, metavar="TEXT", help="why the numbers changed")
    parser.add_argument("--dry-run", action="store_true", help="show the change and leave the truth as it is")
    options.add_task_options(parser)
    options.add_logs_option(parser)
    options.add_launch_options(parser)
    options.add_output_options(parser, ["html"])


def run(args: argparse.Namespace) -> int:
    from accuracy.flows.update import propose, record
    from accuracy.report.outputs import write_outputs
    from accuracy.report.revision import describe_revision
    from accuracy.report.terminal import print_lines, print_result
    from accuracy.report.text import wrap

    proposal = propose(options.request_from(args))
    outputs = proposal.invocation.outputs
    write_outputs(proposal.result, outputs)  # What cannot be written shows before the truth is touched.
    print_result(proposal.result)
    lines, outcome = [], "Dry run: would write" if args.dry_run else "Wrote"
    for revision in record(proposal, args.reason, args.dry_run):
        lines += ["", *describe_revision(revision.old, revision.new), "", f"{outcome} {revision.path}"]
    if unverified := proposal.result.tasks_not_run:
        lines += wrap(f"Not verified against the new truth: {', '.join(unverified)}")
    print_lines(lines)
    preface = (*wrap(f"Reason: {args.reason}"), "In the pictures, the expected curve is the old truth.", *lines)
    write_outputs(replace(proposal.result, preface=preface), [one for one in outputs if one.format == "html"])
    return 0
