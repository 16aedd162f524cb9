"""`check --base`: a toy trainer in a real repository, and the changes that people propose to it."""

import datetime
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from support import HOSTILE, ROOT, accuracy_process, commit_all, git, replace_in, start_check, wait_for

TRAINER = """\
import sys
from toy.model import loss
for step in range(1, 6):
    print(f"step={step} loss={loss(step, *sys.argv[1:]):.9f} lr=1.00000e-03")
"""
MODEL = "def loss(step, mode='single'):\n    return 9 / (step + 6.1)\n"
PYTHON = [sys.executable, "-s"]
LIMITS = {"loss": {"atol": 1e-6}, "lr": {"rtol": 1e-5}}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_suite(name="accuracy.yaml", others=None, top=None, **keys):
    run = {"command": [*PYTHON, "train.py"], "steps": 5, "limits": LIMITS} | keys
    write(name, yaml.safe_dump({"schema": 1, "runs": {"train": run, **(others or {})}, **(top or {})}, sort_keys=False))


def mode(name, **keys):
    return {name: {"command": [*PYTHON, "train.py", name], "reference": "train", **keys}}


def plant_bug(model="toy/model.py", where="step > 2"):
    replace_in(Path(model), "6.1)", f"6.1) + 0.001 * ({where})")


def notices(outcome):
    return " ".join(outcome.report["notices"])


def snapshot():
    """Every file of the checkout, those of .git included."""
    paths = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "logs")
    return {path: path.read_bytes() for path in paths}


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, scratch):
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


def test_a_harmless_change_passes_without_any_truth_and_is_no_night(cli, base, scratch):
    check = base()
    replace_in(Path("toy/model.py"), "9 /", "9.0 /")
    outcome = check()
    assert (outcome.code, outcome.run("train")["max_abs_diff"], outcome.run("train")["since"]) == (0, 0, "the base")
    commit = git("rev-parse", "--short=12", "HEAD").strip()
    assert outcome.report["notices"] == [
        f"The working tree was judged against the base, {commit}, under the base's limits."
    ]
    assert (outcome.report["base"], outcome.report["partial"]) == (commit, True)
    assert Path(f"logs/latest/base@{commit}/train/workerlog.0").is_file()
    assert cli("history").code == 3
    assert "`check --base`" in cli("merge", "logs/latest").text
    assert list(scratch.iterdir()) == []


def test_a_bug_that_rewrites_the_truth_is_red_until_it_is_accepted(cli, base):
    check = base(with_truth=True)
    plant_bug()
    unrecorded = check("--accept-new-truth")
    assert (unrecorded.code, unrecorded.run("train")["first_bad_step"]) == (1, 3)
    assert "accuracy.update --logs" in unrecorded.run("train")["update"]

    assert cli("update", "--reason", HOSTILE).code == 0
    assert cli("check").code == 0
    outcome = check("--reports")
    assert (outcome.code, outcome.run("train")["first_bad_step"]) == (1, 3)
    assert outcome.report["notices"][0].startswith(
        f'The change rewrites the truth of train on cpu (revision 1 -> 2). Reason given: "{HOSTILE}". '
        "Largest change of loss: 0.001 at step"
    )
    for report in "report.md", "report.html", "junit.xml":
        assert "The change rewrites the truth" in Path("logs/latest", report).read_text()
    markdown = Path("logs/latest/report.md").read_text()
    assert markdown.index("rewrites the truth") < markdown.index("| Task |")

    accepted = cli("check", *outcome.run("train")["update"].split("accuracy.check ")[1].split())
    assert (accepted.code, accepted.run("train")["truth_revision"]) == (0, 2)
    assert "Accepted by --accept-new-truth" in notices(accepted)
    assert "train (first bad step 3, 3 of 5 steps)" in notices(accepted)


def test_acceptance_keeps_the_bases_limits(cli, base):
    write_suite(others=mode("dp"))
    check = base(with_truth=True)
    replace_in(Path("toy/model.py"), "6.1)", "6.1) + 0.5 + 0.001 * (mode == 'dp')")
    write_suite(others=mode("dp", limits={"loss": {"atol": 0.1}}))
    assert cli("update", "--reason", "A new offset").code == 0
    outcome = check("--accept-new-truth")
    assert [run["verdict"] for run in outcome.report["runs"]] == ["pass", "regression"]
    assert "loosens the limit of loss: 1e-06 -> 0.1 (dp)" in notices(outcome)


