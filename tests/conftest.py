import itertools
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import settings
from support import DATA, HOSTILE, Night, Outcome, read_report
from toy_logs import files, rows

from accuracy.cli.main import main
from accuracy.parsing.log import read_log

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The matrix must be trained once, and the other training tests take turns, since some use fixed ports."""
    with_matrix = {item.path for item in items if "matrix" in item.fixturenames}
    for item in items:
        group = "training" if item.path.parent.name == "training" else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("matrix" if item.path in with_matrix else group))


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture
def cli(capsys, tmp_path):
    """Run a command in this process. Those that have a JSON report also give it."""

    def run(command, *args):
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        extra = ["--json", report] if command in ("check", "compare", "merge", "history", "faults", "calibrate") else []
        code = main([command, *map(str, [*extra, *args])])
        outcome = Outcome(code, *capsys.readouterr(), read_report(report))
        assert "this is a bug" not in outcome.err, outcome.err
        return outcome

    return run


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a new file."""
    numbers = itertools.count()

    def save(content):
        path = tmp_path / f"file{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def parsed(write):
    return lambda content: read_log(write(content))


@pytest.fixture
def night(tmp_path, cli):
    for name in "night", "groundtruth":
        shutil.copytree(DATA / name, tmp_path / name)
    return Night(tmp_path / "night", tmp_path / "groundtruth", cli)


@pytest.fixture
def red_night(night):
    """A regression, and a crash whose message would be markup in every report."""
    night.shift(1e-3, "acc_dp_static", steps=range(2, 21))
    night.edit(lambda text: f"{text}ValueError: \x07\x1b]0;{HOSTILE}\n", "acc_mp_static", rank=1)
    night.set_status("acc_mp_static", state="exited", exit_code=1)
    return night


@pytest.fixture
def gate(cli):
    """Write a suite whose reference `a` prints a.log, with further runs, and record its truth."""

    def make(limits=("loss",), truth=None, own=None, top=None, **others):
        files(a=truth or rows())
        reference = {"command": ["cat", "a.log"], "steps": 8, "limits": {name: {"atol": 1e-5} for name in limits}}
        runs = {"a": reference | (own or {})}
        runs |= {name: {"command": ["cat", f"{name}.log"], "reference": "a"} | keys for name, keys in others.items()}
        Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": runs} | (top or {}), sort_keys=False))
        outcome = cli("update", "--task", "a", "--reason", "First")
        assert outcome.code == 0, outcome.text

    return make
