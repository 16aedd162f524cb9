"""The command line, JUnit and the unittest cases."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import CORE_RUNS, ROOT, accuracy_process

from accuracy.cli.main import main


@pytest.fixture
def red_night(night):
    night.shift(1e-3, "acc_dp_static", steps=range(2, 21))
    night.edit(lambda text: text + "ValueError: \x07\x1b]0;<b>[red]]]>\n", "acc_mp_static", rank=1)
    night.set_status("acc_mp_static", state="exited", exit_code=1)
    return night


def outcomes(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): [tag for tag in ("failure", "error") if case.find(tag) is not None] for case in cases}


def test_junit_has_a_case_a_run(red_night):
    red_night.check("--junit", "out/junit.xml")
    expected = {name: [] for name in CORE_RUNS} | {"acc_dp_static": ["failure"], "acc_mp_static": ["error"]}
    assert outcomes("out/junit.xml") == expected
    failure = ElementTree.parse("out/junit.xml").find(".//failure")
    assert failure.get("message") == "acc_dp_static: regression, first bad step 2, 19 of 20 steps"


def test_text_from_a_log_stays_text(red_night):
    out = red_night.check().out
    assert "<b>[red]]]>" in out
    assert not {"\x07", "\x1b"} & set(out)


@pytest.mark.parametrize("runner", [["unittest"], ["xmlrunner", "--output-file"]])
def test_the_tasks_are_unittest_cases(red_night, tmp_path, runner):
    arguments = f"--logs {red_night.logs} --groundtruth {red_night.groundtruth}"
    xml = [tmp_path / "cases.xml"] if len(runner) > 1 else []
    outcome = accuracy_process(*runner, *xml, cwd=ROOT, env=os.environ | {"ACCURACY_ARGS": arguments})
    assert "Ran 4 tests" in outcome.err
    assert "FAILED (failures=1, errors=1)" in outcome.err
    for path in xml:
        assert outcomes(path) == {"test_single": [], "test_dp": ["failure"], "test_sharding": [], "test_mp": ["error"]}


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--task", "shardng"], "Did you mean 'sharding'?"),
        (["--logs", "nowhere"], "is not a folder"),
        (["--logs", ".", "--", "--seed", "1"], "would have no effect"),
        (["--suite", "nowhere.yaml"], "cannot read nowhere.yaml"),
        (["--python", "nowhere"], "is not an executable"),
        (["--timeout", "nan"], "above 0"),
        (["--segments", "0"], "is not last, stitch"),
        (["--seed", "1"], "unrecognized arguments"),
    ],
)
def test_wrong_usage_exits_2(cli, args, said):
    outcome = cli("check", *args)
    assert outcome.code == 2
    assert said in outcome.err


def test_a_bug_of_ours_is_neither_a_pass_nor_a_regression(monkeypatch, capsys):
    monkeypatch.setattr("accuracy.flows.check.check", lambda _: 1 / 0)
    assert main(["check"]) == 3
    assert "this is a bug" in capsys.readouterr().err


def test_a_pass_whose_report_cannot_be_written_is_broken(night, tmp_path):
    assert night.check("--junit", tmp_path).code == 3


def test_a_closed_pipe_does_not_change_the_verdict(night):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "accuracy", "check", "--logs", night.logs, "--groundtruth", night.groundtruth]
    assert subprocess.run(command, stdout=writer).returncode == 0
    os.close(writer)


def test_help_imports_nothing_heavy():
    outcome = accuracy_process("accuracy.check", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "--task" in outcome.out
    assert not [name for name in ("pandas", "pydantic", "paddle", "rich") if name in outcome.err]
