"""The benchmark's edits and its search. One test edits a real run."""

import importlib

import pytest
from support import ROOT

SOURCE = '''
LIMIT = 2 * 3

def step(x, rows, size):
    """Only the arithmetic in here may be edited."""
    assert size - 1, "é" * 2
    logger.info(size + 1)
    label = "é" + name; x -= (  # a - b
        x.sum()
    ) / 1e-6
    if size > 1 and rows < size:
        return [0] * size, -x
'''


@pytest.fixture
def sources(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("mutation.sources")


@pytest.fixture
def trials(sources):
    return importlib.import_module("mutation.trials")


def test_each_edit_is_one_token_of_arithmetic(sources):
    edits = sources.edits("file.py", SOURCE)
    found = [(edit.old, edit.new) for edit in edits]
    assert found == [("-=", "+="), ("sum", "mean"), ("/", "*"), ("1e-6", "2e-06"), ("<", "<="), ("-", "")]
    assert all(SOURCE.split("\n")[edit.line - 1][edit.column :].startswith(edit.old) for edit in edits)
    assert sorted(span.start for span in sources.statements(SOURCE)) == [6, 7, 8, 8, 11, 12]


def test_an_edit_counts_as_caught_only_where_it_fails_a_run_alone(sources, trials):
    mutants = importlib.import_module("mutants")
    edits = [sources.Edit("file.py", line, 0, "+", "-") for line in range(20)]
    catches = {"run0": {0}, "run2": {7}, "run3": {7}, "run4": {7, 8}, "run5": {12}}

    def trial(group, runs):
        lines = {edit.line for edit in group}
        return [trials.Failure(run, "wrong", False) for run in runs if lines & catches.get(run, set())]

    caught = mutants.search({edit: [f"run{number}" for number in range(8)] for edit in edits}, trial)
    assert {edit.line: failure.run for edit, failure in caught.items()} == {0: "run0", 7: "run2", 8: "run4", 12: "run5"}


@pytest.mark.training
def test_an_edit_reaches_the_workers_and_no_installed_file(sources, trials):
    file = "paddlenlp/transformers/optimization.py"
    text = sources.text_of(file)
    edits = [edit for edit in sources.edits(file, text) if edit.old == "cos"]
    (failure,) = trials.failures_with(sources.edited_texts(edits), ["fleet+plain"])
    assert not failure.is_crash
    assert sources.text_of(file) == text


def test_an_overlay_has_real_folders_on_the_way_to_each_edited_file(trials, tmp_path):
    texts = {"paddle/nn/clip.py": "one", "paddle/optimizer/lr.py": "two"}
    trials.write_overlay(texts, tmp_path)
    for file, text in texts.items():
        edited = tmp_path / file
        assert edited.read_text() == text
        assert not any(path.is_symlink() for path in [edited, *edited.parents, edited.with_name("__pycache__")])
        assert edited.with_name("__init__.py").is_symlink()


def test_each_real_bug_still_fits_the_installed_source_and_has_a_run(sources):
    for bug in importlib.import_module("real_bugs").read_bugs():
        assert bug.edited_source() != sources.text_of(bug.file)
        assert bug.chosen_runs(), bug.name
