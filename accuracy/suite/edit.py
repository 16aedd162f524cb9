"""Store calibrated limits in a suite file. The rest of the file, comments included, stays as it is."""

import codecs
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from accuracy.errors import UsageError
from accuracy.files import locked, write_atomically
from accuracy.suite.load import suite_of
from accuracy.suite.schema import SCHEMA, Calibration, SuiteSpec
from accuracy.yamlfile import OneLine, dump, parse_document, read_document

KEY = "calibrated"


def store_calibrations(path: Path, new: Mapping[tuple[str, str], Calibration]) -> None:
    """`new` is by platform and run."""
    with locked(path.resolve().parent):
        document = read_document(path, SCHEMA)
        stored = {platform: dict(by_run) for platform, by_run in document.validate(SuiteSpec).calibrated.items()}
        for (platform, run), calibration in new.items():
            stored.setdefault(platform, {})[run] = calibration
        block = dump({KEY: {name: {run: _written(one) for run, one in runs.items()} for name, runs in stored.items()}})
        try:
            content = _spliced(path.read_bytes(), document.root, block)
            suite_of(parse_document(path, content, SCHEMA))
        except (UsageError, UnicodeDecodeError) as error:
            raise UsageError(f"cannot add to {path} as it is laid out. Put this in by hand:\n{block}") from error
        write_atomically(path, content)


def _written(calibration: Calibration) -> dict[str, Any]:
    limits = {metric: OneLine(limit.written()) for metric, limit in calibration.limits.items()}
    return calibration.model_dump() | {"limits": limits}


def _spliced(content: bytes, root: yaml.Node, block: str) -> bytes:
    lines = content.decode("utf-8-sig").splitlines(keepends=True)
    starts = [key.start_mark.line for key, _ in root.value]
    start = next((key.start_mark.line for key, _ in root.value if key.value == KEY), len(lines))
    end = min((line for line in starts if line > start), default=len(lines))
    while end > start and lines[end - 1].startswith(("#", "\n", "\r")):
        end -= 1
    before = "".join(lines[:start])
    if start == len(lines):
        block = "\n" * (2 - before.endswith("\n")) + block
    text = before + (block.replace("\n", "\r\n") if b"\r\n" in content else block) + "".join(lines[end:])
    return text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
