"""Small made-up logs, for the tests that use the `gate` fixture."""

from pathlib import Path

TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\nOSError: disk full\n'


def rows(shift=0.0, steps=range(1, 9), **fields):
    """A log. Each field is a value for all steps, or a mapping from some steps to theirs."""
    text = ""
    for step in steps:
        row = {"loss": f"{5 - step / 7 + shift:.6f}", "grad_norm": f"{2 - step / 13:.6f}"}
        for name, value in fields.items():
            row[name] = value.get(step, row.get(name)) if isinstance(value, dict) else value
        text += f"step {step}, " + ", ".join(f"{name}: {value}" for name, value in row.items()) + "\n"
    return text


def files(**texts):
    for name, text in texts.items():
        Path(f"{name}.log").write_text(text)


MATRIX = """\
schema: 1
matrix:
  modes:
    script: train.sh
    steps: 8
    limits: {loss: {atol: 1e-5}}
    options:
      sharding: {none: {}, stage1: {args: [--stage1]}, stage2: {args: [--stage2]}}
      overlap: {off: {}, on: {args: [--overlap]}}
      recompute: {off: {}, on: {args: [--recompute]}}
      accumulate: {off: {}, on: {args: [--accumulate]}}
"""
# Each line of the file `bug` has flags that together make the loss wrong.
MATRIX_TRAINER = """\
while read -r flags || [[ $flags ]]; do
  for flag in $flags; do [[ " $* " == *" $flag "* ]] || continue 2; done
  exec cat bad.log
done <bug
cat good.log
"""


def write_matrix(more=""):
    files(good=rows(), bad=rows(0.1))
    Path("accuracy.yaml").write_text(MATRIX + more)
    Path("train.sh").write_text(MATRIX_TRAINER)
    Path("bug").write_text("")
