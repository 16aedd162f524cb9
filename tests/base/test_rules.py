"""However a change edits the suite, its runs keep the base's rules, and the report names the edit."""

from pathlib import Path

import pytest
from toy_project import CALIBRATED, DEFECT, LIMITS, mode, write_suite

from accuracy.base.review import suite_notices
from accuracy.base.rules import Pairs, under_rules_of
from accuracy.suite.load import load_suite


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        ({"limits": LIMITS | {"loss": {"atol": 0.1}}}, "loosens the limit of loss: 1e-06 -> 0.1 (train, dp)"),
        ({"platform_limits": {"cpu": {"loss": {"rtol": 0.1}}}}, "loosens the limit of loss on cpu: 1e-06 -> 10%"),
        (
            {"top": {"calibrated": {"cpu": {"dp": CALIBRATED | {"limits": {"loss": {"atol": 1}}}}}}},
            "loosens the limit of loss on cpu: 1e-06 -> 1 (dp)",
        ),
        (
            {
                "top": {
                    "calibrated": {"cpu": {"dp": CALIBRATED | {"flags": ["--amp"], "limits": {"loss": {"atol": 1}}}}}
                }
            },
            "loosens the limit of loss on cpu with --amp: 1e-06 -> 1 (dp)",
        ),
        ({"limits": {"loss": "noise"}}, "loosens the limit of loss: 1e-06 -> noise"),
        ({"limits": {"loss": {"atol": 1e-6}}}, "stops checking lr"),
        ({"segments": "last"}, "edits how the logs are read: segments (train)"),
        ({"others": mode("dp", known_defect=DEFECT)}, 'marks a known defect: "Known" (dp)'),
        ({"others": {"renamed": mode("dp", limits={"loss": {"atol": 1}})["dp"]}}, "renames the run dp (renamed)"),
    ],
)
def test_a_run_keeps_the_bases_rules(suite, said):
    write_suite("base.yaml", others=mode("dp"))
    write_suite(**{"others": mode("dp")} | suite)
    base, change = load_suite(Path("base.yaml")), load_suite()
    pairs = Pairs(change, base, tasks=[], all_tasks=False)
    *_, run = change.runs.values()
    held = under_rules_of(pairs.same_run(run.name), run)
    assert (held.limits("cpu"), held.calibrations("cpu"), held.spec.known_defect) == (
        base.run("dp").limits("cpu"),
        [],
        None,
    )
    assert said in " ".join(suite_notices(change, pairs))


def test_a_new_mode_succeeds_a_removed_one_only_if_it_adds_to_its_command():
    write_suite("base.yaml", others=mode("dp"))
    write_suite(others=mode("fp16") | {"quiet": mode("dp", args=["--quiet"])["dp"]})
    pairs = Pairs(load_suite(), load_suite(Path("base.yaml")), tasks=[], all_tasks=False)
    assert (pairs.same_run("fp16"), pairs.same_run("quiet").name, pairs.removed) == (None, "dp", [])


def test_a_change_cannot_end_a_run_earlier_than_the_base_does():
    write_suite("base.yaml", others=mode("dp", last_step=4))
    write_suite(others=mode("dp", last_step=2))
    base, change = load_suite(Path("base.yaml")), load_suite()
    assert list(under_rules_of(base.run("dp"), change.run("dp")).steps) == [1, 2, 3, 4]
    assert "stops checking steps 3" in " ".join(suite_notices(change, Pairs(change, base, tasks=[], all_tasks=False)))
