"""Copies of a row, and evaluation under a heading, are left out. No training row goes with them."""

import pytest

from accuracy import api
from accuracy.parsing.log import Options, read_log

LOSSES = [4.8123, 4.5517, 4.3309, 4.1046]


def log_of(form):
    return "".join(form.format(s=step, x=loss) + "\n" for step, loss in enumerate(LOSSES, 1))


@pytest.mark.parametrize(
    "form",
    [
        "step {s} loss {x}\nstep {s} loss {x}",
        "step {s} loss {x}\nINFO:train:step {s} loss {x}\n2026-01-02 03:04:05 step {s} loss {x}",
        "loss: {x}\nloss: {x}",
        "[{s}] loss: {x}\n[{s}] loss: {x}",
        '{{"step": {s}, "loss": {x}}}\n{{"step": {s}, "loss": {x}}}',
    ],
)
def test_a_log_that_prints_every_row_again(write, form):
    path = write(log_of(form))
    assert read_log(path).table[["step", "loss"]].to_numpy().tolist() == [[s, x] for s, x in enumerate(LOSSES, 1)]
    assert api.compare(path, path)


def test_doubled_statements_are_no_second_launch(parsed):
    lines = ("env device=cpu\nenv torch=2\n" + log_of("step {s} loss {x}")).splitlines(keepends=True)
    assert parsed("".join(line * 2 for line in lines)).segment_lines == (1,)


@pytest.mark.parametrize(
    "content",
    [
        log_of("step {s} loss {x}") + "step 4 loss 4.1046\n",
        log_of("step {s} loss {x}\nstep {s} loss {x}") + "step 4 loss 99.5\n",
        log_of("step {s} loss {x} lr 0.1\nstep {s} loss {x} lr 0.2"),
    ],
    ids=["one row alone", "another loss", "another rate"],
)
def test_any_other_repeat_is_reported(write, content):
    assert api.compare(write(content), write(content)).verdict == "broken"


@pytest.mark.parametrize(
    "form",
    [
        "loss: {x}, lr: 0.1\n***** Evaluating rewards *****\nreward: 0.5, loss: 9.5",
        "Running validation...\nloss: 9.5 accuracy: 0.5\nloss: {x}",
        "step {s} loss {x}\n==> Testing..\nbatch 1/2 loss 9.5\nbatch 2/2 loss 9.5",
        "Epoch {s} loss {x}\n[2026-01-02 03:04:05] INFO - Start evaluation\nloss: 9.5",
        "step {s} loss {x}\nEvaluating...\nstep {s} loss 9.5",
        "Epoch {s}/4\nbatch 20 loss {x}\nValidating\nbatch 5 loss 9.5\nbatch 10 loss 9.5",
        # Here the heading is followed by training.
        "iter {s} step 0 loss {x}\nValidating ...",
        "Epoch {s}/4\nValidating\nbatch 20 loss {x}",
        "epoch {s} batch 20 loss {x}\nValidating",
        "***** Running Evaluation *****\n{{'eval_loss': 9.5}}\n{{'loss': {x}, 'epoch': 0.{s}}}",
        "Evaluating...\nstep {s} loss {x}",
        "Validating\ntrain loss {x}",
        "test accuracy: 0.5\nloss: {x}",
    ],
)
def test_only_evaluation_is_left_out_under_its_heading(parsed, form):
    assert parsed(log_of(form)).table["loss"].tolist() == LOSSES


@pytest.mark.parametrize("last", ["step 5 loss 99.5 acc 0.5", "finetune step 5 | loss 99.5"])
def test_a_row_in_other_words_is_kept_after_an_evaluation(parsed, last):
    log = parsed(f"{log_of('step {s} loss {x}')}Evaluating...\n{last}\n")
    assert log.table["loss"].tolist() == [*LOSSES, 99.5]


def test_a_log_of_evaluations_alone_has_no_rows(parsed):
    assert parsed(log_of("*** Evaluating, Epoch {s}/4 ***\nreward: 0.5, loss: {x}")).rows.empty


@pytest.mark.parametrize(
    "form",
    ["--> STEP: {s}/40\n  | > loss_0: 9.5 (9.5)\n  | > loss_1: {x} (9.5)", "step {s} loss_0 9.5\nstep {s} loss_1 {x}"],
)
def test_a_loss_that_differs_from_another_only_by_a_digit_can_be_chosen(write, form):
    assert read_log(write(log_of(form)), Options(loss_field="loss_1")).table["loss"].tolist() == LOSSES
