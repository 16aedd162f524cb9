"""Each example for real: its baseline passes, and its planted bug is caught."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import CORE_RUNS, ROOT, accuracy_process


def copy_example(name):
    shutil.copytree(ROOT / "examples" / name, ".", dirs_exist_ok=True)


def test_the_paddlenlp_trainer(cli):
    copy_example("paddlenlp-trainer")
    recorded = cli("update", "--reason", "first baseline")
    assert recorded.code == 0, recorded.text
    assert cli("check").code == 0
    caught = cli("check", "--task", "dp", "--", "--bug")
    assert (caught.code, caught.run("dp")["stage"]) == (1, "forward")


@pytest.fixture
def torch_environment(tmp_path_factory, torch_python):
    """This package and PyTorch, and no Paddle. The package is installed by pip, as a user's would be."""
    folder = tmp_path_factory.mktemp("torch")
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "logs", "build", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", folder / "env/bin/python"]
    (packages,) = folder.glob("env/lib/python*/site-packages")
    (torch_packages,) = torch_python.parents[1].glob("lib/python*/site-packages")
    (packages / "torch.pth").write_text(f"{torch_packages}\n")
    subprocess.run([*pip, "install", "--no-compile", folder / "source"], check=True)
    yield folder / "env/bin"
    shutil.rmtree(folder)


def test_pytorch_ddp_without_paddle(torch_environment, torch_python):
    def run(*args):
        path = os.pathsep.join(map(str, [torch_environment, torch_python.parent, os.environ["PATH"]]))
        return accuracy_process(*args, python=torch_environment / "python", env=os.environ | {"PATH": path})

    copy_example("pytorch-ddp")
    assert "No module named paddle" in run("paddle").err
    recorded = run("accuracy", "update", "--reason", "first baseline")
    assert recorded.code == 0, recorded.text
    assert run("accuracy", "check").code == 0
    caught = run("accuracy", "check", "--task", "ddp", "--", "--bug")
    assert caught.code == 1
    assert "the gradient norm is exactly 2x, the number of ranks" in caught.text


def as_in_2021(run, folder):
    """Its place, and training lines that end with the learning rate."""
    target = Path("output", f"gpt-{run.replace('_', '-')}", "log")
    target.mkdir(parents=True, exist_ok=True)
    for log in (folder / run).glob("workerlog.*"):
        rows = re.findall(r".*global step.*learning rate: [^,]+", log.read_text())
        (target / log.name).write_text("\n".join(rows) + "\n")


def test_the_harness_of_2021(cli, matrix):
    copy_example("paddlenlp-2021")
    for run in CORE_RUNS:
        as_in_2021(run, matrix.logs)
    passed = cli("check", "--logs", ".", "--platform", "cpu")
    assert passed.code == 0, passed.text
    assert "only at steps 1, 20" in passed.text

    planted = {"ACCURACY_FAULT": "clipping_per_tensor"}
    subprocess.run(ROOT / "scripts" / "acc_single_static.sh", env=os.environ | planted, check=True)
    as_in_2021("acc_single_static", Path("logs/manual"))
    caught = cli("check", "--logs", ".", "--platform", "cpu")
    assert (caught.code, [run["name"] for run in caught.report["runs"] if run["findings"]]) == (
        1,
        ["acc_single_static"],
    )
