"""Formats that come as named values: JSON, JSON Lines, curves by step, and a pattern of the user's."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from accuracy.errors import LogError
from accuracy.parsing import limits
from accuracy.parsing.grammar import read_line, undecorate
from accuracy.parsing.numbers import GARBLED
from accuracy.parsing.sheet import Record, Sheet
from accuracy.parsing.tables import METRIC_COLUMNS
from accuracy.parsing.text import decode, numbered_lines
from accuracy.parsing.vocabulary import COLOUR, IGNORED, LABEL_COLUMNS, OTHER_LABEL, column_name

# Numbers stay text, which keeps how finely they were printed.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
DOCUMENT_START = re.compile(rb'\s*(?:\[\s*(?:\[\s*)?)?\{\s*"|\s*\[\s*\[\s*\d')
# Keys that only group others, and keys under which a container or logger wraps a console line.
GROUPS = ("metrics", "data", "logs", "scalars")
MESSAGES = ("log", "message", "msg")
NESTING = 4
SAMPLE_LINES = 200


def is_json_lines(head: bytes) -> bool:
    lines = [line.strip() for line in head.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    whole = [line.startswith(b"{") and b'":' in line.replace(b'" :', b'":') and line.endswith(b"}") for line in lines]
    return len(lines) > 1 and not lines[0].endswith((b"[", b"{")) and 2 * sum(whole) >= len(lines)


def is_json_document(head: bytes) -> bool:
    """A console log may start with its settings in JSON, and then goes on."""
    if not DOCUMENT_START.match(head):
        return False
    text = decode(head).strip()
    try:
        return DECODER.raw_decode(text)[1] == len(text)
    except (ValueError, RecursionError):
        return True


def read_json_document(blocks: Iterable[bytes], sheet: Sheet) -> None:
    """A Trainer's state, a Megatron golden file, a list of records, or a mapping of steps or of columns."""
    document = _load(blocks)
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list) and value]
        document = document.get("log_history") or next((one for one in lists if isinstance(one[0], dict)), document)
    if isinstance(document, list):
        sheet.notes.append("a JSON file has no row lines, so `line` counts its records")
        sheet.add_records(_training_records(enumerate(map(_as_record, document), 1), sheet))
    elif curves := {name: _golden_curve(one) for name, one in document.items() if _is_golden(one)}:
        read_curves(curves, sheet)
    elif all(key.isdecimal() for key in document):
        rows = {step: row if isinstance(row, dict) else {"loss": row} for step, row in document.items()}
        sheet.add_records((at, {"step": step, **_flatten(row)}) for at, (step, row) in enumerate(rows.items(), 1))
    else:
        columns = {name: values for name, values in document.items() if isinstance(values, list)}
        size = max(map(len, columns.values()), default=0)
        records = [{name: one[at] for name, one in columns.items() if len(one) == size} for at in range(size)]
        sheet.add_records(_training_records(enumerate(records or [document], 1), sheet))


def read_curves(curves: Mapping[str, Mapping[str, str]], sheet: Sheet) -> None:
    """Read each metric's values by step. In a golden or truth file the string "nan" is a missing step."""
    rows: dict[str, dict[str, str]] = {}
    for label, curve in curves.items():
        name = column_name(label)
        sheet.gaps[name] = tuple(int(step) for step, value in curve.items() if value == "nan" and step.isdecimal())
        for step, value in curve.items():
            if value != "nan":
                rows.setdefault(step, {"step": step})[name] = value
    ordered = sorted(rows, key=lambda step: (len(step), step))
    sheet.add_records((at, rows[step]) for at, step in enumerate(ordered, 1))


def read_json_lines(blocks: Iterable[bytes], sheet: Sheet) -> None:
    def documents() -> Iterator[tuple[int, Any]]:
        for number, text in numbered_lines(blocks):
            try:
                yield number, DECODER.decode(text)
            except (ValueError, RecursionError):
                if text.lstrip().startswith("{") or "loss" in text.lower():
                    sheet.unreadable[number] = text[:300].rstrip()

    sheet.add_records(_training_records(documents(), sheet))


