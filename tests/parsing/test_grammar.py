"""Each family's lines give their training rows, and nothing else does."""

import csv
import io
import math

import pytest
import yaml
from support import CORPUS, DATA, needs_corpus

from accuracy.parsing.log import read_log
from accuracy.parsing.notices import log_warnings

# A training line with {s} for the step and {x} for the loss, and a line of the same log that is no row.
FAMILIES = {
    "PaddleNLP 2021": (
        "[2021-07-01 10:00:00,001] [    INFO] - global step {s}, epoch: 0, batch: 7, loss: {x}, speed: 0.52 step/s",
        "[2021-07-01 10:00:00,001] [    INFO] - valid step {s}, batch: 3, loss: 9.5, speed: 0.52 step/s",
    ),
    "PaddleNLP ERNIE": (
        "global step {s}, loss: {x}, lm_loss: 0.7, sop_loss: 0.1, learning rate: 1e-4, loss_scaling: 32768.00",
        "test step {s}, loss: 9.5, lm_loss: 0.7",
    ),
    "Paddle Trainer": (
        "[2025-01-02 03:04:05,678] [    INFO] - loss: {x}, learning_rate: 3e-05, global_step: {s}, ppl: 20.5",
        "[2025-01-02 03:04:05,678] [    INFO] - eval_loss: 9.5, eval_runtime: 0.1, global_step: {s}",
    ),
    "PaddleFleetX": (
        "[2023-01-02 03:04:05,678] [INFO] - [train] epoch: [0/1], batch: [{s}/500], loss: {x}, avg_batch_cost: 0.4 sec",
        "[2023-01-02 03:04:05,678] [INFO] - [eval] epoch: 0, batch: {s}/10, loss: 9.5, avg_eval_cost: 0.1 sec",
    ),
    "PaddleFleet": ("step={s} loss={x}", "step={s} loss=9.5 split=val"),
    "PaddleClas": (
        "[2024/01/02 03:04:05] ppcls INFO: [Train][Epoch 1/20][Iter: {s}/90]lr(Cosine): 0.1, CELoss: 7.7, loss: {x}",
        "[2024/01/02 03:04:05] ppcls INFO: [Train][Epoch 1/20][Avg]top1: 0.1, CELoss: 9.5, loss: 9.5",
    ),
    "PaddleDetection": (
        "[01/02 03:04:05] ppdet.engine INFO: Epoch: [0] [  {s}/733] learning_rate: 0.001 loss_xy: 1.1 loss: {x} "
        "eta: 1 day, 0:10:01 batch_cost: 0.3 ips: 20.1 images/s",
        "[01/02 03:04:05] ppdet.engine INFO: Eval iter: {s}",
    ),
    "PaddleSeg": (
        "2024-01-02 03:04:05 [INFO]\t[TRAIN] epoch: 1, iter: {s}/1000, loss: {x}, lr: 0.01 | ETA 00:01:02",
        "2024-01-02 03:04:05 [INFO]\t[EVAL] iter: {s}, loss: 9.5",
    ),
    "PaddleVideo": (
        "[01/02 03:04:05] epoch:[  1/50 ] train step:{s}    loss: {x} lr: 0.01 top1: 0.0",
        "[01/02 03:04:05] epoch:[  1/50 ] val step:{s}    loss: 9.5 top1: 0.0",
    ),
    "a Paddle loop": ("epoch: 0, batch_id: {s}, loss is: [{x}], acc is: [0.5]", "[validation] accuracy/loss: 0.9/0.1"),
    "a Chinese loop": (
        "轮次\uff1a1\uff0cstep\uff1a{s}\uff0closs\uff1a{x}",
        "Saving the best model, step {s}, loss 9.5",
    ),
    "a Fluid loop": ("Pass 0, Batch {s}, Cost {x}", "Test with Pass 0, Batch {s}, Cost 9.5"),
    "paddle.Model.fit": (
        "step {s}/938 - loss: {x} - acc: 0.75 - 9ms/step",
        "Eval begin...\nstep 10/157 - loss: 9.5 - acc: 0.9 - 7ms/step\nEval samples: 10000",
    ),
    "Megatron-LM": (
        " [2025-01-02 03:04:05] iteration {s}/  50 | elapsed time per iteration (ms): 80.1 | lm loss: {x} | "
        "load_balancing_loss: 1.0E+00 | loss scale: 1.0 | number of nan iterations:   0 |",
        " validation loss at iteration {s} on test set | lm loss value: 9.5E+00 | lm loss PPL: 1.3E+04 |",
    ),
    "Megatron-DeepSpeed": (
        "[default7]: iteration {s}/ 900 | consumed tokens: 4096 | lm loss: {x} | grad norm: 1.5 | TFLOPs: 9.9 |",
        "[default0]:steps: {s} loss: 9.5 iter time (s): 0.1 samples/sec: 9.1",
    ),
    "torchtitan": (
        "[rank0]:[titan] 2026-01-02 03:04:05,678 - root - INFO - step: {s}  loss: {x}  tps: 1,245  mfu: N/A",
        "[rank0]:[titan] 2026-01-02 03:04:05,678 - root - INFO - validate step: {s}  loss: 9.5  tps: 7,597",
    ),
    "Hugging Face": (
        " 90%|####  | 900/1000 [01:00<00:07, 14.1it/s]{{'loss': {x}, 'learning_rate': 2e-05, 'epoch': 0.{s}}}",
        "{{'train_runtime': 61.2, 'train_loss': 9.5, 'epoch': 1.0}}",
    ),
    "Hugging Face 5": ("{{'loss': '{x}', 'grad_norm': '1.2', 'epoch': '0.{s}'}}", "{{'eval_loss': '9.5'}}"),
    "nanoGPT": ("iter {s}: loss {x}, time 31.50ms, mfu 9.10%", "step {s}: train loss 9.5000, val loss 9.6000"),
    "modded-nanogpt": ("step:{s}/99 train_loss:{x} step_avg:nanms", 'print(f"step:{{step}} train_loss:{{loss:.4f}}")'),
    "llm.c": ("step {s}/74 | loss {x} (+nanz)| norm 1.5 (+0.3z)| lr 3e-04 | 99.1 ms", "val loss 9.5"),
    "a PyTorch loop": ("Epoch: [0][{s}/5005]\tTime 0.3 (0.4)\tLoss {x} (9.5)", "Test: [{s}/196]\tLoss 9.5 (9.5)"),
    "MMEngine": (
        "01/02 03:04:05 - mmengine - INFO - Epoch(train)  [1][ {s}/100]  lr: 1.0e-03  eta: 0:01:02  loss: {x}",
        "01/02 03:04:05 - mmengine - INFO - Epoch(val)  [1][ {s}/10]  loss: 9.5",
    ),
    "a step in front": ("{s}: loss {x}", "Epoch 1 - Avg Loss"),
    "a job called test": ("test-1  | 2026-01-02T03:04:05.1234567Z step {s} loss {x}", "aux_loss_weight: 0.01"),
}


