"""The judge's finer rules, each at the point where it decides. Nothing is launched."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from toy_logs import TRACEBACK, files, rows

PEER_LOST = TRACEBACK.replace("OSError: disk full", "RuntimeError: Connection closed by peer")
AT_SHUTDOWN = "Exception ignored in: <function Pool.__del__ at 0x7f>\n" + TRACEBACK
COMPLAINT = "upload.sh: error: no such bucket\n"
ENDED_WELL = {"state": "exited", "exit_code": 0}


def save_run(name, logs, status=ENDED_WELL, output=None):
    folder = Path("night", name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for rank, text in enumerate(logs):
        if text is not None:
            (folder / f"workerlog.{rank}").write_text(text)
    if status:
        (folder / "status.json").write_text(json.dumps(status))
    if output:
        (folder / "launcher.log").write_text(output)
    return folder


class Judged:
    def __init__(self, outcome):
        (self.run,) = outcome.report["runs"]
        self.code, self.findings = outcome.code, self.run["findings"]
        self.kinds = [finding["kind"] for finding in self.findings]
        self.said = " | ".join(finding["message"] for finding in self.findings)
        self.notes = " | ".join(self.run["notes"])


@pytest.fixture
def check(cli):
    """Judge these logs of a run, against a truth that is recorded from `truth`."""

    def judge(*texts, status=ENDED_WELL, output=None, truth=None, metrics=("loss",), args=(), **keys):
        limits = {name: {"atol": 1e-5} for name in metrics}
        runs = {"a": {"command": ["true"], "steps": 8, "limits": limits}}
        runs["b"] = {"command": ["true"], "reference": "a", "ranks": len(texts), "logs": "log_dir"} | keys
        Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": runs}))
        save_run("a", [truth or rows()])
        assert cli("update", "--logs", "night", "--task", "a", "--reason", "First").code == 0
        save_run("b", texts, status, output)
        return Judged(cli("check", "--logs", "night", "--task", "b", *args))

    return judge


@pytest.fixture
def compare(cli, write):
    def judge(expected, actual, *args):
        sides = [side if isinstance(side, Path) else write(side) for side in (expected, actual)]
        return Judged(cli("compare", *sides, *args))

    return judge


def test_a_healthy_run_has_nothing_said_of_it(check, compare):
    judged = check(rows(), rows(), status=ENDED_WELL | {"commit": "abc"})
    assert (judged.code, judged.notes, judged.run["commit"]) == (0, "", "abc")
    assert "exit status is unknown" in check(rows(), status=None).notes
    assert "exit status" not in compare(rows(), rows()).notes


@pytest.mark.parametrize(
    "earlier",
    [
        rows(steps=[1, 2, 2, 3]),
        rows(steps=range(1, 12)),
        rows(steps=[1, 2]) + "step 3, loss: ?\n" + rows(steps=[4]),
        rows(steps=[1, 2]) + "step 3, loss: 4.571429\n" + rows(steps=[4]),
    ],
)
def test_the_faults_of_a_launch_that_was_replaced_do_not_count(check, earlier):
    log = f"env device=cpu\n{earlier}env device=cpu\n{rows()}"
    assert check(log, segments="last", metrics=["loss", "grad_norm"]).code == 0
    assert check(log, segments="stitch", metrics=["loss", "grad_norm"]).code == 3


def test_a_metric_that_only_a_replaced_launch_logs_is_missing(check):
    bare = "".join(row.partition(", grad_norm")[0] + "\n" for row in rows().splitlines())
    judged = check(rows() + bare, segments="last", metrics=["loss", "grad_norm"])
    assert judged.kinds == ["missing_metric"]


def test_the_choice_of_a_segment_is_explained(check):
    assert "2 segments, as if the trainer was started again (steps 1-8 repeated)" in check(rows() + rows()).said
    assert "the log has no segment 3; it has 2" in check(rows() + rows(), segments=3).said


def test_an_unchecked_metric_may_skip_steps(check):
    assert check(rows().replace(", grad_norm: 1.769231", "")).code == 0


def test_a_missing_metric_gets_the_nearest_name(compare):
    log = rows(aux_scale="0.5")
    assert "Did you mean 'aux_scale'" in compare(log, log, "--metric", "aux_scal").said
    assert "Did you mean 'grad_norm'" in compare(log, log, "--metric", "grad_nor").said


CUT = {"after its step": '{"step": 4, "loss": ?\n', "before its step": '{"loss": 4.6, "st\n'}


@pytest.mark.parametrize(
    ("steps", "is_cut"), [("1:3", False), ("5:8", False), ("2:5", True), ("4:", True), (":4", True)]
)
@pytest.mark.parametrize("where", CUT)
def test_a_cut_line_counts_unless_it_surely_lies_outside_the_steps(compare, where, steps, is_cut):
    lines = [json.dumps({"loss": round(5 - step / 10, 1), "step": step}) + "\n" for step in range(1, 9)]
    judged = compare("".join(lines), "".join([*lines[:3], CUT[where], *lines[4:]]), "--steps", steps)
    assert ("cut_line" in judged.kinds, judged.code != 0) == (is_cut, is_cut)


def test_steps_narrows_a_truth_file_too(check, compare):
    check(rows())
    truth = Path("groundtruth/a.cpu.yaml")
    truth.write_text(truth.read_text().replace("{loss: 4.857143}", '{loss: "nan"}'))
    assert compare(truth, rows(steps=[3, 4, 5]), "--steps", "3:5").code == 0
    assert compare(truth, rows(), "--steps", "1:5").kinds == ["missing_truth"]
    assert "Widen --steps" in compare(truth, rows(), "--steps", "20:30").said


def test_an_empty_rank_is_not_passed_over(compare):
    judged = compare(rows(), save_run("b", [rows(), ""]))
    assert judged.said == "rank 1: the log has no training line"


def test_stitched_rows_are_judged_in_the_order_of_their_steps(compare):
    resumed = rows(steps=range(1, 7)) + "env device=cpu\n" + rows(steps=range(4, 9))
    for sides in (rows(), "env device=cpu\n" + resumed), ("env device=cpu\n" + resumed, rows()):
        assert compare(*sides, "--segments", "stitch").code == 0
    again = "env device=cpu\n" + rows(loss={5: "9.000000"}, steps=range(1, 7)) + resumed[resumed.index("env") :]
    assert compare(rows(), again, "--segments", "stitch").run["first_bad_step"] == 5


def test_a_run_that_hangs_after_an_error_shows_that_error(check):
    hung = {"state": "stalled"}
    judged = check(rows(), rows() + TRACEBACK, status=hung)
    assert (judged.kinds, "rank 1 failed first: OSError" in judged.said) == (["crash", "stalled"], True)
    assert check(rows(), rows() + PEER_LOST, status=hung).kinds == ["stalled"]
    assert check(rows(), rows() + PEER_LOST).kinds == ["crash"]


def test_an_error_that_is_no_exception_fails_only_a_run_of_unknown_ending(check, compare):
    assert check(rows() + COMPLAINT).code == 0
    assert check(rows(), output=TRACEBACK + "retrying\n" * 200 + COMPLAINT).code == 0
    assert check(rows() + COMPLAINT, status=None).kinds == ["crash"]
    assert check(rows() + AT_SHUTDOWN, status=None).code == 0
    assert compare(rows(), rows() + COMPLAINT).code == 0


def test_what_went_wrong_on_our_side_or_on_a_node_is_said(check):
    assert check(rows(), status=ENDED_WELL | {"problem": "no space"}).said == "no space"
    assert check(rows(), status={"state": "exited", "exit_code": 2, "node": 1, "nodes": 2}).said.startswith("node 1: ")


def test_a_crash_is_blamed_on_the_rank_that_it_came_from(check):
    failed, blame = {"state": "exited", "exit_code": 1}, "Container rank 1 status failed cmd x code -9 log y\n"
    assert "rank 1 ended with code -9 and logged no error" in check(rows(), rows(), status=failed, output=blame).said
    assert "rank 0 failed first" in check(rows() + PEER_LOST, rows() + PEER_LOST, status=failed).said
    waited = rows() + PEER_LOST.replace("Connection closed by peer", "Connection closed by peer: timeout")
    assert "rank 1 went silent" in check(waited, rows(), status=failed).said
    assert "rank 1 ended with code -9" in check(waited, rows(), status=failed, output=blame).said
    (crash,) = check(rows() + TRACEBACK, status=failed).findings
    assert (crash["line"], crash["excerpt"][-1]) == (11, "OSError: disk full")
    assert check(rows(), status=failed).findings[0]["file"].endswith("workerlog.0")


def test_fail_fast_is_not_blamed_for_the_steps_that_it_saved(check):
    assert check(rows(1, range(1, 4)), status={"state": "failed_fast"}).kinds == ["unfinished", "out_of_tolerance"]


@pytest.mark.parametrize(
    ("declared", "logged", "is_wrong"),
    [
        ("cpu", "cpu", False),
        ("gpu", "cpu", True),
        ("gpu", "A100", False),
        ("H100", "A100", True),
        ("cpu", "A100", True),
    ],
)
def test_the_device_must_be_the_one_that_was_meant(check, declared, logged, is_wrong):
    log = f"env device={logged}\n" + rows()
    for how in {"device": declared}, {"status": ENDED_WELL | {"device": declared}}:
        judged = check(log, truth=log, **how)
        assert (judged.kinds, judged.notes) == (["wrong_device"] if is_wrong else [], "")


def test_the_platform_is_the_logged_device_unless_one_is_named(check):
    on_two = "env device=A100\n" + rows(), "env device=H100\n" + rows()
    assert check(on_two[0]).run["platform"] == "A100"
    assert "several devices" in check(*on_two).said
    assert check(*on_two, args=["--platform", "cpu"]).code == 0
    assert "not verified" in check(rows(), device="cpu").notes


def test_old_files_are_named(check):
    assert "ignored: 1, such as old.log" in check(rows(), status=ENDED_WELL | {"stale": ["old.log"]}).notes
    assert check(rows(), status=ENDED_WELL | {"unproved": ["a.log"]}).kinds == ["stale_log"]
    judged = check(None, status=ENDED_WELL | {"stale": ["old.log"]})
    assert (judged.kinds, judged.notes) == (["stale_log"], "")


def test_a_missing_rank_says_where_it_was_looked_for(check, compare):
    assert "there is no night/b/workerlog.1" in check(rows(), None).said
    assert "no line of the output names that rank" in check(rows(), None, logs="stdout").said
    assert "rank*.log gave no file" in check(rows(), None, logs="rank*.log").said
    two = "".join(f"[rank{rank}]: {row}\n" for row in rows().splitlines() for rank in (0, 1))
    assert "To compare a single rank, give --rank" in compare(two, rows()).said


def test_what_the_trainer_and_the_parser_note_reaches_the_report(check):
    assert "emulated, and not the real thing: bf16" in check("fact emulated=bf16\n" + rows()).notes
    unnumbered = "".join(row.partition(", ")[2] + "\n" for row in rows().splitlines())
    assert "workerlog.0: no step is printed" in check(unnumbered).notes


def test_a_rank_that_does_not_report_may_log_anything_finite(check):
    for other in rows(3), "fact stage=0\n", rows(loss="nan") + rows():
        judged = check(rows(), other, combine="one", segments="last")
        assert (judged.code, judged.notes) == (0, "")
    assert check(rows(), rows(loss={3: "nan"}) + rows(), combine="one").kinds == ["non_finite"]


@pytest.mark.parametrize("tokens", [("10", "-3"), ("10", "inf"), ("0", "0")])
def test_one_step_without_usable_tokens_is_not_compared(check, tokens):
    logs = [rows(tokens={step: count if step == 4 else "10" for step in range(1, 9)}) for count in tokens]
    judged = check(*logs, combine="mean")
    assert (judged.kinds, judged.findings[0]["step"]) == (["not_compared"], 4)
    assert check(*logs, combine="equal").code == 0


def test_tokens_that_are_logged_now_and_then_weigh_nothing(check):
    sometimes = rows(0.1, tokens="30").replace(", tokens: 30", "", 3)
    assert check(sometimes, rows(-0.1, tokens="10"), combine="mean").code == 0


def test_a_sum_of_tokens_is_as_exact_as_its_parts(check, compare):
    shards = rows(0.1, tokens="600"), rows(-0.1, tokens="600")
    assert check(*shards, combine="mean", truth=rows(tokens="1200"), metrics=["loss", "tokens"]).code == 0
    how = "--combine", "mean", "--atol", "1e-5", "--metric", "tokens"
    judged = compare(rows(tokens="1201"), save_run("b", shards), *how)
    assert judged.said.startswith("the ranks combined: tokens disagrees")


def test_with_the_mean_alone_no_rank_is_judged_by_itself(compare):
    apart = [rows(loss={4: loss}) for loss in ("4.528571", "4.328571")]
    assert compare(rows(), save_run("b", apart), "--combine", "mean", "--atol", "1e-6").code == 0
    assert [finding["rank"] for finding in compare(rows(), save_run("b", apart)).findings] == [0, 1]


def test_an_overflow_on_the_expected_side_is_excused_and_said(compare):
    judged = compare(rows(grad_norm={3: "inf"}), rows(), "--metric", "grad_norm")
    assert (judged.code, "not finite on one side or both at step 3, as in an overflow" in judged.notes) == (0, True)
    assert compare(rows(grad_norm={8: "inf"}), rows(), "--metric", "grad_norm").kinds == ["missing_truth"]


def test_a_lost_norm_is_reported_once(check, compare):
    judged = compare(rows(), rows(grad_norm={7: "nan", 8: "nan"}), "--metric", "grad_norm")
    assert (judged.kinds, "Warning" in judged.notes) == (["non_finite"], False)
    assert "Warning" not in compare(rows(), rows(grad_norm={8: "nan"})).notes
    assert check(rows(grad_norm={2: "inf", 3: "inf"})).code == 0
    (finding,) = check(rows(grad_norm={2: "inf", 7: "inf", 8: "inf"})).findings
    assert (finding["step"], finding["step_count"]) == (7, 2)
    assert "at step 8, unchecked" in check(rows(grad_norm={8: "inf"})).notes


def losses(form, scale=1.0, **changed):
    values = {step: scale * (5 - step / 7) for step in range(1, 9)} | {int(key[1:]): changed[key] for key in changed}
    return rows(loss={step: format(value, form) for step, value in values.items()})


def test_more_than_rounding_is_a_regression_even_in_a_coarse_log(compare):
    assert set(compare(losses(".6f"), losses(".0f", s4=9)).kinds) == {"coarse_log", "out_of_tolerance"}
    halves = [rows(loss={step: format(9 - step / 2, form) for step in range(1, 9)}) for form in (".6f", ".1f")]
    assert compare(*halves).code == 0


def test_a_power_of_ten_between_two_logs_of_one_format_forgives_nothing(compare):
    below, above = (losses(".3f", 2, s1=first) for first in (9.999, 10.0))
    assert compare(below, above).code == compare(above, below).code == 1
    assert "was allowed" not in compare(below, above, "--atol", "0.01").notes


def test_round_values_in_a_truth_are_exact_unless_it_says_how_they_were_printed(check):
    def log(rate):
        return rows(lr={step: f"{step * rate:.6e}" for step in range(1, 9)})

    assert check(log(0.1001), truth=log(0.1), metrics=["loss", "lr"]).kinds == ["out_of_tolerance"]
    truth = Path("groundtruth/a.cpu.yaml")
    assert "lr: {decimals: 7, digits: 7}" in truth.read_text()
    assert check(rows(lr="1.2345678"), truth=rows(lr="1.23"), metrics=["loss", "lr"]).code == 0


def edit_truth(old, new):
    truth = Path("groundtruth/a.cpu.yaml")
    assert old in truth.read_text()
    truth.write_text(truth.read_text().replace(old, new))
    return truth


def check_again(cli):
    return Judged(cli("check", "--logs", "night", "--task", "b"))


def test_a_sparse_truth_with_none_of_the_steps_vouches_for_nothing(check, compare):
    check(rows())
    truth = edit_truth("steps:\n", "sparse: true\nsteps:\n")
    assert compare(truth, rows(steps=range(20, 24)), "--steps", "20:23").kinds == ["missing_truth"]
    assert compare(truth, rows(steps=[0]), "--steps", "0:0").said == "no step has a loss to compare. Widen --steps"


def test_a_mean_that_overflows_is_not_skipped(check):
    logs = [rows(loss={4: huge}, tokens="10") for huge in ("1.500000e+308", "-1.500000e+308")]
    assert check(*logs, combine="mean").kinds == ["not_compared"]


def test_steps_that_neither_side_has_are_not_passed(compare):
    late = rows(steps=range(10, 60, 10))
    codes = [compare(late, late, "--steps", steps).code for steps in ("1:59", "0:", ":60")]
    assert codes == [0, 0, 3]
    assert "neither side has step 1" in compare(*[rows(steps=range(5, 9))] * 2, "--steps", "1:").said


def test_a_suite_that_drops_steps_of_its_truth_is_not_passed(check, cli):
    check(rows())
    edit_truth("steps:\n", "steps:\n  0: {loss: 5.0}\n")
    said = check_again(cli).said
    assert said.startswith("the truth has step 0, which the suite no longer declares")
    assert "record the truth again with `accuracy update" in said


def test_a_truth_with_one_shard_needs_them_all(check, cli):
    assert "only the ranks' mean was judged" in check(rows(0.1), rows(-0.1), combine="mean").notes
    edit_truth("{loss: 4.857143}", "{loss: 4.857143, loss_shard0of4: 1.0}")
    assert check_again(cli).code == 0
    edit_truth("loss_shard0of4: 1.0", "loss_shard0of2: 4.957143")
    assert "lacks loss_shard0of2, loss_shard1of2" in check_again(cli).said


def test_a_constant_loss_is_no_truth_for_any_rank(compare):
    constant = [save_run(name, [rows(loss="1.000000")] * 2) for name in "ab"]
    assert compare(*constant).kinds == ["placeholder"]


def test_unchecked_tokens_are_noted_only_where_their_share_is_known(compare):
    whole, half = rows(tokens="200"), rows(tokens="100")
    assert "far off" not in compare(whole, save_run("b", [half, half])).notes
    assert "tokens is not checked, but far off" in compare(whole, half).notes
    assert "far off" in compare(save_run("a", [whole, whole]), save_run("b", [half, half])).notes


def test_a_far_off_note_needs_more_than_the_last_digit(compare):
    assert "far off" not in compare(rows(lr="0.002"), rows(lr="0.0024")).notes
    assert "far off" not in compare(rows(lr="0.000"), rows(lr="0.004")).notes
    wide = "--metric", "lr", "--atol", "0.1"
    assert "lr is within its limit (0.1), but far off" in compare(rows(lr="0.002"), rows(lr="0.008"), *wide).notes


def test_check_says_how_finely_it_compared_only_where_that_matters(check):
    coarse = losses(".3f")
    assert "loss was compared to 0.001" in check(coarse, truth=coarse).notes
    assert "rounding of the coarser side was allowed" in check(rows(), truth=coarse).notes
    judged = check(rows(grad_norm="7.5"))
    assert (judged.notes, judged.run["resolution"], judged.run["margin"]) == ("", pytest.approx(1e-6), 0)


def test_the_figures_of_a_run_are_those_of_its_checked_metrics(compare):
    run = compare(rows(), rows(grad_norm={2: "9.000000"}), "--atol", "1e-3").run
    assert (run["max_abs_diff"], run["margin"]) == (0, 0)


MARKER = {"reason": "Known", "findings": ["out_of_tolerance"], "metric": "loss", "first_bad_step": 1}


def test_a_marker_does_not_cover_a_missing_truth(check, cli):
    assert check(rows(0.01), known_defect=MARKER).run["verdict"] == "known_defect"
    edit_truth("{loss: 3.857143}", '{loss: "nan"}')
    assert check_again(cli).kinds == ["missing_truth"]
    Path("groundtruth/a.cpu.yaml").unlink()
    judged = check_again(cli)
    assert (judged.kinds, "does not excuse it" in judged.notes) == (["missing_truth"], True)


def test_an_outdated_marker_shows_what_was_found(check):
    assert check(rows(0.01), known_defect=MARKER | {"first_bad_step": 2}).kinds == [
        "outdated_marker",
        "out_of_tolerance",
    ]


def test_a_marker_may_name_a_run_that_stops_early_or_crashes(check):
    short = {"reason": "Known", "findings": ["crash", "missing_step"], "error": "train.py"}
    assert check(rows(steps=[1, 2]) + TRACEBACK, known_defect=short).run["verdict"] == "known_defect"
    assert check(rows(steps=[1, 2]), known_defect=short).code == 3
    assert check(rows(900), known_defect=MARKER | {"max_abs_diff": 900}).run["verdict"] == "known_defect"


def test_a_marker_for_one_fact_does_not_cover_a_second(check):
    rules = {name: {"max": 1, "otherwise": "regression"} for name in ("x", "y")}
    marker = {"reason": "Known", "findings": ["fact_out_of_bounds"], "metric": "x"}
    codes = [check(f"fact x=5\nfact y={y}\n" + rows(), facts=rules, known_defect=marker).code for y in (0, 5)]
    assert codes == [0, 3]


def test_a_run_whose_reference_broke_has_nothing_to_pass_on(cli):
    recipe = {"reference": "a", "steps": 8, "limits": {"loss": {}}, "stored_truth": False}
    runs = {name: {"command": ["true"], "recipe": "toy"} for name in "ab"}
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "recipes": {"toy": recipe}, "runs": runs}))
    save_run("a", [rows() + TRACEBACK])
    save_run("b", [rows()])
    assert cli("check", "--logs", "night").kinds("b") == {"missing_truth"}


def test_a_truth_with_enough_digits_shows_how_it_was_printed(check, cli):
    """A truth with no `printed` has only its values to go by."""

    def code(truth, log):
        check(log, truth=truth)
        path = Path("groundtruth/a.cpu.yaml")
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"printed": {}}))
        return check_again(cli).code

    assert code(losses(".3f"), rows()) == 0
    assert code(losses(".2f"), rows()) == 1
    few = {step: 4.1234 + step % 2 for step in range(1, 9)}
    assert code(*(rows(loss={step: f"{few[step] + more:.6f}" for step in few}) for more in (0, 4e-5))) == 1


def test_runs_of_another_recipe_say_nothing_of_what_moved(cli):
    own = {"command": ["true"], "steps": 8, "limits": {"loss": {}}}
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"a": own, "b": dict(own)}}))
    for name in "ab":
        save_run(name, [rows()])
    assert cli("update", "--logs", "night", "--reason", "First").code == 0
    save_run("b", [rows(1)])
    assert cli("check", "--logs", "night").run("b")["moved"] == "unknown"


@pytest.mark.parametrize(
    ("log", "code"),
    [
        (rows(steps=range(1, 6)), 0),
        (rows(steps=range(1, 6), loss={5: "4.3"}), 1),
        (rows(steps=range(1, 5)), 3),
        (rows(), 0),
        (rows(loss={8: "3.9"}), 1),
    ],
)
def test_a_run_with_a_last_step_is_held_to_the_truth_as_far_as_that(check, log, code):
    assert check(log, last_step=5).code == code


def test_a_short_log_is_broken_without_a_last_step(check):
    assert check(rows(steps=range(1, 6))).kinds == ["missing_step"]


def test_an_overflow_under_a_scaler_is_no_warning_if_there_is_no_truth_to_differ_from(cli):
    files(a=rows(grad_norm={3: "inf"}, loss_scale={1: "1024", 2: "1024"} | dict.fromkeys(range(3, 9), "512")))
    run = {"command": ["cat", "a.log"], "steps": 8, "limits": {"loss": {"atol": 1e-5}, "grad_norm": {"rtol": 1e-4}}}
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"a": run}}))
    outcome = cli("check")
    assert (outcome.kinds("a"), "Warning" in outcome.text) == ({"missing_truth"}, False), outcome.text


def test_an_overflow_that_both_sides_have_under_a_scaler_is_no_warning(compare):
    both = rows(grad_norm={3: "inf"}, loss_scale="1024")
    judged = compare(both, both, "--metric", "grad_norm")
    assert (judged.code, "Warning" in judged.notes) == (0, False)


def test_an_old_folder_is_judged_but_cannot_pass_with_a_run_that_the_suite_has_lost(check, cli):
    assert check(rows()).code == 0
    Path("night/result.json").write_text(json.dumps({"runs": [{"name": "b"}, {"name": "removed"}]}))
    outcome = cli("check", "--logs", "night")
    assert (outcome.code, outcome.run("b")["verdict"], outcome.kinds("removed")) == (3, "pass", {"missing_run"})
    assert "--suite" in outcome.text
    assert cli("check", "--logs", "night", "--task", "b").code == 0
