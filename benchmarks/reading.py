"""Speed and memory of reading logs, each beside a baseline from the same run. Exits 1 if a target is missed.

    python benchmarks/reading.py [speed] [scaling] [memory] [hostile] [truth] [html]

Times are the CPU seconds of whole processes, start-up included: the least of several interleaved repeats.
"""

import gzip
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

STEPS = 1_000_000
REPEATS = 3
FIELDS = ("step", "loss", "lr", "grad_norm", "tokens_per_second", "epoch")
# The text above the rows, a row, and the body of a plain script that reads three columns of `file` into `rows`.
FORMATS = {
    "log": (
        "",
        "[2026-01-05 02:00:11] INFO step {} | loss {} | lr {} | grad_norm {} | tokens_per_second {} | epoch {}\n",
        """
    search = re.compile(r"step (\\d+) \\| loss (\\S+) \\| lr (\\S+)").search
    for line in file:
        if row := search(line):
            rows[int(row[1])] = float(row[2]), float(row[3])
""",
    ),
    "jsonl": (
        "",
        "{{" + ", ".join(f'"{name}": {{}}' for name in FIELDS) + "}}\n",
        """
    for row in map(json.loads, file):
        rows[row["step"]] = row["loss"], row["lr"]
""",
    ),
    "csv": (
        ",".join(FIELDS) + "\n",
        "{},{},{},{},{},{}\n",
        """
    for row in csv.DictReader(file):
        rows[int(row["step"])] = float(row["loss"]), float(row["lr"])
""",
    ),
}
PLAIN_SCRIPT = "import csv, json, re, sys\nfor path in sys.argv[1:]:\n    file, rows = open(path), {}"


def row(step: int, draw: random.Random, form: str = "log") -> str:
    """Numbers are printed as `repr` does after rounding, so their widths and notations vary."""
    loss = round(2 + 9 / (1 + step / 5000) + draw.random() / 10, 6)
    norm, speed = round(draw.lognormvariate(0, 1), 4), round(draw.uniform(500, 15000), 1)
    return FORMATS[form][1].format(step, loss, 1e-3 / step**0.5, norm, speed, round(step / 30000, 2))


def write_log(path: Path, steps: int, form: str = "log") -> Path:
    draw = random.Random(0)
    with path.open("w") as file:
        file.write(FORMATS[form][0])
        file.writelines(row(step, draw, form) for step in range(1, steps + 1))
    return path