def read_matches(blocks: Iterable[bytes], pattern: str, sheet: Sheet) -> None:
    """The user's pattern decides what a row is, so no label makes a line an evaluation."""

    def records() -> Iterator[Record]:
        compiled = re.compile(pattern)
        for number, raw in numbered_lines(blocks):
            text = COLOUR.sub("", raw).rstrip("\r\n")
            if match := compiled.search(text):
                groups = [name for name, value in match.groupdict().items() if value is not None]
                # `[\d.]+` would read 9.35e+03 as 9.35.
                if any(re.match(r"\d|\.\d|[eE][-+]?\d", text[match.end(name) :][:3]) for name in groups):
                    sheet.unreadable[number] = f"{text[:300]} (the pattern takes only a part of a number)"
                else:
                    yield number, {column_name(name): match[name] for name in groups}
            elif compiled.search(re.sub(r"(?i)\b(?:nan|inf)\b", "0.0", text)):
                sheet.unreadable[number] = f"{text[:300]} (the pattern does not take nan or inf)"

    sheet.add_records(records())


def _load(blocks: Iterable[bytes]) -> Any:
    content = bytearray()
    for block in blocks:
        content += block.replace(b"\0", b"")
        if len(content) > limits.DOCUMENT_BYTES:
            raise LogError(f"it is past the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB of JSON. Use JSON Lines")
    try:
        text = decode(bytes(content)).lstrip("\ufeff")
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise LogError(f"line {error.lineno} is not valid JSON ({error.msg}). Was the file cut?") from error
    except RecursionError as error:
        raise LogError("the JSON is nested too deeply to be a log") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise LogError(f"the JSON key {key!r} has two values. Remove one")
    return mapping


def _is_golden(curve: Any) -> bool:
    return isinstance(curve, dict) and isinstance(curve.get("values"), dict | list)


def _golden_curve(curve: Mapping[str, Any]) -> dict[str, str]:
    values = curve["values"]
    if isinstance(values, list):  # Older files list the values alone.
        start, interval = str(curve.get("start_step", 0)), str(curve.get("step_interval", 1))
        if not (start.isdecimal() and interval.isdecimal() and int(interval)):
            raise LogError("start_step and step_interval must be whole numbers. Mend the golden file")
        values = {str(int(start) + at * int(interval)): value for at, value in enumerate(values)}
    return {step: "nan" if value is None else str(value) for step, value in values.items()}


def _as_record(item: Any) -> Any:
    """TensorBoard's JSON export is a list of `[wall time, step, value]`."""
    names = {2: ("step", "loss"), 3: ("wall_time", "step", "value")}.get(len(item)) if isinstance(item, list) else None
    return dict(zip(names, item, strict=True)) if names else item


def _training_records(documents: Iterable[tuple[int, Any]], sheet: Sheet) -> Iterator[Record]:
    for number, document in documents:
        fields = _flatten(document) if isinstance(document, dict) else {}
        if "value" in fields and (metric := next(filter(fields.get, METRIC_COLUMNS), None)):
            fields[column_name(fields[metric])] = fields.pop("value")
        if "train_runtime" in fields or any(OTHER_LABEL.fullmatch(fields.get(key, "")) for key in LABEL_COLUMNS):
            sheet.pass_over("evaluation or summary", [number])
        elif any(map(sheet.options.may_be_loss, fields)):
            yield number, fields
        elif message := next(filter(None, map(fields.get, MESSAGES)), None):
            line = read_line(undecorate(message[: limits.ROW_BYTES])[0], sheet.options)
            if line and line.has_loss and not line.is_other:
                bad = line.layout.garbled
                yield number, {name: "?" if bad or f.style == GARBLED else f.number for name, f in line.fields.items()}
        elif len(sheet.names) < limits.COLUMNS:
            sheet.names.update(dict.fromkeys(fields))


def _flatten(document: Mapping[str, Any], prefix: str = "", depth: int = 0) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key, value in document.items():
        if isinstance(value, dict):
            if depth < NESTING:
                fields |= _flatten(value, prefix if key in GROUPS else f"{prefix}{key}/", depth + 1)
        elif (name := column_name(prefix + key)) not in IGNORED:
            single = value[0] if isinstance(value, list) and len(value) == 1 else value
            # JavaScript and others write NaN as null, so a null loss must not pass for an absent one.
            fields[name] = single if isinstance(single, str) else "" if single is None and name != "loss" else "?"
    return fields
