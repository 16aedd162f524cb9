import errno
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import row
from toy_logs import files, rows

import accuracy.files


def test_an_update_records_the_reference_and_then_the_check_passes(night):
    before = yaml.safe_load(night.truth.read_text())
    night.shift(+0.1, steps=[5])
    night.shift(-0.1, steps=[6])
    night.shift(-0.2, steps=[7])
    assert night.check().code == 1

    outcome = night.update()
    assert outcome.code == 0
    assert "revision 1 -> 2" in outcome.text
    assert "Largest absolute change of loss: 0.2 at step 7" in outcome.text
    assert "Warning" not in outcome.text
    after = yaml.safe_load(night.truth.read_text())
    assert (after["revision"], after["reason"]) == (2, "Why")
    assert after["steps"][7]["loss"] == pytest.approx(before["steps"][7]["loss"] - 0.2, abs=1e-9)
    # The suite has gained runs since this truth was recorded.
    assert before["limits"].items() <= after["limits"].items()
    for kept in "facts", "flags", "environment", "commit":
        assert after[kept] == before[kept]
    assert night.check().code == 0


def test_a_diff_shows_one_line_a_step(night):
    night.update()
    before = night.truth.read_text().splitlines()
    night.shift(0.1, steps=[5])
    night.update()
    changed = {line.split(":")[0] for line in night.truth.read_text().splitlines() if line not in before}
    assert changed - {"date"} == {"revision", "  5"}


def test_a_moved_first_step_gets_a_warning(night):
    night.shift(0.035)
    assert "Warning: step 1 moved by 0.035" in night.update().text


def test_unverified_tasks_are_listed(night):
    text = night.update("--task", "dp").text
    assert "Not verified against the new truth: single, sharding, mp" in text
    assert "families" not in text.partition("Not verified")[2]


REFUSED = {
    "disagrees": lambda night: night.shift(1e-4, "acc_mp_static", steps=[12]),
    "opposite ranks": lambda night: [night.shift(by, "acc_dp_dygraph", rank) for rank, by in enumerate([0.1, -0.1])],
    "nan everywhere": lambda night: night.rewrite("loss", lambda _: "nan", steps=[20]),
    "short everywhere": lambda night: night.edit(lambda text: text.replace(row(text, 20), "")),
    "crashed": lambda night: night.set_status("acc_dp_static", state="exited", exit_code=1),
    "no reference": lambda night: shutil.rmtree(night.logs / "acc_single_dygraph"),
    "two devices": lambda night: night.edit(lambda text: text.replace("device=cpu", "device=xpu"), "acc_mp_static"),
    "placeholder": lambda night: night.rewrite(r"loss\w*", lambda _: "-1.000000000"),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("first", [False, True])
def test_bad_runs_are_refused(night, name, first):
    if first:
        night.truth.unlink()
    before = {path: path.read_bytes() for path in night.groundtruth.iterdir()}
    REFUSED[name](night)
    outcome = night.update()
    assert outcome.code == 3
    assert "update refused" in outcome.err
    assert {path: path.read_bytes() for path in night.groundtruth.iterdir()} == before


@pytest.mark.parametrize("reason", [[], ["--reason", " "], ["--reason", "..."]])
def test_a_reason_is_needed(night, cli, reason):
    assert cli("update", "--logs", night.logs, "--groundtruth", night.groundtruth, *reason).code == 2


@pytest.mark.parametrize("reason", ["1e-6", "yes", "a: b # c\nd", "裁剪"])
def test_any_reason_reads_back_as_text(night, reason):
    assert night.update("--reason", reason).code == 0
    assert yaml.safe_load(night.truth.read_text())["reason"] == reason
    assert night.check().code == 0


def test_a_dry_run_writes_nothing(night):
    before = night.truth.read_bytes()
    night.shift(0.1)
    assert "Dry run: would write" in night.update("--dry-run").text
    assert [path.read_bytes() for path in night.groundtruth.iterdir()] == [before]


def test_another_platform_gets_its_own_file(night):
    before = night.truth.read_bytes()
    night.edit(lambda text: text.replace("device=cpu", "device=NVIDIA A100/80GB"))
    assert night.update().code == 0
    assert (night.groundtruth / "gpt.nvidia-a100-80gb.yaml").exists()
    assert night.truth.read_bytes() == before
    assert night.check().code == 0


def test_a_full_disk_loses_nothing(night, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = night.truth.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    outcome = night.update()
    assert outcome.code == 3
    assert "No space left" in outcome.err
    assert night.truth.read_bytes() == before
    assert {path.name for path in night.groundtruth.iterdir()} <= {"gpt.cpu.yaml", ".lock"}


def test_updates_at_once_each_get_a_revision(night):
    command = [sys.executable, "-m", "accuracy.update", "--logs", night.logs, "--groundtruth", night.groundtruth]
    updates = [subprocess.Popen([*command, "--reason", "Race"], stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [update.wait() for update in updates] == [0] * 4
    assert yaml.safe_load(night.truth.read_text())["revision"] == 5


def test_the_offered_command_works_and_does_not_name_latest(night, cli, tmp_path):
    night.shift(0.1)
    (tmp_path / "latest").symlink_to(night.logs)
    offered = cli("check", "--logs", "latest", "--groundtruth", night.groundtruth).run("acc_mp_static")["update"]
    assert "latest" not in offered
    assert cli("update", *shlex.split(offered.replace("...", "Intended"))[3:]).code == 0
    assert night.check().code == 0


def test_all_truths_are_written_or_none(gate, cli, monkeypatch):
    files(b=rows())
    gate(b={"reference": None, "steps": 8, "limits": {"loss": {"atol": 1e-5}}})
    assert cli("update", "--reason", "Both").code == 0
    before = {path: path.read_bytes() for path in Path("groundtruth").iterdir()}
    write_draft = accuracy.files._write_draft

    def until_the_disk_is_full(draft, content, like):
        if like.name == "b.cpu.yaml":
            raise OSError(errno.ENOSPC, "No space left on device")
        write_draft(draft, content, like)

    monkeypatch.setattr(accuracy.files, "_write_draft", until_the_disk_is_full)
    assert cli("update", "--reason", "Again").code == 3
    assert {path: path.read_bytes() for path in Path("groundtruth").iterdir()} == before


def test_the_built_in_truth_is_not_rewritten_from_an_unrelated_folder(cli):
    refused = cli("update", "--reason", "Mine", "--dry-run")
    assert (refused.code, "run `accuracy init` first" in refused.text) == (2, True)