def cost(*arguments: object, code: int = 0) -> tuple[float, float]:
    """Return a Python process's CPU seconds, with its children's, and its peak memory in MB."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != code:
        raise SystemExit(f"{arguments} exited with {os.waitstatus_to_exitcode(status)}, not {code}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def least_seconds(*commands: tuple[object, ...]) -> list[float]:
    rounds = [[cost(*command)[0] for command in commands] for _ in range(REPEATS)]
    return list(map(min, zip(*rounds, strict=True)))


def verdict(what: str, figure: float, target: float) -> bool:
    print(f"{what}: {figure:.2f} (target: at most {target:g}) {'ok' if figure <= target else 'MISSED'}", flush=True)
    return figure <= target


def speed(folder: Path) -> bool:
    met = []
    for form, (_, _, body) in FORMATS.items():
        first = write_log(folder / f"a.{form}", STEPS, form)
        logs = first, shutil.copy(first, folder / f"b.{form}")
        ours, plain = least_seconds(("-m", "accuracy", "compare", *logs), ("-c", PLAIN_SCRIPT + body, *logs))
        met.append(verdict(f"{form}: compare, {ours:.2f} s, over a plain script, {plain:.2f} s", ours / plain, 1))
    return all(met)


def scaling(folder: Path) -> bool:
    logs = [write_log(folder / f"{steps}.log", steps) for steps in (3, STEPS // 5, 2 * STEPS)]
    start, small, large = least_seconds(*(("-m", "accuracy", "compare", log, log) for log in logs))
    what = f"ten times the steps, {large:.2f} s, over {small:.2f} s, both less {start:.2f} s of start-up"
    return verdict(what, (large - start) / (small - start), 13)


def memory(folder: Path) -> bool:
    """Digests give every line of noise a shape of its own, which is the worst case."""
    draw, path = random.Random(0), folder / "noise.log"
    with path.open("w") as file:
        step = 0
        while file.tell() < 2e9:
            step += 1
            file.writelines(f"I0105 02:00:11 allocator.cc:{n}] chunk {draw.randbytes(60).hex()}\n" for n in range(500))
            file.write(row(step, draw))
    seconds, peak = cost("-m", "accuracy", "parse", path, "--csv")
    return verdict(f"peak MB to parse {step} rows in 2 GB, which took {seconds:.0f} s", peak, 300)


def hostile(folder: Path) -> bool:
    """Lines that would make a careless pattern backtrack must cost in proportion to their length."""
    units = [
        "1",
        "1,",
        " ",
        "[",
        "(",
        "loss",
        "loss: ",
        "a ",
        "a-",
        "\x1b[1;",
        "1%|",
        "Tensor(shape=",
        "step 1 ",
        "e1.",
    ]
    logs = [folder / "short.log", folder / "long.log"]
    for log, size in zip(logs, (6_000, 60_000), strict=True):
        lines = [f"{front}{unit * (size // len(unit))} loss\n" for unit in units for front in ("", "step 1 loss: 1 ")]
        log.write_text("".join(["step 0 loss: 2.5\n", *lines]))
    short, long = least_seconds(*(("-m", "accuracy", "parse", log) for log in logs))
    linear = verdict(f"hostile lines ten times as long, {long:.2f} s, over {short:.2f} s", long / short, 10)
    (folder / "bomb.gz").write_bytes(gzip.compress(b"\0" * 2**24) * 4096)
    refusal = cost("-m", "accuracy", "parse", folder / "bomb.gz", code=3)[0]
    return verdict(f"refusing 64 GiB of gzip, {refusal:.2f} s, over the short lines", refusal / short, 3) and linear


def write_night(folder: Path, runs: int, steps: int) -> tuple[object, ...]:
    """Write a suite of equal runs with their logs, and return the options that name them."""
    limits = {"loss": {"atol": 1e-6}, "lr": {"rtol": 1e-5}, "grad_norm": {"rtol": 1e-4}}
    suite = {"run0": {"command": ["true"], "steps": steps, "limits": limits}}
    suite |= {f"run{number}": {"command": ["true"], "reference": "run0"} for number in range(1, runs)}
    (folder / "accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": suite}))
    for name in suite:
        (folder / "night" / name).mkdir(parents=True)
        write_log(folder / "night" / name / "workerlog.0", steps)
    return "--suite", folder / "accuracy.yaml", "--logs", folder / "night"


def truth(folder: Path) -> bool:
    night, log = write_night(folder, 1, 100_000), folder / "night" / "run0" / "workerlog.0"
    costs = {"compare": [], "update": [], "check": []}
    for _ in range(REPEATS):
        shutil.rmtree(folder / "groundtruth", ignore_errors=True)
        costs["compare"].append(cost("-m", "accuracy", "compare", log, log))
        costs["update"].append(cost("-m", "accuracy", "update", *night, "--reason", "Benchmark"))
        costs["check"].append(cost("-m", "accuracy", "check", *night))
    (base_seconds, base_peak), met = min(costs.pop("compare")), []
    for command, repeats in costs.items():
        seconds, peak = min(repeats)
        met.append(
            verdict(f"{command}, {seconds:.2f} s, over compare, {base_seconds:.2f} s", seconds / base_seconds, 3)
        )
        met.append(verdict(f"{command}, {peak:.0f} MB, over compare, {base_peak:.0f} MB", peak / base_peak, 3))
    return all(met)


def html(folder: Path) -> bool:
    night, page = write_night(folder, 500, 20), folder / "report.html"
    cost("-m", "accuracy", "update", *night, "--reason", "Benchmark")
    check = ("-m", "accuracy", "check", *night)
    without, with_page = least_seconds(check, (*check, "--html", page))
    what = f"500 runs with {page.stat().st_size / 1e6:.1f} MB of HTML, {with_page:.2f} s, over {without:.2f} s without"
    return verdict(what, with_page / without, 2)


def main() -> int:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (speed, scaling, memory, hostile, truth, html)}
    if unknown := set(sys.argv[1:]) - benchmarks.keys():
        raise SystemExit(f"no benchmark is called {min(unknown)}. Choose from: {', '.join(benchmarks)}")
    met = []
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            met.append(benchmarks[name](Path(folder)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
