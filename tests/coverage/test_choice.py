"""Which runs `--touching` takes, from a map that is made here without training."""

import json
from pathlib import Path

import pytest

from accuracy.coverage.choice import FEW_RUNS, choose_runs
from accuracy.coverage.map import MAP_FILE, read_map, record_runs
from accuracy.coverage.source import parse_places
from accuracy.coverage.trace import Trace
from accuracy.suite.load import BUILT_IN, load_suite

SOURCE = "def step(a, b):\n    if a == 3 and b == 3:\n        rare()\n    if a == 9:\n        never()\n"


@pytest.fixture
def choose(tmp_path):
    """A matrix of 16 runs with no stored truth, and one recorded run. All enter the function."""
    options = {name: {f"v{value}": {"args": [f"--{name}={value}"]} for value in range(4)} for name in "ab"}
    keys = {"command": ["true"], "steps": 3, "limits": {"loss": {"atol": 1e-6}}}
    matrix = {"modes": keys | {"stored_truth": False, "options": options}}
    Path("accuracy.yaml").write_text(json.dumps({"schema": 1, "runs": {"recorded": keys}, "matrix": matrix}))
    Path("step.py").write_text(SOURCE)
    suite = load_suite()

    def choose(place, takes_all=False, without=()):
        entering = frozenset(suite.runs.keys() - set(without))
        lines = {1: entering, 2: entering, 3: frozenset(["modes+a=v3+b=v3"]), 4: entering}
        trace = Trace({tmp_path / "step.py": lines}, entering, [])
        record_runs(suite.groundtruth, trace, dict.fromkeys(suite.runs, 1.0), suite.runs, tmp_path)
        return choose_runs(suite, parse_places([place], None), list(suite.runs.values()), takes_all)

    return choose


def test_a_few_runs_reach_every_line_and_differ_in_their_options(choose):
    choice = choose("step.py:2-3", without=["recorded", "modes+plain"])
    assert (len(choice.runs), choice.runs[0].name) == (FEW_RUNS, "modes+a=v3+b=v3")
    assert len({value for run in choice.runs for value in run.options.items()}) == 8
    assert "15 runs execute this code" in choice.notices[0]
    assert len(choose("step.py:2-3", takes_all=True).runs) == 17


def test_a_run_whose_reference_executes_the_line_too_is_not_relied_on(choose):
    assert choose("step.py:2").runs[0].name == "recorded"


def test_a_line_with_no_run_gets_a_message_and_the_runs_that_come_closest(choose):
    choice = choose("step.py:5")
    assert (choice.runs, choice.nearest[0].name) == ([], "recorded")
    assert "no run that executes step.py:5" in choice.notices[0]
    Path("other.py").write_text(SOURCE)
    assert "does not know other.py" in choose("other.py").notices[0]


def test_the_shipped_map_has_every_built_in_run_and_is_small():
    suite = load_suite(BUILT_IN)
    missing = suite.named(suite.all_tasks).keys() - read_map(suite.groundtruth).seconds.keys()
    assert not missing, f"Run: accuracy check --coverage {' '.join(f'--task {name}' for name in sorted(missing))}"
    assert (suite.groundtruth / MAP_FILE).stat().st_size < 500_000
