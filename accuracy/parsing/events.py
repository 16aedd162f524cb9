"""TensorBoard event files, through TensorBoard's own reader."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing.records import read_record
from accuracy.parsing.sheet import Sheet
from accuracy.parsing.vocabulary import column_name

# The length and checksum in front of a record, and the checksum behind it.
FRAME_BYTES = 16

# A step, a column's name, and its value.
Scalar = tuple[int, str, float]


def is_event_file(head: bytes) -> bool:
    return b"brain.Event:" in head[:64]


def read_events(paths: Sequence[Path], sheet: Sheet) -> None:
    """Read the files one after another, as one log."""
    if not all(path.is_file() for path in paths):
        raise LogError("a TensorBoard event file cannot be piped in. Give its path")
    sheet.note("an event file has no lines, so `line` counts its steps")
    sheet.is_float32 = True
    records = (record for path in paths for record in _by_step(_scalars(path), sheet))
    sheet.add_readings((at, read_record(record, sheet.options)) for at, record in enumerate(records, 1))


def _by_step(scalars: Iterable[Scalar], sheet: Sheet) -> Iterator[dict[str, str]]:
    """Join the scalars that follow one another at one step. A tag that comes again starts a new row."""
    current, record = 0, dict[str, str]()
    for step, name, value in scalars:
        if record and (step != current or name in record):
            yield {"step": str(current), **record}
            record = {}
        current, record[name] = step, repr(value)
        # A tensor may hold a float64.
        if sheet.options.may_be_loss(name) and abs(value) < 1e38 and float(np.float32(value)) != value:
            sheet.is_float32 = False
    if record:
        yield {"step": str(current), **record}


def _scalars(path: Path) -> Iterator[Scalar]:
    try:
        from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.util.tensor_util import make_ndarray
    except ImportError as error:
        raise LogError("TensorBoard event files need an extra: pip install 'accuracy-suite[tensorboard]'") from error
    size = 0
    for record in RawEventFileLoader(str(path)).Load():
        size += len(record) + FRAME_BYTES
        event = Event.FromString(record)
        for value in event.summary.value:
            # Megatron logs each curve again, against the samples seen instead of the step.
            if value.tag.endswith((" vs samples", " vs tokens")):
                continue
            if value.HasField("simple_value"):
                yield event.step, column_name(value.tag), value.simple_value
            elif value.HasField("tensor"):
                array = make_ndarray(value.tensor)
                if array.size == 1 and array.dtype.kind in "fiu":
                    yield event.step, column_name(value.tag), float(array.item())
    # The reader stops at a bad record without a word.
    if size != path.stat().st_size:
        raise LogError(f"the event file is cut, corrupt or packed after byte {size}. Copy it again, unpacked")
