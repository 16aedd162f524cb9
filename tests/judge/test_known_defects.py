"""Known defects, and facts that are numbers."""

from xml.etree import ElementTree

import pytest
from support import GOOD_SCRIPT, printing, replace_in, write_suite

MARKER = {"reason": "it rounds", "findings": ["out_of_tolerance"], "metric": "loss", "first_bad_step": 2}


def marked(folder, script):
    suite = write_suite(folder, {"good": GOOD_SCRIPT, "defect": script})
    replace_in(suite, "script: defect.sh", f"script: defect.sh\n    known_defect: {MARKER | {'max_abs_diff': 0.1}}")
    return suite


def test_a_defect_that_fails_as_recorded_is_a_skip(cli, tmp_path):
    outcome = cli("check", "--suite", marked(tmp_path, printing(0.8, 0.8, 0.7)), "--junit", "junit.xml")
    assert (outcome.code, outcome.report["verdict"], outcome.run("defect")["verdict"]) == (0, "pass", "known_defect")
    assert "Known defect: it rounds" in outcome.out
    assert ElementTree.parse("junit.xml").find(".//testcase[@name='defect']/skipped") is not None


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (GOOD_SCRIPT, "has started to pass"),
        (printing(0.9, 0.8, 0.7), "first bad step is 1, not 2"),
        (printing(0.8, 1.7, 0.7), "off by 1, not 0.1"),
        (printing(0.8, 0.8, float("nan")), "non_finite"),
        (printing(0.8, 0.8, 0.7) + "; exit 1", "crash"),
    ],
)
def test_any_other_outcome_is_broken_and_names_the_marker(cli, tmp_path, script, said):
    outcome = cli("check", "--suite", marked(tmp_path, script))
    assert (outcome.code, outcome.run("defect")["verdict"]) == (3, "broken")
    assert said in outcome.text
    assert "runs.defect.known_defect" in outcome.text


@pytest.mark.parametrize(("logged", "code"), [("error=1e-13", 0), ("error=1e-11", 1), ("error=nan", 1), ("other=0", 3)])
def test_a_bound_on_a_fact(cli, tmp_path, logged, code):
    script = f'{GOOD_SCRIPT}; echo "fact {logged}" >>"$ACCURACY_LOG_DIR/workerlog.0"'
    suite = write_suite(tmp_path, {"a": script}, facts={"error": {"max": 1e-12, "otherwise": "regression"}})
    assert cli("check", "--suite", suite).code == code
