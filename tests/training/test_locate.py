"""The first wrong tensor in the built-in runs."""

import subprocess
import sys

from support import ROOT


def where(outcome, run):
    location = outcome.run(run)["location"]
    assert location, outcome.text
    return location["step"], location["phase"], location["name"]


def test_one_modes_bug_is_found_against_the_reference(cli, monkeypatch):
    monkeypatch.setenv("ACCURACY_FAULT", "all_reduce_misses_one")
    outcome = cli("check", "--task", "acc_single_dygraph", "--task", "acc_dp_dygraph", "--locate")
    assert where(outcome, "acc_dp_dygraph") == (1, "gradient", "gpt.decoder.layers.1.linear1.weight")
    assert (outcome.code, outcome.run("acc_dp_dygraph")["location"]["against"]) == (1, "acc_single_dygraph")


def test_a_bug_after_a_resume_is_found_against_the_stored_fingerprints(cli, monkeypatch):
    monkeypatch.setenv("ACCURACY_FAULT", "moments_lost")
    assert where(cli("check", "--task", "acc_resume_dygraph", "--locate"), "acc_resume_dygraph")[:2] == (8, "update")


def test_a_known_defect_is_located_when_it_is_named(cli):
    outcome = cli("check", "--task", "acc_defect_pipeline_tied_norm", "--locate")
    assert (outcome.code, where(outcome, "acc_defect_pipeline_tied_norm")[:2]) == (0, (1, "clip"))
    assert "It is 0.90389" in outcome.text  # The norm of one card, 1.014982, over the pipeline's, 1.122896.


def test_bugs_planted_in_each_phase_of_a_tensor_parallel_run():
    command = [sys.executable, ROOT / "benchmarks" / "location.py", "gpt", "--mode", "mp_sp_dygraph", "--style", "0.01"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[-2:] == ["gpt, clean: 4 quiet", "gpt, 0.01: 4 right"]
