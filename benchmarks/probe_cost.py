"""What does the probe add to a step of a PyTorch GPT with 10M parameters? docs/probe.md has the results.

    .venv-torch/bin/python benchmarks/probe_cost.py [SAMPLES]

It prints the CPU time of a step on one thread, as a multiple of that without the probe. A sample has 32 tokens.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STEPS = 6


def time_steps(samples: int) -> None:
    sys.path.insert(0, str(ROOT / "examples" / "probe"))
    import train

    train.BATCH = samples
    model, backward, optimizer = train.build(train.arguments().parse_args(["single", "--width=368", "--layers=6"]))
    seconds = []
    for step in range(STEPS):
        began = time.process_time()
        backward(train.batch(step))
        train.clip(list(model.parameters()), "single")
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.process_time() - began)
    print(statistics.median(seconds[1:]))


def main(samples: str = "32") -> None:
    sys.path.insert(0, str(ROOT))
    from accuracy import probe

    seconds = {}
    for name, steps in {"no probe": None, "metrics": (), "fingerprints": range(1, STEPS + 1)}.items():
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            if steps is not None:
                environment |= probe.environment(Path(folder), environment, steps)
            seconds[name] = float(
                subprocess.check_output([sys.executable, __file__, "--time", samples], env=environment)
            )
            if steps is not None and probe.rank_file(Path(folder), 0).read_text().count('{"step"') != STEPS:
                sys.exit(f"The probe did not record {STEPS} steps.")
        print(f"{name}: {seconds[name]:.3f} s, {seconds[name] / seconds['no probe']:.2f}x")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        time_steps(int(sys.argv[2]))
    else:
        main(*sys.argv[1:])
