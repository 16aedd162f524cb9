"""The stored map, and what it says of a file that has been edited since."""

import gzip
from pathlib import Path

import pytest

from accuracy.coverage.map import MAP_FILE, read_map, record_runs
from accuracy.coverage.source import read_statements
from accuracy.coverage.trace import Trace
from accuracy.errors import UsageError

SOURCE = """\
def reduce(gradient, stage):
    if stage == 2:
        gradient /= 2
    elif stage == 3:
        gradient /= 3
    return gradient
"""
EXECUTED = {"plain": [1, 2, 4, 6], "stage2": [1, 2, 3, 6]}


def record(folder, executed, known=("plain", "stage2")):
    lines = {line: frozenset(run for run in executed if line in executed[run]) for line in range(1, 20)}
    trace = Trace({folder / "reduce.py": lines}, frozenset(executed), [])
    record_runs(folder, trace, dict.fromkeys(executed, 1.0), known, home=folder)


def runs_at(folder, text, line):
    (folder / "reduce.py").write_text(text)
    found = read_map(folder).look_up("reduce.py", read_statements(folder / "reduce.py"))
    return sorted(sorted(runs) for statement, groups in found.items() if line in statement.lines for runs in groups)


@pytest.fixture(autouse=True)
def _recorded(tmp_path):
    (tmp_path / "reduce.py").write_text(SOURCE)
    record(tmp_path, EXECUTED)


def test_the_map_outlasts_shifted_edited_and_added_lines(tmp_path):
    assert runs_at(tmp_path, SOURCE, 3) == [["stage2"]]
    assert runs_at(tmp_path, SOURCE, 5) == [[]]
    assert runs_at(tmp_path, "import os\n\n" + SOURCE.replace("/= 2", "/= 4"), 5) == [["stage2"]]
    added = SOURCE.replace("        gradient /= 2\n", "        gradient += 1\n        gradient /= 2\n")
    assert runs_at(tmp_path, added, 3) == [["plain", "stage2"], ["stage2"]]
    assert runs_at(tmp_path, SOURCE.replace("reduce", "renamed"), 3) == []


def test_tracing_one_run_again_keeps_the_others_and_drops_those_that_left_the_suite(tmp_path):
    shifted = "import os\n" + SOURCE
    (tmp_path / "reduce.py").write_text(shifted)
    record(tmp_path, {"plain": [1, 2, 3, 5, 6, 7]})
    assert (runs_at(tmp_path, shifted, 4), runs_at(tmp_path, shifted, 6)) == ([["stage2"]], [["plain"]])
    record(tmp_path, {"plain": [1, 2, 3, 5, 7]}, known=["plain"])
    assert (list(read_map(tmp_path).seconds), runs_at(tmp_path, shifted, 4)) == (["plain"], [[]])


@pytest.mark.parametrize(
    "content", [b"", b"text", gzip.compress(b"[]", mtime=0), gzip.compress(b'{"schema": 1}', mtime=0)[:-4]]
)
def test_a_damaged_map_says_how_to_make_it_again(tmp_path, content):
    Path(MAP_FILE).write_bytes(content)
    with pytest.raises(UsageError, match="check --all --coverage"):
        read_map(tmp_path)
