import shutil
import subprocess
import tempfile

import pytest
from support import commit_all
from toy_project import MODEL, TRAINER, write, write_suite


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, scratch):
    # Asking each run's Python for its packages would take a fifth of these tests' time.
    monkeypatch.setattr("accuracy.launch.trainer.Trainer._ask", lambda *_: "")
    folder = tmp_path / "my project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    # An edit within a second of the last, and of the same length, would leave stale bytecode.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    write("train.py", TRAINER)
    write("toy/__init__.py", "")
    write("toy/model.py", MODEL)
    write_suite()
    return folder


@pytest.fixture
def base(cli):
    """Commit the project with a truth, and return a check against that commit."""

    def commit(*options, with_truth=False):
        if with_truth:
            assert cli("update", "--reason", "First", *options).code == 0
        ref = commit_all("Base")
        return lambda *more: cli("check", "--base", ref, *options, *more)

    return commit


@pytest.fixture
def namespace():
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this system allows no private mount namespace")
