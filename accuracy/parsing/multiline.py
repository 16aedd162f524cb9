"""Rows that are printed over several lines are put on one. Empty lines follow, so later lines keep their numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from accuracy.parsing import limits
from accuracy.parsing.grammar import message_of
from accuracy.parsing.numbers import NO_NUMBER
from accuracy.parsing.shapes import Block, Learner, shaped_blocks
from accuracy.parsing.sheet import LOCAL_RANK, Kind, Reading

# Paddle prints a tensor's value on a line of its own.
TENSOR_BREAKS = (b"stop_gradient=True,\n", b"stop_gradient=False,\n")
BROKEN_TENSOR = re.compile(rb"(?:stop_gradient=(?:True|False),\n {2}[^\n]*?){1,20}(?<!True,)(?<!False,)\n")
BOX_RULE = b"-\n| "
BOX = re.compile(rb"(?<=---\n)(?:\| [^|\r\n]{1,200}\| [^|\r\n]{0,200}\|\n){2,400}(?=---)")
# A line of a record is indented, or is one name with its value.
MEMBER = re.compile(r"(?:\t| {2}| \t)\s*\S|[ -]{0,3}[A-Za-z][\w/@ ().-]{0,120}(?:[:=] {0,40}| )\S{1,40}\s*$")
RECORD_LINES = 400
# After so many rows that stand alone, a log is known to have no records.
PLAIN_ROWS = 100


def with_joined_tensors(blocks: Iterable[bytes]) -> Iterator[bytes]:
    waiting = b""
    for block in blocks:
        data = waiting + block
        end = len(data)
        while data.endswith(TENSOR_BREAKS, 0, end) and len(data) - end < limits.ROW_BYTES:
            end = data.rfind(b"\n", 0, end - 1) + 1
        data, waiting = data[:end], data[end:]
        # A search for one byte is many times faster than one for a word.
        if b"(" in data and b"stop_gradient=" in data:
            ended = data if data.endswith(b"\n") else data + b"\n"
            data = BROKEN_TENSOR.sub(lambda row: row[0].replace(b"\n", b"") + b"\n" * row[0].count(b"\n"), ended)
        if data:
            yield data
    if waiting:
        yield waiting


def with_joined_boxes(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """OpenAI's and Stable Baselines' loggers print a step as a box, with a line such as `| loss | 2.5 |` a metric."""
    waiting = b""
    for block in blocks:
        data, waiting = waiting + block, b""
        if data.endswith((b"|\n", b"---\n")) and (top := data.rfind(b"---\n", -limits.ROW_BYTES)) >= 0:
            # The box may go on in the next block.
            start = data.rfind(b"\n", 0, top) + 1
            waiting = data[start:]
        joined = BOX.sub(_unboxed, data) if BOX_RULE in data else data
        if len(joined) > len(waiting):
            yield joined[: len(joined) - len(waiting)]
    if waiting:
        yield waiting


def _unboxed(box: re.Match[bytes]) -> bytes:
    cells = [line.split(b"|") for line in box[0].splitlines()]
    fields = [name.strip() + b": " + value.strip() for _, name, value, _ in cells if value.strip()]
    return b" | ".join(fields) + b"\n" * len(cells)


def with_joined_records(blocks: Iterable[bytes], learner: Learner) -> Iterator[Block]:
    """Shape the blocks of a console log. OLMo and Composer print a step as a heading, and each metric under it:

    [step=10/40]
        train/CrossEntropyLoss=4.8123
        optim/total_grad_norm=1.25
    """
    remaining = iter(blocks)
    number, plain_rows, waiting = 1, 0, b""
    while plain_rows < PLAIN_ROWS and (data := waiting + next(remaining, b"")):
        is_last = data == waiting
        block, waiting = Block(data, number, learner), b""
        records = [_record(block, heading) for heading in block.lines(_is_heading)]
        if records and records[-1].stop == len(block.codes) and not is_last:
            # The last record may go on in the next block.
            start = block.start_of(records.pop().start)
            waiting = data[start:]
            if start == 0:
                continue
            block = Block(data[:start], number, learner)
        losses = set(block.lines(_has_loss).tolist())
        records = [record for record in records if not losses.isdisjoint(record)]
        # A stray `step 100 done` above one of many lines of `loss: 2.5` makes no record.
        if 2 * sum(len(losses.intersection(record)) for record in records) > len(losses):
            block = Block(_joined(block, records), number, learner)
        else:
            plain_rows += len(losses)
        number = block.next_number
        yield block
    if rest := waiting + next(remaining, b""):
        yield from shaped_blocks(chain([rest], remaining), learner, number)


def _is_heading(reading: Reading) -> bool:
    return reading.kind == Kind.NO_LOSS


def _has_loss(reading: Reading) -> bool:
    return reading.kind == Kind.ROW and any(number != NO_NUMBER for number in reading.fields.values())


def _record(block: Block, heading: int) -> range:
    """Return a heading's line and the lines that belong to it."""
    last = min(len(block.codes), heading + RECORD_LINES)
    names = set(block.reading(heading).fields) - {"rank", LOCAL_RANK}
    for line in range(heading + 1, last):
        reading = block.reading(line)
        # A name that comes again belongs to the next step.
        if _is_heading(reading) or reading.marker or not names.isdisjoint(reading.fields):
            return range(heading, line)
        if not MEMBER.match(message_of(block.raw(line, limits.ROW_BYTES))):
            return range(heading, line)
        names |= {name for name in reading.fields if name != "rank" and not name.startswith("#")}
    return range(heading, last)


def _joined(block: Block, records: Sequence[range]) -> bytes:
    pieces, position = [], 0
    for record in records:
        start, end = block.start_of(record.start), block.start_of(record.stop)
        # Evaluation may be printed under the same heading.
        members = [line for line in record[1:] if block.reading(line).kind != Kind.OTHER]
        row = " | ".join([block.raw(record.start), *(message_of(block.raw(line)).strip() for line in members)])
        line_ends = b"\n" * block.data.count(b"\n", start, end) or b"\r"
        pieces += [block.data[position:start], row.encode(), line_ends]
        position = end
    joined = b"".join([*pieces, block.data[position:]])
    return joined.removesuffix(b"\n") if block.is_open else joined
