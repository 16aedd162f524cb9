"""JSON and tables, as trainers and trackers write them."""

import json

import pytest

from accuracy import api
from accuracy.parsing.log import Options, read_log

CURVE = [(10, 4.8123), (20, 4.5517), (30, 4.3309), (40, 4.1046), (50, 3.9752)]


def curve(log, metric="loss"):
    return list(zip(log.rows["step"].tolist(), log.rows[metric].tolist(), strict=True))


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
    assert curve(parsed("2.5\n2.4\n2.3\n")) == [(1, 2.5), (2, 2.4), (3, 2.3)]


def test_hugging_face_rows_may_carry_the_runtime(parsed):
    rows = [{"loss": x, "step": s, "train_runtime": s / 4, "num_input_tokens_seen": s * 64} for s, x in CURVE]
    rows.append({"train_runtime": 13.0, "train_loss": 9.5, "step": 50})
    assert curve(parsed(json.dumps({"log_history": rows}))) == CURVE
    assert curve(parsed("".join(f"{row}\n" for row in rows))) == CURVE


@pytest.mark.parametrize(
    ("logged", "passes"),
    [(range(11, 21), True), (range(1, 11), True), ([1, 5, 10, 15, 20], True), ([*range(1, 9), *range(12, 21)], False)],
    ids=["resumed", "stopped early", "every fifth step", "a hole"],
)
def test_the_placeholders_of_a_golden_file(write, logged, passes):
    values = {step: 10 - step / 8 if step in logged else "nan" for step in range(1, 21)}
    path = write(json.dumps({"lm loss": {"start_step": 1, "end_step": 20, "step_interval": 1, "values": values}}))
    assert read_log(path).table["step"].tolist() == list(logged)
    assert bool(api.compare(path, path)) == passes


def test_a_golden_file_that_stops_early_vouches_for_no_later_step(write):
    def golden(last):
        values = {step: 10 - step / 8 if step <= last else "nan" for step in range(1, 21)}
        return write(json.dumps({"lm loss": {"values": values}}))

    assert [api.compare(golden(a), golden(b)).verdict for a, b in ((10, 20), (20, 10))] == ["broken", "broken"]
    assert [api.compare(golden(last), golden(last)).verdict for last in (10, 19)] == ["pass", "pass"]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("heading", ["recall@k=5", "AP:50", "mAP@0.5:0.95", "acc(t=-1)"])
def test_a_heading_may_hold_a_number(parsed, delimiter, heading):
    rows = [("step", heading, "loss"), *((step, 0.1, loss) for step, loss in CURVE)]
    assert curve(parsed("".join(delimiter.join(map(str, row)) + "\n" for row in rows))) == CURVE


def test_a_sentence_above_a_console_row_is_no_header(parsed):
    log = parsed("Now the first epoch\nacc: 0.5 loss: 2.5\nacc: 0.6 loss: 2.4\n")
    assert curve(log) == [(1, 2.5), (2, 2.4)]
