"""Formats that come as named values: JSON, JSON Lines, curves by step, event files, and a user's pattern."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing import vocabulary as words
from accuracy.parsing.draft import DraftLog, Kind, Layout, ParsedLine
from accuracy.parsing.grammar import read_line
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import NO_NUMBER, read_cell
from accuracy.parsing.shapes import read_lines
from accuracy.parsing.text import MAX_DOCUMENT_BYTES, MIB, numbered_lines
from accuracy.parsing.vocabulary import column_name
from accuracy.redaction import excerpt_of

# Numbers stay text, which keeps how finely they were printed.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
DOCUMENT_START = re.compile(r'\s*(?:\[\s*(?:\[\s*)?)?\{\s*"|\s*\[\s*\[\s*\d')
# Keys that only group others, and keys under which a container or logger wraps a console line.
GROUPS = ("metrics", "data", "logs", "scalars")
MESSAGES = ("log", "message", "msg")
NESTING = 4
SAMPLE_LINES = 200
# In an event file, the length and checksum in front of a record, and the checksum behind it.
EVENT_FRAME_BYTES = 16
ONLY_METRICS = Layout(has_only_metrics=True)


def read_record(texts: Mapping[str, str], options: Options) -> ParsedLine:
    """Read a JSON record or a table's row, given as each column's text."""
    if "value" in texts and (metric := next(filter(texts.get, words.METRIC_COLUMNS), None)):
        texts = {name: text for name, text in texts.items() if name != "value"} | {
            column_name(texts[metric]): texts["value"]
        }
    fields = {}
    for name, text in texts.items():
        number = read_cell(text, is_count=options.may_be_step(name) or words.may_count(name))
        if number is not None and name not in words.IGNORED:
            fields[name] = number
    labels = [texts[name].strip() for name in words.LABEL_COLUMNS if name in texts]
    if options.is_run_summary(fields) or any(map(words.EVALUATION_OR_SUMMARY.fullmatch, labels)):
        return ParsedLine(Kind.EVALUATION)
    if fields.get("loss") == NO_NUMBER and _is_blank_form(texts, fields):
        return ParsedLine(Kind.EVALUATION)
    if any(map(options.may_be_loss, fields)):
        return ParsedLine(Kind.ROW, fields)
    # A record that names a loss and leaves it empty has lost it. One that names none is about other metrics.
    return ParsedLine(Kind.NO_LOSS, fields, Layout() if any(map(options.may_be_loss, texts)) else ONLY_METRICS)


def _is_blank_form(texts: Mapping[str, str], fields: Mapping[str, str]) -> bool:
    """LLaMA-Factory wrote every key in every record, so its evaluation and summary have `"loss": null, "lr": null`."""
    return texts["loss"] == NO_NUMBER and "lr" in texts and "lr" not in fields


# ---- JSON


def is_json_lines(head: str) -> bool:
    lines = [line.strip() for line in head.split("\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    whole = [line.startswith("{") and '":' in line.replace('" :', '":') and line.endswith("}") for line in lines]
    return len(lines) > 1 and not lines[0].endswith(("[", "{")) and 2 * sum(whole) >= len(lines)


def is_json_document(head: str) -> bool:
    """A console log may start with its settings in JSON, and then goes on."""
    if not DOCUMENT_START.match(head):
        return False
    try:
        return DECODER.raw_decode(head.strip())[1] == len(head.strip())
    except (ValueError, RecursionError):
        return True


def read_json_lines(blocks: Iterable[bytes], draft: DraftLog) -> None:
    def read_json_line(line: str) -> ParsedLine:
        try:
            return _read_object(DECODER.decode(line), draft.options)
        except (ValueError, RecursionError):
            return ParsedLine(
                Kind.UNREADABLE if line.lstrip().startswith("{") or "loss" in line.lower() else Kind.NOISE
            )

    read_lines(blocks, read_json_line, draft)


def read_json_document(blocks: Iterable[bytes], draft: DraftLog) -> None:
    """A Trainer's state, a Megatron golden file, a list of records, or a mapping of steps, curves or columns."""
    document = _load(blocks)
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list) and value]
        document = document.get("log_history") or next((rows for rows in lists if isinstance(rows[0], dict)), document)
    if isinstance(document, list):
        draft.note("a JSON file has no row lines, so `line` counts its records")
        records = list(map(_as_record, document))
    elif not isinstance(document, dict):
        records = []
    elif curves := {column_name(name): curve for name, value in document.items() if (curve := _as_curve(value))}:
        read_curves(curves, draft)
        draft.gaps = {name: _lost_steps(name, gaps, curves[name], draft) for name, gaps in draft.gaps.items()}
        return
    elif all(key.isdecimal() for key in document):
        rows = {step: row if isinstance(row, dict) else {"loss": row} for step, row in document.items()}
        records = [{"step": step, **row} for step, row in rows.items()]
    else:
        columns = {name: values for name, values in document.items() if isinstance(values, list)}
        size = max(map(len, columns.values()), default=0)
        records = [{name: values[at] for name, values in columns.items() if len(values) == size} for at in range(size)]
        records = records or [document]
    draft.add_records((at, _read_object(record, draft.options)) for at, record in enumerate(records, 1))


