"""Store calibrated limits in a suite file, and keep its comments, quotes and order."""

import codecs
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from accuracy.errors import UsageError
from accuracy.files import locked, write_atomically
from accuracy.suite.limit import Calibration
from accuracy.suite.load import suite_of
from accuracy.suite.run import slug
from accuracy.suite.schema import SCHEMA, SuiteSpec
from accuracy.yamlfile import OneLine, dump, parse_document, read_content, read_document

KEY = "calibrated"


def store_calibrations(path: Path, new: Sequence[tuple[str, str, Calibration]]) -> None:
    """Each is for a platform and a run. It replaces the one for the same flags and precision, and no other."""
    with locked(path.resolve().parent):
        stored = read_document(path, SCHEMA).validate(SuiteSpec).calibrated
        added: dict[str, dict[str, Any]] = {}
        for device, run, calibration in new:
            platform = next((name for name in stored if slug(name) == slug(device)), device)
            by_run = stored.setdefault(platform, {})
            by_run[run] = [*(old for old in by_run.get(run, []) if not old.is_replaced_by(calibration)), calibration]
            added.setdefault(platform, {})[run] = _written(by_run[run])
        try:
            content = _with_entries(read_content(path), dump(added))
            suite_of(parse_document(path, content, SCHEMA))
        except (UsageError, UnicodeDecodeError, YAMLError) as error:
            block = dump({KEY: added})
            raise UsageError(f"cannot add to {path} as it is laid out. Put this in by hand:\n{block}") from error
        write_atomically(path, content)


def _written(calibrations: Sequence[Calibration]) -> dict[str, Any] | list[dict[str, Any]]:
    entries = []
    for calibration in calibrations:
        entry = calibration.model_dump(exclude_defaults=True)
        entry["limits"] = {metric: OneLine(limit.written()) for metric, limit in calibration.limits.items()}
        if calibration.replaces:
            entry["replaces"] = OneLine({metric: limit.written() for metric, limit in calibration.replaces.items()})
        entries.append(entry)
    return entries[0] if len(entries) == 1 else entries


def _with_entries(content: bytes, entries: str) -> bytes:
    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 2**30
    _, indent, offset = load_yaml_guess_indent(text)
    editor.indent(sequence=indent or 2, offset=offset or 0)
    suite = editor.load(text)
    for platform, by_run in editor.load(entries).items():
        suite.setdefault(KEY, CommentedMap()).setdefault(platform, CommentedMap()).update(by_run)
    edited = io.StringIO(newline="\r\n" if b"\r\n" in content else "\n")
    editor.dump(suite, edited)
    return edited.getvalue().encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
