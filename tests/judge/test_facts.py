"""Named fact sets and the default script."""

import pytest

from accuracy.errors import AccuracyError
from accuracy.suite.load import load_suite

SUITE = """
schema: 1
scripts: jobs
fact_sets:
  small: {size: {max: 1}, kind: {equals: a}, depth: {equals: 1}}
  large: {size: {max: 9}}
runs:
  train: {steps: 2, limits: {loss: {atol: 0}}, proves: [small, large], facts: {kind: {equals: b}}}
  other: {reference: train, command: [python, other.py]}
"""


def load(folder, text):
    (folder / "jobs").mkdir()
    (folder / "jobs" / "train.sh").touch()
    (folder / "suite.yaml").write_text(text)
    return load_suite(folder / "suite.yaml")


def test_later_rules_override_and_only_a_run_without_a_command_gets_the_script(tmp_path):
    train, other = (run.spec for run in load(tmp_path, SUITE).runs.values())
    assert (train.facts["size"].max, train.facts["kind"].equals, train.facts["depth"].equals) == (9, "b", "1")
    assert (train.script, other.script, other.facts) == ("jobs/train.sh", None, {})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("[small, large]", "[small, lage]", "no fact set is called 'lage'.*large"), (": jobs", ": gone", "gone/train.sh")],
)
def test_a_missing_set_or_script_is_refused(tmp_path, old, new, said):
    with pytest.raises(AccuracyError, match=said):
        load(tmp_path, SUITE.replace(old, new))