def _load(blocks: Iterable[bytes]) -> Any:
    content = bytearray()
    for block in blocks:
        content += block
        if len(content) > MAX_DOCUMENT_BYTES:
            raise LogError(f"it is past the limit of {MAX_DOCUMENT_BYTES // MIB} MiB of JSON. Use JSON Lines")
    try:
        text = content.decode()
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise LogError(f"line {error.lineno} is not valid JSON ({error.msg}). Is the file complete?") from error
    except RecursionError as error:
        raise LogError("the JSON is nested too deeply to be a log") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise LogError(f"the JSON key {key!r} has two values. Remove one")
    return mapping


def _as_record(item: Any) -> Any:
    """TensorBoard's JSON export is a list of `[wall time, step, value]`."""
    names = {2: ("step", "loss"), 3: ("wall_time", "step", "value")}.get(len(item)) if isinstance(item, list) else None
    return dict(zip(names, item, strict=True)) if names else item


def _read_object(document: Any, options: Options) -> ParsedLine:
    if not isinstance(document, dict):
        return ParsedLine()
    texts = _flatten(document, options)
    record = read_record(texts, options)
    if record.kind == Kind.NO_LOSS and (message := next(filter(None, map(texts.get, MESSAGES)), None)):
        wrapped = read_line(message.rstrip(), options)
        return ParsedLine(Kind.ROW, wrapped.fields, wrapped.layout) if wrapped.kind == Kind.ROW else ParsedLine()
    return record


def _flatten(document: Mapping[str, Any], options: Options, prefix: str = "", depth: int = 0) -> dict[str, str]:
    texts: dict[str, str] = {}
    for key, value in document.items():
        if isinstance(value, dict):
            if depth < NESTING:
                texts |= _flatten(value, options, prefix if key in GROUPS else f"{prefix}{key}/", depth + 1)
            continue
        name = column_name(prefix + key)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, str):
            texts[name] = value
        elif value is None and name != (options.loss or "loss"):
            texts[name] = ""
        else:
            # JavaScript and others write NaN as null, so a null loss must not pass for an absent one.
            texts[name] = NO_NUMBER
    return texts


# ---- Curves by step


def read_curves(curves: Mapping[str, Mapping[str, str]], draft: DraftLog) -> None:
    """Read each metric's values by step. In a golden or truth file the string "nan" is a missing step."""
    records: dict[str, dict[str, str]] = {}
    names = list(map(column_name, curves))
    draft.register(["step", *names])
    for name, curve in zip(names, curves.values(), strict=True):
        draft.gaps[name] = tuple(int(step) for step, value in curve.items() if value == "nan" and step.isdecimal())
        for step, value in curve.items():
            if value != "nan" and (number := read_cell(value)):
                records.setdefault(step, {})[name] = number
    steps = sorted(records, key=lambda step: (len(step), step))
    rows = (ParsedLine(Kind.ROW, records[step] | {"step": read_cell(step) or NO_NUMBER}) for step in steps)
    draft.add_records(enumerate(rows, 1))


def _as_curve(value: Any) -> dict[str, str] | None:
    """A curve is `{step: value}`. Megatron keeps it under `values`, where older files list the values alone."""
    if not isinstance(value, dict):
        return None
    values = value.get("values")
    if isinstance(values, list):
        start, interval = str(value.get("start_step", 0)), str(value.get("step_interval", 1))
        if not (start.isdecimal() and interval.isdecimal() and int(interval)):
            raise LogError("start_step and step_interval must be whole numbers. Correct them in the golden file")
        values = {str(int(start) + at * int(interval)): number for at, number in enumerate(values)}
    elif not isinstance(values, dict):
        values = value if all(step.isdecimal() for step in value) else {}
    return {step: "nan" if number is None else str(number) for step, number in values.items()}


