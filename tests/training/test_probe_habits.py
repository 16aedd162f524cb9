"""One training, written in many ways and with many bugs: what the probe's recording makes of each."""

import os
import subprocess
from pathlib import Path

import pytest
from support import probed_rows

from accuracy.judge.health import ALWAYS_WRONG, USUALLY_WRONG, check_health
from accuracy.judge.tensors import tensor_figures, tensor_findings
from accuracy.launch.probed import write_worker_logs
from accuracy.launch.recording import Recording, read_records
from accuracy.locate.search import search
from accuracy.truth.fingerprints import recorded_fingerprints

# Each of these is the training of `plain`.
FORMS = """
chunked undivided undivided+printing printing master_weights ddp ddp+printing fsdp fsdp+summed+printing by_hand
in_optimizer
""".split()  # noqa: SIM905
OTHER_HEALTHY = """
plain clip hand_clip rare_expert frozen adapter warm_up teacher best_saved frozen_norm cloned_blocks gan
overflow_at_end fsdp+only_zeros ddp+dropout
""".split()  # noqa: SIM905
# The failed check, and the first name that it gives.
UNHEALTHY = {
    "ema_nan": "not_finite:ema.words.weight",
    "saved_nan": "not_finite:shadow.0",
    "ddp+bypassed": "replicas_drift:words.weight",
    "by_hand+skips_norm": "replicas_drift:norm.weight",
    "by_hand+other_start": "replicas_drift:words.weight",
    "fsdp+early_forward": "stale_optimizer:words.weight",
    "dropped": "updates_stop:(the model)",
    "rate_ends": "updates_stop:(the model)",
    "guard_skips": "updates_stop:(the model)",
    "stale_buffer": "stale_save:average",
    "saved_untrained": "stale_save:average",
    "left_out": "no_optimizer:mix.bias",
    "unused_layer": "no_gradient:extras.1.weight",
    "rounded_norm": "no_movement:norm.weight",
    "never_cleared": "gradients_not_cleared:words.weight",
    "ddp+same_batch": "same_batch:all ranks",
    "ddp+dropout+same_seed": "same_dropout:all ranks",
    "untied": "untied_weights:head.weight",
    "eval_left_on": "evaluation_mode:(the model)",
    "eval_from_start": "evaluation_mode:(the model)",
    "ema_still": "copy_never_updated:<Model>",
}


@pytest.fixture(scope="module")
def habits(torch_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    command = [torch_python, Path(__file__).parent / "trainers" / "pytorch_habits.py", folder]
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True)
    for case in folder.iterdir():
        assert write_worker_logs(case) is None
    return folder


def recording(folder):
    return Recording.of(read_records(folder / "probe"))


def column(folder, name):
    return [row[name] for row in probed_rows(folder)]


def wrong_tensors(folder, reference):
    actual, expected = (tensor_figures(recording(side)) for side in (folder, reference))
    return [finding.metric for finding in tensor_findings(actual, expected, 1e-4, "the reference")]


@pytest.mark.parametrize(
    ("name", "reference"),
    [*((name, "plain") for name in FORMS), ("hand_clip", "clip"), ("hand_clip+undivided_after", "clip")],
)
def test_gradient_update_and_weights_do_not_depend_on_the_loop(habits, name, reference):
    for metric in "grad_norm", "clipped_grad_norm", "update_norm", "param_norm", "lr_sum", "input_checksum":
        assert column(habits / name, metric) == pytest.approx(column(habits / reference, metric), rel=1e-5)
    assert wrong_tensors(habits / name, habits / reference) == []


@pytest.mark.parametrize("name", [name for name in FORMS if "printing" in name])
def test_the_loss_is_the_one_that_the_trainer_prints_with_all_its_digits(habits, name):
    assert column(habits / name, "loss") == pytest.approx(column(habits / "plain", "loss"), rel=1e-6)


def test_the_trainers_own_column_stands_beside_the_probes(habits):
    assert [row.get("val_loss") for row in probed_rows(habits / "printing")] == [None] * 3 + [0.25] + [None] * 3 + [
        0.125
    ]


def test_optimizers_that_take_turns_make_one_step(habits):
    assert column(habits / "gan", "step") == list(range(1, 9))
    assert column(habits / "gan", "lr_sum") == [0.005] * 8


def test_shards_that_begin_alike_are_no_copies(habits):
    whole = recording(habits / "fsdp+only_zeros")
    assert dict(zip(whole.names, whole.whole("size")[0], strict=True)) == {"mix.weight": 64, "mix.bias": 8}


def test_an_overflow_in_the_last_step_shows_the_falling_scale(habits):
    assert column(habits / "overflow_at_end", "loss_scale")[-2:] == [65536, 32768]


@pytest.mark.parametrize("name", [*FORMS, *OTHER_HEALTHY])
def test_healthy_training_fails_no_health_check(habits, name):
    assert check_health(recording(habits / name)) == []


@pytest.mark.parametrize(("name", "key"), UNHEALTHY.items())
def test_a_health_check_names_the_bug(habits, name, key):
    failed = check_health(recording(habits / name))
    assert failed[0].key == key
    assert {health.check for health in failed} == {failed[0].check}


def test_every_health_check_has_a_case():
    checks = {check.__name__ for check in (*ALWAYS_WRONG, *USUALLY_WRONG)}
    assert {key.partition(":")[0] for key in UNHEALTHY.values()} == checks


@pytest.mark.parametrize(("pattern", "left"), [("no_gradient", 0), ("no_gradient:*.bias", 1), ("no_movement", 2)])
def test_a_suite_accepts_a_check_by_name(habits, pattern, left):
    assert len(check_health(recording(habits / "unused_layer"), [pattern])) == left


@pytest.mark.parametrize(
    ("name", "tensors"),
    [
        ("decayed_norms", {"norm.weight"}),
        ("small_tensor_rate", {"norm.weight", "norm.bias", "mix.bias"}),
        ("other_momentum", {"average"}),
        ("other_ema", {"the parameters of <Model>"}),
        ("ema_still", {"the parameters of <Model>"}),
    ],
)
def test_a_change_of_one_tensor_is_named(habits, name, tensors):
    assert wrong_tensors(habits / name, habits / "plain")[0] in tensors


@pytest.mark.parametrize(
    ("name", "reference", "place"),
    [
        ("undivided", "plain", None),
        ("chunked+wrong_backward", "plain", ("backward", "mix")),
        ("gan+small_tensor_rate", "gan", ("update", "0.weight")),
    ],
)
def test_the_location_does_not_depend_on_the_loop(habits, name, reference, place):
    expected, actual = (recorded_fingerprints(habits / side / "fingerprints" / "probe") for side in (reference, name))
    location = search(expected, actual).location
    assert (location and (location.phase, location.name)) == place
