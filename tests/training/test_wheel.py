"""The built wheel, installed with plain pip and used from an empty folder."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from support import ROOT, accuracy_process

from accuracy.suite.load import load_suite

SUITE = load_suite()


def test_the_wheel_trains_from_an_empty_folder_and_never_writes_into_itself(tmp_path):
    ignored = shutil.ignore_patterns(".*", "logs", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, "source", ignore=ignored)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "./source"], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", *Path().glob("*.whl")], check=True)
    # Borrow the 2 GB of dependencies. The editable install there is a .pth file, which this does not run.
    packages = next(tmp_path.glob("env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "empty").mkdir()

    def contents():
        return {path: path.read_bytes() for path in (packages / "accuracy").rglob("*") if path.is_file()}

    def run(*args):
        return accuracy_process(*args, python=python, cwd="empty")

    before = contents()
    shipped = {str(path.relative_to(packages / "accuracy")) for path in before}
    for folder, start in ("accuracy", "source/accuracy"), ("groundtruth", "source"), ("scripts/matrix", "source"):
        sources = [path for path in Path("source", folder).rglob("*") if path.is_file()]
        assert {str(path.relative_to(start)) for path in sources} <= shipped
    assert len(run("accuracy", "list", "--all").out.splitlines()) == len(SUITE.select(SUITE.all_tasks))
    checked = run("accuracy.check", "--task", "acc_dp_dygraph", "--task", "components", "--task", "acc_llama_dp")
    assert checked.code == 0, checked.text
    refused = run("accuracy.update", "--reason", "Mine")
    assert refused.code == 2
    assert "--groundtruth" in refused.err
    assert contents() == before
    assert [path.name for path in Path("empty").iterdir()] == ["logs"]
