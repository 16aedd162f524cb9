"""Put bugs that Paddle and PaddleNLP really had back into their source, and count how many the suite catches.

    python benchmarks/real_bugs.py [NAME...]

real_bugs.yaml has the bugs. Only a few runs of `check --all` are trained for a bug, so the count is a lower bound.
"""

import argparse
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import yaml
from mutation.sources import text_of
from mutation.trials import ALL_RUNS, failures_with

RUNS_PER_BUG = 3


@dataclass(frozen=True)
class Bug:
    name: str
    effect: str
    had_it: str
    file: str
    old: str
    new: str
    runs: str

    def edited_source(self) -> str:
        source = text_of(self.file)
        if self.old not in source:
            raise SystemExit(f"error: {self.file} no longer has the text that {self.name} replaces. Update its `old`.")
        return source.replace(self.old, self.new)

    def chosen_runs(self) -> list[str]:
        return [run.name for run in ALL_RUNS if re.search(self.runs, run.name)][:RUNS_PER_BUG]


def read_bugs() -> list[Bug]:
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    return [Bug(name, **entry) for name, entry in entries.items()]


def is_caught(bug: Bug) -> bool:
    runs = bug.chosen_runs()
    failures = failures_with({bug.file: bug.edited_source()}, runs) if runs else []
    outcome = f"caught by {failures[0].run}: {failures[0].message}" if failures else f"MISSED by {len(runs)} runs"
    print(f"{bug.name}: {outcome}", flush=True)
    return bool(failures)


def main() -> None:
    bugs = {bug.name: bug for bug in read_bugs()}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the bugs to try; all by default")
    chosen = parser.parse_args().names or list(bugs)
    if unknown := [name for name in chosen if name not in bugs]:
        parser.error(f"real_bugs.yaml has no bug called {', '.join(unknown)}")

    with ThreadPoolExecutor(2) as pool:
        caught = sum(pool.map(is_caught, [bugs[name] for name in chosen]))
    print(f"Caught {caught} of {len(chosen)}.")


if __name__ == "__main__":
    main()
