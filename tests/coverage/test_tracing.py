"""`--coverage` and `--touching`, on a toy trainer with a matrix."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import replace_in

LIBRARY = """\
def loss(step):
    return 9 / (step + 6.1)
def sharded(value, offload=False):
    value = value * 1.0
    if offload:
        value = value + 0.0
    return value
"""
TRAINER = """\
import sys
from toy import library
for step in range(1, 4):
    loss = library.loss(step)
    if "sharded" in sys.argv:
        loss = library.sharded(loss)
    print(f"step={step} loss={loss:.9f}")
"""


@pytest.fixture
def project(cli, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    Path("toy").mkdir()
    Path("toy/__init__.py").touch()
    Path("toy/library.py").write_text(LIBRARY)
    Path("train.py").write_text(TRAINER)
    command = [sys.executable, "train.py"]
    runs = {
        "single": {"command": command, "steps": 3, "limits": {"loss": {"atol": 1e-6}}},
        "sharded": {"command": [*command, "sharded"], "reference": "single"},
    }
    Path("accuracy.yaml").write_text(json.dumps({"schema": 1, "default": ["single"], "runs": runs}))
    assert cli("update", "--task", "single", "--reason", "First").code == 0


def test_a_bug_is_found_by_its_line_and_a_line_that_nothing_executes_is_no_pass(cli, project, monkeypatch):
    assert "Recorded what 2 runs execute" in cli("check", "--all", "--coverage").text
    assert not Path("logs/latest/.trace").exists()
    replace_in(Path("toy/library.py"), "def loss", "import os\ndef loss")
    assert cli("list", "--touching", "toy/library.py:5").out.split() == ["sharded", "1", "rank", "recipe", "single"]
    listed = cli("list", "--touching", "toy/library.py:7")
    assert (listed.code, listed.out, "no run that executes toy/library.py:7" in listed.text) == (3, "", True)

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    outcome = cli("check", "--touching", "toy/library.py:5-7", "--reports")
    assert (outcome.code, [run["name"] for run in outcome.report["runs"]]) == (3, ["sharded"])
    assert (outcome.report["unguarded"], outcome.report["partial"]) == (
        [{"file": "toy/library.py", "lines": [7]}],
        True,
    )
    assert "2 of 3 named lines were executed" in outcome.text
    assert "::error file=toy/library.py,line=7,endLine=7," in outcome.out
    assert 'errors="1"' in Path("logs/latest/junit.xml").read_text()

    replace_in(Path("toy/library.py"), "value * 1.0", "value * 1.5")
    outcome = cli("check", "--touching", "toy/library.py:5")
    assert (outcome.code, outcome.report["unguarded"]) == (1, [])


def test_with_no_map_the_usual_runs_are_traced_and_only_the_same_text_counts_as_the_file(cli, project):
    listed = cli("list", "--touching", "toy/library.py")
    assert (listed.code, "check --all --coverage" in listed.text) == (3, True)
    shutil.copytree("toy", "checkout/toy")
    outcome = cli("check", "--touching", "checkout/toy/library.py")
    assert (outcome.code, outcome.report["unguarded"][0]["lines"]) == (0, [4, 5, 6, 7])
    replace_in(Path("checkout/toy/library.py"), "6.1", "7.1")
    outcome = cli("check", "--touching", "checkout/toy/library.py:2")
    assert (outcome.code, "which is another version of checkout/toy/library.py" in outcome.text) == (3, True)


@pytest.mark.parametrize("options", [["--coverage", "--logs", "."], ["--coverage", "--base", "HEAD"]])
def test_options_that_cannot_be_traced_are_refused(cli, options):
    outcome = cli("check", *options)
    assert (outcome.code, "--coverage" in outcome.err) == (2, True)
