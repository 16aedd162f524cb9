"""Which GPUs a run gets, and what is recorded of someone's own trainer. nvidia-smi is a script, and no GPU is used."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import GOOD_SCRIPT, printing, replace_in, write_suite

from accuracy.launch import network
from accuracy.launch.machine import jobs_that_fit
from accuracy.suite.load import BUILT_IN, load_suite

NVIDIA_SMI = """#!/bin/sh
case "$*" in
*uuid*) printf '0, GPU-aa11, NVIDIA H100, %s\\n1, GPU-bb22, NVIDIA A10, %s\\n' "$DRIVER" "$DRIVER" ;;
*) printf '0\\n1\\n' ;;
esac
"""
SAYS_ITS_GPUS = f'echo "$CUDA_VISIBLE_DEVICES ${{CUDA_DEVICE_ORDER:-}}" >"$ACCURACY_LOG_DIR/given"; {GOOD_SCRIPT}'
# It computes until it has surely been seen, as a real trainer does while it imports its framework.
TRAINER = """
import mmap, os, time
if os.path.exists("libcuda.so.1"):
    library = mmap.mmap(os.open("libcuda.so.1", os.O_RDONLY), 0, prot=mmap.PROT_READ)
while time.process_time() < 0.1:
    sum(range(10_000))
time.sleep(float(os.environ.get("LINGER", 0)))
for step in 1, 2, 3:
    print(f"global step {step}, loss: {0.9 - step / 10 + float(os.environ.get('BUG', 0)):.9f}")
"""


@pytest.fixture(autouse=True)
def _two_gpus(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "nvidia-smi").write_text(NVIDIA_SMI)
    (tmp_path / "bin" / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("DRIVER", "560.35.03")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)


@pytest.fixture
def suite(tmp_path):
    write_suite(tmp_path, {"single": SAYS_ITS_GPUS}).rename("accuracy.yaml")


def given(run="single"):
    return Path("logs/latest", run, "given").read_text().split()


def install(package, version):
    folder = Path(f"own/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages/{package}-1.dist-info")
    folder.mkdir(exist_ok=True)
    (folder / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")


def own_trainer(**keys):
    """A trainer with a virtual environment of its own, which logs no `env` line and has no truth."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "own"], check=True)
    install("torch", "2.12.0")
    Path("train.py").write_text(TRAINER)
    run = {"steps": 3, "limits": {"loss": {"atol": 1e-6}}, **keys}
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"toy": run}}))


def truths():
    return sorted(path.name for path in Path("groundtruth").glob("*.yaml"))


def test_ids_are_nvidia_smis_unless_an_allocation_is_inherited(cli, suite, monkeypatch):
    cli("check", "--gpus", "1")
    assert given() == ["1", "PCI_BUS_ID"]

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "6,7")
    refused = cli("check", "--gpus", "0,1")
    assert refused.code == 2
    assert "this job 6, 7" in refused.text
    assert "--gpus all" in refused.text
    cli("check", "--gpus", "all")
    assert given() == ["6"]

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert [cli("check", "--gpus", gpus).code for gpus in ("0", "all")] == [2, 2]


def test_too_few_gpus_give_a_command_that_works_and_every_report_names_what_it_skips(cli, tmp_path):
    write_suite(tmp_path, {"single": GOOD_SCRIPT, "wide": GOOD_SCRIPT}).rename("accuracy.yaml")
    replace_in(Path("accuracy.yaml"), "script: wide.sh", "script: wide.sh\n    gpus: 4")
    refused = cli("check", "--gpus", "all", "--reports", "--platform", "cpu")
    assert refused.code == 2
    assert not Path("logs").exists()

    offered = shlex.split(refused.err.strip().splitlines()[-1].partition("check")[2])
    skipping = cli("check", *offered)
    assert skipping.code == 0
    assert [run["name"] for run in skipping.report["runs"]] == ["single"]
    for report in skipping.out, *map(Path.read_text, filter(Path.is_file, Path("logs/latest").glob("[!.]*.*"))):
        assert "wide" in report


def test_a_gpu_night_is_reproduced_on_its_gpus(cli, suite):
    Path("single.sh").write_text(SAYS_ITS_GPUS.replace(GOOD_SCRIPT, printing(0.8, 0.7, 0.5)))
    assert cli("check", "--gpus", "1", "--platform", "cpu").code == 1
    assert "--gpus 1" in cli("check", "--logs", "logs/latest").text.partition("Reproduce")[2]
    assert cli("check", "--failed").code == 1
    assert sorted(path.read_text().split()[0] for path in Path("logs").glob("2*/**/given")) == ["1", "1"]


def test_a_first_truth_that_is_refused_for_rounding_points_to_calibrate(cli, tmp_path):
    write_suite(tmp_path, {"single": GOOD_SCRIPT, "dp": printing(0.8, 0.700003, 0.6)}).rename("accuracy.yaml")
    refused = cli("update", "--gpus", "0", "--reason", "First")
    assert refused.code == 3
    assert "accuracy calibrate" in refused.text


