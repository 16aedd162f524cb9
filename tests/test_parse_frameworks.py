"""Logs of other frameworks: the step is found, evaluation is left out, and no good line is called cut."""

import csv
import json
import math

import numpy as np
import pytest
from support import CORPUS

from accuracy import api
from accuracy.errors import LogError, UsageError
from accuracy.parsing import text
from accuracy.parsing.folders import read_folder
from accuracy.parsing.log import Options, read_log
from accuracy.parsing.notices import describe, log_warnings

STEPS = [10, 20, 30, 40, 50]
LOSSES = ["4.8123", "4.5517", "4.3309", "4.1046", "3.9752"]
BAR = " 10%|#   | {s}/500 [00:05<10:00,  1.20s/it"
# What a framework prints for one step: {s} is the step and {x} its loss. A loss of 9.5 belongs to no row.
FRAMEWORKS = {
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
    "build-nanogpt": "{s} val 9.5\n{s} train {x}",
    "llama2.c": "{s} | loss {x} | lr 1.000000e-05 | 500.10ms",
    "fairseq": (
        "2026-01-02 03:04:05 | INFO | train_inner | epoch 001:  {s} / 99 loss={x}, ppl=8.64, num_updates={s}\n"
        "2026-01-02 03:04:05 | INFO | valid | epoch 001 | valid on 'valid' subset | loss 9.5 | num_updates {s}\n"
        "2026-01-02 03:04:05 | INFO | train | epoch 001 | loss 9.5 | ppl 9.2 | num_updates {s}"
    ),
    "NeMo": "Training epoch 0, iteration {s}/999 | global_step: {s} | reduced_train_loss: {x} | timing in s: 0.5",
    "DLLogger": 'DLLL {{"elapsedtime": "1.5", "type": "LOG", "step": [0, {s}], "data": {{"loss": {x}}}}}',
    "MaxText": "completed step: {s}, seconds: 0.512, TFLOP/s/device: 150.123, loss: {x}",
    "nanotron": "[INFO|DP=0|PP=0|TP=0]: iteration: {s} / 100 | consumed_tokens: 4.1K | lm_loss: {x}",
    "Fast-LLM": (
        "PhaseType.training @ iteration {s}/100 | language model loss: {x}\n"
        "PhaseType.validation @ iteration {s}/100 | language model loss: 9.5"
    ),
    "MindFormers": "Epoch:[  1/  1], step:[ {s}/ 50], loss:[{x}/9.500], time:900.100 ms, lr:[1.e-05]",
    "ColossalAI": "[{s}] loss: {x}",
    "PyTorch's tutorial": "[1, {s}] loss: {x}",
    "epoch and batch in brackets": "[3/10][{s}/500] loss: {x}",
    "timm": "Train: 0 [ {s}/101 ( 9%)]  Loss: {x} (9.50)  Time: 0.3s\nTest (EMA): [ 0/10]  Loss:  9.5 ( 9.5)",
    "OpenCLIP": "Train Epoch: 0 [ {s}/1000 (0%)] Data (t): 0.100 Batch (t): 0.500, 10.00/s Loss: {x} (9.5)",
    "DETR": "Epoch: [0]  [ {s}/1251]  eta: 0:10:11  loss: {x} (9.5000)\nAveraged stats: lr: 0.01  loss: 9.5 (9.5)",
    "ESPnet": (
        "(trainer:700) INFO: 1epoch:train:1-{s}batch: iter_time=0.001, loss={x}, train_time=0.500\n"
        "(trainer:243) INFO: 1epoch results: [train] loss=9.5, total_count=49, [valid] loss=9.5"
    ),
    "WeNet": "DEBUG TRAIN Batch 0/{s} loss {x} lr 0.00001\nDEBUG CV Batch 0/{s} loss 9.5",
    "icefall": "Epoch 1, batch {s}, loss[loss={x}, over 70.00 frames. ], tot_loss[loss=9.5, over 140.00 frames. ]",
    "OpenNMT": "[2026-01-02 03:04:05,123 INFO] Step {s}/100000; acc: 10.1; ppl: 100.1; xent: {x}; lr: 0.00001",
    "Marian": "[2026-01-02 03:04:05] Ep. 1 : Up. {s} : Sen. 1,000 : Cost {x} : Time 10.10s",
    "mllog": (
        ':::MLLOG {{"key": "train_loss", "value": {x}, "metadata": {{"lineno": 90, "step_num": {s}}}}}\n'
        ':::MLLOG {{"key": "eval_loss", "value": 9.5, "metadata": {{"lineno": 90, "step_num": {s}}}}}'
    ),
    "labels in brackets": "[R0] | E0 iter[  9/ 10] | [Loss] {x} | [step]  {s} | [time] 0.4m",
    "words glued to numbers": "step{s} loss{x}lr: 0.1",
    "a sentence": "Training loss (for one batch) at step {s}: {x}\nValidation loss at step {s}: 9.5",
    "a label between the fields": (
        "epoch 1 | train | step {s} | val acc: 0.5 | val: n/a | loss {x}\n"
        "epoch 1 | validation | step {s} | loss 9.5\nEpoch 1 Validation 3/10 loss: 9.5"
    ),
    "Chinese labels": "[训练] step: {s}, loss: {x}\n[验证] step: {s}, loss: 9.5",
    "Chinese sentences": "第{s}次迭代\uff0c训练损失为{x}\n第{s}次迭代\uff0c验证损失为9.5",
    "OLMo": (
        "2026-01-02 03:04:05.871\thost:0\tolmo.train:880\tINFO\t[step={s}/38147,epoch=0]\n"
        "    optim/total_grad_norm=1,004.6\n    train/CrossEntropyLoss={x}\n    train/ZLoss=0.001\n"
        "2026-01-02 03:04:06.000\thost:0\tolmo.train:880\tINFO\tsmall-validation\n    eval/c4/CrossEntropyLoss=9.5"
    ),
    "Composer": (
        "0: [epoch=1][batch={s}/500]:\n0: \t Train time/batch: 4\n0: \t Train loss/train/total: {x}\n"
        "0: \t Train time/val: 0.0000\n0: [Eval batch=10/10] Eval on eval data:\n0: \t Eval metrics/eval/loss: 9.5"
    ),
    "a line a field": "step: {s}\nloss: {x}\ngradient norm: 1.5\n",
    "a box a step": "------------------\n| loss | {x} |\n| time/ |  |\n| step | {s} |\n------------------",
    "Lightning's bar": (
        f"\rEpoch 0: {BAR}, v_num=0, loss=9.5]\rEpoch 0: {BAR}, v_num=0, loss={{x}}]\nValidation: {BAR}, loss=9.5]"
    ),
    "torchtune's bar": f"1|{{s}}|Loss: {{x}}: {BAR}]\r1|{{s}}|Loss: {{x}}: {BAR}]",
    "Levanter": (
        "I20260102 03:04:05 1401 tqdm Progress on:train {s}.0it/1.50kit rate:4.4s/it elapsed:00:10 postfix:loss={x}\n"
        "I20260102 03:04:05 1401 tqdm Progress on:eval 3.00it/10.0it rate:4.4s/it elapsed:00:10 postfix:loss=9.5"
    ),
    "Keras": (
        "Epoch {s}/50\n\r 32/96 [===>......] - ETA: 2s - loss: 9.5\r96/96 [==========] - 3s - loss: {x}\n"
        "20/20 [==========] - 0s 5ms/step - loss: 9.5"
    ),
    "MLflow's file": "17672000{s}000 {x} {s}",
}


