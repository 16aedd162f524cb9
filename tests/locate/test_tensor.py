"""`check --locate`, on a made-up trainer: what it is compared with, which steps are searched, and the reports."""

import os
import sys
from pathlib import Path

import pytest
import yaml
from support import HOSTILE, ROOT

TRAINER = [sys.executable, str(ROOT / "tests" / "fingerprinting.py")]
STORED = Path("groundtruth/single.cpu.fingerprints.json.gz")


@pytest.fixture
def recorded(cli):
    """Write a suite of two runs, and record its truth."""

    def record(*arguments, single=(), **keys):
        reference = {"command": [*TRAINER, *arguments, *single], "steps": 40, "limits": {"loss": {"atol": 1e-6}}}
        runs = {"single": reference | keys, "other": {"command": [*TRAINER, *arguments], "reference": "single"}}
        Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": runs}, sort_keys=False))
        outcome = cli("update", "--reason", "Why")
        assert outcome.code == 0, outcome.text
        return outcome

    return record


@pytest.fixture
def plant(monkeypatch):
    inherited = os.environ.get("PYTHONPATH", "")
    return lambda step: monkeypatch.setenv("PYTHONPATH", os.pathsep.join([inherited, f"bug.{step}" if step else ""]))


def where(outcome, run="other"):
    location = outcome.run(run)["location"]
    assert location, outcome.text
    return location["step"], location["phase"], location["name"], location["against"]


@pytest.mark.parametrize("step", [1, 33])
def test_a_run_is_held_against_a_reference_that_still_passes(cli, recorded, plant, step):
    recorded(single=["--immune"])
    plant(step)
    outcome = cli("check", "--locate", "--reports")
    assert (outcome.code, outcome.run("single")["location"]) == (1, None)
    assert where(outcome) == (step, "forward", "second", "single")
    sentence = f"First wrong: step {step}, forward, second on rank 0: off by 1.0% (noise 0.0005%)"
    reports = [" ".join(path.read_text().split()) for path in Path("logs/latest").glob("*.*ml")]
    reports += [" ".join(next(Path("logs/latest").glob("*.md")).read_text().split()), outcome.text]
    assert [sentence in report for report in reports] == [True] * 4
    assert "model.py:12" in outcome.text
    assert where(cli("merge", "logs/latest")) == where(outcome)


def test_where_everything_moved_the_stored_fingerprints_serve(cli, recorded, plant):
    assert f"Wrote {STORED.absolute()}" in recorded(fingerprints=True).text
    plant(25)
    outcome = cli("check", "--locate")
    for run in "single", "other":
        assert where(outcome, run) == (25, "forward", "second", "the fingerprints stored with the truth")
    assert cli("check").run("other")["location"] is None


def test_a_log_that_counts_from_a_checkpoint_gets_its_own_step(cli, recorded, plant):
    recorded("second", "501", fingerprints=True, steps={"first": 501, "last": 540})
    plant(3)
    assert where(cli("check", "--locate"))[0] == 503


def test_the_other_side_of_against_is_trained_as_it_was_launched(cli, recorded, plant):
    recorded()
    plant(2)
    outcome = cli("check", "--against", "logs/latest", "--locate")
    assert where(outcome)[:3] == (2, "forward", "second")
    assert "launched it" in where(outcome)[3]


def test_the_fingerprints_that_the_other_side_left_are_used(cli, recorded, plant):
    recorded(fingerprints=True)
    other_side = Path("logs/latest").resolve()
    STORED.unlink()
    for status in other_side.glob("*/status.json"):
        status.unlink()
    plant(2)
    outcome = cli("check", "--task", "other", "--against", other_side, "--locate")
    assert where(outcome) == (2, "forward", "second", f"single in {other_side}")


def test_logs_are_trained_again_as_they_were_launched(cli, recorded, plant):
    recorded(fingerprints=True)
    plant(2)
    cli("check")
    plant(None)
    assert where(cli("check", "--logs", "logs/latest", "--locate"))[:3] == (2, "forward", "second")


@pytest.mark.parametrize(
    ("keys", "flags", "reason"),
    [
        ({}, [], "the truth has no fingerprints"),
        ({"fingerprints": True}, ["--unseen"], "than noise, at steps 1-2 (100% compared)"),
        ({"fingerprints": True}, ["--hidden"], "single gave no fingerprints: the probe saw no training"),
    ],
)
def test_nothing_found_is_said_and_changes_no_verdict(cli, recorded, plant, keys, flags, reason):
    recorded(**keys)
    plant(2)
    outcome = cli("check", "--task", "single", "--locate", "--", *flags)
    assert (outcome.code, outcome.run("single")["location"]) == (1, None)
    assert "No wrong tensor was located: " in outcome.text
    assert reason in outcome.text


def test_damaged_fingerprints_change_no_verdict(cli, recorded, plant):
    recorded(fingerprints=True)
    STORED.write_bytes(b"\x1f\x8b")
    assert cli("check", "--locate").code == 0
    plant(1)
    outcome = cli("check", "--locate")
    assert (outcome.code, "is damaged" in outcome.run("single")["not_located"]) == (1, True)


def test_an_update_from_logs_says_that_it_leaves_no_fingerprints(cli, recorded, plant):
    recorded(fingerprints=True)
    assert "no fingerprints" not in cli("update", "--logs", "logs/latest", "--reason", "The same").text
    plant(1)
    cli("check")
    assert "no fingerprints of single" in cli("update", "--logs", "logs/latest", "--reason", "Meant").text
    plant(None)
    assert "the truth has no fingerprints" in cli("check", "--locate").run("single")["not_located"]


def test_a_modules_name_stays_text(cli, recorded, plant):
    name = f"{HOSTILE} $x^$"
    recorded(name, fingerprints=True)
    plant(1)
    assert where(cli("check", "--locate", "--html", "report.html"))[2] == name
    assert "<script>" not in Path("report.html").read_text()
