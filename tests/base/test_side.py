"""Each side trains its own code, with a mount namespace and without one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, accuracy_process, commit_all, git, replace_in
from toy_project import MODEL, TRAINER, notices, plant_bug, write, write_suite

FINDER = """\
import sys
from importlib.util import spec_from_file_location
class Finder:
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {folder!r} + "/__init__.py") if name == "toy" else None
sys.meta_path.append(Finder)
"""


@pytest.fixture
def site_packages(project):
    """The package moves to src/, and the run trains in an ignored virtual environment inside the project."""
    Path("src").mkdir()
    Path("toy").rename("src/toy")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    write(".venv/.gitignore", "*")
    write_suite(command=[".venv/bin/python", "train.py"])
    return next(project.glob(".venv/lib/*/site-packages"))


@pytest.fixture(params=["namespace", "no namespace"])
def has_namespace(request, monkeypatch):
    if request.param == "no namespace":
        monkeypatch.setenv("ACCURACY_HOST_MOUNTS", "1")
    else:
        request.getfixturevalue("namespace")
    return request.param == "namespace"


@pytest.mark.parametrize("way", ["path file", "finder", "a linked PYTHONPATH", "sys.path", "suite"])
def test_with_no_namespace_imports_are_led_to_each_side(base, project, site_packages, monkeypatch, way):
    monkeypatch.setenv("ACCURACY_HOST_MOUNTS", "1")
    source = project / "src"
    if way == "path file":
        write(site_packages / "toy.pth", str(source))
    elif way == "finder":
        write(site_packages / "toy_finder.py", FINDER.format(folder=str(source / "toy")))
        write(site_packages / "toy.pth", "import toy_finder")
    elif way == "a linked PYTHONPATH":
        (project.parent / "link").symlink_to(project)
        monkeypatch.setenv("PYTHONPATH", str(project.parent / "link" / "src"))
    elif way == "sys.path":
        write("train.py", f"import sys; sys.path.insert(0, {str(source)!r})\n{TRAINER}")
    else:
        write_suite(command=[".venv/bin/python", str(project / "train.py")], env={"PYTHONPATH": str(source)})
    check = base()
    plant_bug("src/toy/model.py")
    run = check().run("train")
    assert (run["first_bad_step"], [change["name"] for change in run["changes"]]) == (3, ["commit"])


@pytest.mark.parametrize("way", ["replaced PYTHONPATH", "open", "source"])
def test_the_working_trees_own_path_gives_the_base_its_own_files_or_no_pass(
    base, project, site_packages, has_namespace, way
):
    write(site_packages / "toy.pth", str(project / "src"))
    write("env.sh", "export OFFSET=0")
    if way == "replaced PYTHONPATH":
        write_suite(command=["bash", "-c", "PYTHONPATH=elsewhere .venv/bin/python train.py"])
    elif way == "open":
        write(
            "train.py",
            TRAINER.replace("from toy.model import loss", f"exec(open('{project}/src/toy/model.py').read())"),
        )
    else:
        (project.parent / "link").symlink_to(project)
        write("run.sh", "source ../link/env.sh; .venv/bin/python train.py")
        write_suite(command=["bash", "run.sh"])
    plant_bug("src/toy/model.py", "int(__import__('os').environ.get('OFFSET', 0))")
    check = base()
    if way == "source":
        write("env.sh", "export OFFSET=1")
    else:
        plant_bug("src/toy/model.py")
    outcome = check()
    assert outcome.kinds("train") == {"out_of_tolerance" if has_namespace else "broken_base"}
    assert ("no private mount namespace" in notices(outcome)) != has_namespace


@pytest.mark.parametrize("way", ["fresh", "renamed", "stale", "older"])
def test_an_installed_copy_is_no_pass(base, site_packages, way):
    package = "renamed" if way == "renamed" else "toy"
    write("train.py", TRAINER.replace("toy.model", f"{package}.model"))
    check = base()
    shutil.copytree("src/toy", site_packages / package)
    plant_bug("src/toy/model.py")
    if way != "stale":
        write(
            site_packages / package / "model.py",
            f"# Older\n{MODEL}" if way == "older" else Path("src/toy/model.py").read_text(),
        )
    outcome = check()
    assert (outcome.code, "pip install -e" in outcome.text) == (3, True)
    assert ("change_not_trained" in outcome.kinds("train")) == (way in ("stale", "older"))


@pytest.mark.parametrize("keeps_our_hook", [True, False])
def test_a_change_in_a_worktree_is_no_pass_if_the_main_clone_is_trained(
    cli, project, site_packages, monkeypatch, keeps_our_hook
):
    write(site_packages / "toy.pth", str(project / "src"))
    write_suite(
        command=[*([] if keeps_our_hook else ["env", "PYTHONPATH="]), "../my project/.venv/bin/python", "train.py"]
    )
    commit_all("Base")
    git("worktree", "add", "../feature")
    monkeypatch.chdir("../feature")
    plant_bug("src/toy/model.py")
    outcome = cli("check", "--base", "HEAD")
    assert (outcome.code, outcome.kinds("train")) == (3, {"change_not_trained"})
    assert "another checkout" in outcome.text


def test_a_file_of_another_repository_with_a_changed_files_name_is_no_leak(base, monkeypatch, project):
    write("../model/config.json", "{}")
    monkeypatch.chdir("../model")
    commit_all("A model")
    monkeypatch.chdir(project)
    write("config.json", "[1]")
    write("train.py", f"open('../model/config.json').read()\n{TRAINER}")
    check = base()
    write("config.json", "[2]")
    assert check().code == 0


def test_a_module_that_the_change_copies_from_an_installed_package_is_no_leak(base, site_packages):
    shutil.move("src/toy", site_packages)
    check = base()
    write("model.py", MODEL)
    replace_in(Path("train.py"), "toy.model", "model")
    git("add", "model.py")
    assert check().code == 0


def test_logs_are_found_wherever_a_run_writes_them_and_name_the_working_tree(base, project, has_namespace):
    (project.parent / "outside").mkdir()
    write("train.py", f"import os; print('fact folder=' + os.getcwd().replace(' ', '_'))\n{TRAINER}")
    runs = {
        name: {"command": ["bash", "-c", f"'{sys.executable}' train.py >'{log}'"], "logs": [log], "reference": "train"}
        for name, log in {"relative": "a.log", "absolute": f"{project}/b.log", "outside": "../outside/c.log"}.items()
    }
    write_suite(others=runs)
    assert base()().code == 0
    assert not list(project.glob("*.log"))
    assert (project.parent / "outside/c.log").exists() != has_namespace
    assert f"folder={project.parent}/" in Path("logs/latest/train/workerlog.0").read_text()


def test_the_trainers_own_sitecustomize_still_starts(base, project, monkeypatch):
    write("hooks/sitecustomize.py", "import builtins; builtins.OFFSET = 1")
    replace_in(Path("toy/model.py"), "6.1)", "6.1) + OFFSET")
    monkeypatch.setenv("PYTHONPATH", str(project / "hooks"))
    check = base()
    write("hooks/sitecustomize.py", "import builtins; builtins.OFFSET = 2")
    assert check().run("train")["max_abs_diff"] == pytest.approx(1)


def test_the_built_in_workloads_come_from_the_base_in_this_projects_own_repository(project, monkeypatch):
    shutil.copytree(ROOT / "accuracy", "accuracy", ignore=shutil.ignore_patterns("__pycache__", "workloads"))
    write("accuracy/workloads/toy.py", MODEL + TRAINER.replace("from toy.model import loss", ""))
    write("scripts/toy.sh", '"$ACCURACY_PYTHON" "$ACCURACY_PACKAGE/workloads/toy.py"')
    write_suite("scripts/suite.yaml", command=None, script="toy.sh", cwd=None)
    Path("accuracy.yaml").unlink()
    # The base's guard could not start a run, and must not be the one that does.
    guard = Path("accuracy/launch/guard.py").read_text()
    write("accuracy/launch/guard.py", "raise SystemExit('the guard of the base')")
    commit_all("Base")
    write("accuracy/launch/guard.py", guard)
    plant_bug("accuracy/workloads/toy.py")
    monkeypatch.setenv("PYTHONPATH", str(project))
    outcome = accuracy_process("accuracy.check", "--base", "HEAD")
    assert outcome.code == 1, outcome.text
    assert "first bad step 3" in outcome.text
