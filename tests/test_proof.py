"""No pass without proof: each way in which a bad run could slip through, and the good runs next to it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import accuracy_process, read_report
from toy_logs import TRACEBACK, files, rows

from accuracy.cli.main import main


def two_ranks(**keys):
    script = 'cp r0.log "$ACCURACY_LOG_DIR/workerlog.0"; cp r1.log "$ACCURACY_LOG_DIR/workerlog.1"'
    return {"command": ["bash", "-c", script], "logs": "log_dir", "ranks": 2} | keys


@pytest.mark.parametrize("tokens", ["0", "nan", "-3"])
def test_tokens_that_weigh_nothing_are_no_comparison(gate, cli, tokens):
    gate(b=two_ranks(combine="mean"))
    files(r0=rows(50, tokens=tokens), r1=rows(51, tokens=tokens))
    assert "not_compared" in cli("check").kinds("b")


def test_a_rank_without_tokens_has_no_part_in_the_mean(gate, cli):
    gate(b=two_ranks(combine="mean"))
    files(r0=rows(tokens="10"), r1=rows(50, tokens="0"))
    assert cli("check").kinds("b") == {"not_compared"}
    files(r1=rows(tokens={step: step % 2 * 10 for step in range(1, 9)}))
    assert cli("check").code == 0


def test_the_mean_is_weighted_by_tokens_in_both_commands(gate, cli):
    gate(b=two_ranks(combine="mean"))
    for tokens, code in ("30", 0), ("10", 1):
        files(r0=rows(0.1, tokens=tokens), r1=rows(-0.3, tokens="10"))
        assert cli("check").code == code
        Path("logs/latest/b/status.json").unlink()
        assert cli("compare", "a.log", "logs/latest/b", "--combine", "mean", "--atol", "1e-5").code == code


def test_the_mean_of_equal_losses_is_that_loss(cli, write):
    three = "".join(f"[rank{rank}]: {row}\n" for row in rows(tokens="7").splitlines() for rank in range(3))
    assert cli("compare", write(rows()), write(three), "--combine", "mean").report["runs"][0]["max_abs_diff"] == 0


def test_compare_passes_the_logs_that_check_passes(night, cli):
    assert cli("compare", night.truth, night.logs / "acc_dp_static", "--atol", "5e-6", "--metric", "tokens").code == 0
    # Two tensor-parallel ranks for each data shard.
    folder = shutil.copytree(night.logs / "acc_dp_static", "dp2_mp2")
    for rank, source in (3, 1), (2, 1), (1, 0):
        shutil.copy(night.logs / "acc_dp_static" / f"workerlog.{source}", Path(folder, f"workerlog.{rank}"))
    assert cli("compare", night.truth, folder, "--atol", "5e-6", "--metric", "tokens").code == 0


def test_one_file_answers_for_one_run(gate, cli):
    shared = {"command": ["cp", "a.log", "train.out"], "logs": "*.out"}
    gate(own=shared, b=shared)
    Path("saved").mkdir()
    shutil.copy("a.log", "saved/train.out")
    outcome = cli("check", "--logs", "saved")
    assert outcome.kinds("a") == outcome.kinds("b") == {"foreign_log"}
    assert cli("check", "--logs", "saved", "--task", "b").code == 0


def test_runs_whose_globs_overlap_take_turns(gate, cli):
    slow = {"command": ["bash", "-c", "sleep 0.3; cp a.log train.out"], "logs": "train.out"}
    gate(own=slow, b={"command": ["bash", "-c", "cp b.log train.out; sleep 0.8"], "logs": "*.out"}, top={"jobs": 2})
    files(b=rows(1))
    assert cli("check").kinds("b") == {"out_of_tolerance"}


def test_a_folder_or_log_does_not_stand_in_for_another(gate, cli):
    gate(b={}, c=two_ranks())
    files(b=rows(), r0=rows(), r1=rows())
    assert cli("check").code == 0
    shutil.rmtree("logs/latest/b")
    shutil.copytree("logs/latest/a", "logs/latest/b")
    Path("logs/latest/c/workerlog.1").unlink()
    Path("logs/latest/c/workerlog.1").symlink_to("workerlog.0")
    outcome = cli("check", "--logs", "logs/latest")
    assert outcome.kinds("b") == outcome.kinds("c") == {"foreign_log"}
    marked = "".join(f"[rank0]: {row}\n" for row in rows().splitlines())
    files(r0=marked, r1=marked)
    assert cli("check").kinds("c") == {"foreign_log"}


def test_a_stray_file_does_not_stand_in_for_a_rank(gate, cli):
    gate(b={"command": ["bash", "-c", "cp a.log rank0.out; cp a.log rank2.out"], "logs": "rank*.out", "ranks": 2})
    assert cli("check").kinds("b") == {"missing_rank", "extra_rank"}


def test_a_traceback_is_a_crash_whatever_the_exit_code(gate, cli):
    in_launcher = {"command": ["bash", "-c", "cp a.log c.out; cat b.log"], "logs": "c.out"}
    gate(b={}, c=in_launcher)
    files(b=rows() + TRACEBACK)
    outcome = cli("check")
    assert outcome.kinds("b") == outcome.kinds("c") == {"crash"}
    assert "OSError: disk full" in outcome.text
    assert cli("compare", "a.log", "b.log").code == 3
    assert cli("compare", "a.log", "b.log", "--steps", "1:8").code == 0


def test_noise_at_shutdown_is_a_note(gate, cli):
    gate(b={})
    files(b=rows() + "Exception ignored in: <function Pool.__del__ at 0x7f>\n" + TRACEBACK)
    outcome = cli("check")
    assert outcome.code == 0
    assert "an error at shutdown" in outcome.text


def test_a_rank_that_logs_only_a_traceback_is_shown_with_it(gate, cli):
    gate(b=two_ranks())
    files(r0=rows(), r1=TRACEBACK)
    assert "rank 1 failed first: OSError: disk full" in cli("check").text


def test_nan_counts_on_a_rank_that_does_not_report(gate, cli):
    gate(b=two_ranks(combine="one"))
    files(r0=rows(), r1=rows(loss={6: "nan"}))
    outcome = cli("check")
    assert (outcome.kinds("b"), outcome.run("b")["first_bad_step"]) == ({"non_finite"}, 6)
    files(r1=rows(loss="nan"))
    outcome = cli("check")
    assert outcome.code == 0
    assert "Warning: rank 1 logs only NaN" in outcome.text


def test_a_rank_that_logged_numbers_when_the_truth_was_recorded_may_not_log_only_nan(gate, cli):
    gate(b=two_ranks(combine="one"))
    files(r0=rows(), r1=rows(0.5))
    assert cli("update", "--reason", "With b").code == 0
    recorded = Path("logs/latest").resolve()
    assert cli("update", "--reason", "Without b", "--task", "a").code == 0
    files(r1=rows(loss="nan"))
    assert cli("check").kinds("b") == {"non_finite"}
    assert cli("compare", recorded / "b", "logs/latest/b").code == 1


def test_ranks_may_not_move_in_opposite_directions(gate, cli):
    gate(b=two_ranks(combine="mean"))
    files(r0=rows(0.125), r1=rows(-0.125))
    assert cli("update", "--reason", "With b").code == 0
    assert cli("update", "--reason", "Without b", "--task", "a").code == 0
    assert cli("check").code == 0
    files(r0=rows(0.625), r1=rows(-0.625))
    assert cli("check").kinds("b") == {"out_of_tolerance"}
    assert cli("compare", "groundtruth/a.cpu.yaml", "logs/latest/b", "--atol", "1e-5").code == 1


def test_a_sparse_truth_says_nothing_of_the_steps_after_its_last(gate, cli):
    gate()
    truth = Path("groundtruth/a.cpu.yaml")
    head, steps = truth.read_text().split("\nsteps:\n")
    first, *_, last = steps.splitlines()
    truth.write_text(f"{head}\nsparse: true\nsteps:\n{first}\n{last}\n")
    assert cli("check").code == 0
    truth.write_text(f"{head}\nsparse: true\nsteps:\n{first}\n")
    assert cli("check").kinds("a") == {"missing_truth"}


@pytest.mark.parametrize("field", [{"grad_norm": "nan"}, {"loss": "0.0"}])
def test_two_runs_that_both_diverged_are_no_pass(cli, write, field):
    log = rows(**{name: dict.fromkeys(range(4, 9), value) for name, value in field.items()})
    assert cli("compare", write(log), write(log)).code in (1, 3)


def test_no_other_rank_stands_in_for_the_one_that_was_asked_for(cli):
    for name, count in ("one", 1), ("other", 1), ("two", 2):
        Path(name).mkdir()
        for rank in range(count):
            Path(name, f"workerlog.{rank}").write_text(rows())
    assert cli("compare", "one", "two", "--rank", 1).code == 0
    assert cli("compare", "two", "two/workerlog.1", "--rank", 1).code == 0
    assert cli("compare", "two", "one", "--rank", 1).code == 3
    assert cli("compare", "one", "other", "--rank", 1).code == 3


def scale(*falls_at):
    return {step: 1024 // 2 ** sum(step > fall for fall in falls_at) for step in range(1, 9)}


GRADIENTS = {
    "NaN to the end": (rows(grad_norm=dict.fromkeys([6, 7, 8], "nan")), 1, 1),
    "NaN at the last step": (rows(grad_norm={8: "nan"}), 1, 1),
    "always NaN": (rows(grad_norm="nan"), 1, 1),
    "a recovery with no scale logged": (rows(grad_norm={3: "inf"}), 0, 1),
    "an overflow that lowers the scale": (rows(grad_norm={3: "inf"}, loss_scale=scale(3)), 0, 0),
    "the same, with the scale logged after its update": (rows(grad_norm={3: "inf"}, loss_scale=scale(2)), 0, 0),
    "two overflows that lower it once": (rows(grad_norm={3: "inf", 4: "nan"}, loss_scale=scale(4)), 0, 0),
    "an overflow at the last step": (rows(grad_norm={8: "inf"}, loss_scale=scale(7)), 0, 0),
    "NaN that the scale ignores": (rows(grad_norm={3: "nan"}, loss_scale=scale()), 1, 1),
    "NaN long after the scale fell": (rows(grad_norm={6: "nan"}, loss_scale=scale(2)), 1, 1),
    "a falling scale that never recovers": (rows(grad_norm={7: "inf", 8: "inf"}, loss_scale=scale(6, 7)), 1, 1),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_a_gradient_norm_that_is_not_finite(cli, write, name):
    log, unchecked, checked = GRADIENTS[name]
    for how, code in ([], unchecked), (["--metric", "grad_norm"], checked):
        outcome = cli("compare", write(rows()), write(log), *how)
        assert outcome.code == code
        assert ("Warning: grad_norm is not finite" if code == 0 else "(not finite)") in outcome.text


def test_an_unchecked_norm_that_no_truth_has(gate, cli):
    gate()
    files(a=rows(grad_norm={7: "nan", 8: "nan"}))
    assert cli("check").kinds("a") == {"non_finite"}
    for lost in {3: "inf"}, {8: "inf"}, "nan":
        files(a=rows(grad_norm=lost))
        outcome = cli("check")
        assert (outcome.code, "Warning: grad_norm" in outcome.text) == (0, True)


def test_an_overflow_is_recorded_as_such(gate, cli):
    gate(limits=["loss", "grad_norm"], truth=rows(grad_norm={3: "inf"}, loss_scale=scale(3)))
    assert "grad_norm: overflow" in Path("groundtruth/a.cpu.yaml").read_text()
    assert cli("check").code == 0
    files(a=rows(grad_norm={3: "inf", 5: "9.000000"}, loss_scale=scale(3)))
    assert cli("check").run("a")["first_bad_step"] == 5


def test_an_unchecked_metric_that_is_far_off_gets_a_note(cli, write):
    outcome = cli("compare", write(rows()), write(rows(grad_norm={4: "3.400000"})))
    assert outcome.code == 0
    assert "grad_norm is not checked, but far off: 3.4 at step 4" in outcome.text
    assert "far off" not in cli("compare", write(rows()), write(rows(grad_norm={4: "1.700000"}))).text


def test_a_gap_that_never_changes_sides_gets_a_note(cli, write):
    steps = range(1, 13)
    expected, ragged = write(rows(steps=steps)), "".join(rows((-1) ** step * 1e-4, [step]) for step in steps)
    for shift, side in (1e-4, "above"), (-1e-4, "below"):
        assert f"lies {side}" in cli("compare", expected, write(rows(shift, steps)), "--atol", "1e-3").text
    assert "on both sides" not in cli("compare", expected, write(ragged), "--atol", "1e-3").text


def rounded(places, shift=0.0):
    return rows(loss={step: f"{5 - step / 7 + shift:.{places}f}" for step in range(1, 9)})


@pytest.mark.parametrize(("places", "kinds"), [(0, {"coarse_log"}), (1, {"coarse_log"}), (2, set()), (4, set())])
def test_rounding_is_forgiven_until_it_could_hide_a_percent(cli, write, places, kinds):
    for sides in (rows(), rounded(places)), (rounded(places), rows()):
        (run,) = cli("compare", *map(write, sides), "--atol", "1e-6").report["runs"]
        assert {finding["kind"] for finding in run["findings"]} == kinds


def test_a_loss_that_collapses_to_zero_is_no_rounding(cli, write):
    small = rows(loss={step: f"{0.04 - step / 700:.6f}" for step in range(1, 9)})
    assert cli("compare", write(small), write(rows(loss="0.0"))).code != 0


def test_check_forgives_a_coarse_truth_and_no_coarse_run(gate, cli):
    gate(truth=rounded(3))
    files(a=rows())
    assert cli("check").code == 0
    files(a=rows(0.002))
    assert cli("check").code == 1
    gate()
    files(a=rounded(3))
    assert cli("check").kinds("a") == {"coarse_log"}


@pytest.mark.parametrize(
    ("kept", "code"),
    [
        ([*range(1, 6), *range(26, 31)], 3),
        ([1, 2, 3, 30], 3),
        ([2, 4, 6, 8, 20, 22, 24, 26, 28, 30], 3),
        ([5, 10, 15, 20], 3),
        ([20, 25, 30], 3),
        ([1, 10, 20, 30], 0),
        ([5, 10, 15, 20, 25, 30], 0),
        ([1, 2, 4, 8, 16, 30], 0),
    ],
)
def test_a_hole_is_not_sparse(cli, write, kept, code):
    assert cli("compare", write(rows(steps=kept)), write(rows(steps=range(1, 31)))).code == code


def test_a_check_against_another_is_no_night(gate, cli):
    gate()
    files(a=rows(1))
    assert cli("check").code == 1
    assert cli("check", "--against", "logs/latest").code == 0
    assert cli("merge", "logs").code == 1
    assert "--against" in cli("merge", "logs/latest").text
    assert cli("check", "--failed").code == 1
    assert [night["verdict"] for night in cli("history").report["nights"]] == ["regression"]


@pytest.mark.parametrize("mistake", [["--task", "gone"], ["--no-such-option"], ["--python", "gone"]])
def test_no_pass_survives_a_check_that_could_not_start(gate, mistake):
    gate()
    reports = ["--json", "r.json", "--junit", "r.xml", "--markdown", "r.md", "--html", "r.html", "--reports"]
    assert main(["check", *reports]) == 0
    assert main(["check", *reports, *mistake]) == 2
    assert read_report(Path("r.json"))["verdict"] == read_report(Path("logs/latest/result.json"))["verdict"] == "broken"
    assert 'errors="1"' in Path("r.xml").read_text()
    assert all("BROKEN" in Path(name).read_text() for name in ("r.md", "r.html", "logs/latest/report.md"))
    assert main(["merge", "logs"]) == 3


def test_a_refused_command_overwrites_no_file_of_the_users(cli, write):
    golden = write('{"lm loss": {"values": {"1": 2.5}}}')
    before = golden.read_text()
    assert cli("compare", "--markdown", golden, write(rows())).code == 2
    assert golden.read_text() == before


def test_a_result_may_replace_the_one_that_it_was_planned_from(gate, cli):
    gate()
    cli("check")
    assert cli("check", "--logs", "logs/latest", "--json", "logs/latest/result.json").code == 0


def test_history_keeps_platforms_apart(gate, cli):
    gate(truth="env device=H100\n" + rows())
    gate(truth="env device=A100\n" + rows())
    for device, shift in [("A100", 1), ("H100", 0)] * 2:
        files(a=f"env device={device}\n" + rows(shift))
        cli("check")
    lines = {line["platform"]: line for line in cli("history").report["runs"]}
    assert (bool(lines["A100"]["first_bad"]), lines["H100"]["first_bad"], lines["A100"]["flaky"]) == (True, None, False)


@pytest.mark.parametrize(("shifts", "flaky"), [([0, 1, 0], False), ([0, 1, 0, 1], True)])
def test_a_run_that_keeps_turning_is_flaky_even_if_things_change(gate, cli, shifts, flaky):
    gate()
    for night, shift in enumerate(shifts):
        files(a=f"env torch=2.{night}\n" + rows(shift))
        cli("check")
    assert cli("history").report["runs"][0]["flaky"] is flaky


MARKER = {"reason": "Known", "findings": ["out_of_tolerance"], "metric": "loss", "first_bad_step": 1}
MARKED = {
    "as it says": ({}, rows(0.01), "known_defect"),
    "with a small knock-on": ({"sizes": {"grad_norm": 0.0085}}, rows(0.01, grad_norm={7: "1.470000"}), "known_defect"),
    "with a new error in the norm": ({}, rows(0.01, grad_norm={7: "900.000000"}), "broken"),
    "with a loss that explodes": ({}, rows(900), "broken"),
    "at its size": ({"max_abs_diff": 0.0105}, rows(0.01), "known_defect"),
    "at another size": ({"max_abs_diff": 0.02}, rows(0.01), "broken"),
    "at another step": ({"first_bad_step": 2}, rows(0.01), "broken"),
    "in another metric": ({"metric": "grad_norm"}, rows(0.01), "broken"),
    "with its stated norm": ({"sizes": {"grad_norm": 900}}, rows(0.01, grad_norm={7: "900.000000"}), "known_defect"),
    "without its stated norm": ({"sizes": {"grad_norm": 900}}, rows(0.01), "broken"),
    "with an unstated norm": ({}, rows(0.01, grad_norm={7: "1.470000"}), "broken"),
    "with NaN": ({}, rows(0.01, loss={8: "nan"}), "broken"),
    "mended": ({}, rows(), "broken"),
}


@pytest.mark.parametrize("name", MARKED)
def test_a_marker_covers_its_defect_and_no_more(gate, cli, name):
    keys, log, verdict = MARKED[name]
    gate(limits=["loss", "grad_norm"], b={"known_defect": MARKER | keys})
    files(b=log)
    outcome = cli("check")
    assert outcome.run("b")["verdict"] == verdict
    assert ("outdated_marker" in outcome.kinds("b")) == (verdict == "broken")


def test_a_marked_run_that_crashes_is_a_crash(gate, cli):
    gate(b={"known_defect": MARKER})
    files(b=rows(0.01, range(1, 4)) + TRACEBACK)
    outcome = cli("check")
    assert outcome.kinds("b") == {"crash", "missing_step"}
    assert (outcome.code, "outdated" in outcome.text) == (3, False)


@pytest.mark.parametrize(("error", "verdict"), [("disk full", "known_defect"), ("no kernel", "broken")])
def test_a_known_crash_must_say_its_error(gate, cli, error, verdict):
    gate(b={"known_defect": {"reason": "Known", "findings": ["crash"], "error": error}})
    files(b=rows(steps=range(1, 4)) + TRACEBACK)
    assert cli("check").run("b")["verdict"] == verdict


def test_a_truth_too_large_to_read_back_is_not_written(gate, cli, monkeypatch):
    gate()
    before = Path("groundtruth/a.cpu.yaml").read_text()
    monkeypatch.setattr("accuracy.truth.store.MAX_BYTES", len(before) - 20)
    outcome = cli("update", "--reason", "Again")
    assert (outcome.code, Path("groundtruth/a.cpu.yaml").read_text()) == (3, before)
    assert "can be read back" in outcome.text


def test_secrets_reach_nothing_that_we_write(gate, cli, monkeypatch):
    said = "flag hf_token=hunter2\nenv WANDB_API_KEY=hunter2\nflag url=https://me:hunter2@host/x\nflag eos_token=</s>\n"
    gate(truth=said + rows(), own={"command": ["bash", "-c", "cat a.log", "train"]})
    assert "eos_token: </s>" in Path("groundtruth/a.cpu.yaml").read_text()
    files(a=said.replace("hunter2", "hunter2b") + rows(1))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    outcome = cli("check", "--reports", "--", "--hf_token", "hunter2", "--api-key=hunter2")
    ours = [path for path in Path().rglob("*") if path.is_file() and path.suffix not in (".log", ".0")]
    assert (outcome.code, len(ours) > 7) == (1, True)
    assert [path for path in ours if "hunter2" in path.read_text()] == []
    assert "hunter2" not in outcome.text


def test_a_log_that_is_only_touched_is_stale(gate, cli):
    Path("train.sh").write_text("cp a.log train.out")
    gate(own={"command": ["bash", "train.sh"], "logs": "train.out"})
    Path("train.sh").write_text("touch train.out")
    outcome = cli("check")
    assert outcome.kinds("a") == {"stale_log"}
    assert Path("train.out").read_text() == rows()


def test_a_rewritten_log_is_not_taken_for_an_append(gate, cli):
    gate(own={"command": ["cp", "a.log", "train.out"], "logs": "train.out"})
    files(a=rows() + "saved a checkpoint\n")
    outcome = cli("check")
    assert outcome.code == 0 or "cannot prove" in outcome.text


def test_a_script_may_end_its_own_process_group(gate, cli):
    gate(own={"command": ["bash", "-c", "trap '' TERM; sleep 30 & cat a.log; kill 0; exit 0"]})
    assert cli("check").code == 0


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_change_no_verdict(gate, closed):
    gate()
    command = f"{shlex.quote(sys.executable)} -m accuracy check {closed}"
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)


def test_arguments_that_are_not_utf8(gate):
    gate(own={"command": ["bash", "-c", "cat a.log", "train"]})
    files(a=rows(1))
    odd = os.fsdecode(b"caf\xe9")
    assert accuracy_process("accuracy.check", "--reports", "--log-root", odd, "--", odd).code == 1
    assert json.loads(Path(odd, "latest", "result.json").read_text())["verdict"] == "regression"
    assert accuracy_process("accuracy", "merge", odd).code == 1
    refused = accuracy_process("accuracy.update", "--reason", odd)
    assert (refused.code, "not UTF-8" in refused.err) == (2, True)


def test_a_step_count_past_the_row_limit_is_refused(cli):
    Path("accuracy.yaml").write_text("schema: 1\nruns: {a: {command: [cat], steps: 100000000, limits: {loss: {}}}}")
    assert cli("check").code == 2


def test_reproduce_tests_the_same_build(gate, cli, monkeypatch):
    gate(own={"command": ["bash", "-c", 'cat "${FLAGS_log:-a.log}"']})
    Path("a b.log").write_text(rows(1))
    with monkeypatch.context() as night:
        night.setenv("FLAGS_log", "a b.log")
        command = cli("check").run("a")["reproduce"]
    assert cli("check").code == 0
    assert subprocess.run(["bash", "-c", command.replace("python -m", f"{sys.executable} -m")]).returncode == 1


def test_only_an_update_that_will_work_is_offered(gate, cli):
    other = {"command": ["cat", "c.log"], "reference": None, "steps": 8, "limits": {"loss": {}}}
    gate(b={}, c=other)
    files(b=rows(1), c="")
    assert cli("check").run("b")["update"] is None
    files(a=rows(1))
    offered = shlex.split(cli("check").run("b")["update"].replace("...", "Intended"))
    assert cli("update", *offered[offered.index("accuracy.update") + 1 :]).code == 0
    assert cli("check", "--skip", "c").code == 0


def test_reports_say_what_ran_in_part_and_what_was_skipped(gate, cli):
    gate(b={}, c={}, top={"tasks": {"both": {"runs": ["a", "b"]}, "other": {"runs": ["c"]}}})
    outcome = cli("check", "--task", "both", "--skip", "b", "--reports")
    left_out = [outcome.report[key] for key in ("tasks_not_run", "tasks_partly_run", "skipped")]
    assert (outcome.code, left_out) == (0, [["other"], ["both"], ["b"]])
    assert all("Skipped: b" in path.read_text() for path in Path("logs/latest").glob("[jr]*.*l"))
    assert "Skipped: b" in Path("logs/latest/report.md").read_text()
    assert cli("check", "--logs", "logs/latest").report["skipped"] == ["b"]
    assert [cli("merge", "logs", *how).code for how in ([], ["--skip", "b", "--skip", "other"])] == [3, 0]
    assert [cli("check", "--skip", "both", "--skip", name).code for name in ("other", "gone")] == [2, 2]
    assert cli("update", "--skip", "a", "--reason", "Why").code == 2


def test_runs_that_share_an_error_share_a_screen(gate, cli):
    gate(b={}, c={}, d={})
    files(b=TRACEBACK, c=TRACEBACK, d=TRACEBACK.replace("disk full", "no route"))
    text = cli("check").text
    assert (text.count("Reproduce:"), "same cause: c" in text, "no route" in text) == (2, True, True)


def test_nothing_is_said_to_be_unchanged_that_was_not_recorded(gate, cli):
    gate()
    files(a=rows(1))
    assert "No recorded" not in cli("check").text
    gate(truth="flag seed=1\n" + rows())
    files(a="flag seed=1\n" + rows(1))
    assert "No recorded flag changed" in cli("check").text


def test_a_metric_may_have_a_limit_of_its_own(cli, write):
    sides = write(rows(lr="1.0000e-05")), write(rows(1e-4, lr="2.0000e-05")), "--atol", "1e-3"
    assert cli("compare", *sides, "--metric", "lr").code == 0
    assert cli("compare", *sides, "--limit", "lr:rtol=1e-3").code == 1
    assert cli("compare", *sides, "--limit", "lr:atol=1e-9,rtol=1").code == 0
    assert cli("compare", *sides, "--limit", "lr=3").code == 2


def test_a_logs_encoding_may_be_named(gate, cli):
    gate()
    Path("a.log").write_bytes(rows().encode("utf-32-le"))
    assert [cli("check", *how).code for how in (["--encoding", "utf-32-le"], ["--encoding", "gone"])] == [0, 2]
