"""The command line, JUnit, Markdown and the unittest cases."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import CORE_RUNS, HOSTILE, ROOT, accuracy_process
from toy_logs import files, rows

from accuracy.cli.main import main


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
    assert HOSTILE in " ".join(out.split())
    assert not {"\x07", "\x1b"} & set(out)


def test_a_long_check_lists_only_the_tasks_that_failed(cli, gate):
    names = [f"mode{number}" for number in range(14)]
    gate(**{name: {} for name in names})
    files(**{name: rows() for name in names})
    passed = cli("check")
    assert (passed.code, "mode" in passed.out) == (0, False), passed.text
    assert len(passed.out.splitlines()) <= 6
    files(mode3=rows(loss={5: "4.3"}))
    failed = cli("check")
    assert "mode3 1 regression" in failed.text
    assert "mode4" not in failed.out


def test_a_failure_fits_80_columns_but_for_what_must_be_copied_whole(red_night):
    wide = [line.split()[0] for line in red_night.check().out.splitlines() if len(line) > 80]
    assert set(wide) <= {"Log:", "Logs:", "Reproduce:", "Intended?"}


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_it_asks_for_none(red_night, monkeypatch, no_color):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": no_color}.items():
        monkeypatch.setenv(name, value)
    assert ("31m" in red_night.check().out) == (not no_color)


def test_junit_has_only_what_the_schema_of_jenkins_allows(red_night):
    red_night.check("--junit", "junit.xml")
    allowed = {
        "testsuites": {"name", "time", "tests", "failures", "errors"},
        "testsuite": {"name", "time", "tests", "failures", "errors", "skipped", "timestamp", "file"},
        "testcase": {"name", "time", "classname"},
        "failure": {"type", "message"},
        "error": {"type", "message"},
    }
    for element in ElementTree.parse("junit.xml").iter():
        assert set(element.attrib) <= allowed.get(element.tag, set()), element
    assert set(ElementTree.parse("junit.xml").find("testsuite").attrib) >= {"name", "tests", "failures", "errors"}


def test_markdown_is_added_to_the_job_summary_and_keeps_foreign_text_in_code(red_night, monkeypatch):
    Path("summary.md").write_text("Earlier step")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    red_night.check("--markdown", "report.md")
    report = Path("report.md").read_text()
    assert Path("summary.md").read_text() == f"Earlier step\n{report}"
    page = MarkdownIt("commonmark").enable("table").render(report)
    assert page.count("<tr>") == 1 + len(CORE_RUNS)
    assert "&lt;script&gt;" in page
    assert not [tag for tag in ("<script", "<img", "<a ", "<b>") if tag in page]


@pytest.mark.parametrize(
    "content", ["step,loss,=cmd|x,@a,+b,-c\n1,2.5,1,2,3,4\n", '{"step": 1, "loss": 2.5, "=A1": 3}\n']
)
def test_no_column_name_is_a_spreadsheet_formula(cli, write, content):
    header = next(csv.reader(cli("parse", write(content), "--csv").out.splitlines()))
    assert len(header) > 4
    assert not [name for name in header if name.startswith(("=", "+", "-", "@"))]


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
        (["--max_lr", "1"], "unrecognized arguments"),
        (["--seed", "1"], "put it after --"),
        (["--shard", "0/2"], "counts from 1"),
    ],
)
def test_wrong_usage_exits_2(cli, args, said):
    outcome = cli("check", *args)
    assert outcome.code == 2
    assert said in outcome.err


def test_a_bug_of_ours_is_neither_a_pass_nor_a_regression(monkeypatch, capsys):
    monkeypatch.setattr("accuracy.commands.check.check", lambda _: 1 / 0)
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
