"""The probe in real trainers and launchers, through the commands."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, commit_all, probed_rows, replace_in

from accuracy.parsing.log import read_log

ONE_THREAD = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1", "WANDB_MODE": "offline"}


def probed(cli, command, steps, ranks=1, **keys):
    """Train once, and return the run's folder. With no truth, that alone may be wrong."""
    run = {"command": list(map(str, command)), "probe": True, "steps": steps, "ranks": ranks, "env": ONE_THREAD}
    run |= {"private_network": True, "limits": {"loss": {"atol": 1e-6}}, "replicas": ["weights_crc"]}
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"train": run | keys}}))
    outcome = cli("check")
    assert outcome.kinds("train") == {"missing_truth"}, outcome.text
    return Path(outcome.run("train")["log_dir"])


def column(folder, name, rank=0):
    return [row[name] for row in probed_rows(folder, rank)]


def test_pytorchs_layouts_answer_to_one_curve_and_a_bug_is_located(cli, torch_python):
    shutil.copytree(ROOT / "examples" / "probe", ".", dirs_exist_ok=True)
    layouts = ["--task", "planted", "--task", "gpt+parallel=tp", "--task", "gpt+parallel=pp"]
    recorded = cli("update", "--python", torch_python, *layouts, "--reason", "first baseline")
    assert recorded.code == 0, recorded.text
    red = cli("check", "--python", torch_python, "--task", "planted", "--locate", "--", "--bug")
    location = red.run("planted")["location"]
    assert (red.code, location["step"], location["phase"], location["name"]) == (1, 1, "backward", "blocks.1.norm2")
    assert (location["ranks"], location["size"]) == ([0, 1], pytest.approx(0.03, rel=1e-3))


def test_a_change_is_located_against_its_base(cli, torch_python):
    Path("train.py").write_text(
        "import torch\n"
        "torch.manual_seed(0)\n"
        "model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.LayerNorm(8, eps=1e-5), torch.nn.Linear(8, 8))\n"
        "optimizer = torch.optim.SGD(model.parameters(), 0.1)\n"
        "for step in range(3):\n"
        "    optimizer.zero_grad()\n"
        "    model(torch.randn(4, 8)).square().mean().backward()\n"
        "    optimizer.step()\n"
    )
    run = {"command": ["python", "train.py"], "probe": True, "steps": 3, "limits": {"loss": {"atol": 1e-6}}}
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"train": run | {"env": ONE_THREAD}}}))
    commit_all("Base")
    replace_in(Path("train.py"), "eps=1e-5", "eps=1e-2")
    location = cli("check", "--base", "HEAD", "--python", torch_python, "--locate").run("train")["location"]
    assert (location["phase"], location["name"], location["against"]) == ("forward", "1", "train of the base")


def test_init_on_the_trainer_of_hugging_face_under_accelerate(cli, torch_python, monkeypatch):
    for name, value in ONE_THREAD.items():
        monkeypatch.setenv(name, value)
    command = [torch_python, "-m", "accelerate.commands.launch", "--cpu", "--num_processes", "1"]
    command += [ROOT / "examples" / "transformers-history" / "train.py", "--accumulate", "2", "--pause", "8"]
    folder = probed(cli, command, 16)
    printed = [ast.literal_eval(row) for row in re.findall(r"\{'loss'.*\}", (folder / "launcher.log").read_text())]
    for ours, theirs in ("loss", "loss"), ("grad_norm", "grad_norm"), ("lr", "learning_rate"):
        assert column(folder, ours) == pytest.approx([float(row[theirs]) for row in printed], rel=1e-3)
    assert column(folder, "input_count") == [8 * 32] * 16
    assert "env transformers=5.27.1" in (folder / "workerlog.0").read_text()


@pytest.mark.parametrize("logger", ["bar", "wandb"])
def test_lightning(cli, torch_python, logger):
    folder = probed(cli, [torch_python, Path(__file__).parent / "trainers" / "lightning_loop.py", logger], 6)
    halves = json.loads(Path("own.json").read_text())
    assert column(folder, "loss") == [
        (first + second) / 2 for first, second in zip(halves[::2], halves[1::2], strict=True)
    ]
    assert column(folder, "input_count") == [16 * 4] * 6
    assert column(folder, "clipped_grad_norm") == pytest.approx([0.1] * 6, rel=1e-4)
    assert min(column(folder, "grad_norm")) > 0.2


def test_the_trainer_of_paddlenlp_through_init(cli):
    shutil.copy(ROOT / "examples" / "paddlenlp-trainer" / "train.py", ".")
    assert cli("init", "--probe", "--", sys.executable, "train.py").code == 0
    assert {"grad_norm", "input_checksum"} <= yaml.safe_load(Path("accuracy.yaml").read_text())["runs"]["train"][
        "limits"
    ].keys()
    folder = Path(cli("check").run("train")["log_dir"])
    assert column(folder, "loss") == pytest.approx(list(read_log(folder / "launcher.log").rows["loss"]), abs=1e-6)


