"""A trainer's own validation loss, in the forms that trainers print it."""

import pytest

from accuracy.launch.printed import read_printed
from accuracy.parsing.log import Options


@pytest.mark.parametrize(
    ("training", "validation", "name", "first"),
    [
        ("step={step} loss={loss}", " val_loss={value}\n", "val_loss", 1),
        ("step {step} loss {loss}\n", "step {step} val_loss {value}\n", "val_loss", 1),
        ("iter {step}: loss {loss}\n", "step {step}: train loss 3.5, val loss {value}\n", "val_loss", 0),
        ("{{'loss': {loss}, 'epoch': 0.5}}\n", "{{'eval_loss': {value}, 'eval_runtime': 0.1}}\n", "eval_loss", 1),
        ("", "step={step} val_loss={value}\n", "val_loss", 1),
    ],
)
def test_it_stands_at_the_step_after_which_it_was_printed(tmp_path, training, validation, name, first):
    lines = []
    for step in range(1, 7):
        line = training + (validation if step % 3 == 0 else "")
        lines.append(line.format(step=step + first - 1, loss=5 - step / 8, value=step / 4).rstrip("\n") + "\n")
    (path := tmp_path / "launcher.log").write_text("".join(lines))
    columns = read_printed([tmp_path / "absent", path], range(1, 7), Options()).columns
    assert columns[name] == [None, None, 0.75, None, None, 1.5]
    assert columns.get("loss") == ([5 - step / 8 for step in range(1, 7)] if training else None)
