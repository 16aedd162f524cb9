"""The set-up scripts, in a miniature clone whose packages are empty wheels. Nothing is downloaded."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT

BACKEND = """
import shutil

def build_editable(folder, *_, **__):
    return shutil.copy("checker-1-py3-none-any.whl", folder).rpartition("/")[2]
"""
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


def wheel(folder, name, version, files=(), requires=""):
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files = dict(files) | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"]))
    return path


@pytest.fixture
def clone(tmp_path, monkeypatch):
    clone, wheels = tmp_path / "a clone", tmp_path / "wheels"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    (clone / "accuracy").mkdir()
    (clone / "setup.cfg").touch()
    (clone / "backend.py").write_text(BACKEND)
    (clone / "pyproject.toml").write_text(PROJECT)
    (clone / "requirements.lock").write_text("paddlepaddle==3.3.1\nuv==1\n")
    echo = "import sys; print(*sys.argv[1:], sep='|')"
    wheel(clone, "checker", "1", {"accuracy/__init__.py": "", "accuracy/update.py": echo})
    wheel(wheels, "uv", "1")
    wheel(wheels, "paddlepaddle", "3.3.1", {"paddle/__init__.py": "print('cpu')"})
    (tmp_path / "empty").mkdir()
    for name in [name for name in os.environ if name.startswith(("PIP_", "PYTHONPATH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "empty").as_uri())
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PYTHON", sys.executable)
    return clone


def run(clone, script, *args):
    return subprocess.run([clone / "scripts" / script, *args], capture_output=True, text=True)


def installed_build(clone):
    return subprocess.check_output([clone / ".venv/bin/python", "-c", "import paddle"], text=True).strip()


def test_a_gpu_build_is_installed_from_an_index_and_outlives_a_new_lock_and_a_wrong_address(clone, tmp_path):
    index = tmp_path / "index"
    gpu = {"paddle/__init__.py": "import cublas; print('gpu')"}
    for path in (
        wheel(index / "paddlepaddle-gpu", "paddlepaddle_gpu", "3.3.0", gpu, "Requires-Dist: cublas\n"),
        wheel(index / "cublas", "cublas", "12", {"cublas.py": ""}),
    ):
        (path.parent / "index.html").write_text(f'<a href="{path.name}">{path.name}</a>')

    first = run(clone, "first_truth.sh", index.as_uri(), "--task", "dp")
    assert first.stdout == f"--log-root|{clone}/logs|--gpus|all|--reason|First baseline on this GPU|--task|dp\n"
    assert {line.partition(":")[0] for line in first.stderr.splitlines()} == {"set-up"}
    assert installed_build(clone) == "gpu"

    wrong = run(clone, "first_truth.sh", (tmp_path / "empty").as_uri())
    assert wrong.returncode == 3
    assert "An index must have paddlepaddle-gpu 3.3" in wrong.stderr

    wheel(tmp_path / "wheels", "added", "1", {"added.py": ""})
    (clone / "requirements.lock").write_text("added==1\npaddlepaddle==3.3.1\nuv==1\n")
    assert run(clone, "setup.sh").returncode == 0
    assert installed_build(clone) == "gpu"
    assert list(clone.glob(".venv/lib/*/site-packages/added.py"))
    assert run(clone, "setup.sh").stderr == ""

    (clone / ".venv/bin/python").unlink()
    assert "would remove your build of Paddle" in run(clone, "setup.sh").stderr
    assert list(clone.glob(".venv/lib/*/site-packages/cublas.py"))


@pytest.mark.parametrize(
    ("args", "message"),
    [(["--paddle"], "usage"), (["--paddle", "cu126"], "not 'cu126'"), (["--paddle=no.whl"], "there is no file no.whl")],
)
def test_a_wrong_source_is_refused_before_anything_is_built(clone, args, message):
    assert message in run(clone, "setup.sh", *args).stderr
    assert not (clone / ".venv").exists()


@pytest.mark.parametrize(("args", "code"), [([], 3), (["--bisect", "--log-root", "nights"], 125)])
def test_a_failed_set_up_leaves_no_earlier_night_as_the_latest(clone, monkeypatch, args, code):
    logs = Path("nights") if args else clone / "logs"
    (logs / "2026-01-05T020000").mkdir(parents=True)
    (logs / "latest").symlink_to("2026-01-05T020000")
    monkeypatch.setenv("PYTHON", "false")
    assert run(clone, "nightly.sh", *args).returncode == code
    assert [path.name for path in logs.iterdir()] == ["2026-01-05T020000"]


def test_a_night_locates_its_regressions_unless_it_is_bisecting(clone):
    (clone / "scripts" / "setup.sh").write_text("")
    (clone / ".venv" / "bin").mkdir(parents=True)
    (clone / ".venv" / "bin" / "python").symlink_to(shutil.which("echo"))
    assert (
        run(clone, "nightly.sh", "--all").stdout
        == f"-m accuracy.check --reports --locate --explore 12 --log-root {clone}/logs --all\n"
    )
    assert "--locate" not in run(clone, "nightly.sh", "--bisect").stdout


def test_a_night_that_is_stopped_in_set_up_leaves_no_earlier_report(clone):
    (clone / "scripts" / "setup.sh").write_text('kill -TERM "$PPID"')
    Path("my night.xml").write_text('<testsuite name="accuracy.runs"/>')
    for name in "night.json", "weights.json":
        Path(name).write_text('{\n  "schema": 1,\n  "verdict": "pass"\n}')
    Path("notes.md").write_text("My own notes")
    reports = ["--junit", "my night.xml", "--json=night.json", "--markdown", "notes.md"]
    run(clone, "nightly.sh", *reports, "--", "--json", "weights.json")
    assert sorted(path.name for path in Path().glob("*.*")) == ["notes.md", "weights.json"]
