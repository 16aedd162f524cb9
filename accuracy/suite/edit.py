"""Store calibrated limits in a suite file, and keep its comments, quotes and order."""

import codecs
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from accuracy.errors import UsageError
from accuracy.files import locked, write_atomically
from accuracy.suite.load import suite_of
from accuracy.suite.schema import SCHEMA, Calibration
from accuracy.yamlfile import OneLine, dump, parse_document, read_content

KEY = "calibrated"


def store_calibrations(path: Path, new: Mapping[tuple[str, str], Calibration]) -> None:
    """`new` is by platform and run."""
    added: dict[str, dict[str, Any]] = {}
    for (platform, run), calibration in new.items():
        limits = {metric: OneLine(limit.written()) for metric, limit in calibration.limits.items()}
        added.setdefault(platform, {})[run] = calibration.model_dump(exclude_defaults=True) | {"limits": limits}
    with locked(path.resolve().parent):
        try:
            content = _with_entries(read_content(path), dump(added))
            suite_of(parse_document(path, content, SCHEMA))
        except (UsageError, UnicodeDecodeError, YAMLError) as error:
            block = dump({KEY: added})
            raise UsageError(f"cannot add to {path} as it is laid out. Put this in by hand:\n{block}") from error
        write_atomically(path, content)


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
