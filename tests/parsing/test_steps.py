"""Steps that are missing, are rounded, or start again."""

import math
from pathlib import Path

import pytest

from accuracy import api
from accuracy.errors import LogError
from accuracy.parsing.log import Options, read_log

CURVE = [(10, 4.8123), (20, 4.5517), (30, 4.3309), (40, 4.1046), (50, 3.9752)]


def curve(log, metric="loss"):
    return list(zip(log.rows["step"].tolist(), log.rows[metric].tolist(), strict=True))


def test_a_number_that_may_count_is_named_before_the_rows_are_numbered(parsed):
    log = parsed("".join(f"tick={s} loss={x}\n" for s, x in CURVE))
    assert log.table["step"].tolist() == [1, 2, 3, 4, 5]
    assert "--step-field tick" in log.choices[0]


def test_a_phase_that_renames_its_loss_keeps_its_rows(parsed):
    log = parsed("step 1 loss 2.5\nstep 2 loss 2.4\nStep 3 | Training loss: 2.3\nStep 4 | Training loss: nan\n")
    assert log.table["loss"].tolist() == pytest.approx([2.5, 2.4, 2.3, math.nan], nan_ok=True)


def test_a_node_and_a_local_rank_make_the_rank(parsed):
    lines = [f"{n}: [default{r}]:step {s} loss 2.{n}{r}\n" for s in (1, 2) for n in (0, 1) for r in (0, 1)]
    log = parsed("".join(lines))
    assert (log.table["rank"].tolist(), log.segment_lines) == ([0, 1, 2, 3] * 2, (1,))


# What a trainer prints in each epoch {e}, around its rows.
EPOCHS = [
    "Epoch {e}/3\n{rows}",
    "===== Starting epoch {e} of 3 =====\n{rows}",
    "Beginning of Epoch [{e}/3], 40 samples\n{rows}best epoch 1\n",
    "{rows}EPOCH {e} took 12 s\n",
    "{rows}Epoch {e}: val loss 9.5\n",
    "{rows}Epoch {e} finished, mean loss 9.5\n",
]


def epochs(form, scale=1):
    def rows(epoch):
        return "".join(f"step {step} loss {scale / (3 * epoch + step):.7f}\n" for step in (1, 2, 3))

    return "".join(form.format(e=epoch, rows=rows(epoch)) for epoch in (1, 2, 3))


@pytest.mark.parametrize("form", EPOCHS)
def test_steps_may_start_again_in_each_epoch(write, form):
    path = write(epochs(form))
    log = read_log(path)
    assert (log.table["epoch"].tolist(), log.segment_lines) == ([1, 1, 1, 2, 2, 2, 3, 3, 3], (1,))
    assert (api.compare(path, path).verdict, api.compare(path, write(epochs(form, 2))).verdict) == (
        "pass",
        "regression",
    )
    assert len(read_log(write(epochs(form) * 2)).segment_lines) == 2


def test_a_gate_on_doubled_lines_whose_steps_start_again(cli):
    def save(scale):
        Path("train.log").write_text("".join(line * 2 for line in epochs(EPOCHS[3], scale).splitlines(keepends=True)))

    save(1)
    assert cli("init", "--", "cat", "train.log").code == 0
    assert (cli("update", "--reason", "First").code, cli("check").code) == (0, 0)
    save(1.01)
    assert cli("check").code == 1


def rounded(steps):
    printed = (step if step < 1000 else f"{step / 1000:.0f}K" for step in steps)
    return "".join(f"step:{step} loss:{9 - row / 8:.3f} lr:1.0e-04\n" for row, step in enumerate(printed))


@pytest.mark.parametrize("steps", [range(200, 3001, 200), [1, *range(400, 4001, 400)], range(2000, 9000, 2000)])
def test_rounded_steps_are_continued_from_the_exact_ones(parsed, steps):
    assert parsed(rounded(steps)).table["step"].tolist() == list(steps)


def test_rounded_steps_that_cannot_be_continued_need_the_interval(write):
    path = write(rounded(range(5200, 6201, 200)))
    with pytest.raises(LogError, match=r"rounded.*--step-interval"):
        read_log(path)
    assert read_log(path, Options(step_interval=200)).table["step"].tolist() == list(range(200, 1201, 200))
