"""How the probe gets into a trainer, and what it says where it cannot."""

import sys
from pathlib import Path

import pytest

PRINTS = "for step in range(1, 31): print(f'step={{step}} loss={{9 - step / 7:.{}f}}')"


def init(cli, *arguments):
    return cli("init", "--probe", "--", sys.executable, *arguments)


def test_a_sitecustomize_of_the_users_own_still_runs(cli, monkeypatch):
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("import builtins\nbuiltins.CUSTOMIZED = 'yes'\n")
    monkeypatch.setenv("PYTHONPATH", f"{Path('own').absolute()}:{Path(__file__).parents[1]}")
    init(cli, "-c", "import sys; open('seen', 'w').write(f\"{CUSTOMIZED} {'_accuracy_probe' in sys.modules}\")")
    assert Path("seen").read_text() == "yes True"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["-I", "-c", "pass"], "or use python -I"),
        (["-c", "import torch; open('went on', 'w')"], "it does not know torch 1.13.1"),
        (["-c", "import paddle; open('went on', 'w')"], "it does not know paddle 3.9.0"),
    ],
)
def test_where_it_cannot_see_nothing_is_written_and_the_reason_given(cli, arguments, reason):
    Path("torch.py").write_text("__version__ = '1.13.1'")
    Path("paddle.py").write_text("__version__ = '3.9.0'")
    outcome = init(cli, *arguments)
    assert (outcome.code, Path("accuracy.yaml").exists()) == (3, False)
    assert reason in outcome.text
    assert Path("went on").exists() == ("-I" not in arguments)


def test_a_printed_log_is_no_pass_for_a_run_with_the_probe(cli):
    assert cli("init", "--steps", "30", "--", sys.executable, "-c", PRINTS.format(8)).code == 0
    Path("accuracy.yaml").write_text(Path("accuracy.yaml").read_text() + "defaults: {probe: true}\n")
    outcome = cli("check")
    assert outcome.code == 3
    assert "the probe saw no training" in outcome.text


def test_a_crash_shows_the_trainers_error_and_not_the_probes(cli):
    outcome = init(cli, "-c", "raise ValueError('no such data set')")
    assert "no such data set" in outcome.text
    assert "the probe saw" not in outcome.text


@pytest.mark.parametrize(("program", "suggests"), [("pass", True), (PRINTS.format(3), True), (PRINTS.format(8), False)])
def test_plain_init_suggests_it_for_no_rows_or_few_digits(cli, program, suggests):
    assert ("init --probe" in cli("init", "--", sys.executable, "-c", program).text) == suggests