def table(outcome):
    return list(csv.DictReader(io.StringIO(outcome.out)))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family(tmp_path, family):
    losses = ["10.250000", "9.350000e+03", "-0.125000", "nan", "2.500000"]
    text = "".join(f"{line.format(s=s, x=x)}\n" for s, x in enumerate(losses, 1) for line in FAMILIES[family])
    (tmp_path / "log").write_text(text, encoding="utf-8")
    log = read_log(tmp_path / "log")
    assert log.table["step"].tolist() == [1, 2, 3, 4, 5]
    assert list(map(repr, log.table["loss"].tolist())) == [repr(float(loss)) for loss in losses]
    assert (log.damaged, log.segment_lines) == ((), (1,))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("9.35e+03", 9350),
        ("1.203115E+01", 12.03115),
        ("+.5", 0.5),
        ("-3", -3),
        ("1,234.5", 1234.5),
        ("-nan(ind)", math.nan),
        ("-1.#IND", math.nan),
        ("1.#INF00", math.inf),
        ("-Infinity", -math.inf),
        ("[2.5]", 2.5),
        ("[[nan]]", math.nan),
        ("array([2.5], dtype=float32)", 2.5),
        ("np.float64(2.5)", 2.5),
        ("tensor(2.5, device='cuda:0', grad_fn=<NllLossBackward0>)", 2.5),
        ("Tensor(shape=[1], dtype=float32, place=Place(gpu:0), stop_gradient=False,\n       [2.5])", 2.5),
        ("Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n       2.5)", 2.5),
        ("\x1b[1m2.5\x1b[0me-01", 0.25),
    ],
)
def test_the_whole_number_is_read(parsed, text, value):
    log = parsed(f"step 1, loss: {text}, lr: 0.1\nstep 2, loss: 1.0, lr: 0.1\n")
    assert log.table["loss"].tolist() == pytest.approx([value, 1], nan_ok=True)
    assert log.table["line"].tolist() == [1, 2 + text.count("\n")]
    assert log.table["lr"].tolist() == [0.1, 0.1]


