"""Paddle's real launcher and Python code, with a binary that pretends to be a GPU build. No GPU is used."""

import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _one_pretended_gpu(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "gpu_build"), prepend=os.pathsep)
    monkeypatch.setenv("PRETENDED_GPUS", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")


@pytest.fixture
def install_driver(tmp_path, monkeypatch):
    def install(version):
        (tmp_path / "nvidia-smi").write_text(
            f'#!/bin/sh\ncase "$*" in *driver_version*) echo {version};; *) echo 0;; esac'
        )
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return install


def test_a_gpu_build_runs_a_cpu_task_with_more_ranks_than_gpus(cli):
    outcome = cli("check", "--task", "acc_pp_dygraph")
    assert outcome.code == 0, outcome.out
    assert outcome.run("acc_pp_dygraph")["environment"]["device"] == "cpu"


def test_a_new_driver_and_a_changed_flag_are_named_after_a_first_truth(cli, install_driver, monkeypatch):
    options = ["--task", "acc_single_dygraph", "--gpus", "0", "--groundtruth", "truth"]
    Path("truth").mkdir()
    install_driver("560.35.03")
    assert cli("update", *options, "--reason", "First baseline").code == 0
    truth = Path("truth/gpt.pretended-h100.yaml").read_text().replace("'", "").replace('"', "")
    for line in "cuda: 12.6", "cudnn: 90501", "nccl: 22501", "FLAGS_cudnn_deterministic: True", "TF32_OVERRIDE: 0":
        assert line in truth

    install_driver("570.86.10")
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "1")
    said = cli("check", *options, "--", "--max_lr", "2e-3").text
    assert "driver 560.35.03 -> 570.86.10" in said
    assert "NVIDIA_TF32_OVERRIDE 0 -> 1" in said


def test_a_gpu_that_cuda_does_not_show_is_a_broken_run_with_a_remedy(cli, install_driver, monkeypatch):
    install_driver("470.57")
    monkeypatch.setenv("PRETENDED_GPUS", "0")
    outcome = cli("check", "--task", "acc_single_dygraph", "--gpus", "0")
    assert outcome.code == 3
    assert "CUDA shows Paddle no GPU" in outcome.text
