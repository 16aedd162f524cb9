"""`compare`, its Python interface, and what `check` shares with it."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import CORE_RUNS, CORPUS, needs_corpus, row

from accuracy import api

LOSSES = {step: f"{11 - step / 7:.6f}" for step in range(1, 21)}


def log(losses=LOSSES, line="global step {}, loss: {}, lr: 1.0e-03\n"):
    return "".join(line.format(*pair) for pair in losses.items())


def only(steps):
    return {step: LOSSES[step] for step in steps}


def scaled(factors):
    return LOSSES | {step: f"{float(LOSSES[step]) * factor:.6f}" for step, factor in factors.items()}


def golden(losses):
    return json.dumps({"lm loss": {"values": {s: x if x == "nan" else float(x) for s, x in losses.items()}}})


@pytest.fixture
def compare(cli, write):
    def run(expected, actual, *args):
        outcome = cli("compare", write(expected), write(actual), *args)
        (outcome.only,) = outcome.report["runs"]
        outcome.found = {finding["kind"] for finding in outcome.only["findings"]}
        return outcome

    return run


BAD = scaled(dict.fromkeys(LOSSES, 1.049))
NAN = LOSSES | dict.fromkeys(range(2, 21), "nan")
# Each of these passes in some other project's gate.
BAD_RUNS = {
    "NaN from step 2": (log(), log(NAN), 1, "non_finite"),
    "NaN on both sides": (log(NAN), log(NAN), 1, "non_finite"),
    "NaN in the golden file": (log(NAN), log(), 3, "missing_truth"),
    "cut after step 1": (log(), log(only([1])), 3, "missing_step"),
    "golden cut after step 1": (log(only([1])), log(), 3, "missing_truth"),
    "golden of another length": (log(only(range(1, 11))), log(), 3, "missing_truth"),
    "golden that lost a step": (log(only({*LOSSES} - {7})), log(), 3, "missing_truth"),
    "last step missing": (log(), log(only(range(1, 20))), 3, "missing_step"),
    "good then bad": (log(), log() + log(BAD), 3, "segments"),
    "bad then good": (log(), log(BAD) + log(), 3, "segments"),
    "a step twice": (log(), log(only([1])) + log(), 3, "repeated_step"),
    "an exponent": (log(), log(LOSSES | {5: f"{LOSSES[5]}e+03"}), 1, "out_of_tolerance"),
    "every step 4.9% off": (log(), log(BAD), 1, "out_of_tolerance"),
    "one step at 1e6": (log(), log(LOSSES | {9: "1000000.000000"}), 1, "out_of_tolerance"),
    "errors that cancel": (log(), log(scaled({3: 1.1, 4: 0.9})), 1, "out_of_tolerance"),
    "steps 2 to 19 wrong": (log(), log(BAD | only([1, 20])), 1, "out_of_tolerance"),
    "a nan string for a missing step": (golden(LOSSES | {20: "nan"}), log(only(range(1, 20))), 3, "missing_truth"),
    "a nan string on both sides": (golden(LOSSES | {7: "nan"}), golden(LOSSES | {7: "nan"}), 3, "missing_step"),
    "a placeholder": (log(dict.fromkeys(LOSSES, "-1.0")), log(dict.fromkeys(LOSSES, "-1.0")), 3, "placeholder"),
    "no rows": (log(), "Training completed\n", 3, "unreadable_log"),
}


@pytest.mark.parametrize("name", BAD_RUNS)
def test_a_bad_run_does_not_pass(compare, name):
    expected, actual, code, kind = BAD_RUNS[name]
    outcome = compare(expected, actual, "--rtol", "1e-3")
    assert outcome.code == code
    assert kind in outcome.found


@pytest.mark.parametrize(
    "line",
    [
        "global step {}, reader_cost: 0.1 sec, loss: {}\n",
        "global step {}, loss: {}00\n",
        "global step {0}, loss: {1}\nglobal step {0}, eval_loss: 9.5\n",
        "global step \x1b[1m{}\x1b[0m, loss: \x1b[32m{}\x1b[0m\n",
    ],
)
def test_a_good_run_passes_however_it_prints(compare, line):
    outcome = compare(log(), log(line=line))
    assert (outcome.code, outcome.only["max_abs_diff"]) == (0, 0)


def test_a_failure_says_where_and_how_large(compare):
    outcome = compare(log(), log(LOSSES | {3: "10.571430", 8: "9.957143"}))
    assert (outcome.code, outcome.only["first_bad_step"]) == (1, 3)
    assert outcome.only["max_abs_diff"] == pytest.approx(0.1)
    assert "by 0.1 at step 8" in outcome.text


def test_missing_steps_are_named_and_steps_narrows(compare):
    half = log(only(range(1, 11)))
    assert "missing at steps 11-20" in compare(log(), half).text
    assert [compare(log(), half, "--steps", steps).code for steps in ("1:10", ":10", "1:11", "30:40")] == [0, 0, 3, 3]
    assert compare(half, half, "--steps", "1:20").code == 3
    assert compare(log(), half + "global step 11, loss: 9.4", "--steps", "1:10").code == 0


def test_a_sparse_truth(compare):
    outcome = compare(log(only([1, 20])), log())
    assert outcome.code == 0
    assert "compared only at steps 1, 20" in outcome.text
    assert compare(log(only([5, 10, 15, 20])), log()).code == 0
    assert compare(log(only([1, 20])), log(scaled({20: 1.01}))).code == 1
    assert compare(log(), log(only([1, 20]))).code == 3


def test_a_difference_with_no_limit_says_how_to_give_one(compare):
    moved = log(LOSSES | {7: "10.001"})
    assert "give --atol, --rtol or --noise" in compare(log(), moved).text
    assert "give --atol" not in compare(log(), moved, "--atol", "1e-9").text


def test_rounding_is_forgiven_only_on_the_coarser_side_and_openly(compare):
    coarse = {step: f"{float(loss):.3f}" for step, loss in LOSSES.items()}
    for sides in (log(), log(coarse)), (log(coarse), log()):
        outcome = compare(*sides)
        assert (outcome.code, outcome.only["resolution"]) == (0, 0.001)
        assert "compared to 0.001" in outcome.text
        assert "rounding of the coarser side was allowed" in outcome.text
    assert compare(log(), log(coarse | {7: "10.001"})).code == 1
    assert compare(log(coarse), log(coarse | {7: "10.001"})).code == 1


def test_metrics(compare):
    moved, gone = log().replace("1.0e-03", "1.1e-03"), log(line="step {} loss {}\n")
    assert [compare(log(), actual).code for actual in (moved, gone)] == [0, 0]
    assert compare(log(), moved, "--metric", "learning_rate").found == {"out_of_tolerance"}
    assert compare(log(), gone, "--metric", "lr").found == {"missing_metric"}
    assert compare(log(), log().replace(", lr: 1.0e-03", "", 1), "--metric", "lr").found == {"missing_step"}
    assert compare(log(), log(BAD), "--metric", "lr").code == 1


@pytest.mark.parametrize(("choice", "code"), [("1", 1), ("2", 0), ("last", 0), ("stitch", 1), ("3", 3)])
def test_segments(compare, choice, code):
    assert compare(log(), log(BAD) + log(), "--segments", choice).code == code


def test_later_epochs_do_not_overwrite_earlier_ones(compare):
    def epochs(first):
        return log(first, "epoch 0 batch {} loss {}\n") + log(LOSSES, "epoch 1 batch {} loss {}\n")

    assert compare(epochs(LOSSES), epochs(LOSSES)).code == 0
    assert compare(epochs(LOSSES), epochs(scaled({3: 2}))).only["first_bad_step"] == 3
    assert compare(epochs(LOSSES), epochs(only(range(1, 20)))).found == {"missing_step"}


def test_interleaved_ranks(compare):
    def ranks(*curves):
        return "".join(f"[rank{r}]: step {s} loss {curve[s]}\n" for s in LOSSES for r, curve in enumerate(curves))

    apart, idle = ranks(scaled({4: 1.1}), scaled({4: 0.9})), dict.fromkeys(LOSSES, "-1.000000")
    assert [finding["rank"] for finding in compare(ranks(LOSSES, LOSSES), apart).only["findings"]] == [0, 1]
    assert [compare(log(), apart, *how).code for how in ([], ["--combine", "mean", "--atol", "1e-6"])] == [1, 0]
    assert compare(apart, ranks(LOSSES)).code != 0
    assert compare(ranks(idle, LOSSES), ranks(idle, LOSSES)).code == 0
    assert [compare(log(), ranks(idle, LOSSES), "--rank", rank).code for rank in "012"] == [1, 0, 3]


@pytest.mark.parametrize("run", CORE_RUNS)
def test_a_run_folder_against_the_truth_file(night, cli, run):
    arguments = "compare", night.truth, night.logs / run, "--atol", "5e-6", "--metric", "lr"
    assert cli(*arguments).code == 0
    night.shift(1e-4, run, rank=0, steps=[9])
    assert cli(*arguments).report["runs"][0]["first_bad_step"] == 9


def test_run_folders_answer_for_their_ranks_and_their_exit(night, cli, tmp_path):
    run = night.logs / "acc_dp_dygraph"
    good = shutil.copytree(run, tmp_path / "good")
    assert cli("compare", good, run).code == 0
    night.set_status(run.name, state="exited", exit_code=1)
    assert cli("compare", good, run).kinds(run.name) == {"crash"}
    (run / "status.json").unlink()
    (run / "workerlog.1").unlink()
    assert cli("compare", good, run).kinds(run.name) == {"missing_rank"}
    assert "acc_dp_static" in cli("compare", good, night.logs).text


@pytest.mark.parametrize("words", ["--atol nan", "--atol=-1", "--rtol inf", "--steps 5", "--steps 9:1"])
def test_wrong_usage(cli, write, words):
    assert cli("compare", write(log()), write(log()), *words.split()).code == 2


def verdict(expected, actual, **how):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a").write_text(expected)
        Path(folder, "b").write_text(actual)
        return api.compare(Path(folder, "a"), Path(folder, "b"), **how).verdict


FORMATS = st.sampled_from(["global step {}, loss: {}, lr: 1.0e-03\n", "step={} loss={}\n", "{} {}\n", "{},{}\n"])


@given(FORMATS, st.integers(1, 60) | st.integers(1, 900))
def test_a_cut_that_loses_checked_data_never_passes(line, lost):
    whole = log(line=line)
    cut = whole[: max(0, whole.rindex(LOSSES[20]) + len(LOSSES[20]) - lost)]
    assert verdict(whole, cut, atol=1.0) == "broken"


@given(FORMATS, st.integers(1, 20), st.sampled_from([-1, -2, -3, -4, -5, -6, -8]), st.integers(1, 9))
def test_one_changed_digit_beyond_the_limit_never_passes(line, step, place, by):
    digits = list(LOSSES[step])
    digits[place] = str((int(digits[place]) + by) % 10)
    assert verdict(log(line=line), log(LOSSES | {step: "".join(digits)}, line), atol=9e-7) == "regression"


@needs_corpus
def test_the_golden_pairs(cli):
    pairs = yaml.safe_load((CORPUS / "golden" / "manifest.yaml").read_text())
    assert len(pairs) >= 4
    for pair in pairs:
        outcome = cli("compare", *(CORPUS / "golden" / pair[side]["file"] for side in "ab"))
        (run,) = outcome.report["runs"]
        found = {finding["kind"]: finding for finding in run["findings"]}
        assert (outcome.code, run["first_bad_step"]) == (1, pair["first_differing_step"])
        assert run["max_abs_diff"] == pytest.approx(pair["max_abs_diff"], rel=1e-5)
        assert found["out_of_tolerance"]["step_count"] == pair["differing_steps"]
        assert found["out_of_tolerance"]["worst_step"] == pair["max_abs_diff_step"]
        assert found.get("missing_step", {}).get("step_count", 0) == pair["non_numeric_common_steps"]


def test_the_python_interface(write):
    good, bad = write(log()), write(log(scaled({3: 1.01})))
    assert api.parse(good).iloc[0].to_dict() == {"step": 1, "loss": 10.857143, "segment": 1, "line": 1, "lr": 1e-3}
    api.assert_matches(good, bad, rtol=0.02)
    assert not api.compare(good, bad)
    with pytest.raises(AssertionError, match="first bad step 3"):
        api.assert_matches(good, bad)
    with pytest.raises(TypeError, match="Did you mean 'atol'"):
        api.compare(good, bad, atoll=1)
    with pytest.warns(api.LogWarning, match="line 21"):
        api.parse(write(log() + "global step 21, loss: ?\n"))
    with pytest.raises(api.AccuracyError, match="no training rows"):
        api.parse(write(""))


def test_help_imports_nothing_heavy():
    code = "import sys, accuracy.cli.main; sys.exit(bool({'pandas', 'numpy', 'pydantic', 'rich'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_check_takes_a_sparse_truth_only_if_it_says_so(night):
    night.truth.write_text(re.sub(r"(?m)^  (?!1:|20:)\d+: .*\n", "", night.truth.read_text()))
    assert night.check("--task", "dp").code == 3
    night.truth.write_text(night.truth.read_text() + "sparse: true\n")
    outcome = night.check("--task", "dp")
    assert outcome.code == 0
    assert "only at steps 1, 20" in outcome.text
    night.shift(1e-3, "acc_dp_static", steps=[20])
    assert night.check("--task", "dp").code == 1


@pytest.mark.parametrize("root", ["", "output"])
def test_check_finds_the_2021_layout(night, root):
    for run in CORE_RUNS:
        shutil.move(night.logs / run, night.logs / root / f"gpt-{run.replace('_', '-')}" / "log")
    assert night.check().code == 0
    (night.logs / root / "gpt-acc-dp-static" / "log" / "workerlog.1").unlink()
    assert night.check().kinds("acc_dp_static") == {"missing_rank"}


@pytest.mark.parametrize("resumed_at", [8, 5])
def test_check_stitches_a_resumed_run(night, resumed_at):
    def resumed(text):
        head = text[: text.index(row(text, 1))]
        return text[: text.index(row(text, 8))] + "W0105 a warning\n" + head + text[text.index(row(text, resumed_at)) :]

    night.edit(resumed, "acc_dp_static")
    assert night.check("--task", "dp").kinds("acc_dp_static") == {"segments"}
    outcome = night.check("--task", "dp", "--segments", "stitch")
    assert (outcome.code, outcome.run("acc_dp_static")["notes"]) == (0, [])
