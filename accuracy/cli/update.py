"""Record new ground truth after an intended change."""

import argparse

from accuracy.cli.options import add_run_options, request_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reason", required=True, type=_reason, metavar="TEXT", help="why the numbers changed")
    parser.add_argument("--dry-run", action="store_true", help="show the change and leave the truth as it is")
    add_run_options(parser)


def run(args: argparse.Namespace) -> int:
    from accuracy.flows.update import propose, record
    from accuracy.report.outputs import write_outputs
    from accuracy.report.revision import describe_revision
    from accuracy.report.terminal import print_lines, print_result

    proposal = propose(request_from(args))
    write_outputs(proposal.result, proposal.invocation.outputs)
    print_result(proposal.result)
    for revision in record(proposal, args.reason, args.dry_run):
        outcome = "Dry run: would write" if args.dry_run else "Wrote"
        print_lines(["", *describe_revision(revision.old, revision.new), "", f"{outcome} {revision.path}"])
    if unverified := proposal.result.tasks_not_run:
        print_lines([f"Not verified against the new truth: {', '.join(unverified)}"])
    return 0


def _reason(text: str) -> str:
    # "..." is the blank in the command that a report offers.
    if not text.strip(" .\t\n"):
        raise argparse.ArgumentTypeError("say in words why the numbers changed")
    return text.strip()
