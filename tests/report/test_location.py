"""What a report says about the first wrong tensor."""

from pathlib import Path

import pytest

from accuracy.report.text import details
from accuracy.results.findings import Finding, Kind
from accuracy.results.location import Location, Phase
from accuracy.results.model import RunResult


def report(kind, phase, name="head.weight"):
    sizes = {"size": 0.5, "noise": 1e-5, "compared": 9, "tensors": 9}
    location = Location(step=1, phase=phase, name=name, ranks=(0, 1), detail="Wrong.", source="model.py:7", **sizes)
    findings = (Finding(kind=kind, message="it moved"),)
    run = RunResult(name="dp", task="dp", log_dir=Path("logs"), findings=findings, location=location)
    return " ".join(" ".join(details(run)).split())


@pytest.mark.parametrize(
    ("kind", "phase", "blames_the_module"),
    [
        (Kind.RANKS_DISAGREE, Phase.GRADIENT, False),
        (Kind.RANKS_DISAGREE, Phase.FORWARD, True),
        (Kind.OUT_OF_TOLERANCE, Phase.GRADIENT, True),
    ],
)
def test_a_wrong_gradient_on_ranks_that_disagree_is_blamed_on_its_reduction(kind, phase, blames_the_module):
    said = report(kind, phase=phase)
    assert ("Code: model.py:7" in said) == blames_the_module
    assert ("look at how it is reduced" in said) != blames_the_module


def test_a_module_that_has_only_an_index_is_called_a_module():
    assert "step 1, forward, module 3" in report(Kind.OUT_OF_TOLERANCE, phase=Phase.FORWARD, name="3")
