"""The probe on a GPU that is only pretended, and in small Paddle loops."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, probed_rows

from accuracy.judge.health import check_health
from accuracy.launch.probed import write_worker_logs
from accuracy.launch.recording import Recording, read_records
from accuracy.truth.fingerprints import recorded_fingerprints


def train(python, script, folder):
    command = [python, Path(__file__).parent / "trainers" / script, folder]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}, check=True)
    return folder


@pytest.fixture(scope="module")
def pytorch(torch_python, tmp_path_factory):
    return train(torch_python, "pytorch_on_a_gpu.py", tmp_path_factory.mktemp("pytorch"))


@pytest.fixture(scope="module")
def paddle(tmp_path_factory):
    return train(sys.executable, "paddle_loops.py", tmp_path_factory.mktemp("paddle"))


def rows(folder):
    assert write_worker_logs(folder) is None
    return probed_rows(folder)


def test_tf32_is_known_however_it_was_switched_on(pytorch):
    assert len(rows(pytorch / "tf32")) == 5
    assert recorded_fingerprints(pytorch / "tf32_fingerprints" / "probe")[1][0].coarse


def test_the_metrics_wait_for_the_device_once_in_a_step(pytorch):
    assert len(rows(pytorch / "fetches")) == 5
    assert json.loads((pytorch / "fetches" / "fetches.json").read_text()) == [1] * 5


def test_a_captured_graph_is_left_alone_with_the_reason(pytorch):
    assert "at step 2 the trainer captured its step in a CUDA graph" in write_worker_logs(pytorch / "captured")


@pytest.mark.parametrize("name", ["large_embedding", "large_embedding_fingerprints"])
def test_a_large_tensor_is_never_widened_whole(pytorch, name):
    assert read_records(pytorch / name / "probe")[0].problem is None
    assert 0 < json.loads((pytorch / name / "peak.json").read_text()) <= 0.25


def test_paddle_names_its_gpu(paddle):
    assert len(rows(paddle / "gpu")) == 4
    assert "env device=Pretended 0" in (paddle / "gpu" / "workerlog.0").read_text()


def test_paddles_learning_rate_has_the_groups_factor(paddle):
    assert rows(paddle / "group_rate")[0]["lr"] == pytest.approx(0.001)


def test_paddles_l2_decay_is_no_part_of_the_gradient(paddle):
    assert rows(paddle / "l2_decay")[0]["clipped_grad_norm"] == rows(paddle / "plain")[0]["grad_norm"]


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        ("plain", set()),
        ("left_out", {"no_optimizer"}),
        ("never_cleared", {"gradients_not_cleared"}),
        ("ema_still", {"copy_never_updated"}),
    ],
)
def test_the_health_of_a_paddle_loop(paddle, name, failed):
    recording = Recording.of(read_records(paddle / name / "probe"))
    assert {health.check for health in check_health(recording)} == failed
