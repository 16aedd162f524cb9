"""Python source as statements, and the places in it that `--touching` or a diff names."""

import ast
import inspect
import re
import subprocess
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from accuracy.errors import UsageError

# Stands for the function's name in statements outside any function.
MODULE = "<module>"
INSTALL_FOLDERS = ("site-packages", "dist-packages")
PLACE = re.compile(r"(?P<file>.*?)(?::(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?)?", re.DOTALL)
SHOWN_RANGES = 10
BLOCKS = ("body", "cases", "handlers", "orelse", "finalbody")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Statement:
    # Such as `AdamW.step`.
    function: str
    # Of an `if`, a loop or a `def`, only the head.
    lines: range
    # One byte that stands for the text, by which the statement is found again after an edit.
    digest: int
    # Whether it is inside a function or a loop. The rest of a file runs in every run that imports it.
    is_work: bool
    # For a `def`, the lines of the function's body.
    body: range = range(0)


@dataclass(frozen=True)
class Place:
    """Some lines of one file."""

    # The file as reports name it.
    name: str
    path: Path
    # None for the whole file.
    lines: frozenset[int] | None

    @cached_property
    def all_statements(self) -> list[Statement]:
        return read_statements(self.path)

    @cached_property
    def statements(self) -> list[Statement]:
        """Those on the named lines. That a run imports a file does not count as executing the whole file."""
        if self.lines is not None:
            return [statement for statement in self.all_statements if not self.lines.isdisjoint(statement.lines)]
        return [statement for statement in self.all_statements if statement.is_work] or self.all_statements

    def lines_of(self, statements: Sequence[Statement]) -> set[int]:
        """Return the named lines among these statements."""
        lines = {line for statement in statements for line in statement.lines}
        return lines if self.lines is None else lines & self.lines

    def witness(self, statement: Statement) -> Statement:
        """Return the statement that must run for this one to count as executed.

        A `def` runs at import, but a new default value matters only in a call. So where the head of a function is
        named without its body, the function must be called.
        """
        if self.lines is None or not self.lines.isdisjoint(statement.body):
            return statement
        return next((inner for inner in self.all_statements if inner.lines.start in statement.body), statement)


def read_statements(path: Path) -> list[Statement]:
    """Return the statements that can be executed, in order. A file that cannot be read as Python has none."""
    try:
        text = decode_source(path.read_bytes())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # An odd escape in someone's string is not ours to report.
            tree = ast.parse(text)
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []
    return list(_statements_in(tree, text.split("\n"), scope=(), function=MODULE, is_work=False))


def _statements_in(
    parent: ast.AST, text: Sequence[str], scope: tuple[str, ...], function: str, is_work: bool
) -> Iterator[Statement]:
    for node in _children(parent):
        if not _has_no_code(node):
            lines = _head_lines(node, text)
            digest = zlib.crc32("".join(text[line - 1].strip() for line in lines).encode()) % 256
            body = range(lines.stop, (node.end_lineno or 0) + 1) if isinstance(node, FUNCTIONS) else range(0)
            yield Statement(function, lines, digest, is_work, body)
        if isinstance(node, FUNCTIONS):
            yield from _statements_in(node, text, (*scope, node.name), ".".join([*scope, node.name]), True)
        elif isinstance(node, ast.ClassDef):
            yield from _statements_in(node, text, (*scope, node.name), function, is_work)
        else:
            yield from _statements_in(node, text, scope, function, is_work or isinstance(node, ast.For | ast.While))


def _children(node: ast.AST) -> list[ast.AST]:
    return [child for block in BLOCKS if block in node._fields for child in getattr(node, block)]


def _has_no_code(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_only_a_type = isinstance(node, ast.AnnAssign) and node.value is None
    return is_docstring or is_only_a_type or isinstance(node, (ast.Global, ast.Nonlocal))


def _head_lines(node: Any, text: Sequence[str]) -> range:
    """Return a statement's lines without those of the statements inside it."""
    first, inner = _first_line(node), _children(node)
    last = _first_line(inner[0]) - 1 if inner else node.end_lineno
    # Comments may stand between a head and its body.
    while last > first and text[last - 1].strip()[:1] in ("", "#"):
        last -= 1
    return range(first, max(first, last) + 1)


def _first_line(node: Any) -> int:
    if isinstance(node, ast.match_case):
        return node.pattern.lineno
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]))