def test_a_truth_of_its_own_does_not_free_a_mode_from_its_reference(cli, base):
    write_suite(others=mode("dp"))
    check = base(with_truth=True)
    plant_bug(where="mode == 'dp'")
    write_suite(others=mode("dp", own_truth=True, reference_limits={"loss": {"atol": 0.1}}))
    assert cli("update", "--reason", "It rounds in its own way").code == 0
    outcome = check("--accept-new-truth")
    assert outcome.run("dp")["verdict"] == "regression"
    assert "loosens the limit of loss against the reference: 1e-06 -> 0.1 (dp)" in notices(outcome)

    check = base()
    assert check().code == 0
    write_suite(others=mode("dp", limits={"loss": {"atol": 0.1}}))
    assert check().code == 0
    plant_bug(where="mode == 'dp'")
    assert check().run("dp")["verdict"] == "regression"


def test_the_bases_calibration_holds_for_the_launch_that_it_measured(base):
    calibration = CALIBRATED | {"flags": ["amp"], "limits": {"loss": {"atol": 0.1}}}
    write_suite(top={"calibrated": {"cpu": {"train": calibration}}})
    check = base()
    plant_bug()
    assert (check().code, check("--", "amp").code) == (1, 0)


def test_the_repeats_of_the_bases_truth_measure_its_noise(cli, base, project):
    counter = project.parent / "launches"
    start = f"import random\nwith open('{counter}', 'a') as file: random.seed(file.write('x') + file.tell())\n"
    write("train.py", start + TRAINER.replace("(1, 6)", "(1, 41)").replace(":]):", ":]) * random.gauss(1, 0.002):"))
    write_suite(steps=40, limits={"loss": "noise"})
    assert cli("update", "--repeats", "4", "--reason", "Each run has its own seed").code == 0
    outcome = base()()
    assert (outcome.code, outcome.run("train")["noise"][0]["runs"]) == (0, 4)


def test_a_truth_that_was_edited_by_hand_is_named_although_the_numbers_stay(base):
    check = base(with_truth=True)
    replace_in(Path("groundtruth/train.cpu.yaml"), "2: {loss: 1.1", "2: {loss: 1.6")
    outcome = check()
    assert outcome.code == 0
    assert "without `update`" in notices(outcome)
    assert "Largest change of loss: 0.5 at step 2" in notices(outcome)
    assert "not what these runs compute here: train" in notices(outcome)
    shutil.rmtree("groundtruth")
    assert "removes the truth train.cpu.yaml" in notices(check())


CALIBRATED = {"reason": "Noise", "date": datetime.date(2026, 1, 5), "samples": 9}
DEFECT = {"reason": "Known", "findings": ["out_of_tolerance"], "metric": "loss", "first_bad_step": 3}


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        ({"limits": LIMITS | {"loss": {"atol": 0.1}}}, "loosens the limit of loss: 1e-06 -> 0.1 (train, dp)"),
        ({"platform_limits": {"cpu": {"loss": {"rtol": 0.1}}}}, "loosens the limit of loss on cpu: 1e-06 -> 10%"),
        (
            {"top": {"calibrated": {"cpu": {"dp": CALIBRATED | {"limits": {"loss": {"atol": 1}}}}}}},
            "loosens the limit of loss on cpu: 1e-06 -> 1 (dp)",
        ),
        (
            {
                "top": {
                    "calibrated": {"cpu": {"dp": CALIBRATED | {"flags": ["--amp"], "limits": {"loss": {"atol": 1}}}}}
                }
            },
            "loosens the limit of loss on cpu with --amp: 1e-06 -> 1 (dp)",
        ),
        ({"limits": {"loss": "noise"}}, "loosens the limit of loss: 1e-06 -> noise"),
        ({"limits": {"loss": {"atol": 1e-6}}}, "stops checking lr"),
        ({"segments": "last"}, "edits how the logs are read: segments (train)"),
        ({"others": mode("dp", known_defect=DEFECT)}, 'marks a known defect: "Known" (dp)'),
        ({"others": {"renamed": mode("dp", limits={"loss": {"atol": 1}})["dp"]}}, "renames the run dp (renamed)"),
    ],
)
def test_a_change_cannot_lower_the_bar_for_its_own_bug(base, suite, said):
    write_suite(others=mode("dp"))
    check = base()
    plant_bug(where="step > 2 and mode == 'dp'")
    write_suite(**{"others": mode("dp")} | suite)
    outcome = check()
    assert [run["verdict"] for run in outcome.report["runs"]] == ["pass", "regression"]
    assert said in notices(outcome)


