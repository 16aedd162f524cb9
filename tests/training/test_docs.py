"""The commands that the docs show. They run for real, on scripts that replay tonight's real logs."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import PAGES, code_blocks

from accuracy.cli.arguments import parse
from accuracy.suite.load import load_suite

COMMAND = re.compile(r"(?:^|git bisect run )(?:python -m )?accuracy[ .](?!test_tasks)(.*)", re.MULTILINE)
# These need a GPU or a download, or have a test of their own. Only their options and tasks are checked.
NOT_RUN = re.compile(r"--gpus|gpt2|^faults|node0|--python|--base|--touching|--coverage|--probe")
TRAINER = "for step in range(1, 31): print(f'step={step} loss={9 - step / 10:.7f}')"


def commands(page):
    return COMMAND.findall("".join(code_blocks(page, "sh")))


@pytest.fixture
def workplace(cli, matrix):
    """The built-in suite, a night, and the files that the docs name."""
    cli("init", "--builtin")
    replay = f'cp {shlex.quote(str(matrix.logs))}/"${{ACCURACY_LOG_DIR##*/}}"/workerlog.* "$ACCURACY_LOG_DIR"'
    for script in Path("scripts/run.sh"), *Path("scripts").glob("acc_*.sh"):
        script.write_text(f"[[ $1 == --serve ]] || {replay}")
    for name in "logs/2026-01-05T020000", "downloads/night":
        shutil.copytree(matrix.logs, name)
    for name in "before.log", "after.log", "run.log", "workerlog.0", "golden.json":
        shutil.copy(matrix.logs / "acc_single_dygraph" / "workerlog.0", name)
    Path("logs/latest").symlink_to("2026-01-05T020000")


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_of_a_page(cli, workplace, page, monkeypatch, tmp_path_factory):
    for command in commands(page):
        words = shlex.split(command, comments=True)
        if NOT_RUN.search(command):
            load_suite().named(getattr(parse(words), "tasks", []))
            continue
        if words[0] == "init":
            own = tmp_path_factory.mktemp("own")
            for log in Path().glob("*.log"):
                shutil.copy(log, own)
            monkeypatch.chdir(own)
            Path("train.py").write_text(TRAINER)
        if "--failed" in words:
            cli("check", "--task", "mp", "--groundtruth", "none")
        outcome = cli(*words)
        assert outcome.code == 0, (command, outcome.text)
