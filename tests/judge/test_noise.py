"""`compare --noise`, limits that say `noise`, and `update --repeats`. test_noise_rules.py has the rules themselves."""

import base64
import gzip
import json
import random
import re
import runpy
from pathlib import Path

import pytest
from support import ROOT, replace_in

from accuracy import api

STEPS = range(1, 61)
CASES = ROOT.parent / "shared" / "noise" / "cases.jsonl.gz"


@pytest.fixture
def log(write):
    """A run whose loss has ragged noise of a relative size, and a change that depends on the step."""

    def save(seed, size=2e-5, change=lambda _: 0, norm=None, steps=STEPS, digits=7):
        draw, lines = random.Random(seed), []
        for step in steps:
            loss = (9 - step / 20) * (1 + draw.gauss(0, size) + change(step))
            gradient = f" grad_norm={norm * (2 + draw.gauss(0, 1e-3)):.5f}" if norm else ""
            lines.append(f"step={step} loss={loss:.{digits}f}{gradient}\n")
        return write("".join(lines))

    return save


def test_noise_passes_only_when_asked_and_says_what_it_would_have_caught(cli, log):
    pair = log(1), log(2)
    assert cli("compare", *pair).code == 1
    outcome = cli("compare", *pair, "--noise")
    (report,) = outcome.report["runs"][0]["noise"]
    assert (outcome.code, report["outcome"], report["runs"]) == (0, "noise", 1)
    assert re.search(r"a lasting gap of 0\.01\d*% or a spike of 0\.1\d*% would have been caught", outcome.text)
    just_above = log(2, change=lambda step: 1.01 * report["detects_lasting"] * (step > 40))
    assert cli("compare", pair[0], just_above, "--noise").code == 1