def test_a_metric_or_a_bound_that_the_change_drops_is_still_checked(base):
    write("train.py", f"print('fact error=0.1')\n{TRAINER}")
    write_suite(facts={"error": {"max": 0.2, "otherwise": "regression"}})
    check = base()
    write("train.py", f"print('fact error=0.3')\n{TRAINER.replace('1.00000e-03', '2.00000e-03')}")
    write_suite(limits={"loss": {"atol": 1e-6}})
    outcome = check()
    assert {finding["metric"] for finding in outcome.run("train")["findings"]} == {"lr", "error"}
    assert "stops checking the facts error" in notices(outcome)


def test_fewer_steps_do_not_hide_a_late_bug(cli, base):
    check = base(with_truth=True)
    replace_in(Path("train.py"), "range(1, 6)", "range(1, 3)")
    write_suite(steps=2)
    assert cli("update", "--reason", "Shorter").code == 0
    outcome = check()
    assert (outcome.code, outcome.kinds("train")) == (3, {"missing_step"})
    assert "stops checking steps 3" in notices(outcome)
    assert check("--accept-new-truth").code == 0


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        ({}, "drops the run dp: removed from the suite"),
        ({"others": mode("dp"), "top": {"default": ["train"]}}, "drops the run dp from this check"),
    ],
)
def test_a_dropped_run_is_named(base, suite, said):
    write_suite(others=mode("dp"))
    check = base()
    write_suite(**suite)
    assert said in notices(check())


def test_a_new_mode_answers_to_the_bases_reference(base):
    check = base()
    write_suite(others=mode("dp"))
    assert "dp is new. It answers to the base's train" in notices(check())
    plant_bug()
    assert check("--task", "dp").run("dp")["first_bad_step"] == 3


def test_a_new_recipe_answers_to_its_own_truth(cli, base):
    check = base()
    write_suite(others={"other": {"command": [*PYTHON, "train.py", "other"], "steps": 5, "limits": LIMITS}})
    unrecorded = check()
    assert unrecorded.kinds("other") == {"missing_truth"}
    assert "accuracy.update" in unrecorded.run("other")["update"]
    assert cli("update", "--task", "other", "--reason", "A second model").code == 0
    outcome = check()
    assert outcome.code == 0
    assert 'adds the truth of other on cpu. Reason given: "A second model"' in notices(outcome)


def test_a_known_defect_stays_known_and_may_be_mended(base):
    plant_bug(where="step > 2 and mode == 'dp'")
    write_suite(others=mode("dp", known_defect=DEFECT))
    check = base()
    assert check().run("dp")["verdict"] == "known_defect"
    write("toy/model.py", MODEL)
    write_suite(others=mode("dp"))
    assert check().run("dp")["verdict"] == "pass"


def test_a_base_that_crashes_is_no_standard_and_its_mend_can_be_accepted(cli, base):
    assert cli("update", "--reason", "First").code == 0
    write("toy/model.py", "raise ValueError('no data')")
    check = base()
    write("toy/model.py", MODEL)
    outcome = check()
    assert (outcome.code, outcome.run("train")["update"]) == (3, None)
    assert "train of the base is no standard" in outcome.text
    assert "ValueError: no data" in outcome.text
    assert check("--accept-new-truth").code == 0


