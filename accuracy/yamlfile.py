"""Read a versioned YAML file into a validated model. Every complaint names the file and the line."""

import datetime
import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from accuracy.errors import UsageError

# Far above real use: the built-in suite nests 6 deep, and a truth has some 20 values a step.
MAX_BYTES = 32 * 2**20
MAX_DEPTH = 32
MAX_ALIASED_VALUES = 100_000

# What an editor or a paste leaves behind, and YAML's own message does not name.
PASTED = {
    rb"(?m)^```": "Remove the lines of backticks",
    rb"(?m)^ *\t": "Indent with spaces, not tabs",
    rb"\xc2\xa0": "The file has no-break spaces; replace them with spaces",
}

Location = Sequence[str | int]


class _Word(str):
    """A word that YAML reads as true or false, such as `on`. It stays text, except in a key that takes a boolean."""


class _Integer(int):
    """A number that Python would write in another way than it was typed, such as `010`."""

    typed: str


class _Float(float):
    """The same for a number such as `1e-3`."""

    typed: str


def as_typed(value: Any) -> Any:
    """Return a scalar of a document as the text that was typed. Lists and mappings are returned as they are."""
    if isinstance(value, str | int | float | datetime.date):
        return str(getattr(value, "typed", value))
    return value


class Model(BaseModel):
    """Strict, so that a misspelt key or `true` for a number is an error and not a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_booleans(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        words = [key for key, value in data.items() if isinstance(value, _Word) and key in cls.model_fields]
        switches = [key for key in words if cls.model_fields[key].annotation in (bool, bool | None)]
        return data | {key: yaml.SafeLoader.bool_values[data[key].lower()] for key in switches}


M = TypeVar("M", bound=Model)


class _Loader(yaml.SafeLoader):
    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        # libyaml scans several times faster. Only its events are taken, so that the limits below still apply.
        scanner = (yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)(stream)
        vars(self).update({name: getattr(scanner, name) for name in ("check_event", "peek_event", "get_event")})
        self._depth = self._values = self._aliased = 0
        self._sizes: dict[int, int] = {}
        self._flattened: set[int] = set()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Count values as if aliases were written out, since a few lines of them can stand for billions."""
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        before, is_alias = self._values, isinstance(event, yaml.AliasEvent)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            problem = f"nested more than the limit of {MAX_DEPTH} levels deep"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias:
            size = self._sizes.get(id(node), MAX_ALIASED_VALUES + 1)  # Unknown while it holds itself.
            self._values, self._aliased = self._values + size, self._aliased + size
            if self._aliased > MAX_ALIASED_VALUES:
                problem = f"the aliases stand for more than the limit of {MAX_ALIASED_VALUES:,} values"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        else:
            self._values += 1
            self._sizes[id(node)] = self._values - before
        return node

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """PyYAML would let the last of two equal keys win silently. Once `<<` is merged in, keys may well repeat."""
        if id(node) in self._flattened:
            return
        self._flattened.add(id(node))
        first_lines: dict[object, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:merge":
                name = self.construct_object(key)
                if name in first_lines:
                    problem = f"the key {name!r} is already on line {first_lines[name]}; remove one"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                first_lines[name] = key.start_mark.line + 1
        super().flatten_mapping(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep)
        except ValueError as error:  # Such as a 13th month, which PyYAML reports without a line.
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from error
        if isinstance(value, bool):
            return _Word(node.value)
        if isinstance(value, datetime.datetime):
            return node.value  # No key takes a time of day.
        if isinstance(value, int | float) and str(value) != node.value:
            number = _Integer(value) if isinstance(value, int) else _Float(value)
            number.typed = node.value
            return number
        return value


class _Dumper(yaml.SafeDumper):
    """Quotes the strings that this module would read back as numbers."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


class OneLine(dict[str, Any]):
    """A mapping that is written on one line, so that a diff shows one line a step."""


_Dumper.add_representer(OneLine, lambda dumper, row: dumper.represent_mapping("tag:yaml.org,2002:map", row, True))

# YAML 1.1 wants a dot and a signed exponent, and so would read 1e-6 as a string.
for _side in _Loader, _Dumper:
    _side.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
    )


@dataclass(frozen=True)
class Document:
    path: Path
    root: yaml.Node
    data: dict[Any, Any]

    def error(self, location: Location, problem: str) -> UsageError:
        return UsageError(f"{self.path}:{self._line(location)}: {problem}")

    def validate(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data)
        except ValidationError as failure:
            # A misspelt key is also a missing one, and the misspelling is the better lead.
            first = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        # A tag such as <range> says which form of a value was meant, and is no key.
        location = [part for part in first["loc"] if not re.fullmatch(r"<\w+>|\[key\]", str(part))]
        if first["type"] == "extra_forbidden":
            problem = f"unknown key {location[-1]!r}. {suggestion(str(location[-1]), _keys(model, location[:-1]))}"
        elif first["type"] == "missing":
            problem = f"the key {location[-1]!r} is missing; add it"
        else:
            message = first["msg"].removeprefix("Value error, ")
            where = ".".join(map(str, location))
            problem = f"{where}: {message} (found {first['input']!r:.60})" if where else message
        raise self.error(location, problem)

    def _line(self, location: Location) -> int:
        node, line = self.root, self.root.start_mark.line
        for part in location:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                node = node.value[part]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == str(part):
                        node, line = value, key.start_mark.line
        return line + 1


def dump(data: Any, one_line: bool = False) -> str:
    options = {"sort_keys": False, "allow_unicode": True, "width": 2**30, "default_flow_style": one_line}
    return str(yaml.dump(data, Dumper=_Dumper, **options))  # type: ignore[call-overload]


def read_document(path: Path, newest_schema: int | None) -> Document:
    return parse_document(path, read_content(path), newest_schema)


def read_content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path}:1: larger than the limit of {MAX_BYTES >> 20} MiB. Is it a suite or truth file?")
    return content


def parse_document(path: Path, content: bytes, newest_schema: int | None) -> Document:
    """`newest_schema` is None for a file that is a part of another, and has no version of its own."""
    try:
        loader = _Loader(content)
        root = loader.get_single_node()
        data = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        context = f"{error.context} on line {error.context_mark.line + 1}, " if error.context_mark else ""
        hint = next((f". {remedy}" for sign, remedy in PASTED.items() if re.search(sign, content)), "")
        problem = f"invalid YAML: {context}{error.problem}{hint}"
        raise UsageError(f"{path}:{mark.line + 1 if mark else 1}: {problem}") from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise UsageError(f"{path}:{line}: not readable as text ({error.reason}). Save it as UTF-8.") from error
    except RecursionError as error:
        raise UsageError(f"{path}:1: nested too deeply to be a suite or truth file") from error
    if root is None or not isinstance(data, dict):
        start = f" that starts with `schema: {newest_schema}`" if newest_schema else ""
        raise UsageError(f"{path}:1: expected a YAML mapping{start}")
    document = Document(path, root, data)
    if newest_schema and isinstance(schema := data.get("schema"), int) and schema > newest_schema:
        raise document.error(
            ["schema"], f"schema {schema} is newer than this version reads ({newest_schema}). Upgrade accuracy-suite."
        )
    return document


def suggestion(word: str, choices: Iterable[str], before_list: str = "Choose from") -> str:
    """Return a sentence with the choice that is nearest to a mistyped word, or else with all choices."""
    names = list(dict.fromkeys(choices))
    nearest = difflib.get_close_matches(word, names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"{before_list}: {', '.join(names) or '(there is none)'}."


def _keys(model: type[Model], location: Location) -> Iterable[str]:
    """Return the valid keys at a location, by walking the model's JSON Schema."""
    whole = model.model_json_schema()

    def mapping(schema: Any) -> Any:
        if "$ref" in schema:
            return whole["$defs"][schema["$ref"].split("/")[-1]]
        if "items" in schema:
            return mapping(schema["items"])
        options = map(mapping, schema.get("anyOf", schema.get("oneOf", [])))
        return schema if schema.get("type") == "object" else next(filter(None, options), {})

    schema = whole
    for part in location:
        if isinstance(part, int):
            continue  # An entry of a list, which `mapping` has stepped into already.
        children = [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]
        schema = mapping(schema.get("properties", {}).get(part) or next(filter(None, children), schema))
    return list(schema.get("properties", {}))
