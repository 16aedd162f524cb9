"""A sample of each framework: the step is found, evaluation is left out, and no good line is called damaged."""

import csv
import re

import numpy as np
import pytest
from support import CORPUS

from accuracy import api
from accuracy.errors import UsageError
from accuracy.parsing import text
from accuracy.parsing.log import Options, read_log
from accuracy.parsing.notices import log_warnings
from accuracy.parsing.vocabulary import PROFILES, column_name

PATTERN_KEYS = {"cue", "evaluation", "estimate", "fallback", "launch", "resume", "evaluation_begins", "evaluation_ends"}
STEPS = [10, 20, 30, 40, 50]
LOSSES = ["4.8123", "4.5517", "4.3309", "4.1046", "3.9752"]
BAR = " 10%|#   | {s}/500 [00:05<10:00,  1.20s/it"
# What a framework prints for one step: {s} is the step and {x} its loss. A loss of 9.5 belongs to no row.
SAMPLES_OF_PROFILES = {
    "Hugging Face and PaddleNLP Trainers": "loss: {x}, global_step: {s}, progress_or_epoch: 0.{s}",
    "Paddle's launcher": "global step {s}, loss: {x}",
    "paddle.Model.fit": "step {s}/938 - loss: {x}\nEval begin...\nstep 10/157 - loss: 9.5\nEval samples: 10000",
    "PaddleOCR": "ppocr INFO: epoch: [1/9], global_step: {s}, loss: {x}, loss_maps: nanxxx, ips: 9.1 samples/s",
    "PaddleClas": "[Train][Epoch 1/20][Iter: {s}/90]loss: {x}\n[Train][Epoch 1/20][Avg]loss: 9.5",
    "PaddleVideo": "epoch:[ 1/50 ] train step:{s} loss: {x}\nEND epoch:1 train loss_avg: 9.5",
    "Megatron-LM": " iteration {s}/  50 | lm loss: {x} | loss scale: 1.0 | number of nan iterations:   0 |",
    "torchtitan": "step: {s}  loss_metrics/global_avg_loss: {x}  loss_metrics/global_max_loss: 9.5",
    "Lightning": "global_step={s} train_loss_step={x}",
    "nanoGPT": "iter {s}: loss {x}, time 31.50ms\nstep {s}: train loss 9.5000, val loss 9.6000",
    "llm.c": "s:{s} trl:{x} lr:0.0003",
    "LeRobot": "train.py:301 step:{s} smpl:4K loss:{x} grdn:60.0\neval step:2K loss:9.5\neval step:1.5M loss:9.5",
    "PyTorch's tutorial": "[1,{s}] loss: {x}",
    "Powers of ten": "step {s} loss {x} lr 1.2 x 10^-3",
    "NeMo": "Training epoch 0, iteration {s}/999 | global_step: {s} | reduced_train_loss: {x} | timing in s: 0.5",
    "Composer": (
        "0: [epoch=1][batch={s}/500]:\n0: \t Train time/batch: 4\n0: \t Train loss/train/total: {x}\n"
        "0: \t Train time/val: 0.0000\n0: [Eval batch=10/10] Eval on eval data:\n0: \t Eval metrics/eval/loss: 9.5"
    ),
    "Fast-LLM": (
        "PhaseType.training @ iteration {s}/100 | language model loss: {x}\n"
        "PhaseType.validation @ iteration {s}/100 | language model loss: 9.5"
    ),
    "build-nanogpt": "{s} val 9.5\n{s} train {x}",
    "timm": "Train: 0 [ {s}/101 ( 9%)]  Loss: {x} (9.50)  Time: 0.3s\nTest (EMA): [ 0/10]  Loss:  9.5 ( 9.5)",
    "DETR": "Epoch: [0]  [ {s}/1251]  eta: 0:10:11  loss: {x} (9.5000)\nAveraged stats: lr: 0.01  loss: 9.5 (9.5)",
    "ESPnet": (
        "(trainer:700) INFO: 1epoch:train:1-{s}batch: iter_time=0.001, loss={x}, train_time=0.500\n"
        "(trainer:243) INFO: 1epoch results: [train] loss=9.5, total_count=49, [valid] loss=9.5"
    ),
    "WeNet": "DEBUG TRAIN Batch 0/{s} loss {x} lr 0.00001\nDEBUG CV Batch 0/{s} loss 9.5",
    "icefall": "Epoch 1, batch {s}, loss[loss={x}, over 70.00 frames. ], tot_loss[loss=9.5, over 140.00 frames. ]",
    "Marian": "[2026-01-02 03:04:05] Ep. 1 : Up. {s} : Sen. 1,000 : Cost {x} : Time 10.10s",
    "DLLogger": 'DLLL {{"elapsedtime": "1.5", "type": "LOG", "step": [0, {s}], "data": {{"loss": {x}}}}}',
    "mllog": (
        ':::MLLOG {{"key": "train_loss", "value": {x}, "metadata": {{"lineno": 90, "step_num": {s}}}}}\n'
        ':::MLLOG {{"key": "eval_loss", "value": 9.5, "metadata": {{"lineno": 90, "step_num": {s}}}}}'
    ),
    "Levanter": (
        "I20260102 03:04:05 1401 tqdm Progress on:train {s}.0it/1.50kit rate:4.4s/it elapsed:00:10 postfix:loss={x}\n"
        "I20260102 03:04:05 1401 tqdm Progress on:eval 3.00kit/9.0kit rate:4.4s/it elapsed:00:10 postfix:loss=9.5"
    ),
    "fairseq": (
        "2026-01-02 03:04:05 | INFO | train_inner | epoch 001:  {s} / 99 loss={x}, ppl=8.64, num_updates={s}\n"
        "2026-01-02 03:04:05 | INFO | valid | epoch 001 | valid on 'valid' subset | loss 9.5 | num_updates {s}\n"
        "2026-01-02 03:04:05 | INFO | train | epoch 001 | loss 9.5 | ppl 9.2 | num_updates {s}"
    ),
    "OLMo": (
        "2026-01-02 03:04:05.871\thost:0\tolmo.train:880\tINFO\t[step={s}/38147,epoch=0]\n"
        "    optim/total_grad_norm=1,004.6\n"
        "    train/CrossEntropyLoss={x}\n    train/ZLoss=0.001\n    optim/LR (group 0)=0.001\n"
        "2026-01-02 03:04:06.000\thost:0\tolmo.train:880\tINFO\tsmall-validation\n    eval/c4/CrossEntropyLoss=9.5"
    ),
    "Labels in brackets": "[R0] | E0 iter[  9/ 10] | [Loss] {x} | [step]  {s} | [time] 0.4m",
    "Labels with no space": "step{s} loss{x}lr: 0.1\nvalid step{s} lossnan",
    "Sentences": (
        "Training loss (for one batch) at step {s}: {x}\nValidation loss at step {s}: 9.5\n"
        "After {s} steps, loss on training batch is {x}"
    ),
    "Chinese": (
        "第1轮\uff0c第{s}次迭代\uff0c训练损失为{x}\uff0c学习率 0.1\uff0c梯度范数 1.5\n"
        "轮次 1\uff0c步数 {s}\uff0c批次 3\uff0c验证损失为9.5\n最佳 总损失 9.5\uff0c平均损失 9.5"
    ),
}
# What it prints once, when it resumes from a checkpoint.
OPENINGS = {
    "Hugging Face and PaddleNLP Trainers": "***** Running training *****\n  Continuing training from epoch 0\n",
    "Paddle's launcher": "-----------  Configuration Arguments -----------\n",
    "PaddleOCR": "ppocr INFO: train with paddle 3.0.0 and device Place(cpu)\n",
    "Megatron-LM": "------ arguments ------\n  successfully loaded checkpoint from out at iteration 5\n",
    "torchtitan": "INFO - Starting job: debug\nINFO - Loading the checkpoint from out/step-5.\n",
    "Lightning": "Restored all states from the checkpoint at last.ckpt\n",
}
# The other logs need no profile.
FRAMEWORKS = SAMPLES_OF_PROFILES | {
    "LLaMA-Factory": (
        '{{"current_steps": {s}, "total_steps": 50, "loss": {x}, "eval_loss": null, "learning_rate": 1e-05}}\n'
        '{{"current_steps": {s}, "total_steps": 50, "loss": null, "eval_loss": 9.5, "learning_rate": null}}'
    ),
    "ms-swift": (
        '{{"loss": {x}, "memory(GiB)": 20.1, "global_step/max_steps": "{s}/438"}}\n'
        '{{"eval_loss": 9.5, "global_step/max_steps": "{s}/438"}}'
    ),
    "ms-swift's console": "{{'loss': {x}, 'train_speed(iter/s)': 0.5, 'global_step/max_steps': '{s}/438'}}",
    "verl": "step:{s} - train/loss:{x} - train/lr(1e-3):0.010\nstep:{s} - val/loss:9.5",
    "slime": "(Actor pid=123) step {s}: {{'train/loss': {x}, 'train/pg_loss': 0.1, 'train/step': {s}}}",
    "LitGPT": "Epoch 1 | iter {s} step 0 | loss train: {x}, val: n/a | iter time: 3.10 ms\niter {s}: val loss 9.5",
    "nanochat": "Step {s} | Validation loss: 9.5\nstep 000{s}/21400 (0.00%) | loss: {x} | tok/sec: 1,012,345",
    "llama2.c": "{s} | loss {x} | lr 1.000000e-05 | 500.10ms",
    "MaxText": "completed step: {s}, seconds: 0.512, TFLOP/s/device: 150.123, loss: {x}",
    "nanotron": "[INFO|DP=0|PP=0|TP=0]: iteration: {s} / 100 | consumed_tokens: 4.1K | lm_loss: {x}",
    "MindFormers": "Epoch:[  1/  1], step:[ {s}/ 50], loss:[{x}/9.500], time:900.100 ms, lr:[1.e-05]",
    "ColossalAI": "[{s}] loss: {x}",
    "epoch and batch in brackets": "[3/10][{s}/500] loss: {x}",
    "OpenCLIP": "Train Epoch: 0 [ {s}/1000 (0%)] Data (t): 0.100 Batch (t): 0.500, 10.00/s Loss: {x} (9.5)",
    "OpenNMT": "[2026-01-02 03:04:05,123 INFO] Step {s}/100000; acc: 10.1; ppl: 100.1; xent: {x}; lr: 0.00001",
    "a label between the fields": (
        "epoch 1 | train | step {s} | val acc: 0.5 | val: n/a | loss {x}\n"
        "epoch 1 | validation | step {s} | loss 9.5\nEpoch 1 Validation 3/10 loss: 9.5"
    ),
    "Chinese labels": "[训练] step: {s}, loss: {x}\n[验证] step: {s}, loss: 9.5",
    "a line a field": "step: {s}\nloss: {x}\ngradient norm: 1.5\n",
    "a box a step": "------------------\n| loss | {x} |\n| time/ |  |\n| step | {s} |\n------------------",
    "Lightning's bar": (
        f"\rEpoch 0: {BAR}, v_num=0, loss=9.5]\rEpoch 0: {BAR}, v_num=0, loss={{x}}]\nValidation: {BAR}, loss=9.5]"
    ),
    "torchtune's bar": f"1|{{s}}|Loss: {{x}}: {BAR}]\r1|{{s}}|Loss: {{x}}: {BAR}]",
    "Keras": (
        "Epoch {s}/50\n\r 32/96 [===>......] - ETA: 2s - loss: 9.5\r96/96 [==========] - 3s - loss: {x}\n"
        "20/20 [==========] - 0s 5ms/step - loss: 9.5"
    ),
    "MLflow's file": "17672000{s}000 {x} {s}",
}