def test_the_bases_own_script_and_command_train_from_a_suite_in_a_subfolder(base, monkeypatch):
    Path("accuracy.yaml").unlink()
    write("ci/old.sh", f'cd .. && "{sys.executable}" train.py')
    write_suite("ci/gate.yaml", command=None, script="old.sh")
    check = base("--suite", Path("ci/gate.yaml").absolute())
    git("mv", "ci/old.sh", "ci/new.sh")
    git("mv", "train.py", "main.py")
    replace_in(Path("ci/new.sh"), "train.py", "main.py")
    write_suite("ci/gate.yaml", command=None, script="new.sh")
    monkeypatch.chdir("toy")
    assert check().code == 0
    plant_bug("model.py")
    assert check().code == 1


def test_a_base_without_a_suite_is_trained_with_the_changes(base):
    Path("accuracy.yaml").unlink()
    Path("train.py").unlink()
    check = base()
    write("train.py", TRAINER)
    write_suite()
    plant_bug()
    outcome = check()
    assert outcome.code == 1
    assert "The base has no accuracy.yaml" in notices(outcome)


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


@pytest.mark.parametrize("way", ["path file", "finder", "PYTHONPATH", "a linked PYTHONPATH", "sys.path", "suite"])
def test_the_base_imports_its_own_code(base, project, site_packages, monkeypatch, way):
    source = project / "src"
    if way == "path file":
        write(site_packages / "toy.pth", str(source))
    elif way == "finder":
        write(site_packages / "toy_finder.py", FINDER.format(folder=str(source / "toy")))
        write(site_packages / "toy.pth", "import toy_finder")
    elif way == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(source))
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


@pytest.mark.parametrize("way", ["copy", "copy of another folder", "replaced", "absolute"])
def test_a_base_that_gets_hold_of_the_changes_code_is_no_standard(base, project, site_packages, way):
    write(site_packages / "toy.pth", str(project / "src"))
    package = "renamed" if way == "copy of another folder" else "toy"
    write("train.py", TRAINER.replace("toy.model", f"{package}.model"))
    if way == "replaced":
        write_suite(command=["bash", "-c", "PYTHONPATH=elsewhere .venv/bin/python train.py"])
    elif way == "absolute":
        write(
            "train.py",
            TRAINER.replace("from toy.model import loss", f"exec(open('{project}/src/toy/model.py').read())"),
        )
    check = base()
    plant_bug("src/toy/model.py")
    if way.startswith("copy"):
        shutil.copytree("src/toy", site_packages / package)
    outcome = check()
    assert (outcome.code, outcome.kinds("train")) == (3, {"broken_base"})
    remedy = {"replaced": "PYTHONPATH=src:$PYTHONPATH", "absolute": "a relative path"}.get(way, "pip install -e")
    assert "which is the change's version of src/toy/model.py" in outcome.text
    assert remedy in outcome.text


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


def test_the_base_reads_untracked_data_and_cannot_write_to_small_files(base, project, monkeypatch):
    monkeypatch.setattr("accuracy.base.untracked.COPIED_BYTES", 100)
    names = "data/small", "corpus/large", "../beside/offset", "logs-ignored/offset"
    reads = " + ".join(f"float(open({name!r}).read())" for name in names)
    write("toy/model.py", f"open('out/launches', 'a').write('x')\n{MODEL.replace('6.1)', f'6.1) + {reads}')}")
    check = base()
    for name in names:
        write(name, "1" + " " * 1000 * (name == "corpus/large"))
    write("out/launches", "")
    write("out/checkpoint", " " * 1000)
    outcome = check()
    assert (outcome.code, Path("out/launches").read_text()) == (0, "x")
    assert "Both sides had these untracked files: corpus, data, out." in notices(outcome)
    assert Path("corpus/large").exists()
    assert (project.parent / "beside/offset").exists()
    assert "While the base trained" not in notices(outcome)

    write("out/launches", " " * 1000)
    assert "While the base trained, out/launches changed in the working tree" in notices(check())


def test_a_module_that_was_not_added_yet_belongs_to_the_change(base):
    check = base()
    Path("toy/model").mkdir()
    Path("toy/model.py").rename("toy/model/__init__.py")
    plant_bug("toy/model/__init__.py")
    assert check().code == 1


def test_edits_that_need_a_build_or_an_install_are_named(base):
    write("requirements.txt", "torch==2.12")
    write("kernel.cu", "old")
    check = base()
    write("requirements.txt", "torch==2.13")
    write("kernel.cu", "new")
    assert "The change edits kernel.cu, requirements.txt. Both sides trained with the same" in notices(check())


