"""CSV, TSV and `step loss` text, as spreadsheets and experiment trackers export them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing import limits
from accuracy.parsing.grammar import read_line
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import NUMBER, read_cells
from accuracy.parsing.sheet import BATCH_ROWS, Sheet
from accuracy.parsing.text import numbered_lines
from accuracy.parsing.vocabulary import IGNORED, LABEL_COLUMNS, OTHER_LABEL, column_name

DELIMITERS = ("\t", ";", ",", "|", " ")
TITLE_LINES = 30
SAMPLE_LINES = 2000
# In a table with one value a row, the column that says which metric it is.
METRIC_COLUMNS = ("tag", "metric", "key", "name")
NUMERIC = re.compile(rf"{NUMBER.pattern}|[-+]?[\d.,' ]{{1,99}}(?:[eE][-+]?\d{{1,3}})?")
WITH_COMMA = re.compile(r"[-+]?[\d.]{0,30},\d{1,99}(?:[eE][-+]?\d{1,3})?")
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^\d{mark}].*)?") for mark in ".,"}
GROUP_SPACE = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: tuple[str, ...]
    # How many lines come before the first row.
    skipped: int
    decimal_comma: bool


def sniff_table(head: bytes, options: Options) -> Dialect | None:
    """Find a header above a row of numbers, or else rows of `step loss` and nothing more."""
    sample = islice(numbered_lines([head]), SAMPLE_LINES)
    lines = [(at, text) for at, (_, text) in enumerate(sample) if re.search(r"\w", text[:200])]
    lines = [(at, text) for at, text in lines if len(text) < limits.ROW_BYTES]
    for index, (at, text) in enumerate(lines[:TITLE_LINES]):
        for delimiter in DELIMITERS:
            header = _split(text.lstrip("#"), delimiter)
            if _is_header(header, options) and not read_line(text, options):
                below = [later for _, later in lines[index + 1 :]]
                if any(_is_row(later, delimiter, len(header), options) for later in below[:2]):
                    rows = [_split(later, delimiter) for later in below]
                    return Dialect(delimiter, _names(header), at + 1, _has_decimal_comma(rows, delimiter))
    body = [(at, text) for at, text in lines if not text.startswith("#")]
    for delimiter in DELIMITERS:
        rows = [_split(text, delimiter) for _, text in body]
        pairs = [len(row) == 2 and row[0].isdigit() and bool(NUMERIC.fullmatch(row[1])) for row in rows]
        if 2 * sum(pairs) > len(rows) or pairs[:1] == [True] == pairs[-1:]:
            return Dialect(delimiter, ("step", "loss"), 0, _has_decimal_comma(rows, delimiter))
    return None


def read_table(blocks: Iterable[bytes], dialect: Dialect, sheet: Sheet) -> None:
    names = dialect.names
    rows = _training_rows(_rows(blocks, dialect, sheet), dialect, sheet)
    metric = next((names.index(name) for name in METRIC_COLUMNS if name in names and "value" in names), None)
    if metric is not None:
        sheet.add_records((line, _long_record(names, cells, metric, dialect)) for line, cells in rows)
        return
    kept = {name: at for at, name in enumerate(names) if name and name not in IGNORED and sheet.keeps(name)}
    while batch := list(islice(rows, BATCH_ROWS)):
        columns = {name: read_cells(_plain([row[at] for _, row in batch], dialect)) for name, at in kept.items()}
        sheet.add(np.array([line for line, _ in batch], np.int64), columns)


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line.strip("\r\n")], delimiter=delimiter, skipinitialspace=True))]


def _is_header(cells: Sequence[str], options: Options) -> bool:
    if any(NUMERIC.fullmatch(cell) or re.search(r"[:=] ?[-\d]", cell) for cell in cells):
        return False
    names = [column_name(cell[:200]) for cell in cells]
    return names == ["loss"] or (len(names) > 1 and any(map(options.is_key, names)))


def _is_row(text: str, delimiter: str, width: int, options: Options) -> bool:
    if (line := read_line(text, options)) and line.has_step and line.has_loss:
        return False  # It names its own fields.
    cells = _split(text, delimiter)
    numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)
    return numbers >= min(2, width) and (len(cells) == width or numbers == sum(map(bool, cells)))


def _names(header: Sequence[str]) -> tuple[str, ...]:
    names = [column_name(cell) for cell in header]
    for at, name in enumerate(names):
        if name and name in names[:at]:
            if header[at] in header[:at] and ("loss" in name or name == "step"):
                raise LogError(f"two columns are called {header[at]!r}. Rename one")
            names[at] = f"{name}_{at + 1}"
    return tuple(names)


def _has_decimal_comma(rows: Sequence[Sequence[str]], delimiter: str) -> bool:
    cells = [cell for row in rows for cell in row if NUMERIC.fullmatch(cell)]
    commas = [cell for cell in cells if WITH_COMMA.fullmatch(cell)]
    if any(not GROUPED[","].fullmatch(cell) for cell in commas):
        return True
    has_point = any("." in cell and not (delimiter == ";" and GROUPED["."].fullmatch(cell)) for cell in cells)
    if commas and not has_point and delimiter != ";":
        raise LogError(f"the comma in {commas[0]!r} may mark decimals or thousands. Save it with decimal points")
    return bool(commas) and not has_point


def _rows(blocks: Iterable[bytes], dialect: Dialect, sheet: Sheet) -> Iterator[Row]:
    number = 0

    def texts() -> Iterator[str]:
        nonlocal number
        for number, text in islice(numbered_lines(blocks), dialect.skipped, None):
            if not text.endswith(("\n", "\r")):
                sheet.open_line, sheet.texts[number] = number, text
            if not text.startswith("#"):
                yield text

    reader = csv.reader(texts(), delimiter=dialect.delimiter, skipinitialspace=dialect.delimiter != " ")
    try:
        for cells in map(str.split, texts()) if dialect.delimiter == " " else reader:
            yield number, cells
    except csv.Error as error:
        raise LogError(f"line {number} is not valid CSV ({error}). Is a quote left open above it?") from error


def _training_rows(rows: Iterable[Row], dialect: Dialect, sheet: Sheet) -> Iterator[Row]:
    names, width = dialect.names, len(dialect.names)
    labels = [at for at, name in enumerate(names) if name in LABEL_COLUMNS]
    for line, cells in rows:
        if not any(map(NUMERIC.fullmatch, map(str.strip, cells))):
            continue  # An empty row, a rule, or the header again.
        # Some writers leave out empty cells at the end, but a last line that does so was cut.
        if any(map(str.strip, cells[width:])) or (len(cells) < width and (width == 2 or line == sheet.open_line)):
            sheet.unreadable[line] = dialect.delimiter.join(cells)
            continue
        cells += [""] * (width - len(cells))
        if labels and any(OTHER_LABEL.fullmatch(cells[at].strip()) for at in labels):
            sheet.pass_over("evaluation or summary", [line])
        else:
            yield line, cells


def _plain(cells: list[str], dialect: Dialect) -> list[str]:
    """Respell a locale's numbers as Python's."""
    if GROUP_SPACE.search("\n".join(cells)):
        cells = [GROUP_SPACE.sub("", cell) for cell in cells]
    if not dialect.decimal_comma:
        return cells
    return [(cell.replace(".", "") if GROUPED["."].fullmatch(cell) else cell).replace(",", ".") for cell in cells]


def _long_record(names: Sequence[str], cells: list[str], metric: int, dialect: Dialect) -> dict[str, str]:
    record = dict(zip(names, _plain(cells, dialect), strict=False))
    record[column_name(cells[metric])] = record.pop("value")
    return record
