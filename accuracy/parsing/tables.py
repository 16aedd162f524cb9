"""CSV, TSV and columns of numbers, as spreadsheets and experiment trackers export them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from accuracy.errors import LogError
from accuracy.parsing.draft import BATCH_ROWS, DraftLog, Kind, Layout, ParsedLine
from accuracy.parsing.grammar import read_line
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import NUMBER
from accuracy.parsing.records import read_record
from accuracy.parsing.shapes import read_lines
from accuracy.parsing.text import MAX_ROW_BYTES, numbered_lines
from accuracy.parsing.vocabulary import IGNORED, METRIC_COLUMNS, column_name

# Best first: a comma may be a decimal mark, and a space may be part of a name.
DELIMITERS = ["\t", ";", ",", "|", " "]
TITLE_LINES = 30
SAMPLE_LINES = 2000
WORD = re.compile(r"\w")
# A cell such as `loss: 2.5` is a field of a console log, and names no column.
NAME_WITH_NUMBER = re.compile(r"[:=] ?[-\d]| -?[\d.]+$")
NUMERIC = re.compile(rf"{NUMBER.pattern}|[-+]?[\d.,' ]{{1,99}}(?:[eE][-+]?\d{{1,4}})?")
STARTS_WITH_NUMBER = re.compile(rf"[\s\"]*(?:{NUMBER.pattern})")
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
    lines = {at: text for at, text in lines.items() if len(text) < MAX_ROW_BYTES}
    texts = list(lines.values())
    for index, at in enumerate(islice(lines, TITLE_LINES)):
        if found := _header(texts[index].lstrip("#"), texts[index + 1 : index + 3], options):
            delimiter, header = found
            return Table(delimiter, _names(header, options), at + 1, _has_decimal_comma(texts[index + 1 :], delimiter))
    return _without_header([text for text in texts if not text.startswith("#")])


def _header(line: str, below: Sequence[str], options: Options) -> tuple[str, list[str]] | None:
    """Return the delimiter and the cells of a line that names a step or a loss, and has a row of numbers below it."""
    # With no other delimiter, spaces part the columns, or else they are within the name of the only column.
    for delimiter in [delimiter for delimiter in DELIMITERS[:-1] if delimiter in line] or [" ", "\t"]:
        header = _split(line, delimiter)
        is_text = not any(map(NUMERIC.fullmatch, header)) and (len(header) > 1 or delimiter not in line)
        if is_text and any(_is_row(text, delimiter, len(header), options) for text in below):
            names = [column_name(label) for label in map(_metric_of, header) if not NAME_WITH_NUMBER.search(label)]
            if any(map(options.is_key if len(header) > 1 else options.may_be_loss, names)) and not _is_console_row(
                line, options
            ):
                return delimiter, header
    return None


def _without_header(lines: Sequence[str]) -> Table | None:
    if not any(STARTS_WITH_NUMBER.match(text) for text in lines):
        return None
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
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _is_row(text: str, delimiter: str, width: int, options: Options) -> bool:
    cells = _split(text, delimiter)
    numbers = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells)
    fits = numbers >= min(2, width) and (len(cells) == width or numbers == sum(map(bool, cells)))
    return fits and not any(cell.endswith((":", "=")) for cell in cells) and not _is_console_row(text, options)


def _is_console_row(text: str, options: Options) -> bool:
    parsed = read_line(text, options)
    return parsed.kind == Kind.ROW and any(map(options.may_be_step, parsed.fields))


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


# ---- ParsedLine it


def read_table(blocks: Iterable[bytes], table: Table, draft: DraftLog) -> None:
    draft.is_headerless = table.skipped == 0
    if draft.is_headerless and table.names != ("step", "loss"):
        draft.choices.append(
            f"the file has no header, so its columns are taken as {', '.join(table.names).strip(', ')}"
        )
    if not {*METRIC_COLUMNS} & {*table.names} or "value" not in table.names:
        draft.register(name for name in table.names if name and name not in IGNORED)
    remaining = iter(blocks)
    lines = next(remaining, b"").splitlines(keepends=True)
    above, first = b"".join(lines[: table.skipped]), b"".join(lines[table.skipped :])
    body = _one_line_a_row(filter(None, chain([first], remaining)), table)
    read_lines(body, lambda line: _read_row(line, table, draft.options), draft, 1 + above.count(b"\n"))


def _read_row(line: str, table: Table, options: Options) -> ParsedLine:
    try:
        cells = [] if line.startswith("#") else _split(line, table.delimiter)
    except csv.Error:
        return ParsedLine(Kind.UNREADABLE)
    if not any(map(NUMERIC.fullmatch, cells)):
        # An empty row, a rule, or the header again. In a single column, anything else was a loss.
        is_lost = len(table.names) == 1 and WORD.search("".join(cells)) and column_name(line) not in table.names
        return ParsedLine(Kind.UNREADABLE if is_lost else Kind.NOISE)
    width = len(table.names)
    if any(cells[width:]) or (len(cells) < width == 2):
        return ParsedLine(Kind.UNREADABLE)
    texts = {name: _respelt(cell, table) for name, cell in zip(table.names, cells, strict=False) if name}
    parsed = read_record(dict.fromkeys(filter(None, table.names), "") | texts, options)
    # Some writers leave out empty cells at the end, but a last line that does so was truncated.
    layout = Layout(
        final_field=table.names[-1] if line[-1:].isdigit() else None,
        lacks_cells=len(cells) < width,
        has_only_metrics=parsed.layout.has_only_metrics,
    )
    return replace(parsed, layout=layout)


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