def log_of(framework, losses=LOSSES):
    return "".join(FRAMEWORKS[framework].format(s=s, x=x) + "\n" for s, x in zip(STEPS, losses, strict=True))


def curve(log, metric="loss"):
    return list(zip(log.rows["step"].tolist(), log.rows[metric].tolist(), strict=True))


CURVE = list(zip(STEPS, map(float, LOSSES), strict=True))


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


def test_a_number_that_may_count_is_named_before_the_rows_are_numbered(parsed):
    log = parsed("".join(f"tick={s} loss={x}\n" for s, x in CURVE))
    assert log.table["step"].tolist() == [1, 2, 3, 4, 5]
    assert "--step-field tick" in log.choices[0]


def test_a_phase_that_renames_its_loss_keeps_its_rows(parsed):
    log = parsed("step 1 loss 2.5\nstep 2 loss 2.4\nStep 3 | Training loss: 2.3\nStep 4 | Training loss: nan\n")
    assert log.table["loss"].tolist() == pytest.approx([2.5, 2.4, 2.3, math.nan], nan_ok=True)


def test_a_part_of_a_number_is_not_taken_for_the_whole(parsed):
    assert curve(parsed("step 1 loss: 1.2\xd710^-3\nstep 2 loss: 9.1 x 10^-4\n")) == [(1, 1.2e-3), (2, 9.1e-4)]
    log = parsed("step 1 loss 2.5123\nstep 2 loss 2.4 NCCL INFO x\n123\nstep 3 loss 2.3123\nstep 4 loss 2.2123\n")
    assert (log.rows["step"].tolist(), [bad.line for bad in log.damaged]) == ([1, 3, 4], [2])


@pytest.mark.parametrize(
    "content",
    [
        "lr-AdamW,step,train_loss\n0.5,1,\n,1,2.5\n0.25,2,\n,2,2.4\n",
        "step 1 loss 2.5 optim/LR (group 0)=0.5\nstep 2 loss 2.4 optim/LR (group 0)=0.25\n",
        '{"step": 1, "loss": 2.5}\n{"step": 1, "actor/lr": 0.5}\n{"step": 2, "loss": 2.4, "x": 1}\n'
        '{"step": 2, "actor/lr": 0.25}\n',
    ],
)
def test_the_learning_rate_under_another_name_or_on_another_row(parsed, content):
    assert curve(parsed(content), "lr") == [(1, 0.5), (2, 0.25)]


