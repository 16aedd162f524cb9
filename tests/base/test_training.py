"""Files that git does not track: data goes to both sides, and what one side makes never serves the other."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import git, replace_in
from toy_project import MODEL, PYTHON, TRAINER, notices, plant_bug, snapshot, write

CACHING = """\
import os, tempfile
from toy.model import loss
cache = os.path.expandvars({folder!r}) + "/losses"
if not os.path.exists(cache):
    os.makedirs(os.path.dirname(cache), exist_ok=True)
    with open(cache, "w") as file:
        file.writelines(f"step={{step}} loss={{loss(step):.9f}} lr=1.00000e-03\\n" for step in range(1, 6))
print(open(cache).read())
"""


@pytest.mark.parametrize(
    ("folder", "needs_namespace"),
    [("$HOME/.cache/toy", False), ("$TMPDIR", False), ("$ELSEWHERE/cache", True)],
)
def test_a_cache_that_one_side_fills_serves_neither_the_other_nor_the_next_check(
    base, tmp_path, monkeypatch, request, folder, needs_namespace
):
    for name in "HOME", "ELSEWHERE":
        (tmp_path / name / ".cache").mkdir(parents=True)
        monkeypatch.setenv(name, str(tmp_path / name))
    if needs_namespace:
        request.getfixturevalue("namespace")
    else:
        monkeypatch.setenv("ACCURACY_HOST_MOUNTS", "1")
    write("train.py", CACHING.format(folder=folder))
    check = base()
    plant_bug()
    assert check().code == 1
    assert not list(tmp_path.rglob("losses"))


@pytest.mark.parametrize("folder", ["logs-ignored", "cache"])
@pytest.mark.parametrize("made_by", ["base", "change"])
def test_a_cache_from_before_the_check_is_made_again_while_data_is_shared(base, folder, made_by):
    write("train.py", f"open('logs-data/corpus').read()\n{CACHING.format(folder=folder)}")
    check = base()
    write("logs-data/corpus", "text")
    if made_by == "change":
        plant_bug()
    subprocess.run([*PYTHON, "train.py"], check=True, capture_output=True)
    if made_by == "base":
        plant_bug()
    before = snapshot()
    assert check().run("train")["first_bad_step"] == 3
    assert snapshot() == before


def test_a_cache_that_the_base_cannot_read_is_no_false_alarm(base):
    write("train.py", CACHING.format(folder="logs-cache"))
    check = base()
    write("logs-cache/losses", "in a new format")
    assert check().code == 0


def test_an_edit_of_compiled_code_is_no_pass_while_both_sides_share_one_build(base):
    write("kernel.c", "0")
    replace_in(Path("toy/model.py"), "6.1)", "6.1) + float(open('build/kernel').read())")
    check = base()
    write("kernel.c", "1")
    write("build/kernel", "1")
    outcome = check()
    assert (outcome.code, "it edits kernel.c, but both sides used the same build" in outcome.text) == (3, True)


def test_a_new_file_is_the_changes_unless_the_base_needs_it(base):
    write("conf/10", "0")
    offset = "float(open(sorted(__import__('glob').glob('conf/*'))[-1]).read()) + float(open('data/offset').read())"
    replace_in(Path("toy/model.py"), "6.1)", f"6.1) + {offset}")
    check = base()
    write("data/offset", "1")
    outcome = check()
    assert (outcome.code, "Both sides read these untracked files: data." in notices(outcome)) == (0, True)
    write("conf/20", "1")
    outcome = check()
    assert (outcome.code, "Only the change had these untracked files: conf/20." in notices(outcome)) == (1, True)


def test_an_optional_ignored_file_and_a_nested_clone_go_to_both_sides(base):
    start = "import os, sys\nsys.path.insert(0, 'third_party/library')\n"
    optional = "if os.path.exists('logs-local/settings.py'): exec(open('logs-local/settings.py').read())\nfor step"
    write("train.py", start + TRAINER.replace("for step", optional))
    check = base()
    write("logs-local/settings.py", "plain = loss; loss = lambda step: 2 * plain(step)")
    shutil.copytree("toy", "third_party/library/toy")
    plant_bug("third_party/library/toy/model.py")
    git("init", "third_party/library")
    assert check().code == 0


def test_large_files_are_read_through_links_and_not_overwritten(base, project, namespace, monkeypatch):
    monkeypatch.setattr("accuracy.base.side.COPIED_BYTES", 2000)
    reads = " + ".join(f"float(open({name!r}).read())" for name in ("logs-large/weights", "../beside/offset"))
    write(
        "toy/model.py",
        f"offset = {reads}\nopen('logs-large/weights', 'w').write('7')\n{MODEL.replace('6.1)', '6.1) + offset')}",
    )
    check = base()
    write("logs-large/weights", "1" + " " * 3000)
    write("../beside/offset", "1")
    outcome = check()
    assert (outcome.code, Path("logs-large/weights").stat().st_size) == (0, 3001), outcome.text


def test_a_module_that_was_not_added_yet_belongs_to_the_change(base):
    check = base()
    Path("toy/model").mkdir()
    Path("toy/model.py").rename("toy/model/__init__.py")
    plant_bug("toy/model/__init__.py")
    assert check().code == 1
