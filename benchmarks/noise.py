"""`compare --noise` on labelled loss curves, beside two plain rules. Exits 1 if a target is missed.

    python benchmarks/noise.py CASES.jsonl.gz [--by-family]

A line of the file is one case: its `label` (noise, change or planted), `kind`, `family`, the `effect` if it is
planted, a list of `expected` curves and the `actual` one. A curve has the lists `step` and `loss`, and may have
`grad_norm`. Each curve is written as a log and judged by `accuracy.api.compare`.

`--by-family` asks how much the figures owe to tuning. It chooses the main constants again on four fifths of the
families, scores them on the other fifth, and adds up the five scores.
"""

import argparse
import gzip
import itertools
import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from accuracy import api
from accuracy.judge import noise_rules

Case = dict[str, Any]
PAIR, OTHER_GPU = "One pair, one GPU model", "One pair, two GPU models"
ONE_SEED, OWN_SEEDS = "3 or 5 repeats with one seed", "{} with their own seeds"
# For a setting: the most false alarms, the kind of change, and the least share of those that is caught.
TARGETS = {PAIR: (0.08, "change", 0.69), OWN_SEEDS.format("3 repeats"): (0.05, "bias 0.5%", 0.9)}
FOLDS = 5
# In choosing constants, noise that does not pass weighs this many times a change that does.
ALARM_COST = 3
PAIR_GRID = {"LEAST_GAP": [5e-5, 1e-4, 2e-4], "LASTING_RATIO": [1.5, 2, 3], "MOST_ROUNDING": [3e-4, 4e-4, 6e-4]}
REPEATS_GRID = {"BAND_DEVIATIONS": [3.5, 4, 4.5, 5, 5.5]}


def trials(cases: Iterable[Case]) -> Iterator[tuple[str, Case]]:
    """Name the setting of each case. Five repeats with their own seeds also serve as one, two and three."""
    for case in cases:
        if case["kind"] == "repeats-unseeded":
            for count in 1, 2, 3, 5:
                name = f"{count} repeats" if count > 1 else "One pair"
                yield OWN_SEEDS.format(name), case | {"expected": case["expected"][:count]}
        else:
            yield {"repeats-seeded": ONE_SEED, "hardware": OTHER_GPU}.get(case["kind"], PAIR), case


def truth_of(case: Case) -> str:
    return str(case.get("effect", case["label"]))


def has_target(trial: tuple[str, Case]) -> bool:
    setting, case = trial
    return setting in TARGETS and truth_of(case) in ("noise", TARGETS[setting][1])


def through_the_product(case: Case, folder: Path) -> str:
    paths = []
    for number, curve in enumerate([case["actual"], *case["expected"]]):
        rows = zip(*curve.values(), strict=True)
        paths.append(folder / f"{number}.csv")
        paths[-1].write_text("\n".join(",".join(map(str, row)) for row in [curve.keys(), *rows]) + "\n")
    return api.compare(paths[1], paths[0], noise=True, repeats=paths[2:]).verdict


def exceeds_rtol(case: Case, rtol: float) -> bool:
    return not np.allclose(case["actual"]["loss"], case["expected"][0]["loss"], rtol=rtol, atol=0)


def fails_five_percent_rule(case: Case) -> bool:
    """As Megatron-LM's functional tests judge runs that are not deterministic: a few steps may be off by over 5%."""
    outside = ~np.isclose(case["actual"]["loss"], case["expected"][0]["loss"], rtol=0.05, atol=0)
    return bool(outside.sum() > max(len(outside) // 100, 1))


def measure(named: Iterable[tuple[str, Case]]) -> dict[tuple[str, str], Counter[str]]:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for setting, case in named:
            count = counts[setting, truth_of(case)]
            count.update(["all", through_the_product(case, Path(folder))])
            count["5%"] += fails_five_percent_rule(case)
            count["rtol"] += exceeds_rtol(case, 1e-4)
    return counts


def print_table(counts: dict[tuple[str, str], Counter[str]]) -> None:
    print("| Setting | Truth | Cases | Regression | Cannot tell | Not passed | 5% rule | rtol 1e-4 |")
    print("|---" * 8 + "|")
    for (setting, truth), count in sorted(counts.items()):
        sizes = count["regression"], count["broken"], count["all"] - count["pass"], count["5%"], count["rtol"]
        print(f"| {setting} | {truth} | {count['all']} |", " | ".join(f"{n / count['all']:.1%}" for n in sizes), "|")


def missed_targets(counts: dict[tuple[str, str], Counter[str]]) -> Iterator[str]:
    """A false alarm is a regression on noise. A change is caught if it does not pass."""
    for setting, (most_alarms, change, least_caught) in TARGETS.items():
        harmless, changed = counts[setting, "noise"], counts[setting, change]
        if harmless["regression"] > most_alarms * harmless["all"]:
            yield f"{setting}: over {most_alarms:.0%} false alarms"
        if changed["all"] - changed["pass"] < least_caught * changed["all"]:
            yield f"{setting}: under {least_caught:.0%} caught"


def outcome_of(case: Case) -> noise_rules.Outcome:
    expected = np.array([curve["loss"] for curve in case["expected"]])
    steps, actual = np.array(case["actual"]["step"]), np.array(case["actual"]["loss"])
    decimals = max(len(repr(value).partition(".")[2]) for value in case["expected"][0]["loss"])
    return noise_rules.judge_noise(steps, expected, actual, np.full(len(steps), 10.0**-decimals)).outcome


def cross_validate(cases: list[Case], grid: dict[str, list[float]]) -> str:
    outcomes = []
    for values in itertools.product(*grid.values()):
        with mock.patch.multiple(noise_rules, **dict(zip(grid, values, strict=True))):
            outcomes.append([outcome_of(case).value for case in cases])
    table = np.array(outcomes)
    families = sorted({case["family"] for case in cases})
    fold = np.array([families.index(case["family"]) % FOLDS for case in cases])
    is_noise = np.array([case["label"] == "noise" for case in cases])

    held_out = table[0].copy()
    for number in range(FOLDS):
        seen = fold != number
        alarms = (table[:, seen & is_noise] != "noise").mean(axis=1)
        missed = (table[:, seen & ~is_noise] == "noise").mean(axis=1)
        costs = ALARM_COST * alarms + missed
        held_out[~seen] = table[np.argmin(costs)][~seen]
    return "; ".join(
        f"{name}: {(part == 'changed').mean():.1%} regression, {(part == 'cannot tell').mean():.1%} cannot tell"
        for name, part in (("noise", held_out[is_noise]), ("changes", held_out[~is_noise]))
    )


def by_family(cases: list[Case]) -> None:
    def chosen(setting: str, change: str) -> list[Case]:
        return [case for name, case in trials(cases) if name == setting and truth_of(case) in ("noise", change)]

    three = OWN_SEEDS.format("3 repeats")
    print(f"{PAIR}.", cross_validate(chosen(PAIR, "change"), PAIR_GRID))
    print(f"{three}.", cross_validate(chosen(three, "bias 0.5%"), REPEATS_GRID))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--by-family", action="store_true")
    args = parser.parse_args()
    with gzip.open(args.cases) as lines:
        cases = [json.loads(line) for line in lines]
    if args.by_family:
        by_family(cases)
        return 0
    counts = measure(trials(cases))
    print_table(counts)
    missed = list(missed_targets(counts))
    print(*(f"Missed. {target}" for target in missed), sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