def test_a_distributed_tensor_is_a_number(parsed):
    tensor = "DTensor(local_tensor=0.8, device_mesh=DeviceMesh('cpu', [0, 1]), placements=(Replicate(),))"
    for line in f"step 1 loss 2.5 grad_norm {tensor}", json.dumps({"step": 1, "loss": 2.5, "grad_norm": tensor}):
        assert curve(parsed(f"{line}\n"), "grad_norm") == [(1, 0.8)]


def test_any_column_can_be_mapped(write):
    path = write("tick,objective,clip/before\n5,2.5,0.5\n6,2.4,0.25\n")
    log = read_log(path, Options(columns={"tick": "step", "objective": "loss", "clip/before": "grad_norm"}))
    assert (curve(log), curve(log, "grad_norm")) == ([(5, 2.5), (6, 2.4)], [(5, 0.5), (6, 0.25)])


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"train/loss": dict(CURVE), "validation/loss": {50: 9.5}}, indent=1),
        "Step,test-3 - train/loss,test-3 - train/loss__MIN\n" + "".join(f"{s},{x},{x}\n" for s, x in CURVE),
        "Step\tTraining Loss\tValidation Loss\n" + "".join(f"{s}\t{x}\t9.5\n" for s, x in CURVE),
    ],
    ids=["curves by tag", "wandb", "a notebook's table"],
)
def test_other_forms(parsed, content):
    assert curve(parsed(content)) == CURVE


def test_one_bare_loss_a_line(parsed):
    assert curve(parsed("\n".join(LOSSES) + "\n")) == list(enumerate(map(float, LOSSES), 1))


def test_hugging_face_rows_may_carry_the_runtime(parsed):
    rows = [{"loss": x, "step": s, "train_runtime": s / 4, "num_input_tokens_seen": s * 64} for s, x in CURVE]
    rows.append({"train_runtime": 13.0, "train_loss": 9.5, "step": 50})
    assert curve(parsed(json.dumps({"log_history": rows}))) == CURVE
    assert curve(parsed("".join(f"{row}\n" for row in rows))) == CURVE


def test_a_node_and_a_local_rank_make_the_rank(parsed):
    lines = [f"{n}: [default{r}]:step {s} loss 2.{n}{r}\n" for s in (1, 2) for n in (0, 1) for r in (0, 1)]
    log = parsed("".join(lines))
    assert (log.table["rank"].tolist(), log.segment_lines) == ([0, 1, 2, 3] * 2, (1,))


@pytest.mark.parametrize(
    ("logged", "passes"),
    [(range(11, 21), True), ([1, 5, 10, 15, 20], True), ([*range(1, 9), *range(12, 21)], False)],
    ids=["resumed", "every fifth step", "a hole"],
)
def test_the_placeholders_of_a_golden_file(write, logged, passes):
    values = {step: 10 - step / 8 if step in logged else "nan" for step in range(1, 21)}
    path = write(json.dumps({"lm loss": {"start_step": 1, "end_step": 20, "step_interval": 1, "values": values}}))
    assert read_log(path).table["step"].tolist() == list(logged)
    assert bool(api.compare(path, path)) == passes


def write_events(folder, name, rows):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    writer = EventFileWriter(str(folder / "new"))
    for step, loss in rows:
        writer.add_event(Event(step=step, summary={"value": [{"tag": "train/loss", "simple_value": loss}]}))
    writer.close()
    next((folder / "new").iterdir()).rename(folder / f"events.out.tfevents.{name}")
    (folder / "new").rmdir()


def test_a_folder_of_several_event_files(tmp_path):
    for name, rows in ("1", CURVE[:3]), ("2", []), ("3", CURVE[3:]):
        write_events(tmp_path / "run", name, rows)
    log = read_folder(tmp_path / "run", Options())
    assert curve(log) == [(step, float(np.float32(loss))) for step, loss in CURVE]
    assert "stored as float32" in next(describe(log))
    assert log.resolution["loss"].unit([4.8123]) == pytest.approx([2**-21])


def test_an_mlflow_run_and_a_folder_of_two(tmp_path):
    for run in "a", "b":
        (tmp_path / "mlruns" / run / "metrics" / "train").mkdir(parents=True)
        (tmp_path / "mlruns" / run / "meta.yaml").touch()
        (tmp_path / "mlruns" / run / "metrics" / "train" / "loss").write_text(log_of("MLflow's file"))
        (tmp_path / "mlruns" / run / "metrics" / "lr").write_text(log_of("MLflow's file", [0.5] * 5))
    log = read_folder(tmp_path / "mlruns" / "a", Options())
    assert (curve(log), log.table["lr"].tolist()) == (CURVE, [0.5] * 5)
    with pytest.raises(LogError, match="several runs"):
        read_folder(tmp_path / "mlruns", Options())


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
    for name in names:
        expected = csv.DictReader((CASES / name).with_suffix(".expected.csv").read_text().splitlines())
        log = read_log(CASES / name)
        assert repr(curve(log)) == repr([(int(row["step"]), float(row["loss"])) for row in expected]), name
        assert not log.damaged, name
