"""One line of a log. Fields are found by name, never by position."""

import re
from dataclasses import dataclass

COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Evaluation lines say `valid step` or `test step`; later PaddleNLP versions tag them instead.
TRAINING_ROW = re.compile(r"\bglobal step\b")
EVALUATION_TAG = re.compile(r"\[(?:eval|valid|test)\w*\]")
STEP = re.compile(r"global step:? *(\d{1,15})(?:/\d+)? *,")
FIELD = re.compile(
    r" *(?P<name>[A-Za-z][\w ]*): *"
    r"(?P<number>[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?|nan|inf(?:inity)?))"
    r"(?:\(ind\))?(?: +[A-Za-z/]+)? *",
    re.IGNORECASE,
)
STATEMENT = re.compile(r"(?:^|\] - )(fact|env|flag) ([\w.]+)=(.*)")
NAMES = {"learning rate": "lr", "learning_rate": "lr"}
OWN_COLUMNS = ("step", "segment", "line")


@dataclass(frozen=True)
class Row:
    step: int
    printed: dict[str, str]


def is_training_line(text: str) -> bool:
    return bool(TRAINING_ROW.search(text)) and not EVALUATION_TAG.search(text)


def read_row(text: str) -> Row | None:
    """Return nothing for a training line with no readable loss, or with another line run into it."""
    step = STEP.search(text)
    if not step or len(TRAINING_ROW.findall(text)) > 1:
        return None
    matches = filter(None, map(FIELD.fullmatch, text[step.end() :].split(",")))
    fields = [(NAMES.get(match["name"], match["name"].replace(" ", "_")), match["number"]) for match in matches]
    printed = {name: number for name, number in fields if name not in OWN_COLUMNS}
    repeats_a_field = len(dict(fields)) < len(fields)
    return Row(int(step[1]), printed) if "loss" in printed and not repeats_a_field else None
