"""The noise rules, on curves whose noise and whose change are known."""

import numpy as np
import pytest

from accuracy.judge.noise_rules import Outcome, judge_noise, percent


def steps_to(last, every=1):
    return np.arange(every, last + 1, every)


def curve(steps):
    return 3 + 7 / (1 + steps / 50)


def noise(steps, size, seed=0):
    return np.random.default_rng(seed).normal(0, 1, len(steps)) * size


def judged(steps, gap, repeats=(0,), unit=1e-9, metric="loss"):
    """Each gap is relative to one smooth curve."""
    expected = np.array([curve(steps) * (1 + repeat) for repeat in repeats])
    return judge_noise(steps, expected, curve(steps) * (1 + gap), np.full(len(steps), unit), metric)


STEPS = steps_to(90)
KERNELS = noise(STEPS, 3e-5)


@pytest.mark.parametrize("size", [0, 3e-6, 3e-5, 1e-4])
@pytest.mark.parametrize("count", [10, 30, 100])
def test_ragged_noise_passes(size, count):
    steps = steps_to(count)
    outcomes = [judged(steps, noise(steps, size, seed)).outcome for seed in range(40)]
    assert outcomes.count(Outcome.NOISE) >= 39


@pytest.mark.parametrize(
    ("change", "seen", "first_steps"),
    [
        (-3e-4 * (STEPS > 1), "a lasting gap of -0.03", range(2, 5)),
        (2e-3 * (STEPS == 40), "a spike of +0.2% at step 40", [40]),
        (5e-3 * (STEPS > 85), "a late departure from step 86", [86]),
        (6e-4 * (STEPS == 1), "already at step 1", [1]),
        (0.02 * (-1) ** STEPS * (STEPS > 20), "a scatter of up to 2% on both sides, from step 21", [21]),
    ],
)
def test_each_kind_of_change_is_caught_and_named(change, seen, first_steps):
    verdict = judged(STEPS, KERNELS + change)
    assert verdict.outcome is Outcome.CHANGED
    assert seen in verdict.seen
    assert verdict.first_step in first_steps


def test_noise_that_starts_late_passes():
    assert judged(STEPS, noise(STEPS, 3e-4) * (STEPS > 60) + 1.5e-4 * (STEPS > 60)).outcome is Outcome.NOISE


SEEDS = [noise(STEPS, 2e-3 / np.sqrt(STEPS), seed) + offset for seed, offset in [(1, 3e-4), (2, -2e-4), (3, 0)]]