def _lost_steps(name: str, gaps: Sequence[int], curve: Mapping[str, str], draft: DraftLog) -> tuple[int, ...]:
    """Megatron writes "nan" for each step that a run did not log. Return those that it should have logged.

    A run may start late, stop early, or log only every fifth step. Any other hole is a loss of data, and so is a
    last step that alone has no value.
    """
    logged = sorted(int(step) for step, value in curve.items() if value != "nan" and step.isdecimal())
    if not gaps or not logged:
        return tuple(gaps)
    # The first step is often logged off the interval.
    strides = set(np.diff(logged[1:]).tolist())
    stride = strides.pop() if len(strides) == 1 and len(logged) > 3 else 1
    lost = tuple(step for step in gaps if step > logged[0] and (step - logged[-1]) % stride == 0)
    if sum(step > logged[-1] for step in lost) > 1:
        lost = tuple(step for step in lost if step < logged[-1])
    if len(lost) < len(gaps) and draft.options.may_be_loss(name):
        draft.note(
            f'{name} was logged from step {logged[0]} to {logged[-1]}. The other steps hold the placeholder "nan"'
        )
    return lost


# ---- TensorBoard's event files


def is_event_file(head: bytes) -> bool:
    return b"brain.Event:" in head[:64]


def read_events(paths: Sequence[Path], draft: DraftLog) -> None:
    """Read the files one after another, as one log."""
    if not all(path.is_file() for path in paths):
        raise LogError("a TensorBoard event file cannot be piped in. Give its path")
    draft.note("an event file has no lines, so `line` counts its steps")
    draft.is_float32 = True
    records = (record for path in paths for record in _by_step(scalars_of_events(path), draft))
    draft.add_records((at, read_record(record, draft.options)) for at, record in enumerate(records, 1))


def _by_step(scalars: Iterable[tuple[int, str, float]], draft: DraftLog) -> Iterator[dict[str, str]]:
    """Join the scalars that follow one another at one step. A tag that comes again starts a new row."""
    current, record = 0, dict[str, str]()
    for step, name, value in scalars:
        if record and (step != current or name in record):
            yield {"step": str(current), **record}
            record = {}
        current, record[name] = step, repr(value)
        # A tensor may hold a float64.
        if draft.options.may_be_loss(name) and abs(value) < 1e38 and float(np.float32(value)) != value:
            draft.is_float32 = False
    if record:
        yield {"step": str(current), **record}


def scalars_of_events(path: Path) -> Iterator[tuple[int, str, float]]:
    """Yield each step, column name and value, through TensorBoard's own reader."""
    try:
        from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.util.tensor_util import make_ndarray
    except ImportError as error:
        raise LogError("TensorBoard event files need an extra: pip install 'accuracy-suite[tensorboard]'") from error
    size = 0
    for record in RawEventFileLoader(str(path)).Load():
        size += len(record) + EVENT_FRAME_BYTES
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
        raise LogError(f"{path.name} is incomplete, corrupt or packed after byte {size}. Copy it again, unpacked")


# ---- The user's pattern


def read_matches(blocks: Iterable[bytes], pattern: str, draft: DraftLog) -> None:
    """The pattern decides what a row is, so no label makes a line an evaluation. It sees every line."""

    def records() -> Iterator[tuple[int, ParsedLine]]:
        compiled = re.compile(pattern)
        for number, raw in numbered_lines(blocks):
            text = words.COLOUR.sub("", raw).rstrip("\r\n")
            if match := compiled.search(text):
                groups = [name for name, value in match.groupdict().items() if value is not None]
                # `[\d.]+` would read 9.35e+03 as 9.35.
                if any(re.match(r"\d|\.\d|[eE][-+]?\d", text[match.end(name) :][:3]) for name in groups):
                    draft.unreadable[number] = f"{excerpt_of(text)} (the pattern takes only a part of a number)"
                else:
                    fields = {column_name(name): cell for name in groups if (cell := read_cell(match[name]))}
                    yield number, ParsedLine(Kind.ROW, {draft.options.loss or "loss": NO_NUMBER} | fields)
            elif compiled.search(re.sub(r"(?i)\b(?:nan|inf)\b", "0.0", text)):
                draft.unreadable[number] = f"{excerpt_of(text)} (the pattern does not take nan or inf)"

    draft.add_records(records())
