"""The families' records against the matrices that run them, and the known defects against their page."""

import pytest
import yaml
from support import ROOT

from accuracy.suite.load import load_suite
from accuracy.workloads.models.records import FAMILIES, RECORDS

SUITE = load_suite()
MATRICES = [yaml.safe_load((ROOT / f"scripts/matrix/{name}.yaml").read_text()) for name in ("families", "finetuning")]
DEFECT_RUNS = SUITE.select(["known-defects"])


@pytest.mark.parametrize("name", FAMILIES)
def test_the_matrix_has_a_family_with_its_variants_and_a_step_for_each_setting(name):
    record, values = FAMILIES[name], MATRICES[0]["options"]["family"]
    assert values[name]["steps"] == 3 + bool(record.dropout) + len(record.changes) + len(record.variants)
    assert {f"{name}-{variant}" for variant in record.variants} <= values.keys()


def test_no_case_is_left_out_as_failing_without_a_marked_run():
    arguments = [run.spec.args for run in DEFECT_RUNS]
    marked = {args[args.index("--only") + 1] for args in arguments if "--only" in args}
    assert {case for record in RECORDS.values() for case in record.fails} <= marked


def test_fine_tuning_has_the_limits_of_the_families():
    assert MATRICES[0]["facts"] == MATRICES[1]["facts"]


def test_the_page_of_defects_names_every_named_run():
    page = (ROOT / "docs" / "built-in" / "defects.md").read_text()
    names = [run.name.removeprefix("acc_defect_") for run in DEFECT_RUNS if run.name.startswith("acc_defect_")]
    assert [name for name in names if f"`{name}`" not in page] == []
