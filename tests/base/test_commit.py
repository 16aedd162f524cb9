"""What each run of a change answers to, and what the report says of the change."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import HOSTILE, git, replace_in
from toy_project import CALIBRATED, DEFECT, LIMITS, MODEL, PYTHON, TRAINER, mode, notices, plant_bug, write, write_suite


def test_a_harmless_change_passes_without_any_truth_and_is_no_night(cli, base, scratch):
    check = base()
    replace_in(Path("toy/model.py"), "9 /", "9.0 /")
    outcome = check()
    assert (outcome.code, outcome.run("train")["max_abs_diff"], outcome.run("train")["since"]) == (0, 0, "the base")
    commit = git("rev-parse", "--short=12", "HEAD").strip()
    assert f"The working tree was judged against the base, {commit}, under the base's limits." in notices(outcome)
    assert ("1 of 1 changed line was executed" in notices(outcome), outcome.report["unguarded"]) == (True, [])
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


def test_a_new_truth_that_the_runs_contradict_is_no_pass(base):
    check = base(with_truth=True)
    replace_in(Path("groundtruth/train.cpu.yaml"), "2: {loss: 1.1", "2: {loss: 1.6")
    outcome = check()
    assert outcome.code == 1
    assert "without `update`" in notices(outcome)
    assert "Largest change of loss: 0.5 at step 2" in notices(outcome)
    assert "not the change's new truth: train" in notices(outcome)
    shutil.rmtree("groundtruth")
    assert "removes the truth train.cpu.yaml" in notices(check())


@pytest.mark.parametrize(
    ("keys", "said"), [({"limits": {"loss": {"atol": 1}}}, "loosens the limit"), ({"known_defect": DEFECT}, "marks a")]
)
def test_a_change_cannot_lower_the_bar_for_its_own_bug(base, keys, said):
    write_suite(others=mode("dp"))
    check = base()
    plant_bug(where="step > 2 and mode == 'dp'")
    write_suite(others=mode("dp", **keys))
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
    assert "dp is new. It is compared with the base's train" in notices(check())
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
    assert "train of the base gave no usable numbers" in outcome.text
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


def test_edits_that_need_a_build_or_an_install_are_named(base):
    write("requirements.txt", "torch==2.12")
    write("kernel.cu", "old")
    check = base()
    write("requirements.txt", "torch==2.13")
    write("kernel.cu", "new")
    assert "The change edits kernel.cu, requirements.txt. Both sides trained with the same" in notices(check())


def test_a_renamed_run_with_another_flag_still_answers_to_the_base(cli, base):
    check = base(with_truth=True)
    renamed = {"command": [*PYTHON, "-B", "train.py", "quiet"], "steps": 5, "limits": LIMITS}
    write("accuracy.yaml", json.dumps({"schema": 1, "runs": {"pretrain": renamed}}))
    assert check().code == 0
    plant_bug()
    assert cli("update", "--reason", "A new name").code == 0
    outcome = check()
    assert (outcome.code, "renames the run train (pretrain)" in notices(outcome)) == (1, True)
    assert check("--accept-new-truth").code == 0


def test_any_run_of_a_matrix_answers_to_the_same_run_of_the_base(base):
    options = {name: {"off": {}, "on": {"env": {name.upper(): "1"}}} for name in ("a", "b", "c")}
    matrix = {"modes": {"command": [*PYTHON, "train.py"], "reference": "train", "options": options}}
    write_suite(top={"matrix": matrix})
    check = base()
    write("toy/model.py", f"import os\n{MODEL}")
    plant_bug(where="all(name in os.environ for name in 'ABC')")
    assert check("--task", "modes+a=on+b=on+c=on").run("modes+a=on+b=on+c=on")["verdict"] == "regression"


def test_the_report_says_which_changed_lines_were_executed(base, monkeypatch):
    check = base()
    write(
        "toy/model.py", MODEL.replace("    return", "    # A comment.\n    if step > 9:\n        return 0\n    return")
    )
    write("toy/new, unused.py", "x = 1\ny = 2\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    outcome = check()
    assert (outcome.code, "1 of 4 changed lines were executed" in notices(outcome)) == (0, True)
    expected = [{"file": "toy/model.py", "lines": [4]}, {"file": "toy/new, unused.py", "lines": [1, 2]}]
    assert outcome.report["unguarded"] == expected
    assert "::warning file=toy/new%2C unused.py,line=1,endLine=2," in outcome.out
