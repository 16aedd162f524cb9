"""The probe's metrics against what each of many small PyTorch loops knows itself."""

import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from fingerprinting import numbers_of
from support import probed_rows

from accuracy.launch.probed import write_worker_logs
from accuracy.locate.search import search
from accuracy.truth.fingerprints import recorded_fingerprints

KNOWN = [
    *("scheduled", "clipped", "clipped_by_hand", "evaluated", "warmed_up", "partly_frozen", "bfloat16", "compiled"),
    *(
        "two_optimizers",
        "contained",
        "accumulated",
        "with_closure",
        "loss_scaled",
        "scaled_by_a_subclass",
        "loader_workers",
        "primed",
        "primed_by_a_backward_pass",
    ),
]
REFUSED = {
    "line_search": "LBFGS took the loss several times",
    "optimizer_in_backward": "an optimizer ran inside the backward pass",
    "no_optimizer": "a backward pass but no optimizer step",
}


@pytest.fixture(scope="module")
def loops(torch_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loops")
    command = [torch_python, Path(__file__).parent / "trainers" / "pytorch_loops.py", folder]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True)
    return folder


def own(folder):
    return json.loads((folder / "own.json").read_text())


@pytest.mark.parametrize("name", KNOWN)
def test_the_metrics_are_the_trainers_own(loops, name):
    folder = loops / name / "metrics"
    assert write_worker_logs(folder) is None
    rows, expected = probed_rows(folder), own(folder)["rows"]
    assert [row["step"] for row in rows] == [1, 2, 3, 4]
    for row, known in zip(rows, expected, strict=True):
        assert (row["loss"], row["lr"], row["input_count"]) == (known["loss"], known["lr"], 40)
        if math.isfinite(known["grad_norm"]):
            assert row["grad_norm"] == pytest.approx(known["grad_norm"], rel=1e-12)
        else:
            assert not math.isfinite(row["grad_norm"])


def test_the_scaled_loop_both_overflows_and_trains(loops):
    finite = [math.isfinite(row["grad_norm"]) for row in own(loops / "loss_scaled" / "plain")["rows"]]
    assert (finite[0], finite[-1]) == (False, True)


@pytest.mark.parametrize("name", [*KNOWN, *REFUSED])
def test_no_bit_of_the_training_changes(loops, name):
    assert (loops / name / "metrics" / "own.json").read_text() == (loops / name / "plain" / "own.json").read_text()


@pytest.mark.parametrize("name", KNOWN)
def test_every_loop_can_be_fingerprinted(loops, name):
    folder = loops / name / "fingerprints"
    prints = recorded_fingerprints(folder / "probe")
    assert list(prints) == [1, 2]
    assert {"weight", "used", "update"} <= {kind for kind, *_ in prints[2][0].tensors}
    assert search(prints, prints).location is None
    losses = [[row["loss"] for row in own(side)["rows"]] for side in (folder, loops / name / "plain")]
    assert losses[0] == pytest.approx(losses[1], rel=1e-6)


def test_a_loss_module_that_is_made_for_each_micro_batch_has_one_name(loops):
    tensors = recorded_fingerprints(loops / "accumulated" / "fingerprints" / "probe")[1][0].tensors
    calls = [(name, call) for kind, name, call, *_ in tensors if kind == "out" and "Loss" in name]
    assert calls == [("<MSELoss>", call) for call in range(4)]


def test_the_fingerprint_is_what_its_definition_says(loops):
    folder = loops / "clipped" / "fingerprints"
    tensors = recorded_fingerprints(folder / "probe")[1][0].tensors
    (numbers,) = [numbers for kind, name, _, _, numbers in tensors if (kind, name) == ("weight", "1.weight")]
    assert numbers == pytest.approx(numbers_of(np.array(own(folder)["initial"]), is_parameter=True), abs=1e-6)


@pytest.mark.parametrize(("name", "reason"), REFUSED.items())
def test_what_cannot_be_trusted_is_refused_with_the_reason(loops, name, reason):
    assert reason in write_worker_logs(loops / name / "metrics")
