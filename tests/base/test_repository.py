"""`check --base` in many kinds of clone. The repository is only read."""

import os
import signal
from pathlib import Path

import pytest
from support import commit_all, git, replace_in, start_check, wait_for
from toy_project import TRAINER, notices, plant_bug, snapshot, write, write_suite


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
    write_suite(command=["bash", "-c", 'touch litter "$ACCURACY_LOG_DIR/started"; sleep 100'])
    commit_all("Base")
    write("staged", "new")
    git("add", "staged")
    plant_bug()
    git("status")
    before, worktrees = snapshot(), git("worktree", "list")
    checker = start_check("--base", "HEAD")
    wait_for(lambda: list(project.glob("logs/*/base@*/train/started")))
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
        (["--base", "HEAD", "--accept-new-truth", "--fail-fast"], "needs every step"),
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


def test_a_file_that_a_filter_keeps_out_of_git_is_the_working_trees(base):
    """As with Git LFS after `--skip-smudge`: git holds a pointer, and a checkout would give only that."""
    git("init")
    git("config", "filter.pointer.clean", "cksum")
    write(".gitattributes", "offset filter=pointer")
    write("offset", "0.5")
    replace_in(Path("toy/model.py"), "6.1)", "6.1) + float(open('offset').read())")
    check = base()
    replace_in(Path("toy/model.py"), "9 /", "9.0 /")
    assert check().code == 0
