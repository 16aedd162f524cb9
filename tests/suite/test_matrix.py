import pytest

from accuracy.errors import UsageError
from accuracy.suite.load import load_suite

MATRIX = """\
schema: 1
matrix:
  modes:
    command: [python, train.py]
    steps: 3
    limits: {loss: {atol: 1e-6}}
    env: {SEED: 010}
    options:
      model:
        small: {}
        large: {args: [--large]}
      parallel:
        none: {}
        ddp: {args: [--ddp], ranks: 2}
      overlap:
        off:
        on: {env: {OVERLAP: on}}
"""


@pytest.fixture
def suite(write):
    return lambda more="": load_suite(write(MATRIX + more))


def test_a_run_has_the_keys_of_all_its_values(suite):
    run = suite().run("modes+overlap=on+parallel=ddp+model=large")
    assert run.name == "modes+model=large+parallel=ddp+overlap=on"
    assert run.command == ["python", "train.py", "--large", "--ddp"]
    assert (run.spec.env, run.spec.ranks) == ({"SEED": "010", "OVERLAP": "on"}, 2)
    assert run.options == {"model": "large", "parallel": "ddp", "overlap": "on"}
    assert run.recipe.reference == "modes+plain"


def test_a_reference_takes_the_options_that_change_the_numbers(suite):
    loaded = suite("    reference_takes: [model]\n")
    assert loaded.run("modes+model=large+parallel=ddp").recipe.reference == "modes+model=large"
    assert {"modes+plain", "modes+model=large"} <= set(loaded.runs)


def test_a_known_defect_gets_one_run_and_guards_no_pair(suite):
    defect = "{reason: It crashes, findings: [crashed], error: boom}"
    loaded = suite(f"    overrides:\n      - {{where: {{parallel: ddp, overlap: on}}, known_defect: {defect}}}\n")
    assert loaded.runs_of_task("known-defects") == ["modes+parallel=ddp+overlap=on"]
    assert [name for name, run in loaded.runs.items() if run.spec.known_defect] == ["modes+parallel=ddp+overlap=on"]


def test_a_combination_can_have_a_name_of_its_own(suite):
    loaded = suite("    runs:\n      distributed: {options: {parallel: ddp}}\n")
    assert loaded.run("modes+parallel=ddp").name == "distributed"
    assert "distributed" in loaded.runs


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("    never:\n      - {paralel: ddp}\n", r":19: .*no option 'paralel'. Did you mean 'parallel'"),
        ("    never:\n      - {parallel: dp, overlap: on}\n", r":19: .*no value 'dp'. Did you mean 'ddp'"),
        ("    never:\n      - {parallel: ddp}\n", r":18: these rules leave no run with parallel=ddp"),
        ("    reference: single\n", r":18: no run is called 'single'"),
        ("      extra:\n        none: {arg: [x]}\n", r":19: unknown key 'arg'. Did you mean 'args'"),
    ],
)
def test_a_mistake_is_refused_with_its_line(suite, more, message):
    with pytest.raises(UsageError, match=message):
        suite(more)


def test_a_run_that_is_ruled_out_has_no_name(suite):
    with pytest.raises(UsageError, match="`never` in the matrix modes rules it out"):
        suite("    never:\n      - {parallel: ddp, overlap: on}\n").run("modes+parallel=ddp+overlap=on")
