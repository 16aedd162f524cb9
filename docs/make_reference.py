"""Write the parts of the manual that come from the code: `python docs/make_reference.py`.

To change their words, edit accuracy/cli/arguments.py or accuracy/suite/schema.py. A test fails until this is run.
"""

import argparse
import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from accuracy.cli.arguments import command_parsers
from accuracy.suite import schema
from accuracy.suite.limit import Limit
from accuracy.suite.starter import json_schema

DOCS = Path(__file__).parent
GENERATED = "<!-- docs/make_reference.py writes this page from the code. Do not edit it. -->"

COMMANDS_INTRODUCTION = """\
`accuracy check`, `python -m accuracy check` and `python -m accuracy.check` are the same. Each command also takes
some of [the shared options](#shared-options)."""
SUITE_INTRODUCTION = """\
[Your own trainer](../guides/own-trainer.md) shows these keys in use. A mistake is refused before any launch, with its
file and line. For editors there is a [JSON Schema](../suite.schema.json). A name starts with a letter or digit, and
goes on with those, spaces or `. _ + -`."""

# A heading, the model, and the models whose keys an earlier section has described.
SUITE_SECTIONS: list[tuple[str, type[BaseModel], list[type[BaseModel]]]] = [
    ("The top level", schema.SuiteSpec, []),
    ("A run", schema.RunSpec, [schema.Settings, schema.Checked]),
    ("Launching", schema.Settings, []),
    ("What is checked", schema.Checked, []),
    ("A limit", Limit, []),
    ("A recipe", schema.RecipeSpec, [schema.Checked]),
    ("A task", schema.TaskSpec, []),
    ("A matrix", schema.MatrixSpec, [schema.RunSpec, schema.Described]),
    ("An entry of `overrides`", schema.Override, [schema.RunSpec]),
    ("An entry of a matrix's `runs`", schema.NamedRun, [schema.RunSpec]),
    ("A rule of `facts`", schema.FactRule, []),
    ("`known_defect`", schema.KnownDefect, []),
    ("`read`", schema.Reading, []),
]


def generated_files() -> dict[Path, str]:
    return {
        DOCS / "reference" / "commands.md": "\n\n".join(_commands()) + "\n",
        DOCS / "reference" / "suite-keys.md": "\n\n".join(_suite_keys()) + "\n",
        DOCS / "suite.schema.json": json_schema(),
    }


def _commands() -> Iterator[str]:
    _, parsers = command_parsers()
    commands_of_option = defaultdict(list)
    for name, parser in parsers.items():
        for action in parser._actions:
            if action.dest != "help":
                commands_of_option[_spelling(action), str(action.help)].append(name)

    yield from ["# Commands", GENERATED, COMMANDS_INTRODUCTION]
    for name, parser in parsers.items():
        yield from [f"## {name}", str(parser.description), *filter(None, [parser.epilog])]
        if own := [option for option, commands in commands_of_option.items() if commands == [name]]:
            yield _table(["Argument", "Meaning"], own)
    shared = [(*option, ", ".join(commands)) for option, commands in commands_of_option.items() if len(commands) > 1]
    yield from ["## Shared options", _table(["Option", "Meaning", "Commands"], shared)]


def _spelling(action: argparse.Action) -> str:
    value = action.metavar or "|".join(action.choices or [])
    return "`" + " ".join(filter(None, [*action.option_strings, str(value)])).replace("|", "/") + "`"


def _suite_keys() -> Iterator[str]:
    yield from ["# Suite keys", GENERATED, SUITE_INTRODUCTION]
    for heading, model, described in SUITE_SECTIONS:
        known = {name for other in described for name in other.model_fields}
        fields = {name: field for name, field in model.model_fields.items() if name not in known}
        rows = [(f"`{field.alias or name}`", _default(field), str(field.description)) for name, field in fields.items()]
        yield from [f"## {heading}", str(inspect.getdoc(model)), _table(["Key", "Default", "Meaning"], rows)]


def _default(field: FieldInfo) -> str:
    default = field.default
    if field.is_required():
        return "required"
    if not default or isinstance(default, BaseModel):
        return ""
    if isinstance(default, list):
        (default,) = default
    return f"`{default:g}`" if isinstance(default, float) else f"`{str(default).lower()}`"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(_escaped(cell) for cell in row)} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _escaped(cell: str) -> str:
    return cell.replace("|", r"\|").replace("<", "&lt;")


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
