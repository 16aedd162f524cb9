"""Read a console log: its rows, those that are printed over several lines, and what the lines between them say."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from accuracy.parsing.draft import LOCAL_RANK, DraftLog, Kind, ParsedLine
from accuracy.parsing.grammar import message_of, read_line
from accuracy.parsing.model import Options, Statement
from accuracy.parsing.numbers import NO_NUMBER, Integers
from accuracy.parsing.shapes import Block, ShapeCache
from accuracy.parsing.text import MAX_ROW_BYTES
from accuracy.parsing.vocabulary import KEYWORDS, STATEMENT, Marker

TAIL_LINES = 200
# Paddle prints a tensor's value on a line of its own.
WRAPPED_TENSOR = re.compile(rb"(?:stop_gradient=(?:True|False),\n {2}[^\n]*?){1,20}(?<!True,)(?<!False,)(?:\n|\Z)")
# OpenAI's and Stable Baselines' loggers print a step as a box, with a line such as `| loss | 2.5 |` for each metric.
BOX = re.compile(rb"(?<=-{8}\n)(?:\| [^|\r\n]{1,200}\| [^|\r\n]{0,200}\|\n){2,400}(?=---|\Z)")
# The last line of a text that continues neither a tensor nor a box.
LAST_OPENING_LINE = re.compile(rb".*\n(?=[^ |])", re.DOTALL)
# A line under a step's heading is indented, or is one name with its value.
LINE_OF_A_RECORD = re.compile(r"(?:\t| {2}| \t)\s*\S|[ -]{0,3}[A-Za-z][\w/@ ().-]{0,120}(?:[:=] {0,40}| )\S{1,40}\s*$")
MAX_RECORD_LINES = 400
# After so many rows that stand alone, a log is known to print none under a heading.
ENOUGH_PLAIN_ROWS = 100


def read_console(blocks: Iterable[bytes], draft: DraftLog) -> None:
    options = draft.options
    draft.is_table = False
    named = " ".join(filter(None, [options.step, options.loss, *options.renamed]))
    keywords = [*KEYWORDS, *re.findall("[a-z]+", named)]
    # With `--loss-field loss_1`, a line with `loss_0` has the same shape and says something else.
    digits_matter = [rf"{word}[\W_]{{0,3}}\d" for word in re.findall(r"([a-z]+)_?\d", named)]
    cache = ShapeCache(lambda text: _read_line(text, options), keywords, digits_matter)
    last_blocks: deque[Block] = deque(maxlen=3)
    for block in _with_joined_records(with_joined_tensors_and_boxes(blocks), cache):
        _read_markers(block, block.add_rows(draft), draft)
        for line in block.lines(lambda parsed: parsed.kind == Kind.STATEMENT):
            if match := STATEMENT.search(block.text(line, len(block.data))):
                draft.statements.append(Statement(match[1], match[2], match[3], int(block.numbers[line])))
        if not block.data.isascii() and "\ufffd".encode() in block.data:
            # A label in another encoding, such as the Chinese for `validation`, cannot be recognised.
            encoding = options.encoding or "UTF-8"
            draft.note(
                f"some bytes are not {encoding} and were skipped. If they are words, give --encoding, such as gbk"
            )
        last_blocks.append(block)
    tail = [(block, line) for block in last_blocks for line in range(len(block.codes))[-TAIL_LINES:]][-TAIL_LINES:]
    draft.tail = [
        (int(block.numbers[line]), block.text(line)) for block, line in tail if _is_prose(block.parsed(line), options)
    ]


def _read_line(text: str, options: Options) -> ParsedLine:
    """Lines without a loss are mostly noise, whose names must not use up the columns."""
    line = read_line(text, options)
    if line.kind != Kind.NO_LOSS:
        return line
    needed = [
        name for name in line.fields if name.startswith("#") or options.is_key(name) or options.is_asked_for(name)
    ]
    return replace(line, fields={name: line.fields[name] for name in needed})


def _is_prose(line: ParsedLine, options: Options) -> bool:
    """`ValueError: loss: not finite` names a loss too, and must stay among the last lines that a report quotes."""
    losses = [number for name, number in line.fields.items() if options.may_be_loss(name)]
    return line.kind != Kind.STATEMENT and all(number == NO_NUMBER for number in losses)


def _read_markers(block: Block, rows: Integers, draft: DraftLog) -> None:
    for marker in {marker for shape in block.shapes for marker in shape.parsed.markers}:
        lines = block.lines(lambda parsed: marker in parsed.markers)  # noqa: B023 (it is called at once)
        # Only the last marker before a row matters, so noise that is full of them costs no memory.
        last = lines[np.diff(np.searchsorted(rows, lines), append=len(rows) + 1) > 0]
        draft.markers[marker].update((int(block.numbers[line]), block.text(line)) for line in last)


# ---- Rows that are printed over several lines are put on one. Empty lines follow, so later lines keep their numbers.


def with_joined_tensors_and_boxes(blocks: Iterable[bytes]) -> Iterator[bytes]:
    waiting = b""
    for block in blocks:
        if waiting:
            # The lines at the end of a block may go on in the next, so they move there.
            opening = LAST_OPENING_LINE.match(waiting, max(0, len(waiting) - MAX_ROW_BYTES))
            end = opening.end() if opening else len(waiting) if len(waiting) > MAX_ROW_BYTES else 0
            if end:
                yield _join_tensors_and_boxes(waiting[:end])
            waiting = waiting[end:]
        waiting += block
    if waiting:
        yield _join_tensors_and_boxes(waiting)


def _join_tensors_and_boxes(data: bytes) -> bytes:
    def unwrap(tensor: re.Match[bytes]) -> bytes:
        return tensor[0].replace(b"\n", b"") + b"\n" * tensor[0].count(b"\n")

    def unbox(box: re.Match[bytes]) -> bytes:
        cells = [line.split(b"|") for line in box[0].splitlines()]
        fields = [name.strip() + b": " + value.strip() for _, name, value, _ in cells if value.strip()]
        return b" | ".join(fields) + b"\n" * len(cells)

    # A search for one byte is many times faster than one for a word, and that is faster than a pattern.
    if b"(" in data and b"stop_gradient=" in data:
        data = WRAPPED_TENSOR.sub(unwrap, data)
    return BOX.sub(unbox, data) if b"--------\n" in data else data


def _with_joined_records(blocks: Iterable[bytes], cache: ShapeCache) -> Iterator[Block]:
    """OLMo and Composer print a step as a heading, and each metric under it:

    [step=10/40]
        train/CrossEntropyLoss=4.8123
        optim/total_grad_norm=1.25
    """
    remaining = iter(blocks)
    number, plain_rows, waiting = 1, 0, b""
    while data := waiting + next(remaining, b""):
        is_last = data == waiting
        block, waiting = Block(data, number, cache), b""
        if plain_rows < ENOUGH_PLAIN_ROWS:
            records = [_record(block, heading) for heading in block.lines(lambda line: line.kind == Kind.NO_LOSS)]
            if records and records[-1].stop == len(block.codes) and not is_last:
                # The last record may go on in the next block.
                start = block.start_of(records.pop().start)
                waiting = data[start:]
                if start == 0:
                    continue
                block = Block(data[:start], number, cache)
            losses = set(block.lines(_has_loss).tolist())
            records = [record for record in records if not losses.isdisjoint(record)]
            # A stray `step 100 done` above one of many lines of `loss: 2.5` makes no record.
            if 2 * sum(len(losses.intersection(record)) for record in records) > len(losses):
                block = Block(_joined(block, records), number, cache)
            else:
                plain_rows += len(losses)
        number = block.next_number
        yield block


def _has_loss(line: ParsedLine) -> bool:
    return line.kind == Kind.ROW and any(number != NO_NUMBER for number in line.fields.values())


def _record(block: Block, heading: int) -> range:
    """Return a heading's line and the lines that belong to it."""
    last = min(len(block.codes), heading + MAX_RECORD_LINES)
    names = set(block.parsed(heading).fields) - {"rank", LOCAL_RANK}
    for line in range(heading + 1, last):
        parsed = block.parsed(line)
        # A name that comes again belongs to the next step.
        is_next = parsed.kind == Kind.NO_LOSS or not names.isdisjoint(parsed.fields)
        if is_next or set(parsed.markers) - {Marker.EPOCH_MENTION, Marker.EVALUATION_HEADING}:
            return range(heading, line)
        if not LINE_OF_A_RECORD.match(message_of(block.raw(line, MAX_ROW_BYTES))):
            return range(heading, line)
        names |= {name for name in parsed.fields if name != "rank" and not name.startswith("#")}
    return range(heading, last)


def _joined(block: Block, records: Sequence[range]) -> bytes:
    pieces, position = [], 0
    for record in records:
        start, end = block.start_of(record.start), block.start_of(record.stop)
        # Evaluation may be printed under the same heading.
        members = [line for line in record[1:] if block.parsed(line).kind != Kind.EVALUATION]
        row = " | ".join([block.raw(record.start), *(message_of(block.raw(line)).strip() for line in members)])
        line_ends = b"\n" * block.data.count(b"\n", start, end) or b"\r"
        pieces += [block.data[position:start], row.encode(), line_ends]
        position = end
    joined = b"".join([*pieces, block.data[position:]])
    return joined.removesuffix(b"\n") if block.is_unterminated else joined
