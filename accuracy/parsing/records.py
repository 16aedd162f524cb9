"""Formats that come as named values: JSON, JSON Lines, curves by step, and a pattern of the user's."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing import limits
from accuracy.parsing import vocabulary as words
from accuracy.parsing.grammar import read_line
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import NO_NUMBER, Cells, read_cell
from accuracy.parsing.shapes import read_lines
from accuracy.parsing.sheet import Kind, Layout, Reading, Sheet
from accuracy.parsing.text import numbered_lines
from accuracy.parsing.vocabulary import column_name

# Numbers stay text, which keeps how finely they were printed.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
DOCUMENT_START = re.compile(r'\s*(?:\[\s*(?:\[\s*)?)?\{\s*"|\s*\[\s*\[\s*\d')
# Keys that only group others, and keys under which a container or logger wraps a console line.
GROUPS = ("metrics", "data", "logs", "scalars")
MESSAGES = ("log", "message", "msg")
NESTING = 4
SAMPLE_LINES = 200
ASIDE = Layout(aside=True)


def read_record(texts: Mapping[str, str], options: Options) -> Reading:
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
    if options.is_run_summary(fields) or any(map(words.OTHER_LABEL.fullmatch, labels)):
        return Reading(Kind.OTHER)
    if fields.get("loss") == NO_NUMBER and _is_blank_form(texts, fields):
        return Reading(Kind.OTHER)
    if any(map(options.may_be_loss, fields)):
        return Reading(Kind.ROW, fields)
    # A record that names a loss and leaves it empty has lost it. One that names none is about other metrics.
    return Reading(Kind.NO_LOSS, fields, Layout() if any(map(options.may_be_loss, texts)) else ASIDE)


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


def read_json_lines(blocks: Iterable[bytes], sheet: Sheet) -> None:
    def read_json_line(line: str) -> Reading:
        try:
            return _read_object(DECODER.decode(line), sheet.options)
        except (ValueError, RecursionError):
            return Reading(Kind.UNREADABLE if line.lstrip().startswith("{") or "loss" in line.lower() else Kind.NOISE)

    read_lines(blocks, read_json_line, sheet)


def read_json_document(blocks: Iterable[bytes], sheet: Sheet) -> None:
    """A Trainer's state, a Megatron golden file, a list of records, or a mapping of steps, curves or columns."""
    document = _load(blocks)
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list) and value]
        document = document.get("log_history") or next((one for one in lists if isinstance(one[0], dict)), document)
    if isinstance(document, list):
        sheet.note("a JSON file has no row lines, so `line` counts its records")
        records = list(map(_as_record, document))
    elif not isinstance(document, dict):
        records = []
    elif curves := {name: curve for name, value in document.items() if (curve := _as_curve(value))}:
        read_curves(curves, sheet)
        sheet.gaps = {name: _lost_steps(name, gaps, curves, sheet) for name, gaps in sheet.gaps.items()}
        return
    elif all(key.isdecimal() for key in document):
        rows = {step: row if isinstance(row, dict) else {"loss": row} for step, row in document.items()}
        records = [{"step": step, **row} for step, row in rows.items()]
    else:
        columns = {name: values for name, values in document.items() if isinstance(values, list)}
        size = max(map(len, columns.values()), default=0)
        records = [{name: one[at] for name, one in columns.items() if len(one) == size} for at in range(size)]
        records = records or [document]
    sheet.add_readings((at, _read_object(record, sheet.options)) for at, record in enumerate(records, 1))


def _load(blocks: Iterable[bytes]) -> Any:
    content = bytearray()
    for block in blocks:
        content += block
        if len(content) > limits.DOCUMENT_BYTES:
            raise LogError(f"it is past the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB of JSON. Use JSON Lines")
    try:
        text = content.decode()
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


def _as_record(item: Any) -> Any:
    """TensorBoard's JSON export is a list of `[wall time, step, value]`."""
    names = {2: ("step", "loss"), 3: ("wall_time", "step", "value")}.get(len(item)) if isinstance(item, list) else None
    return dict(zip(names, item, strict=True)) if names else item


def _read_object(document: Any, options: Options) -> Reading:
    if not isinstance(document, dict):
        return Reading()
    texts = _flatten(document, options)
    reading = read_record(texts, options)
    if reading.kind == Kind.NO_LOSS and (message := next(filter(None, map(texts.get, MESSAGES)), None)):
        wrapped = read_line(message.rstrip(), options)
        return Reading(Kind.ROW, wrapped.fields, wrapped.layout) if wrapped.kind == Kind.ROW else Reading()
    return reading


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


