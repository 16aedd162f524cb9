"""What does the probe add to a step of a PyTorch GPT with 10M parameters? docs/evaluation.md has the results.

    .venv-torch/bin/python benchmarks/probe_cost.py [metrics|fingerprints] [SAMPLES]

It prints the CPU time of a step on one thread, as a multiple of that without the probe. A sample has 32 tokens.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "examples" / "probe")]

import train  # noqa: E402

from accuracy.probe import rank_file  # noqa: E402
from accuracy.probe.pytorch_adapter import attach  # noqa: E402
from accuracy.probe.recorder import Orders  # noqa: E402

# The probe looks at more in the first steps, which are not timed.
FIRST_STEPS, PAIRS = 4, 12


def main(what: str = "metrics", samples: str = "32") -> None:
    """Steps with the probe and without it alternate in one process, so both meet the same load on the machine."""
    torch.set_num_threads(1)
    train.BATCH = int(samples)
    with tempfile.TemporaryDirectory() as folder:
        probe = attach(torch, Orders(Path(folder), frozenset(range(1, 100) if what == "fingerprints" else ())))
        model, backward, optimizer = train.build(train.arguments().parse_args(["single", "--width=368", "--layers=6"]))

        def time_step(is_probed: bool) -> float:
            probe.is_on = is_probed
            began = time.process_time()
            backward(train.batch(0))
            train.clip(list(model.parameters()), "single")
            optimizer.step()
            optimizer.zero_grad()
            return time.process_time() - began

        for _ in range(FIRST_STEPS):
            time_step(is_probed=True)
        pairs = [(time_step(is_probed=True), time_step(is_probed=False)) for _ in range(PAIRS)]
        if rank_file(Path(folder), 0).read_text().count('{"step"') != FIRST_STEPS + PAIRS:
            sys.exit("The probe did not record every step.")
    probed, plain = zip(*pairs, strict=True)
    by_median, by_fastest = statistics.median(probed) / statistics.median(plain), min(probed) / min(plain)
    print(f"{what}: {by_median:.2f}x by the median steps, {by_fastest:.2f}x by the fastest ({min(plain):.2f} s)")


if __name__ == "__main__":
    main(*sys.argv[1:])