def lines_in_functions(path: Path) -> set[int]:
    """Return the lines that only a call executes. This reads the cached bytecode, which is far quicker than parsing."""
    try:
        waiting = [SourceFileLoader("module", str(path)).get_code("module")]
    except (OSError, ImportError, SyntaxError, ValueError):
        return set()
    in_calls, at_import = set[int](), set[int]()
    while waiting:
        if isinstance(code := waiting.pop(), CodeType):
            waiting += code.co_consts
            lines = {line for _, _, line in code.co_lines() if line}
            (in_calls if code.co_flags & inspect.CO_OPTIMIZED else at_import).update(lines)
    return in_calls - at_import


def portable_name(path: Path, home: Path) -> str:
    """Name a file in a way that is the same wherever it is installed, such as `paddle/nn/clip.py`.

    The name starts at the file's outermost package. For a file in no package it starts at `home`, the suite's folder.
    """
    top = None
    for folder in path.parents:
        if folder.name in INSTALL_FOLDERS:
            return path.relative_to(folder).as_posix()
        if folder == home:
            return path.relative_to(top or home).as_posix()
        if (folder / "__init__.py").is_file():
            top = folder.parent
    return path.relative_to(top or path.parent).as_posix()


def changed_places(files: Mapping[str, tuple[Path, Path]]) -> list[Place]:
    """Return the lines of each Python file that its old version does not have. Either version may be absent."""
    return [_changed_place(name, new, old) for name, (new, old) in files.items() if name.endswith(".py")]


def _changed_place(name: str, path: Path, old: Path) -> Place:
    before, after = (file.read_bytes().splitlines() if file.is_file() else [] for file in (old, path))
    kept = {
        block.b + offset
        for block in SequenceMatcher(None, before, after).get_matching_blocks()
        for offset in range(block.size)
    }
    return Place(name, path, frozenset(index + 1 for index in range(len(after)) if index not in kept))


def parse_places(texts: Sequence[str], python: str | None) -> list[Place]:
    """Read the values of `--touching`, and join those of one file. `python` is the interpreter that trains."""
    places: dict[Path, Place] = {}
    for text in texts:
        place = _parse_place(text, python)
        if earlier := places.get(place.path):
            # Named lines ask for more than a whole file does, which passes if any part of it is executed.
            lines = (earlier.lines or frozenset()) | (place.lines or frozenset())
            place = Place(earlier.name, place.path, lines or None)
        places[place.path] = place
    return list(places.values())


def _parse_place(text: str, python: str | None) -> Place:
    parts = PLACE.fullmatch(text)
    assert parts is not None
    name = parts["file"]
    if not name.endswith(".py"):
        raise UsageError(
            f"--touching {text}: name a .py file, as FILE, FILE:LINE or FILE:FIRST-LAST. Only Python is traced, and "
            "compiled code is not. For a kernel, name the Python line that calls it."
        )
    place = Place(name, _find_file(name, python), None)
    if not place.all_statements:
        raise UsageError(f"--touching {text}: {place.path} has no statements, or is not valid Python.")
    if parts["first"] is None:
        return place

    first, last = int(parts["first"]), int(parts["last"] or parts["first"])
    length = len(place.path.read_bytes().splitlines())
    if not 1 <= first <= min(last, length):
        raise UsageError(f"--touching {text}: the file has lines 1 to {length}. Name some, the lower number first.")
    place = Place(name, place.path, frozenset(range(first, min(last, length) + 1)))
    if not place.statements:
        raise UsageError(f"--touching {text} names no statement, only comments or the like. Name a line of code.")
    return place


def _find_file(name: str, python: str | None) -> Path:
    """Look in the working folder, and then wherever the trainer imports from."""
    if Path(name).is_file():
        return Path(name).resolve()
    try:
        command = [python or sys.executable, "-c", "import sys; print(*sys.path, sep='\\n')"]
        folders = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    except OSError:
        folders = []
    for folder in folders:
        if Path(folder, name).is_file():
            return Path(folder, name).resolve()
    raise UsageError(
        f"--touching {name}: there is no such file. Give its path from here, or from the top of its package, as in "
        "paddle/nn/clip.py."
    )


def name_lines(lines: Iterable[int]) -> str:
    """Return `3, 7-9`."""
    names = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in consecutive(lines)]
    return ", ".join(names if len(names) <= SHOWN_RANGES else [*names[:SHOWN_RANGES], "..."])


def consecutive(lines: Iterable[int]) -> list[list[int]]:
    spans: list[list[int]] = []
    for line in sorted(lines):
        if spans and spans[-1][-1] == line - 1:
            spans[-1].append(line)
        else:
            spans.append([line])
    return spans