@pytest.mark.parametrize(
    ("change", "said", "first"),
    [
        (lambda step: 5.5e-4 * (step > 1), "a lasting gap of +0.05", 2),
        (lambda step: 0.01 * (step == 17), "a spike of +1% at step 17", 17),
        (lambda step: 5e-3 * (step > 55), "a late departure from step 56", 56),
    ],
)
def test_a_change_is_a_regression_that_is_named_in_every_report(cli, log, change, said, first):
    reports = ["--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]
    outcome = cli("compare", log(1), log(2, change=change), "--noise", *reports)
    assert (outcome.code, outcome.report["runs"][0]["first_bad_step"]) == (1, first)
    for text in outcome.text, *(" ".join(Path(name).read_text().split()) for name in reports[1::2]):
        assert said in text
    picture = re.search(r'src="data:image/svg\+xml;base64,([^"]+)"', Path("r.html").read_text())
    assert b"noise band" in base64.b64decode(picture[1])


def test_curves_that_start_apart_are_broken_until_repeats_settle_it(cli, log):
    expected, *repeats, actual = (log(seed, size=1e-3) for seed in range(1, 6))
    outcome = cli("compare", expected, actual, "--noise")
    assert (outcome.code, outcome.kinds(actual.name)) == (3, {"cannot_tell"})
    assert "already at step 1" in outcome.text
    assert "give repeats" in outcome.text

    settled = api.compare(expected, actual, noise=True, repeats=repeats)
    assert (settled.verdict, "the spread of 4 runs" in settled.report) == ("pass", True)
    biased = log(5, size=1e-3, change=lambda step: 0.01 * step / 60)
    changed = api.compare(expected, biased, noise=True, repeats=repeats)
    assert changed.verdict == "regression"
    # The first loss differs as each seed's does, which is no sign of the forward pass.
    assert "Likely stage: unknown" in changed.report


def test_the_structural_checks_still_hold(cli, log, write):
    not_finite = write(log(2, steps=range(1, 60)).read_text() + "step=60 loss=nan\n")
    for actual, code, kind in [
        (log(2, steps=range(1, 50)), 3, "missing_step"),
        (not_finite, 1, "non_finite"),
        (log(2, digits=1), 3, "coarse_log"),
    ]:
        outcome = cli("compare", log(1), actual, "--noise")
        assert (outcome.code, outcome.kinds(actual.name)) == (code, {kind})


def test_a_repeat_that_is_short_diverged_or_unreadable_is_broken(cli, log, write):
    diverged = write(log(3, steps=range(1, 60)).read_text() + "step=60 loss=nan\n")
    constant = write("".join(f"step={step} loss=0.0\n" for step in STEPS))
    for repeat in log(3, steps=range(1, 50)), diverged, constant, write("no rows\n"):
        outcome = cli("compare", log(1), log(2), "--noise", "--repeat", repeat)
        assert (outcome.code, repeat.name in outcome.text) == (3, True)


def test_identical_repeats_say_that_they_measure_nothing(cli, log):
    assert "measure no noise" in cli("compare", log(1), log(2), "--noise", "--repeat", log(1)).text


def test_the_gradient_norm_counts_where_both_sides_have_it(cli, log):
    assert cli("compare", log(1, norm=1), log(2, norm=1), "--noise").code == 0
    assert cli("compare", log(1), log(2, norm=2), "--noise").code == 0
    doubled = cli("compare", log(1, norm=1), log(2, norm=2), "--noise")
    assert (doubled.code, doubled.report["runs"][0]["stage"]) == (1, "gradient")
    assert cli("compare", log(1, norm=1), log(2, norm=2), "--noise", "--limit", "grad_norm:rtol=2").code == 0


def test_a_rate_is_never_excused_as_noise(cli, log, write):
    rates = ("1.00000e-3", "1.00005e-3")
    pair = (write(log(seed).read_text().replace("\n", f" lr={rate}\n")) for seed, rate in enumerate(rates))
    assert cli("compare", *pair, "--noise", "--metric", "lr").code == 1


def test_options_that_contradict_noise_are_refused(cli, log):
    expected, actual = log(1), log(2)
    for options in (
        ["--repeat", log(3)],
        ["--noise", "--atol", "0.1"],
        ["--noise", "--limit", "loss:atol=1"],
        ["--noise", "--repeat", actual],
    ):
        assert cli("compare", expected, actual, *options).code == 2


TRAINER = """\
import argparse, random
parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--bias", type=float, default=0)
parser.add_argument("--steps", type=int, default=60)
args = parser.parse_args()
random.seed(args.seed)
print(f"flag seed={args.seed}")
for step in range(1, args.steps + 1):
    loss = (9 - step / 20) * (1 + random.gauss(0, 1e-3) + args.bias * step / 60)
    print(f"step={step} loss={loss:.7f} grad_norm={2 + random.gauss(0, 0.01):.5f}")
"""
SEEDS = ["--variant", "--seed 2", "--variant", "--seed 3", "--variant", "--seed 4"]


@pytest.fixture
def suite():
    Path("train.py").write_text(TRAINER)
    Path("accuracy.yaml").write_text(
        "schema: 1\nruns:\n"
        "  one: {command: [python, -S, train.py], steps: 60, limits: {loss: {atol: 1e-6}},\n"
        "        platform_limits: {cpu: {loss: noise}}}\n"
        "  other: {command: [python, -S, train.py, --seed, 5], reference: one}\n"
    )
    return Path("accuracy.yaml")


def test_a_suite_is_judged_by_the_repeats_that_update_stored(cli, suite):
    assert cli("update", "--reason", "One pair cannot tell").code == 3
    assert "The truth holds 4 runs" in cli("update", "--reason", "First", *SEEDS).text
    passed = cli("check", "--", "--seed", 6)
    assert passed.code == 0
    assert [(report["metric"], report["runs"]) for report in passed.run("other")["noise"]] == [
        ("loss", 4),
        ("grad_norm", 4),
    ]
    assert cli("compare", "groundtruth/one.cpu.yaml", "logs/latest/one", "--noise").code == 0
    assert cli("check", "--", "--seed", 6, "--bias", 0.01).code == 1
    assert cli("check", "--", "--steps", 59).code == 3
    for more in [], ["--repeats", 2]:
        refused = cli("update", "--task", "one", "--reason", "Again", *more)
        assert (refused.code, "holds 4 runs that measure its noise" in refused.text) == (3, True)
    assert "The old truth had repeats" in cli("update", "--task", "one", "--reason", "Again", "--repeats", 1).text


def test_fail_fast_lets_a_curve_that_is_judged_by_noise_finish(cli, suite):
    assert cli("update", "--task", "one", "--reason", "First").code == 0
    Path("train.py").write_text(
        f"{TRAINER}    if step == 50:\n        print(end='', flush=True)\n        time.sleep(1)\n"
    )
    replace_in(Path("train.py"), "argparse, random", "argparse, random, time")
    outcome = cli("check", "--task", "one", "--fail-fast", "--", "--bias", 0.1)
    assert (outcome.code, outcome.kinds("one")) == (1, {"out_of_tolerance"})


def test_update_refuses_a_broken_repeat_and_warns_of_identical_ones(cli, suite):
    broken = cli("update", "--task", "one", "--reason", "First", "--variant", "--steps 50")
    assert (broken.code, "cannot measure the noise" in broken.text, Path("groundtruth").exists()) == (3, True, False)
    assert "identical" in cli("update", "--task", "one", "--reason", "First", "--repeats", 3, "--dry-run").text
    from_logs = ["update", "--task", "one", "--reason", "First", "--logs", "logs/latest", "--repeats"]
    assert (cli(*from_logs, 4).code, cli(*from_logs, 3).code) == (3, 0)
    assert "loss_repeat3" in Path("groundtruth/one.cpu.yaml").read_text()


def test_noise_beside_a_bound_is_refused_and_in_its_place_counts_as_looser(cli, suite):
    replace_in(suite, "{cpu:", "{h100:")
    assert cli("update", "--task", "one", "--reason", "First").code == 0
    replace_in(suite, "{h100:", "{cpu:")
    assert "loosened since truth revision 1: loss 1e-06 -> noise" in cli("check", "--task", "one").text
    replace_in(suite, "loss: noise", "loss: {noise: true, atol: 1}")
    assert cli("check").code == 2


@pytest.mark.skipif(not CASES.exists(), reason="the labelled public curves are not beside this clone")
def test_the_targets_hold_on_public_curves():
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "noise.py"))
    with gzip.open(CASES) as lines:
        trials = benchmark["trials"](map(json.loads, lines))
        counts = benchmark["measure"](filter(benchmark["has_target"], trials))
    assert len(counts) == 4
    assert list(benchmark["missed_targets"](counts)) == []