@pytest.mark.parametrize(
    "fields",
    [
        *(f"step 2, loss: {loss}" for loss in ["1.2.3", "6.8x9", "2,5", "2,345", "1e", "[1.5 2.5]", "[1.5, 2.5]"]),
        *(f"step 2, loss: {loss}" for loss in ["None", "****", "", "6.8\ufffd9", "1.5step 3, loss: 1.5"]),
        *(f"step {step}, loss: 1.5" for step in ["2x", "2.5", "-2", "9" * 20]),
    ],
)
def test_a_row_that_cannot_be_read_is_reported_with_its_line(cli, write, fields):
    outcome = cli("parse", write(f"step 1, loss: 3.5, lr: 1\n{fields}, lr: 1\nstep 3, loss: 2.5, lr: 1\n"), "--csv")
    assert [row["step"] for row in table(outcome)] == ["1", "3"]
    assert "warning: line 2 looks like a training row" in outcome.err


def test_a_part_of_a_number_is_not_taken_for_the_whole(parsed):
    assert parsed("step 1 loss: 1.2\xd710^-3\nstep 2 loss: 9.1 x 10^-4\n").rows["loss"].tolist() == [1.2e-3, 9.1e-4]
    log = parsed("step 1 loss 2.5123\nstep 2 loss 2.4 NCCL INFO x\n123\nstep 3 loss 2.3123\nstep 4 loss 2.2123\n")
    assert (log.rows["step"].tolist(), [bad.line for bad in log.damaged]) == ([1, 3, 4], [2])


def test_other_fields_have_one_set_of_names(parsed):
    log = parsed("iteration 1 | Learning Rate: 1e-3 | lm loss: 2.5 | grad norm: 3 | tps: 1,245 | eta: 3 days\n")
    row = {"step": 1, "segment": 1, "line": 1, "loss": 2.5, "lr": 1e-3, "grad_norm": 3, "tps": 1245}
    assert log.table.to_dict("records") == [row]


def test_names_that_differ_only_in_a_digit_stay_apart(parsed):
    log = parsed("step 1 loss 2.5 acc1: 0.1\nstep 2 loss 2.4 acc5: 0.2\nstep 3 loss 2.3 acc1: 0.3\n")
    assert log.table[["acc1", "acc5"]].fillna(0).to_dict("list") == {"acc1": [0.1, 0, 0.3], "acc5": [0, 0.2, 0]}


def test_several_losses_are_chosen_among_openly_or_asked_about(cli, write):
    assert "the loss is the field loss, not aux_loss" in cli("parse", write("step 1 aux loss: 1.5 loss: 2.5\n")).err
    assert "the step is the field global_step" in cli("parse", write("step 1 global_step 9 loss 2.5\n")).err
    path = write("step 1 loss_g: 1.5 loss_d: 2.5\n")
    outcome = cli("parse", path)
    assert (outcome.code, outcome.out) == (3, "")
    assert "loss_g, loss_d. Choose one with --loss-field" in outcome.err
    assert table(cli("parse", path, "--csv", "--loss-field", "loss_d"))[0]["loss"] == "2.5"


