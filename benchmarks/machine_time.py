"""What a night costs, beside a baseline from the same run. Exits 1 if a target is missed.

    python benchmarks/machine_time.py [TASK...]

The targets are for wall seconds of whole commands, so run it on an idle machine. The cost of a forked run is taken
from the named tasks, by default from `--all`; the rest takes about two minutes.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

NIGHT_TARGET, RUN_TARGET, JUDGING_TARGET = 0.4, 0.125, 2.0
JUDGING_REPEATS = 7
SCRIPTS = Path(__file__).parents[1] / "scripts"
CHECK = (sys.executable, "-m", "accuracy.check")


class Cost(NamedTuple):
    wall: float
    cpu: float


def cost_of(*command: object, **variables: str) -> Cost:
    began, before = time.perf_counter(), cpu_seconds()
    subprocess.run(list(map(str, command)), env=os.environ | variables, capture_output=True, check=True)
    return Cost(time.perf_counter() - began, cpu_seconds() - before)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def meets(what: str, ours: Cost, baseline: Cost, target: float) -> bool:
    print(what)
    print(f"  wall {ours.wall:.2f} s against {baseline.wall:.2f} s: {ours.wall / baseline.wall:.3f} (target {target})")
    print(f"  CPU  {ours.cpu:.2f} s against {baseline.cpu:.2f} s: {ours.cpu / baseline.cpu:.2f}")
    return ours.wall <= target * baseline.wall


def one_by_one(names: list[str], scratch: Path) -> Cost:
    stock = {"ACCURACY_STOCK_START": "1", "ACCURACY_PYTHON": sys.executable}
    costs = [cost_of("bash", SCRIPTS / f"{name}.sh", ACCURACY_LOG_DIR=str(scratch / name), **stock) for name in names]
    return Cost(sum(cost.wall for cost in costs), sum(cost.cpu for cost in costs))


def run_names(folder: Path) -> list[str]:
    return [run["name"] for run in json.loads((folder / "result.json").read_text())["runs"]]


def mean(cost: Cost, count: int) -> Cost:
    return Cost(cost.wall / count, cost.cpu / count)


def main(scratch: Path, tasks: list[str]) -> bool:
    cost_of(sys.executable, "-c", "import paddlenlp")  # So that neither side pays for a cold disk.
    night = cost_of(*CHECK, "--log-root", scratch / "logs")
    latest = scratch / "logs" / "latest"
    names = run_names(latest)
    plain = one_by_one(names, scratch)
    fast_night = meets(
        f"{len(names)} runs through check, and one by one with stock start-up", night, plain, NIGHT_TARGET
    )

    matrices = cost_of(*CHECK, *([f"--task={task}" for task in tasks] or ["--all"]), "--log-root", scratch / "all")
    count = len(run_names(scratch / "all" / "latest"))
    what = f"One of {count} runs through check, and one stock launch"
    cheap_runs = meets(what, mean(matrices, count), mean(plain, len(names)), RUN_TARGET)

    commands = (*CHECK, "--logs", latest), (sys.executable, "-c", "import pandas")
    rounds = [[cost_of(*command) for command in commands] for _ in range(JUDGING_REPEATS)]
    judging, pandas = map(min, zip(*rounds, strict=True))
    return meets("check --logs, and importing pandas", judging, pandas, JUDGING_TARGET) and fast_night and cheap_runs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder), sys.argv[1:]))
