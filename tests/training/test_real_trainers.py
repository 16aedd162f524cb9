"""The examples on real trainers. Each installs an environment and trains for minutes, so they run only when asked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from accuracy.suite.load import load_suite

LOCATIONS = {
    "probe": "backward, blocks.1.norm2",
    "deepspeed": "forward, 2.norm",
    "trl": "update, base_model.model.model.layers",
    "torchtitan": "forward, layers.1.ffn_norm",
    "paddleformers": "forward, model.layers.1.mlp",
}


@pytest.mark.parametrize("name", LOCATIONS)
def test_its_suite_loads_and_has_a_run_for_the_planted_bug(name):
    assert load_suite(ROOT / "examples" / name / "accuracy.yaml").run("planted").spec.probe


@pytest.mark.skipif(not os.environ.get("ACCURACY_EXAMPLES"), reason="set ACCURACY_EXAMPLES=1 to train the examples")
@pytest.mark.parametrize(("name", "location"), LOCATIONS.items())
def test_its_matrix_agrees_and_its_planted_bug_is_located(name, location):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [ROOT / "examples" / "run.sh", name]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"First wrong: step 1, {location}" in " ".join(done.stdout.split())