@pytest.mark.parametrize("repeats", [(0,), SEEDS], ids=["pair", "repeats"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_smallest_change_that_a_pass_claims_to_catch_is_caught(repeats, sign):
    passed = judged(STEPS, KERNELS, repeats)
    assert passed.outcome is Outcome.NOISE
    lasting = sign * 1.01 * passed.detects_lasting * (STEPS > 60)
    assert judged(STEPS, KERNELS + lasting, repeats).outcome is Outcome.CHANGED
    assert judged(STEPS, KERNELS + lasting / 4, repeats).outcome is Outcome.NOISE
    spikes = [judged(STEPS, KERNELS + sign * 1.01 * passed.detects_spike * (step == STEPS), repeats) for step in STEPS]
    assert sum(spike.outcome is Outcome.CHANGED for spike in spikes) >= len(STEPS) / 2


def test_another_gpu_cannot_be_told_from_a_bug_but_a_large_gap_can():
    other_gpu = noise(STEPS, 7e-4) + 2e-3
    verdict = judged(STEPS, other_gpu)
    assert (verdict.outcome, verdict.first_step) == (Outcome.CANNOT_TELL, 1)
    assert "already at step 1" in verdict.seen
    assert "own seed" in verdict.remedy
    assert judged(STEPS, other_gpu + 0.01).outcome is Outcome.CHANGED
    assert judged(STEPS, other_gpu * 20 * (STEPS > 1) - 0.04 * (STEPS > 1) + 2e-3).outcome is Outcome.CHANGED
    reruns = [noise(STEPS, 3e-6, seed) for seed in (1, 2, 3)]
    assert judged(STEPS, other_gpu, reruns).outcome is Outcome.CANNOT_TELL


LONG = steps_to(2000)
AMPLIFIED = noise(LONG, np.geomspace(1e-5, 5e-3, len(LONG)))


def test_a_long_run_whose_noise_grows_needs_repeats():
    verdict = judged(LONG, AMPLIFIED)
    assert verdict.outcome is Outcome.CANNOT_TELL
    assert "first 100 steps" in verdict.remedy
    repeats = [noise(LONG, np.geomspace(1e-5, 5e-3, len(LONG)), seed) for seed in (1, 2, 3)]
    assert judged(LONG, AMPLIFIED, repeats).outcome is Outcome.NOISE


@pytest.mark.parametrize(
    "gap",
    [
        AMPLIFIED + 5e-4 * (LONG > 1),
        AMPLIFIED + 0.02 * LONG / 2000 * (LONG > 200),
        noise(LONG, 1e-5) + 3e-3 * (LONG / 2000) ** 2,
        noise(LONG, 1e-2) * (LONG > 1200),
    ],
    ids=["early", "large", "smooth", "sudden"],
)
def test_a_long_run_is_no_excuse_for_what_amplified_noise_does_not_do(gap):
    assert judged(LONG, gap).outcome is Outcome.CHANGED


def test_a_sparse_or_very_short_log_cannot_tell():
    sparse, short = steps_to(2000, every=250), steps_to(3)
    assert judged(sparse, np.full(len(sparse), 1e-3)).outcome is Outcome.CANNOT_TELL
    assert judged(short, np.array([0, 1e-3, 1e-3])).outcome is Outcome.CANNOT_TELL
    assert judged(short, np.array([0, 0.1, 0.1])).outcome is Outcome.CHANGED
    assert judged(steps_to(1), np.zeros(1)).outcome is Outcome.NOISE


def test_the_band_of_seeds_narrows_as_their_spread_does():
    another_seed = noise(STEPS, 2e-3 / np.sqrt(STEPS), seed=4) + 2e-4
    verdict = judged(STEPS, another_seed, SEEDS)
    assert verdict.outcome is Outcome.NOISE
    relative = verdict.band / verdict.centre
    assert relative[-1] < 5e-3 < relative[0]
    assert judged(STEPS, another_seed + 5e-3 * STEPS / 90, SEEDS).outcome is Outcome.CHANGED


def test_ragged_repeats_show_a_lasting_gap_that_stays_inside_their_band():
    repeats = [noise(STEPS, 2e-4, seed) for seed in (1, 2, 3, 4, 5)]
    verdict = judged(STEPS, np.full(len(STEPS), 7e-4), repeats)
    assert (np.abs(curve(STEPS) * 1.0007 - verdict.centre) < verdict.band).mean() > 0.95
    assert verdict.seen.startswith("a lasting gap")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [2, 1e300])
def test_a_run_that_diverged_is_a_change_and_as_a_repeat_excuses_nothing(size):
    diverged = size * (STEPS > 50)
    assert judged(STEPS, diverged).outcome is Outcome.CHANGED
    verdict = judged(STEPS, KERNELS + 0.05 * (STEPS > 50), [*SEEDS, diverged])
    assert (verdict.outcome, "diverged" in verdict.remedy) == (Outcome.CANNOT_TELL, True)


def test_identical_repeats_count_as_one_run():
    verdict = judged(STEPS, KERNELS, repeats=(0, 0, 0))
    assert (verdict.outcome, verdict.runs_measured) == (Outcome.NOISE, 1)
    assert judged(STEPS, KERNELS, SEEDS).runs_measured == 3


def test_a_last_printed_digit_is_no_change():
    one_unit_up = 0.01 / curve(STEPS)
    assert judged(STEPS, one_unit_up * (STEPS % 2), unit=0.01).outcome is Outcome.NOISE
    assert judged(STEPS, one_unit_up * (STEPS % 2)).outcome is not Outcome.NOISE


def test_the_gradient_norm_is_allowed_more_noise_but_no_factor():
    assert judged(STEPS, np.full(len(STEPS), 2e-3), metric="grad_norm").outcome is Outcome.NOISE
    assert judged(STEPS, np.full(len(STEPS), 2e-2), metric="grad_norm").outcome is Outcome.CHANGED


def test_a_curve_that_crosses_zero_is_judged_by_its_typical_size():
    expected = np.linspace(-1, 1, len(STEPS) - 1)
    actual = expected + noise(STEPS[1:], 1e-6)
    assert judge_noise(STEPS[1:], expected[None], actual, np.zeros(len(actual))).outcome is Outcome.NOISE


def test_sizes_are_written_without_an_exponent():
    assert [percent(1.23e-7), percent(-0.005, "+"), percent(3, "+")] == ["0.000012%", "-0.5%", "+300%"]


@pytest.mark.parametrize("stray", [0.002, 0.005, 0.01, 0.03, -0.01, -0.03])
@pytest.mark.parametrize("bug", [0.05, 0.1, -0.05])
def test_no_stray_repeat_lets_a_loss_that_is_5_percent_off_pass(stray, bug):
    assert judged(STEPS, KERNELS + bug, [0, KERNELS, stray]).outcome is not Outcome.NOISE
