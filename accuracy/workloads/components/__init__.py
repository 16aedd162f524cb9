"""Parts of the training stack that no recipe's settings reach, each tried by itself. Nothing trains."""

import argparse
from collections.abc import Sequence

from accuracy.workloads import corrections, device, log
from accuracy.workloads.components import (
    batches,
    corpora,
    layers,
    losses,
    mixed_precision,
    recompute,
    samplers,
    schedules,
    seeds,
    updates,
)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="components", allow_abbrev=False)
    parser.add_argument("--corrections", default="", help="fixes of Paddle's arithmetic, separated by commas")
    args = device.parse_and_join(parser, argv, ranks=1)
    corrections.apply(filter(None, args.corrections.split(",")))
    for component in schedules, samplers, batches, corpora, updates, recompute, layers, losses, seeds, mixed_precision:
        log.values("fact", component.facts())