def log_of(framework, losses=LOSSES):
    steps = (FRAMEWORKS[framework].format(s=s, x=x) + "\n" for s, x in zip(STEPS, losses, strict=True))
    return OPENINGS.get(framework, "") + "".join(steps)


def curve(log, metric="loss"):
    return list(zip(log.rows["step"].tolist(), log.rows[metric].tolist(), strict=True))


CURVE = list(zip(STEPS, map(float, LOSSES), strict=True))


def test_each_profile_has_a_sample():
    assert SAMPLES_OF_PROFILES.keys() == PROFILES.keys()


@pytest.mark.parametrize("name", PROFILES)
def test_a_sample_uses_all_of_its_profile(parsed, name):
    lines = log_of(name).splitlines()
    for key, value in PROFILES[name].items():
        if key == "rewrite":
            for pattern, replacement in value.items():
                assert any(re.search(pattern, line) for line in lines), pattern
                lines = [re.sub(pattern, replacement, line) for line in lines]
        elif key == "losses":
            assert any(spelling in column_name(line) for spelling in value for line in lines), key
        else:
            assert key in PATTERN_KEYS
            assert any(re.search(value, line) for line in lines), key
    assert parsed(log_of(name)).resumed_at == ((10,) if "resume" in PROFILES[name] else ())


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_reads_exactly_and_passes_against_itself(write, framework):
    path = write(log_of(framework))
    log = read_log(path)
    assert (curve(log), log.damaged) == (CURVE, ())
    assert ["progress bar" in warning for warning in log_warnings(log)] == (
        [True] if framework.endswith(("bar", "Levanter")) else []
    )
    assert api.compare(path, path)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_no_framework_loses_a_nan(parsed, framework):
    log = parsed(log_of(framework, [*LOSSES[:3], "NaN", "NaN"]))
    assert (log.rows["step"].tolist(), np.isnan(log.rows["loss"]).tolist()) == (STEPS, [False] * 3 + [True] * 2)