def read_curves(curves: Mapping[str, Mapping[str, str]], sheet: Sheet) -> None:
    """Read each metric's values by step. In a golden or truth file the string "nan" is a missing step."""
    steps = sorted({step for curve in curves.values() for step in curve}, key=lambda step: (len(step), step))
    columns = {"step": Cells.of_texts([read_cell(step) or NO_NUMBER for step in steps])}
    named = {column_name(label): curve for label, curve in curves.items()}
    wanted = sheet.register(["step", *named])
    for name, curve in named.items():
        sheet.gaps[name] = tuple(int(step) for step, value in curve.items() if value == "nan" and step.isdecimal())
        if name in wanted and name != "step":
            texts = (curve.get(step, "nan") for step in steps)
            columns[name] = Cells.of_texts([None if text == "nan" else read_cell(text) for text in texts])
    has_value = np.array([any(curve.get(step, "nan") != "nan" for curve in curves.values()) for step in steps], bool)
    size = int(has_value.sum())
    kept = {name: cells[has_value] for name, cells in columns.items()}
    sheet.add(np.arange(1, size + 1), kept, np.zeros(size, np.int64))


def _as_curve(value: Any) -> dict[str, str] | None:
    """A curve is `{step: value}`. Megatron keeps it under `values`, where older files list the values alone."""
    if not isinstance(value, dict):
        return None
    values = value.get("values")
    if isinstance(values, list):
        start, interval = str(value.get("start_step", 0)), str(value.get("step_interval", 1))
        if not (start.isdecimal() and interval.isdecimal() and int(interval)):
            raise LogError("start_step and step_interval must be whole numbers. Mend the golden file")
        values = {str(int(start) + at * int(interval)): one for at, one in enumerate(values)}
    elif not isinstance(values, dict):
        values = value if all(step.isdecimal() for step in value) else {}
    return {step: "nan" if one is None else str(one) for step, one in values.items()}


def _lost_steps(
    name: str, gaps: Sequence[int], curves: Mapping[str, Mapping[str, str]], sheet: Sheet
) -> tuple[int, ...]:
    """Megatron writes "nan" for each step that a run did not log. Return those that it should have logged.

    A resumed run starts late, and a run may log only every fifth step. Any other hole is a loss of data.
    """
    curve = next(curve for label, curve in reversed(list(curves.items())) if column_name(label) == name)
    logged = sorted(int(step) for step, value in curve.items() if value != "nan" and step.isdecimal())
    if not gaps or not logged:
        return tuple(gaps)
    # The first step is often logged off the interval.
    strides = set(np.diff(logged[1:]).tolist())
    stride = strides.pop() if len(strides) == 1 and len(logged) > 3 else 1
    lost = tuple(step for step in gaps if step > logged[0] and (step - logged[-1]) % stride == 0)
    if len(lost) < len(gaps) and sheet.options.may_be_loss(name):
        sheet.note(f'{name} is the placeholder "nan" before step {logged[0]}, or between the logged steps')
    return lost


# ---- The user's pattern


def read_matches(blocks: Iterable[bytes], pattern: str, sheet: Sheet) -> None:
    """The pattern decides what a row is, so no label makes a line an evaluation. It sees every line."""

    def readings() -> Iterator[tuple[int, Reading]]:
        compiled = re.compile(pattern)
        for number, raw in numbered_lines(blocks):
            text = words.COLOUR.sub("", raw).rstrip("\r\n")
            if match := compiled.search(text):
                groups = [name for name, value in match.groupdict().items() if value is not None]
                # `[\d.]+` would read 9.35e+03 as 9.35.
                if any(re.match(r"\d|\.\d|[eE][-+]?\d", text[match.end(name) :][:3]) for name in groups):
                    sheet.unreadable[number] = f"{text[:300]} (the pattern takes only a part of a number)"
                else:
                    fields = {column_name(name): cell for name in groups if (cell := read_cell(match[name]))}
                    yield number, Reading(Kind.ROW, {sheet.options.loss or "loss": NO_NUMBER} | fields)
            elif compiled.search(re.sub(r"(?i)\b(?:nan|inf)\b", "0.0", text)):
                sheet.unreadable[number] = f"{text[:300]} (the pattern does not take nan or inf)"

    sheet.add_readings(readings())
