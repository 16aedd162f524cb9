"""Write the parts of the manual that come from the code: `python docs/make_reference.py`.

To change their words, edit accuracy/cli/arguments.py or accuracy/suite/schema.py. A test fails until this is run.
"""

import argparse
import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from accuracy.cli.arguments import EXIT_CODES, TRAINER_FLAGS, command_parsers
from accuracy.suite import schema
from accuracy.suite.limit import Limit
from accuracy.suite.starter import json_schema

DOCS = Path(__file__).parent
GENERATED = "<!-- docs/make_reference.py writes this page from the code. Do not edit it. -->"

COMMANDS_INTRODUCTION = """\
`accuracy check`, `python -m accuracy check` and `python -m accuracy.check` are the same. A command that trains passes
the flags after `--` to the trainer. Unless a command says otherwise, it has
[the usual exit codes](../index.md#verdicts)."""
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
    shared = {}
    yield from ["# Commands", GENERATED, COMMANDS_INTRODUCTION]
    for name, parser in parsers.items():
        # argparse's own two groups come first. Each further one is the same in every command that has it.
        positional, optional, *groups = parser._action_groups
        shared |= {str(group.title): group._group_actions for group in groups}
        links = ", ".join(f"[{group.title}](#{str(group.title).replace(' ', '-')})" for group in groups)
        yield from [f"## {name}", str(parser.description)]
        if remark := (parser.epilog or "").replace(EXIT_CODES, "").replace(TRAINER_FLAGS, "").strip():
            yield remark
        yield _arguments(positional._group_actions + optional._group_actions)
        if links:
            yield f"Further options: {links}."
    for title, actions in shared.items():
        yield from [f"## {title.capitalize()}", _arguments(actions)]


def _arguments(actions: Sequence[argparse.Action]) -> str:
    rows = [(_spelling(action), str(action.help)) for action in actions if action.dest != "help"]
    return _table(["Argument", "Meaning"], rows)


def _spelling(action: argparse.Action) -> str:
    value = action.metavar or "|".join(action.choices or [])
    return "`" + " ".join(filter(None, [*action.option_strings, str(value)])).replace("|", "/") + "`"


def _suite_keys() -> Iterator[str]:
    yield from ["# Suite keys", GENERATED, SUITE_INTRODUCTION]
    for heading, model, described in SUITE_SECTIONS:
        known = {name for other in described for name in other.model_fields}
        fields = {name: field for name, field in model.model_fields.items() if name not in known}
        rows = [(f"`{field.alias or name}`", f"{field.description}{_default(field)}") for name, field in fields.items()]
        yield from [f"## {heading}", str(inspect.getdoc(model)), _table(["Key", "Meaning"], rows)]


def _default(field: FieldInfo) -> str:
    default = field.default
    if field.is_required():
        return " **Required.**"
    if not default or isinstance(default, BaseModel):
        return ""
    if isinstance(default, list):
        (default,) = default
    written = f"{default:g}" if isinstance(default, float) else str(default).lower()
    return f" The default is `{written}`."


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(_escaped(cell) for cell in row)} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _escaped(cell: str) -> str:
    return cell.replace("|", r"\|").replace("<", "&lt;")


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
