"""What the night does not show of mixed precision, of the Trainer and of the check of gradients."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, replace_in

from accuracy.parsing.log import read_log
from accuracy.suite.load import load_suite

SUITE = load_suite()
TINY = "--vocab_size 200 --hidden_size 32 --num_hidden_layers 1 --max_seq_len 16 --max_steps 2"


def train(run, flags, **env):
    command = ["bash", ROOT / "scripts" / "run.sh", run, *flags.split()]
    done = subprocess.run(command, env=os.environ | env, capture_output=True)
    return done.returncode, Path("logs/manual", run, "workerlog.0")


def test_the_runs_for_gpus_unscale_their_gradients_and_state_their_route():
    """A copy of the package leaves out the demand for 16 bits. All else is what a GPU would run."""
    package = Path(shutil.copytree(ROOT / "accuracy", "copy/accuracy")).resolve()
    replace_in(package / "workloads" / "amp.py", '    if recipe.amp_level != "O0":', "    if False:")
    code, log = train("acc_full_single", TINY)
    assert code == 0
    unscaled = pytest.approx(read_log(log).table["grad_norm"].tolist(), rel=1e-5)

    auto_parallel = ("acc_full_amp_dp", "--parallel_api auto")
    for run, flags in [*((name, "") for name in SUITE.runs if name.startswith("acc_full_amp_")), auto_parallel]:
        code, log = train(run, f"{TINY} {flags}", ACCURACY_PACKAGE=str(package))
        assert code == 0, log.read_text()
        assert read_log(log).table["grad_norm"].tolist() == unscaled, run
        if rule := SUITE.runs[run].spec.facts.get("meta_optimizers"):
            assert re.findall(r"fact meta_optimizers=([\w,]+)", log.read_text()) == [rule.equals]


@pytest.mark.parametrize(
    ("run", "flags", "message"),
    [
        ("acc_trainer_single", "--loader_samples 20", "the Trainer takes no --loader_samples"),
    ],
)
def test_what_cannot_be_honoured_is_refused(run, flags, message):
    code, log = train(run, flags)
    assert code != 0
    assert message in log.read_text()
