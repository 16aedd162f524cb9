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
