"""CSV, TSV and columns of numbers, as spreadsheets and experiment trackers export them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from accuracy.errors import LogError
from accuracy.parsing import limits
from accuracy.parsing.grammar import read_line
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import NUMBER
from accuracy.parsing.records import read_record
from accuracy.parsing.shapes import read_lines
from accuracy.parsing.sheet import BATCH_ROWS, Kind, Layout, Reading, Sheet
from accuracy.parsing.text import numbered_lines
from accuracy.parsing.vocabulary import IGNORED, METRIC_COLUMNS, column_name

# Best first: a comma may be a decimal mark, and a space may be part of a name.
DELIMITERS = ["\t", ";", ",", "|", " "]
TITLE_LINES = 30
SAMPLE_LINES = 2000
WORD = re.compile(r"\w")
NUMERIC = re.compile(rf"{NUMBER.pattern}|[-+]?[\d.,' ]{{1,99}}(?:[eE][-+]?\d{{1,4}})?")
WITH_COMMA = re.compile(r"[-+]?[\d.]{0,30},\d{1,99}(?:[eE][-+]?\d{1,3})?")
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^\d{mark}].*)?") for mark in ".,"}
GROUP_SPACE = re.compile(r"(?<=\d)[ '\u2019\ufffd](?=\d{3}(?!\d))")
# Files with no header: the pattern of a row's cells joined by spaces, and what the columns are.
HEADERLESS = {
    re.compile(rf"\d+ (?:{NUMERIC.pattern})"): ("step", "loss"),
    re.compile(rf"\d{{13}} (?:{NUMBER.pattern}) \d+"): ("time_ms", "loss", "step"),  # MLflow's file of one metric
    re.compile(rf"\d{{13}} (?:{NUMBER.pattern}) \d+ \S+ \S+"): ("time_ms", "loss", "step", "", ""),  # With a dataset
    re.compile(rf"(?!\d+$)(?!.*,)(?:{NUMBER.pattern})"): ("loss",),
}
# A chart of wandb's calls its columns `RUN - METRIC`, `RUN - METRIC__MIN` and `RUN - METRIC__MAX`.
WANDB_COLUMN = re.compile(r"(?P<run>.+) - (?P<metric>.+)")
ALL_BUT_QUOTES = bytes(set(range(256)) - set(b'"\n'))


@dataclass(frozen=True)
class Table:
    delimiter: str
    names: tuple[str, ...]
    # How many lines come before the first row.
    skipped: int
    decimal_comma: bool


# ---- Is this a table, and of what kind?


def sniff_table(head: str, options: Options) -> Table | None:
    """Find a header above a row of numbers, or else columns of numbers and nothing more."""
    sample = enumerate(islice(io.StringIO(head, newline=""), SAMPLE_LINES))
    lines = {at: text.strip("\r\n") for at, text in sample if WORD.search(text, 0, 200)}
    lines = {at: text for at, text in lines.items() if len(text) < limits.ROW_BYTES}
    for at, text in islice(lines.items(), TITLE_LINES):
        below = [later for later_at, later in lines.items() if later_at > at]
        if table := _under_header(text.lstrip("#"), below, options):
            return replace(table, skipped=at + 1)
    return _without_header([text for text in lines.values() if not text.startswith("#")])


def _under_header(line: str, below: Sequence[str], options: Options) -> Table | None:
    # A line of a console log names its own numbers.
    if re.search(r"[:=] ?[-\d]", line) or any(map(str.isdigit, "".join(read_line(line, options).fields.values()))):
        return None
    delimiter = _delimiter(line)
    header = _split(line, delimiter)
    names = [column_name(_metric_of(cell)) for cell in header]
    is_header = any(map(options.is_key, names)) if len(names) > 1 else options.may_be_loss("".join(names))
    if not is_header or any(map(NUMERIC.fullmatch, header)):
        return None
    if not any(_is_row(text, delimiter, len(header), options) for text in below[:2]):
        return None
    return Table(delimiter, _names(header, options), 0, _has_decimal_comma(below, delimiter))


def _delimiter(header: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = DELIMITERS
    try:
        return sniffer.sniff(header.strip()[:1000], "".join(DELIMITERS)).delimiter
    except csv.Error:
        return "\t"  # The table has one column.


def _without_header(lines: Sequence[str]) -> Table | None:
    sample = lines if len(lines) <= 2 * TITLE_LINES else [*lines[:TITLE_LINES], *lines[-TITLE_LINES:]]
    for delimiter in DELIMITERS:
        rows = [_split(text, delimiter) for text in sample]
        for pattern, names in HEADERLESS.items():
            fits = [len(cells) == len(names) and bool(pattern.fullmatch(" ".join(cells))) for cells in rows]
            # In a short file of steps and losses, a few damaged rows may be the most.
            starts_and_ends_so = bool(fits) and fits[0] and fits[-1] and len(names) > 1
            if 2 * sum(fits) > len(fits) or starts_and_ends_so:
                return Table(delimiter, names, 0, _has_decimal_comma(lines, delimiter))
    return None


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _is_row(text: str, delimiter: str, width: int, options: Options) -> bool:
    reading = read_line(text, options)
    if reading.kind == Kind.ROW and any(map(options.may_be_step, reading.fields)):
        return False  # It names its own fields.
    cells = _split(text, delimiter)
    numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)
    return numbers >= min(2, width) and (len(cells) == width or numbers == sum(map(bool, cells)))


def _metric_of(label: str) -> str:
    wandb = WANDB_COLUMN.fullmatch(label[:300])
    return wandb["metric"] if wandb else label


def _names(header: Sequence[str], options: Options) -> tuple[str, ...]:
    names = [column_name(cell) for cell in header]
    # The run's name says nothing about the metric, even if it is `test-3`.
    by_metric = [column_name(_metric_of(cell)) for cell in header]
    if by_metric != names and not {options.loss, *options.renamed} & {*names}:
        losses = [cell for cell, name in zip(header, by_metric, strict=True) if options.may_be_loss(name)]
        runs = {match["run"] for cell in losses if (match := WANDB_COLUMN.fullmatch(cell[:300]))}
        if len(runs) > 1:
            raise LogError(
                f"it holds several runs. Choose with --loss-field one of: {', '.join(map(repr, losses[:8]))}"
            )
        names = by_metric if runs else names
    for at, name in enumerate(names):
        if name and name in names[:at]:
            if header[at] in header[:at] and ("loss" in name or name == "step"):
                raise LogError(f"two columns are called {header[at]!r}. Rename one")
            names[at] = f"{name}_{at + 1}"
    return tuple(names)


def _has_decimal_comma(lines: Sequence[str], delimiter: str) -> bool:
    if not any("," in line and (delimiter != "," or '"' in line) for line in lines):
        return False
    cells = [cell for line in lines for cell in _split(line, delimiter) if NUMERIC.fullmatch(cell)]
    commas = [cell for cell in cells if WITH_COMMA.fullmatch(cell)]
    if any(not GROUPED[","].fullmatch(cell) for cell in commas):
        return True
    has_point = any("." in cell and not (delimiter == ";" and GROUPED["."].fullmatch(cell)) for cell in cells)
    if commas and not has_point and delimiter != ";":
        raise LogError(f"the comma in {commas[0]!r} may mark decimals or thousands. Save it with decimal points")
    return bool(commas) and not has_point


# ---- Reading it


def read_table(blocks: Iterable[bytes], table: Table, sheet: Sheet) -> None:
    sheet.is_headerless = table.skipped == 0
    if sheet.is_headerless and table.names != ("step", "loss"):
        sheet.choices.append(
            f"the file has no header, so its columns are taken as {', '.join(table.names).strip(', ')}"
        )
    if not {*METRIC_COLUMNS} & {*table.names} or "value" not in table.names:
        sheet.register(name for name in table.names if name and name not in IGNORED)
    remaining = iter(blocks)
    lines = next(remaining, b"").splitlines(keepends=True)
    above, first = b"".join(lines[: table.skipped]), b"".join(lines[table.skipped :])
    body = _one_line_a_row(filter(None, chain([first], remaining)), table)
    read_lines(body, lambda line: _read_row(line, table, sheet.options), sheet, 1 + above.count(b"\n"))


def _read_row(line: str, table: Table, options: Options) -> Reading:
    try:
        cells = [] if line.startswith("#") else _split(line, table.delimiter)
    except csv.Error:
        return Reading(Kind.UNREADABLE)
    if not any(map(NUMERIC.fullmatch, cells)):
        # An empty row, a rule, or the header again. In a single column, anything else was a loss.
        is_lost = len(table.names) == 1 and WORD.search("".join(cells)) and column_name(line) not in table.names
        return Reading(Kind.UNREADABLE if is_lost else Kind.NOISE)
    width = len(table.names)
    if any(cells[width:]) or (len(cells) < width == 2):
        return Reading(Kind.UNREADABLE)
    texts = {name: _respelt(cell, table) for name, cell in zip(table.names, cells, strict=False) if name}
    reading = read_record(dict.fromkeys(filter(None, table.names), "") | texts, options)
    # Some writers leave out empty cells at the end, but a last line that does so was cut.
    layout = Layout(
        open_field=table.names[-1] if line[-1:].isdigit() else None,
        incomplete=len(cells) < width,
        aside=reading.layout.aside,
    )
    return replace(reading, layout=layout)


def _respelt(cell: str, table: Table) -> str:
    """Respell a locale's number as Python's."""
    if not cell[-1:].isdigit():
        return cell
    cell = GROUP_SPACE.sub("", cell)
    if not table.decimal_comma:
        return cell
    return (cell.replace(".", "") if GROUPED["."].fullmatch(cell) else cell).replace(",", ".")


def _one_line_a_row(blocks: Iterator[bytes], table: Table) -> Iterator[bytes]:
    """A quoted cell may hold line breaks. From the first block in which one might, the rows are written anew."""
    for block in blocks:
        if (
            table.delimiter != " "
            and b'"' in block
            and b'"' in block.translate(None, ALL_BUT_QUOTES).replace(b'""', b"")
        ):
            yield from _rewritten(chain([block], blocks), table.delimiter)
        else:
            yield block


def _rewritten(blocks: Iterable[bytes], delimiter: str) -> Iterator[bytes]:
    lines = (text for _, text in numbered_lines(blocks))
    reader = csv.reader(
        (line if line[0] != "#" else "\n" for line in lines), delimiter=delimiter, skipinitialspace=True
    )
    try:
        while batch := list(islice(reader, BATCH_ROWS)):
            text = io.StringIO()
            writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
            for cells in batch:
                # Empty lines take the place of the breaks, so that later lines keep their numbers.
                text.write("\n" * "".join(cells).count("\n"))
                writer.writerow(re.sub(r"[\r\n]", " ", cell) for cell in cells)
            yield text.getvalue().encode()
    except csv.Error as error:
        raise LogError(f"it is not valid CSV ({error}). Is a quote left open?") from error
