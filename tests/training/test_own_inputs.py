"""Token files and checkpoints in place of the seeded ones."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from accuracy.parsing.log import read_log
from accuracy.workloads.token_files import read_token_files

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


WRITE_INDEXED_CORPUS = """
import numpy as np
from paddlenlp.data.indexed_dataset import make_builder
builder = make_builder("indexed/text.bin", "mmap", np.uint16)
for document in np.split(np.load("text_ids.npy"), np.cumsum(np.load("text_idx.npz")["lens"])[:-1]):
    for sentence in np.array_split(document, 2):
        builder.add_item(sentence)
    builder.end_document()
builder.finalize("indexed/text.idx")
"""
# The suite of 2021 passes these to every run, but for the sizes and the device.
FLAGS_OF_2021 = (
    "--model_type gpt --input_dir data --output_dir output --max_seq_len 16 --max_lr 0.00015 --min_lr 0.00001 "
    "--max_steps 3 --save_steps 10000 --decay_steps 320000 --weight_decay 0.01 --warmup_rate 0.01 --grad_clip 1.0 "
    "--logging_freq 1 --eval_freq 500 --check_accuracy true --device cpu"
)
STATIC_OF_2021 = (
    "--graph static --global_batch_size 8 --dp_degree 1 --pp_degree 1 --use_amp false --use_recompute false"
)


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
    assert "no global clip computed grad_norm" in outcome.text
    first, second = (read_log(path).table for path in sorted(Path("logs/latest/acc_dp_dygraph").glob("workerlog.*")))
    assert (first["tokens"] != second["tokens"]).any()


def test_a_corpus_that_paddlenlp_indexed_is_read_whole(token_files):
    Path("indexed").mkdir()
    subprocess.run([sys.executable, "-c", WRITE_INDEXED_CORPUS], check=True)
    for indexed, plain in zip(read_token_files(Path("indexed")), read_token_files(token_files), strict=True):
        np.testing.assert_array_equal(indexed, plain)


def test_the_command_lines_of_2021_train_alike_on_its_archive(token_files):
    Path("data").mkdir()
    np.savez("data/train.data.json_ids.npz", ids=np.load("text_ids.npy"), lens=np.load("text_idx.npz")["lens"])

    def train(ranks, flags):
        script = f'source "$1"; launch {ranks} pretrain {FLAGS_OF_2021} {flags}'
        subprocess.run(["bash", "-c", script, "old", ROOT / "scripts" / "common.sh"], check=True)
        return read_log(Path("logs/manual/old/workerlog.0")).table["grad_norm"].tolist()

    single = pytest.approx(train(1, "--micro_batch_size 8"), rel=1e-5)
    assert train(2, "--micro_batch_size 4") == single
    assert train(2, f"{STATIC_OF_2021} --micro_batch_size 4 --sharding_degree 2 --use_sharding false") == single
    assert train(2, f"{STATIC_OF_2021} --mp_degree 2 --sharding_degree 1 --use_sharding true") == single


def test_a_flag_with_no_effect_is_named_in_the_report(cli):
    outcome = cli("check", "--task", "acc_single_dygraph", "--", "--sharding_stage", "3")
    assert outcome.code == 0
    assert "--sharding_stage has no effect" in outcome.text


def test_no_clipping_and_a_constant_rate(cli):
    flags = ["--grad_clip", "0", "--lr_decay_style", "none"]
    assert cli("update", "--task", "sharding", "--groundtruth", "truth", "--reason", "Plain", "--", *flags).code == 0
    assert set(read_log(Path("logs/latest/acc_sharding_static/workerlog.1")).table["lr"]) == {5e-3}


def test_checkpoints():
    saving = ["--check_accuracy", "no", "--save_steps", "1", "--eval_freq", "2", "--output_dir", "saved"]
    code, log = by_hand("acc_mp_static", *saving, "--max_steps", "2", "--hidden_size", "32")
    assert code == 0, log.read_text()
    assert float(re.search(r"valid step 2, loss: ([\d.]+)", log.read_text())[1]) == pytest.approx(7, abs=0.2)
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