def test_an_unknown_log_by_its_fields_or_a_pattern(cli, write):
    path = write("tick=5 nll=2.5 x=1\ntick=6 nll=9.35e+03 x=2\ntick=7 nll=nan x=3\n")
    for how in ["--step-field", "tick", "--loss-field", "nll"], ["--pattern", r"=(?P<step>\d+) nll=(?P<loss>\S+)"]:
        rows = table(cli("parse", path, "--csv", *how))
        assert [(row["step"], row["loss"]) for row in rows] == [("5", "2.5"), ("6", "9.35e+03"), ("7", "nan")]
    careless = cli("parse", path, "--pattern", r"nll=(?P<loss>[\d.]+)").err
    assert "only a part of a number" in careless
    assert "does not take nan" in careless
    assert [cli("parse", path, "--pattern", pattern).code for pattern in ("(", "(?P<step>.)")] == [2, 2]
    assert "Give --step-field one of: " in cli("parse", path, "--loss-field", "nll", "--step-field", "tock").err


def test_rows_with_no_step_are_numbered_openly(cli, write):
    outcome = cli("parse", write("{'loss': 2.5, 'epoch': 0.1}\n" * 2), "--csv", "--step-interval", "10")
    assert [row["step"] for row in table(outcome)] == ["10", "20"]
    assert "no step is printed" in outcome.err


def test_no_rows_is_exit_3_with_the_last_error_and_a_hint(cli, write):
    outcome = cli("parse", write("aux_loss: 0.01\nMemoryError: out of room\n" + "bye\n" * 500), "--csv")
    assert (outcome.code, outcome.out) == (3, "")
    assert "on line 2: MemoryError: out of room" in outcome.err
    assert "Hint: " in outcome.err


def test_restarts_epochs_and_ranks(parsed):
    def lines(*places):
        return "".join(f"[rank{r}]: epoch {e} step {s} loss {s}.{r}\n" for e, s in places for r in (0, 1))

    log = parsed(lines((0, 1), (0, 2), (1, 1), (1, 2), (0, 1), (0, 2)))
    assert log.table["segment"].tolist() == [1] * 8 + [2] * 4
    assert log.table["rank"].tolist() == [0, 1] * 6
    assert log.by_epoch
    headed = parsed("".join(f"Epoch {e}/2\nstep 1/2 - loss: 2.5\nstep 2/2 - loss: 2.{e}\n" for e in (1, 2)))
    assert (headed.table["epoch"].tolist(), headed.segment_lines) == ([1, 1, 2, 2], (1,))


def test_a_placeholder_loss_and_a_skipped_step_get_warnings(cli, write):
    line = "iteration {} | samples: 4 | {}loss scale: 8.0 |\n"
    outcome = cli("parse", write(line.format(1, "") + "".join(line.format(s, "lm loss: -1.0 | ") for s in (2, 3, 4))))
    assert "warning: the loss is constant at -1" in outcome.err
    assert "may have skipped it (line 1)" in outcome.err


@pytest.mark.parametrize("path", sorted(DATA.glob("night/*/workerlog.*")), ids=lambda path: "/".join(path.parts[-2:]))
def test_our_own_logs_read_with_no_warning(path):
    log = read_log(path)
    assert (log.table["step"].tolist(), log.choices, list(log_warnings(log))) == (list(range(1, 21)), (), [])


def test_statements_are_never_rows(parsed):
    log = parsed("fact loss=0.5\nflag step=3\nfact note=step 1, loss: 2.5\n")
    assert len(parsed(f"fact plan={'x' * 9000}\n").statements[0].value) == 9000
    assert (len(log.table), [stated.name for stated in log.statements]) == (0, ["loss", "step", "note"])


SEGMENTS = {"paddlenlp_duee": 12, "paddleocr_det": 8, "fleet_resnet": 2}


@needs_corpus
def test_the_corpus_reads_exactly(cli):
    entries = yaml.safe_load((CORPUS / "manifest.yaml").read_text(encoding="utf-8"))
    assert len(entries) >= 24
    for name in (entry["file"] for entry in entries):
        outcome = cli("parse", CORPUS / name, "--csv")
        expected = list(csv.DictReader((CORPUS / f"{name}.expected.csv").read_text().splitlines()))
        assert [{"step": row["step"], "loss": row["loss"]} for row in table(outcome)] == expected, name
        assert outcome.code == (0 if expected else 3), name
        assert "looks like a training row" not in outcome.err, name
        if expected:
            assert int(table(outcome)[-1]["segment"]) == SEGMENTS.get(name.split(".")[0], 1), name