def test_a_submodule_is_at_the_bases_commit(base, project, monkeypatch):
    library = project.parent / "library"
    Path("toy").rename(library)
    monkeypatch.chdir(library)
    commit_all("Good")
    monkeypatch.chdir(project)
    git("init")
    git("-c", "protocol.file.allow=always", "submodule", "add", library, "toy")
    check = base()
    plant_bug()
    git("-C", "toy", "commit", "--all", "--message", "Bad")
    commit_all("Move the submodule")
    before = snapshot()
    assert check().run("train")["first_bad_step"] == 3
    assert snapshot() == before

    git("update-index", "--cacheinfo", f"160000,{'1' * 40},toy")
    git("commit", "--message", "A commit that was never fetched")
    outcome = check("--base", "HEAD")
    assert outcome.code == 2
    assert f"git fetch origin {'1' * 40}" in outcome.text


def test_a_shallow_clone_needs_only_the_base_itself_and_the_trainer_may_ask_git(cli, project, monkeypatch):
    write("train.py", f"import subprocess; subprocess.run('git log && git status', shell=True, check=True)\n{TRAINER}")
    commit_all("First")
    commit_all("Base")
    git("branch", "target")
    plant_bug()
    commit_all("Change")
    git("clone", "--depth", "1", project.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    refused = cli("check", "--base", "HEAD^")
    assert (refused.code, "This clone is shallow" in refused.text) == (2, True)
    git("fetch", "--depth", "1", "origin", "target")
    assert cli("check", "--base", "FETCH_HEAD").run("train")["first_bad_step"] == 3


def test_a_linked_worktree_in_a_git_hook_and_a_base_that_has_gone_ahead(cli, project, monkeypatch):
    commit_all("First")
    git("worktree", "add", "../other")
    plant_bug()
    ahead = commit_all("Later")
    monkeypatch.chdir("../other")
    index = Path(git("rev-parse", "--git-path", "index").strip())
    monkeypatch.setenv("GIT_DIR", str(index.parent))
    monkeypatch.setenv("GIT_INDEX_FILE", str(index))
    outcome = cli("check", "--base", ahead)
    assert outcome.code == 1
    assert "The base has 1 commit that the working tree lacks" in notices(outcome)
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_check_leaves_the_checkout_as_it_was(project, scratch, number):
    started = project.parent / "started"
    write_suite(command=["bash", "-c", f"touch litter; touch '{started}'; sleep 100"])
    commit_all("Base")
    write("staged", "new")
    git("add", "staged")
    plant_bug()
    git("status")
    before, worktrees = snapshot(), git("worktree", "list")
    checker = start_check("--base", "HEAD")
    wait_for(started.exists)
    os.killpg(checker.pid, number)
    assert checker.wait() in (-signal.SIGKILL, 128 + signal.SIGTERM)
    wait_for(lambda: not list(scratch.iterdir()))
    assert (snapshot(), git("worktree", "list")) == (before, worktrees)
    assert '"verdict": "broken"' in Path("logs/latest/result.json").read_text()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--base", "nowhere"], "--base nowhere is no commit"),
        (["--base=--all"], "--base --all is no commit"),
        (["--base", "target"], "Did you mean origin/target?"),
        (["--base", ""], "it is empty"),
        (["--base", "HEAD^"], "cannot be used: accuracy.yaml:"),
        (["--base", "HEAD", "--logs", "."], "trains both sides itself"),
        (["--accept-new-truth"], "needs --base"),
        (["--base", "HEAD", "--accept-new-truth", "--fail-fast"], "must see whole"),
    ],
)
def test_wrong_usage_trains_nothing(cli, scratch, options, said):
    write_suite(stepz=5)
    commit_all("A mistake")
    write_suite()
    commit_all("Mended")
    git("update-ref", "refs/remotes/origin/target", "HEAD")
    outcome = cli("check", *options)
    assert (outcome.code, Path("logs").exists(), list(scratch.iterdir())) == (2, False, [])
    assert said in outcome.text


def test_outside_a_repository(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    outcome = cli("check", "--base", "main")
    assert (outcome.code, "needs a git repository" in outcome.text) == (2, True)