@pytest.mark.parametrize(("name", "ranks"), [("hybrid_tp_pp_sp", 4), ("sharding3_dygraph", 2)])
def test_paddles_layouts_give_the_whole_models_metrics(cli, name, ranks):
    folder = probed(cli, ["bash", ROOT / "scripts" / "run.sh", f"acc_{name}", "--max_steps", "4"], 4, ranks)
    truth = yaml.safe_load((ROOT / "groundtruth" / "gpt.cpu.yaml").read_text())["steps"]
    # The truth has the learning rate as the trainer prints it, with six digits.
    rates = [float(f"{rate:.5e}") for rate in column(folder, "lr", ranks - 1)]
    assert rates == [truth[step]["lr"] for step in range(1, 5)]
    for metric in "loss", "grad_norm", "param_norm":
        assert column(folder, metric, ranks - 1) == pytest.approx(
            [truth[step][metric] for step in range(1, 5)], rel=1e-6
        )
    assert column(folder, "input_count") == [512] * 4


def test_no_bit_of_paddles_training_changes(cli):
    assert cli("check", "--task", "acc_dropout_single").code == 0
    plain = read_log(Path("logs/latest/acc_dropout_single/workerlog.0")).rows
    folder = probed(cli, ["bash", ROOT / "scripts" / "run.sh", "acc_dropout_single"], len(plain))
    metrics = ["loss", "grad_norm", "weights_crc"]
    assert read_log(folder / "trainer" / "workerlog.0").rows[metrics].to_dict("list") == plain[metrics].to_dict("list")


@pytest.fixture(scope="module")
def forms(torch_python, tmp_path_factory):
    """A folder with a trainer that has no end, and with the suite and the truth that init and update made of it."""
    folder = tmp_path_factory.mktemp("forms")
    shutil.copy(Path(__file__).parent / "trainers" / "endless.py", folder)
    command = [sys.executable, "-m", "accuracy"]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(ROOT)}
    for arguments in ["init", "--probe", "--steps", "6", "--", torch_python, "endless.py"], ["update", "--reason", "x"]:
        subprocess.run([*command, *arguments], cwd=folder, env=environment, check=True)
    return folder


@pytest.fixture
def in_forms(cli, forms):
    shutil.copytree(forms, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("logs"))
    return cli


def test_init_stops_a_trainer_and_checks_all_that_it_sees(forms):
    run = yaml.safe_load((forms / "accuracy.yaml").read_text())["runs"]["train"]
    assert (run["stop"], run["steps"]) == (True, 6)
    assert {"grad_norm", "update_norm", "lr_sum", "input_checksum", "val_loss"} <= run["limits"].keys()


def test_a_loop_that_counts_its_loss_in_another_way_passes(in_forms):
    outcome = in_forms("check", "--", "surrogate")
    assert (outcome.code, outcome.run("train")["health"]) == (0, []), outcome.text
    assert "the loss was not compared" in outcome.text


def test_a_shorter_run_is_told_that_its_tensors_were_not_compared(in_forms):
    suite = yaml.safe_load(Path("accuracy.yaml").read_text())
    command = suite["runs"]["train"]["command"]
    suite["runs"]["short"] = {"command": command, "reference": "train", "probe": True, "stop": True, "last_step": 4}
    Path("accuracy.yaml").write_text(yaml.safe_dump(suite))
    outcome = in_forms("check", "--task", "short")
    assert outcome.code == 0, outcome.text
    assert "tensors were not compared" in " ".join(outcome.run("short")["notes"])


def test_a_buffer_and_a_new_failure_of_health_are_regressions(in_forms):
    outcome = in_forms("check", "--", "momentum", "unused")
    assert (outcome.code, outcome.kinds("train")) == (1, {"tensor_changed", "unhealthy"}), outcome.text
    assert [(health["check"], health["name"]) for health in outcome.run("train")["health"]] == [
        ("no_gradient", "spare")
    ]


@pytest.mark.parametrize(
    ("bug", "reason"), [("unseeded", "train is not seeded"), ("still", "health check updates_stop")]
)
def test_update_refuses_what_cannot_be_a_truth(in_forms, bug, reason):
    before = Path("groundtruth/train.cpu.yaml").read_text()
    outcome = in_forms("update", "--reason", "a bug", "--", bug)
    assert (outcome.code, Path("groundtruth/train.cpu.yaml").read_text()) == (3, before)
    assert reason in outcome.text
