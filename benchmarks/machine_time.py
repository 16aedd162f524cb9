"""What a night costs, beside a baseline from the same run. Exits 1 if a target is missed.

    python benchmarks/machine_time.py

Times are wall seconds of whole commands. Run it on an idle machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from accuracy.suite.load import load_suite

NIGHT_TARGET, JUDGING_TARGET = 0.6, 2.0
JUDGING_REPEATS = 7


def seconds(*command: object, **variables: str) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), env=os.environ | variables, capture_output=True, check=True)
    return time.perf_counter() - began


def meets(what: str, ours: float, baseline: float, target: float) -> bool:
    print(f"{what}: {ours:.2f} s against {baseline:.2f} s, {ours / baseline:.2f}x (target {target}x)")
    return ours <= target * baseline


def main(scratch: Path) -> bool:
    suite, check = load_suite(), (sys.executable, "-m", "accuracy.check")
    stock = {"ACCURACY_STOCK_START": "1", "ACCURACY_PYTHON": sys.executable}
    seconds(sys.executable, "-c", "import paddlenlp")  # So that neither side pays for a cold disk.
    one_by_one = sum(
        seconds("bash", run.home / str(run.spec.script), ACCURACY_LOG_DIR=str(scratch / run.name), **stock)
        for run in suite.select(suite.default)
    )
    night = seconds(*check, "--log-root", scratch / "logs")

    commands = (*check, "--logs", scratch / "logs" / "latest"), (sys.executable, "-c", "import pandas")
    rounds = [[seconds(*command) for command in commands] for _ in range(JUDGING_REPEATS)]
    judging, pandas = map(min, zip(*rounds, strict=True))
    fast_night = meets("Six runs through check, and one by one with stock start-up", night, one_by_one, NIGHT_TARGET)
    return meets("check --logs, and importing pandas", judging, pandas, JUDGING_TARGET) and fast_night


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
