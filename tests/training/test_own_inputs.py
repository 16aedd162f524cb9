"""Token files and checkpoints in place of the seeded ones."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from accuracy.parsing.log import read_log

SAVE_STATIC_VARIABLES = """
import paddle
from paddlenlp.transformers import GPTConfig, GPTForCausalLM
config = GPTConfig.from_pretrained("saved/model_2")
weights = paddle.load("saved/model_2/model_state.pdparams", return_numpy=True)
paddle.enable_static()
model = GPTForCausalLM(config)
paddle.static.Executor().run(paddle.static.default_startup_program())
for name, parameter in model.named_parameters():
    paddle.static.global_scope().find_var(parameter.name).get_tensor().set(weights[name], paddle.CPUPlace())
paddle.static.save(paddle.static.default_main_program(), "saved/model_1/static_vars")
"""


def by_hand(run, *flags):
    done = subprocess.run([ROOT / "scripts" / f"{run}.sh", *flags], capture_output=True, text=True)
    return done.returncode, Path("logs/manual", run, "workerlog.0")


@pytest.fixture
def token_files(tmp_path):
    random = np.random.RandomState(0)
    lengths = random.randint(2, 40, 1500)
    documents = [np.append(random.randint(0, 200, length - 1), 999) for length in lengths]
    np.save(tmp_path / "text_ids.npy", np.concatenate(documents).astype("uint16"))
    np.savez(tmp_path / "text_idx.npz", lens=lengths)
    return tmp_path


def test_every_mode_agrees_on_uneven_masks_with_per_tensor_clipping(cli, token_files):
    flags = ["--input_dir", token_files, "--grad_clip_style", "per_tensor", "--grad_clip", "0.3"]
    outcome = cli("update", "--groundtruth", "truth", "--reason", "Real data", "--", *flags)
    assert outcome.code == 0, outcome.out
    assert "grad_norm is the trainer's own" in outcome.text
    first, second = (read_log(path).table for path in sorted(Path("logs/latest/acc_dp_dygraph").glob("workerlog.*")))
    assert (first["tokens"] != second["tokens"]).any()


def test_no_clipping_and_a_constant_rate(cli):
    flags = ["--grad_clip", "0", "--lr_decay_style", "none"]
    assert cli("update", "--task", "sharding", "--groundtruth", "truth", "--reason", "Plain", "--", *flags).code == 0
    assert set(read_log(Path("logs/latest/acc_sharding_static/workerlog.1")).table["lr"]) == {1e-3}


def test_checkpoints():
    saving = ["--check_accuracy", "no", "--save_steps", "1", "--eval_freq", "2", "--output_dir", "saved"]
    code, log = by_hand("acc_mp_static", *saving, "--max_steps", "2", "--hidden_size", "32")
    assert code == 0, log.read_text()
    assert "valid step 2, loss: 6." in log.read_text()
    assert read_log(log).table["step"].tolist() == [1, 2]

    def start_from(run, folder):
        code, log = by_hand(run, "--model_name_or_path", folder, "--max_steps", "1")
        assert code == 0, log.read_text()
        source, digest = re.search(r"Initial weights: (\w+ \w+).*?weights_digest=(\S+)", log.read_text(), re.S).groups()
        return source, digest, read_log(log).table["loss"][0]

    # model_1 gets the static variables of step 2, which must win over its own dygraph parameters.
    subprocess.run([sys.executable, "-c", SAVE_STATIC_VARIABLES], check=True)
    dygraph, static = (
        start_from("acc_single_static", "saved/model_2"),
        start_from("acc_single_dygraph", "saved/model_1"),
    )
    assert (dygraph[0], static[0]) == ("dygraph parameters", "static variables")
    assert static[1:] == (dygraph[1], pytest.approx(dygraph[2], abs=1e-6))

    code, log = by_hand("acc_single_dygraph", "--model_name_or_path", "saved/model_2", "--num_hidden_layers", "1")
    assert code != 0
    assert "does not match the model in 16 parameters" in read_log(log).failure.message


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--", "--device", "gpu"], 2, "needs 1 GPU"),
        (["--gpus", "0"], 3, "needs a Paddle built for it"),
        (["--", "--use_amp", "true"], 3, "computes in 16 bits"),
    ],
)
def test_what_this_device_cannot_do_is_a_clear_error(cli, options, code, said):
    outcome = cli("check", "--task", "acc_single_static", *options)
    assert outcome.code == code
    assert said in outcome.text