@pytest.mark.parametrize("framework", ["OLMo", "Composer", "a box a step"])
@pytest.mark.parametrize("size", [67, 101, 233])
def test_a_record_may_span_two_blocks(parsed, monkeypatch, framework, size):
    whole = parsed(log_of(framework)).table
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    assert parsed(log_of(framework)).table.equals(whole)


def test_records_whose_lines_end_in_carriage_returns(parsed):
    assert curve(parsed(log_of("OLMo").replace("\n", "\r"))) == CURVE


def test_a_stray_byte_loses_nothing_and_an_encoding_can_be_named(write):
    assert curve(read_log(write(b"caf\xe9\n" + log_of("verl").encode()))) == CURVE
    path = write(log_of("Chinese labels").encode("gbk"))
    assert curve(read_log(path, Options(encoding="gbk"))) == CURVE
    assert "--encoding" in read_log(path).notes[0]
    with pytest.raises(UsageError, match="not known"):
        Options(encoding="klingon")


CASES = CORPUS.parent / "cases" / "logs"


@pytest.mark.skipif(not CASES.is_dir(), reason="the sample logs are not beside this clone")
def test_the_sample_logs_read_exactly():
    names = [entry["name"] for entry in csv.DictReader((CASES / "index.tsv").read_text().splitlines(), delimiter="\t")]
    assert len(names) >= 36
    for name in [name for name in names if (CASES / name).with_suffix(".expected.csv").exists()]:
        expected = csv.DictReader((CASES / name).with_suffix(".expected.csv").read_text().splitlines())
        log = read_log(CASES / name)
        assert repr(curve(log)) == repr([(int(row["step"]), float(row["loss"])) for row in expected]), name
        assert not log.damaged, name
