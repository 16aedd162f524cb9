"""Statements, the names of files, and the values of --touching."""

import sys
from pathlib import Path

import pytest

from accuracy.coverage.source import name_lines, parse_places, portable_name, read_statements
from accuracy.errors import UsageError

SOURCE = '''\
"""A docstring."""
RATE = 0.1

class Optimizer:
    @staticmethod
    def step(weights,
             decay=0.0):
        # A comment.
        for weight in weights:
            if (decay
                    and weight):
                weight -= decay
            else:
                weight -= (
                    RATE
                )
        match decay:
            case 0:
                return
'''


def test_a_statement_has_its_function_and_only_the_lines_of_its_head(write):
    found = [(part.function, part.lines[0], part.lines[-1]) for part in read_statements(write(SOURCE))]
    inside = [(9, 9), (10, 11), (12, 12), (14, 16), (17, 17), (18, 18), (19, 19)]
    assert found == [("<module>", 2, 2), ("<module>", 4, 4), ("<module>", 5, 7)] + [
        ("Optimizer.step", *lines) for lines in inside
    ]


@pytest.mark.parametrize(
    "encode", [lambda text: text.replace("\n", "\r\n").encode(), lambda text: text.encode("utf-8-sig")]
)
def test_line_ends_and_a_byte_order_mark_change_nothing(write, encode):
    assert read_statements(write(encode(SOURCE))) == read_statements(write(SOURCE))


def test_the_head_of_a_function_counts_only_if_it_is_called_unless_its_body_is_named_too():
    Path("optimizer.py").write_text(SOURCE)
    (head,) = parse_places(["optimizer.py:7"], None)
    assert head.witness(head.statements[0]).lines == range(9, 10)
    (both,) = parse_places(["optimizer.py:7", "./optimizer.py:9-999"], None)
    assert both.witness(both.statements[0]) == both.statements[0]
    assert name_lines(both.lines_of(both.statements)) == "7, 9-12, 14-19"


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("env/lib/site-packages/paddle/nn/clip.py", "paddle/nn/clip.py"),
        ("Paddle/python/paddle/nn/clip.py", "paddle/nn/clip.py"),
        ("project/src/paddle/nn/clip.py", "paddle/nn/clip.py"),
        ("project/tools/train.py", "tools/train.py"),
    ],
)
def test_a_file_has_one_name_wherever_it_is_installed(tmp_path, file, name):
    path = tmp_path / file
    path.parent.mkdir(parents=True)
    if "paddle/" in file:
        (path.parents[1] / "__init__.py").touch()
    assert portable_name(path, home=tmp_path / "project") == name


def test_a_file_may_be_named_from_the_top_of_its_package():
    (place,) = parse_places(["json/decoder.py"], sys.executable)
    assert place.path == Path(sys.modules["json.decoder"].__file__).resolve()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("kernel.cu:3", "compiled code is not"),
        ("optimizer.py:x", "FILE:FIRST-LAST"),
        ("nowhere.py", "no such file"),
        ("optimizer.py:0", "has lines 1 to 19"),
        ("optimizer.py:9-3", "the lower number first"),
        ("optimizer.py:20", "has lines 1 to 19"),
        ("optimizer.py:8", "names no statement"),
        ("broken.py", "not valid Python"),
    ],
)
def test_a_wrong_place_is_refused(text, said):
    Path("optimizer.py").write_text(SOURCE)
    Path("broken.py").write_text("def (")
    with pytest.raises(UsageError, match=said):
        parse_places([text], None)
