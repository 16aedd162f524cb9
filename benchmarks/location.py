"""How often does the search name the module and phase of a planted bug? docs/evaluation.md has the results.

    python benchmarks/location.py gpt llama
    python benchmarks/location.py pytorch pytorch-bf16 --torch-python .venv-torch/bin/python

Each mode trains once, with another bug in each step, and is compared with a clean run on one card.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from accuracy import probe
from accuracy.locate.search import search
from accuracy.probe.startup import with_hook
from accuracy.results.location import Location
from accuracy.truth.fingerprints import Fingerprints, recorded_fingerprints

ROOT = Path(__file__).resolve().parents[1]
PLANTED = ROOT / "benchmarks" / "planted"
PHASES = ("forward", "backward", "gradient", "update")
CLEAN_STEPS = 4
# The first mode of each model is its reference.
MODES = {
    "gpt": (
        "single_dygraph single_dygraph recompute_full_attn dp_dygraph mp_dygraph mp_sp_dygraph pp_dygraph "
        "sharding1_dygraph sharding2_dygraph sharding3_dygraph hybrid_dp_mp hybrid_tp_pp_sp"
    ),
    "llama": ("llama_single llama_single llama_dp llama_tp_sp llama_pp llama_sharding_v2 llama_dp_pp llama_tp_pp_sp"),
    "pytorch": "single single accumulate checkpoint ddp ddp_strided fsdp2 tp sp pp",
    "pytorch-bf16": "single single ddp fsdp2 tp",
}
# The arguments of the modes that need no launcher.
ONE_PROCESS = {"single": "single", "accumulate": "single --accumulate 4", "checkpoint": "single --checkpoint"}
# A scale's distance from 1, or the axis along which the elements are moved.
STYLES = ("0.01", "columns", "rows")
BF16_STYLES = ("0.3", "0.1", "0.03", "0.01", "columns", "rows")

Trial = tuple[str, str, str] | None


def train(model: str, mode: str, trials: list[Trial], folder: Path, torch_python: str) -> Fingerprints:
    """A folder that has the fingerprints already is not trained again."""
    if not probe.done_file(folder, 0).exists():
        steps = str(len(trials))
        environment = os.environ | {"PLANTED_TRIALS": json.dumps(trials), "OMP_NUM_THREADS": "1"}
        if model.startswith("pytorch"):
            launcher = [
                "-m",
                "torch.distributed.run",
                "--nproc-per-node",
                "2",
                "--standalone",
                "--local-addr",
                "127.0.0.1",
            ]
            command = [torch_python, *([] if mode in ONE_PROCESS else launcher), str(PLANTED / "pytorch_trials.py")]
            command += [
                *ONE_PROCESS.get(mode, mode).split(),
                "--steps",
                steps,
                *(["--bf16"] if model.endswith("bf16") else []),
            ]
            environment["GLOO_SOCKET_IFNAME"] = "lo"
        else:
            command = [
                "bash",
                str(ROOT / "scripts" / "run.sh"),
                f"acc_{mode}",
                "--max_steps",
                steps,
                "--last_step",
                steps,
            ]
            environment |= {"PYTHONPATH": str(PLANTED), "ACCURACY_LOG_DIR": str(folder)}
        environment |= probe.environment(folder, environment, range(1, len(trials) + 1))
        if not model.startswith("pytorch"):
            environment = with_hook(environment, PLANTED / "paddle_trials.py")
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{model} {mode} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return recorded_fingerprints(folder)


def draw_trials(reference: Fingerprints, styles: tuple[str, ...], repeats: int, seed: str) -> list[Trial]:
    """The modules are drawn from all that have a weight of their own and an input with a gradient."""
    seen = {(kind, name) for kind, name, *_ in reference[1][0].tensors}
    modules = sorted(name for kind, name in seen if kind == "din" and ("update", f"{name}.weight") in seen)
    draw = random.Random(seed)
    bugs = [(phase, draw.choice(modules), style) for style in styles for phase in PHASES for _ in range(repeats)]
    return [*[None] * CLEAN_STEPS, *bugs]


def outcome(trial: Trial, location: Location | None) -> str:
    if trial is None:
        return "false alarm" if location else "quiet"
    if location is None:
        return "missed"
    is_right = (location.phase.value, location.name.removesuffix(".weight")) == trial[:2]
    return "right" if is_right else "wrong place"


def measure(model: str, flags: argparse.Namespace, folder: Path) -> dict[str, Counter[str]]:
    """Return the outcomes of each style."""
    first, *modes = MODES[model].split()
    styles = tuple(flags.style or (BF16_STYLES if model.endswith("bf16") else STYLES))
    clean: list[Trial] = [None] * (CLEAN_STEPS + len(styles) * len(PHASES) * flags.repeats)
    reference = train(model, first, clean, folder / "reference", flags.torch_python)
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for mode in flags.mode or modes:
        trials = draw_trials(reference, styles, flags.repeats, f"{flags.seed} {model} {mode}")
        run = train(model, mode, trials, folder / f"{mode}.{flags.seed}", flags.torch_python)
        compared = tensors = 0
        for step, trial in enumerate(trials, 1):
            found = search({1: reference[step]}, {1: run[step]})
            result = outcome(trial, location := found.location)
            tally[trial[2] if trial else "clean"][result] += 1
            compared, tensors = compared + found.compared, tensors + found.tensors
            if result not in ("right", "quiet"):
                where = location and f"{location.phase.value} {location.name}, {location.size:.2g}: {location.detail}"
                print(f"  {mode}, step {step}, {trial}: {result}: {where}")
        print(f"{model} {mode}: {compared / tensors:.0%} of the tensors compared", flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", choices=MODES)
    parser.add_argument("--mode", action="append", help="only this mode")
    parser.add_argument("--style", action="append", help="only this style: a number, `columns` or `rows`")
    parser.add_argument("--repeats", type=int, default=1, help="bugs for each mode, phase and style")
    parser.add_argument("--seed", default="0", help="decides which modules get the bugs")
    parser.add_argument("--torch-python", default=sys.executable)
    parser.add_argument("--keep", type=Path, help="keep the fingerprints in this folder, and use those that it has")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for model in flags.models:
            for style, outcomes in measure(model, flags, (flags.keep or Path(scratch)) / model).items():
                print(f"{model}, {style}: " + ", ".join(f"{count} {name}" for name, count in outcomes.most_common()))


if __name__ == "__main__":
    main()