def test_a_trainers_python_packages_and_gpu_are_recorded_and_their_changes_named(cli, monkeypatch):
    own_trainer(command=["own/bin/python", "train.py"])
    assert cli("update", "--gpus", "1", "--reason", "First").code == 0
    recorded = yaml.safe_load(Path("groundtruth/toy.nvidia-a10.yaml").read_text())["environment"]
    assert recorded == {
        "gpu": "NVIDIA A10",
        "driver": "560.35.03",
        "python": platform.python_version(),
        "torch": "2.12.0",
    }

    install("torch", "2.13.0")
    monkeypatch.setenv("DRIVER", "570.86.10")
    monkeypatch.setenv("BUG", "0.01")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-bb")
    assert cli("check").code == 1
    later = cli("check", "--logs", "logs/latest")
    assert "torch 2.12.0 -> 2.13.0" in later.text
    assert "driver 560.35.03 -> 570.86.10" in later.text
    assert later.run("toy")["environment"]["python_path"] == str(Path("own/bin/python").absolute())

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert cli("check").kinds("toy") == {"missing_truth"}


def test_a_script_is_watched_for_its_python_and_a_gpu_counts_once_cuda_is_loaded(cli, monkeypatch):
    own_trainer(script="train.sh", logs="stdout")
    Path("train.sh").write_text("source own/bin/activate; python train.py; true")
    monkeypatch.setenv("LINGER", "1.5")
    seen = cli("check").run("toy")
    assert (seen["platform"], seen["environment"]["torch"]) == ("cpu", "2.12.0")

    Path("libcuda.so.1").write_text("Not a library")
    assert cli("check").run("toy")["platform"] == "NVIDIA A10 + NVIDIA H100"


def test_a_gpu_never_answers_to_the_truth_of_a_cpu_and_never_replaces_it(cli, suite):
    assert cli("check", "--gpus", "0").kinds("single") == {"missing_truth"}
    Path("single.sh").write_text(printing(0.8, 0.75, 0.6, pause=0.3))
    assert cli("update", "--gpus", "0", "--reason", "First on this GPU").code == 0
    assert truths() == ["toy.cpu.yaml", "toy.nvidia-h100.yaml"]
    assert cli("check", "--gpus", "0", "--fail-fast").code == 0
    assert cli("check").code == 1


def test_a_gpu_whose_model_cannot_be_asked_is_still_no_cpu(cli, suite):
    Path(shutil.which("nvidia-smi")).write_text("#!/bin/sh\nexit 9\n")
    assert cli("update", "--gpus", "0", "--reason", "First on this GPU").code == 0
    assert truths() == ["toy.cpu.yaml", "toy.gpu.yaml"]


def test_a_truth_that_is_known_to_come_from_a_cpu_does_not_answer_for_a_gpu(cli):
    own_trainer(command=["own/bin/python", "train.py"])
    assert cli("update", "--reason", "First").code == 0
    assert truths() == ["toy.cpu.yaml"]
    assert f"Trained in an environment with python {platform.python_version()}, torch 2.12.0\n" in cli("check").out
    assert cli("check", "--gpus", "0").kinds("toy") == {"missing_truth"}


@pytest.mark.parametrize(("keys", "said"), [({"device": "cpu"}, ""), ({}, "print('env device=cpu')")])
def test_the_suite_and_the_log_overrule_an_inherited_gpu(cli, monkeypatch, keys, said):
    own_trainer(command=["own/bin/python", "train.py"], **keys)
    Path("train.py").write_text(said + TRAINER)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    run = cli("check").run("toy")
    assert run["platform"] == "cpu"
    assert "H100" not in run["environment"].get("gpu", "")


@pytest.mark.parametrize(
    ("device", "user", "has_started_cuda", "on_host"),
    [("gpu", 1000, False, True), ("gpu", 1000, True, False), ("gpu", 0, False, False), ("cpu", 1000, False, False)],
)
def test_cuda_may_make_its_device_files_after_a_reboot(monkeypatch, device, user, has_started_cuda, on_host):
    monkeypatch.setenv("ACCURACY_DEVICE", device)
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(network, "CUDA_DEVICE_FILE", Path("bin" if has_started_cuda else "absent"))
    assert bool(network.reason_for_host_network()) == on_host


def test_the_namespace_can_be_turned_off(cli, tmp_path, monkeypatch):
    script = f"readlink /proc/self/ns/net; {GOOD_SCRIPT}"
    write_suite(tmp_path, {"single": script}, private_network=True).rename("accuracy.yaml")
    monkeypatch.setenv("ACCURACY_HOST_NETWORK", "1")
    assert cli("check").code == 0
    printed = Path("logs/latest/single/launcher.log").read_text()
    assert "ACCURACY_HOST_NETWORK is set" in printed
    assert str(Path("/proc/self/ns/net").readlink()) in printed


def test_forked_runs_get_two_a_core_and_others_one(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    suite = load_suite(BUILT_IN)
    assert jobs_that_fit(suite.select(["single"])) == 1
    assert jobs_that_fit(suite.select(["fleet+plain"])) == 2
