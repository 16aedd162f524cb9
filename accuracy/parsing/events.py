"""TensorBoard event files, through TensorBoard's own reader."""

from collections.abc import Iterator
from pathlib import Path

from accuracy.errors import LogError
from accuracy.parsing.sheet import Record, Sheet
from accuracy.parsing.vocabulary import column_name

# The length and checksum in front of a record, and the checksum behind it.
FRAME_BYTES = 16


def is_event_file(head: bytes) -> bool:
    return b"brain.Event:" in head[:64]


def read_events(path: Path, sheet: Sheet) -> None:
    if not path.is_file():
        raise LogError("a TensorBoard event file cannot be piped in. Give its path")
    sheet.notes.append("an event file has no lines, so `line` counts its steps")
    sheet.add_records(enumerate((fields for _, fields in _steps(path)), 1))


def _steps(path: Path) -> Iterator[Record]:
    """Join the scalars that follow one another at one step. A tag that comes again starts a new row."""
    current, fields = 0, dict[str, str]()
    for step, name, value in _scalars(path):
        if fields and (step != current or name in fields):
            yield current, {"step": str(current), **fields}
            fields = {}
        current, fields[name] = step, repr(value)
    if fields:
        yield current, {"step": str(current), **fields}


def _scalars(path: Path) -> Iterator[tuple[int, str, float]]:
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
