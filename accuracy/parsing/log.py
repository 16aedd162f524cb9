"""Read any log: its content, never its name, says which format it has."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from accuracy.errors import LogError
from accuracy.parsing import records, tables
from accuracy.parsing.assemble import assemble
from accuracy.parsing.console import read_console, with_joined_tensors_and_boxes
from accuracy.parsing.draft import DraftLog
from accuracy.parsing.model import Log, Options, Statement
from accuracy.parsing.text import decoded, read_blocks, whole_lines
from accuracy.parsing.vocabulary import COLOUR

__all__ = ["Log", "Options", "Statement", "last_step", "lines_around", "log_of_curves", "read_growing", "read_log"]

TAIL_BYTES = 8192
HEAD_BYTES = 256 * 1024


def read_log(path: Path, options: Options | None = None) -> Log:
    """A log with no rows is no error here: a rank may log only facts."""
    try:
        return _read(path, read_blocks(path), options or Options())
    except LogError as error:
        raise LogError(f"cannot read {path}: {error}{'' if str(error).endswith('?') else '.'}") from error


def read_growing(path: Path, start: int, options: Options) -> Log:
    """Read from an offset to the last line break: a line that is still being written may end inside a number."""
    with path.open("rb") as file:
        file.seek(start)
        content = file.read()
    content = content[: content.rfind(b"\n") + 1]
    return _read(path, iter([content]), options)


def lines_around(path: Path, line: int, reach: int, encoding: str | None = None) -> list[tuple[int, str]]:
    """Return numbered lines, as the parser saw them. A file that cannot be read again gives none."""
    found, passed = list[tuple[int, str]](), 0
    with suppress(OSError, LogError):
        for block in whole_lines(decoded(read_blocks(path), encoding)) if path.is_file() else ():
            if passed + block.count(b"\n") >= line - reach:
                first = max(0, line - reach - 1 - passed)
                texts = block.decode().removesuffix("\n").split("\n")[first : line + reach - passed]
                found += enumerate((COLOUR.sub("", text) for text in texts), passed + first + 1)
            if (passed := passed + block.count(b"\n")) >= line + reach:
                break
    return found


def log_of_curves(path: Path, curves: Mapping[str, Mapping[str, str]], options: Options) -> Log:
    """Make a log of each metric's printed values by step."""
    draft = DraftLog(options)
    records.read_curves(curves, draft)
    return assemble(path, draft)


def last_step(path: Path, options: Options | None = None) -> int | None:
    """Return the newest step in a log that may still be growing, or not exist yet."""
    try:
        with path.open("rb") as file:
            skipped = file.seek(max(0, path.stat().st_size - TAIL_BYTES))
            tail = file.read(TAIL_BYTES)
        whole = tail.partition(b"\n")[2] if skipped else tail
        steps = _read(path, iter([whole]), replace(options or Options(), metrics=())).table["step"]
    except (OSError, LogError):
        return None
    return int(steps.iloc[-1]) if len(steps) else None


def _read(path: Path, raw: Iterator[bytes], options: Options) -> Log:
    draft = DraftLog(options)
    start = next(raw, b"")
    if records.is_event_file(start) and options.pattern is None:
        records.read_events([path], draft)
        return assemble(path, draft)
    texts = decoded(chain([start], raw), options.encoding)
    first = next(texts, b"")
    blocks = chain([first], texts)
    head = first[:HEAD_BYTES].decode(errors="ignore")
    if options.pattern is not None:
        records.read_matches(with_joined_tensors_and_boxes(whole_lines(blocks)), options.pattern, draft)
    elif records.is_json_lines(head):
        records.read_json_lines(whole_lines(blocks), draft)
    elif records.is_json_document(head):
        records.read_json_document(blocks, draft)
    elif table := tables.sniff_table(head, options):
        tables.read_table(whole_lines(blocks), table, draft)
    else:
        read_console(whole_lines(blocks), draft)
    return assemble(path, draft)
