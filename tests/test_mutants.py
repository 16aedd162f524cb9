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


def test_shared_launches_give_each_edit_the_fate_that_it_has_alone(sources, trials):
    edits = [sources.Edit("file.py", line, 0, "+", "-") for line in range(20)]
    runs = [trials.CleanRun(f"run{cost}", "pass", None, cost, 1, "", "", {"file.py": range(20)}) for cost in (3, 1, 2)]
    catches, moves, launches = {"run1": {0}, "run2": {0, 7, 8}, "run3": {7, 12}}, {"run2": {12, 15}, "run3": {15}}, []

    def launch(run, group):
        launches.append(run.name)
        lines = {edit.line for edit in group}
        return trials.Trial(bool(lines & catches[run.name]), not lines & moves.get(run.name, set()))

    fates = {edit: trials.Fate() for edit in edits}
    trials.Search(fates, launch, lambda: None).finish(runs)
    caught = {edit.line: fate.caught_by for edit, fate in fates.items() if fate.caught_by}
    assert caught == {0: "run1", 7: "run2", 8: "run2", 12: "run3"}
    assert {edit.line for edit, fate in fates.items() if fate.moved_in} == {12, 15}
    assert all(fate.survived == ["run1", "run2", "run3"] for fate in fates.values() if not fate.caught_by)
    assert launches.count("run3") < 5

    launches.clear()
    trials.Search(fates, launch, lambda: None).finish(runs)
    assert not launches


@pytest.mark.training
def test_an_edit_reaches_the_workers_and_no_installed_file(sources, trials):
    file = "paddlenlp/transformers/optimization.py"
    text = sources.path_of(file).read_text()
    clean = trials.trace("acc_single_dygraph")
    edit = next(edit for edit in sources.edits(file, text) if edit.old == "cos" and clean.reaches(edit))
    trial = trials.try_edits(clean, [edit])
    assert trial.caught
    assert not trial.crashed
    assert sources.path_of(file).read_text() == text


def test_the_first_runs_reach_every_edit_at_a_low_cost(sources, trials):
    edits = [sources.Edit("file.py", line, 0, "+", "-") for line in range(7)]
    reach = {"dear": (9, range(6)), "left": (1, [0, 1, 2]), "right": (2, [2, 3, 4, 5]), "part": (1, [0])}
    runs = [
        trials.CleanRun(name, "pass", None, cost, 1, "", "", {"file.py": lines})
        for name, (cost, lines) in reach.items()
    ]
    assert [run.name for run in trials.covering(runs, edits)] == ["left", "right"]
