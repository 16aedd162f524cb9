"""The folder of truth files: one for each recipe and platform."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from accuracy.errors import RefusedError, UsageError
from accuracy.files import file_name
from accuracy.suite.run import slug
from accuracy.truth.schema import GAP, OVERFLOW, SCHEMA, StepTable, Truth, TruthFile
from accuracy.yamlfile import MAX_BYTES, Document, OneLine, dump, parse_document, read_content

HEADER = "# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.\n"
STEPS_KEY = b"\nsteps:\n"
# As `update` writes a number. YAML gives other meanings to forms such as `010` and `1_0`.
NUMBER = rb"-?(?:0|[1-9]\d{0,17})(?:\.\d{1,25}(?:e[-+]\d\d)?)?"
FIRST_ROW = re.compile(rb"  \d+: \{([\w:,. @=+-]+)\}\n")


def truth_path(folder: Path, recipe: str, platform: str) -> Path:
    return folder / f"{file_name(recipe)}.{slug(platform)}.yaml"


def load_truth(folder: Path, recipe: str, platform: str) -> Truth | None:
    path = truth_path(folder, recipe, platform)
    if not path.exists():
        return None
    truth, document = _read(path)
    if truth_path(folder, truth.recipe, truth.platform) != path:
        raise document.error(
            ["recipe" if truth.recipe != recipe else "platform"],
            f"this is the truth of {truth.recipe} on {truth.platform}, under the name of another. "
            "Move it away and record this one with `accuracy update`.",
        )
    return truth


def read_truth(path: Path) -> Truth:
    return _read(path)[0]


def refuse_other_than_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give --groundtruth the folder that holds the truth files.")


def truth_yaml(truth: Truth) -> bytes:
    """Return the file's content, unless it would be too large to read back."""
    data = truth.model_dump(by_alias=True, exclude_defaults=True, exclude={"limits", "table"})
    if "finite_ranks" in data:
        data["finite_ranks"] = OneLine(data["finite_ranks"])
    for figures in data.get("tensors", {}).values():
        figures.update({name: OneLine(figure) for name, figure in figures.items()})
    if "printed" in data:
        data["printed"] = {name: OneLine(printed) for name, printed in data["printed"].items()}
    text = io.BytesIO()
    if len(truth.table.steps):
        data["limits"] = {
            run: OneLine({metric: limit.written() for metric, limit in limits.items()})
            for run, limits in truth.limits.items()
        }
    text.write((HEADER + dump(data)).encode())
    for line in _step_lines(truth.table):
        text.write(line.encode())
        if text.tell() > MAX_BYTES:
            raise RefusedError(
                f"update refused, and the truth is untouched: the truth of {truth.recipe} would be larger than the "
                f"{MAX_BYTES >> 20} MiB that can be read back. Log every tenth step, or check fewer metrics."
            )
    return text.getvalue()


def _read(path: Path) -> tuple[Truth, Document]:
    """A YAML parser takes seconds for 100,000 steps, so those that still stand as `update` wrote them bypass it."""
    content = read_content(path)
    head, _, rows = content.partition(STEPS_KEY)
    table = _plain_table(rows)
    document = parse_document(path, content if table is None else head + STEPS_KEY[:-1] + b" {}", SCHEMA)
    file = document.validate(TruthFile)
    table = StepTable.of_rows(file.steps) if table is None else table
    if not len(table.steps) and (file.sparse or not file.facts):
        raise document.error([], "the key 'steps' is missing or empty; record the truth again")
    return Truth(**{key: value for key, value in file if key != "steps"}, table=table), document


def _plain_table(rows: bytes) -> StepTable | None:
    """Read lines such as `  7: {loss: 6.51, lr: 0.001}`, if all have the same keys and their steps ascend."""
    first = FIRST_ROW.match(rows)
    names = re.findall(rb"([A-Za-z_][\w.@=+-]*): ", first[1]) if first else []
    if not names or len(set(names)) < len(names):
        return None
    line = (
        rb"(?m)^  (?:0|[1-9]\d{0,14}): \{" + b", ".join(re.escape(name) + b": " + NUMBER for name in names) + rb"\}\n"
    )
    if re.sub(line, b"", rows):
        return None
    # Without the punctuation, a line is its step, and then a name and a value by turns.
    words = io.BytesIO(rows.translate(None, b":{},"))
    numbers = np.loadtxt(words, usecols=range(0, 2 * len(names) + 1, 2), ndmin=2).T.copy()
    if (np.diff(numbers[0]) <= 0).any():
        return None
    return StepTable(numbers[0].astype(np.int64), dict(zip(map(bytes.decode, names), numbers[1:], strict=True)))


def _step_lines(table: StepTable) -> Iterator[str]:
    """One line a step, so that a diff shows the steps that moved."""
    if not len(table.steps):
        return
    yield "steps:\n"
    # YAML decides whether a name needs quotes, and writes a very long one as `? name`.
    keys = [dump({name: 0}, one_line=True).strip()[1:-2] for name in table.columns]
    for step, *values in zip(table.steps.tolist(), *map(_written, table.columns.values()), strict=True):
        yield f"  {step}: {{{', '.join(map(str.__add__, keys, values))}}}\n"


def _written(values: Iterable[float]) -> Iterator[str]:
    words = {"nan": f'"{GAP}"', "inf": OVERFLOW}
    for text in map(repr, map(float, values)):
        if "." in text:
            yield text.removesuffix(".0")
        else:
            yield words.get(text) or text.replace("e", ".0e")  # YAML 1.1 wants the dot.
